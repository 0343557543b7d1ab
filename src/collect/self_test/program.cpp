// usage: warpglass-self-test SM [alone]
// Runs the self-test's kernels on a GPU that takes code for that generation, first unmodified and
// then counted. Prints "SITE LANES WARPS" for each site, as the kernels themselves tallied.
// Only with `alone` does it take a GPU that then shuts other processes out.
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "collect/cuda_calls.h"
#include "collect/self_test/kernels.h"

namespace warpglass::collect::self_test {
namespace {

using namespace cuda;
using Words = std::vector<std::uint32_t>;

struct Shape {
  unsigned groups;
  unsigned lanes;
};

// Whole warps, partial ones on many cores, and lone lanes.
constexpr std::array<Shape, kShapes> kLaunches = {{{4, 128}, {70, 45}, {9, 1}}};
constexpr unsigned kMostLanes = 70 * 45;
constexpr unsigned kRounds = 11;
// Each twin needs microseconds, but the profiled program may be using the GPU too.
constexpr unsigned kLongestTwinSeconds = 20;

constexpr int kGenerateLineInfo = 13;  // An option of the driver's compiler.

// Code runs on its own generation, and on later ones with the same first digits.
int choose_device(int sm, bool may_take_exclusive) {
  int count = 0;
  call("cuInit", 0U);
  call("cuDeviceGetCount", &count);
  std::vector<std::pair<int, int>> fitting;
  bool passed_over = false;
  for (int index = 0; index < count; ++index) {
    int device = 0;
    call("cuDeviceGet", &device, index);
    const int minor = attribute(device, DeviceAttribute::minor);
    if (attribute(device, DeviceAttribute::major) != sm / 10 || minor < sm % 10) continue;
    if (may_take_exclusive || attribute(device, DeviceAttribute::compute_mode) == 0) {
      fitting.emplace_back(minor, device);
    } else {
      passed_over = true;
    }
  }
  if (!fitting.empty()) return std::min_element(fitting.begin(), fitting.end())->second;
  throw std::runtime_error(passed_over ? "the GPU takes one process at a time"
                                       : "no visible GPU is of that generation");
}

class Kernels {
 public:
  explicit Kernels(int device) {
    Handle context = nullptr;
    call("cuDevicePrimaryCtxRetain", &context, device);
    call("cuCtxSetCurrent", context);
    int option = kGenerateLineInfo;
    std::uintptr_t enabled = 1;
    call("cuModuleLoadDataEx", &module_, kernels_as_ptx().c_str(), 1U, &option, &enabled);
    call("cuMemAlloc_v2", &rows_, sizeof(std::uint32_t) * kRowWords * kMostLanes);
  }

  // The rows of every launch, one after another.
  Words run_all(bool are_counted) {
    Words all;
    for (const char* name : kKernels) {
      for (const Shape& shape : kLaunches) {
        const Words rows = run(name, shape, are_counted);
        all.insert(all.end(), rows.begin(), rows.end());
      }
    }
    return all;
  }

 private:
  Words run(const char* name, Shape shape, bool is_counted) {
    Words rows(std::size_t{kRowWords} * shape.groups * shape.lanes);
    Handle kernel = nullptr;
    unsigned rounds = kRounds;
    std::array<void*, 2> arguments = {&rows_, &rounds};
    call("cuModuleGetFunction", &kernel, module_, name);
    call("cuMemsetD32_v2", rows_, 0U, rows.size());
    call("cuCtxSynchronize");
    call("cuLaunchKernel", kernel, shape.groups, 1U, 1U, shape.lanes, 1U, 1U, 0U, Handle(),
         arguments.data(), Handle());
    if (is_counted) alarm(kLongestTwinSeconds);
    call("cuMemcpyDtoH_v2", rows.data(), rows_, rows.size() * sizeof rows[0]);
    alarm(0);
    return rows;
  }

  Handle module_ = nullptr;
  Address rows_ = 0;
};

// Which lanes share a warp may depend on timing, so that alone may differ between the runs.
void compare_and_print(const Words& plain, const Words& counted) {
  std::array<std::uint64_t, kRowWords> lanes{};
  std::array<std::uint64_t, kRowWords> warps{};
  for (std::size_t index = 0; index < plain.size(); ++index) {
    const std::size_t site = index % kRowWords;
    const std::uint32_t compared = site == 0 ? ~0U : kOneWarp - 1;
    if (((plain[index] ^ counted[index]) & compared) != 0) {
      throw std::runtime_error("a counted kernel's output differs from the original's");
    }
    lanes[site] += plain[index] % kOneWarp;
    warps[site] += counted[index] / kOneWarp;
  }
  for (std::size_t site = 1; site < kRowWords; ++site) {
    if (lanes[site] != 0) std::printf("%zu %lu %lu\n", site, lanes[site], warps[site]);
  }
}

}  // namespace
}  // namespace warpglass::collect::self_test

int main(int argc, char** argv) {
  using namespace warpglass::collect::self_test;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGALRM, SIG_DFL);
  int failure = kCannotRun;
  try {
    if (argc < 2) throw std::runtime_error("`warpglass doctor` runs this program");
    Kernels kernels(choose_device(std::atoi(argv[1]), argc > 2));
    const Words plain = kernels.run_all(false);
    failure = EXIT_FAILURE;
    compare_and_print(plain, kernels.run_all(true));
    return 0;
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    return failure;
  }
}
