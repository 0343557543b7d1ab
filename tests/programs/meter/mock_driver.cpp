// A libcuda.so.1 with two GPUs of generation MOCK_SM, on which any round or copy takes a fixed
// time. It leaves each module in the current folder. MOCK_FAULT says what goes wrong.
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

#include "../mock_driver.h"

namespace {

constexpr unsigned kRoundMicroseconds = 100;
constexpr int kInvalidPtx = 218;
constexpr int kNotFound = 500;
constexpr int kIllegalInstruction = 715;

std::string loaded_text;
int modules = 0;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

SUCCEEDS(cuInit)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuMemAlloc_v2)
SUCCEEDS(cuMemAllocHost_v2)

int cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = 2;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "Mock 4090", size);
  return 0;
}

int cuDeviceGetUuid_v2(char* uuid, int device) {
  std::memset(uuid, 0xa0 + device, 16);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const int sm = std::atoi(std::getenv("MOCK_SM"));
  *value = attribute == 75 ? sm / 10 : attribute == 76 ? sm % 10 : attribute == 16 ? 1 : 1 << 20;
  return 0;
}

int cuMemGetInfo_v2(std::size_t* free_bytes, std::size_t* all_bytes) {
  *all_bytes = std::size_t{1} << 32;
  *free_bytes = has_fault("full") ? 1 << 20 : *all_bytes;
  return 0;
}

int cuModuleLoadData(void** /*module*/, const char* text) {
  if (has_fault("crash")) raise(SIGSEGV);
  if (has_fault("old") && modules > 0) return kInvalidPtx;
  std::ofstream("module-" + std::to_string(modules++) + ".ptx") << text;
  loaded_text += text;
  return 0;
}

int cuModuleGetFunction(const char** function, void* /*module*/, const char* name) {
  *function = strdup(name);
  return loaded_text.find(".entry " + std::string(name) + "(") == std::string::npos ? kNotFound : 0;
}

int cuLaunchKernel(const char* function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, void*, std::uint32_t** arguments) {
  const std::string name = function;
  if (has_fault("illegal") && name.starts_with("tensor")) return kIllegalInstruction;
  if (name != "watch") usleep(*arguments[1] * kRoundMicroseconds);
  return 0;
}

int cuMemcpyHtoD_v2() {
  return usleep(kRoundMicroseconds);
}

// Only the watch's lost nanoseconds are read in so few bytes.
int cuMemcpyDtoH_v2(std::uint64_t* to, std::uint64_t /*from*/, std::size_t bytes) {
  if (bytes == sizeof *to) *to = has_fault("busy") ? 10'000'000 : 0;
  return usleep(kRoundMicroseconds);
}
}
#pragma GCC visibility pop
