#include "indices.h"

#define KERNEL(name, index)                                                                       \
  extern "C" __global__ void name(int n, float* out) {                                            \
    const int x = threadIdx.x, y = threadIdx.y, gx = blockIdx.x, gy = blockIdx.y, w = blockDim.x; \
    out[index] = x + y + gx + gy + w;                                                             \
  }

FOR_EACH_INDEX(KERNEL)

extern "C" __global__ void from_data(const int* places, float* out) {
  out[places[threadIdx.x]] = 1;
}

extern "C" __global__ void under_a_mask(int mask, float* out) {
  out[threadIdx.x & mask] = 1;
}
