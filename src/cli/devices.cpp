#include <unistd.h>

#include <iostream>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output.h"
#include "collect/ceilings/ceilings.h"
#include "collect/ceilings/device_list.h"
#include "report/device_list.h"

namespace warpglass::cli {
namespace {

struct DevicesOptions {
  std::optional<std::string> device;
  bool measure = false;
  std::string format = "text";
};

int show_devices(const DevicesOptions& options) {
  const collect::DeviceList list = collect::list_devices();
  const std::string key = options.device ? list.key_of(*options.device) : "";
  for (const std::string& failure : list.failures) print_message(failure);
  const collect::CeilingPlan plan{
      options.measure ? collect::Measuring::again : collect::Measuring::skip,
      "they have not been measured yet", print_message};
  std::vector<report::ListedDevice> listed;
  for (const auto& [number, device] : list.entries) {
    if (options.device && device.key != key) continue;
    const collect::DeviceCeilings found = find_ceilings(device, plan, base::Cache::for_user());
    listed.push_back({number,
                      device.key,
                      {0, device.api, device.name, device.driver, device.cores},
                      analysis::roofs_of(found.source, found.rows)});
  }
  if (options.format == "json") {
    report::write_devices_json(std::cout, listed);
  } else {
    report::write_devices_text(std::cout, listed, report::Terminal::of(STDOUT_FILENO));
  }
  return 0;
}

}  // namespace

Command devices_command() {
  const auto options = std::make_shared<DevicesOptions>();
  Command command{"devices", "List this machine's devices and their measured ceilings"};
  command.arguments = {
      {"--device", "DEVICE", &options->device, "Only this one: its number, or part of its name"},
      {"--measure", "", &options->measure, "Measure the ceilings now, and keep them for `run`"},
      format_argument(options->format, {"text", "json"}),
  };
  command.action = [options] { return show_devices(*options); };
  return command;
}

}  // namespace warpglass::cli
