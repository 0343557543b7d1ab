// The parts of NVML's binary interface that we use, so that the build needs no CUDA toolkit.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "monitor/vendor_library.h"

namespace warpglass::monitor::nvml {

using Handle = void*;

enum Status : int {
  kSuccess = 0,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kTooSmall = 7,
  kNoFunction = 13,
  kGpuIsLost = 15,
};

inline constexpr unsigned kSmClock = 1;
inline constexpr unsigned kMemoryClock = 2;
inline constexpr unsigned kGpuSensor = 0;
inline constexpr unsigned kPcieSent = 0;
inline constexpr unsigned kPcieReceived = 1;
inline constexpr unsigned kInstantPowerField = 186;
inline constexpr std::uint64_t kNoValue = ~std::uint64_t{0};

struct PciInfo {
  std::array<char, 16> short_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

struct Utilization {
  unsigned gpu, memory;
};

struct Memory {
  std::uint64_t total, free, used;
};

// Unlike the first version, it leaves the driver's own memory out of `used`, as nvidia-smi does.
struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2U << 24;
  std::uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

struct Process {
  unsigned pid;
  std::uint64_t memory_bytes;
  unsigned gpu_instance, compute_instance;
};

struct ProcessSample {
  unsigned pid;
  std::uint64_t time_us;
  unsigned cores, memory, encoder, decoder;
};

struct Field {
  unsigned id, scope;
  std::int64_t time_us, latency_us;
  int type;
  Status status;
  std::uint64_t value;  // An unsigned int is in the low half.
};

enum GpmMetricId : unsigned {
  kSmUse = 2,
  kSmOccupancy = 3,
  kTensorUse = 5,
  kDramUse = 10,
  kPcieSentMib = 20,
  kPcieReceivedMib = 21,
};

struct GpmSupport {
  unsigned version = 1;
  unsigned is_supported = 0;
};

struct GpmMetric {
  GpmMetricId id;
  Status status;
  double value;
  std::array<char*, 3> names;
};

struct GpmQuery {
  unsigned version = 1;
  unsigned count = 0;
  Handle first = nullptr;
  Handle second = nullptr;
  std::array<GpmMetric, 512> metrics{};  // Each release has room for more; this outdoes them.
};

class Library : public VendorLibrary {
 public:
  explicit Library(const Options& options)
      : VendorLibrary("libnvidia-ml.so.1", "WARPGLASS_NVML_LIBRARY", options) {}

  template <typename... Arguments>
  Status call(const char* function, Arguments... arguments) const {
    auto* found = find<Status(Arguments...)>(function);
    return found == nullptr ? kNoFunction : found(arguments...);
  }

  std::string describe(Status status) const {
    if (status == kNotSupported) return "NVML does not offer it for this card";
    if (status == kNoPermission) return "NVML tells it only to root";
    if (status == kNoFunction) return "the NVIDIA driver is too old to tell";
    auto* text_of = find<const char*(Status)>("nvmlErrorString");
    const char* text = text_of == nullptr ? nullptr : text_of(status);
    return "NVML failed: " + (text == nullptr ? "error " + std::to_string(status) : text);
  }
};

}  // namespace warpglass::monitor::nvml
