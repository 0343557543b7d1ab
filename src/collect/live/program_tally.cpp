#include "collect/live/program_tally.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "base/clock.h"
#include "base/names.h"
#include "collect/live/spool_tail.h"
#include "collect/process_table.h"
#include "collect/spool_folder.h"

namespace warpglass::collect {
namespace {

using monitor::Metric;

constexpr std::size_t kBusiestKernels = 16;
constexpr std::size_t kMostNotices = 8;
constexpr std::uint64_t kLongestKernelNs = 3'600'000'000'000;
// A process in another pid namespace looks dead, so silence must agree.
constexpr std::uint64_t kSilenceOfTheDeadNs = 10'000'000'000;

// Forgets what has not been used for the longest, once it holds a great deal.
template <typename T>
class RecentMap {
 public:
  T& operator[](std::uint64_t id) {
    if (T* known = find(id)) return *known;
    if (newer_.size() >= kGeneration) older_ = std::exchange(newer_, {});
    return newer_[id];
  }
  T* find(std::uint64_t id) {
    if (const auto found = newer_.find(id); found != newer_.end()) return &found->second;
    auto node = older_.extract(id);
    return node ? &newer_.insert(std::move(node)).position->second : nullptr;
  }
  void erase(std::uint64_t id) { newer_.erase(id); }  // After `find`.

 private:
  static constexpr std::size_t kGeneration = 1 << 17;
  std::unordered_map<std::uint64_t, T> newer_;
  std::unordered_map<std::uint64_t, T> older_;
};

struct KernelSums {
  double launches = 0;
  double timed_launches = 0;
  double time_ns = 0;
};

struct Sums {
  std::map<std::uint64_t, KernelSums> kernels;  // By the spool's id.
  double copied_bytes = 0;
  double frames = 0;
  double frames_ns = 0;
  double slowest_frame_ns = 0;
};

// A command's records, which different threads write and we may meet in any order.
struct Halves {
  struct Command {
    std::uint64_t call;
    std::uint64_t bytes;
    std::uint32_t kernel;
    wire::CommandKind kind;
    bool accompanies;
  };
  std::optional<Command> command;
  bool has_ended = false;
  bool has_failed = false;
  std::optional<std::uint64_t> duration_ns;
};

template <typename T>
std::optional<T> record_as(wire::RecordType type, std::string_view body) {
  if (type != T::kType || body.size() < sizeof(T)) return std::nullopt;
  T record;
  std::memcpy(&record, body.data(), sizeof record);
  return record;
}

}  // namespace

class ProgramTally::Spool {
 public:
  explicit Spool(const std::string& path) : tail_(path) {}

  void read() {
    const auto add_record = [this](wire::RecordType type, std::string_view body) {
      add(type, body);
    };
    if (tail_.read(add_record) > 0) last_record_ns_ = base::now_ns();
    for (const auto& [call, sums] : std::exchange(unnamed_, {})) add_launch(call, 0, sums);
  }

  int pid() const { return static_cast<int>(tail_.header().pid); }
  bool is_over() const {
    return base::now_ns() - last_record_ns_ > kSilenceOfTheDeadNs && pid() != 0 && !is_alive(pid());
  }
  Sums take_sums() { return std::exchange(sums_, {}); }

  // CUDA's records come in batches, so its rates are steadier over the time between those.
  double take_seconds(std::uint64_t interval_ns) {
    const wire::SpoolHeader& header = tail_.header();
    const std::uint64_t flushed = header.flushed_ns - std::exchange(flushed_ns_, header.flushed_ns);
    const bool fits = flushed > interval_ns / 2 && flushed < interval_ns * 2;
    return static_cast<double>(header.api == wire::Api::cuda && fits ? flushed : interval_ns) / 1e9;
  }

  std::string kernel_name(std::uint64_t kernel) {
    const std::uint64_t* name = kernel_names_.find(kernel);
    const std::string* text = name == nullptr ? nullptr : names_.find(*name);
    return text == nullptr ? "(unnamed)" : *text;
  }

