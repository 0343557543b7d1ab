#include "store/activities.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace warpglass::store {
namespace {

constexpr Id kStretchRows = 2048;
constexpr Nanoseconds kNever = std::numeric_limits<Nanoseconds>::max();

// Keeps sums of a damaged file's times from overflowing.
Nanoseconds bounded(Nanoseconds time) {
  return std::clamp(time, Nanoseconds{0}, Nanoseconds{1} << 56);
}

// Neighbouring rows of one table.
struct Stretch {
  Id first = 0;
  Id last = 0;
  Nanoseconds earliest = kNever;  // None of its calls starts sooner.
  std::vector<Id> lone_calls;     // Empty for commands.
};

bool stands_alone(CallKind kind) {
  return kind > CallKind::enqueue && kind <= CallKind::compile;
}

// Counts the current row into the last stretch, or into a new one.
Stretch& stretch_for(const IntegerRows& rows, Id number, std::vector<Stretch>& stretches) {
  if (number % kStretchRows == 0) stretches.push_back({.first = rows.key()});
  stretches.back().last = rows.key();
  return stretches.back();
}

std::vector<Stretch> call_stretches(const Database& database) {
  std::vector<Stretch> stretches;
  IntegerRows rows(database, Call::kTable);
  for (Id number = 0; rows.step(); ++number) {
    Call call;
    rows.read(std::tie(call.id, call.process, call.thread, call.name, call.kind, call.start_ns));
    Stretch& stretch = stretch_for(rows, number, stretches);
    stretch.earliest = std::min(stretch.earliest, call.start_ns);
    if (stands_alone(call.kind)) stretch.lone_calls.push_back(rows.key());
  }
  return stretches;
}

Nanoseconds earliest_among(const std::vector<Stretch>& calls, Id first, Id last) {
  Nanoseconds earliest = kNever;
  auto each = std::partition_point(calls.begin(), calls.end(),
                                   [&](const Stretch& stretch) { return stretch.last < first; });
  for (; each != calls.end() && each->first <= last; ++each) {
    earliest = std::min(earliest, each->earliest);
  }
  return earliest;
}

std::vector<Stretch> command_stretches(const Database& database,
                                       const std::vector<Stretch>& calls) {
  std::vector<Stretch> stretches;
  std::vector<std::pair<Id, Id>> call_spans;
  IntegerRows rows(database, Command::kTable);
  for (Id number = 0; rows.step(); ++number) {
    const auto command = rows.row<Command>();
    Stretch& stretch = stretch_for(rows, number, stretches);
    stretch.earliest = std::min(stretch.earliest, command.start_ns.value_or(kNever));
    call_spans.resize(stretches.size(), {kNever, 0});
    auto& [first, last] = call_spans.back();
    first = std::min(first, command.call.value_or(kNever));
    last = std::max(last, command.call.value_or(0));
  }
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Nanoseconds enqueue = earliest_among(calls, call_spans[i].first, call_spans[i].second);
    stretches[i].earliest = std::min(stretches[i].earliest, enqueue);
  }
  return stretches;
}

bool comes_before(const Activity& a, const Activity& b) {
  return std::tie(a.call_start_ns, a.call_kind) < std::tie(b.call_start_ns, b.call_kind);
}

class StretchReader {
 public:
  explicit StretchReader(const Database& database)
      : calls_(database, Call::kTable), commands_(database, Command::kTable) {}

  // The first comes last.
  std::vector<Activity> read(const Stretch& stretch) {
    std::vector<Activity> rows;
    if (stretch.lone_calls.empty()) {
      rows.reserve(kStretchRows);
      commands_.skip_to(stretch.first);
      while (commands_.step() && commands_.key() <= stretch.last) add_command(rows);
    }
    for (const Id id : stretch.lone_calls) {
      if (calls_.find(id)) add_call(rows);
    }
    if (!std::is_sorted(rows.begin(), rows.end(), comes_before)) {
      std::stable_sort(rows.begin(), rows.end(), comes_before);
    }
    std::reverse(rows.begin(), rows.end());
    return rows;
  }

