#include "analysis/offload/offload.h"

#include <algorithm>
#include <limits>
#include <set>
#include <stdexcept>
#include <utility>

#include "analysis/host/sample_tally.h"
#include "analysis/offload/habits.h"
#include "analysis/windows.h"
#include "store/activities.h"

namespace warpglass::analysis {
namespace {

using store::Activity;
using store::CommandKind;
using store::Id;
using OptionalDevice = std::optional<std::size_t>;
using Lanes = decltype(LaunchShape::lanes);
using Group = decltype(LaunchShape::group);

constexpr std::size_t kMostCopyGroups = 4096;
constexpr Nanoseconds kNever = std::numeric_limits<Nanoseconds>::max();

// What the summary knows of the kernels, by the keys that a file has.
struct KernelIndex {
  explicit KernelIndex(const Summary& summary) {
    for (std::size_t i = 0; i < summary.kernels.size(); ++i) {
      const KernelSummary& kernel = summary.kernels[i];
      by_name[{kernel.api, kernel.mangled_name, kernel.code_hash}] = i;
      for (const ShapeSummary& each : kernel.shapes) {
        if (!each.unmodified) continue;
        medians[{i, each.device, each.shape.lanes, each.shape.group}] = each.unmodified->median_ns;
      }
    }
  }

  std::map<std::tuple<std::string, std::string, std::uint64_t>, std::size_t> by_name;
  std::map<std::tuple<std::size_t, OptionalDevice, Lanes, Group>, Nanoseconds> medians;
};

// Time that is not the program's, or of which nothing was recorded.
struct Pause {
  Nanoseconds start_ns = 0;
  Nanoseconds end_ns = 0;
  Sweep::Span span{};
};

void add_unrecorded(const store::Reader& reader, const RunSummary& run,
                    std::vector<Pause>& pauses) {
  if (run.windows) {
    Nanoseconds closed = 0;
    for (const auto& [start, end] : *run.windows) {
      pauses.push_back({closed, start, Sweep::Span::unrecorded});
      closed = end;
    }
    pauses.push_back({closed, kNever, Sweep::Span::unrecorded});
  }
  for (const auto& [start, end] : other_profiler_gaps(reader)) {
    pauses.push_back({start, end, Sweep::Span::unrecorded});
  }
}

Sweep::Span span_of(store::CallKind kind) {
  if (kind == store::CallKind::wait) return Sweep::Span::wait;
  return kind == store::CallKind::allocate ? Sweep::Span::allocate : Sweep::Span::compile;
}

// Adds one file to the analysis. Rows that name missing ones throw std::out_of_range.
class RunScan {
 public:
  RunScan(const store::Reader& reader, std::size_t run, const Summary& summary,
          const KernelIndex& index, Offload& offload)
      : reader_(reader),
        run_(summary.runs.at(run)),
        index_(index),
        offload_(offload),
        kernels_(reader.by_id<store::KernelName>()),
        shapes_(reader.by_id<store::Shape>()) {
    read_places(run, summary);
    expect_launches(run, summary);
    add_unrecorded(reader, run_, pauses_);
    reader.for_each<store::Overhead>([&](const store::Overhead& row) {
      if (!processes_.contains(row.process)) return;
      pauses_.push_back({row.start_ns, row.start_ns + row.duration_ns, Sweep::Span::warpglass});
    });
    std::sort(pauses_.begin(), pauses_.end(),
              [](const Pause& a, const Pause& b) { return a.start_ns > b.start_ns; });
  }

  void scan(SampleTally& samples) {
    const std::vector<Nanoseconds> instants = sampled_instants(reader_);
    whole_.watch(instants);
    const Habit compilations_before = offload_.compilations;
    store::visit_activities(reader_, [this](const Activity& activity) {
      const auto process = processes_.find(activity.process);
      if (process == processes_.end()) return;
      add_pauses(activity.call_start_ns);
      whole_.advance_to(activity.call_start_ns);
      activity.is_command() ? add_command(activity, process->second)
                            : add_call(activity, process->second);
    });
    add_pauses(run_.run.wall_ns.value_or(0));
    const bool compiles_in_loop =
        offload_.compilations.turns - compilations_before.turns >= kLoopTurns;
    finish(compiles_in_loop ? offload_.compilations.idle_ns - compilations_before.idle_ns : 0);
    samples.add(reader_, instants, sampled_phases(compiles_in_loop), feeders_);
  }

