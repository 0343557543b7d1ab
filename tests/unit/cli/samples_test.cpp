// The sample tools, as built against the installed package, on SASS in the emulator.
#include <gmock/gmock.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "engine/frontends.h"
#include "engine/launch_reader.h"
#include "engine/plan.h"
#include "tools/registry.h"
#include "unit/sass/emulator/bench.h"

namespace warpglass {
namespace {

using sass::emulator::Bench;
using testing::ElementsAre;

std::unique_ptr<Tool> sample(const std::string& name) {
  return tools::load_library(WARPGLASS_TESTS "/samples/lib" + name + ".so")
      .make({{{"space", "global"}}});
}

// Each row as its line's text, and then its other columns.
std::vector<std::string> rows(const Kernel& kernel, const Results& results, const char* table) {
  std::vector<std::string> texts;
  if (results.find(table) == nullptr) return texts;
  const auto file = std::find_if(kernel.files.begin(), kernel.files.end(),
                                 [](const SourceFile& each) { return !each.is_system; });
  const std::string source = file->text.value();
  for (const Table::Row& row : results.find(table)->rows()) {
    std::string text(base::trim(base::split(source, '\n').at(row[1].integer().value() - 1)));
    text.resize(text.find(';') + 1);
    for (const Value& value : std::span(row).subspan(2)) {
      text += " " + (value.text() ? std::string(*value.text()) : std::to_string(*value.integer()));
    }
    texts.push_back(text);
  }
  return texts;
}

engine::Plan plan_for(const Kernel& kernel, const Probes& probes) {
  const engine::Demand demand = engine::demand_of(kernel, probes);
  return engine::plan_twin(kernel, {&demand, 1}, {});
}

Results emulate(Tool& tool, const Bench& bench, const isa::Rewriter& rewriter) {
  const Kernel& kernel = rewriter.kernel();
  Probes probes(kernel);
  tool.instrument(kernel, probes);
  const engine::Plan plan = plan_for(kernel, probes);
  const wire::TwinCode twin = rewriter.rewrite(plan.counters, plan.recording);
  const auto outcome = Bench::launch(bench.load({twin}).at(0), twin.layout);

  const engine::TwinManifest manifest{kernel, "", plan.counters, plan.recording, plan.counts_flow};
  const engine::TwinReader twin_reader(manifest, probes);
  engine::RawLaunch raw{{{10, 4, 2}, {5, 4, 2}}, outcome.counters, {}, outcome.data, 1};
  if (twin.layout.recording) raw.control = outcome.control;
  Results results;
  tool.collect(engine::LaunchReader(twin_reader, raw).launch(), results);
  return results;
}

TEST(Samples, GiveExactAnswersOnSass) {
  const Bench bench(90);
  const auto rewriter = bench.open("overflow");
  const Kernel& kernel = rewriter->kernel();
  const std::string divides = "const float inverse = __fdividef(1, in[i]);";
  const std::string multiplies = "out[i] = inverse * in[i];";

  // One of the 80 lanes divides by zero.
  const Results found = emulate(*sample("nanfinder"), bench, *rewriter);
  EXPECT_THAT(rows(kernel, found, "first"), ElementsAre(divides + " Inf 1"));
  EXPECT_THAT(rows(kernel, found, "lines"),
              ElementsAre(testing::StartsWith(divides + " Inf 1 0"), multiplies + " NaN 1 0 0"));

  const Results traffic = emulate(*sample("traffic"), bench, *rewriter);
  EXPECT_THAT(rows(kernel, traffic, "lines"),
              ElementsAre(divides + " 320 0", multiplies + " 0 320"));
}

class Listed : public Stream<Record>::Source {
 public:
  explicit Listed(std::span<const Record> records) : records_(records) {}
  const Record* next() override { return at_ < records_.size() ? &records_[at_++] : nullptr; }

 private:
  std::span<const Record> records_;
  std::size_t at_ = 0;
};

// The emulator cannot run these routines, so the records are written out.
TEST(Samples, NanfinderChargesAFallbackToItsCaller) {
  const base::TemporaryDirectory cache;
  const auto rewriter = engine::open_cuda_kernel({WARPGLASS_TESTS "/cubins/nans.cubin"}, "spoil",
                                                 {cache.path(), "1"});
  const Kernel& kernel = rewriter->kernel();
  const auto tool = sample("nanfinder");
  Probes probes(kernel);
  tool->instrument(kernel, probes);
  const engine::Plan plan = plan_for(kernel, probes);
  rewriter->rewrite(plan.counters, plan.recording);

  // The lane of 1 / sqrt(0), whose second step is in a fallback.
  const std::uint64_t infinity = 0x7f800000;
  std::vector<Record> records;
  for (const isa::RecordSite& site : plan.recording.sites) {
    const Instruction& instruction = kernel.instructions[site.id];
    const Block& block = kernel.blocks[instruction.block];
    const bool is_rare = kernel.functions[block.function].is_rare;
    const bool is_on_its_way = block.callee ||
                               (!is_rare && base::contains(instruction.text, "MUFU.RSQ")) ||
                               (is_rare && base::contains(instruction.text, "@!P0 MUFU.RCP"));
    if (!is_on_its_way) continue;
    records.push_back({.block = &block, .instruction = &instruction, .mask = 1 << 5});
    if (site.value) records.back().values = {&infinity, 1};
  }
  Results results;
  tool->collect({.kernel = &kernel,
                 .records = Stream<Record>([&] { return std::make_unique<Listed>(records); })},
                results);
  EXPECT_THAT(rows(kernel, results, "lines"), ElementsAre("float inverse = 1 / root; Inf 1 0 0"));
}

}  // namespace
}  // namespace warpglass
