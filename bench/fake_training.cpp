// Records what the CUDA agent would of a training loop, with no GPU and in next to no time.
// usage: fake_training STEPS [NAMES], where NAMES more ranges have a name each
#include <cstdio>
#include <string>

#include "agent/common/recorder.h"
#include "agent/common/spool.h"

namespace {

using namespace warpglass;
using namespace warpglass::agent;

constexpr std::uint32_t kLayers = 25;
constexpr std::uint32_t kLaunchesInLayer = 20;
constexpr std::uint32_t kKernels = 80;

class Range {
 public:
  explicit Range(const std::string& name) {
    write(wire::RangeRecord{id_, base::now_ns(), name_id(name), 0, thread_id()});
  }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { write(wire::RangeEndRecord{id_, base::now_ns()}); }

 private:
  std::uint64_t id_ = new_id();
};

std::uint64_t call(const char* name, wire::CallKind kind) {
  const std::uint64_t id = new_id();
  const std::uint64_t start = base::now_ns();
  write(wire::CallRecord{id, start, base::now_ns(), 0, name_id(name), thread_id(), 0, kind});
  return id;
}

std::uint32_t make_queue() {
  const std::uint32_t device = new_small_id();
  const std::uint32_t queue = new_small_id();
  write(wire::DeviceRecord{device, name_id("Fake GPU"), name_id("none"), 132, 1});
  write(wire::QueueRecord{queue, device, 0});
  return queue;
}

void launch(std::uint32_t queue, std::uint32_t site, std::uint32_t place) {
  const std::string name = std::to_string(place % kKernels);
  call("cudaStreamIsCapturing", wire::CallKind::other);
  const std::uint64_t made = call("cudaLaunchKernel", wire::CallKind::enqueue);
  write(wire::OriginRecord{made, name_id("aten::op" + name), site});
  const std::uint64_t id = new_id();
  const std::uint64_t lanes = std::uint64_t{1024} << place % 3;
  write(wire::CommandRecord{
      id, made, 0, {lanes, 1, 1}, {128, 1, 1}, queue, kernel_id("k" + name, 0)});
  const std::uint64_t now = base::now_ns();
  write(wire::TimingRecord{id, 0, now, now + 100 + now % 400});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3 || !open_spool(wire::Api::cuda)) {
    std::fputs("usage: warpglass run -- fake_training STEPS [NAMES]\n", stderr);
    return 2;
  }
  const std::uint32_t queue = make_queue();
  const std::uint32_t site = new_small_id();
  write(wire::PythonSiteRecord{site, thread_id(), {name_id("train.py"), name_id("step"), 1}});
  for (long steps = std::atol(argv[1]); steps > 0; --steps) {
    const Range step("step");
    for (std::uint32_t layer = 0; layer < kLayers; ++layer) {
      const Range range("layer " + std::to_string(layer));
      for (std::uint32_t i = 0; i < kLaunchesInLayer; ++i) {
        launch(queue, site, layer * kLaunchesInLayer + i);
      }
    }
    call("cudaStreamSynchronize", wire::CallKind::wait);
  }
  for (long names = argc == 3 ? std::atol(argv[2]) : 0; names > 0; --names) {
    const Range request("request " + std::to_string(names));
    launch(queue, site, 0);
  }
  std::printf("ended_ns=%llu\n", static_cast<unsigned long long>(base::now_ns()));
}
