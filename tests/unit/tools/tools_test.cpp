// What the tools make of real warps and cores. The end-to-end tests cover a device without them.

#include "unit/tools/hand_built.h"

namespace warpglass::tools {
namespace {

using Tools = HandBuilt;

TEST_F(Tools, OpcodeProfSumsExecutionsOverLaunchesButNotTheCode) {
  for (const DataType type : {DataType::f32, DataType::f32, DataType::f16}) {
    Instruction& fma = add_instruction("FMA", OpClass::floating);
    fma.type = type;
    fma.width = type == DataType::f16 ? 2 : 1;
    launch.counts.push_back({&fma, {64, 60, 2}});
  }
  launch.counts.push_back({&add_instruction("TRAP", OpClass::control), {0, 0, 0}});
  run("opcodeprof", {}, 5);
  const Table::Columns counts{"static_instructions", "warp_instructions", "lane_instructions",
                              "enabled_lane_instructions"};
  EXPECT_EQ(rows("code", counts), (Rows{{4, 30, 960, 900}}));
  EXPECT_EQ(rows("classes", counts), (Rows{{1, 0, 0, 0}, {3, 30, 960, 900}}));
  EXPECT_EQ(
      rows("opcodes", {"opcode", "type", "width", "static_instructions", "warp_instructions"}),
      (Rows{{"FMA", "f16", 2, 1, 10}, {"FMA", "f32", 1, 2, 20}, {"TRAP", "none", 1, 1, 0}}));
  EXPECT_EQ(rows("widths", {"width", "lane_instructions"}), (Rows{{1, 640}, {2, 320}}));
}

TEST_F(Tools, SimdProfCountsGuardedLanesAsIdleExceptInABranch) {
  const Instruction& branch = add_instruction("BRA", OpClass::control);
  const Instruction& guarded = add_instruction("FADD", OpClass::floating);
  kernel.edges = {{0, 1}, {0, std::nullopt, EdgeKind::exit}, {1, std::nullopt, EdgeKind::exit}};
  launch.counts = {{&branch, {320, 160, 10, 7}}, {&guarded, {160, 40, 9}}};
  run("simdprof");
  EXPECT_EQ(probes->split_counts(), std::set<InstructionId>{0});
  EXPECT_EQ(rows("lines", {"line", "active_lane_instructions", "lane_slots", "idle_lane_slots"}),
            (Rows{{1, 320, 320, 0}, {2, 40, 288, 248}}));
  EXPECT_EQ(rows("branches", {"line", "warps", "splits"}), (Rows{{1, 10, 7}}));
  EXPECT_FALSE(results.views().front().is_modelled);
}

TEST_F(Tools, FunTimeGivesTheDistribution) {
  for (std::uint64_t cycles = 100; cycles >= 1; --cycles) lifetimes.push_back({{}, 7, 7 + cycles});
  run("funtime", {}, 2);
  EXPECT_EQ(rows("totals", {"warps", "cycles"}), (Rows{{200, 10100}}));
  EXPECT_EQ(rows("launches", {"launch", "shortest", "median", "p99", "longest"}),
            (Rows{{1, 1, 50, 99, 100}, {2, 1, 50, 99, 100}}));
  const Rows buckets = rows("distribution", {"from", "to", "warps"});
  EXPECT_EQ(buckets.front(), (Table::Row{1, 1, 2}));
  EXPECT_EQ(Rows(buckets.end() - 3, buckets.end()),
            (Rows{{64, 79, 32}, {80, 95, 32}, {96, 111, 10}}));
}

TEST_F(Tools, LatencySharesABlocksCyclesAmongItsLines) {
  for (int i = 0; i < 3; ++i) add_instruction("FADD", OpClass::floating).block = 0;
  kernel.instructions[2].inline_stack = {{0, 2}};
  kernel.blocks = {{.size = 3}};
  launch.timings = {{kernel.blocks.data(), nullptr, 10, 1000}};
  run("latency");
  EXPECT_EQ(rows("blocks", {"line", "passes", "cycles"}), (Rows{{2, 10, 1000}}));
  EXPECT_EQ(rows("lines", {"line", "cycles"}), (Rows{{1, 333}, {2, 667}}));
}

TEST_F(Tools, LatencyTimesOnlyTheReadsThatReturnSomething) {
  const Instruction& load = add_access(AccessKind::load, MemorySpace::shared, 4);
  add_access(AccessKind::store, MemorySpace::global, 4);
  add_access(AccessKind::load, MemorySpace::constant, 4).op_class = OpClass::floating;
  for (const bool returns : {false, true}) {
    Instruction& atomic = add_access(AccessKind::atomic, MemorySpace::global, 4);
    atomic.op_class = OpClass::atomic;
    if (returns) atomic.value = ValueShape{};
  }
  launch.timings = {{kernel.blocks.data(), &load, 4, 116}};
  run("latency", {{"of", "reads"}});
  EXPECT_EQ(probes->timed_instructions(), (std::set<InstructionId>{0, 4}));
  EXPECT_EQ(rows("reads", {"space", "passes", "cycles"}), (Rows{{"shared", 4, 116}}));
}

TEST_F(Tools, ITraceTellsTheWarpsPathsApart) {
  for (int i = 0; i < 3; ++i) add_instruction("BRA", OpClass::control);
  // The warps advance together. The last takes the same blocks in another order.
  for (const BlockId step : {0, 1, 2}) {
    for (std::uint32_t warp = 0; warp < 4; ++warp) {
      const Block& block = kernel.blocks[warp == 3 && step > 0 ? 3 - step : step];
      records.push_back({Place::block, &block, nullptr, nullptr, {warp / 2, warp % 2}, 0xff});
    }
  }
  run("itrace");
  EXPECT_EQ(traced.size(), 12);
  EXPECT_EQ(rows("paths", {"start", "warps"}), (Rows{{"0 1 2", 3}, {"0 2 1", 1}}));
  EXPECT_EQ(rows("blocks", {"records", "lanes"}), Rows(3, {4, 32}));
}

TEST_F(Tools, MemoryTraceKeepsTheChosenSideOfACopy) {
  Instruction& copy = add_access(AccessKind::load, MemorySpace::global, 16);
  copy.accesses.push_back({AccessKind::store, MemorySpace::shared, 16, true});
  add_access(AccessKind::store, MemorySpace::shared, 4, "BULK").accesses[0].has_address = false;
  add_request(copy, [](auto lane) { return 4096 + 16 * lane; });
  add_request(copy, [](auto lane) { return 16 * lane; }).access = &copy.accesses[1];
  run("memorytrace", {{"space", "shared"}});
  ASSERT_EQ(traced.size(), 1);
  EXPECT_EQ(traced[0].addresses[1], 16);
  EXPECT_EQ(rows("accesses", {"kind", "addresses", "bytes"}), (Rows{{"store", 32, 512}}));
  EXPECT_EQ(probes->records().size(), 1);
  EXPECT_NE(results.notes().at(0).find("BULK"), std::string::npos);
}

// Core 0 holds 32 warps for 1000 cycles, and then 4 for 1000. Core 5, whose clock is far ahead,
// holds 16 for 400, none for 200, and 16 for 400.
TEST_F(Tools, PerfTraceGivesOccupancyImbalanceAndTheTail) {
  std::uint32_t group = 0;
  const auto hold = [&](std::uint32_t core, std::uint32_t warps, std::uint64_t from,
                        std::uint64_t to) {
    const std::uint64_t origin = (std::uint64_t{core} << 40) + 17;
    ++group;
    while (warps-- > 0) lifetimes.push_back({{group, 0, core, warps}, origin + from, origin + to});
  };
  hold(0, 4, 1000, 2000);
  hold(0, 32, 0, 1000);
  hold(5, 16, 0, 400);
  hold(5, 16, 600, 1000);
  run("perftrace");
  EXPECT_EQ(traced.size(), 2 * 68);
  EXPECT_EQ(rows("cores", {"core", "warps", "warp_cycles", "active_cycles", "slot_cycles"}),
            (Rows{{0, 36, 36000, 2000, 64 * 2000}, {5, 32, 12800, 800, 64 * 800}}));
  EXPECT_EQ(rows("totals", {"warp_cycles", "slot_cycles", "idle_cycles", "core_cycles",
                            "tail_cycles", "launch_cycles", "used_cores", "device_cores"}),
            (Rows{{48800, 64 * 2800, 1200, 4000, 1000, 2000, 2, 132}}));
  const Rows timeline = rows("timeline", {"percent", "warp_cycles", "slot_cycles"});
  ASSERT_EQ(timeline.size(), 50);
  EXPECT_EQ(timeline[9], (Table::Row{18, 48 * 40, 128 * 40}));
  EXPECT_EQ(timeline[10], (Table::Row{20, 32 * 40, 128 * 40}));
  EXPECT_EQ(timeline[49], (Table::Row{98, 4 * 40, 128 * 40}));

  launch.coverage.cut_lifetimes = 1;
  run("perftrace");
  EXPECT_EQ(rows("totals", {"tail_cycles"}), Rows(1, {Value()}));
}

// Group 2 takes over the slots of group 1, but starts 5000 cycles after its end, a warp at a time.
TEST_F(Tools, PerfTraceCountsAGroupFromItsArrival) {
  for (const std::uint32_t others : {16, 4}) {
    lifetimes.clear();
    for (std::uint32_t warp = 0; warp < others; ++warp) {
      lifetimes.push_back({{0, warp, 0, 2 + warp}, 0, 9000});
    }
    for (std::uint32_t warp = 0; warp < 2; ++warp) {
      lifetimes.push_back({{1, warp, 0, warp}, 0, 900 + 100 * warp});
      lifetimes.push_back({{2, warp, 0, warp}, 6000 + 30 * warp, 9000});
    }
    run("perftrace");
    // A few others could not have held it up, so it must have come late.
    const std::uint64_t waiting = 30 + (others == 16 ? 2 * (5000 - 256) : 0);
    EXPECT_EQ(rows("totals", {"waiting_cycles", "warp_cycles"}),
              (Rows{{waiting, waiting + std::uint64_t{others} * 9000 + 1900 + 5970}}));
  }
  launch.coverage.groups = 0;
  run("perftrace");
  EXPECT_EQ(rows("totals", {"waiting_cycles", "warp_cycles", "running_cycles"}),
            (Rows{{Value(), 43870, 43870}}));
}

TEST_F(Tools, AllCopeWithALaunchThatMeasuredNothing) {
  add_access(AccessKind::load, MemorySpace::global, 4);
  launch.coverage = {};
  launch.shape.group = {};
  for (const bool one_instant_warp : {false, true}) {
    if (one_instant_warp) lifetimes.push_back({{0, 0, 0, 0}, 5, 5});
    for (const Description& tool : all_tools()) {
      if (tool.make == nullptr) continue;
      EXPECT_NO_THROW(run(tool.name.c_str())) << tool.name;
    }
  }
}

}  // namespace
}  // namespace warpglass::tools