 private:
  struct Process {
    Habits habits;
    bool is_cuda = false;
    std::set<Sweep*> devices;
    std::set<std::pair<std::size_t, Group>> warm_kernels;
  };
  // A kernel's launches of one shape on one queue.
  struct Site {
    std::size_t kernel = 0;
    std::optional<Nanoseconds> median_ns;
    bool is_warm = false;
  };

  void expect_launches(std::size_t run, const Summary& summary) {
    for (const KernelSummary& kernel : summary.kernels) {
      for (const ShapeSummary& shape : kernel.shapes) {
        if (!shape.device || summary.devices[*shape.device].run != run) continue;
        const Nanoseconds time = shape.unmodified ? shape.unmodified->total_ns : 0;
        whole_.expect(shape.launches, time);
        if (devices_.contains(*shape.device)) devices_[*shape.device].expect(shape.launches, time);
      }
    }
  }

  // Leaves out the second pass, which gives only counts.
  void read_places(std::size_t run, const Summary& summary) {
    reader_.for_each<store::Process>([this](const store::Process& row) {
      if (row.pass == 1)
        processes_.emplace(row.id,
                           Process{{whole_, offload_, row.api != "vulkan"}, row.api == "cuda"});
    });
    std::map<Id, std::size_t> used;
    for (std::size_t i = 0; i < summary.devices.size(); ++i) {
      const DeviceSummary& each = summary.devices[i];
      if (each.run == run && each.commands > 0) used[each.device.id] = i;
    }
    if (used.size() == 1) only_device_ = used.begin()->second;
    reader_.for_each<store::Queue>([&](const store::Queue& row) {
      const auto device = used.find(row.device.value_or(0));
      if (device == used.end() || !processes_.contains(row.process)) return;
      queues_[row.id] = device->second;
      if (!only_device_) processes_.at(row.process).devices.insert(&devices_[device->second]);
    });
  }

  static void add_span(Sweep& sweep, Sweep::Span span, Nanoseconds start, Nanoseconds end) {
    sweep.advance_to(start);
    sweep.add(span, end);
  }

  void add_pauses(Nanoseconds until) {
    for (; !pauses_.empty() && pauses_.back().start_ns <= until; pauses_.pop_back()) {
      const auto [start, end, span] = pauses_.back();
      add_span(whole_, span, start, end);
      for (auto& [device, sweep] : devices_) add_span(sweep, span, start, end);
    }
  }

  void add_call(const Activity& call, Process& process) {
    process.habits.add_call(call);
    const Sweep::Span span = span_of(call.call_kind);
    whole_.add(span, call.call_end_ns);
    for (Sweep* sweep : process.devices)
      add_span(*sweep, span, call.call_start_ns, call.call_end_ns);
  }

  void add_command(const Activity& command, Process& process) {
    feeders_.insert(command.thread);
    const auto queue = queues_.find(command.queue);
    const OptionalDevice device = queue == queues_.end() ? OptionalDevice() : queue->second;
    const Nanoseconds end = command.start_ns + command.duration_ns;
    Work work{command.start_ns, end, end, Work::Kind::copy, command.instrumented};
    command.kind == CommandKind::launch ? describe_launch(command, device, process, work)
                                        : describe_copy(command, process, work);
    const auto add_to = [&](Sweep& sweep, const Work& its) {
      add_span(sweep, Sweep::Span::enqueue, command.call_start_ns, command.call_end_ns);
      command.is_timed ? sweep.add(its) : sweep.add_untimed_work();
    };
    add_to(whole_, work);
    if (!device || only_device_) return;
    work.cost = nullptr;
    work.queue_delay_ns = nullptr;
    add_to(devices_.at(*device), work);
  }

  Site& site_of(const Activity& launch, OptionalDevice device) {
    const auto [place, is_new] = sites_.try_emplace({launch.kernel, launch.shape, launch.queue});
    Site& site = place->second;
    if (!is_new) return site;
    const store::KernelName& name = kernels_.at(launch.kernel);
    const store::Shape& shape = shapes_.at(launch.shape);
    site.kernel = index_.by_name.at({name.api, name.name, name.code_hash});
    const auto median = index_.medians.find({site.kernel, device, shape.lanes, shape.group});
    if (median != index_.medians.end()) site.median_ns = median->second;
    return site;
  }

