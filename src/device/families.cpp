#include <algorithm>
#include <array>

#include "device/family.h"

namespace warpglass::device {
namespace {

constexpr std::uint32_t kKibibyte = 1024;

template <std::uint32_t... kValues>
constexpr std::array kSizes{kValues...};

constexpr Sizes kVoltaCarveouts = kSizes<0, 8, 16, 32, 64, 96>;
constexpr Sizes kTuringCarveouts = kSizes<32, 64>;
constexpr Sizes kCarveoutsTo100 = kSizes<0, 8, 16, 32, 64, 100>;
constexpr Sizes kCarveoutsTo164 = kSizes<0, 8, 16, 32, 64, 100, 132, 164>;
constexpr Sizes kCarveoutsTo228 = kSizes<0, 8, 16, 32, 64, 100, 132, 164, 196, 228>;

constexpr Family nvidia(std::string_view name, std::string_view title, std::uint32_t sms,
                        std::uint32_t warps, std::uint32_t groups, std::uint32_t barriers,
                        Sizes carveouts) {
  const bool before_ampere = name.starts_with("sm_7");
  const std::uint32_t reserved = before_ampere ? 0 : kKibibyte;
  return {.name = name,
          .title = title,
          .vendor = Vendor::nvidia,
          .usual_units = sms,
          .warps_per_scheduler = warps / 4,
          .warp_sizes = kSizes<32>,
          .group_slots = groups,
          .barriers = barriers,
          .registers = {.size = 16384, .step = 256, .most = 255},
          .shared = {.size = carveouts.back() * kKibibyte,
                     .most = carveouts.back() * kKibibyte - reserved,
                     .most_without_opt_in = 48 * kKibibyte,
                     .reserved = reserved,
                     .step = before_ampere ? 256U : 128U,
                     .carveouts_kib = carveouts},
          .source = "cuda_occupancy.h and libcu++'s arch_traits.h, of CUDA 13"};
}

constexpr std::string_view kAmdSource =
    "ROCm's GPU hardware specifications, and the occupancy that LLVM reports";

// GCN and CDNA. `vgprs` and `step` are for each lane.
constexpr Family gcn(std::string_view name, std::string_view title, std::uint32_t cus,
                     std::uint32_t waves, std::uint32_t vgprs, std::uint32_t step,
                     std::uint32_t lds_kib = 64, std::uint32_t lds_step = 512) {
  return {.name = name,
          .title = title,
          .vendor = Vendor::amd,
          .usual_units = cus,
          .warps_per_scheduler = waves,
          .warp_sizes = kSizes<64>,
          .group_slots = 4 * waves,
          .barriers = 16,
          .registers = {.size = vgprs * 64, .step = step * 64, .most = vgprs},
          .scalar_registers = {.size = 800, .most = 112, .is_by_lane = false},
          .shared = {.size = lds_kib * kKibibyte, .most = lds_kib * kKibibyte, .step = lds_step},
          .source = kAmdSource};
}

// A core is a work-group processor. `vgprs` and `step` are for each lane of a wave of 32.
constexpr Family rdna(std::string_view name, std::string_view title, std::uint32_t cus,
                      std::uint32_t waves, std::uint32_t vgprs, std::uint32_t step) {
  return {.name = name,
          .title = title,
          .vendor = Vendor::amd,
          .usual_units = cus,
          .units_per_core = 2,
          .warps_per_scheduler = waves,
          .warp_sizes = kSizes<32, 64>,
          .group_slots = 4 * waves,
          .barriers = 32,
          .registers = {.size = vgprs * 32, .step = step * 32, .most = 256},
          .scalar_registers = {.most = 128, .is_by_lane = false},
          .shared = {.size = 128 * kKibibyte, .most = 64 * kKibibyte, .step = 512},
          .source = kAmdSource};
}

// What Intel's families of one design have in common.
struct XeCore {
  std::uint32_t xves;
  std::uint32_t threads;  // Of each XVE.
  Sizes sub_groups;
  std::uint32_t largest_group;
  std::uint32_t barriers;
  std::uint32_t slm_kib;
  Sizes slm_allocations;
};

constexpr Sizes kSlmTo64 = kSizes<0, 1, 2, 4, 8, 16, 32, 64>;
constexpr Sizes kSlmTo128 = kSizes<0, 1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128>;
constexpr XeCore kGenCore{8, 7, kSizes<32, 16, 8>, 256, 32, 64, kSlmTo64};
constexpr XeCore kXeLpCore{16, 7, kSizes<32, 16, 8>, 512, 64, 64, kSlmTo64};
constexpr XeCore kXeHpgCore{16, 8, kSizes<32, 16, 8>, 1024, 128, 128, kSlmTo64};
constexpr XeCore kWideXeCore{8, 8, kSizes<32, 16>, 1024, 64, 128, kSlmTo128};

constexpr Family intel(std::string_view name, std::string_view title, std::uint32_t xves,
                       const XeCore& core, std::uint32_t most_registers = 128) {
  return {.name = name,
          .title = title,
          .vendor = Vendor::intel,
          .usual_units = xves,
          .units_per_core = core.xves,
          .schedulers = core.xves,
          .warps_per_scheduler = core.threads,
          .warp_sizes = core.sub_groups,
          .largest_group = core.largest_group,
          .group_slots = core.xves * core.threads,
          .barriers = core.barriers,
          .registers = {core.threads * 128, 128, most_registers, false},
          .shared = {.size = core.slm_kib * kKibibyte,
                     .most = core.slm_allocations.back() * kKibibyte,
                     .allocations_kib = core.slm_allocations},
          .source = "Intel's GPU Occupancy Calculator (oneAPI-samples 6f5ade58)"};
}

constexpr std::array kFamilies{
    // SMs; then a core's warps, groups and barriers.
    nvidia("sm_70", "Volta", 80, 64, 32, 0, kVoltaCarveouts),
    nvidia("sm_72", "Volta", 8, 64, 32, 0, kVoltaCarveouts),
    nvidia("sm_75", "Turing", 40, 32, 16, 0, kTuringCarveouts),
    nvidia("sm_80", "Ampere", 108, 64, 32, 0, kCarveoutsTo164),
    nvidia("sm_86", "Ampere", 82, 48, 16, 0, kCarveoutsTo100),
    nvidia("sm_87", "Ampere", 16, 48, 16, 0, kCarveoutsTo164),
    nvidia("sm_88", "Ampere", 12, 48, 16, 0, kCarveoutsTo100),
    nvidia("sm_89", "Ada", 128, 48, 24, 0, kCarveoutsTo100),
    nvidia("sm_90", "Hopper", 132, 64, 32, 64, kCarveoutsTo228),
    nvidia("sm_100", "Blackwell", 148, 64, 32, 64, kCarveoutsTo228),
    nvidia("sm_101", "Blackwell", 20, 48, 24, 24, kCarveoutsTo228),
    nvidia("sm_103", "Blackwell", 148, 64, 32, 64, kCarveoutsTo228),
    nvidia("sm_110", "Blackwell", 20, 48, 24, 24, kCarveoutsTo228),
    nvidia("sm_120", "Blackwell", 170, 48, 24, 24, kCarveoutsTo100),
    nvidia("sm_121", "Blackwell", 48, 48, 24, 24, kCarveoutsTo100),

    // CUs; then a SIMD's waves, registers and their step.
    gcn("gfx803", "GCN 3 and 4", 36, 10, 256, 4),
    gcn("gfx900", "GCN 5", 64, 10, 256, 4),
    gcn("gfx902", "GCN 5", 11, 10, 256, 4),
    gcn("gfx906", "GCN 5", 60, 10, 256, 4),
    gcn("gfx90c", "GCN 5", 8, 10, 256, 4),
    gcn("gfx908", "CDNA", 120, 10, 256, 4),
    gcn("gfx90a", "CDNA 2", 104, 8, 512, 8),
    gcn("gfx942", "CDNA 3", 304, 8, 512, 8),
    gcn("gfx950", "CDNA 4", 256, 8, 512, 8, 160, 1280),
    rdna("gfx1010", "RDNA", 40, 20, 1024, 8),
    rdna("gfx1012", "RDNA", 22, 20, 1024, 8),
    rdna("gfx1030", "RDNA 2", 80, 16, 1024, 16),
    rdna("gfx1031", "RDNA 2", 40, 16, 1024, 16),
    rdna("gfx1032", "RDNA 2", 32, 16, 1024, 16),
    rdna("gfx1033", "RDNA 2", 8, 16, 1024, 16),
    rdna("gfx1034", "RDNA 2", 16, 16, 1024, 16),
    rdna("gfx1035", "RDNA 2", 12, 16, 1024, 16),
    rdna("gfx1036", "RDNA 2", 2, 16, 1024, 16),
    rdna("gfx1100", "RDNA 3", 96, 16, 1536, 24),
    rdna("gfx1101", "RDNA 3", 60, 16, 1536, 24),
    rdna("gfx1102", "RDNA 3", 32, 16, 1024, 16),
    rdna("gfx1103", "RDNA 3", 12, 16, 1024, 16),
    rdna("gfx1150", "RDNA 3.5", 16, 16, 1024, 16),
    rdna("gfx1151", "RDNA 3.5", 40, 16, 1536, 24),
    rdna("gfx1200", "RDNA 4", 32, 16, 1536, 24),
    rdna("gfx1201", "RDNA 4", 64, 16, 1536, 24),

    // XVEs.
    intel("gen9", "Gen9", 72, kGenCore),
    intel("gen11", "Gen11", 64, kGenCore),
    intel("gen12", "Xe-LP", 96, kXeLpCore),
    intel("xe_dg1", "Xe-LP, DG1", 96, kXeLpCore),
    intel("xe_hpg_dg2_arc", "Xe-HPG, Alchemist", 512, kXeHpgCore),
    intel("xe_hp_ats", "Xe-HP, Flex", 512, kXeHpgCore),
    intel("xe_hpc_pvc", "Xe-HPC, Ponte Vecchio", 1024, kWideXeCore, 256),
    intel("xe_lpg", "Xe-LPG, Meteor Lake", 128, kXeHpgCore),
    intel("xe2_lpg", "Xe2, Lunar Lake", 64, kWideXeCore),
    intel("xe2_hpg", "Xe2, Battlemage", 160, kWideXeCore),
};

}  // namespace

std::span<const Family> families() {
  return kFamilies;
}

const Family* find_family(std::string_view name) {
  const auto* found = std::find_if(kFamilies.begin(), kFamilies.end(),
                                   [&](const Family& family) { return family.name == name; });
  return found == kFamilies.end() ? nullptr : found;
}

}  // namespace warpglass::device
