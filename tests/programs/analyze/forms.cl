// Kernels whose figures are known. A line that ends in a label is one that the tests look up.

kernel void loops(int n, global const float* in, global float* out) {
  float x = in[get_global_id(0)];
#pragma unroll 1
  for (int k = 0; k < 1000; k++) x = x * x + 0.5f;  // <constant>
#pragma unroll 1
  for (int k = 90; k > 0; k -= 7) {  // <outer>
#pragma unroll 4
    for (int j = 0; j < n; j++) x = x * x + k;  // <unknown>
  }
  out[get_global_id(0)] = x;
}

kernel void copy(global const float* in, global float* out) {
  out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void indirect(global const int* first, global const int* second, global int* out) {
  out[get_global_id(0)] = second[second[first[get_global_id(0)]]];
}

kernel __attribute__((reqd_work_group_size(32, 1, 1))) void chase(global int* next) {
  int place = get_global_id(0);
#pragma unroll 1
  for (int k = 0; k < 500; k++) place = next[place];
  next[get_global_id(0)] = place;
}

kernel __attribute__((reqd_work_group_size(16, 8, 1))) void tiled(global float* data) {
  local float tile[3000];
  tile[get_local_id(0) * 23 + get_local_id(1)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = native_sqrt(tile[get_local_id(0) + 5]);
}

kernel void either(global float* data) {
  float x = data[get_global_id(0)];
  if (x > 0) {
#pragma unroll 1
    for (int k = 0; k < 300; k++) x = x * x + 1;
  }
  data[get_global_id(0)] = x;
}

#ifndef VALUES
#define VALUES 24
#endif

kernel void crowded(int n, global float* data) {
  float held[VALUES];
#pragma unroll
  for (int k = 0; k < VALUES; k++) held[k] = data[get_global_id(0) + k * 4096];
#pragma unroll 1
  for (int turn = 0; turn < n; turn++) {
#pragma unroll
    for (int k = 0; k < VALUES; k++) held[k] = held[k] * held[(k + 7) % VALUES] + 1;  // <crowded>
  }
#pragma unroll
  for (int k = 0; k < VALUES; k++) data[get_global_id(0) + k * 4096] = held[k];
}

kernel void counters(int n, global float4* data) {
  float4 x = data[get_global_id(0)];
#pragma unroll 1
  for (int k = 300; k > 0; k -= 3) x.x = x.x * x.x + k;  // <down>
#pragma unroll 1
  for (int k = 0; k < n; k += 4) x = x * x + 1;  // <strided>
  data[get_global_id(0)] = x;
}

kernel void unrolled(global float* data) {
  float x = data[get_global_id(0)];
  for (int k = 0; k < 1000; k++) x = x * x + 1;  // <unrolled>
  data[get_global_id(0)] = x;
}
