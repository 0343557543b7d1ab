// Runs twins in the emulator, and compares what their probes saw with a trace of the original.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/count_solver.h"
#include "engine/placement.h"
#include "isa/sass/decode.h"
#include "unit/sass/emulator/bench.h"

namespace warpglass::sass::emulator {
namespace {

using isa::Counter;
using isa::Recording;
using isa::RecordSite;
using testing::AllOf;
using testing::Ge;
using testing::Le;

const std::vector<std::string> kKernels = {"scale",    "part",    "share",
                                           "overflow", "scatter", "crowd"};

// A record without its clock, and without the padding of its values.
struct Seen {
  std::uint32_t site = 0;
  std::uint32_t mask = 0;
  std::uint64_t warp = 0;  // As in the record's second word.
  std::vector<std::uint64_t> addresses;
  std::vector<std::uint32_t> values;

  friend bool operator==(const Seen&, const Seen&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Seen& seen) {
    return out << "site " << seen.site << " mask " << std::hex << seen.mask << " warp " << seen.warp
               << std::dec << testing::PrintToString(seen.addresses)
               << testing::PrintToString(seen.values);
  }
};

std::uint64_t location_of(const Place& place) {
  return place.core << wire::kSlotBits | place.slot;
}

std::uint32_t value_words(const Kernel& kernel, const RecordSite& site) {
  return site.value ? (kernel.instructions[site.id].value.value().bytes() + 3) / 4 : 0;
}

std::vector<Seen> read_records(const Kernel& kernel, const Recording& recording,
                               const Outcome& outcome) {
  std::vector<Seen> all;
  std::map<std::uint64_t, std::uint64_t> clocks;
  std::size_t at = std::size_t{outcome.control.lifetime_slots} * wire::kLifetimeWords;
  const auto next = [&] { return outcome.data.at(at++); };
  while (at < outcome.data.size()) {
    const std::uint64_t first = next();
    Seen& seen = all.emplace_back(
        Seen{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(first >> 32), next()});
    const RecordSite& site = recording.sites.at(seen.site);
    if (site.clock) {
      const std::uint64_t clock = next();
      EXPECT_GT(clock, std::exchange(clocks[seen.warp], clock));
    }
    const int lanes = std::popcount(seen.mask);
    for (int lane = 0; lane < lanes && site.address; ++lane) seen.addresses.push_back(next());
    for (int lane = 0; lane < lanes; ++lane) {
      for (std::uint32_t half = 0; half < value_words(kernel, site); ++half) {
        seen.values.push_back(
            static_cast<std::uint32_t>(half % 2 == 0 ? next() : outcome.data[at - 1] >> 32));
      }
    }
  }
  return all;
}

std::uint32_t lanes_at(const Kernel& kernel, const RecordSite& site, const Step& step,
                       const Program& program) {
  using enum warpglass::Place;
  if (site.place == entry) return step.index == 0 ? step.active : 0;
  if (site.place == exit) return program.statements[step.index].opcode == "EXIT" ? step.enabled : 0;
  const InstructionId id = site.place == block ? kernel.blocks[site.id].first : site.id;
  if (statement_index(kernel.instructions[id]) != step.index) return 0;
  std::uint32_t lanes = site.place == block ? step.active : step.enabled;
  for (std::uint32_t lane = 0; lane < kLanesInWarp; ++lane) {
    if ((step.values[lane][0] & site.test_mask) != site.test_bits) lanes &= ~(1U << lane);
  }
  return lanes;
}

std::vector<Seen> expected_records(const Kernel& kernel, const Recording& recording,
                                   const Program& program, const std::vector<Step>& steps) {
  std::vector<Seen> all;
  for (const Step& step : steps) {
    for (std::uint32_t number = 0; number < recording.sites.size(); ++number) {
      const RecordSite& site = recording.sites[number];
      const Place& place = step.place;
      Seen seen{number, lanes_at(kernel, site, step, program),
                place.group | std::uint64_t{place.warp} << 32 | location_of(place) << 48};
      for (std::uint32_t lane = 0; lane < kLanesInWarp && seen.mask != 0; ++lane) {
        if ((seen.mask >> lane & 1) == 0) continue;
        if (site.address) seen.addresses.push_back(step.addresses[lane]);
        const auto* first = step.values[lane].begin();
        seen.values.insert(seen.values.end(), first, first + value_words(kernel, site));
      }
      if (seen.mask != 0) all.push_back(seen);
    }
  }
  return all;
}

void expect_same(const std::vector<Seen>& found, const std::vector<Seen>& expected) {
  for (std::size_t index = 0; index < std::min(found.size(), expected.size()); ++index) {
    ASSERT_EQ(found[index], expected[index]) << "record " << index;
  }
  EXPECT_EQ(found.size(), expected.size());
}

Recording record_everything(const Kernel& kernel) {
  using enum warpglass::Place;
  Recording recording{.sites = {{.place = entry, .clock = true}}, .lifetimes = true};
  for (const Block& each : kernel.blocks) {
    recording.sites.push_back({.place = block, .id = each.id, .clock = true});
    for (const Instruction& inner : kernel.instructions_of(each)) {
      const bool address = !inner.accesses.empty() && inner.accesses[0].has_address;
      // The long runs of `crowd` would only take time.
      if (inner.id > 40 && inner.id % 8 != 0 && each.size > 40) continue;
      recording.sites.push_back(
          {instruction, inner.id, 0, address, inner.value.has_value(), inner.id % 2 == 0});
    }
  }
  recording.sites.push_back({.place = exit});
  return recording;
}

Recording record_addresses(const Kernel& kernel) {
  Recording recording;
  for (const Instruction& each : kernel.instructions) {
    if (each.opcode == "LDG" || each.opcode == "STG")
      recording.sites.push_back({.id = each.id, .address = true});
  }
  return recording;
}

Probes count_everything(const Kernel& kernel) {
  Probes probes(kernel);
  for (const Instruction& instruction : kernel.instructions) probes.count(instruction);
  return probes;
}

std::uint64_t sum_over(const std::vector<Step>& steps, const Instruction& instruction,
                       auto amount) {
  return std::accumulate(
      steps.begin(), steps.end(), std::uint64_t{0}, [&](auto sum, const Step& step) {
        return sum + (step.index == statement_index(instruction) ? amount(step) : 0);
      });
}

int one(const Step& /*step*/) {
  return 1;
}
int active(const Step& step) {
  return std::popcount(step.active);
}
int enabled(const Step& step) {
  return std::popcount(step.enabled);
}

// A kernel, the probes that it gets, and the launches of both.
struct Trial {
  const Kernel& kernel() const { return rewriter->kernel(); }
  std::vector<Seen> seen() const { return read_records(kernel(), recording, twin); }
  std::vector<Seen> expected() const {
    return expected_records(kernel(), recording, program, original.steps);
  }

