#include "analysis/sensors.h"

#include <algorithm>

#include "base/text.h"

namespace warpglass::analysis {
namespace {

using store::Id;
using store::Nanoseconds;
using store::SensorSample;

// Of a sample's time.
constexpr double kLeastOwnShare = 0.95;
constexpr double kMostOtherShare = 0.02;
constexpr std::int64_t kBusyPpm = 500'000;
constexpr Nanoseconds kLatestSample = Nanoseconds{1} << 60;

// APIs and drivers name one card differently, but its maker shows in both.
bool has_maker(const store::Device& device, const std::string& driver) {
  const auto has = [&](std::string_view word) { return base::contains(device.name, word); };
  if (has("Ryzen") || has("llvmpipe")) return false;
  if (driver == "nvidia") return device.api == "cuda" || has("NVIDIA");
  if (driver == "amdgpu") return has("Radeon") || has("Instinct") || device.name.starts_with("gfx");
  return (driver == "i915" || driver == "xe") && has("Intel") && (has("Graphics") || has("GPU"));
}

void add_sample(EnergySummary& sum, const SensorSample& sample) {
  const Nanoseconds length = sample.end_ns - sample.start_ns;
  sum.activity.add(sample);
  if (sample.energy_uj) {
    sum.joules = sum.joules.value_or(0) + static_cast<double>(*sample.energy_uj) / 1e6;
    sum.energy_ns += length;
  }
  if (sample.power_mw) {
    sum.peak_w = std::max(sum.peak_w.value_or(0), static_cast<double>(*sample.power_mw) / 1e3);
  }
  if (!sample.throttled_by) return;
  sum.throttled_ns = sum.throttled_ns.value_or(0) + (sample.throttled_by->empty() ? 0 : length);
  for (const std::string_view reason : base::split(*sample.throttled_by, ' ')) {
    if (!reason.empty()) sum.throttled_by.emplace(reason);
  }
}

}  // namespace

void SampledMean::add(SensorSample::Figure figure, double scale, Nanoseconds length_ns) {
  if (!figure) return;
  sum_ += static_cast<double>(*figure) * scale * static_cast<double>(length_ns);
  time_ns_ += static_cast<double>(length_ns);
}

std::optional<double> SampledMean::value() const {
  return time_ns_ > 0 ? std::optional(sum_ / time_ns_) : std::nullopt;
}

void SampledActivity::add(const SensorSample& sample) {
  const Nanoseconds length = sample.end_ns - sample.start_ns;
  sampled_ns += length;
  power_w.add(sample.power_mw, 1e-3, length);
  clock_mhz.add(sample.clock_mhz, 1, length);
  cores_active.add(sample.cores_active_ppm, 1e-6, length);
  cores_stalled.add(sample.cores_stalled_ppm, 1e-6, length);
  occupancy.add(sample.occupancy_ppm, 1e-6, length);
  tensor.add(sample.tensor_ppm, 1e-6, length);
  dram_bytes_per_s.add(sample.dram_bytes_per_s, 1, length);
}

std::optional<double> EnergySummary::mean_w() const {
  return joules ? std::optional(*joules / static_cast<double>(energy_ns) * 1e9) : std::nullopt;
}

SensorScan::SensorScan(const store::Reader& reader, std::size_t run) {
  reader.for_each<SensorSample>([&](const SensorSample& row) {
    std::vector<SensorSample>& samples = samples_[row.device];
    const Nanoseconds earliest = samples.empty() ? 0 : samples.back().end_ns;
    if (row.start_ns < earliest || row.end_ns <= row.start_ns || row.end_ns > kLatestSample) {
      reader.throw_damaged("its samples of power are out of order");
    }
    samples.push_back(row);
  });
  reader.for_each<store::SensorDevice>([&](const store::SensorDevice& row) {
    EnergySummary& sum = energy_.emplace_back(EnergySummary{run, row});
    sum.is_used = row.address == store::SensorDevice::kCpu;
    for (const SensorSample& sample : samples_[row.id]) add_sample(sum, sample);
  });
  if (!energy_.empty()) find_places(reader);
}

const std::vector<SensorSample>& SensorScan::samples_of(Id device) const {
  return samples_.at(device);
}

void SensorScan::find_places(const store::Reader& reader) {
  const std::map<Id, store::Device> devices = reader.by_id<store::Device>();
  reader.for_each<store::Queue>([&](const store::Queue& queue) {
    if (queue.device && devices.contains(*queue.device)) {
      places_of_queues_[queue.id] = &places_[*queue.device];
    }
  });
  for (auto& [id, place] : places_) {
    const store::Device& device = devices.at(id);
    const auto is_namesake = [&](const EnergySummary& gpu) {
      return gpu.device.name == device.name;
    };
    const bool has_namesake = std::ranges::any_of(energy_, is_namesake);
    std::vector<EnergySummary*> alike;
    for (EnergySummary& gpu : energy_) {
      if (has_namesake ? is_namesake(gpu) : has_maker(device, gpu.device.driver))
        alike.push_back(&gpu);
    }
    for (EnergySummary* gpu : alike) {
      place.gpus.push_back(gpu->device.id);
      const auto has_work = [](const SensorSample& sample) { return sample.busy_ppm > 0; };
      if (alike.size() == 1 || std::ranges::any_of(samples_of(gpu->device.id), has_work)) {
        gpu->is_used = true;
      }
    }
  }
}

void SensorScan::add(const store::Command& command) {
  const auto found = places_of_queues_.find(command.queue.value_or(0));
  if (found == places_of_queues_.end() || found->second->gpus.empty()) return;
  if (!command.start_ns || !command.duration_ns) return;
  Place& place = *found->second;
  const std::vector<SensorSample>& samples = samples_of(place.gpus.front());
  const Nanoseconds start = std::min(*command.start_ns, kLatestSample);
  const Nanoseconds end = start + std::clamp<Nanoseconds>(*command.duration_ns, 0, kLatestSample);
  const Id kernel = command.instrumented ? 0 : command.kernel.value_or(0);
  for (auto sample = std::ranges::upper_bound(samples, start, {}, &SensorSample::end_ns);
       sample != samples.end() && sample->start_ns < end; ++sample) {
    place.work[sample - samples.begin()][kernel] +=
        std::min(end, sample->end_ns) - std::max(start, sample->start_ns);
  }
}

std::optional<Id> SensorScan::sole_kernel(const Place& place, std::size_t index) const {
  const auto work = place.work.find(index);
  if (work == place.work.end()) return std::nullopt;
  const SensorSample& sample = samples_of(place.gpus.front())[index];
  const auto length = static_cast<double>(sample.end_ns - sample.start_ns);
  const auto [kernel, own] =
      *std::ranges::max_element(work->second, {}, &std::pair<const Id, Nanoseconds>::second);
  Nanoseconds others = -own;
  for (const auto& [id, time] : work->second) others += time;
  const bool is_alone = kernel != 0 && static_cast<double>(own) >= kLeastOwnShare * length &&
                        static_cast<double>(others) <= kMostOtherShare * length;
  return is_alone ? std::optional(kernel) : std::nullopt;
}

// Of several alike, only the one that alone was busy can be told.
const SensorSample* SensorScan::sole_busy_gpu(const Place& place, Nanoseconds end_ns) const {
  std::vector<const SensorSample*> busy;
  for (const Id gpu : place.gpus) {
    const std::vector<SensorSample>& samples = samples_of(gpu);
    const auto sample = std::ranges::lower_bound(samples, end_ns, {}, &SensorSample::end_ns);
    if (sample == samples.end() || sample->end_ns != end_ns) continue;
    if (place.gpus.size() == 1 || sample->busy_ppm >= kBusyPpm) busy.push_back(&*sample);
  }
  return busy.size() == 1 ? busy.front() : nullptr;
}

std::vector<std::pair<Id, const SensorSample*>> SensorScan::kernel_samples() const {
  std::vector<std::pair<Id, const SensorSample*>> found;
  for (const auto& [id, place] : places_) {
    for (const auto& [index, work] : place.work) {
      // Sensors lag by up to a sample, so the kernel must have filled the one before too.
      const std::optional<Id> kernel = sole_kernel(place, index);
      if (!kernel || index == 0 || sole_kernel(place, index - 1) != kernel) continue;
      const Nanoseconds end_ns = samples_of(place.gpus.front())[index].end_ns;
      if (const SensorSample* sample = sole_busy_gpu(place, end_ns))
        found.emplace_back(*kernel, sample);
    }
  }
  return found;
}

}  // namespace warpglass::analysis