  void add_notices(std::vector<monitor::Notice>& notices) {
    const auto add_once = [&](const std::string& text) {
      if (std::ranges::count(notices, text, &monitor::Notice::reason) == 0) {
        notices.push_back({"agent", text});
      }
    };
    for (const std::uint64_t name : notices_) {
      if (const std::string* text = names_.find(name)) add_once(*text);
    }
    if (tail_.header().dropped_records > 0) add_once("records were lost for want of disk space");
  }

 private:
  void add(wire::RecordType type, std::string_view body) {
    if (const auto command = record_as<wire::CommandRecord>(type, body)) {
      Halves& halves = open_[command->id];
      halves.command = {command->call, command->bytes, command->kernel, command->kind,
                        (command->traits & wire::kAccompanies) != 0};
      join(command->id, halves);
    } else if (const auto timing = record_as<wire::TimingRecord>(type, body)) {
      add_timing(*timing);
    } else if (const auto launched = record_as<wire::LaunchedKernelRecord>(type, body)) {
      kernels_of_calls_[launched->call] = launched->kernel;
    } else if (const auto span = record_as<wire::SpanRecord>(type, body)) {
      add_span(*span);
    } else if (const auto kernel = record_as<wire::KernelRecord>(type, body)) {
      kernel_names_[kernel->id] = kernel->name;
    } else if (const auto name = record_as<wire::NameRecord>(type, body)) {
      names_[name->id] = body.substr(sizeof *name);
    } else if (const auto notice = record_as<wire::NoticeRecord>(type, body)) {
      if (notices_.size() < kMostNotices) notices_.push_back(notice->text);
    }
  }

  void add_timing(const wire::TimingRecord& timing) {
    Halves& halves = open_[timing.command];
    halves.has_ended = true;
    halves.has_failed = timing.status != 0 && timing.status != wire::TimingRecord::kUntimed;
    if (timing.status == 0 && timing.start != 0 && timing.end - timing.start < kLongestKernelNs) {
      halves.duration_ns = timing.end - timing.start;
    }
    join(timing.command, halves);
  }

  void add_span(const wire::SpanRecord& span) {
    if (span.kind != wire::SpanKind::frame && span.kind != wire::SpanKind::counted_frame) return;
    if (span.end_ns < span.start_ns) return;
    const auto length = static_cast<double>(span.end_ns - span.start_ns);
    ++sums_.frames;
    sums_.frames_ns += length;
    sums_.slowest_frame_ns = std::max(sums_.slowest_frame_ns, length);
  }

  void join(std::uint64_t id, const Halves& halves) {
    if (!halves.command || !halves.has_ended) return;
    const auto& [call, bytes, kernel, kind, accompanies] = *halves.command;
    if (kind == wire::CommandKind::launch && !halves.has_failed) {
      const bool is_timed = halves.duration_ns && !accompanies;
      const KernelSums one{1, is_timed ? 1.0 : 0.0,
                           is_timed ? static_cast<double>(*halves.duration_ns) : 0};
      if (kernel == 0) {
        unnamed_.emplace_back(call, one);
      } else {
        add_launch(call, kernel, one);
      }
    } else if (kind <= wire::CommandKind::copy_on_host && !halves.has_failed) {
      sums_.copied_bytes += static_cast<double>(bytes);
    }
    open_.erase(id);
  }

  void add_launch(std::uint64_t call, std::uint64_t kernel, const KernelSums& launch) {
    if (const std::uint64_t* launched = kernels_of_calls_.find(call)) {
      kernel = *launched;
      kernels_of_calls_.erase(call);
    }
    KernelSums& sums = sums_.kernels[kernel];
    sums.launches += launch.launches;
    sums.timed_launches += launch.timed_launches;
    sums.time_ns += launch.time_ns;
  }

