// The CUDA agent's probe buffers, on a driver whose device is the host and runs when told to.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <tuple>

#include "agent/common/spool.h"
#include "agent/cuda/own_work.h"
#include "agent/cuda/probe_buffers.h"
#include "base/error.h"
#include "base/files.h"
#include "wire/environment.h"

namespace warpglass::agent::cuda {
namespace {

using Words = std::vector<std::uint64_t>;
constexpr std::size_t kRoom = std::size_t{20} << 20;

struct Device {
  std::deque<std::function<void()>> stream;
  std::deque<std::vector<char>> allocations;
  std::size_t largest_allocation = SIZE_MAX;
  std::size_t copied_bytes = 0;
  bool takes_ptx = true;
  std::string ptx;
  CUpti_CallbackId launched_by = 0;

  CUresult enqueue(std::function<void()> work) {
    stream.push_back(std::move(work));
    return CUDA_SUCCESS;
  }
  void copy(void* to, CUdeviceptr from, std::size_t bytes) {
    std::memcpy(to, reinterpret_cast<void*>(from), bytes);
    copied_bytes += bytes;
  }
  void run() {
    for (; !stream.empty(); stream.pop_front()) stream.front()();
  }
} device;

template <typename T>
T* at(CUdeviceptr address) {
  return reinterpret_cast<T*>(address);
}

// Does what the comment above the agent's PTX says.
CUresult launch_copier(CUpti_CallbackId function, void** arguments) {
  device.launched_by = function;
  const auto argument = [&](int i) { return *static_cast<std::uint64_t*>(arguments[i]); };
  return device.enqueue([from = argument(0), to = argument(1),
                         cursor = at<std::uint64_t>(argument(2)), head = argument(3),
                         room = argument(4)] {
    device.copy(at<void>(to), from, head + std::min(8 * (cursor[0] - cursor[1]), room));
  });
}

void install_driver() {
  auto& driver = const_cast<Libraries&>(api());
  const auto succeed = [](auto...) { return CUDA_SUCCESS; };
  driver.cuCtxGetCurrent = succeed;
  driver.cuCtxPushCurrent = succeed;
  driver.cuCtxPopCurrent = succeed;
  driver.cuGetErrorName = succeed;
  driver.cuMemHostRegister = succeed;
  driver.cuThreadExchangeStreamCaptureMode = succeed;
  driver.cuLaunchKernel = [](auto... parameters) {
    return launch_copier(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                         std::get<9>(std::tie(parameters...)));
  };
  driver.cuLaunchKernelEx = [](const CUlaunchConfig*, CUfunction, void** arguments, void**) {
    return launch_copier(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, arguments);
  };
  driver.cuMemAlloc = [](CUdeviceptr* address, std::size_t bytes) {
    if (bytes > device.largest_allocation) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = reinterpret_cast<CUdeviceptr>(device.allocations.emplace_back(bytes, 'x').data());
    return CUDA_SUCCESS;
  };
  driver.cuMemHostGetDevicePointer = [](CUdeviceptr* address, void* host, unsigned) {
    *address = reinterpret_cast<CUdeviceptr>(host);
    return CUDA_SUCCESS;
  };
  driver.cuMemsetD32Async = [](CUdeviceptr to, unsigned value, std::size_t words, CUstream) {
    return device.enqueue([=] { std::fill_n(at<unsigned>(to), words, value); });
  };
  driver.cuMemcpyDtoHAsync = [](void* to, CUdeviceptr from, std::size_t bytes, CUstream) {
    return device.enqueue([=] { device.copy(to, from, bytes); });
  };
  driver.cuStreamWriteValue32 = [](CUstream, CUdeviceptr to, cuuint32_t value, unsigned) {
    return device.enqueue([=] { __atomic_store_n(at<cuuint32_t>(to), value, __ATOMIC_RELEASE); });
  };
  driver.cuModuleLoadData = [](CUmodule*, const void* image) {
    device.ptx = static_cast<const char*>(image);
    return device.takes_ptx ? CUDA_SUCCESS : CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  };
  driver.cuModuleGetFunction = [](CUfunction* function, CUmodule, const char* name) {
    *function = reinterpret_cast<CUfunction>(&device);
    const bool found = device.ptx.find(std::string(".entry ") + name + "(") != std::string::npos;
    return found ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  };
}

class CudaBuffers : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    static const base::TemporaryDirectory folder;
    setenv(wire::kSpoolDirVariable, folder.path().c_str(), 1);
    ASSERT_TRUE(open_spool(wire::Api::cuda));
    install_driver();
  }
  void TearDown() override {
    forget_probe_buffers(context_);
    device = {};
  }

