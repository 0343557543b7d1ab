#include "analysis/timeline.h"

#include <queue>
#include <stdexcept>

#include "base/names.h"

namespace warpglass::analysis {
namespace {

using store::Id;

class Resolver {
 public:
  Resolver(const store::Reader& reader, std::size_t run, std::size_t& devices_so_far)
      : run_(run),
        processes_(reader.by_id<store::Process>()),
        queues_(reader.by_id<store::Queue>()),
        shapes_(reader.by_id<store::Shape>()),
        call_names_(reader.by_id<store::CallName>()),
        kernels_(reader.by_id<store::KernelName>()),
        origins_(read_origins(reader)),
        ranges_(reader) {
    for (const auto& [id, row] : ranges_.names)
      depths_[id] = row.parent ? depths_.at(*row.parent) + 1 : 0;
    for (auto& [id, kernel] : kernels_) kernel.name = base::demangled(kernel.name);
    reader.for_each<store::Device>([&](const auto& row) { devices_[row.id] = devices_so_far++; });
  }

  Event resolve(const store::Call& row) const {
    Event event = begin(Event::Type::call, row);
    event.thread = row.thread;
    event.name = call_names_.at(row.name).name;
    event.kind = store::name_of(row.kind);
    event.status = row.status;
    event.bytes = row.bytes;
    event.call = row.id;
    event.overhead_ns = row.overhead_ns;
    return event;
  }

  Event resolve(const store::Command& row, const std::optional<store::Call>& call) const {
    Event event = begin(Event::Type::command, row);
    event.kind = store::name_of(row.kind);
    event.name = row.kernel ? std::string_view(kernels_.at(*row.kernel).name) : event.kind;
    event.status = row.status;
    event.bytes = row.bytes;
    event.call = row.call;
    event.queue = row.queue;
    event.state = row.state;
    event.instrumented = row.instrumented;
    if (call) {
      event.thread = call->thread;
      event.enqueue_ns = call->start_ns;
    }
    if (const std::optional<Id> device = row.queue ? queues_.at(*row.queue).device : std::nullopt) {
      event.device = devices_.at(*device);
    }
    if (row.shape) event.shape = {shapes_.at(*row.shape).lanes, shapes_.at(*row.shape).group};
    if (row.origin) event.origin = &origins_.at(*row.origin);
    if (!row.scope) return event;
    for (const Id id : ranges_.scopes.at(*row.scope))
      event.ranges.push_back(ranges_.names.at(id).name);
    return event;
  }

  Event resolve(const store::Range& row) const {
    const bool is_mark = row.kind == store::RangeKind::mark;
    Event event = begin(is_mark ? Event::Type::mark : Event::Type::range, row);
    event.thread = row.thread;
    event.name = ranges_.names.at(row.name).name;
    event.kind = store::name_of(row.kind);
    event.domain = ranges_.names.at(row.name).domain;
    event.depth = depths_.at(row.name);
    event.closed = row.closed;
    event.overhead_ns = row.overhead_ns;
    return event;
  }

  Event resolve(const store::Overhead& row) const {
    Event event = begin(Event::Type::overhead, row);
    event.thread = row.thread;
    event.name = "waiting for Warpglass";
    event.kind = "overhead";
    return event;
  }

 private:
  Event begin(Event::Type type, const auto& row) const {
    const store::Process& process = processes_.at(row.process);
    return {.type = type,
            .run = run_,
            .pid = process.pid,
            .pass = process.pass,
            .start_ns = row.start_ns,
            .duration_ns = row.duration_ns};
  }

  std::size_t run_;
  std::map<Id, store::Process> processes_;
  std::map<Id, store::Queue> queues_;
  std::map<Id, store::Shape> shapes_;
  std::map<Id, store::CallName> call_names_;
  std::map<Id, store::KernelName> kernels_;
  std::map<Id, Origin> origins_;
  RangeNames ranges_;
  std::map<Id, std::size_t> depths_;
  std::map<Id, std::size_t> devices_;
};

// Commands are stored as they were recorded, which is not far from the order of their starts.
void for_each_command_nearly_sorted(const store::Reader& reader, const auto& visit) {
  constexpr std::size_t kHeld = 4096;
  // A round, a start, and an index into `held`. One that comes too late waits for the next round.
  using Place = std::tuple<std::size_t, Nanoseconds, std::size_t>;
  std::vector<store::Command> held;
  std::priority_queue<Place, std::vector<Place>, std::greater<>> order;
  reader.for_each<store::Command>([&](const store::Command& row) {
    const Nanoseconds start = row.start_ns.value_or(0);
    if (held.size() < kHeld) {
      order.emplace(0, start, held.size());
      held.push_back(row);
      return;
    }
    const auto [round, earliest, index] = order.top();
    order.pop();
    visit(std::exchange(held[index], row));
    order.emplace(row.start_ns && start < earliest ? round + 1 : round, start, index);
  });
  for (; !order.empty(); order.pop()) visit(held[std::get<2>(order.top())]);
}

constexpr const char* kUnknownIds = "its timeline names things that it does not hold";

}  // namespace

void for_each_event(const std::vector<ResultFile>& files,
                    const std::function<void(const Event&)>& visit) {
  std::size_t devices = 0;
  for (std::size_t run = 0; run < files.size(); ++run) {
    const store::Reader& reader = *files[run].reader;
    try {
      const Resolver resolver(reader, run, devices);
      const auto forward = [&](const auto&... rows) { visit(resolver.resolve(rows...)); };
      reader.visit_events({forward, forward, forward, forward});
    } catch (const std::out_of_range&) {
      reader.throw_damaged(kUnknownIds);
    }
  }
}

void EventStream::read(const store::Reader& reader,
                       const std::function<void(const Event&)>& visit) {
  try {
    const Resolver resolver(reader, runs_++, devices_);
    const auto forward = [&](const auto& row) { visit(resolver.resolve(row)); };
    for_each_command_nearly_sorted(
        reader, [&](const store::Command& row) { visit(resolver.resolve(row, std::nullopt)); });
    reader.for_each<store::Range>(forward);
    reader.for_each<store::Overhead>(forward);
    reader.for_each<store::Call>(forward);
  } catch (const std::out_of_range&) {
    reader.throw_damaged(kUnknownIds);
  }
}

}  // namespace warpglass::analysis
