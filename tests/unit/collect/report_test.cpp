#include <gmock/gmock.h>

#include <sstream>

#include "base/names.h"
#include "base/text.h"
#include "report/json.h"
#include "report/text.h"
#include "report/units.h"
#include "unit/collect/synthetic_run.h"

namespace warpglass::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string text_of(const analysis::Summary& summary, const report::Terminal& terminal = {},
                    bool all = false) {
  std::ostringstream out;
  report::write_text(out, summary, terminal, all);
  return out.str();
}

analysis::Summary one_kernel(const std::string& name, const Kernel& model) {
  SyntheticRun run;
  run.add_twin(5, model);
  FakeSpool& spool = run.process();
  const auto kernel = spool.kernel(name);
  spool.counts(spool.launch({kernel, 0, 1000, 9000, 64, true}), 5, {640});
  spool.launch({kernel, 0, 20000, 1500});
  spool.copy(wire::CommandKind::copy_to_device, 4'000'000, 30000, 200'000);
  return run.summarize();
}

TEST(Text, ReadsLikeThis) {
  EXPECT_EQ(text_of(one_kernel("_Z4loopPf", loop_kernel())), R"(./app
  ran for 100 s
  Fake GPU (CUDA) was busy for 203 us

Kernels  launches    total   median      p95  share
  loop          2  3.00 us  1.50 us  1.50 us  100% ############
  counted: 1 of 1 kernel (100%), 100% of their device time

Copies            count     size   total      speed
  host to device      1  4.00 MB  200 us  20.0 GB/s

Slowest API calls  count   total  longest
  launch               2  200 ns   100 ns
  copy                 1    0 ns     0 ns

loop  exact counts for 1 of 2 launches (native sm_90 code)
  1,408 instructions, 1,280 FLOPs, global loads 512 B, stores 256 B
  line       times run^  instructions  source
  loop.cu:1          64    5% #        x = in[i];
  loop.cu:2         640   45% #####    for (...)
  loop.cu:3         640   45% #####    x = x * a + b;
  loop.cu:4          64    5% #        out[i] = x;
  ^ as compiled: one run of an unrolled loop covers several iterations

Counted launches take longer, which can sway a self-tuning program.
More: warpglass report a.wg [--all | --kernel NAME | --timeline | --format json]
)");
}

TEST(Text, StatesHowCountingCanChangeAProgramOnlyWhereItCounted) {
  for (const bool counted : {false, true}) {
    SyntheticRun run;
    Kernel model = loop_kernel();
    model.level = Level::portable;
    run.add_twin(5, model);
    FakeSpool& spool = run.process();
    spool.header.api = wire::Api::opencl;
    const auto launch = spool.launch({spool.kernel("k"), 0, 1000, 9000, 64, counted});
    if (counted) spool.counts(launch, 5, {640});
    const analysis::Summary summary = run.summarize();
    std::ostringstream json;
    report::write_json(json, summary);
    for (const std::string& text : {text_of(summary), text_of(summary, {}, true), json.str()}) {
      EXPECT_EQ(base::contains(text, "take longer"), counted) << text;
      EXPECT_EQ(base::contains(text, "may round differently"), counted) << text;
      EXPECT_THAT(text, Not(HasSubstr("unrolled")));
    }
  }
}

TEST(Text, WaitsThatOutlastTheRunAreNoPartOfIt) {
  SyntheticRun run;
  FakeSpool& spool = run.process();
  spool.add(wire::OverheadRecord{kZero, kZero + 60 * kSecond, 1});
  spool.add(wire::OverheadRecord{kZero, kZero + 60 * kSecond, 2});
  EXPECT_THAT(text_of(run.summarize()), HasSubstr("100 s; its threads together spent 120 s"));
}

TEST(Text, ANarrowPageKeepsTheSource) {
  Kernel model = loop_kernel();
  model.files.at(0).path = "a_rather_long_file_name.cu";
  EXPECT_THAT(text_of(one_kernel("loop", model), {.width = 60}), HasSubstr("x = x * a + b;"));
}

TEST(Text, WithoutLineTablesShowsInstructions) {
  Kernel model = loop_kernel();
  for (Instruction& instruction : model.instructions) instruction.inline_stack.clear();
  const std::string text = text_of(one_kernel("loop", model));
  EXPECT_THAT(text, ::testing::ContainsRegex("0x0010 +640 +91% #+ +\\| FFMA R0"));
  EXPECT_THAT(text, HasSubstr("-lineinfo"));
}

TEST(Text, ACrowdedRunFitsTheScreenAndAllShowsTheRest) {
  SyntheticRun run;
  run.add_twin(5, loop_kernel());
  FakeSpool& spool = run.process();
  for (std::uint64_t i = 0; i < 60; ++i) {
    const auto kernel = spool.kernel("kernel_" + std::to_string(i) + std::string(i, 'w'));
    const auto call = spool.launch({kernel, 0, 1000, 1000 - i, 64, i % 2 == 0});
    if (i % 2 == 0) spool.counts(call, 5, {640});
    if (i % 2 == 1) spool.add(wire::SkipRecord{kernel, spool.name(std::string(200 + i, 'r'))});
    spool.copy(static_cast<wire::CommandKind>(1 + i % 8), 100, 2000, 10);
  }
  const analysis::Summary summary = run.summarize();
  for (const std::size_t width : {60, 80, 100, 160}) {
    const std::string text = text_of(summary, {.width = width, .unicode = true});
    EXPECT_LE(std::count(text.begin(), text.end(), '\n'), 40) << text;
    for (const auto line : base::split(text, '\n'))
      EXPECT_LE(report::width_of(line), width) << line;
    EXPECT_THAT(text, HasSubstr("more kernels"));
    EXPECT_THAT(text, HasSubstr("more notes"));
    EXPECT_THAT(text, Not(HasSubstr("kernel_59")));
    EXPECT_THAT(text_of(summary, {.width = width}, true), HasSubstr("kernel_59"));
  }
}

TEST(Text, HostileNamesAndSourcesStayText) {
  const std::string hostile = "\x1b[2J\"\n\r\xff\xc2\x9b</script>" + std::string(10000, '<');
  Kernel model = loop_kernel();
  model.files = {{hostile, "\x1b]0;title\x07\n\xfe\n" + hostile}};
  const analysis::Summary summary = one_kernel(hostile, model);
  std::ostringstream json;
  report::write_json(json, summary);
  for (const std::string& text : {text_of(summary), text_of(summary, {}, true), json.str()}) {
    EXPECT_TRUE(std::all_of(text.begin(), text.end(),
                            [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  }
  EXPECT_THAT(text_of(summary), HasSubstr(R"(\x1b[2J"\n\x0d\xff\xc2\x9b</script>)"));
  EXPECT_THAT(json.str(), HasSubstr(R"("\u001b[2J\"\n\r\ufffd\u009b</script><<<)"));
}

TEST(Text, WideCharactersCountAsTheTerminalDrawsThem) {
  EXPECT_EQ(report::printable("größe 核"), "größe 核");
  EXPECT_EQ(report::width_of("größe 核"), 8);
  EXPECT_EQ(report::clip_end("核核核核", 6), "核...");
  EXPECT_EQ(report::clip_start("abcdefgh", 6), "...fgh");
  EXPECT_EQ(report::printable("\u2028"), R"(\xe2\x80\xa8)");
}

TEST(Units, RoundIntoTheNextUnit) {
  EXPECT_EQ(report::format_time(999), "999 ns");
  EXPECT_EQ(report::format_time(9996), "10.0 us");
  EXPECT_EQ(report::format_time(999'600), "1.00 ms");
  EXPECT_EQ(report::format_time(4'000'000'000'000), "4000 s");
  EXPECT_EQ(report::format_bytes(16'777'216), "16.8 MB");
  EXPECT_EQ(report::format_amount(999'999), "999,999");
  EXPECT_EQ(report::format_amount(1'000'000), "1.00 M");
  EXPECT_EQ(report::format_share(0.001), "<1%");
  EXPECT_EQ(report::format_share(0.999), ">99%");
}

TEST(Names, LoseTheLeastTellingPartsFirst) {
  const std::string name =
      "void at::(anonymous namespace)::fill<4, at::Op<std::pair<int, int> > >(int, void (*)(int))";
  EXPECT_EQ(base::short_name(name, 80), "at::fill<4, at::Op<std::pair<int, int> > >");
  EXPECT_EQ(base::short_name(name, 30), "fill<4, Op<pair<int, int> > >");
  EXPECT_EQ(base::short_name(name, 20), "fill<4, Op<...> >");
  EXPECT_EQ(base::short_name(name, 10), "fill<...>");
  EXPECT_EQ(base::demangled("f"), "f");
  EXPECT_EQ(base::demangled("_Zbroken"), "_Zbroken");
}

// From DPC++ 2025.3 and clang 19.
TEST(Names, TellWhereSyclKernelsAndTargetRegionsAre) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"_ZTSN2ns5TwiceIfEE", "ns::Twice<float>"},
      {"_ZTSZ4mainEUlN4sycl3_V12idILi1EEEE_", "main::lambda1"},
      {"_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE3_clES2_EUlNS0_7nd_itemILi1EEEE_", "main::lambda5"},
      {"_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIN2ns3TagILi3EEEEE",
       "ns::Tag<3> [rounded range]"},
      {"_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ4mainEUlNS0_2idILi1EEEE_"
       "EE",
       "main::lambda1 [rounded range]"},
      {"__omp_offloading_fe00_52e003__ZN12_GLOBAL__N_15saxpyEfPKfPfi_l13",
       "saxpy [omp target, line 13]"},
      {"__omp_offloading_fe00_52e003_run_loop_l7", "run_loop [omp target, line 7]"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(base::demangled(symbol), name);
  EXPECT_THAT(base::demangled(
                  "_ZTSZZN4sycl3_V16detail16NDRangeReductionILNS1_9reduction8strategyE1EE3runINS1_9"
                  "auto_nameELi1ENS0_3ext6oneapi12experimental10propertiesINSA_6detail20properties_"
                  "type_listIJEEEEEZNS1_22reduction_parallel_forIS7_LS4_0ELi1ESF_JNS1_14reduction_i"
                  "mplIfNS0_7maximumIvEELi0ELm1ELb0EPfEEZZ4mainENKUlRNS0_7handlerEE1_clESN_EUlNS0_2"
                  "idILi1EEERT_E_EEEvSN_NS0_5rangeIXT1_EEET2_DpT3_EUlSR_DpRT0_E_SL_EEvSN_NS0_8nd_ra"
                  "ngeIXT0_EEERT1_RT3_RSW_ENKUlSR_E_clIPiEEDaSR_EUlNS0_7nd_itemILi1EEEE_"),
              ::testing::MatchesRegex(R"(main(::lambda3)? \[reduction\])"));
}

}  // namespace
}  // namespace warpglass::testing
