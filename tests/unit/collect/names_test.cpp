
#include <gmock/gmock.h>

#include <sstream>

#include "analysis/timeline.h"
#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "report/json.h"
#include "report/text.h"
#include "unit/collect/synthetic_run.h"

namespace warpglass::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using wire::RangeKind;
using namespace std::string_view_literals;

constexpr std::uint32_t kMain = FakeSpool::kThread;
constexpr std::uint32_t kOther = 8;

std::string text_of(const analysis::Summary& summary, std::size_t width = 100, bool all = false) {
  std::ostringstream out;
  report::write_text(out, summary, {.width = width}, all);
  return out.str();
}

void add_range(FakeSpool& spool, std::string_view name, std::uint64_t start,
               std::optional<std::uint64_t> end, RangeKind kind = RangeKind::thread,
               std::uint32_t thread = kMain) {
  static std::uint64_t id = 0;
  // An end may come first, in the chunk of another thread.
  if (++id; end) spool.add(wire::RangeEndRecord{id, kZero + *end});
  spool.add(wire::RangeRecord{id, kZero + start, spool.name(name), 0, thread, kind});
}

std::uint32_t add_site(FakeSpool& spool, std::string_view file, std::uint32_t line,
                       std::uint32_t thread = kMain) {
  static std::uint32_t id = 1'000'000;
  spool.add(wire::PythonSiteRecord{++id, thread, {spool.name(file), spool.name("f"), line}});
  return id;
}

// "depth name count launches time"
std::vector<std::string> ranges_of(const analysis::Summary& summary) {
  std::vector<std::string> rows;
  for (const analysis::RangeSummary& each : summary.ranges) {
    std::ostringstream row;
    row << each.depth << ' ' << each.name << ' ' << each.count << ' ' << each.share.launches << ' '
        << each.share.time_ns.value_or(-1);
    rows.push_back(row.str());
  }
  return rows;
}

