// Pairs of kernels for the rules that no example has. CUDA compiles this file too. A line that ends
// in a label is the one that the advice must name.
#define TURNS 64
#define FAULT(name) __kernel void name(int n, __global const float* in, __global float* out)

FAULT(iterate) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    float x = in[i];
    for (int turn = 0; turn < TURNS; turn++) x = x * x * 0.25f + 0.5f;
    out[i] = x;
  }
}

#define MIRROR(words)                                  \
  __local float tile[words];                           \
  int place = get_local_id(0) + n % 2 * (words - 128); \
  tile[place] = in[get_global_id(0)];                  \
  barrier(CLK_LOCAL_MEM_FENCE);                        \
  out[get_global_id(0)] = tile[place + 127 - 2 * get_local_id(0)]

FAULT(large_tile) {
  MIRROR(12000);
}

FAULT(small_tile) {
  MIRROR(128);
}

#define POWERS(index)                                                    \
  float powers[16];                                                      \
  float x = in[get_global_id(0)];                                        \
  _Pragma("unroll") for (int k = 0; k < 16; k++) powers[k] = x + k;      \
  _Pragma("unroll") for (int turn = 0; turn < TURNS; turn++) {           \
    x = powers[(index)&15] = powers[((index) + 5) & 15] * 0.25f + x / 2; \
  }                                                                      \
  out[get_global_id(0)] = x

FAULT(variable_index) {
  POWERS(turn + n);  // <spills>
}

FAULT(constant_index) {
  POWERS(turn);
}

FAULT(double_constants) {
  float x = in[get_global_id(0)];
  for (int turn = 0; turn < TURNS; turn++) {
    x = x * 0.3 + 0.1;  // <double_precision>
  }
  out[get_global_id(0)] = x;
}

FAULT(float_constants) {
  float x = in[get_global_id(0)];
  for (int turn = 0; turn < TURNS; turn++) {
    x = x * 0.3f + 0.1f;
  }
  out[get_global_id(0)] = x;
}

FAULT(long_hash) {
  unsigned long hash = get_global_id(0);
  for (int turn = 0; turn < TURNS; turn++) {
    hash = (hash ^ hash >> 7) * 1000003 + hash;  // <wide_integers>
  }
  out[get_global_id(0)] = hash;
}

FAULT(int_hash) {
  unsigned hash = get_global_id(0);
  for (int turn = 0; turn < TURNS; turn++) {
    hash = (hash ^ hash >> 7) * 1000003 + hash;
  }
  out[get_global_id(0)] = hash;
}

FAULT(by_remainder) {
  int place = get_global_id(0);
  for (int turn = 0; turn < TURNS; turn++) {
    place = (place * 5 + turn) % n;  // <integer_division>
  }
  out[get_global_id(0)] = place;
}

FAULT(by_mask) {
  int place = get_global_id(0);
  for (int turn = 0; turn < TURNS; turn++) {
    place = (place * 5 + turn) & (n - 1);
  }
  out[get_global_id(0)] = place;
}

#define SMOOTH(steps_between)                                     \
  __local float values[256];                                      \
  int lane = get_local_id(0);                                     \
  float x = in[get_global_id(0)];                                 \
  for (int turn = 0; turn < TURNS / steps_between; turn++) {      \
    values[lane] = x;                                             \
    barrier(CLK_LOCAL_MEM_FENCE);                                 \
    float other = values[lane ^ 32];                              \
    for (int k = 0; k < steps_between; k++) x = x * 0.5f + other; \
    barrier(CLK_LOCAL_MEM_FENCE);                                 \
  }                                                               \
  out[get_global_id(0)] = x

FAULT(often_in_step) {
  SMOOTH(1);  // <barriers>
}

FAULT(seldom_in_step) {
  SMOOTH(TURNS);
}

#define EITHER(condition)                                                      \
  int i = get_global_id(0);                                                    \
  float x = in[i];                                                             \
  if (condition) {                                                             \
    for (int turn = 0; turn < n % 2 + 2 * TURNS; turn++) x = x * x - 0.5f;     \
  } else {                                                                     \
    for (int turn = 0; turn < n % 2 + TURNS; turn++) x = x * x * x * x - 0.1f; \
  }                                                                            \
  out[i] = x

FAULT(by_lane) {
  EITHER(i % 2 == 0);  // <divergence>
}

FAULT(by_warp) {
  EITHER(i / 32 % 2 == 0);
}

typedef struct {
  float mass;
  float rest[7];
} Particle;

FAULT(from_structures) {
  int i = get_global_id(0);
  out[i] = ((__global const Particle*)in)[i].mass;  // <structures>
}

FAULT(from_array) {
  int i = get_global_id(0);
  out[i] = in[i];
}

FAULT(gather) {
  int i = get_global_id(0);
  out[i] = in[(int)(in[i] * in[i] * (n - 1))];  // <gather>
}

FAULT(histogram) {
  int bin = (int)(in[get_global_id(0)] * in[get_global_id(0)] * 15);
  atomic_add((__global unsigned*)out + bin, 1);  // <histogram>
}
