#include "analysis/offline/rates.h"

#include <algorithm>
#include <array>

#include "analysis/cost/gpu_rates.h"

namespace warpglass::analysis::offline {
namespace {

constexpr Rates kNvidia{0, 4, 0, 64, 0, 16, 0, 2, 4, 128, 0, 0, 0, 4, 24, 33, 600};
constexpr Rates kGcn{0, 0, 64, 0, 0, 16, 0, 1, 4, 64, 128, 32, 0, 4, 64, 120, 600};
constexpr Rates kRdna{0, 0, 128, 0, 0, 32, 0, 4, 8, 256, 256, 64, 0, 5, 40, 80, 600};
constexpr Rates kGen9{0, 0, 64, 0, 0, 16, 0, 0, 4, 64, 64, 64, 0, 12, 60, 120, 500};
constexpr Rates kXe{0, 0, 128, 0, 0, 32, 0, 0, 8, 256, 256, 64, 0, 10, 40, 60, 700};

// Those of the family's usual product.
struct Row {
  std::string_view start;  // Of the family's name.
  const Rates* core;
  double gigahertz;
  double f64_lanes;
  double matrix_flops;
  double dram_gb_per_s;
  double cores;
};

// The first that fits counts.
constexpr std::array kRows = std::to_array<Row>({
    {"gfx803", &kGcn, 1.34, 4, 0, 256, 36},      {"gfx906", &kGcn, 1.75, 16, 0, 1024, 60},
    {"gfx908", &kGcn, 1.5, 32, 1024, 1229, 120}, {"gfx90a", &kGcn, 1.7, 64, 1024, 1638, 104},
    {"gfx942", &kGcn, 2.1, 64, 2048, 5300, 304}, {"gfx950", &kGcn, 2.4, 64, 4096, 8000, 256},
    {"gfx9", &kGcn, 1.55, 4, 0, 484, 64},        {"gfx101", &kRdna, 1.9, 8, 0, 448, 20},
    {"gfx103", &kRdna, 2.25, 8, 0, 512, 40},     {"gfx11", &kRdna, 2.5, 4, 1024, 960, 48},
    {"gfx12", &kRdna, 2.97, 4, 2048, 640, 32},   {"gen9", &kGen9, 1.15, 16, 0, 34, 9},
    {"gen11", &kGen9, 1.1, 0, 0, 60, 8},         {"gen12", &kXe, 1.3, 0, 0, 68, 6},
    {"xe_dg1", &kXe, 1.65, 0, 0, 68, 6},         {"xe_hpc", &kXe, 1.6, 128, 4096, 3277, 128},
    {"xe_hp", &kXe, 2.1, 0, 2048, 560, 32},      {"xe_lpg", &kXe, 2.25, 8, 0, 120, 8},
    {"xe2_lpg", &kXe, 2.05, 8, 2048, 137, 8},    {"xe2", &kXe, 2.67, 8, 2048, 456, 20},
});

Rates nvidia_rates(const device::Device& device) {
  const cost::GpuRates gpu = cost::rates_of(device.family->name, device.name(), device.units);
  Rates rates = kNvidia;
  rates.gigahertz = gpu.cycles_per_ns;
  rates.f64_lanes = gpu.f64_lanes;
  rates.matrix_flops = gpu.tensor_flops;
  rates.l2_bytes = gpu.l2_bytes_per_ns / gpu.cycles_per_ns / device.units;
  rates.dram_bytes = gpu.dram_bytes_per_ns / gpu.cycles_per_ns / device.units;
  rates.alu_lanes = gpu.f32_lanes;
  return rates;
}

}  // namespace

Rates rates_of(const device::Device& device) {
  const auto* row = std::ranges::find_if(
      kRows, [&](const Row& each) { return device.family->name.starts_with(each.start); });
  if (row == kRows.end()) return nvidia_rates(device);
  Rates rates = *row->core;
  rates.gigahertz = row->gigahertz;
  rates.f64_lanes = row->f64_lanes;
  rates.matrix_flops = row->matrix_flops;
  rates.dram_bytes = row->dram_gb_per_s / row->gigahertz / row->cores;
  return rates;
}

}  // namespace warpglass::analysis::offline
