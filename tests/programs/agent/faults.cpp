// OpenCL's ways to end, queue and wait that break profilers.
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "backend.h"
#include "session.h"

namespace {

using namespace std::chrono_literals;

struct Bumper : Session {
  cl_mem buffer = zeros();
  cl_kernel kernel = bump(buffer);

  void enqueue(int launches) const {
    for (int i = 0; i < launches; ++i) launch(queue, kernel);
  }
  void run(int launches) const {
    enqueue(launches);
    MUST(clFinish(queue));
  }
  cl_event gate() const { return MUST(clCreateUserEvent(context, nullptr)); }
  void print_launches() const { std::printf("%d launches\n", sum(buffer) / int{kLanes}); }
};

class OpenclStream : public Stream {
 public:
  explicit OpenclStream(const Session& session) : bumper_{session} {
    bumper_.queue = session.make_queue();
  }

  void enqueue(int launches) override { bumper_.enqueue(launches); }
  void finish() override { MUST(clFinish(bumper_.queue)); }
  int launches_run() override { return bumper_.sum(bumper_.buffer) / int{kLanes}; }

  void enqueue_three_around(const std::function<void()>& meanwhile) override {
    cl_event gate = bumper_.gate();
    launch(bumper_.queue, bumper_.kernel, gate);
    enqueue(2);
    meanwhile();
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
  }

 private:
  Bumper bumper_;
};

class OpenclDevice : public Device {
 public:
  std::unique_ptr<Stream> make_stream() override {
    return std::make_unique<OpenclStream>(session_);
  }

 private:
  Session session_;
};

cl_command_queue_properties order_flag(const std::string& order) {
  return order == "out-of-order" ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
}

void wait_by(const std::string& way, const Bumper& bumper, cl_event last) {
  if (way == "finish") MUST(clFinish(bumper.queue));
  if (way == "event") MUST(clWaitForEvents(1, &last));
  if (way == "read") bumper.sum(bumper.buffer);
  if (way == "other-queue") {
    cl_command_queue other = bumper.make_queue();
    MUST(clFlush(bumper.queue));
    MUST(clEnqueueMarkerWithWaitList(other, 1, &last, nullptr));
    MUST(clFinish(other));
  }
  for (cl_int state = CL_QUEUED; way == "poll" && state != CL_COMPLETE;) {
    MUST(clFlush(bumper.queue));
    MUST(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr));
  }
}

// end WAY HOW: 16 launches, a wait, and at once the end: "_exit" or a signal's number.
void end(const Words& words) {
  const Bumper bumper;
  cl_event last = nullptr;
  bumper.enqueue(15);
  launch(bumper.queue, bumper.kernel, nullptr, &last);
  wait_by(words.at(0), bumper, last);
  end_by(words.at(1));
}

// abandon HOW: 5 launches that nobody waits for and 3 that never start; then "exit" or "kill".
void abandon(const Words& words) {
  const Bumper bumper;
  static std::atomic<bool> done{false};
  cl_event last = nullptr;
  bumper.enqueue(4);
  launch(bumper.queue, bumper.kernel, nullptr, &last);
  MUST(clSetEventCallback(
      last, CL_COMPLETE, [](cl_event, cl_int, void*) { done = true; }, nullptr));
  cl_event gate = bumper.gate();
  for (int i = 0; i < 3; ++i) launch(bumper.queue, bumper.kernel, gate);
  MUST(clFlush(bumper.queue));
  while (!done) std::this_thread::sleep_for(1ms);
  if (words.at(0) == "exit") return;
  std::this_thread::sleep_for(1s);  // Ten of the flusher's periods.
  std::raise(SIGKILL);
}

// A handler that calls exit() while the program is deep in its launches.
void exit_in_handler(const Words& /*words*/) {
  const Bumper bumper;
  bumper.run(20);
  std::signal(SIGALRM, [](int) { std::exit(5); });  // NOLINT(bugprone-signal-handler)
  ualarm(20'000, 0);
  while (true) bumper.run(100);
}

// For a driver that survives a fork: the child goes on with the parent's queue and kernel.
void inherit(const Words& /*words*/) {
  const Bumper bumper;
  bumper.enqueue(3);
  in_child([&] { bumper.run(10); });
  in_child([] {});
  bumper.run(4);
}

// threads LAUNCHES: 8 threads launch that often each, half of them into one shared queue.
void threads(const Words& words) {
  const Session session;
  const int count = std::stoi(words.at(0));
  cl_program program = Session::built(session.from_source(kBumpSource));
  std::atomic<int> total{0};
  const auto work = [&](int number) {
    cl_command_queue queue = number % 2 == 0 ? session.queue : session.make_queue();
    cl_mem buffer = session.zeros();
    for (int done = 0; done < count; done += 50) {
      cl_kernel kernel = Session::kernel_on(program, "bump", buffer);
      for (int i = 0; i < 49; ++i) launch(queue, kernel);
      cl_event event = nullptr;
      cl_uint references = 0;
      launch(queue, kernel, nullptr, &event);
      MUST(
          clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, nullptr));
      if (done % 200 == 0) MUST(clWaitForEvents(1, &event));
      MUST(clReleaseEvent(event));
      MUST(clReleaseKernel(kernel));
    }
    MUST(clFinish(queue));
    total += session.sum(buffer) / int{kLanes};
  };
  std::vector<std::thread> workers;
  workers.reserve(8);
  for (int number = 0; number < 8; ++number) workers.emplace_back(work, number);
  for (std::thread& worker : workers) worker.join();
  std::printf("%d launches\n", total.load());
}

