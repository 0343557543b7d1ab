#pragma once

#include <string>

#include "monitor/source.h"

namespace warpglass::monitor {

// A card's sensors of power, temperature and clocks.
class Hwmon {
 public:
  // Takes the card's `device` folder, with a slash at its end.
  explicit Hwmon(std::string device_folder);

  // False if the card has none.
  bool read(Readings& readings, double seconds);

 private:
  void find_sensors();
  std::string choose(std::string_view kind, std::initializer_list<std::string_view> endings,
                     std::initializer_list<std::string_view> labels) const;

  std::string parent_;
  std::string folder_;
  // Empty where there is no such sensor.
  std::string power_;
  std::string energy_;
  std::string limit_;
  std::string temperature_;
  std::string clock_;
  std::string memory_clock_;
  Counter joules_;
};

}  // namespace warpglass::monitor
