// Use by process and by engine, from what DRM drivers say of each client in /proc/PID/fdinfo.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "monitor/drm_files.h"
#include "monitor/kernel_files.h"
#include "monitor/source.h"

namespace warpglass::monitor {
namespace {

struct EngineCounters {
  std::optional<std::uint64_t> busy_ns;       // i915 and amdgpu.
  std::optional<std::uint64_t> cycles;        // xe.
  std::optional<std::uint64_t> total_cycles;  // The GPU's clock, for those.
  std::uint64_t capacity = 1;                 // Engines under this name.
};

struct Client {
  int pid = 0;
  std::string driver;
  std::map<std::string, EngineCounters> engines;
  std::optional<std::uint64_t> memory_bytes;
};

// The device's address, and the client's id on it.
using ClientKey = std::pair<std::string, std::uint64_t>;

std::optional<std::uint64_t> parse_amount(std::string_view text) {
  const std::size_t space = text.find_first_of(" \t");
  const std::optional<std::uint64_t> number = parse_unsigned(text.substr(0, space));
  const std::string_view unit =
      space == std::string_view::npos ? "" : base::trim(text.substr(space));
  if (!number || unit.empty() || unit == "ns") return number;
  const int shift = unit == "KiB" ? 10 : unit == "MiB" ? 20 : unit == "GiB" ? 30 : 0;
  if (shift == 0 || *number > UINT64_MAX >> shift) return std::nullopt;
  return *number << shift;
}

// Bytes by region, of the kind that says best what a client occupies.
class Regions {
 public:
  void add(std::string_view key, std::uint64_t bytes) {
    constexpr std::array<std::string_view, 3> kBestLast{"total-", "memory-", "resident-"};
    if (static_cast<double>(bytes) > info_of(Metric::memory_used).most) return;
    for (std::size_t rank = 0; rank < kBestLast.size(); ++rank) {
      if (!key.starts_with(kBestLast[rank])) continue;
      auto& known = regions_[std::string(key.substr(kBestLast[rank].size()))];
      known = std::max(known, std::pair(rank, bytes));
    }
  }

  // The card's own memory; for a GPU without any, its share of the host's.
  std::optional<std::uint64_t> device_bytes() const {
    std::optional<std::uint64_t> own;
    std::optional<std::uint64_t> others;
    for (const auto& [region, known] : regions_) {
      auto& sum = region.starts_with("vram") || region.starts_with("local") ? own : others;
      sum = sum.value_or(0) + known.second;
    }
    return own ? own : others;
  }

 private:
  std::map<std::string, std::pair<std::size_t, std::uint64_t>> regions_;
};

Client parse_client(const DrmFiles::File& file) {
  Client client{file.pid, std::string(field_of(file.fdinfo, "drm-driver:"))};
  if (client.driver == "amdgpu") client.engines["gfx"].busy_ns = 0;  // It leaves zeros out.
  Regions regions;
  for (const std::string_view line : base::split(file.fdinfo, '\n')) {
    const std::size_t colon = line.find(':');
    if (!line.starts_with("drm-") || colon == std::string_view::npos) continue;
    const std::string_view key = line.substr(4, colon - 4);
    const std::optional<std::uint64_t> amount = parse_amount(base::trim(line.substr(colon + 1)));
    if (!amount) continue;
    const auto engine_after = [&](std::string_view prefix) {
      return key.starts_with(prefix) ? &client.engines[std::string(key.substr(prefix.size()))]
                                     : nullptr;
    };
    if (EngineCounters* sized = engine_after("engine-capacity-")) {
      sized->capacity = std::max<std::uint64_t>(*amount, 1);
    } else if (EngineCounters* timed = engine_after("engine-")) {
      timed->busy_ns = amount;
    } else if (EngineCounters* clocked = engine_after("total-cycles-")) {
      clocked->total_cycles = amount;
    } else if (EngineCounters* counted = engine_after("cycles-")) {
      counted->cycles = amount;
    } else {
      regions.add(key, *amount);
    }
  }
  client.memory_bytes = regions.device_bytes();
  return client;
}

// A counter may step back for a while. The kernel asks readers to keep the larger value.
double growth(std::optional<std::uint64_t>& now, std::optional<std::uint64_t> before) {
  now = std::max(now, before);
  return static_cast<double>(*now - before.value_or(0));
}

std::optional<double> busy_percent(EngineCounters& now, const EngineCounters& before,
                                   std::uint64_t interval_ns) {
  double share = 0;
  if (now.busy_ns && interval_ns > 0) {
    share = growth(now.busy_ns, before.busy_ns) / static_cast<double>(interval_ns);
  } else if (now.cycles && before.total_cycles && now.total_cycles > before.total_cycles) {
    share = growth(now.cycles, before.cycles) /
            static_cast<double>(*now.total_cycles - *before.total_cycles);
  } else {
    return std::nullopt;
  }
  share /= static_cast<double>(now.capacity);
  // Some drivers add a job's time when it ends, and sum several rings under one name. Far more
  // than that is nonsense, which must not become the value to keep.
  constexpr double kMostShare = 1000;
  if (share <= kMostShare) return 100 * std::min(share, 1.0);
  now.busy_ns = before.busy_ns;
  now.cycles = before.cycles;
  return std::nullopt;
}

void add_share(std::vector<Engine>& engines, const std::string& name, std::optional<double> share) {
  auto engine = std::ranges::find(engines, name, &Engine::name);
  if (engine == engines.end()) engine = engines.insert(engine, {name});
  if (share) engine->busy_percent = std::min(100.0, engine->busy_percent.value_or(0) + *share);
}

class Fdinfo : public Source {
 public:
  explicit Fdinfo(const Options& options) : proc_(options.sysroot / "proc/"), files_(proc_) {}

