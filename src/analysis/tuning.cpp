#include "analysis/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/names.h"

namespace warpglass::analysis {
namespace {

using store::Id;
using store::Nanoseconds;

// A timed span with more in it is a step or a loop, not one candidate's trial.
constexpr std::size_t kMostFormsInTrial = 8;
constexpr std::size_t kMostLaunchesInTrial = 2000;
constexpr std::size_t kFewestVariants = 3;
constexpr std::size_t kMostKernelsNamed = 3;
constexpr std::size_t kNameWidth = 48;

using Form = std::pair<Id, Id>;               // A kernel, and its shape.
using Thread = std::pair<Id, std::uint64_t>;  // A process, and its thread.
using Moment = std::pair<Thread, Nanoseconds>;

struct Launch {
  Moment enqueued;
  Form form;
  bool slowed = false;  // It was counted, or its call waited for us.
};

// What one kind of trial launches, and what became of its trials.
struct Candidate {
  Nanoseconds first_ns = 0;
  Nanoseconds last_ns = 0;
  std::set<Id> slowed_kernels;
};

// Candidates are rivals if one process runs each as many times in a trial.
using Rivals = std::map<std::set<Form>, Candidate>;
using Contests = std::map<std::pair<Id, std::size_t>, Rivals>;

std::vector<Launch> read_launches(const store::Reader& reader) {
  std::unordered_map<Id, std::pair<Moment, bool>> enqueues;
  reader.for_each<store::Call>([&](const store::Call& row) {
    if (row.kind != store::CallKind::enqueue) return;
    enqueues[row.id] = {{{row.process, row.thread}, row.start_ns}, row.overhead_ns > 0};
  });
  std::vector<Launch> launches;
  reader.for_each<store::Command>([&](const store::Command& row) {
    const auto call = enqueues.find(row.call.value_or(0));
    if (!row.kernel || !row.shape || call == enqueues.end()) return;
    const auto& [moment, waited] = call->second;
    launches.push_back({moment, {*row.kernel, *row.shape}, row.instrumented || waited});
  });
  std::sort(launches.begin(), launches.end(),
            [](const Launch& a, const Launch& b) { return a.enqueued < b.enqueued; });
  return launches;
}

void add_trial(const store::Span& span, const std::vector<Launch>& launches, Contests& contests) {
  const Thread thread(span.process.value_or(0), span.thread.value_or(0));
  const Nanoseconds end_ns = std::max(span.start_ns, span.end_ns.value_or(0));
  const auto first_from = [&](Nanoseconds time) {
    return std::partition_point(launches.begin(), launches.end(), [&](const Launch& launch) {
      return launch.enqueued < Moment(thread, time);
    });
  };
  const std::span inside(first_from(span.start_ns), first_from(end_ns));
  if (inside.empty() || inside.size() > kMostLaunchesInTrial) return;
  std::set<Form> forms;
  for (const Launch& launch : inside) {
    if (forms.insert(launch.form).second && forms.size() > kMostFormsInTrial) return;
  }
  Rivals& rivals = contests[{thread.first, inside.size() / forms.size()}];
  Candidate& candidate = rivals.try_emplace(forms, Candidate{span.start_ns}).first->second;
  candidate.last_ns = std::max(candidate.last_ns, end_ns);
  for (const Launch& launch : inside) {
    if (launch.slowed) candidate.slowed_kernels.insert(launch.form.first);
  }
}

class Judge {
 public:
  Judge(const store::Reader& reader, const std::vector<Launch>& launches)
      : kernels_(reader.by_id<store::KernelName>()) {
    for (const Launch& launch : launches) {
      Nanoseconds& last = last_launches_[{launch.enqueued.first.first, launch.form}];
      last = std::max(last, launch.enqueued.second);
    }
  }

  // A program that times its stages keeps them all, or ends; a tuner keeps one and drops the rest.
  bool has_winner_and_loser(Id process, const Rivals& rivals) const {
    const auto is_kept = [&](const Rivals::value_type& rival) {
      return std::all_of(rival.first.begin(), rival.first.end(), [&](const Form& form) {
        return last_launches_.at({process, form}) > rival.second.last_ns;
      });
    };
    return std::any_of(rivals.begin(), rivals.end(), is_kept) &&
           !std::all_of(rivals.begin(), rivals.end(), is_kept);
  }

  // A tuner that only prints its choice still tries variants of one kernel, each in its turn.
  bool tries_variants(const Rivals& rivals) const {
    std::map<std::set<std::string>, std::map<Nanoseconds, Nanoseconds>> turns_by_names;
    for (const auto& [forms, candidate] : rivals) {
      std::set<std::string> names;
      for (const Form& form : forms) names.insert(name_of(form.first, 0));
      turns_by_names[names][candidate.first_ns] = candidate.last_ns;
    }
    const auto overlap = [](const auto& turn, const auto& next) {
      return next.first < turn.second;
    };
    return std::any_of(turns_by_names.begin(), turns_by_names.end(), [&](const auto& entry) {
      const auto& turns = entry.second;
      return turns.size() >= kFewestVariants &&
             std::adjacent_find(turns.begin(), turns.end(), overlap) == turns.end();
    });
  }

  std::string name_of(Id kernel, std::size_t width) const {
    return base::short_name(base::demangled(kernels_.at(kernel).name), width);
  }

 private:
  std::map<Id, store::KernelName> kernels_;
  std::map<std::pair<Id, Form>, Nanoseconds> last_launches_;  // By process.
};

store::Notice notice_about(const std::set<std::string>& kernels) {
  std::string names;
  std::size_t named = 0;
  for (auto kernel = kernels.begin(); kernel != kernels.end() && named < kMostKernelsNamed;) {
    names += (named++ == 0 ? "" : ", ") + *kernel++;
  }
  if (kernels.size() > named) names += fmt::format(" and {} more", kernels.size() - named);
  return {"swayed_tuner",
          "an autotuner may have chosen differently, as counting slowed its trials of " + names,
          "record only after the tuning (--delay, --paused) or use -t trace, and clear any cache "
          "that keeps the tuner's choices",
          kernels.size()};
}

}  // namespace

std::optional<store::Notice> swayed_tuner_notice(const store::Reader& reader) {
  const std::vector<store::Span> spans = reader.spans(store::SpanKind::timed);
  if (spans.size() < 2) return std::nullopt;
  const std::vector<Launch> launches = read_launches(reader);
  Contests contests;
  for (const store::Span& span : spans) add_trial(span, launches, contests);

  const Judge judge(reader, launches);
  std::set<std::string> swayed;
  for (const auto& [key, rivals] : contests) {
    if (!judge.has_winner_and_loser(key.first, rivals) && !judge.tries_variants(rivals)) continue;
    for (const auto& [forms, candidate] : rivals) {
      for (const Id kernel : candidate.slowed_kernels) {
        swayed.insert(judge.name_of(kernel, kNameWidth));
      }
    }
  }
  return swayed.empty() ? std::nullopt : std::optional(notice_about(swayed));
}

}  // namespace warpglass::analysis