  // Of three groups with two warps each.
  static BufferPart part(std::optional<wire::RecordLayout> recording) {
    return {.launch = new_id(),
            .layout = {.counters = 3, .stride = 3, .recording = recording},
            .shape = shape_of({3, 1, 1, 33, 1, 1})};
  }
  static BufferPart recording_part() { return part(wire::RecordLayout{0, true, kRoom}); }

  // Each twin fills its lifetimes, and `words` of records, with its launch's id.
  std::vector<BufferPart> launch(std::vector<BufferPart> parts, std::size_t words) {
    prepare_for_records(context_);
    ProbeBuffer buffer(context_, nullptr, parts);
    for (const BufferPart& each : parts) {
      device.enqueue([=, start = buffer.address_of(each)] {
        EXPECT_EQ(Words(at<std::uint64_t>(start), at<std::uint64_t>(start) + 3), Words(3));
        if (!each.layout.recording) return;
        auto* control = at<wire::ProbeControl>(start + wire::control_offset(each.layout));
        EXPECT_EQ(control->sample_limit, UINT32_MAX);
        if (each.layout.recording->has_records) control->cursor += words;
        ASSERT_LE(control->cursor, control->end);
        std::fill_n(at<std::uint64_t>(start + wire::data_offset(each.layout)), control->cursor,
                    each.launch);
      });
    }
    buffer.send_home(parts);
    return parts;
  }

  static std::optional<Words> saved(const BufferPart& part) {
    harvest_probe_buffers();
    const auto bytes = base::try_read_file(wire::recorded_path(spool_path(), part.launch));
    if (!bytes) return std::nullopt;
    Words words(bytes->size() / 8);
    bytes->copy(reinterpret_cast<char*>(words.data()), bytes->size());
    return words;
  }

  CUcontext context_ = reinterpret_cast<CUcontext>(this);
};

TEST_F(CudaBuffers, AGraphsNodesShareOneAndOnlyWhatTheyUsedComesHome) {
  const auto parts =
      launch({recording_part(), part(std::nullopt), part(wire::RecordLayout{32, false, kRoom}),
              part(wire::RecordLayout{32, true, kRoom})},
             100);
  EXPECT_EQ(saved(parts[0]), std::nullopt);
  device.run();
  EXPECT_EQ(saved(parts[0]), Words(100, parts[0].launch));
  EXPECT_EQ(saved(parts[1]), std::nullopt);
  EXPECT_EQ(saved(parts[2]), Words(12, parts[2].launch));
  EXPECT_EQ(saved(parts[3]), Words(112, parts[3].launch));
  EXPECT_EQ(device.copied_bytes, 3 * 256 + 3 * 8 + (100 + 12 + 112) * 8);
  EXPECT_EQ(parts[0].control.end, parts[3].control.end);
  EXPECT_NEAR(parts[0].control.end * 8.0, kRoom / 2.0, 256);
}

TEST_F(CudaBuffers, WithoutOurKernelTheWholeRoomIsCopied) {
  device.takes_ptx = false;
  const BufferPart launched = launch({recording_part()}, 100)[0];
  device.run();
  EXPECT_EQ(saved(launched), Words(100, launched.launch));
  EXPECT_EQ(device.copied_bytes, 256 + kRoom);
}

