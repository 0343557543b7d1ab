// A libcuda.so.1 with one GPU that runs nothing. MOCK_SM is its generation, and MOCK_FAULT says
// what goes wrong: from the start, or once the self-test's counted launches begin.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "../mock_driver.h"
#include "collect/self_test/kernels.h"

namespace {

std::size_t launches = 0;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

SUCCEEDS(cuInit)
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuModuleLoadDataEx)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuMemsetD32_v2)

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = 1;
  return 0;
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "Mock", size);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const int sm = std::atoi(std::getenv("MOCK_SM"));
  *value = attribute == 75 ? sm / 10 : attribute == 76 ? sm % 10 : 0;
  const char* cores = std::getenv("MOCK_CORES");
  if (attribute == 16 && cores != nullptr) *value = std::atoi(cores);
  return 0;
}

int cuMemAlloc_v2() {
  return has_fault("full") ? 2 : 0;
}

int cuLaunchKernel() {
  ++launches;
  return 0;
}

int cuMemcpyDtoH_v2(char* to) {
  using namespace warpglass::collect::self_test;
  if (launches <= kShapes * kKernels.size()) return 0;
  if (has_fault("crash")) raise(SIGSEGV);
  if (has_fault("output")) *to = 1;
  // The program's own alarm ends this, only sooner.
  if (has_fault("hang") && alarm(1) != 0) pause();
  return has_fault("illegal") ? 715 : 0;
}
}
#pragma GCC visibility pop
