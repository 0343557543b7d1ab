#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

Proposals tail_wave(const KernelCase& launch) {
  if (!launch.is_native() || !launch.has_own_group() || has_few_groups(launch)) return {};
  Workload even = launch.workload();
  even.is_spread = true;
  const double cores = launch.gpu.device.units;
  const bool has_waves = even.groups > cores * even.groups_per_core;
  // Groups that all fit at once still share their cores unevenly.
  const double room = has_waves ? cores * even.groups_per_core : cores;
  const double last = std::fmod(even.groups, room);
  if (last == 0) return {};
  return {{.title = "A last wave that leaves the device part empty",
           .evidence =
               has_waves
                   ? "The device holds {room} groups at once. A launch has {groups}, so its last "
                     "wave has only {last}."
                   : "A launch has {groups} groups for {room} cores, so the others wait for the "
                     "{last} with one group more.",
           .figures = {rounded_figure("groups", even.groups), rounded_figure("room", room),
                       rounded_figure("last", last)},
           .fix = "Launch a multiple of {room} groups and loop over the work in each, or launch "
                  "many more, shorter groups.",
           .library_fix = "Try a slightly smaller or a much larger batch, so that the groups fill "
                          "whole waves.",
           .remaining = launch.remaining(even),
           .is_of_shape = true}};
}

}  // namespace warpglass::analysis::rules
