#include "analysis/summary.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "analysis/names.h"
#include "analysis/passes.h"
#include "analysis/tool_scan.h"
#include "analysis/tuning.h"
#include "analysis/windows.h"
#include "store/call_total.h"

namespace warpglass::analysis {
namespace {

using store::CommandKind;
using store::Id;
using DeviceIndex = std::optional<std::size_t>;
using ShapeKey =
    std::tuple<DeviceIndex, decltype(LaunchShape::lanes), decltype(LaunchShape::group)>;

// Those of a shape's launches that are charged to the same names.
struct NamedLaunches {
  Share share;  // Its time leaves out the instrumented launches.
  std::int64_t instrumented = 0;
  Nanoseconds instrumented_ns = 0;
};

struct ShapeTimes {
  std::uint64_t launches = 0;
  std::vector<Nanoseconds> unmodified;
  std::vector<Nanoseconds> instrumented;
  std::vector<Nanoseconds> instrumented_starts;
  std::map<Attribution::Key, NamedLaunches> named;
  ResourceTally resources;
};

struct KernelFacts {
  KernelSummary summary;
  std::map<ShapeKey, ShapeTimes> shapes;
  Attribution::Shares shares;
  std::optional<store::Run> counting_run;
  bool missed_second_pass = false;
};

struct TransferFacts {
  TransferSummary summary;
  std::vector<Nanoseconds> times;
};

// What the files hold, merged.
struct Facts {
  Summary summary;
  std::map<std::tuple<std::string, std::string, std::uint64_t>, KernelFacts> kernels;
  std::map<CommandKind, TransferFacts> transfers;
  std::map<std::string, CallSummary> calls;
  Attribution attribution;
  std::vector<std::vector<Interval>> busy;  // By device.
};

template <typename T>
void add_new(std::vector<T>& items, const T& item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

void add_named(const store::Command& launch, NamedLaunches& named) {
  named.share += {1, launch.instrumented ? std::nullopt : launch.duration_ns};
  if (!launch.instrumented || !launch.duration_ns) return;
  ++named.instrumented;
  named.instrumented_ns += *launch.duration_ns;
}

// An older file has only the calls themselves.
void for_each_call_total(const store::Reader& reader, const auto& visit) {
  bool has_totals = false;
  reader.for_each<store::CallTotal>([&](const store::CallTotal& total) {
    has_totals = true;
    visit(total);
  });
  if (has_totals) return;
  reader.for_each<store::Call>([&](const store::Call& call) {
    store::CallTotal total{call.process, call.name};
    total.add(call);
    visit(total);
  });
}

// Adds one file to the facts. Rows that name missing ones throw std::out_of_range.
class FileScan {
 public:
  FileScan(const ResultFile& file, Facts& facts)
      : reader_(*file.reader),
        run_(reader_.run()),
        facts_(facts),
        summary_(facts.summary),
        sensors_(reader_, summary_.runs.size()) {
    summary_.runs.push_back({file.name, run_, recorded_windows(reader_)});
  }

  void scan(const SliceKinds& per) {
    read_places();
    read_kernels();
    scan_tools({summary_.runs.back().file, &reader_}, summary_.runs.size() - 1, per,
               [this](Id kernel) -> KernelSummary& { return kernels_.at(kernel)->summary; });
    read_calls();
    std::ranges::move(frames_of(reader_, summary_.runs.size() - 1),
                      std::back_inserter(summary_.frames));
    facts_.attribution.add_file(reader_);
    reader_.for_each<store::Range>([this](const store::Range& row) {
      if (timed_process(row.process) != nullptr) facts_.attribution.add(row);
    });
    shapes_ = reader_.by_id<store::Shape>();
    reader_.for_each<store::Command>([this](const store::Command& row) { add_command(row); });
    read_sensors();
    reader_.for_each<store::LaunchResources>([this](const auto& row) { add_resources(row); });
    reader_.for_each<store::Overhead>([this](const store::Overhead& row) {
      if (timed_process(row.process) != nullptr) summary_.overhead_ns += row.duration_ns;
    });
    for (const auto& notice : {other_profiler_notice(reader_), swayed_tuner_notice(reader_)}) {
      if (notice) summary_.notices.push_back(*notice);
    }
    reader_.for_each<store::Notice>([this](const auto& row) { summary_.notices.push_back(row); });
  }

 private:
  // Null for the second pass, which gives only counts.
  ProcessSummary* timed_process(Id id) {
    ProcessSummary& process = summary_.processes[processes_.at(id)];
    return process.process.pass == 1 ? &process : nullptr;
  }

  void read_places() {
    reader_.for_each<store::Process>([this](const store::Process& row) {
      processes_[row.id] = summary_.processes.size();
      summary_.processes.push_back({summary_.runs.size() - 1, row});
    });
    std::map<Id, std::size_t> devices;
    reader_.for_each<store::Device>([&](const store::Device& row) {
      devices[row.id] = summary_.devices.size();
      summary_.devices.push_back(
          {.device = row, .host = run_.host, .run = summary_.runs.size() - 1});
      facts_.busy.emplace_back();
    });
    reader_.for_each<store::Queue>([&](const store::Queue& row) {
      queue_devices_[row.id] = row.device ? DeviceIndex(devices.at(*row.device)) : std::nullopt;
    });
  }

  void read_kernels() {
    const PassMatch passes = match_passes(reader_);
    reader_.for_each<store::KernelName>([&](const store::KernelName& row) {
      if (passes.stands_for.contains(row.id)) return;
      KernelFacts& kernel = facts_.kernels[{row.api, row.name, row.code_hash}];
      kernel.summary.name = demangled(row.name);
      kernel.summary.mangled_name = row.name;
      kernel.summary.api = row.api;
      kernel.summary.hash = kernel.summary.code_hash = row.code_hash;
      if (run_.counting) kernel.counting_run = run_;
      if (passes.only_in_first.contains(row.id)) kernel.missed_second_pass = true;
      kernels_[row.id] = &kernel;
    });
    for (const auto& [second, first] : passes.stands_for) kernels_[second] = kernels_.at(first);
    reader_.for_each<store::Skip>([this](const store::Skip& row) {
      add_new(kernels_.at(row.kernel)->summary.notes, {row.reason, row.remedy});
    });
    reader_.for_each<store::DriverStatistic>([this](const store::DriverStatistic& row) {
      std::vector<store::DriverStatistic>& known = kernels_.at(row.kernel)->summary.statistics;
      const auto is_same = [&](const auto& each) {
        return each.executable == row.executable && each.name == row.name;
      };
      if (std::ranges::none_of(known, is_same)) known.push_back(row);
    });
    reader_.for_each<store::KernelHash>(
        [this](const store::KernelHash& row) { kernels_.at(row.kernel)->summary.hash = row.hash; });
  }

  void read_calls() {
    std::unordered_map<Id, CallSummary*> by_name;
    reader_.for_each<store::CallName>([&](const store::CallName& row) {
      by_name[row.id] = &facts_.calls.try_emplace(row.name, CallSummary{row.name}).first->second;
    });
    for_each_call_total(reader_, [&](const store::CallTotal& row) {
      ProcessSummary* process = timed_process(row.process);
      if (process == nullptr) return;
      process->calls += row.count;
      CallSummary& call = *by_name.at(row.name);
      call.count += row.count;
      call.errors += row.errors;
      call.bytes += row.bytes;
      call.time_ns += row.time_ns;
      call.max_ns = std::max(call.max_ns, row.max_ns);
    });
  }

  void read_sensors() {
    std::ranges::copy(sensors_.energy(), std::back_inserter(summary_.energy));
    for (const auto& [kernel, sample] : sensors_.kernel_samples()) {
      std::optional<SampledActivity>& activity = kernels_.at(kernel)->summary.activity;
      (activity ? *activity : activity.emplace()).add(*sample);
    }
  }

  void add_command(const store::Command& row) {
    ProcessSummary* process = timed_process(row.process);
    if (process == nullptr) return;
    ++process->commands;
    ++summary_.commands[row.state];
    const DeviceIndex device = row.queue ? queue_devices_.at(*row.queue) : std::nullopt;
    if (device) ++summary_.devices[*device].commands;
    // A marker or a barrier spans the wait for other work, and is none itself.
    if (row.kind >= CommandKind::other) return;
    sensors_.add(row);
    row.kind == CommandKind::launch ? add_launch(row, device) : add_transfer(row);
    if (device && row.start_ns && row.duration_ns && !row.instrumented) {
      facts_.busy[*device].emplace_back(*row.start_ns, *row.start_ns + *row.duration_ns);
    }
  }

  void add_launch(const store::Command& row, DeviceIndex device) {
    const store::Shape& shape = shapes_.at(row.shape.value_or(0));
    KernelFacts& kernel = *kernels_.at(row.kernel.value_or(0));
    ShapeTimes& times = kernel.shapes[{device, shape.lanes, shape.group}];
    ++times.launches;
    if (row.state == store::CommandState::accompanying) {
      ++kernel.summary.accompanying_launches;
      return;
    }
    if (const auto key = facts_.attribution.key_of(row)) add_named(row, times.named[*key]);
    if (!row.start_ns || !row.duration_ns) return;
    (row.instrumented ? times.instrumented : times.unmodified).push_back(*row.duration_ns);
    if (row.instrumented) times.instrumented_starts.push_back(*row.start_ns);
  }

  // OpenCL tells them only of counted launches, which may be those of a second pass.
  void add_resources(const store::LaunchResources& row) {
    KernelFacts& kernel = *kernels_.at(row.kernel);
    if (timed_process(row.process) == nullptr && kernel.summary.api != "opencl") return;
    const store::Shape& shape = shapes_.at(row.shape);
    const ShapeKey key{queue_devices_.at(row.queue), shape.lanes, shape.group};
    const auto timed = kernel.shapes.find(key);
    if (timed != kernel.shapes.end()) timed->second.resources.add(row);
  }

  void add_transfer(const store::Command& row) {
    TransferFacts& transfer = facts_.transfers[row.kind];
    transfer.summary.kind = row.kind;
    ++transfer.summary.count;
    transfer.summary.bytes += row.bytes;
    if (!row.duration_ns) return;
    transfer.summary.timed_bytes += row.bytes;
    transfer.times.push_back(*row.duration_ns);
  }

  const store::Reader& reader_;
  const store::Run run_;
  Facts& facts_;
  Summary& summary_;
  SensorScan sensors_;
  std::unordered_map<Id, std::size_t> processes_;
  std::unordered_map<Id, DeviceIndex> queue_devices_;
  std::unordered_map<Id, KernelFacts*> kernels_;
  std::map<Id, store::Shape> shapes_;
};

// Returns what the shape's instrumented launches cost, and adds them to their device's busy time.
Nanoseconds price_instrumented(const ShapeTimes& times, const ShapeSummary& shape, Facts& facts) {
  Nanoseconds total = 0;
  for (std::size_t i = 0; i < times.instrumented.size(); ++i) {
    const Nanoseconds own = times.instrumented[i];
    const Nanoseconds price = shape.unmodified ? shape.unmodified->median_ns : own;
    const Nanoseconds start = times.instrumented_starts[i];
    if (shape.device) facts.busy[*shape.device].emplace_back(start, start + std::min(own, price));
    total += price;
  }
  return total;
}

// Priced as in the kernel's own time, so that the shares add up to that.
void add_shares(const ShapeTimes& times, const ShapeSummary& shape, Attribution::Shares& shares) {
  for (const auto& [key, named] : times.named) {
    Share& share = shares[key] += named.share;
    if (named.instrumented == 0) continue;
    share += shape.unmodified
                 ? Share{0, named.instrumented * shape.unmodified->median_ns, TimeBasis::modelled}
                 : Share{0, named.instrumented_ns, TimeBasis::instrumented};
  }
}

void settle_times(KernelFacts& kernel, Facts& facts) {
  KernelSummary& summary = kernel.summary;
  std::vector<Nanoseconds> unmodified;
  std::vector<Nanoseconds> instrumented;
  Nanoseconds total = 0;
  for (auto& [key, times] : kernel.shapes) {
    const auto& [device, lanes, group] = key;
    ShapeSummary shape{device, {lanes, group}, times.launches, statistics_of(times.unmodified)};
    total += price_instrumented(times, shape, facts);
    add_shares(times, shape, kernel.shares);
    shape.instrumented = statistics_of(times.instrumented);
    if (shape.unmodified) total += shape.unmodified->total_ns;
    if (shape.instrumented) {
      const TimeBasis basis = shape.unmodified ? TimeBasis::modelled : TimeBasis::instrumented;
      summary.time_basis = std::max(summary.time_basis, basis);
    }
    if (device) {
      shape.occupancy =
          times.resources.occupancy(shape.shape, facts.summary.devices[*device].device);
    }
    summary.launches += times.launches;
    summary.shapes.push_back(shape);
    unmodified.insert(unmodified.end(), times.unmodified.begin(), times.unmodified.end());
    instrumented.insert(instrumented.end(), times.instrumented.begin(), times.instrumented.end());
    times = {};
  }
  summary.unmodified = statistics_of(unmodified);
  summary.instrumented = statistics_of(instrumented);
  summary.untimed_launches = summary.launches - unmodified.size() - instrumented.size();
  if (summary.untimed_launches < summary.launches) summary.time_ns = total;
}

Remark why_never_chosen(const KernelFacts& kernel, const store::Run& run) {
  if (kernel.missed_second_pass) {
    return {"no second pass launched the same code", "use a single pass"};
  }
  if (run.launches != "sampled" && run.launches != "all") {
    return {"none of its launches was among those chosen by --launches " + run.launches,
            "choose launches that it has, or leave the option out"};
  }
  return {"none of its launches could be instrumented", ""};
}

void settle_skip(KernelFacts& kernel) {
  KernelSummary& summary = kernel.summary;
  if (!kernel.counting_run || summary.counted_launches > 0) return;
  if (summary.notes.empty())
    summary.notes.push_back(why_never_chosen(kernel, *kernel.counting_run));
  Remark skip = summary.notes.front();
  summary.notes.erase(summary.notes.begin());
  if (skip.remedy.empty()) {
    skip.remedy = "check the set-up with `warpglass doctor`; if it is sound, report this as a bug";
  }
  summary.skip = skip;
}

std::vector<Caveat> caveats_of(const std::vector<KernelSummary>& kernels) {
  bool instrumented = false;
  bool recompiled = false;
  for (const KernelSummary& kernel : kernels) {
    if (kernel.counted_launches == 0 && !kernel.instrumented) continue;
    instrumented = true;
    const bool is_native = !kernel.twins.empty() && kernel.twins.front().level == "native";
    recompiled = recompiled || (kernel.api == "opencl" && !is_native);
  }
  std::vector<Caveat> caveats;
  if (instrumented) {
    caveats.push_back(
        {"slower", "Counted launches take longer, which can sway a self-tuning program."});
  }
  if (recompiled) {
    caveats.push_back(
        {"rounding", "Kernels recompiled from OpenCL source for counting may round differently."});
  }
  return caveats;
}

template <typename T>
void sort_by_time(std::vector<T>& items, const auto& time_of) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const T& a, const T& b) { return time_of(a) > time_of(b); });
}

