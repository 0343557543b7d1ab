// How near every counted kernel came to its device's measured ceilings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/roofs.h"
#include "analysis/summary.h"

namespace warpglass::analysis {

// What a launch asks of one roof.
struct RoofUse {
  std::string roof;
  RoofKind kind = RoofKind::compute;
  double amount = 0;  // In a launch.
  bool is_modelled = false;
  double per_second = 0;
  std::optional<double> intensity;  // FLOPs for each byte, under a memory roof.
  // Of the roof, if the device has it. docs/roofline.md says when this exceeds 1.
  std::optional<double> share;
};

// A kernel's mean counted launch on one device.
struct KernelPlace {
  std::size_t kernel = 0;  // An index into Summary::kernels.
  std::size_t device = 0;  // An index into Summary::devices.
  double time_ns = 0;
  TimeBasis time_basis = TimeBasis::measured;  // If `instrumented`, the rates are too low.
  std::optional<double> flops;                 // Empty where they cannot be known.
  std::vector<RoofUse> uses;                   // The largest share first; none with an amount of 0.
  std::vector<Remark> gaps;                    // What could not be placed, and what would give it.

  const RoofUse* use(std::string_view roof) const;
  // The use with the largest share, or null. The kernel can get at most 1 / share times faster
  // without asking less of that roof.
  const RoofUse* nearest() const;
  std::optional<double> flops_per_second() const;
};

struct Roofline {
  std::vector<DeviceRoofs> devices;  // One for each of Summary::devices.
  std::vector<KernelPlace> places;   // In the order of Summary::kernels.

  // On the device where the kernel spent the most time, or null.
  const KernelPlace* place_of(std::size_t kernel) const;
};

// `summary` is that of `files`. Throws base::Error.
Roofline roofline_of(const std::vector<ResultFile>& files, const Summary& summary);

}  // namespace warpglass::analysis
