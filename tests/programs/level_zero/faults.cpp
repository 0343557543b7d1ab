// Level Zero programs that end, fork, queue and wait in the ways that break profilers.
#include <chrono>
#include <csignal>
#include <list>
#include <thread>

#include "answers.h"
#include "session.h"

namespace {

using namespace std::chrono_literals;

// Keeps a list for each number of launches, and executes it again.
class RegularStream : public Stream {
 public:
  explicit RegularStream(const Session& session) : session_(session) {}
  ~RegularStream() override {
    for (const auto& [launches, list] : lists_) MUST(zeCommandListDestroy(list));
    MUST(zeCommandQueueDestroy(queue_));
  }

  void enqueue(int launches) override {
    if (!lists_.contains(launches)) lists_[launches] = bumper_.record(session_, launches);
    execute(queue_, lists_[launches]);
  }
  void finish() override { MUST(zeCommandQueueSynchronize(queue_, kForever)); }
  int launches_run() override { return bumper_.data[kLanes - 1]; }

 private:
  const Session& session_;
  Bumper bumper_{session_};
  ze_command_queue_handle_t queue_ = session_.queue();
  std::map<int, ze_command_list_handle_t> lists_;
};

class SessionDevice : public Device {
 public:
  std::unique_ptr<Stream> make_stream() override {
    if (streams_++ % 2 == 0) return std::make_unique<ImmediateStream>(session_);
    return std::make_unique<RegularStream>(session_);
  }