// gated ORDER COUNT: an enqueue that waited for the device would hang here.
void gated(const Words& words) {
  const Bumper bumper;
  cl_command_queue queue = bumper.make_queue(order_flag(words.at(0)));
  cl_event gate = bumper.gate();
  for (int i = std::stoi(words.at(1)); i > 0; --i) launch(queue, bumper.kernel, gate);
  MUST(clSetUserEventStatus(gate, CL_COMPLETE));
  MUST(clFinish(queue));
}

// A user event fails, and with it the launch that waits for it.
void cancel(const Words& /*words*/) {
  const Bumper bumper;
  cl_event gate = bumper.gate();
  cl_event event = nullptr;
  launch(bumper.queue, bumper.kernel, gate, &event);
  MUST(clSetUserEventStatus(gate, -1000));
  std::printf("%d\n", clWaitForEvents(1, &event));
  bumper.run(3);
  bumper.print_launches();
}

// 1,000 launches never start, and 10 behind them in the same queue do.
void overtake(const Words& /*words*/) {
  const Bumper bumper;
  cl_command_queue queue = bumper.make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = bumper.gate();
  for (int i = 0; i < 1000; ++i) launch(queue, bumper.kernel, gate);
  for (int i = 0; i < 10; ++i) {
    cl_event event = nullptr;
    launch(queue, bumper.kernel, nullptr, &event);
    MUST(clWaitForEvents(1, &event));
  }
  _exit(0);
}

// relay ORDER: 100 launches that alternate between two queues, each waiting for the one before.
void relay(const Words& words) {
  const Bumper bumper;
  const std::vector queues{bumper.make_queue(order_flag(words.at(0))),
                           bumper.make_queue(order_flag(words.at(0)))};
  cl_event gate = bumper.gate();
  cl_event last = gate;
  for (size_t i = 0; i < 100; ++i) launch(queues[i % 2], bumper.kernel, last, &last);
  MUST(clSetUserEventStatus(gate, CL_COMPLETE));
  for (cl_command_queue queue : queues) MUST(clFlush(queue));
  MUST(clWaitForEvents(1, &last));
  bumper.print_launches();
}

// Each launch's callback enqueues the next, 100 in all.
void chain(const Words& /*words*/) {
  static const Bumper bumper;
  static std::atomic<int> started{0};
  static void (*const next)(cl_event, cl_int, void*) = [](cl_event, cl_int, void*) {
    if (++started > 100) return;
    cl_event event = nullptr;
    launch(bumper.queue, bumper.kernel, nullptr, &event);
    MUST(clSetEventCallback(event, CL_COMPLETE, next, nullptr));
    MUST(clFlush(bumper.queue));
  };
  next(nullptr, 0, nullptr);
  while (started <= 100) std::this_thread::sleep_for(1ms);
  bumper.print_launches();
}

// named NAME...: for a driver that has a kernel of any name.
void named(const Words& words) {
  const Session session;
  cl_program program = Session::built(session.from_source(kBumpSource));
  for (const std::string& name : words)
    launch(session.queue, Session::kernel_on(program, name.c_str(), session.zeros()));
  MUST(clFinish(session.queue));
}

long peak_resident_kib() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  long size = 0;
  status >> size;
  return size;
}

// Prints the peak of resident KiB after each of 4 equal rounds of launches and short-lived objects.
void churn(const Words& /*words*/) {
  const Bumper bumper;
  const auto short_life = [&] {
    cl_command_queue queue = bumper.make_queue();
    cl_program program = Session::built(bumper.from_source(kBumpSource));
    cl_kernel kernel = Session::kernel_on(program, "bump", bumper.buffer);
    launch(queue, kernel);
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseProgram(program));
    MUST(clReleaseCommandQueue(queue));
  };
  for (int round = 0; round < 4; ++round) {
    bumper.enqueue(100'000);
    for (int i = 0; i < 1000; ++i) std::thread(short_life).join();
    std::printf("%ld\n", peak_resident_kib());
  }
}

}  // namespace

std::unique_ptr<Device> open_device() {
  return std::make_unique<OpenclDevice>();
}

Scenarios own_scenarios() {
  return {{"abandon", abandon},   {"cancel", cancel},   {"chain", chain},
          {"churn", churn},       {"end", end},         {"exit-in-handler", exit_in_handler},
          {"gated", gated},       {"inherit", inherit}, {"named", named},
          {"overtake", overtake}, {"relay", relay},     {"threads", threads}};
}
