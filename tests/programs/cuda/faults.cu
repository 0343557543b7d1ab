// CUDA's ways to queue, wait, ask and err that break profilers.

#include <unistd.h>

#include <atomic>
#include <thread>
#include <utility>

#include "../faults/backend.h"
#include "driver.cuh"

extern "C" __global__ void bump(int* data) {
  data[threadIdx.x] += 1;
}

extern "C" __global__ void linger(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) __nanosleep(1000);
}

template <typename Tag>
__global__ void long_name(int* data) {
  data[threadIdx.x] += 1;
}

namespace {

constexpr int kLanes = 64;

class CudaStream : public Stream {
 public:
  CudaStream() {
    MUST(cudaStreamCreate(&stream));
    MUST(cudaMalloc(&data, kLanes * sizeof(int)));
    const int zeros[kLanes]{};
    MUST(cudaMemcpy(data, zeros, sizeof zeros, cudaMemcpyHostToDevice));
  }

  void enqueue(int launches) override {
    for (int i = 0; i < launches; ++i) bump<<<1, kLanes, 0, stream>>>(data);
    MUST(cudaGetLastError());
  }
  void finish() override { MUST(cudaStreamSynchronize(stream)); }
  int launches_run() override {
    int first = 0;
    MUST(cudaMemcpyAsync(&first, data, sizeof first, cudaMemcpyDeviceToHost, stream));
    finish();
    return first;
  }

  cudaStream_t stream = nullptr;
  int* data = nullptr;
};

struct CudaDevice : Device {
  std::unique_ptr<Stream> make_stream() override { return std::make_unique<CudaStream>(); }
};

// gated STREAMS LAUNCHES: each stream waits for the host, which first makes all the launches. The
// driver itself blocks at about 1,000 in a queue. Should a launch block, a thread says so and lets
// go.
void gated(const Words& words) {
  std::vector<CudaStream> streams(std::stoi(words.at(0)));
  streams[0].run(1);
  unsigned* gate = nullptr;
  MUST(cudaMallocHost(&gate, sizeof *gate));
  *gate = 0;
  std::atomic<int> made{0};
  std::thread watcher([&] {
    int seen = -1;
    int still = 0;
    while (__atomic_load_n(gate, __ATOMIC_SEQ_CST) == 0 && still < 300) {
      usleep(10000);
      still = std::exchange(seen, made.load()) == made ? still + 1 : 0;
    }
    if (__atomic_exchange_n(gate, 1, __ATOMIC_SEQ_CST) == 0) std::printf("blocked at %d\n", seen);
  });
  for (CudaStream& each : streams) {
    DRIVER(cuStreamWaitValue32, each.stream, reinterpret_cast<CUdeviceptr>(gate), 1, 0);
    for (int i = std::stoi(words.at(1)); i > 0; --i, ++made) each.enqueue(1);
  }
  __atomic_store_n(gate, 1, __ATOMIC_SEQ_CST);
  watcher.join();
  int total = 0;
  for (CudaStream& each : streams) total += each.launches_run();
  std::printf("%d launches\n", total);
}

// 100 launches on one buffer that alternate between two streams, each waiting for the one before.
void relay(const Words& /*words*/) {
  CudaStream streams[2];
  streams[1].data = streams[0].data;
  cudaEvent_t last = nullptr;
  MUST(cudaEventCreate(&last));
  for (int i = 0; i < 100; ++i) {
    CudaStream& next = streams[i % 2];
    MUST(cudaStreamWaitEvent(next.stream, last));
    next.enqueue(1);
    MUST(cudaEventRecord(last, next.stream));
  }
  streams[1].print_launches();
}

// Three launches of some 50 ms each, side by side.
void overlap(const Words& /*words*/) {
  CudaStream streams[3];
  for (CudaStream& each : streams) linger<<<1, 1, 0, each.stream>>>(100'000'000);
  MUST(cudaDeviceSynchronize());
}

template <int... kNumbers>
struct Numbers {};

template <int... kNumbers>
void launch_long_name(CudaStream& on, std::integer_sequence<int, kNumbers...> /*numbers*/) {
  long_name<Numbers<(kNumbers + 100'000'000)...>><<<1, kLanes, 0, on.stream>>>(on.data);
}

void templates(const Words& /*words*/) {
  CudaStream stream;
  launch_long_name(stream, std::make_integer_sequence<int, 1000>());
  stream.print_launches();
}

// What the driver says of a kernel, its module, its stream and its context after counted launches.
void queries(const Words& /*words*/) {
  CudaStream stream;
  stream.run(4);
  CUfunction function = nullptr;
  MUST(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(bump)));
  int value = 0;
  for (int which = 0; which < CU_FUNC_ATTRIBUTE_MAX; ++which) {
    const CUresult result =
        TRY_DRIVER(cuFuncGetAttribute, &value, static_cast<CUfunction_attribute>(which), function);
    std::printf("attribute %d: %d %d\n", which, result, value);
  }
  std::size_t offset = 0;
  std::size_t size = 0;
  for (std::size_t i = 0; TRY_DRIVER(cuFuncGetParamInfo, function, i, &offset, &size) == 0; ++i)
    std::printf("argument at %zu of %zu\n", offset, size);
  const char* name = nullptr;
  CUmodule module = nullptr;
  unsigned functions = 0;
  DRIVER(cuFuncGetName, &name, function);
  DRIVER(cuFuncGetModule, &module, function);
  DRIVER(cuModuleGetFunctionCount, &functions, module);
  MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, bump, kLanes, 0));
  std::printf("%s, one of %u, fits %d times\n", name, functions, value);

  unsigned flags = 0;
  MUST(cudaStreamGetFlags(stream.stream, &flags));
  MUST(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  std::printf("stream %u %d, stack %zu\n", flags, cudaStreamQuery(stream.stream), size);
  // The context must end with the runtime's one reference.
  DRIVER(cuDevicePrimaryCtxRelease, 0);
  DRIVER(cuDevicePrimaryCtxGetState, 0, &flags, &value);
  std::printf("context %u %d\n", flags, value);
}

