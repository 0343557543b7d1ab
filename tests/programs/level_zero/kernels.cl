kernel void saxpy(float factor, global const float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = fma(factor, x[i], y[i]);  // line: saxpy
}

kernel void mirror(global float* y, local float* tile) {
  tile[get_local_id(0)] = y[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

// The tests make this number a specialisation constant.
kernel void repeat(global float* y) {
  for (int i = 0; i < 12345; ++i) y[get_global_id(0)] *= 2;
}
