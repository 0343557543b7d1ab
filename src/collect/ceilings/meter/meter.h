// What the meters of all APIs share: timing, the watch for other work, and the protocol.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "collect/ceilings/protocol.h"

namespace warpglass::collect::meter {

// Work that keeps one part of a device as busy as it can be. Of several for a roof, the best
// counts.
struct Load {
  std::string roof;
  double amount = 0;                              // FLOPs, bytes or instructions in a round.
  std::function<void(std::uint32_t rounds)> run;  // Returns once the device has finished.
};

// A device under measurement. Everything throws std::exception.
class Subject {
 public:
  virtual ~Subject() = default;

  // How much of the device other programs leave to us right now, from 0 to 1.
  virtual double free_share() = 0;
  // Where some cannot be had, `failure` says why.
  virtual std::vector<Load> loads(std::string& failure) = 0;
};

struct Api {
  std::function<std::vector<MachineDevice>()> list;
  // `index` is into that list.
  std::function<std::unique_ptr<Subject>(std::size_t index)> open;
};

double seconds_of(const std::function<void()>& work);
// How many rounds take about that long.
std::uint32_t rounds_for(const Load& load, double seconds);

// Gives no rates for a busy device, unless `even_if_busy`.
MeterReply measure(Subject& subject, bool even_if_busy);

// A meter's whole life.
[[noreturn]] void serve(const Api& api);

}  // namespace warpglass::collect::meter
