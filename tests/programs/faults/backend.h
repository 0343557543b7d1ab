// What an API must offer for process.cpp's scenarios to run on it.
#pragma once

#include <functional>
#include <memory>

#include "scenario.h"

// Launches the kernel `bump` on a buffer of its own. Each of 64 lanes adds 1 to its own int.
// One thread uses a stream at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  // Hands the launches to the driver, and does not wait for them.
  virtual void enqueue(int launches) = 0;
  virtual void finish() = 0;
  // How many launches have run, by what the buffer holds.
  virtual int launches_run() = 0;

  // Makes three launches, and calls `meanwhile` while they are unfinished, if the API can hold
  // them.
  virtual void enqueue_three_around(const std::function<void()>& meanwhile) {
    enqueue(3);
    meanwhile();
  }

  void run(int launches) {
    enqueue(launches);
    finish();
  }
  void print_launches() { std::printf("%d launches\n", launches_run()); }
};

class Device {
 public:
  virtual ~Device() = default;

  // Any thread may call it.
  virtual std::unique_ptr<Stream> make_stream() = 0;
};

// Starts the API, and gives it no command.
std::unique_ptr<Device> open_device();

// The scenarios that only this API has.
Scenarios own_scenarios();

// Ends the process at once, by "_exit" or by the signal of that number.
void end_by(const std::string& how);

// Runs `work` in a forked child, and waits for it.
void in_child(const std::function<void()>& work);