  std::unique_ptr<isa::Rewriter> rewriter;
  Program program;
  std::vector<Counter> counters;
  Recording recording;
  Launching launching;
  Outcome original;
  Outcome twin;
  Program twin_program;
};

class EachGeneration : public testing::TestWithParam<int> {
 protected:
  // Every twin must also compute what its original does.
  std::vector<Trial> launch(const std::vector<std::string>& names,
                            const std::function<void(Trial&)>& prepare) const {
    std::vector<Trial> trials;
    std::vector<wire::TwinCode> twins;
    for (const std::string& name : names) {
      Trial& trial = trials.emplace_back(Trial{bench.open(name), bench.original(name)});
      prepare(trial);
      twins.push_back(trial.rewriter->rewrite(trial.counters, trial.recording));
    }
    std::vector<Program> programs = bench.load(twins);
    for (std::size_t index = 0; index < trials.size(); ++index) {
      Trial& trial = trials[index];
      trial.original = Bench::launch(trial.program, trial.launching);
      trial.twin = Bench::launch(programs[index], twins[index].layout, trial.launching);
      trial.twin_program = std::move(programs[index]);
      EXPECT_EQ(trial.twin.out, trial.original.out) << names[index];
    }
    return trials;
  }

  static const Bench& bench_of(int sm) {
    static std::map<int, Bench> benches;
    return benches.try_emplace(sm, sm).first->second;
  }

