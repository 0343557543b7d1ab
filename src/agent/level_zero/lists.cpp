#include "agent/level_zero/lists.h"

#include <algorithm>

#include "agent/common/counting.h"
#include "agent/common/device_choice.h"
#include "agent/level_zero/events.h"
#include "base/environment.h"
#include "base/text.h"

namespace warpglass::agent::level_zero {
namespace {

// Commands may then reach a list without passing the tracing layer.
std::atomic<bool> g_has_unseen_appends{false};
// A graph would run our commands again, after their memory is gone.
std::atomic<bool> g_may_capture{false};

struct List {
  std::shared_ptr<Context> context;
  std::shared_ptr<Queue> queue;  // Of an immediate list.

  ze_command_list_desc_t shape{};  // Its `pNext` dangles.
  std::vector<Step> steps;
  bool has_unknown_steps = false;
  bool is_closed = false;

  std::mutex run_mutex;             // Guards these two, since threads may execute one list at once.
  std::weak_ptr<Queue> last_queue;  // Of the last run that was not a copy.
  bool has_overlapped = false;      // We cannot tell since then which run signals our events.

  void require_copyable() const {
    if (!has_unknown_steps && !g_has_unseen_appends && shape.pNext == nullptr) return;
    throw base::Error("its command list may hold commands or extensions that we cannot repeat",
                      "launch it from an immediate command list");
  }
  bool is_running() const {
    const std::shared_ptr last = last_queue.lock();
    return last && !std::all_of(steps.begin(), steps.end(), [&](const Step& step) {
             return !step.own_signal || last->has_ended(step.own_signal.get());
           });
  }
  void settle() const {
    const std::shared_ptr last = last_queue.lock();
    for (const Step& step : steps) {
      if (last && step.own_signal) last->settle(step.own_signal.get());
    }
  }
  void reset() {
    settle();
    steps.clear();
    last_queue.reset();
    has_unknown_steps = is_closed = has_overlapped = false;
  }
};

using Lists = HandleTable<ze_command_list_handle_t, List>;

// Null also where its context is not ours to touch.
List* find_usable(ze_command_list_handle_t handle) {
  List* list = Lists::find(handle);
  if (list == nullptr || list->context->is_open()) return list;
  record_notice("commands in a Level Zero context that a process inherited are seen only as calls",
                "create the context after the fork");
  return nullptr;
}

// One step, as it is submitted.
struct Sent {
  wire::CommandRecord command;  // Its id is 0 if it is not recorded.
  wire::CopyEnds ends;
  KernelIdentity* identity = nullptr;
  LaunchSampler::Choice choice;
  const Twin* twin = nullptr;
  std::optional<base::Error> refusal;
  OwnEvent own_signal;
  ze_event_handle_t awaited = nullptr;

