// What a process can do to a profiler, whatever its API: end, fork, start threads, change its
// files.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <clocale>
#include <csignal>
#include <thread>

#include "backend.h"

void end_by(const std::string& how) {
  if (how == "_exit") _exit(7);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const int number = std::stoi(how);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void in_child(const std::function<void()>& work) {
  if (fork() == 0) {
    work();
    std::exit(0);
  }
  int status = -1;
  wait(&status);
  must(status, "the child");
}

namespace {

using namespace std::chrono_literals;

// Like most programs, these never close the API.
Stream& open_stream() {
  return *open_device().release()->make_stream().release();
}

// ending HOW [PAUSE_MS]: 16 launches, a wait, and the end.
void ending(const Words& words) {
  open_stream().run(16);
  if (words.size() > 1) std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(words[1])));
  end_by(words.at(0));
}

// launches COUNT [PAUSE_US]
void launches(const Words& words) {
  Stream& stream = open_stream();
  const int count = std::stoi(words.at(0));
  if (words.size() == 1) stream.run(count);
  for (int i = 0; words.size() > 1 && i < count; ++i) {
    stream.run(1);
    std::this_thread::sleep_for(std::chrono::microseconds(std::stoi(words[1])));
  }
  stream.print_launches();
}

void idle(const Words& /*words*/) {
  open_device();
}

// A worker that starts the API itself (2 launches), one that only exits, one that execs (5), and 7
// launches of the parent's, some of them unrecorded at each fork.
void family(const Words& /*words*/) {
  in_child([] { open_stream().run(2); });
  Stream& stream = open_stream();
  stream.run(1);
  stream.enqueue_three_around([] {
    in_child([] { _exit(0); });
    in_child([] { execl("/proc/self/exe", "worker", "launches", "5", nullptr); });
  });
  stream.run(3);
  stream.print_launches();
}

// streams LAUNCHES: 8 threads launch that often each, 50 at a time.
void streams(const Words& words) {
  Device* device = open_device().release();
  const int count = std::stoi(words.at(0));
  std::atomic<int> total{0};
  const auto work = [&] {
    const std::unique_ptr<Stream> stream = device->make_stream();
    for (int done = 0; done < count; done += 50) stream->run(50);
    total += stream->launches_run();
  };
  std::vector<std::thread> workers(8);
  for (std::thread& worker : workers) worker = std::thread(work);
  for (std::thread& worker : workers) worker.join();
  std::printf("%d launches\n", total.load());
}

// Becomes a daemon of sorts before its first launch, and checks that its own files stay empty.
// With "spare-driver", it leaves open the devices, pipes and events that a GPU's driver lives on.
void daemonize(const Words& words) {
  Stream& stream = open_stream();
  must(std::setlocale(LC_ALL, ""), "setlocale");
  std::printf("%.1f\n", 1.5);
  struct stat status {};
  if (words.empty()) close_range(3, ~0U, 0);
  for (int file = 3; file < 1024; ++file) {
    if (fstat(file, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
      close(file);
  }
  std::vector<int> files(32);
  for (int& file : files) file = open("own", O_CREAT | O_RDWR, 0600);
  must(chdir("/"), "chdir");
  umask(0777);
  stream.run(5000);
  for (const int file : files) must(fstat(file, &status) | (status.st_size != 0), "an empty file");
  stream.print_launches();
}

// No file may grow any more after the first 100 launches.
void limit_files(const Words& /*words*/) {
  Stream& stream = open_stream();
  stream.run(100);
  const rlimit limit{4096, 4096};
  must(setrlimit(RLIMIT_FSIZE, &limit), "setrlimit");
  stream.run(20'000);
  stream.print_launches();
}

// Kills the process that started it, which is Warpglass, and carries on.
void orphan(const Words& /*words*/) {
  const pid_t parent = getppid();
  Stream& stream = open_stream();
  kill(parent, SIGKILL);
  while (getppid() == parent) std::this_thread::sleep_for(1ms);
  stream.run(10);
  stream.print_launches();
}

}  // namespace

int main(int argc, char** argv) {
  Scenarios scenarios = own_scenarios();
  scenarios.insert({{"daemonize", daemonize},
                    {"ending", ending},
                    {"family", family},
                    {"idle", idle},
                    {"launches", launches},
                    {"limit-files", limit_files},
                    {"orphan", orphan},
                    {"streams", streams}});
  return run_scenario(argc, argv, scenarios);
}
