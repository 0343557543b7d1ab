#include <gmock/gmock.h>

#include <sstream>

#include "report/text.h"
#include "store/activities.h"
#include "unit/offload/script.h"

namespace warpglass::testing {
namespace {

using namespace analysis;
using store::CallKind;
using store::CommandKind;
using Time = Script::Time;

// Those that are not zero, in microseconds.
std::string phases_of(const Times& times) {
  std::string text;
  for (std::size_t i = 0; i < kPhases; ++i) {
    if (times.phases[i] == 0) continue;
    text.append(text.empty() ? "" : ", ").append(name_of(static_cast<Phase>(i))).append(" ");
    text.append(std::to_string(times.phases[i] / kMicrosecond));
  }
  return text;
}

std::string bound_of(const Times& times) {
  const std::optional<Verdict> verdict = verdict_of(times);
  if (!verdict) return "none";
  return std::string(name_of(verdict->bound)).append(verdict->is_doubtful ? "?" : "");
}

// With what each would save, in microseconds.
std::string advice_of(const Diagnosis& diagnosis) {
  std::string text;
  for (const Finding& finding : diagnosis.advice) {
    text.append(text.empty() ? "" : ", ").append(finding.rule).append(" ");
    text.append(std::to_string(finding.saving_ns / kMicrosecond));
  }
  return text;
}

std::string text_of(const Script& script, bool all = false) {
  std::ostringstream out;
  report::write_text(out, script.summary, {.width = 80}, all, &script.diagnosis);
  return out.str();
}

void expect_text(const Script& script, const std::string& part, bool all = false) {
  const std::string text = text_of(script, all);
  EXPECT_NE(text.find(part), std::string::npos) << text;
}

TEST(Offload, GivesEachInstantToOnePhase) {
  Script script;
  script.call(CallKind::compile, 100, 400);
  script.copy({500, 510, 90}, 1000);
  script.launch({505, 650, 100});  // The first: the driver loads it.
  script.launch({800, 820, 400});
  script.copy({801, 1120, 130}, 3000, CommandKind::copy_to_host);
  script.wait(802, 1255);
  const Offload& offload = script.finish(2000).offload;

  EXPECT_EQ(phases_of(offload.times),
            "kernels 500, copies 120, copy_delay 15, launch_delay 20, host 50, start_up 200, "
            "compile 350, shut_down 745");
  EXPECT_EQ(bound_of(offload.times), "device");
  EXPECT_EQ(offload.times.program_ns(), 2'000'000);
  EXPECT_EQ(offload.times.busy_ns(), script.summary.devices.at(0).busy_ns);
  EXPECT_EQ(offload.times.idle_ns(), 85'000);
  EXPECT_EQ(offload.times.overlap_ns, 100'000);
  EXPECT_EQ(offload.times.waiting_ns, 453'000);
  const KernelOffload& kernel = offload.kernels.at(0);
  EXPECT_EQ(kernel.to_device.bytes, 1000);
  EXPECT_EQ(kernel.to_host.time_ns, 130'000);
  EXPECT_EQ(kernel.queue_delay_ns, 95'000 + 20'000);
  expect_text(script, R"(
Verdict: bound by the device (running kernels)
  steady state 705 us: kernels 71%, copies 19%, host 7%, launching 3%
  most of the run is outside it: start-up 200 us, compiling 350 us, shut-down
  745 us
  No advice on launches, copies or waits. Kernel code is not checked.
)");
  expect_text(script, "k1             500 us   220 us  1.00 kB  3.00 kB  57.5 us", true);
}

TEST(Offload, WarpglassNeverCountsAgainstTheProgram) {
  Script script;
  script.copy({0, 0, 300}, 1'000'000);
  script.overhead(300, 50'000);
  script.launch({50'000, 50'500, 9000}, true);
  script.wait(50'001, 60'000);
  script.launch({60'000, 60'000, 100});
  script.process = 3;
  script.launch({70'000, 70'000, 99'000}, true);
  const Times& times = script.finish(60'100).offload.times;
  EXPECT_EQ(phases_of(times), "kernels 200, copies 300, warpglass 59600");
  EXPECT_EQ(bound_of(times), "transfer");
  EXPECT_EQ(times.waiting_ns, 100'000);
}

TEST(Offload, AVerdictThatRestsOnATwinsTimeIsInDoubt) {
  for (const Time twin : {100, 900}) {
    Script script;
    script.copy({0, 0, 300}, 1'000'000);
    script.launch({300, 300, twin}, true);
    EXPECT_EQ(bound_of(script.finish(2000).offload.times), twin == 100 ? "transfer" : "device?");
    EXPECT_EQ(text_of(script).find("In doubt") != std::string::npos, twin == 900);
  }
}

TEST(Offload, AFewEarlyLaunchesDoNotEndStartUp) {
  for (const Time first : {100, 5000}) {
    Script script;
    script.launch({0, 0, first});
    for (Time at = 100'000; at < 130'000; at += 100) script.launch({at, at, 100});
    const Times& times = script.finish(130'000).offload.times;
    EXPECT_EQ(phases_of(times),
              first == 100 ? "kernels 30100, start_up 99900" : "kernels 35000, host 95000");
  }
}

TEST(Offload, AHostThatNeverWaitsIsTheBound) {
  for (const bool waits : {false, true}) {
    Script script;
    for (Time at = 0; at < 5000; at += 1000) {
      script.launch({at, at, 700});
      if (waits) script.wait(at + 1, at + 700);
    }
    EXPECT_EQ(bound_of(script.finish(5000).offload.times), waits ? "device" : "host");
  }
}

TEST(Offload, ACommandThatTheHostHoldsBackIsNoLaunchDelay) {
  Script script;
  script.launch({0, 0, 100});
  script.launch({100, 9000, 100});
  EXPECT_EQ(phases_of(script.finish(9100).offload.times),
            "kernels 200, launch_delay 1001, host 7899");
}

TEST(Offload, LeavesOutWhatWasNotRecorded) {
  Script script;
  script.writer.add(store::Span{store::SpanKind::window, {}, {}, 1'000'000, 2'000'000});
  script.writer.add(store::Span{store::SpanKind::window, {}, {}, 8'000'000, 9'000'000});
  script.launch({1000, 1000, 900});
  script.launch({8000, 8000, 500});
  script.launch({8001});  // It hangs.
  script.wait(8002, 9000);
  EXPECT_EQ(phases_of(script.finish(20'000).offload.times),
            "kernels 1400, host 100, unknown 18500");
}

TEST(Offload, HasNoVerdictWithoutTimedWork) {
  Script script;
  script.launch({10});
  EXPECT_EQ(bound_of(script.finish(100).offload.times), "none");
  EXPECT_EQ(text_of(script, true).find("Verdict"), std::string::npos);
}

TEST(Offload, JudgesEachDeviceOnItsOwnAndAddsUpRuns) {
  Script script;
  script.launch({0, 0, 1000});
  script.wait(1, 1000);
  script.process = 2;
  script.copy({100, 100, 200}, 1'000'000);
  script.copy({400, 400, 200}, 1'000'000);
  const Offload& offload = script.finish(1000).offload;
  EXPECT_EQ(phases_of(offload.times), "kernels 1000");
  ASSERT_EQ(offload.devices.size(), 2);
  EXPECT_EQ(phases_of(offload.devices[0].times), "kernels 1000");
  EXPECT_EQ(phases_of(offload.devices[1].times),
            "copies 400, host 100, start_up 100, shut_down 400");

  const std::vector twice{script.files[0], script.files[0]};
  const Offload both = analyze_offload(twice, summarize(twice));
  EXPECT_EQ(phases_of(both.times), "kernels 2000");
  EXPECT_EQ(both.devices.at(3).device, 4);
}

TEST(Activities, ComeInOrderHoweverTheyAreStored) {
  constexpr Time kTurns = 3000;
  Script script;
  for (Time turn = 0; turn < kTurns; ++turn) script.launch({turn * 3, 50'000 - turn, 1});
  for (Time turn = kTurns; turn-- > 0;) script.wait(turn * 3 + 1, turn * 3 + 2);
  for (Time turn = 0; turn < kTurns; ++turn) script.launch({turn * 7 % kTurns * 3 + 2});
  script.finish(50'001);
  Time visited = 0;
  Time in_place = 0;
  store::visit_activities(*script.files[0].reader, [&](const store::Activity& each) {
    if (each.call_start_ns == visited++ * kMicrosecond) ++in_place;
  });
  EXPECT_EQ(visited, 3 * kTurns);
  EXPECT_EQ(in_place, visited);
}

TEST(Advice, TinyLaunchesNameTheirKernelAndLine) {
  Script script;
  script.writer.add(store::PythonLine{1, "/src/train.py", 12, "step"});
  script.writer.add(store::Origin{1, "aten::add", false, 1});
  script.origin = 1;
  script.launch({1000, 1000, 4});
  // Each turn: 2 of the host, 4 of delay and 4 of running, of which 2 are taken as fixed.
  for (Time at = 1006; at < 3000; at += 10) script.launch({at, at + 4, 4});
  const Diagnosis& diagnosis = script.finish(4000);
  EXPECT_EQ(bound_of(diagnosis.offload.times), "launch");
  ASSERT_EQ(advice_of(diagnosis), "tiny_launches 1600");
  EXPECT_DOUBLE_EQ(diagnosis.advice[0].speedup, 4000.0 / (4000 - 1600));
  EXPECT_DOUBLE_EQ(diagnosis.advice[0].steady_speedup, 2002.0 / (2002 - 1600));
  expect_text(script, R"(
Advice  gains are estimates
  1. Many tiny launches: about 1.7x faster if fixed (steady state 5.0x)
     201 tiny launches ran for 804 us in all, and the device sat idle for 1.20
     ms around them.
     Kernel: k1
     Line: train.py:12
     Fix: Do more in each launch)");
}

TEST(Advice, SmallCopiesNeedToBeManyAndToMatter) {
  const auto advice = [](Time copies, Time kernel) {
    Script script;
    for (Time i = 0; i < copies; ++i) script.copy({i * 10, i * 10 + 8, 2}, 1000);
    script.launch({copies * 10, copies * 10, kernel});
    return advice_of(script.finish(copies * 10 + kernel));
  };
  EXPECT_EQ(advice(100, 1000), "small_copies 990");
  EXPECT_EQ(advice(99, 1000), "");
  EXPECT_EQ(advice(100, 100'000), "");
}

// Ten uploads of 2 MB and 400 us, and as many launches.
std::string advice_on_uploads(Script& script, Time launch_at) {
  for (Time at = 0; at < 10'000; at += 1000) {
    script.copy({at, at, 400}, 2'000'000);
    script.launch({at + 1, at + launch_at, 1000 - launch_at});
  }
  return advice_of(script.finish(10'000));
}

TEST(Advice, CopiesCountOnlyWhereNoKernelHidesThem) {
  Script in_turn;
  EXPECT_EQ(advice_on_uploads(in_turn, 400), "repeated_copies 3600, pageable_copies 2000");
  Script overlapped;
  EXPECT_EQ(advice_on_uploads(overlapped, 1), "");
}

TEST(Advice, CopiesArePageableOnlyIfNoPinnedMemoryCouldHoldThem) {
  const auto is_pageable = [](const char* api, const char* call, std::uint64_t bytes) {
    Script script(api);
    script.call(CallKind::allocate, 0, 0, call, bytes);
    return advice_on_uploads(script, 400).find("pageable") != std::string::npos;
  };
  EXPECT_TRUE(is_pageable("cuda", "cudaHostAlloc", 4));
  EXPECT_TRUE(is_pageable("cuda", "cudaMalloc", 2'000'000));
  EXPECT_FALSE(is_pageable("cuda", "cudaMallocHost", 2'000'000));
  EXPECT_FALSE(is_pageable("cuda", "cudaHostRegister", 0));
  EXPECT_FALSE(is_pageable("opencl", "clCreateBuffer", 2'000'000));
}

TEST(Advice, AWaitIsNeedlessUnlessAResultIsRead) {
  const auto advice = [](Time kernel, bool reads) {
    Script script;
    for (Time at = 0; at <= 10'000; at += 1000) {
      script.launch({at, at, kernel});
      script.wait(at + 1, at + kernel);
      if (reads) script.copy({at + kernel, at + kernel, 1}, 4, CommandKind::copy_to_host);
    }
    return advice_of(script.finish(11'000));
  };
  EXPECT_EQ(advice(700, false), "needless_waits 3000");  // All of the host's time could overlap.
  EXPECT_EQ(advice(201, false), "needless_waits 2000");  // Only as much as it waited.
  EXPECT_EQ(advice(700, true), "");
}

TEST(Advice, AllocationIsInALoopOnlyIfSizesRepeat) {
  for (const std::uint64_t growth : {0, 1}) {
    Script script;
    for (Time turn = 0; turn <= 10; ++turn) {
      script.call(CallKind::allocate, turn * 1000, turn * 1000 + 300, "cudaMalloc",
                  4096 + growth * turn);
      script.launch({turn * 1000 + 400, turn * 1000 + 400, 600});
    }
    EXPECT_EQ(advice_of(script.finish(11'000)), growth == 0 ? "allocation_in_loop 3000" : "");
  }
}

TEST(Advice, CompilingInALoopIsTheHostsSteadyWork) {
  for (const Time repeats : {9, 10}) {
    Script script("opencl");
    for (Time at = 0; at <= repeats * 1000; at += 1000) {
      script.call(CallKind::compile, at, at + 900);
      script.launch({at + 900, at + 900, 100});
    }
    const Diagnosis& diagnosis = script.finish(repeats * 1000 + 1000);
    EXPECT_EQ(advice_of(diagnosis), repeats == 10 ? "compilation_in_loop 9000" : "");
    EXPECT_EQ(phases_of(diagnosis.offload.times), repeats == 10
                                                      ? "kernels 1100, host 9000, compile 900"
                                                      : "kernels 1000, compile 9000");
  }
}

}  // namespace
}  // namespace warpglass::testing