  bool is_untimed() const { return command.id != 0 && awaited == nullptr; }
  void refuse(const base::Error& error) {
    if (choice && !refusal) refusal = error;
    twin = nullptr;
  }
};

Sent plan(const Call& call, Queue& queue, const Step& step) {
  Sent sent{step.command, step.ends};
  if (!call.recorded() || !step.is_work()) return sent;
  if (!queue.device.is_chosen()) {
    note_unchosen_work();
    return sent;
  }
  sent.command.id = new_id();
  sent.command.call = call.id();
  sent.command.queue = queue.id();
  if (!step.setup) return sent;
  sent.identity = step.setup->identity;
  sent.command.kernel = sent.identity->id();
  if (!wishes().collector) return sent;
  sent.choice =
      sent.identity->sampler.choose(wishes().launches, sent.command.lanes, sent.command.group);
  if (sent.choice && step.why_uncounted != nullptr) sent.refuse(base::Error(step.why_uncounted));
  if (sent.choice && g_may_capture)
    sent.refuse(base::Error("the program may capture its launches in a graph"));
  return sent;
}

// Finds the chosen launches' twins, and gives each a part of the trip's buffer, in their order.
std::unique_ptr<Trip> plan_trip(Queue& queue, std::span<const Step> steps, std::span<Sent> sent) {
  std::vector<BufferPart> parts;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Sent& each = sent[i];
    if (!each.choice || each.refusal) continue;
    try {
      each.twin = &steps[i].setup->module->twin_of(*each.identity);
      const wire::LaunchShape shape{each.command.lanes, each.command.group};
      parts.push_back({each.command.id, each.twin->id, each.twin->code.layout, shape});
    } catch (const base::Error& error) {
      each.refuse(error);
    }
  }
  queue.make_room(!parts.empty() && parts[0].layout.recording);
  return std::make_unique<Trip>(queue.context, queue.device, std::move(parts));
}

void await_end(Queue& queue, const Step& step, Sent& sent) {
  if (step.reset != nullptr) note_reset_on_device(step.reset);
  if (sent.own_signal) {
    queue.await(sent.own_signal, sent.command.id);
    sent.awaited = sent.own_signal.get();
  } else if (step.is_work() && step.signal != nullptr &&
             await_programs_event(queue, step.signal, sent.command.id)) {
    sent.awaited = step.signal;
  }
}

void record(Queue& queue, Sent& sent, bool accepted) {
  if (!accepted) {
    if (sent.awaited != nullptr) queue.forget(sent.awaited);
    if (sent.identity != nullptr && wishes().collector)
      sent.identity->sampler.take_back(sent.choice);
    return;
  }
  if (sent.command.id == 0) return;
  sent.command.instrumented = sent.twin != nullptr;
  const bool has_ends = sent.ends.source != 0;
  write(sent.command, std::as_bytes(std::span(&sent.ends, has_ends ? 1 : 0)));
  if (sent.is_untimed()) leave_untimed(sent.command.id);
  if (sent.refusal) record_skip(sent.command.kernel, sent.refusal->what(), sent.refusal->remedy());
}

// A command for an immediate list.
class Submission : public Sequel {
 public:
  Submission(const Call& call, ze_command_list_handle_t list, Queue& queue, const Step& step,
             const Slots& slots)
      : list_(list), queue_(queue), sent_(plan(call, queue, step)) {
    if (sent_.command.id != 0 && step.signal == nullptr)
      sent_.own_signal = queue.context->new_event();
    if (sent_.choice && !sent_.refusal) arm_twin(step);
    await_end(queue, step, sent_);
    if (sent_.own_signal) *slots.signal = sent_.own_signal.get();
    if (sent_.twin != nullptr) *slots.kernel = kernel_.get();
  }

  void finish(const Call& /*call*/, bool accepted) override {
    record(queue_, sent_, accepted);
    if (!trip_) return;
    const OverheadSpan overhead(kShortestOverheadNs);
    if (!accepted || sent_.twin == nullptr) trip_->parts.clear();
    try {
      trip_->append_end(list_);
    } catch (const base::Error& error) {
      record_skip(sent_.command.kernel, error.what());
      return abandon(std::move(trip_));
    }
    queue_.send(std::move(trip_), !sent_.is_untimed());
  }

 private:
  void arm_twin(const Step& step) try {
    const OverheadSpan overhead(kShortestOverheadNs);
    std::unique_ptr trip = plan_trip(queue_, {&step, 1}, {&sent_, 1});
    if (sent_.twin == nullptr) return;
    kernel_ = step.setup->module->arm(*step.setup, sent_.twin, trip->buffer_of(0));
    trip_ = std::move(trip);
    trip_->append_start(list_);
  } catch (const base::Error& error) {
    sent_.refuse(error);
  }

  ze_command_list_handle_t list_;
  Queue& queue_;
  Sent sent_;
  OwnKernel kernel_;
  std::unique_ptr<Trip> trip_;
};

// A command for a regular list.
class Addition : public Sequel {
 public:
  Addition(List& list, Step step, const Slots& slots)
      : list_(list), step_(std::move(step)), slots_(slots) {
    if (!step_.is_work() || step_.signal != nullptr) return;
    try {
      step_.own_signal = list.context->new_event();
      *slots.signal = step_.own_signal.get();
    } catch (const base::Error& error) {
      record_notice(std::string("some commands have no times, because ") + error.what());
    }
  }

