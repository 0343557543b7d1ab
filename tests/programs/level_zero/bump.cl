kernel void bump(global int* data) {
  data[get_global_id(0)] += 1;
}
