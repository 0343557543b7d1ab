// A real cubin's way from the agent to its twin.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "agent/common/kernel_names.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "collect/filter.h"
#include "collect/isa_dump.h"
#include "collect/manifest_file.h"
#include "collect/tool_choice.h"
#include "collect/twin_maker.h"
#include "engine/twin.h"

namespace warpglass::collect {
namespace {

constexpr const char* kKernel = "twice";

// Its line table names twice.cu in the current folder.
std::string cubin() {
  return base::read_file(WARPGLASS_CUBIN);
}

TEST(KernelNames, KnowsWholeNamesOnly) {
  const agent::KernelNames names(cubin());
  EXPECT_TRUE(names.may_include(kKernel));
  EXPECT_FALSE(names.may_include("twic"));
  EXPECT_FALSE(names.may_include("wice"));
}

TEST(KernelNames, NeverRulesOutAKernelOfACubinThatIsCutShort) {
  const std::string whole = cubin();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    ASSERT_TRUE(agent::KernelNames(whole.substr(0, size)).may_include(kKernel)) << size;
  }
}

class TwinMaker : public testing::Test {
 protected:
  TwinMaker() { base::write_file(request_.cuda->cubin_path, cubin()); }
  ~TwinMaker() override { std::filesystem::current_path(start_); }

  // The source text in the manifest that a fresh run is left with.
  std::optional<std::string> source_of_a_run() {
    const auto folder = SpoolFolder::create(directory_.path() / std::to_string(++runs_)).value();
    const wire::TwinReply reply =
        make_twin(request_, choose_tools(find_tools({"hotspots"})), {}, folder, cache_);
    return kept_manifest(folder, reply.twin_id).kernel.files.at(0).text;
  }

  const std::filesystem::path start_ = std::filesystem::current_path();
  const base::TemporaryDirectory directory_;
  const base::Cache cache_{directory_.path() / "cache", "1"};
  wire::TwinRequest request_{
      .kernel = kKernel,
      .cuda = wire::CudaModule{directory_.path() / "a.cubin", base::digest({cubin()})}};
  int runs_ = 0;
};

TEST_F(TwinMaker, MakesADamagedListingAndTwinAgain) {
  const std::optional<std::string> source = source_of_a_run();
  std::map<std::filesystem::path, std::uintmax_t> sizes;
  for (const auto& entry : std::filesystem::directory_iterator(cache_.folder())) {
    sizes[entry] = entry.file_size();
    resize_file(entry, sizes[entry] / 2);
  }
  EXPECT_GE(sizes.size(), 3) << "the listing, the twin and the finished twin";
  EXPECT_EQ(source_of_a_run(), source);
  for (const auto& [entry, size] : sizes) EXPECT_EQ(file_size(entry), size);
}

TEST_F(TwinMaker, ACachedTwinNeedsNoCubinUnlessItsSourceHasChanged) {
  const std::filesystem::path source = "/proc/self/cwd/twice.cu";
  current_path(directory_.path());
  EXPECT_EQ(source_of_a_run(), std::nullopt);
  base::write_file(source, "first");
  EXPECT_EQ(source_of_a_run(), "first");
  base::write_file(source, "second");
  EXPECT_EQ(source_of_a_run(), "second");

  std::filesystem::remove(request_.cuda->cubin_path);
  EXPECT_EQ(source_of_a_run(), "second");
  request_.cuda->digest = "another";
  EXPECT_THROW(source_of_a_run(), base::Error);
}

TEST_F(TwinMaker, TheInstalledSamplesInstrumentACubinAndBothFormsAreListed) {
  const auto folder = SpoolFolder::create(directory_.path() / "run.wg").value();
  const auto samples = choose_tools(
      find_tools({WARPGLASS_SAMPLES "/libnanfinder.so", WARPGLASS_SAMPLES "/libtraffic.so"}));
  const wire::TwinReply reply = make_twin(request_, samples, {}, folder, cache_);
  const engine::TwinManifest manifest = kept_manifest(folder, reply.twin_id);
  for (const engine::AskedTool& tool : manifest.tools) EXPECT_FALSE(tool.failure) << tool.name;
  std::vector<std::string> tested;
  for (const isa::RecordSite& site : manifest.recording.sites) {
    if (site.test_mask != 0) tested.push_back(manifest.kernel.instructions.at(site.id).opcode);
  }
  EXPECT_THAT(tested, testing::IsSupersetOf({"LDG", "LDG", "FADD"}));

  keep_for_dump(request_, reply, folder);
  store::Writer writer(directory_.path() / "draft", folder.result());
  Catalog catalog(writer);
  dump_isa(folder, {}, catalog);
  const std::string stem =
      directory_.path() / "run.isa" / fmt::format("twice-{:016x}", kernel_hash(kKernel, 0));
  const auto records = testing::HasSubstr("ATOMG");
  const auto computes = testing::HasSubstr("FADD");
  EXPECT_THAT(base::read_file(stem + ".before.sass"), AllOf(computes, Not(records)));
  EXPECT_THAT(base::read_file(stem + ".after.sass"), AllOf(computes, records));
}

}  // namespace
}  // namespace warpglass::collect
