// The OpenCL meter's kernels. All take (data, rounds, mask, hop), as those of ptx.h do.
#pragma once

namespace warpglass::collect::meter {

inline constexpr int kOpenClMultiplyAdds = 192;  // Of vectors, for a lane in a round.
inline constexpr int kOpenClLoads = 8;           // The same, of `Wide`.
inline constexpr int kOpenClTileBytes = 16384;

// The build defines GROUP, TILE_BYTES, the vector Wide, and a vector F16, F32 or F64 for each
// precision that the device has. Masks and hops count `Wide`s. No launch has a mask of 1, which the
// compiler cannot know.
inline constexpr const char* kOpenClKernels = R"(
#define ARGUMENTS global Wide* data, uint rounds, uint mask, uint hop
// The hint keeps a CPU's compiler from packing lanes into vectors.
#define KERNEL(Vector) \
  kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(Vector))) void

// Twelve chains hide a multiply-add's latency, and fit a CPU's sixteen registers.
#define CHAINS(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)
#define START(i) Vector x##i = (Vector)((Scalar)(get_local_id(0) + i));
#define ADVANCE(i) x##i = x##i * a + b;
#define ADD(i) + x##i
#define FOUR(work) work work work work
#define PEAK(name, S, V) \
  KERNEL(V) name(ARGUMENTS) { \
    typedef S Scalar; \
    typedef V Vector; \
    const Vector a = (Vector)((Scalar)(0.5f + hop)), b = (Vector)((Scalar)(0.25f + mask)); \
    CHAINS(START) \
    for (uint turn = 0; turn < rounds; ++turn) { FOUR(FOUR(CHAINS(ADVANCE))) } \
    if (mask == 1) ((global Vector*)data)[get_global_id(0)] = a CHAINS(ADD); \
  }

PEAK(peak_f32, float, F32)
#ifdef F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
PEAK(peak_f64, double, F64)
#endif
#ifdef F16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
PEAK(peak_f16, half, F16)
#endif

#define WALK(space, base, steps, work) \
  uint at = get_group_id(0) * hop; \
  for (uint turn = 0; turn < rounds; ++turn, at += (steps) * 8 * GROUP) { \
    space Wide* p = base + get_local_id(0) + (at & mask); \
    work \
  }
#define PAIR(i) (p[i * GROUP] ^ p[(i + 1) * GROUP])
#define READ(space, base, steps) \
  Wide x = 0, y = 0, z = 0, w = 0; \
  WALK(space, base, steps, x ^= PAIR(0); y ^= PAIR(2); z ^= PAIR(4); w ^= PAIR(6);) \
  if (mask == 1) data[get_global_id(0)] = x + y + z + w;

KERNEL(Wide) read_global(ARGUMENTS) { READ(global, data, 1) }

// At one pace, a core's groups would catch up with each other and share its first cache.
KERNEL(Wide) read_apart(ARGUMENTS) { READ(global, data, 2 * (uint)get_group_id(0) + 1) }

KERNEL(Wide) read_shared(ARGUMENTS) {
  local Wide tile[TILE_BYTES / sizeof(Wide)];
  for (uint i = get_local_id(0); i < TILE_BYTES / sizeof(Wide); i += GROUP) tile[i] = i + hop;
  barrier(CLK_LOCAL_MEM_FENCE);
  READ(local, tile, 1)
}

// It leaves values that no hardware can compress.
#define EIGHT(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)
#define TAKE(i) const Wide v##i = p[i * GROUP];
#define PUT(i) p[i * GROUP] = v##i + (at + (uint)get_local_id(0) + i * GROUP) * 2654435761u;
KERNEL(Wide) update(ARGUMENTS) { WALK(global, data, 1, EIGHT(TAKE) EIGHT(PUT)) }
)";

}  // namespace warpglass::collect::meter
