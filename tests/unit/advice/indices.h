// Ways to compute an index, for nvcc to compile and for the host to evaluate. Lane (x, y) is in the
// group (gx, gy), which is w lanes wide; n is a large argument.
#pragma once

#define FOR_EACH_INDEX(DO)                                  \
  DO(linear, gx* w + x)                                     \
  DO(backwards, n - 1 - (gx * w + x))                       \
  DO(every_third, 3 * (gx * w + x) + 1)                     \
  DO(rows, (gy * 4 + y) * n + gx * w + x)                   \
  DO(columns, (gx * w + x) * n + gy * 4 + y)                \
  DO(wide_columns, static_cast<long long>(gx * w + x) * n)  \
  DO(halves, (gx * w + x) / 2)                              \
  DO(thirds, (y * w + x) / 3 * 40)                          \
  DO(fifths, (y * w + x) % 5 * 33)                          \
  DO(swizzled, (x ^ (y & 3) << 1) + 64 * y)                 \
  DO(split, (x >> 2) * 128 | (x & 3))                       \
  DO(clamped, (x - 3 < 0 ? 0 : x - 3 > n ? n : x - 3) + gx) \
  DO(far_apart, 2051 * x + 5)                               \
  DO(chosen, x < 5 ? 7 * x : 100 + y)