// A mistake in each kind of call that the agent looks into.
void mistakes(const Words& /*words*/) {
  CudaStream stream;
  stream.run(1);
  CUfunction function = nullptr;
  MUST(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(bump)));
  void* listed[] = {&stream.data};
  std::size_t size = sizeof stream.data;
  void* packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &stream.data, CU_LAUNCH_PARAM_BUFFER_SIZE,
                    &size, CU_LAUNCH_PARAM_END};
  const CUlaunchConfig config{1, 1, 1, kLanes, 1, 1};
  CUmodule module = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec runnable = nullptr;
  float milliseconds = 0;
#define SHOW(...) std::printf("%s: %d\n", #__VA_ARGS__, TRY_DRIVER(__VA_ARGS__))
  SHOW(cuLaunchKernel, nullptr, 1, 1, 1, kLanes, 1, 1, 0, nullptr, listed, nullptr);
  SHOW(cuLaunchKernel, function, 1, 1, 1, kLanes, 1, 1, 0, nullptr, nullptr, nullptr);
  SHOW(cuLaunchKernel, function, 1, 1, 1, kLanes, 1, 1, 0, nullptr, listed, packed);
  SHOW(cuLaunchKernel, function, 0, 1, 1, kLanes, 1, 1, 0, nullptr, listed, nullptr);
  SHOW(cuLaunchKernel, function, 1, 1, 1, 0, 1, 1, 0, nullptr, listed, nullptr);
  SHOW(cuLaunchKernelEx, nullptr, function, listed, nullptr);
  SHOW(cuLaunchKernelEx, &config, nullptr, listed, nullptr);
  SHOW(cuLaunchCooperativeKernel, function, 1 << 20, 1, 1, kLanes, 1, 1, 0, nullptr, listed);
  SHOW(cuFuncSetCacheConfig, nullptr, CU_FUNC_CACHE_PREFER_L1);
  SHOW(cuModuleLoadData, &module, nullptr);
  SHOW(cuModuleLoadData, &module, "no code");
  SHOW(cuMemcpyHtoD, 0, listed, size);
  SHOW(cuEventRecord, nullptr, nullptr);
  SHOW(cuEventElapsedTime, &milliseconds, nullptr, nullptr);
  SHOW(cuStreamBeginCapture, nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL);
  SHOW(cuStreamEndCapture, stream.stream, &graph);
  SHOW(cuGraphInstantiateWithFlags, &runnable, nullptr, 0);
  SHOW(cuGraphLaunch, nullptr, nullptr);
  SHOW(cuGraphDestroy, nullptr);
  SHOW(cuGraphExecDestroy, nullptr);
#undef SHOW
  stream.run(1);
  stream.print_launches();
}

}  // namespace

std::unique_ptr<Device> open_device() {
  MUST(cudaFree(nullptr));
  return std::make_unique<CudaDevice>();
}

Scenarios own_scenarios() {
  return {{"gated", gated},     {"mistakes", mistakes}, {"overlap", overlap},
          {"queries", queries}, {"relay", relay},       {"templates", templates}};
}