TEST(Ranges, HoldLaunchesByTheirCallsAndPriceThemAsKernelsDo) {
  SyntheticRun run;
  FakeSpool& spool = run.process();
  const auto kernel = spool.kernel("k");
  for (const std::uint64_t step : {1000, 2000}) {
    add_range(spool, "step", step, step + 900);
    add_range(spool, "inner", step + 200, step + 500);
    spool.launch({kernel, step + 100, 50'000 + step, 10});
    spool.launch({kernel, step + 300, 60'000 + step, step == 1000 ? 777 : 10, 64, step == 1000});
  }
  add_range(spool, "elsewhere", 0, 9000, RangeKind::thread, kOther);
  add_range(spool, "mark", 1250, std::nullopt, RangeKind::mark);
  spool.launch({kernel, 5000, 70'000, 10});
  FakeSpool& second_pass = run.process(2);
  add_range(second_pass, "step", 1000, 1900);
  second_pass.launch({second_pass.kernel("k"), 1100, 2000, 10});

  const analysis::Summary summary = run.summarize();
  EXPECT_THAT(ranges_of(summary),
              ElementsAre("0 step 2 4 40", "1 inner 2 2 20", "0 elsewhere 1 0 -1"));
  EXPECT_EQ(summary.ranges[0].host_ns, 1800);
  EXPECT_EQ(summary.ranges[1].share.time_basis, analysis::TimeBasis::modelled);
  EXPECT_THAT(text_of(summary), ContainsRegex("\n    inner +2 +600 ns +2 +20 ns +40%  k\n"));
  EXPECT_THAT(ranges_of(analysis::summarize({run.files()[0], run.files()[0]})),
              ElementsAre("0 step 4 8 80", "1 inner 4 4 40", "0 elsewhere 2 0 -1"));
}

TEST(Ranges, ThatOverlapShareTheirLaunches) {
  SyntheticRun run;
  FakeSpool& spool = run.process();
  add_range(spool, "a", 100, 500, RangeKind::process, kOther);
  add_range(spool, "b", 300, 900, RangeKind::process, kOther);
  add_range(spool, "in both", 350, 450);
  for (const std::uint64_t call : {200, 400, 600, 700}) {
    spool.launch({spool.kernel("k"), call, 1000 + call, 1});
  }
  EXPECT_THAT(ranges_of(run.summarize()), ElementsAre("0 b 1 3 3", "1 in both 1 1 1", "0 a 1 2 2"));
}

TEST(Ranges, ThatAreNeverClosedEndWithTheProcessAndNestOnlySoFar) {
  SyntheticRun run;
  FakeSpool& spool = run.process();
  for (std::uint64_t i = 0; i < 2000; ++i) add_range(spool, "leak", i, std::nullopt);
  spool.add(wire::RangeRecord{9'000'000, 1});
  spool.launch({spool.kernel("k"), 5000, 6000, 1});
  const analysis::Summary summary = run.summarize();
  ASSERT_EQ(summary.ranges.size(), 64);
  EXPECT_EQ(ranges_of(summary).back(), "63 leak 1937 1 1");
  EXPECT_EQ(summary.ranges[0].host_ns, 100 * kSecond);
  EXPECT_EQ(summary.ranges[0].unclosed, 1);
  EXPECT_EQ(notice_count(summary, "damaged_spool"), 1);
}

TEST(Origins, GiveBackwardKernelsTheForwardLineAndItsThreadsRanges) {
  SyntheticRun run;
  const std::string script = run.folder().path() / "train.py";
  base::write_file(script, "import torch\n  y = model(x)\n");
  FakeSpool& spool = run.process();
  add_range(spool, "backward", 1000, 2000, RangeKind::thread, kOther);
  spool.add(wire::OverheadRecord{kZero + 1100, kZero + 1200, kMain});
  spool.add(wire::OverheadRecord{kZero + 1500, kZero + 1800, 99});
  const auto site = add_site(spool, script, 2, kOther);
  const auto gemm = spool.kernel("gemm");
  spool.add(wire::OriginRecord{spool.launch({gemm, 100, 5000, 10}),
                               spool.name("aten::linear\0aten::addmm"sv), site});
  spool.add(wire::OriginRecord{spool.launch({gemm, 1100, 6000, 30}),
                               spool.name("AddmmBackward0\0aten::mm"sv), 0, site, kMain});
  spool.add(wire::OriginRecord{spool.launch({spool.kernel("add"), 1300, 7000, 10}),
                               spool.name("torch::autograd::AccumulateGrad\0aten::add_"sv), 0, 0,
                               1});
  const analysis::Summary summary = run.summarize();
  EXPECT_THAT(text_of(summary), HasSubstr(R"(
Kernels  launches  total  share  operator                line
  gemm          2  40 ns    80%  AddmmBackward0 > mm +1  train.py:2
  add           1  10 ns    20%  AccumulateGrad > add_

Ranges      count  on host  launches  on device  share  kernels
  backward      1   900 ns         2      40 ns    80%  gemm +1

Python lines  launches  total  share  source
  train.py:2         2  40 ns    80%  y = model(x)
)"));
  EXPECT_EQ(summary.python_lines.at(0).backward.time_ns, 30);
  std::ostringstream timeline;
  report::write_timeline(timeline, run.files());
  EXPECT_THAT(timeline.str(), HasSubstr("by AddmmBackward0 > mm, at train.py:2, in backward\n"));
}

TEST(Origins, ACrowdedRunWithHostileNamesStaysReadable) {
  const std::string hostile = "\x1b[2J\"\n\xff</script>" + std::string(1000, '<');
  SyntheticRun run;
  run.add_twin(5, loop_kernel());
  FakeSpool& spool = run.process();
  for (std::uint32_t i = 0; i < 80; ++i) {
    const std::string name = hostile + std::to_string(i);
    const std::uint64_t time = std::uint64_t{1000} * i;
    const auto kernel = spool.kernel(name);
    add_range(spool, name, time, time + 500);
    const auto call = spool.launch({kernel, time + 1, time + 200, i < 60 ? 100 : 50, 64, i < 60});
    spool.add(wire::OriginRecord{call, spool.name(name), add_site(spool, name, i)});
    if (i < 60) spool.counts(call, 5, {640});
    if (i >= 60) spool.add(wire::SkipRecord{kernel, spool.name(i < 65 ? "rare" : "common")});
  }
  const analysis::Summary summary = run.summarize();
  std::ostringstream others;
  report::write_json(others, summary);
  EXPECT_THAT(others.str(), HasSubstr(R"("kernel_share": 0.75,)"));
  report::write_timeline(others, run.files());
  for (const std::size_t width : {60, 80, 100, 160}) {
    const std::string text = text_of(summary, width);
    EXPECT_LE(std::count(text.begin(), text.end(), '\n'), 40) << text;
    EXPECT_THAT(text, HasSubstr("counted: 60 of 80 kernels (75%), 86% of their device time"));
    for (const auto line : base::split(text, '\n')) EXPECT_LE(line.size(), width) << line;
    others << text;
  }
  EXPECT_THAT(text_of(summary), ContainsRegex("and 14 more .11% of the time.: common\n.*\n.*rare"));
  const std::string all = others.str() + text_of(summary, 100, true);
  EXPECT_TRUE(std::all_of(all.begin(), all.end(),
                          [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
}

TEST(Origins, AreMissingFromOlderResultsWhichStillOpen) {
  SyntheticRun run;
  FakeSpool& spool = run.process();
  spool.launch({spool.kernel("k"), 0, 1000, 10});
  run.summarize();
  store::Database(run.folder().result(), store::Database::Mode::write, "", "").execute(R"(
      DROP TABLE ranges; DROP TABLE range_names; DROP TABLE scopes; DROP TABLE origins;
      DROP TABLE python_lines; ALTER TABLE commands RENAME TO newer;
      CREATE TABLE commands AS SELECT process, call, queue, kind, kernel, shape, instrumented, bytes,
        state, status, start_ns, duration_ns FROM newer)");
  const store::Reader older(run.folder().result());
  EXPECT_EQ(analysis::summarize({{"", &older}}).kernels.at(0).time_ns, 10);
  std::vector<std::string> events;
  analysis::for_each_event({{"", &older}},
                           [&](const auto& each) { events.emplace_back(each.name); });
  EXPECT_THAT(events, ElementsAre("launch", "k"));
}

// loop_kernel() without lines, and with 200 multiply-adds in its loop.
Kernel long_loop() {
  Kernel model = loop_kernel();
  model.instructions.insert(model.instructions.begin() + 1, 199, model.instructions[1]);
  model.blocks = {{0, 0, 0, kMain}, {1, 0, 1, 201}, {2, 0, 202, 1}};
  for (InstructionId id = 0; id < model.instructions.size(); ++id) {
    model.instructions[id].id = id;
    model.instructions[id].address = std::uint64_t{16} * id;
    model.instructions[id].inline_stack.clear();
  }
  return model;
}

TEST(Listing, IsFoldedByDefaultAndWholeOnRequest) {
  SyntheticRun run;
  run.add_twin(5, long_loop());
  FakeSpool& spool = run.process();
  spool.counts(spool.launch({spool.kernel("_Z4loopPf"), 0, 1000, 9000, 64, true}), 5, {640});
  const analysis::Summary summary = run.summarize();
  const std::string text = text_of(summary);
  EXPECT_THAT(text, ContainsRegex("640  >99% #+  loop of 201 instructions\n"
                                  "  0x0010 +640  >99% #+  \\| FFMA R0\n"));
  EXPECT_THAT(text, HasSubstr("| (193 more: 192 FFMA, 1 BRA)"));
  EXPECT_THAT(text, Not(HasSubstr("STG")));

  std::ostringstream whole;
  report::write_kernels(whole, summary, {}, "loop");
  EXPECT_THAT(whole.str(), ContainsRegex("0x0c90 +640 +\\| BRA R0\n  0x0ca0 +64 +<1% +STG R0\n"));
  EXPECT_THAT(whole.str(), Not(HasSubstr("more:")));
  EXPECT_THROW(report::write_kernels(whole, summary, {}, "other"), base::Error);
}

TEST(Names, OfGenericKernelsKeepTheirOperation) {
  const std::string copy =
      "void at::native::elementwise_kernel<128, 4, at::native::gpu_kernel_impl_nocast<at::native::"
      "direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#3}::operator()() const>(at::"
      "TensorIteratorBase&)::{lambda(int)#1}>(int)";
  EXPECT_EQ(base::short_name(copy, 40), "elementwise_kernel<direct_copy>");
  EXPECT_EQ(base::short_name(copy, 25), "elementwise<direct_copy>");
  EXPECT_EQ(base::short_name("triton_poi_fused_mul_sin_0", 20), "triton<mul_sin_0>");
  EXPECT_TRUE(base::answers_to(copy, "elementwise<direct_copy>"));
  EXPECT_FALSE(base::answers_to(copy, "elementwise<add>"));
  EXPECT_EQ(base::short_name("void at::native::vectorized_elementwise_kernel<4, at::native::"
                             "AUnaryFunctor<float, at::native::MulFunctor<float> > >(int)",
                             30),
            "elementwise<Mul>");
}

}  // namespace
}  // namespace warpglass::testing
