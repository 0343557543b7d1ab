// Five kernels of each kind of bottleneck, to check `warpglass analyze` with. The model must not be
// tuned on them. Prints each one's name, lanes, group and the trips of its loop.

#include <cstdio>
#include <vector>

#define KERNEL(name) \
  extern "C" __global__ void name(int trips, const float* in, const int* next, float* out)
#define LANE (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(polynomial) {
  float x = in[LANE], sum = 0;
  for (int k = 0; k < trips; k++) sum = sum * x + k;
  out[LANE] = sum;
}

KERNEL(bodies) {
  float x = in[LANE], force = 0;
  for (int k = 0; k < trips; k++) {
    const float distance = k * 0.01f - x, inverse = rsqrtf(distance * distance + 0.1f);
    force += distance * inverse * inverse * inverse;
  }
  out[LANE] = force;
}

KERNEL(shift_register) {
  unsigned state = LANE + 1;
  for (int k = 0; k < trips; k++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
  }
  out[LANE] = state;
}

KERNEL(logistic) {
  double x = in[LANE];
  for (int k = 0; k < trips; k++) x = 3.7 * x * (1 - x);
  out[LANE] = x;
}

KERNEL(waves) {
  float sum = in[LANE];
  for (int k = 0; k < trips; k++) sum += __sinf(sum) * __expf(-0.01f * k);
  out[LANE] = sum;
}

KERNEL(wide_copy) {
  reinterpret_cast<float4*>(out)[LANE] = reinterpret_cast<const float4*>(in)[LANE];
}

KERNEL(column_sums) {
  float sum = 0;
  for (int k = 0; k < trips; k++) sum += in[k * gridDim.x * blockDim.x + LANE];
  out[LANE] = sum;
}

KERNEL(fill_columns) {
  for (int k = 0; k < trips; k++) out[k * gridDim.x * blockDim.x + LANE] = k;
}

KERNEL(every_sixteenth) {
  out[LANE] = in[16 * LANE];
}

KERNEL(table_walk) {
  __shared__ float table[2048];
  for (int k = 0; k < 8; k++) table[256 * k + threadIdx.x] = k;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < trips; k++) sum += table[(4 * threadIdx.x + k) & 2047];
  out[LANE] = sum;
}

KERNEL(list_walk) {
  int place = blockIdx.x * 4096 + threadIdx.x;
  for (int k = 0; k < trips; k++) place = next[place];
  out[LANE] = place;
}

KERNEL(lone_recurrence) {
  float x = in[LANE];
  for (int k = 0; k < trips; k++) x = x * 0.999f + 0.001f;
  out[LANE] = x;
}

KERNEL(thin_stream) {
  float sum = 0;
  for (int k = 0; k < trips; k++) sum += in[k * gridDim.x * blockDim.x + LANE];
  out[LANE] = sum;
}

KERNEL(lone_roots) {
  float x = in[LANE];
  for (int k = 0; k < trips; k++) x = __log2f(rsqrtf(x + 2) + 3);
  out[LANE] = x;
}

KERNEL(relay) {
  __shared__ float baton[64];
  float x = in[LANE];
  for (int k = 0; k < trips; k++) {
    baton[threadIdx.x] = x;
    __syncthreads();
    x = baton[63 - threadIdx.x] * 0.5f + 1;
    __syncthreads();
  }
  out[LANE] = x;
}

int main() {
  constexpr int kValues = 128 << 20, kJump = 32 * 40009;
  std::vector<int> jumps(kValues);
  for (int i = 0; i < kValues; i++) jumps[i] = (i + kJump) % kValues;
  float *in = nullptr, *out = nullptr;
  int* next = nullptr;
  for (void* buffer :
       {static_cast<void*>(&in), static_cast<void*>(&out), static_cast<void*>(&next)}) {
    cudaMalloc(static_cast<void**>(buffer), sizeof(float) * kValues);
  }
  cudaMemset(in, 0, sizeof(float) * kValues);
  cudaMemcpy(next, jumps.data(), sizeof(int) * kValues, cudaMemcpyHostToDevice);
#define LAUNCH(name, lanes, group, trips)                   \
  std::printf("%s %d %d %d\n", #name, lanes, group, trips); \
  name<<<(lanes) / (group), group>>>(trips, in, next, out)
  LAUNCH(polynomial, 4 << 20, 256, 512);
  LAUNCH(bodies, 1 << 20, 256, 1024);
  LAUNCH(shift_register, 4 << 20, 256, 256);
  LAUNCH(logistic, 1 << 20, 256, 1024);
  LAUNCH(waves, 1 << 20, 256, 512);
  LAUNCH(wide_copy, 32 << 20, 256, 1);
  LAUNCH(column_sums, 2 << 20, 256, 64);
  LAUNCH(fill_columns, 2 << 20, 256, 64);
  LAUNCH(every_sixteenth, 8 << 20, 256, 1);
  LAUNCH(table_walk, 1 << 20, 256, 512);
  LAUNCH(list_walk, 64 * 32, 32, 1024);
  LAUNCH(lone_recurrence, 128 * 32, 32, 65536);
  LAUNCH(thin_stream, 128 * 64, 64, 8192);
  LAUNCH(lone_roots, 128 * 32, 32, 8192);
  LAUNCH(relay, 128 * 64, 64, 4096);
  const cudaError_t error = cudaDeviceSynchronize();
  if (error != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}
