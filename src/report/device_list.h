// What `warpglass devices` prints.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "analysis/roofs.h"
#include "report/terminal.h"

namespace warpglass::report {

struct ListedDevice {
  std::size_t number = 0;
  std::string key;
  store::Device device;
  analysis::DeviceRoofs roofs;
};

void write_devices_text(std::ostream& out, const std::vector<ListedDevice>& devices,
                        const Terminal& terminal);
void write_devices_json(std::ostream& out, const std::vector<ListedDevice>& devices);

}  // namespace warpglass::report
