#include "analysis/cost/gpu_rates.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "tools/memory/gpus.h"

namespace warpglass::analysis::cost {
namespace {

struct Product {
  std::string_view name;
  std::string_view isa;
  double cores;
  double gigahertz;
  double f32_lanes;
  double f64_lanes;
  double tensor_flops;
  double dram_gb_per_s;
};

constexpr std::array kProducts = std::to_array<Product>({
    {"H100", "sm_90", 132, 1.98, 128, 64, 4096, 3350},
    {"H200", "sm_90", 132, 1.98, 128, 64, 4096, 4800},
    {"T4", "sm_75", 40, 1.59, 64, 2, 1024, 320},
    {"A100", "sm_80", 108, 1.41, 64, 32, 2048, 1555},
    {"RTX 3090", "sm_86", 82, 1.70, 128, 2, 1024, 936},
    {"RTX 4090", "sm_89", 128, 2.52, 128, 2, 1024, 1008},
    {"B200", "sm_100", 148, 1.97, 128, 64, 8192, 8000},
    {"RTX 5090", "sm_120", 170, 2.41, 128, 2, 1024, 1792},
});

constexpr double kL2BytesPerCoreCycle = 24;

// By name, else by instruction set, else the first.
const Product& nearest_product(std::string_view isa, std::string_view name) {
  const auto fit = [&](const Product& each) {
    return !isa.starts_with(each.isa) ? 0 : base::contains(name, each.name) ? 2 : 1;
  };
  return *std::ranges::max_element(kProducts, {}, fit);
}

}  // namespace

GpuRates rates_of(std::string_view isa, const std::string& name, std::uint32_t cores) {
  const Product& product = nearest_product(isa, name);
  // Without a letter such as that of sm_90a.
  const device::Family* family =
      device::find_family(isa.substr(0, isa.find_last_of("0123456789") + 1));
  if (family == nullptr) family = device::find_family(product.isa);
  if (cores == 0) cores = static_cast<std::uint32_t>(product.cores);
  return {.device = {family, name, cores},
          .cycles_per_ns = product.gigahertz,
          .f32_lanes = product.f32_lanes,
          .f64_lanes = product.f64_lanes,
          .tensor_flops = product.tensor_flops,
          .dram_bytes_per_ns = product.dram_gb_per_s * cores / product.cores,
          .l2_bytes_per_ns = kL2BytesPerCoreCycle * cores * product.gigahertz,
          .l2_bytes = static_cast<double>(tools::nearest_gpu(name, isa).l2_bytes)};
}

GpuRates reference_rates() {
  return rates_of("sm_90", "NVIDIA H100", 0);
}

}  // namespace warpglass::analysis::cost
