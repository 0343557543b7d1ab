// Stands in for libnvidia-ml.so.1, with two cards: a busy one with GPM, and an idle older one.
// MOCK_FAULT may be no_driver, crash, hang, lost or sentinels. The types are NVML's, flattened.
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <map>

#include "../mock_driver.h"

namespace {

constexpr int kNotSupported = 3;
constexpr int kTooSmall = 7;
constexpr int kLost = 15;
using Card = std::uintptr_t;  // 1 or 2.

int give(unsigned* place, unsigned value) {
  *place = has_fault("sentinels") ? ~0U : value;
  return 0;
}

struct Process {
  unsigned pid;
  std::uint64_t bytes;
  std::uint64_t instances;
};

struct ProcessLoad {
  unsigned pid;
  std::uint64_t time;
  unsigned cores, memory, encoder, decoder;
};

struct GpmQuery {
  unsigned version, count;
  void *first, *second;
  struct {
    unsigned id;
    int status;
    double value;
    char* names[3];
  } metrics[98];
};

}  // namespace

extern "C" {

SUCCEEDS(nvmlShutdown)
SUCCEEDS(nvmlGpmSampleFree)
SUCCEEDS(nvmlGpmSampleGet)

int nvmlInit_v2() {
  if (has_fault("crash")) std::abort();
  // Until the test takes the file away.
  while (has_fault("hang") && access("hang", F_OK) == 0) usleep(10'000);
  return has_fault("no_driver") ? 9 : 0;
}
const char* nvmlErrorString(int status) {
  return status == kLost ? "GPU is lost" : "Driver Not Loaded";
}
int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return 0;
}
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Card* card) {
  *card = index + 1;
  return 0;
}
int nvmlDeviceGetName(Card card, char* name, unsigned size) {
  std::snprintf(name, size, "NVIDIA Mock %d", static_cast<int>(card - 1));
  return 0;
}
int nvmlDeviceGetPciInfo_v3(Card card, unsigned* words) {
  words[5] = 0x40 + card;  // The bus.
  return 0;
}
int nvmlDeviceGetUtilizationRates(Card card, unsigned* rates) {
  static int calls = 0;
  if (has_fault("lost") && card == 1 && ++calls > 1) return kLost;
  return give(rates, card == 1 ? 97 : 0) + give(rates + 1, card == 1 ? 40 : 0);
}
int nvmlDeviceGetMemoryInfo_v2(Card card, std::uint64_t* words) {
  if (card == 2 || static_cast<unsigned>(words[0]) != (40 | 2 << 24)) return 25;
  words[1] = 80'000'000'000;
  words[4] = has_fault("sentinels") ? UINT64_MAX : 3'000'000'000;
  return 0;
}
int nvmlDeviceGetMemoryInfo(Card /*card*/, std::uint64_t* words) {
  words[0] = 8'000'000'000;
  words[2] = 1'000'000;
  return 0;
}
int nvmlDeviceGetClockInfo(Card /*card*/, unsigned clock, unsigned* mhz) {
  return give(mhz, clock == 1 ? 1755 : 2500);
}
int nvmlDeviceGetTemperature(Card /*card*/, unsigned /*sensor*/, unsigned* degrees) {
  return give(degrees, 61);
}
int nvmlDeviceGetPowerUsage(Card card, unsigned* milliwatts) {
  return card == 1 ? give(milliwatts, 300'000) : kNotSupported;
}
int nvmlDeviceGetFieldValues(Card card, int /*count*/, unsigned* words) {
  words[7] = card == 1 && words[0] == 186 ? give(words + 8, 300'000) : kNotSupported;
  return 0;
}
int nvmlDeviceGetTotalEnergyConsumption(Card card, std::uint64_t* millijoules) {
  static std::uint64_t total = 1'000'000'000;
  if (card == 2) return kNotSupported;
  *millijoules = has_fault("sentinels") ? UINT64_MAX : total += 30'000;
  return 0;
}
int nvmlDeviceGetEnforcedPowerLimit(Card /*card*/, unsigned* milliwatts) {
  return give(milliwatts, 700'000);
}
int nvmlDeviceGetCurrentClocksThrottleReasons(Card card, std::uint64_t* bits) {
  *bits = card == 1 ? 0x24 : 0x1;
  return 0;
}
int nvmlDeviceGetCurrPcieLinkGeneration(Card /*card*/, unsigned* generation) {
  return give(generation, 5);
}
int nvmlDeviceGetCurrPcieLinkWidth(Card /*card*/, unsigned* lanes) {
  return give(lanes, 16);
}
int nvmlDeviceGetPcieThroughput(Card /*card*/, unsigned is_received, unsigned* kibibytes) {
  return give(kibibytes, is_received != 0 ? 2000 : 1000);
}
int nvmlDeviceGetDecoderUtilization(Card /*card*/, unsigned* percent, unsigned* /*period*/) {
  return give(percent, 12);
}
int nvmlDeviceGetComputeRunningProcesses_v3(Card card, unsigned* count, Process* processes) {
  const unsigned room = *count;
  *count = card == 1 ? 200 : 0;
  if (room < *count) return kTooSmall;
  for (unsigned i = 0; i < *count; ++i) processes[i] = {100 + i, i == 1 ? UINT64_MAX : 1000 - i};
  return 0;
}
int nvmlDeviceGetGraphicsRunningProcesses_v3(Card card, unsigned* count, Process* processes) {
  *count = card == 1 ? 1 : 0;
  processes[0] = {100, 1000};
  return 0;
}
int nvmlDeviceGetProcessUtilization(Card /*card*/, ProcessLoad* loads, unsigned* count) {
  *count = 2;
  loads[0] = {101, 1, 10};
  loads[1] = {101, 2, 90};
  return 0;
}
int nvmlDeviceGetMemoryBusWidth(Card /*card*/, unsigned* bits) {
  *bits = 4096;
  return 0;
}
int nvmlGpmQueryDeviceSupport(Card card, unsigned* words) {
  words[1] = card == 1 ? 1 : 0;
  return 0;
}
int nvmlGpmSampleAlloc(std::uintptr_t* sample) {
  static std::uintptr_t samples = 0;
  *sample = ++samples;
  return 0;
}
int nvmlGpmMetricsGet(GpmQuery* query) {
  const std::map<unsigned, double> values{{2, 80}, {3, 45}, {5, 20}, {10, 50}, {20, 3}, {21, 7}};
  for (unsigned i = 0; i < query->count; ++i) {
    auto& metric = query->metrics[i];
    metric.value = has_fault("sentinels") ? __builtin_nan("") : values.at(metric.id);
  }
  return query->version == 1 && query->first != query->second ? 0 : 2;
}
}