TEST_F(CudaBuffers, OurKernelsLaunchIsNotTakenForACallOfThePrograms) {
  constexpr std::uint32_t kCorrelation = 7;
  for (const CUpti_CallbackId function :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx}) {
    note_programs_call(kCorrelation, function);
    const OwnWork own(kCorrelation);
    const BufferPart launched = launch({recording_part()}, 3)[0];
    EXPECT_TRUE(is_nested_call(kCorrelation, device.launched_by)) << function;
    device.run();
    EXPECT_EQ(saved(launched), Words(3, launched.launch));
  }
}

TEST_F(CudaBuffers, TwoServeAnyNumberOfLaunches) {
  std::vector<BufferPart> launched;
  for (std::size_t words = 0; words < 50; ++words) {
    launched.push_back(launch({recording_part()}, words)[0]);
    if (words % 2 == 1) device.run();
  }
  for (std::size_t i = 0; i < 50; ++i) EXPECT_EQ(saved(launched[i]), Words(i, launched[i].launch));
  EXPECT_EQ(device.allocations.size(), 2);
}

TEST_F(CudaBuffers, ADeviceThatStandsStillRefusesLaunchesUntilItMoves) {
  const BufferPart first = launch({recording_part()}, 1)[0];
  launch({recording_part()}, 1);
  EXPECT_THROW(launch({recording_part()}, 1), base::Error);
  device.run();
  EXPECT_EQ(saved(first), Words(1, first.launch));
  EXPECT_NO_THROW(launch({recording_part()}, 1));
}

TEST_F(CudaBuffers, AFullDeviceGivesLessRoomOrARefusal) {
  device.largest_allocation = 1000;
  EXPECT_THROW(launch({recording_part()}, 1), base::Error);
  device.largest_allocation = kRoom / 3;
  const BufferPart launched = launch({recording_part()}, 7)[0];
  device.run();
  EXPECT_EQ(saved(launched), Words(7, launched.launch));
  EXPECT_GE(launched.control.end * 8, kRoom / 4);
  EXPECT_LE(launched.end(), device.allocations.at(0).size());
}

TEST_F(CudaBuffers, ADestroyedContextKeepsWhatHadComeHome) {
  const BufferPart finished = launch({recording_part()}, 5)[0];
  device.run();
  const BufferPart unfinished = launch({recording_part()}, 5)[0];
  forget_probe_buffers(context_);
  EXPECT_EQ(saved(finished), Words(5, finished.launch));
  EXPECT_EQ(saved(unfinished), std::nullopt);
}

#ifdef WARPGLASS_NVCC
TEST_F(CudaBuffers, NvidiasAssemblerTakesOurKernel) {
  prepare_for_records(context_);
  const base::TemporaryDirectory folder;
  const std::string ptx = folder.path() / "copier.ptx";
  base::write_file(ptx, device.ptx);
  const std::string command =
      "'" WARPGLASS_NVCC "' -cubin -arch sm_90 -o '" + ptx + ".cubin' '" + ptx + "'";
  EXPECT_EQ(std::system(command.c_str()), 0);
}
#endif

// The note lasts as long as the process, so this comes last.
TEST_F(CudaBuffers, FewAreLentOnceAStreamMayWaitForTheHost) {
  for (int i = 0; i < 16; ++i) launch({part(std::nullopt)}, 0);
  EXPECT_NO_THROW(require_room_in_queues(context_));
  note_stream_may_wait();
  const std::size_t commands = device.stream.size();
  EXPECT_THROW(require_room_in_queues(context_), base::Error);
  // A growing backlog adds no command of ours, and no loan that later launches must look at.
  const std::size_t allocations = device.allocations.size();
  for (int i = 0; i < 10'000; ++i) ASSERT_THROW(launch({part(std::nullopt)}, 0), base::Error);
  EXPECT_EQ(device.stream.size(), commands);
  EXPECT_EQ(device.allocations.size(), allocations);
  device.run();
  EXPECT_NO_THROW(launch({part(std::nullopt)}, 0));
}

}  // namespace
}  // namespace warpglass::agent::cuda