 private:
  Session session_;
  std::atomic<int> streams_{0};
};

void poll(auto query, auto... arguments) {
  while (query(arguments...) == ZE_RESULT_NOT_READY) std::this_thread::yield();
}

// end WAY: 16 launches, a wait of that kind, and at once _exit.
void end(const Words& words) {
  const std::string& way = words.at(0);
  const Session session;
  const Bumper bumper(session);
  const auto mode = way.starts_with("synchronous") ? ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS
                                                   : ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
  ze_event_handle_t last = Session::event_in(session.pool(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP));
  ze_command_queue_handle_t queue = session.queue(mode);
  const ze_fence_desc_t shape{ZE_STRUCTURE_TYPE_FENCE_DESC};
  auto* fence = make<ze_fence_handle_t>(zeFenceCreate, queue, &shape);
  if (way.ends_with("queue") || way.ends_with("fence")) {
    execute(queue, bumper.record(session, 16), fence);
  } else {
    ze_command_list_handle_t list = session.immediate_list(mode);
    bumper.launch(list, 15);
    bumper.launch(list, 1, nullptr, last);
  }
  ze_kernel_timestamp_result_t stamps{};
  if (way == "event") MUST(zeEventHostSynchronize(last, kForever));
  if (way == "poll-event") poll(zeEventQueryStatus, last);
  if (way == "poll-times") poll(zeEventQueryKernelTimestamp, last, &stamps);
  if (way == "fence") MUST(zeFenceHostSynchronize(fence, kForever));
  if (way == "poll-fence") poll(zeFenceQueryStatus, fence);
  if (way == "queue") MUST(zeCommandQueueSynchronize(queue, kForever));
  if (way == "other-list") {
    MUST(zeCommandListAppendBarrier(session.immediate_list(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS),
                                    nullptr, 1, &last));
  }
  end_by("_exit");
}

// abandon HOW: 5 launches that nobody waits for and 3 that never start; then "exit" or "kill".
void abandon(const Words& words) {
  const Session session;
  const Bumper bumper(session);
  ze_command_list_handle_t list = session.immediate_list();
  std::uint64_t reached = 0;
  bumper.launch(list, 5);
  MUST(zeCommandListAppendWriteGlobalTimestamp(list, &reached, nullptr, 0, nullptr));
  bumper.launch(list, 3, session.event());
  while (std::atomic_ref(reached) == 0) std::this_thread::sleep_for(1ms);
  if (words.at(0) == "exit") return;
  std::this_thread::sleep_for(1s);  // Ten of the flusher's periods.
  std::raise(SIGKILL);
}

// gated KIND COUNT: an append or execute that waited for the device would hang here.
void gated(const Words& words) {
  const std::string& kind = words.at(0);
  const int count = std::stoi(words.at(1));
  const Session session;
  ImmediateStream stream(session);
  ze_command_queue_handle_t queue = session.queue();
  if (kind == "appends") stream.launch(stream.list, count, stream.gate);
  if (kind == "one-list") execute(queue, stream.record(session, count, stream.gate));
  ze_command_list_handle_t reused = stream.record(session, 1, stream.gate);
  for (int i = 0; kind == "reruns" && i < count; ++i) execute(queue, reused);
  // With each launch, it polls an event that has come, and makes and destroys a pool.
  ze_event_handle_t come = session.event();
  MUST(zeCommandListAppendBarrier(session.immediate_list(), come, 0, nullptr));
  for (int i = 0; kind == "busy" && i < count; ++i) {
    stream.launch(stream.list, 1, stream.gate);
    while (zeEventQueryStatus(come) != ZE_RESULT_SUCCESS) std::this_thread::sleep_for(1ms);
    MUST(zeEventPoolDestroy(session.pool()));
  }
  MUST(zeEventHostSignal(stream.gate));
  MUST(zeCommandQueueSynchronize(queue, kForever));
  stream.finish();
  stream.print_launches();
}

// 100 launches that alternate between an immediate list and a queue, each behind the one before.
void relay(const Words& /*words*/) {
  const Session session;
  const ImmediateStream stream(session);
  ze_command_queue_handle_t queue = session.queue();
  ze_event_handle_t last = stream.gate;
  for (int i = 0; i < 100; ++i) {
    ze_event_handle_t next = session.event();
    i % 2 == 0 ? stream.launch(stream.list, 1, last, next)
               : execute(queue, stream.record(session, 1, last, next));
    last = next;
  }
  MUST(zeEventHostSignal(stream.gate));
  MUST(zeEventHostSynchronize(last, kForever));
  stream.print_launches();
}

// A child destroys its copy of a list that is still running, as a static object's destructor would.
void inherit(const Words& /*words*/) {
  const Session session;
  auto stream = std::make_unique<ImmediateStream>(session);
  stream->enqueue_three_around([&] {
    in_child([&] {
      stream.reset();
      MUST(zeModuleDestroy(session.module));
      zeContextDestroy(session.context);
    });
  });
  stream->run(4);
  stream->print_launches();
}

// 8 threads execute one list 50 times each, half of them on one shared queue.
void share(const Words& /*words*/) {
  const Session session;
  ze_command_list_handle_t list = Bumper(session).record(session, 2);
  ze_command_queue_handle_t common = session.queue();
  std::vector<std::jthread> workers;
  workers.reserve(8);
  for (int number = 0; number < 8; ++number) {
    workers.emplace_back([list, queue = number % 2 == 0 ? common : session.queue()] {
      for (int i = 0; i < 50; ++i) {
        execute(queue, list);
        MUST(zeCommandQueueSynchronize(queue, kForever));
      }
    });
  }
}

// together COUNT: a launch in each of that many lists.
void together(const Words& words) {
  const Session session;
  std::list<ImmediateStream> streams;
  for (int i = std::stoi(words.at(0)); i > 0; --i) streams.emplace_back(session).enqueue(1);
  for (ImmediateStream& stream : streams) stream.finish();
}

// named NAME...: launches a kernel of each name.
void named(const Words& words) {
  const Session session;
  for (const std::string& name : words) ImmediateStream(session, name.c_str()).run(2);
}

}  // namespace

std::unique_ptr<Device> open_device() {
  return std::make_unique<SessionDevice>();
}

Scenarios own_scenarios() {
  return {{"abandon", abandon}, {"answers", answers},  {"end", end},     {"errors", errors},
          {"gated", gated},     {"inherit", inherit},  {"named", named}, {"relay", relay},
          {"share", share},     {"together", together}};
}
