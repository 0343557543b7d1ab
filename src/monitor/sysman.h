#pragma once

#include <map>

#include "monitor/level_zero_api.h"
#include "monitor/source.h"

namespace warpglass::monitor {

// What Level Zero's system management tells of one of Intel's cards.
class Sysman {
 public:
  Sysman(const ze::Library& library, zes_device_handle_t card);

  // Empty if the driver does not tell.
  const std::string& address() const { return address_; }
  const std::string& name() const { return name_; }
  void read(Device& device, bool with_processes);

 private:
  void read_engines(Device& device);
  void read_memory(Readings& readings);
  void read_power(Readings& readings);
  void read_clocks(Device& device) const;
  void read_temperature(Readings& readings) const;
  void read_pcie(Readings& readings);
  void read_processes(Device& device) const;

  const ze::Library& library_;
  zes_device_handle_t card_;
  std::string address_;
  std::string name_;
  std::vector<zes_engine_handle_t> engines_;
  std::vector<zes_mem_handle_t> memories_;
  std::vector<zes_pwr_handle_t> powers_;
  std::vector<zes_freq_handle_t> clocks_;
  std::vector<zes_temp_handle_t> thermometers_;
  std::map<zes_engine_handle_t, Counter> active_times_;
  std::map<zes_mem_handle_t, Counter> moved_bytes_;
  std::map<zes_pwr_handle_t, Counter> energies_;
  Counter received_;
  Counter sent_;
};

}  // namespace warpglass::monitor
