// The rules that need machine code, on straight-line kernels whose time has a closed form.
#include <gtest/gtest.h>

#include "analysis/advice/kernel_rules.h"
#include "analysis/cost/time_model.h"

namespace warpglass::analysis::rules {
namespace {

constexpr std::uint64_t kCores = 132;
constexpr double kCyclesPerNs = 1.98;

class Rules : public testing::Test {
 protected:
  // Each lane runs it `turns` times.
  void add(const std::string& text, OpClass op_class, std::uint64_t turns = 1,
           std::optional<MemorySpace> space = {}) {
    const auto id = static_cast<InstructionId>(code_.instructions.size());
    Instruction& added = code_.instructions.emplace_back(
        Instruction{id, id, 0, text.substr(0, text.find_first_of(". ")), text, op_class});
    if (space)
      added.accesses = {{added.is_load() ? AccessKind::load : AccessKind::store, *space, 4}};
    code_.blocks.push_back({.id = id, .first = id, .size = 1});
    if (id > 0) code_.edges.push_back({id - 1, id});
    turns_.push_back(turns);
  }

  // R4 gets the address of element `lane * factor`.
  void add_address(const std::string& factor) {
    add("S2R R0, SR_TID.X", OpClass::move);
    add("IMAD R0, R0, " + factor + ", RZ", OpClass::integer);
    add("IMAD.WIDE R4, R0, 0x4, c[0x0][0x218]", OpClass::integer);
  }

  void add_load(std::uint64_t turns) {
    add("LDG.E R2, desc[UR4][R4.64]", OpClass::load, turns, MemorySpace::global);
  }

  // Without `time_ns`, the model is not checked against a time.
  KernelCase launch(std::uint64_t groups, std::uint32_t group, std::uint32_t registers = 32,
                    std::uint32_t shared_bytes = 0, std::optional<Nanoseconds> time_ns = {}) {
    const std::uint64_t lanes = groups * group;
    summary_.devices = {{.device = {.name = "NVIDIA H100", .cores = kCores}}};
    kernel_ = {.api = "cuda", .counted_launches = 1, .counts = Counts{0}};
    ShapeSummary& shape =
        kernel_.shapes.emplace_back(ShapeSummary{0, {{lanes, 1, 1}, {group, 1, 1}}});
    kernel_.time_ns = time_ns.value_or(1'000'000);
    (time_ns ? shape.unmodified : shape.instrumented) =
        Statistics{1, *kernel_.time_ns, 0, *kernel_.time_ns};
    ResourceTally tally;
    tally.add(
        {.launches = 1, .family = "sm_90", .registers = registers, .shared_bytes = shared_bytes});
    shape.occupancy = tally.occupancy(shape.shape, summary_.devices[0].device);
    Results& hotspots = kernel_.tools["hotspots"];
    for (const Instruction& each : code_.instructions) {
      const std::uint64_t ran = lanes * turns_[each.id];
      hotspots.table("instructions", {"id", "text"}, {"warps", "lanes", "enabled_lanes"})
          .add({each.id, each.text}, {ran / 32, ran, ran});
      *kernel_.counts->lane_instructions += static_cast<std::int64_t>(ran);
    }
    hotspots.table("memory", {"space"}, {"bytes"});
    return cases_of(std::make_shared<const cost::CountedKernel>(kernel_, code_, ""), summary_)
        .at(0);
  }

  static double gain_of(const Proposals& proposals) {
    return proposals.empty() ? 1 : 1 / proposals.back().remaining;
  }

  static std::int64_t figure(const Proposals& proposals, std::string_view name) {
    const std::vector<Measure>& figures = proposals.at(0).figures;
    return figures.at(std::ranges::find(figures, name, &Measure::name) - figures.begin()).value;
  }

