// Kernels small enough for the emulator of tests/unit/sass. Each reads `in`, and writes `out`.
#define KERNEL extern "C" __global__ void

__device__ unsigned lane_in_launch() {
  const unsigned group = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned lane = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  return group * blockDim.x * blockDim.y * blockDim.z + lane;
}

KERNEL scale(float* out, const float* in, unsigned n) {
  const unsigned i = lane_in_launch();
  if (i < n) out[i] = 2 * in[i + 1] + (in + i + 1)[-1];
}

// Lanes leave the loop one after another.
KERNEL part(unsigned* out, const unsigned* in, unsigned n) {
  const unsigned i = lane_in_launch();
  if (i % 8 == 7) return;
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned step = 0; step < i % 4; ++step) sum += in[(sum + i) % 64];
  if (sum > n) out[i + 1024] = i;
  out[i] = sum;
}

__device__ __noinline__ unsigned mix(unsigned value, unsigned n) {
  return value * value + n;
}

KERNEL share(uint4* out, const uint4* in, unsigned n) {
  __shared__ unsigned tile[256];
  const unsigned i = lane_in_launch();
  uint4 four = in[i];
  tile[i % 256] = four.x;
  __syncthreads();
  four.y = mix(tile[(i ^ 1) % 256], n) + tile[(i ^ 2) % 256];
  out[i] = four;
}

__device__ __noinline__ unsigned inner(unsigned value) {
  for (unsigned i = value % 4; i > 0; --i) value = value * value + i;
  return value;
}

__device__ __noinline__ unsigned outer(unsigned value) {
  return value & 4 ? inner(value) + inner(value + 1) : value + 3;
}

// What one caller of `inner` keeps in registers seems live at the others, and so at the entry.
KERNEL nest(unsigned* out, const unsigned* in, unsigned /*n*/) {
  const unsigned i = lane_in_launch();
  const unsigned value = in[i];
  out[i] = value & 1 ? outer(value) : inner(value >> 1);
}

// Lanes whose input is 0 make an infinity on the first line, and a NaN from it on the second.
KERNEL overflow(float* out, const float* in, unsigned /*n*/) {
  const unsigned i = lane_in_launch();
  const float inverse = __fdividef(1, in[i]);
  out[i] = inverse * in[i];
}

// It needs all its registers, and any more would cost it warps on every generation.
KERNEL __maxnreg__(64) crowd(unsigned* out, const volatile unsigned* in, unsigned n) {
  constexpr int kValues = 54;
  const unsigned i = lane_in_launch();
  unsigned values[kValues];
#pragma unroll
  for (int k = 0; k < kValues; ++k) values[k] = in[i + k];
#pragma unroll 1
  for (unsigned round = 0; round < 1 + (i & n & 1); ++round) values[0] = in[values[0] % 64] + round;
#pragma unroll
  for (int k = 0; k < kValues; ++k) values[0] = values[0] * 3 + (values[k] ^ values[0]);
  out[i] = values[0];
}

// It ends in stores that nothing waits for, from nearly all its registers.
KERNEL __maxnreg__(64) scatter(unsigned* out, const volatile unsigned* in, unsigned /*n*/) {
  constexpr int kValues = 56;
  const unsigned i = lane_in_launch();
  unsigned values[kValues];
#pragma unroll
  for (int k = 0; k < kValues; ++k) values[k] = (in + i)[k];
#pragma unroll
  for (int k = 0; k < kValues; ++k)
    (static_cast<volatile unsigned*>(out) + i)[k * 64] = values[kValues - 1 - k];
}
