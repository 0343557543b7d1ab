// Spends nearly all of its steady state in the one way that its argument names.

#include <chrono>
#include <cstdio>
#include <map>
#include <thread>

#include "common/example.h"

namespace {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

// Inlined, so that the caller is the innermost frame nearly always.
[[gnu::always_inline]] inline void compute_for(Clock::duration length) {
  volatile double value = 1;
  for (const auto end = Clock::now() + length; Clock::now() < end;) {
    for (int i = 0; i < 20'000; ++i) value = value * 0.5 + 1;
  }
}

[[gnu::noinline]] void prepare_input() {
  compute_for(60ms);
}

[[gnu::noinline]] void await_input() {
  std::this_thread::sleep_for(30ms);
}

[[gnu::noinline]] void keep_books() {
  compute_for(100ms);
}

class Program {
 public:
  Program() { value_.clear(); }

  void device() {
    for (int i = 0; i < 5; ++i) spin(30'000'000);
  }
  void transfer() {
    for (int i = 0; i < 30; ++i) {
      large_.write(data_);
      spin(0);
      large_.read(data_);
    }
  }
  void launch() {
    for (int i = 0; i < 10'000; ++i) {
      spin(0);
      device_->wait();
    }
  }
  void host() {
    for (int i = 0; i < 5; ++i) {
      spin(0);
      device_->wait();
      std::this_thread::sleep_for(200ms);
    }
    spin(0);
  }
  void host_work() {
    spin(0);
    device_->wait();
    std::thread other(keep_books);
    for (int i = 0; i < 10; ++i) {
      prepare_input();
      await_input();
      spin(5'000'000);
      device_->wait();
    }
    other.join();
  }
  void new_data() {
    constexpr std::size_t kPartBytes = 2 << 20;
    for (std::size_t i = 0; i < 128; ++i) {
      device_->write(large_.get(), &data_[i * kPartBytes / 16], kPartBytes);
      spin(0);
    }
  }
  void small_copies() {
    for (int i = 0; i < 5'000; ++i) value_.read();
  }
  void needless_waits() {
    for (int i = 0; i < 12; ++i) {
      spin(20'000'000);
      device_->wait();
      std::this_thread::sleep_for(50ms);
    }
  }
  void wait() { device_->wait(); }

 private:
  void spin(int turns) {
    void* value = value_.get();
    const std::array<example::Argument, 2> arguments{
        {{&turns, sizeof turns}, {static_cast<void*>(&value), sizeof value}}};
    device_->launch({"spin", {}, {}, arguments});
  }

  std::unique_ptr<example::Device> device_ = example::open_device(false);
  std::vector<char> data_ = std::vector<char>(32 << 20);
  example::Buffer<char> large_{*device_, data_.size()};
  example::Buffer<float> value_{*device_, 1};
};

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (Program::*)()> ways{
      {"device", &Program::device},
      {"transfer", &Program::transfer},
      {"launch", &Program::launch},
      {"host", &Program::host},
      {"host_work", &Program::host_work},
      {"new_data", &Program::new_data},
      {"small_copies", &Program::small_copies},
      {"needless_waits", &Program::needless_waits}};
  const auto way = ways.at(argc == 2 ? argv[1] : "");
  Program program;
  (program.*way)();
  program.wait();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