 private:
  void add_call(std::vector<Activity>& rows) {
    const auto call = calls_.row<Call>();
    const Nanoseconds start = bounded(call.start_ns);
    rows.push_back({start, start + bounded(call.duration_ns), call.process, call.thread, call.bytes,
                    call.kind});
  }

  void add_command(std::vector<Activity>& rows) {
    const auto command = commands_.row<Command>();
    if (command.kind >= CommandKind::other || command.state == CommandState::accompanying) return;
    const bool has_call = command.call && calls_.find(*command.call);
    if (!has_call && !command.start_ns) return;
    const Call call = has_call ? calls_.row<Call>() : Call{.start_ns = *command.start_ns};
    const Nanoseconds enqueue = bounded(call.start_ns);
    rows.push_back({.call_start_ns = enqueue,
                    .call_end_ns = enqueue + bounded(call.duration_ns),
                    .process = command.process,
                    .thread = call.thread,
                    .bytes = command.bytes,
                    .kind = command.kind,
                    .instrumented = command.instrumented,
                    .is_timed = command.start_ns.has_value(),
                    .queue = command.queue.value_or(0),
                    .kernel = command.kernel.value_or(0),
                    .shape = command.shape.value_or(0),
                    .start_ns = std::max(enqueue, bounded(command.start_ns.value_or(0))),
                    .duration_ns = bounded(command.duration_ns.value_or(0)),
                    .source = command.source.value_or(0),
                    .destination = command.destination.value_or(0)});
  }

  IntegerRows calls_;
  IntegerRows commands_;
};

// The stretches that have been read, and not yet visited to their end.
class OpenStretches {
 public:
  void add(std::vector<Activity> rows) {
    if (rows.empty()) return;
    heap_.push_back({std::move(rows), ++added_});
    std::push_heap(heap_.begin(), heap_.end(), is_later);
  }

  void visit_before(Nanoseconds time, const std::function<void(const Activity&)>& visit) {
    while (!heap_.empty() && heap_.front().rows.back().call_start_ns < time) {
      std::pop_heap(heap_.begin(), heap_.end(), is_later);
      std::vector<Activity>& rows = heap_.back().rows;
      visit(rows.back());
      rows.pop_back();
      if (rows.empty()) {
        heap_.pop_back();
        continue;
      }
      // A few rows of a quiet thread can keep their stretch open for the whole run.
      if (rows.size() < rows.capacity() / 8) rows = std::vector<Activity>(rows);
      std::push_heap(heap_.begin(), heap_.end(), is_later);
    }
  }

 private:
  struct Open {
    std::vector<Activity> rows;
    std::size_t number = 0;
  };

  static bool is_later(const Open& a, const Open& b) {
    if (comes_before(b.rows.back(), a.rows.back())) return true;
    return !comes_before(a.rows.back(), b.rows.back()) && a.number > b.number;
  }

  std::vector<Open> heap_;
  std::size_t added_ = 0;
};

}  // namespace

void visit_activities(const Reader& reader, const std::function<void(const Activity&)>& visit) {
  std::vector<Stretch> calls = call_stretches(reader.database());
  std::vector<Stretch> stretches = command_stretches(reader.database(), calls);
  std::copy_if(std::move_iterator(calls.begin()), std::move_iterator(calls.end()),
               std::back_inserter(stretches),
               [](const Stretch& each) { return !each.lone_calls.empty(); });
  std::stable_sort(stretches.begin(), stretches.end(),
                   [](const Stretch& a, const Stretch& b) { return a.earliest < b.earliest; });
  StretchReader rows(reader.database());
  OpenStretches open;
  for (const Stretch& stretch : stretches) {
    open.visit_before(stretch.earliest, visit);
    open.add(rows.read(stretch));
  }
  open.visit_before(kNever, visit);
}

}  // namespace warpglass::store
