// Keeps the GPU under a known load, and prints a line after each slice of it: the time on
// CLOCK_MONOTONIC, launches a second, and the bytes a second that its kernel moves.
// usage: cuda_steady copy|spin|tiny SECONDS
#include <chrono>
#include <string>

#include "support.cuh"

constexpr std::size_t kBytes = std::size_t{2} << 30;  // Far more than any cache.

extern "C" __global__ void copy(float4* to, const float4* from) {
  to[lane_id()] = from[lane_id()];
}

// It holds half the cores, and leaves memory alone.
extern "C" __global__ void spin(long long clocks) {
  for (const long long end = clock64() + clocks; clock64() < end;) continue;
}

extern "C" __global__ void tiny() {}

static double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string load = argv[1];
  float4* data = nullptr;
  int cores = 0;
  check(cudaMalloc(&data, 2 * kBytes));
  check(cudaMemset(data, 0x5a, 2 * kBytes));
  check(cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, 0));
  constexpr std::size_t kLanes = kBytes / sizeof(float4);
  const int launches = load == "copy" ? 50 : load == "tiny" ? 20000 : 1;
  for (const double end = now() + std::atof(argv[2]); now() < end;) {
    const double start = now();
    for (int i = 0; i < launches; ++i) {
      if (load == "copy") copy<<<kLanes / 256, 256>>>(data + kLanes, data);
      if (load == "spin") spin<<<cores / 2, 1024>>>(2'000'000'000);
      if (load == "tiny") tiny<<<1, 32>>>();
    }
    check(cudaDeviceSynchronize());
    const double rate = launches / (now() - start);
    std::printf("slice %.6f %.3f %.0f\n", now(), rate, load == "copy" ? 2 * kBytes * rate : 0);
    std::fflush(stdout);
  }
}