 private:
  Kernel code_{.isa = "sm_90", .warp_size = 32, .functions = {{}}};
  std::vector<std::uint64_t> turns_;
  Summary summary_;
  KernelSummary kernel_;
};

TEST_F(Rules, ACoreIssuesFourWarpsACycle) {
  add("FFMA R0, R0, R0, R0", OpClass::floating, 1000);
  const KernelCase full = launch(kCores * 16, 256);
  EXPECT_DOUBLE_EQ(cost::demands_of(full.workload(), full.gpu).issue,
                   16 * 8 * 1000 / 4.0 / kCyclesPerNs);
}

TEST_F(Rules, OneGroupTooManyDoublesTheTime) {
  add("FFMA R0, R0, R0, R0", OpClass::floating, 100'000);
  const KernelCase over = launch(kCores + 1, 1024);
  EXPECT_NEAR(gain_of(tail_wave(over)), 2, 0.05);
  EXPECT_EQ(gain_of(too_few_groups(over)), 1);
  EXPECT_NEAR(gain_of(tail_wave(launch(2 * kCores, 1024))), 1, 1e-9);
  EXPECT_LT(gain_of(tail_wave(launch(40 * kCores + 1, 1024))), 1.05);
}

TEST_F(Rules, AGroupForEachCoreHasNoTail) {
  add("FFMA R0, R0, R0, R0", OpClass::floating, 1000);
  EXPECT_TRUE(tail_wave(launch(kCores, 1024)).empty());
  EXPECT_EQ(figure(tail_wave(launch(kCores + 3, 1024)), "last"), 3);
}

TEST_F(Rules, UpperHalvesAreFollowedThroughPlainInstructions) {
  add("IMAD.WIDE.U32 R4, R0, 0x3, RZ", OpClass::integer, 1000);
  add("LOP3.LUT R2, R5, R4, RZ, 0x3c, !PT", OpClass::integer, 1000);
  EXPECT_TRUE(wide_integers(launch(kCores * 16, 256)).empty());
  add("IMAD.WIDE.U32 R4, R2, 0x3, R4", OpClass::integer, 1000);
  add("SHF.R.U32.HI R7, RZ, 0x7, R5", OpClass::integer, 1000);
  add("LOP3.LUT R0, R7, R5, RZ, 0x3c, !PT", OpClass::integer, 1000);
  EXPECT_EQ(figure(wide_integers(launch(kCores * 16, 256)), "percent"), 60);
}

TEST_F(Rules, IdleCoresAreTooFewGroups) {
  add("FFMA R0, R0, R0, R0", OpClass::floating, 100'000);
  const KernelCase quarter = launch(kCores / 4, 1024);
  EXPECT_NEAR(gain_of(too_few_groups(quarter)), 4, 0.1);
  EXPECT_EQ(gain_of(tail_wave(quarter)), 1);
}

TEST_F(Rules, OccupancyMattersOnlyWhileWarpsWait) {
  add("FFMA R0, R0, R0, R0", OpClass::floating, 1000);
  EXPECT_LT(gain_of(low_occupancy(launch(kCores * 64, 256, 128))), 1.15);
  add_address("0x1");
  add_load(100);
  const Proposals registers = low_occupancy(launch(kCores * 64, 256, 128));
  EXPECT_GT(gain_of(registers), 1.3);
  EXPECT_EQ(figure(registers, "percent"), 25);
  EXPECT_EQ(figure(registers, "target"), 64);
  const Proposals shared = low_occupancy(launch(kCores * 64, 256, 32, 100'000));
  EXPECT_EQ(shared.at(0).title, "Shared memory holds occupancy down");
  EXPECT_EQ(figure(shared, "target"), 228 * 1024 / 4 - 1024);
  EXPECT_EQ(gain_of(low_occupancy(launch(kCores * 64, 256))), 1);
}

TEST_F(Rules, SpillsCostWhatTheyAddToTheWork) {
  add("FFMA R0, R0, R0, R0", OpClass::floating, 1000);
  add("LDL R0, [R1]", OpClass::load, 1, MemorySpace::lane_private);
  EXPECT_LT(gain_of(spills(launch(kCores * 64, 256))), 1.01);
  add("LDL R0, [R1+0x4]", OpClass::load, 999, MemorySpace::lane_private);
  const KernelCase spilling = launch(kCores * 64, 256);  // Proposals point into it.
  const Proposals many = spills(spilling);
  EXPECT_NEAR(gain_of(many), 4, 0.5);  // L1 serves one warp a cycle.
  EXPECT_EQ(figure(many, "bytes"), kCores * 64 * 256 * 4000);
  EXPECT_EQ(many.at(0).at->id, 2);
}

TEST_F(Rules, AStrideFromAnArgumentMustShowInTheTime) {
  add_address("c[0x0][0x210]");
  add_load(10);
  // A line for each lane takes 64 * 8 * 10 * 32 cycles, or 83 us.
  const Proposals slow = uncoalesced_access(launch(kCores * 64, 256, 32, 0, 300'000));
  EXPECT_GT(gain_of(slow), 2);
  EXPECT_FALSE(slow.back().is_suspicion);
  EXPECT_EQ(slow.back().tool, "cachelineprof");
  EXPECT_TRUE(uncoalesced_access(launch(kCores * 64, 256, 32, 0, 40'000)).back().is_suspicion);
  EXPECT_LT(gain_of(uncoalesced_access(launch(kCores * 64, 256, 32, 0, 12'000))), 1.15);
}

TEST_F(Rules, TimeThatTheModelDoesNotExplainStays) {
  add_address("0x20");
  add("LDS R2, [R4]", OpClass::load, 100, MemorySpace::shared);
  // 64 * 8 * 100 * 32 cycles are 827 us.
  EXPECT_GT(gain_of(bank_conflicts(launch(kCores * 64, 256, 32, 0, 830'000))), 15);
  EXPECT_NEAR(gain_of(bank_conflicts(launch(kCores * 64, 256, 32, 0, 8'300'000))), 1.24, 0.02);
}

TEST_F(Rules, OnlyAProductOfTilesIsSentToTensorUnits) {
  add("FFMA R0, R0, R0, R0", OpClass::floating, 1600);
  EXPECT_EQ(gain_of(idle_tensor_units(launch(kCores * 64, 256))), 1);
  add_address("0x1");
  add("LDS R2, [R4]", OpClass::load, 100, MemorySpace::shared);
  EXPECT_NEAR(gain_of(idle_tensor_units(launch(kCores * 64, 256))), 7, 1);
}

}  // namespace
}  // namespace warpglass::analysis::rules