std::optional<CountedShare> coverage_of(const std::vector<KernelSummary>& kernels) {
  CountedShare coverage;
  for (const KernelSummary& kernel : kernels) {
    if (kernel.counted_launches == 0 && !kernel.skip) continue;
    ++coverage.kernels;
    coverage.time_ns += kernel.time_ns.value_or(0);
    if (kernel.skip) continue;
    ++coverage.counted_kernels;
    coverage.counted_time_ns += kernel.time_ns.value_or(0);
  }
  return coverage.kernels > 0 ? std::optional(coverage) : std::nullopt;
}

void settle_kernels(Facts& facts) {
  Summary& summary = facts.summary;
  std::vector<KernelFacts*> launched;
  for (auto& [key, kernel] : facts.kernels) {
    settle_times(kernel, facts);
    settle_skip(kernel);
    if (kernel.summary.launches + kernel.summary.counted_launches > 0) launched.push_back(&kernel);
  }
  sort_by_time(launched, [](const KernelFacts* each) { return each->summary.time_ns; });
  std::vector<Attribution::Shares> shares;
  for (KernelFacts* kernel : launched) {
    kernel->summary.origins = Attribution::by_origin(kernel->shares);
    summary.kernels.push_back(std::move(kernel->summary));
    shares.push_back(std::move(kernel->shares));
  }
  summary.coverage = coverage_of(summary.kernels);
  summary.origins = facts.attribution.origins();
  summary.python_lines = facts.attribution.python_lines(shares);
  summary.ranges = facts.attribution.ranges(shares);
}