  void finish(const Call& /*call*/, bool accepted) override {
    if (!accepted) return;
    if (slots_.kernel != nullptr && !step_.setup) list_.has_unknown_steps = true;
    step_.waits.assign(slots_.waits.begin(), slots_.waits.end());
    if (step_.keep_arguments) std::exchange(step_.keep_arguments, nullptr)();
    list_.steps.push_back(std::move(step_));
  }

 private:
  List& list_;
  Step step_;
  Slots slots_;
};

// Regular lists, given to a queue.
class Execution : public Sequel {
 public:
  Execution(const Call& call, std::shared_ptr<Queue> queue,
            std::span<ze_command_list_handle_t> given)
      : handles(given.begin(), given.end()), queue_(std::move(queue)) {
    for (ze_command_list_handle_t& handle : handles) {
      List* list = find_usable(handle);
      if (list == nullptr || !list->is_closed) continue;
      const std::lock_guard lock(list->run_mutex);
      std::vector<Sent>& run = runs_.emplace_back();
      for (const Step& step : list->steps) run.push_back(plan(call, *queue_, step));
      ze_command_list_handle_t copy = try_copy(*list, run);
      copy != nullptr ? void(handle = copy) : use_original(*list, run);
      for (std::size_t i = 0; i < run.size(); ++i) await_end(*queue_, list->steps[i], run[i]);
    }
  }

  void finish(const Call& /*call*/, bool accepted) override {
    bool is_timed = true;
    for (std::vector<Sent>& run : runs_) {
      for (Sent& sent : run) record(*queue_, sent, accepted);
      is_timed = is_timed && std::ranges::none_of(run, &Sent::is_untimed);
    }
    for (std::unique_ptr<Trip>& trip : trips_) {
      if (accepted) queue_->send(std::move(trip), is_timed);
    }
  }

  std::vector<ze_command_list_handle_t> handles;

 private:
  // Null if the program's own list is to run.
  ze_command_list_handle_t try_copy(const List& list, std::span<Sent> run) try {
    const auto any = [&](auto holds) { return std::any_of(run.begin(), run.end(), holds); };
    const bool clashes = any([](const Sent& each) { return each.command.id != 0; }) &&
                         (list.has_overlapped || list.is_running());
    if (!clashes && !any([](const Sent& each) { return each.choice && !each.refusal; }))
      return nullptr;
    list.require_copyable();
    const OverheadSpan overhead(kShortestOverheadNs);
    std::unique_ptr trip = plan_trip(*queue_, list.steps, run);
    if (!clashes && trip->parts.empty()) return nullptr;
    ze_command_list_handle_t copy = trip->make_list(queue_->device, list.shape);
    trip->append_start(copy);
    std::size_t part = 0;
    for (std::size_t i = 0; i < run.size(); ++i) {
      void* counters = run[i].twin != nullptr ? trip->buffer_of(part++) : nullptr;
      repeat(list.steps[i], run[i], copy, counters);
    }
    trip->append_end(copy);
    check(driver.zeCommandListClose(copy), "close our command list");
    trips_.push_back(std::move(trip));
    return copy;
  } catch (const base::Error& error) {
    for (Sent& each : run) each.refuse(error);
    return nullptr;
  }

  void repeat(const Step& step, Sent& sent, ze_command_list_handle_t copy, void* counters) const {
    const OwnKernel kernel =
        step.setup ? step.setup->module->arm(*step.setup, sent.twin, counters) : nullptr;
    if (step.own_signal) sent.own_signal = queue_->context->new_event();
    std::vector<ze_event_handle_t> waits = step.waits;
    check(step.append({copy, kernel.get(), sent.own_signal ? sent.own_signal.get() : step.signal,
                       static_cast<std::uint32_t>(waits.size()),
                       waits.empty() ? nullptr : waits.data()}),
          "repeat a command of its list");
  }

