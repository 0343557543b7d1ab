// Intel's cards, through Level Zero. It is loaded when the first such card is seen.
#include <algorithm>
#include <cstdlib>
#include <list>

#include "monitor/metric_streamer.h"
#include "monitor/sysman.h"

namespace warpglass::monitor {
namespace {

// Drivers take their switches from the environment, which a program that we start must not inherit.
class Switch {
 public:
  Switch(const char* name, bool wanted)
      : name_(wanted && getenv(name) == nullptr ? name : nullptr) {
    if (name_ != nullptr) setenv(name_, "1", 0);
  }
  Switch(const Switch&) = delete;
  Switch& operator=(const Switch&) = delete;
  ~Switch() {
    if (name_ != nullptr) unsetenv(name_);
  }

 private:
  const char* name_;
};

// Asked for counters without these, the driver does not start at all.
bool has_counter_libraries() {
  return dlopen("libigdmd.so.1", RTLD_LAZY) != nullptr &&
         dlopen("libigdml.so.1", RTLD_LAZY) != nullptr;
}

class LevelZero : public Source {
 public:
  explicit LevelZero(Options options) : options_(std::move(options)) {}

  void read(Sample& sample) override {
    const bool is_chosen = base::environment(ze::kLibraryVariable).has_value();
    if (!library_ && (is_chosen || std::ranges::any_of(sample.devices, is_intel))) start(is_chosen);
    if (!problem_.empty()) sample.notices.push_back({"level_zero", problem_});
    for (Sysman& card : cards_) {
      if (card.address().empty()) continue;
      Device& device = device_at(sample, card.address(), "sysman");
      if (!card.name().empty()) device.name = card.name();
      if (device.name.empty()) device.name = "Intel GPU";
      if (!device.is_asleep) card.read(device, options_.processes);
    }
    for (MetricStreamer& streamer : streamers_) {
      const auto device = std::ranges::find(sample.devices, streamer.address(), &Device::id);
      if (device != sample.devices.end()) streamer.read(*device);
    }
    for (Device& device : sample.devices) {
      if (!is_intel(device) || problem_.empty()) continue;
      const std::string reason = "it needs Level Zero: " + problem_;
      MetricStreamer::explain(device, reason);
      device.readings.explain(Metric::memory_used, reason);
      device.readings.explain(Metric::memory_total, reason);
    }
  }

 private:
  void start(bool is_chosen) {
    const ze::Library& library = library_.emplace(options_);
    problem_ = library.problem();
    if (!problem_.empty()) return;
    // Newer drivers start Sysman on its own; older ones let a device's handle serve for both.
    const bool is_apart = start_sysman();
    const Switch sysman("ZES_ENABLE_SYSMAN", !is_apart);
    const Switch metrics("ZET_ENABLE_METRICS", is_chosen || has_counter_libraries());
    const ze_result_t result = WARPGLASS_ZE(library, zeInit)(ZE_INIT_FLAG_GPU_ONLY);
    if (result != ZE_RESULT_SUCCESS) {
      problem_ = ze::describe(result);
      return;
    }
    for (auto* driver : ze::list<ze_driver_handle_t>(WARPGLASS_ZE(library, zeDriverGet))) {
      for (auto* card : ze::list<ze_device_handle_t>(WARPGLASS_ZE(library, zeDeviceGet), driver)) {
        if (!is_apart) cards_.emplace_back(library, card);
        streamers_.emplace_back(library, driver, card);
      }
    }
  }

  // Older headers lack these functions, whose types are those of their namesakes in the core API.
  bool start_sysman() {
    const ze::Library& library = *library_;
    if (library.bind<decltype(zeInit)>("zesInit")(0U) != ZE_RESULT_SUCCESS) return false;
    const auto get_drivers = library.bind<decltype(zeDriverGet)>("zesDriverGet");
    const auto get_cards = library.bind<decltype(zeDeviceGet)>("zesDeviceGet");
    for (auto* driver : ze::list<ze_driver_handle_t>(get_drivers)) {
      for (auto* card : ze::list<ze_device_handle_t>(get_cards, driver)) {
        cards_.emplace_back(library, card);
      }
    }
    return !cards_.empty();
  }

  Options options_;
  std::optional<ze::Library> library_;
  std::string problem_;
  std::list<Sysman> cards_;
  std::list<MetricStreamer> streamers_;
};

}  // namespace

std::unique_ptr<Source> level_zero_source(const Options& options) {
  return std::make_unique<LevelZero>(options);
}

}  // namespace warpglass::monitor