  SpoolTail tail_;
  RecentMap<std::string> names_;
  RecentMap<std::uint64_t> kernel_names_;
  RecentMap<std::uint64_t> kernels_of_calls_;
  RecentMap<Halves> open_;
  // Launches, by call, whose kernel a later chunk may name.
  std::vector<std::pair<std::uint64_t, KernelSums>> unnamed_;
  std::vector<std::uint64_t> notices_;
  Sums sums_;
  std::uint64_t flushed_ns_ = 0;
  std::uint64_t last_record_ns_ = base::now_ns();
};

ProgramTally::ProgramTally(std::filesystem::path spool_folder) : folder_(std::move(spool_folder)) {}

ProgramTally::~ProgramTally() = default;

void ProgramTally::read() {
  for (const std::filesystem::path& path : SpoolFolder::spools_in(folder_)) {
    std::unique_ptr<Spool>& spool = spools_[path];
    if (!spool) spool = std::make_unique<Spool>(path);
    spool->read();
  }
}

void ProgramTally::report(monitor::Sample& sample) {
  monitor::ProgramUse& program = sample.program.emplace();
  monitor::Readings& readings = program.readings;
  if (spools_.empty() || sample.interval_ns == 0) {
    for (const monitor::MetricInfo& info : monitor::all_metrics()) {
      readings.explain(info.metric, "no process of the program is using a GPU's API");
    }
    return;
  }

  Sums rates;  // For each second.
  std::map<std::string, KernelSums> kernels;
  KernelSums all;
  for (auto& [path, spool] : spools_) {
    const double seconds = spool->take_seconds(sample.interval_ns);
    const Sums sums = spool->take_sums();
    for (const auto& [id, part] : sums.kernels) {
      for (KernelSums* total : {&kernels[spool->kernel_name(id)], &all}) {
        total->launches += part.launches / seconds;
        total->timed_launches += part.timed_launches / seconds;
        total->time_ns += part.time_ns / seconds;
      }
    }
    rates.copied_bytes += sums.copied_bytes / seconds;
    rates.frames += sums.frames / seconds;
    rates.frames_ns += sums.frames_ns / seconds;
    rates.slowest_frame_ns = std::max(rates.slowest_frame_ns, sums.slowest_frame_ns);
    spool->add_notices(sample.notices);
    if (spool->pid() != 0 && std::ranges::count(program.pids, spool->pid()) == 0) {
      program.pids.push_back(spool->pid());
    }
  }
  std::erase_if(spools_, [](const auto& each) {
    return each.second->is_over() && unlink(each.first.c_str()) == 0;
  });

  readings.set(Metric::launches, all.launches);
  const bool has_times = all.launches == 0 || all.timed_launches > 0;
  readings.set(Metric::kernel_time, has_times ? std::optional(all.time_ns / 1e7) : std::nullopt,
               "the driver gave no times");
  readings.set(Metric::copy_traffic, rates.copied_bytes);
  if (rates.frames > 0) {
    readings.set(Metric::frames, rates.frames);
    readings.set(Metric::frame_time, rates.frames_ns / rates.frames / 1e6);
    readings.set(Metric::slowest_frame, rates.slowest_frame_ns / 1e6);
  }
  for (const Metric metric : {Metric::frames, Metric::frame_time, Metric::slowest_frame}) {
    readings.explain(metric, "the program presented no frame");
  }

  for (const auto& [name, sums] : kernels) {
    program.kernels.push_back({name, sums.launches, sums.time_ns / 1e7});
    if (sums.timed_launches > 0)
      program.kernels.back().mean_ns = sums.time_ns / sums.timed_launches;
  }
  std::ranges::stable_sort(program.kernels, std::greater(), &monitor::KernelUse::time_percent);
  program.kernels.resize(std::min(program.kernels.size(), kBusiestKernels));
  for (monitor::KernelUse& kernel : program.kernels) kernel.name = base::demangled(kernel.name);
}

}  // namespace warpglass::collect
