#include "common/cuda_kernels.h"

#define __kernel __global__
#define __global
#define __local __shared__
#define get_local_id(dimension) threadIdx.x
#define get_global_id(dimension) (blockIdx.x * blockDim.x + threadIdx.x)
#define get_global_size(dimension) (gridDim.x * blockDim.x)
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd

#include "faults.cl"

const CudaKernel kCudaKernels[] = {KERNEL(iterate),         KERNEL(large_tile),
                                   KERNEL(small_tile),      KERNEL(variable_index),
                                   KERNEL(constant_index),  KERNEL(double_constants),
                                   KERNEL(float_constants), KERNEL(long_hash),
                                   KERNEL(int_hash),        KERNEL(by_remainder),
                                   KERNEL(by_mask),         KERNEL(often_in_step),
                                   KERNEL(seldom_in_step),  KERNEL(by_lane),
                                   KERNEL(by_warp),         KERNEL(from_structures),
                                   KERNEL(from_array),      KERNEL(gather),
                                   KERNEL(histogram),       {}};