  void read(Sample& sample) override {
    const auto has_fdinfo = [](const Device& device) { return device.driver != "nvidia"; };
    if (files_.is_of_this_machine() && std::ranges::none_of(sample.devices, has_fdinfo)) return;
    std::map<ClientKey, Client> clients = find_clients(sample);
    std::map<std::string, Device> sums;  // Kept apart from other sources' figures, by id.
    for (auto& [key, client] : clients) {
      Device& device = device_at(sample, key.first, "fdinfo");
      if (device.driver.empty()) device.driver = client.driver;
      if (device.name.empty()) device.name = client.driver + " GPU";
      const auto before = clients_.find(key);
      add_client(sums[key.first], client, before == clients_.end() ? nullptr : &before->second,
                 sample.interval_ns);
    }
    clients_ = std::move(clients);
    for (Device& device : sample.devices) {
      if (has_fdinfo(device)) settle(device, sums[device.id]);
    }
  }

 private:
  // One client may show in several files and processes. It counts once, for the first that uses it.
  std::map<ClientKey, Client> find_clients(const Sample& sample) {
    std::map<ClientKey, Client> clients;
    for (const DrmFiles::File& file : files_.read(sample.time_ns)) {
      const auto id = parse_unsigned(field_of(file.fdinfo, "drm-client-id:"));
      const std::string_view driver = field_of(file.fdinfo, "drm-driver:");
      if (!id || driver.empty()) continue;
      std::string address(field_of(file.fdinfo, "drm-pdev:"));
      if (address.empty()) {
        const auto card = std::ranges::find(sample.devices, driver, &Device::driver);
        address = card == sample.devices.end() ? driver : card->id;
      }
      const auto [place, is_new] = clients.try_emplace({address, *id});
      if (is_new || only_keeps_files(place->second.pid)) place->second = parse_client(file);
    }
    return clients;
  }

  // systemd opens the card for a compositor, and holds on to the file.
  bool only_keeps_files(int pid) const {
    return read_word(proc_ + std::to_string(pid) + "/comm").starts_with("systemd");
  }

  static void add_client(Device& sum, Client& client, Client* before, std::uint64_t interval_ns) {
    ProcessUse& process = process_at(sum, client.pid);
    if (client.memory_bytes) {
      process.memory_bytes = process.memory_bytes.value_or(0) + *client.memory_bytes;
    }
    for (auto& [name, counters] : client.engines) {
      std::optional<double> share;
      if (before != nullptr) share = busy_percent(counters, before->engines[name], interval_ns);
      add_share(process.engines, name, share);
      add_share(sum.engines, name, share);
    }
  }

  void settle(Device& device, const Device& sum) const {
    for (const ProcessUse& process : sum.processes) process_at(device, process.pid) = process;
    // Sysman's engines are the same ones by other names, and include all users' work.
    const bool sums_engines = !is_intel(device) || device.engines.empty();
    if (sums_engines) {
      for (const auto& [name, share] : sum.engines) add_engine(device.engines, name, share);
    }
    device.readings.explain(Metric::busy, sum.engines.empty()
                                              ? "no process that can be seen tells of its work"
                                              : "it takes two samples of a process's counters");
    if (const std::size_t hidden = files_.hidden_processes()) {
      device.processes_note = fmt::format("only root can look at {} of the processes", hidden);
      if (sums_engines)
        device.processes_note +=
            is_intel(device) ? ", so GPU busy omits them" : ", so engines omit them";
    }
  }

  std::string proc_;
  DrmFiles files_;
  std::map<ClientKey, Client> clients_;
};

}  // namespace

std::unique_ptr<Source> fdinfo_source(const Options& options) {
  return std::make_unique<Fdinfo>(options);
}

}  // namespace warpglass::monitor
