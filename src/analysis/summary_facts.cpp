#include "analysis/summary_facts.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "analysis/passes.h"
#include "analysis/tool_scan.h"
#include "analysis/tuning.h"
#include "analysis/windows.h"
#include "base/names.h"
#include "store/call_total.h"

namespace warpglass::analysis {
namespace {

using store::CommandKind;
using store::Id;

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
  FileScan(const ResultFile& file, SummaryFacts& facts)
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
      kernel.summary.name = base::demangled(row.name);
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
  SummaryFacts& facts_;
  Summary& summary_;
  SensorScan sensors_;
  std::unordered_map<Id, std::size_t> processes_;
  std::unordered_map<Id, DeviceIndex> queue_devices_;
  std::unordered_map<Id, KernelFacts*> kernels_;
  std::map<Id, store::Shape> shapes_;
};

}  // namespace

void add_facts(const ResultFile& file, const SliceKinds& per, SummaryFacts& facts) {
  try {
    FileScan(file, facts).scan(per);
  } catch (const std::logic_error&) {
    file.reader->throw_damaged("its tables do not agree with each other");
  }
}

}  // namespace warpglass::analysis