  void describe_launch(const Activity& launch, OptionalDevice device, Process& process,
                       Work& work) {
    Site& site = site_of(launch, device);
    process.habits.add_launch(launch, site.kernel, work);
    if (!launch.is_timed) return;
    KernelOffload& kernel = offload_.kernels[site.kernel];
    work.kind = site.median_ns ? Work::Kind::kernel : Work::Kind::unpriced_kernel;
    if (site.median_ns && *site.median_ns < kTinyLaunchNs) {
      work.kind = Work::Kind::tiny_kernel;
      work.cost = &kernel.tiny_cost;
      ++kernel.tiny_launches;
    }
    if (launch.instrumented) {
      const Nanoseconds price = std::min(launch.duration_ns, site.median_ns.value_or(kNever));
      work.own_end_ns = launch.start_ns + price;
      return;
    }
    if (!std::exchange(site.is_warm, true)) {
      work.is_first_launch =
          process.warm_kernels.emplace(site.kernel, shapes_.at(launch.shape).group).second;
    }
    ++kernel.delayed_launches;
    kernel.queue_delay_ns += launch.start_ns - launch.call_start_ns;
    work.queue_delay_ns = &kernel.queue_delay_ns;
  }

  void describe_copy(const Activity& copy, Process& process, Work& work) {
    process.habits.add_copy(copy);
    const bool crosses =
        copy.kind == CommandKind::copy_to_device || copy.kind == CommandKind::copy_to_host;
    if (!crosses || !copy.is_timed) return;
    const bool is_small = copy.bytes < kSmallCopyBytes;
    CopyKey key{copy.kind, process.is_cuda, is_small, copy.bytes, copy.source};
    if (is_small || (offload_.copies.size() >= kMostCopyGroups && !offload_.copies.contains(key))) {
      key.bytes = key.source = 0;
    }
    CopyGroup& group = offload_.copies[key];
    group.traffic += {1, copy.bytes, copy.duration_ns};
    work.cost = &group.cost;
  }

  // Compiling in a loop is no set-up, but a part of the host's steady work.
  void finish(Nanoseconds compiling_in_loop_ns) {
    const auto times_of = [&](Sweep& sweep) {
      sweep.finish(run_.run.wall_ns.value_or(0));
      Times times = sweep.times();
      const Nanoseconds moved = std::min(compiling_in_loop_ns, times[Phase::compile]);
      times[Phase::compile] -= moved;
      times[Phase::host] += moved;
      return times;
    };
    const Times whole = times_of(whole_);
    offload_.times += whole;
    offload_.waits_between_launches.idle_ns += whole_.lost_to_waits_ns();
    if (only_device_) offload_.devices.push_back({*only_device_, whole});
    for (auto& [device, sweep] : devices_) offload_.devices.push_back({device, times_of(sweep)});
  }

  std::vector<Phase> sampled_phases(bool compiles_in_loop) const {
    std::vector<Phase> phases = whole_.watched_phases();
    if (!compiles_in_loop) return phases;
    const auto steady =
        std::ranges::find_if(phases, [](Phase each) { return each <= Phase::host; });
    std::replace(steady, phases.end(), Phase::compile, Phase::host);
    return phases;
  }

  const store::Reader& reader_;
  const RunSummary& run_;
  const KernelIndex& index_;
  Offload& offload_;
  const std::map<Id, store::KernelName> kernels_;
  const std::map<Id, store::Shape> shapes_;
  Sweep whole_;
  OptionalDevice only_device_;  // It needs no sweep of its own.
  std::map<std::size_t, Sweep> devices_;
  std::map<Id, std::size_t> queues_;  // Their devices.
  std::map<Id, Process> processes_;
  std::map<std::array<Id, 3>, Site> sites_;
  std::set<std::uint32_t> feeders_;  // The threads that enqueue.
  std::vector<Pause> pauses_;        // The next comes last.
};

}  // namespace

Traffic& Traffic::operator+=(const Traffic& other) {
  count += other.count;
  bytes += other.bytes;
  time_ns += other.time_ns;
  return *this;
}

Offload analyze_offload(const std::vector<ResultFile>& files, const Summary& summary) {
  const KernelIndex index(summary);
  Offload offload;
  offload.kernels.resize(summary.kernels.size());
  SampleTally samples;
  for (std::size_t run = 0; run < files.size(); ++run) {
    try {
      RunScan(*files[run].reader, run, summary, index, offload).scan(samples);
    } catch (const std::logic_error&) {
      files[run].reader->throw_damaged("its tables do not agree with each other");
    }
  }
  offload.host = profile_of(samples);
  return offload;
}

}  // namespace warpglass::analysis