  const Bench& bench = bench_of(GetParam());
};

void expect_exact_counts(const Trial& trial) {
  const Kernel& kernel = trial.kernel();
  const Shape& shape = trial.launching.shape;
  LaunchShape lanes{.group = shape.group};
  for (int each = 0; each < 3; ++each)
    lanes.lanes[each] = std::uint64_t{shape.groups[each]} * shape.group[each];
  const Launch launch = engine::CountSolver(kernel, trial.counters)
                            .solve(lanes, trial.twin.counters, count_everything(kernel));
  for (const auto& [instruction, count] : launch.counts) {
    const std::vector<Step>& steps = trial.original.steps;
    SCOPED_TRACE(kernel.name + ": " + instruction->text);
    EXPECT_EQ(count.warps, sum_over(steps, *instruction, one));
    EXPECT_EQ(count.lanes, sum_over(steps, *instruction, active));
    if (!instruction->accesses.empty()) {
      EXPECT_EQ(count.enabled_lanes, sum_over(steps, *instruction, enabled));
    }
  }
  EXPECT_EQ(launch.counts.size(), kernel.instructions.size());
}

void expect_lifetimes(const Trial& trial) {
  constexpr std::uint64_t kLow48 = (std::uint64_t{1} << 48) - 1;
  constexpr std::uint64_t kLongestFlush = 1500;
  const Outcome& twin = trial.twin;
  for (std::size_t word = 0; word < twin.steps.size(); word += 2) {
    const Step& last = twin.steps[word + 1];
    EXPECT_THAT(twin.data[word] - twin.steps[word].clock, Le(100));
    EXPECT_THAT(last.clock - (twin.data[word + 1] & kLow48),
                Le(trial.counters.empty() ? 150 : kLongestFlush));
    EXPECT_EQ(twin.data[word + 1] >> 48, location_of(last.place));
  }
  EXPECT_EQ(twin.control.group, trial.launching.shape.group);
}

TEST_P(EachGeneration, TheEmulatorRunsNvccsCodeAsTheSourceSays) {
  const std::vector<std::uint32_t> in = Bench::input();
  const Launching launching{{{2, 3, 2}, {5, 4, 2}}, 470};
  const Outcome scale = Bench::launch(bench.original("scale"), launching);
  const Outcome part = Bench::launch(bench.original("part"), launching);
  for (std::uint32_t i = 0; i < 480; ++i) {
    const float scaled =
        std::fma(2.0F, std::bit_cast<float>(in[i + 1]), std::bit_cast<float>(in[i]));
    ASSERT_EQ(scale.out[i], i < launching.n ? std::bit_cast<std::uint32_t>(scaled) : 0);
    std::uint32_t sum = 0;
    for (std::uint32_t step = 0; step < i % 4 && i % 8 != 7; ++step) sum += in[(sum + i) % 64];
    ASSERT_EQ(part.out[i], sum);
  }
}

TEST_P(EachGeneration, TheEmulatorNoticesAMissingWait) {
  Program hasty = bench.original("scale");
  for (Statement& each : hasty.statements) {
    if (each.opcode == "LDG") each.word = each.word.signals_result(Scoreboard::none);
  }
  EXPECT_THROW(Bench::launch(hasty), std::runtime_error);
  hasty = bench.original("scale");
  for (Statement& each : hasty.statements) {
    if (each.opcode == "ISETP") each.word = each.word.stall(1);
  }
  EXPECT_THROW(Bench::launch(hasty), std::runtime_error);
}

TEST_P(EachGeneration, CountsAreExact) {
  for (const bool whole_warps : {false, true}) {
    if (whole_warps && GetParam() != 90) continue;
    const auto trials = launch(kKernels, [&](Trial& trial) {
      trial.counters =
          engine::place_counters(trial.kernel(), count_everything(trial.kernel()), whole_warps);
    });
    for (const Trial& trial : trials) expect_exact_counts(trial);
  }
}

TEST_P(EachGeneration, RecordsBesideCountersAndLifetimesEqualTheTrace) {
  const auto trials = launch(kKernels, [](Trial& trial) {
    trial.counters = engine::place_counters(trial.kernel(), count_everything(trial.kernel()));
    trial.recording = record_everything(trial.kernel());
  });
  for (const Trial& trial : trials) {
    SCOPED_TRACE(trial.kernel().name);
    expect_same(trial.seen(), trial.expected());
    expect_exact_counts(trial);
    expect_lifetimes(trial);
    EXPECT_EQ(trial.twin.control.cut_records, 0);
  }
  const Program& crowded = trials.back().twin_program;
  EXPECT_EQ(crowded.registers, 64);
  EXPECT_THAT(crowded.statements, testing::Contains(testing::Field(&Statement::opcode, "STL")));
}

// Their sums take every spare register, so records must save and restore some.
TEST_P(EachGeneration, RecordsAndSpansLeaveEachOthersRegistersAlone) {
  const auto trials = launch({"part", "scatter", "nest"}, [](Trial& trial) {
    trial.recording = record_everything(trial.kernel());
    for (const Instruction& each : trial.kernel().instructions) {
      if (each.value)
        trial.counters.push_back({isa::Site::instruction, each.id, isa::Unit::cycles, 1, true});
    }
  });
  for (const Trial& trial : trials) {
    expect_same(trial.seen(), trial.expected());
    for (std::size_t index = 0; index < trial.counters.size(); ++index) {
      const Instruction& timed = trial.kernel().instructions[trial.counters[index].id];
      const auto lanes = static_cast<double>(sum_over(trial.original.steps, timed, enabled));
      EXPECT_NEAR(static_cast<std::int64_t>(trial.twin.counters[index]),
                  timed.opcode == "LDG" ? lanes * kGlobalLatency : 0, lanes * 150)
          << timed.text;
    }
  }
}

TEST_P(EachGeneration, LifetimesCoverEachWarpAndKeepToTheirSlots) {
  const auto trials = launch({"scale", "part", "part"}, [calls = 0](Trial& trial) mutable {
    trial.recording.lifetimes = true;
    trial.launching = {{{2, 3, 2}, {5, 4, 2}}, 400};
    if (++calls == 3) trial.launching.control = {.lifetime_slots = 3, .end = 6};
  });
  expect_lifetimes(trials[0]);
  expect_lifetimes(trials[1]);
  EXPECT_EQ(trials[2].twin.data,
            std::vector(trials[1].twin.data.begin(), trials[1].twin.data.begin() + 6));
}

TEST_P(EachGeneration, AFullBufferKeepsWhatFitsAndCountsTheRest) {
  const auto trials = launch({"part", "part"}, [end = 0U](Trial& trial) mutable {
    trial.recording = record_addresses(trial.kernel());
    trial.launching.control.end = std::exchange(end, 100);
  });
  for (const Trial& trial : trials) {
    std::vector<Seen> expected = trial.expected();
    std::uint64_t words = 0;
    const std::size_t cut = std::erase_if(expected, [&](const Seen& seen) {
      words += wire::kRecordHeaderWords + seen.addresses.size();
      return words > trial.launching.control.end;
    });
    expect_same(trial.seen(), expected);
    EXPECT_GT(cut, 0);
    EXPECT_EQ(trial.twin.control.cut_records, cut);
    EXPECT_EQ(trial.twin.control.cursor, words);
  }
}

TEST_P(EachGeneration, OnlyValuesThatPassTheirTestAreRecorded) {
  constexpr std::uint32_t kExponent = 0x7f800000;
  const auto trials = launch({"overflow"}, [](Trial& trial) {
    for (const Instruction& each : trial.kernel().instructions) {
      if (!each.value || each.value->type != DataType::f32) continue;
      trial.recording.sites.push_back(
          {.id = each.id, .value = true, .test_mask = kExponent, .test_bits = kExponent});
    }
  });
  const std::vector<Seen> seen = trials[0].seen();
  expect_same(seen, trials[0].expected());
  ASSERT_GE(seen.size(), 2);
  EXPECT_EQ(seen[0].mask, 1U << kLaneWithZero % kLanesInWarp);
  EXPECT_EQ(seen[0].values, std::vector{kExponent});
}

TEST_P(EachGeneration, OnlyWarpsInTheScopeCountAndOnlyThoseInTheSampleRecord) {
  isa::Scope scope{.groups = {{{1, 19, 6}, {1, 2}, {}}}, .cores = {1, 4}, .slots = {0, 40, 3}};
  const auto trials = launch({"part"}, [&](Trial& trial) {
    trial.recording = record_addresses(trial.kernel());
    trial.recording.scope = scope;
    trial.launching.shape = {{21, 3, 1}, {40, 1, 1}};
    trial.launching.control.sample_limit = UINT32_MAX / 3;
    trial.launching.n = UINT32_MAX;
    for (const Block& block : trial.kernel().blocks) {
      trial.counters.push_back(
          {isa::Site::block, block.id, isa::Unit::lanes, block.id % 3 * 2.0, true});
    }
    trial.counters.push_back({isa::Site::entry, 0, isa::Unit::warps});
  });
  const Trial& trial = trials[0];
  std::vector<Step> steps = trial.original.steps;
  std::erase_if(steps, [&](const Step& step) {
    const Place& place = step.place;
    return !scope.groups[0].has(place.group % 21) || !scope.groups[1].has(place.group / 21) ||
           !scope.cores.has(place.core) || !scope.slots.has(place.slot);
  });
  const Kernel& kernel = trial.kernel();
  for (const Block& block : kernel.blocks) {
    EXPECT_EQ(trial.twin.counters[block.id],
              sum_over(steps, kernel.instructions[block.first], active));
  }
  EXPECT_EQ(trial.twin.counters.back(), sum_over(steps, kernel.instructions[0], one));
  const auto unsampled = std::erase_if(
      steps, [&](const Step& step) { return !trial.twin.control.samples(step.place.group); });
  EXPECT_GT(unsampled, 0);
  EXPECT_FALSE(steps.empty());
  expect_same(trial.seen(), expected_records(kernel, trial.recording, trial.program, steps));
}

TEST_P(EachGeneration, CountsTheWarpsThatABranchSplits) {
  const auto trials = launch({"part", "part"}, [frequency = 0.0](Trial& trial) mutable {
    for (const Instruction& each : trial.kernel().instructions) {
      if (each.op_class != OpClass::control || !each.guard) continue;
      trial.counters.push_back({isa::Site::condition, each.id, isa::Unit::splits, frequency, true});
    }
    frequency = 1;  // The first twin counts in memory, the second in registers.
  });
  for (const Trial& trial : trials) {
    for (std::size_t index = 0; index < trial.counters.size(); ++index) {
      const Instruction& branch = trial.kernel().instructions[trial.counters[index].id];
      EXPECT_EQ(trial.twin.counters[index],
                sum_over(trial.original.steps, branch, [](const Step& step) {
                  return step.enabled != 0 && step.enabled != step.active ? 1 : 0;
                }));
    }
    EXPECT_GE(trial.counters.size(), 2);
  }
}

// These have their sums in lane registers, in uniform ones and in memory, in turn.
Counter span(isa::Site site, std::uint32_t id, std::size_t trial) {
  return {site, id, isa::Unit::cycles, trial % 3 == 2 ? 0.0 : 1.0, trial % 3 == 0};
}

TEST_P(EachGeneration, ATimedLoadTakesItsLatencyWithoutTheProbes) {
  const auto trials = launch({"part", "part", "crowd"}, [number = 0](Trial& trial) mutable {
    for (const Instruction& each : trial.kernel().instructions) {
      if (each.opcode == "LDG")
        trial.counters.push_back(span(isa::Site::instruction, each.id, number));
    }
    ++number;
  });
  for (const Trial& trial : trials) {
    for (std::size_t index = 0; index < trial.counters.size(); ++index) {
      const Instruction& load = trial.kernel().instructions[trial.counters[index].id];
      const auto cycles = static_cast<std::int64_t>(trial.twin.counters[index]);
      const auto lanes = static_cast<double>(sum_over(trial.original.steps, load, enabled));
      EXPECT_NEAR(static_cast<double>(cycles) / lanes, kGlobalLatency, 20)
          << trial.kernel().name << ": " << load.text;
    }
  }
}

TEST_P(EachGeneration, TimedBlocksAddUpToTheOriginalsTime) {
  const auto trials =
      launch({"share", "share", "crowd", "scale", "crowd"}, [number = 0](Trial& trial) mutable {
        trial.launching.n = 80;
        for (const Block& block : trial.kernel().blocks) {
          trial.counters.push_back(span(isa::Site::block, block.id, number));
        }
        ++number;
      });
  for (const Trial& trial : trials) {
    std::uint64_t expected = 0;
    for (const Step& step : trial.original.steps) {
      if (step.index == 0) expected -= step.clock * active(step);
      if (trial.program.statements[step.index].opcode == "EXIT")
        expected += step.clock * enabled(step);
    }
    const std::uint64_t found =
        std::accumulate(trial.twin.counters.begin(), trial.twin.counters.end(), std::uint64_t{0});
    EXPECT_THAT(found, AllOf(Ge(expected * 8 / 10), Le(expected * 11 / 10))) << trial.kernel().name;
  }
}

INSTANTIATE_TEST_SUITE_P(Sass, EachGeneration, testing::Values(75, 86, 90, 120),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpglass::sass::emulator