  void use_original(List& list, std::span<Sent> run) const {
    list.has_overlapped = list.has_overlapped || list.is_running();
    if (list.has_overlapped) list.settle();
    list.last_queue = queue_;
    for (std::size_t i = 0; i < run.size(); ++i) {
      run[i].own_signal = list.has_overlapped ? nullptr : list.steps[i].own_signal;
      if (run[i].own_signal) driver.zeEventHostReset(run[i].own_signal.get());
    }
  }

  std::shared_ptr<Queue> queue_;
  std::vector<std::vector<Sent>> runs_;
  std::vector<std::unique_ptr<Trip>> trips_;
};

}  // namespace

const Context* context_of(ze_command_list_handle_t list) {
  const List* found = Lists::find(list);
  return found != nullptr ? found->context.get() : nullptr;
}

std::unique_ptr<Sequel> append(Call& call, ze_command_list_handle_t list, Step step, Slots slots) {
  List* found = find_usable(list);
  if (found == nullptr) return nullptr;
  if (slots.signal != nullptr) step.signal = *slots.signal;
  if (!found->queue) return std::make_unique<Addition>(*found, std::move(step), slots);
  call.set_blocking(found->queue->is_synchronous);
  return std::make_unique<Submission>(call, list, *found->queue, step, slots);
}

std::unique_ptr<Sequel> note_unknown_append(Call& /*call*/, void* in) {
  record_notice("some kinds of Level Zero command are seen only as calls",
                "see docs/level-zero.md");
  if (List* list = Lists::find(**static_cast<ze_command_list_handle_t**>(in)))
    list->has_unknown_steps = true;
  return nullptr;
}

void hook_lists() {
  g_has_unseen_appends = base::environment("ZET_ENABLE_METRICS") == "1";
  WG_AFTER(DriverGetExtensionFunctionAddress, [](auto& in) {
    if (base::contains(*in.pname, "CommandListAppend")) g_has_unseen_appends = true;
    if (base::contains(*in.pname, "Capture")) g_may_capture = true;
  });
  // These are newer than the oldest headers that we build with.
  for (const char* name :
       {"CommandListBeginGraphCaptureExt", "CommandListBeginCaptureIntoGraphExt"})
    hooks_of(name).after = [](void* /*in*/) { g_may_capture = true; };
  WG_AFTER(CommandListCreate, [](auto& in) {
    if (const std::shared_ptr context = Context::find(*in.phContext))
      Lists::insert(**in.pphCommandList, std::make_unique<List>(context, nullptr, **in.pdesc));
  });
  WG_AFTER(CommandListCreateImmediate, [](auto& in) {
    const std::shared_ptr context = Context::find(*in.phContext);
    if (!context) return;
    Lists::insert(
        **in.pphCommandList,
        std::make_unique<List>(context, Queue::make(context, *in.phDevice, **in.paltdesc)));
  });
  WG_AFTER(CommandListClose, [](auto& in) {
    if (List* list = Lists::find(*in.phCommandList)) list->is_closed = !list->queue;
  });
  WG_AFTER(CommandListReset, [](auto& in) {
    if (List* list = Lists::find(*in.phCommandList)) list->reset();
  });
  WG_BEFORE(CommandListDestroy, [](Call&, auto& in) {
    const List* list = Lists::find(*in.phCommandList);
    if (list == nullptr) return;
    list->queue ? list->queue->close() : list->settle();
    Lists::release(*in.phCommandList);
  });
  WG_BEFORE(CommandQueueExecuteCommandLists, [](Call& call, auto& in) -> std::unique_ptr<Sequel> {
    const auto queue = find_shared<ze_command_queue_handle_t, Queue>(*in.phCommandQueue);
    if (!queue || *in.pphCommandLists == nullptr || *in.pnumCommandLists == 0) return nullptr;
    call.set_blocking(queue->is_synchronous);
    auto execution = std::make_unique<Execution>(
        call, queue, std::span(*in.pphCommandLists, *in.pnumCommandLists));
    *in.pphCommandLists = execution->handles.data();
    return execution;
  });
}

}  // namespace warpglass::agent::level_zero