Summary settle(Facts& facts) {
  Summary& summary = facts.summary;
  settle_kernels(facts);
  for (auto& [kind, transfer] : facts.transfers) {
    transfer.summary.times = statistics_of(transfer.times);
    summary.transfers.push_back(transfer.summary);
  }
  for (const auto& [name, call] : facts.calls) {
    if (call.count > 0) summary.calls.push_back(call);
  }
  for (std::size_t i = 0; i < summary.devices.size(); ++i) {
    DeviceSummary& device = summary.devices[i];
    device.busy_ns = union_length(facts.busy[i]);
    // Children that outlive the program can keep a device busy for longer than the run.
    if (const Nanoseconds recorded = summary.runs[device.run].recorded_ns().value_or(0)) {
      device.busy_share =
          std::min(1.0, static_cast<double>(device.busy_ns) / static_cast<double>(recorded));
    }
  }
  summary.caveats = caveats_of(summary.kernels);
  sort_by_time(summary.calls, [](const CallSummary& each) { return each.time_ns; });
  sort_by_time(summary.transfers,
               [](const TransferSummary& each) { return each.times ? each.times->total_ns : 0; });
  return std::move(summary);
}

}  // namespace

std::optional<Nanoseconds> RunSummary::recorded_ns() const {
  if (!windows) return run.wall_ns;
  std::vector<Interval> spans = *windows;
  return union_length(spans);
}

const Results* KernelSummary::hotspots() const {
  const auto found = tools.find("hotspots");
  // A tool that failed leaves only its notes.
  return found == tools.end() || found->second.tables().empty() ? nullptr : &found->second;
}

std::optional<double> TransferSummary::gigabytes_per_second() const {
  // A driver may map or migrate memory without moving any.
  const bool moves = kind <= CommandKind::fill;
  if (!moves || !times || times->total_ns == 0 || timed_bytes == 0) return std::nullopt;
  return static_cast<double>(timed_bytes) / static_cast<double>(times->total_ns);
}

Summary summarize(const std::vector<ResultFile>& files, const SliceKinds& per) {
  Facts facts;
  for (const ResultFile& file : files) {
    try {
      FileScan(file, facts).scan(per);
    } catch (const std::logic_error&) {
      file.reader->throw_damaged("its tables do not agree with each other");
    }
  }
  return settle(facts);
}

}  // namespace warpglass::analysis
