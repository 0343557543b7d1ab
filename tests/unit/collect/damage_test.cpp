// Damage to a file beside the spools costs only what that file held.
#include <gmock/gmock.h>

#include "collect/capture/file.h"
#include "collect/capture/packing.h"
#include "collect/manifest_file.h"
#include "collect/run_details.h"
#include "store/call_total.h"
#include "store/database.h"
#include "unit/collect/synthetic_run.h"
#include "wire/archive.h"
#include "wire/window_file.h"

namespace warpglass::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Calls `check` with the file cut at each byte in turn, and with a high bit of that byte flipped.
void with_each_damage(const fs::path& file, const std::function<void()>& check) {
  const std::string whole = base::read_file(file);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    SCOPED_TRACE(i);
    std::string flipped = whole;
    flipped[i] ^= 0x40;
    for (const std::string& bytes : {flipped, whole.substr(0, i)}) {
      fs::remove(file);  // Replacing it would wait for the disk.
      base::write_file(file, bytes);
      check();
    }
  }
  base::write_file(file, whole);
}

TEST(Damage, ToAManifestOrTheDetailsIsAlwaysNoticed) {
  SyntheticRun run;
  run.add_twin(5, loop_kernel());
  with_each_damage(run.folder().manifest(5),
                   [&] { EXPECT_THROW(collect::kept_manifest(run.folder(), 5), base::Error); });
  collect::keep_details(run.folder(), kZero, {});
  with_each_damage(run.folder().path() / "details",
                   [&] { EXPECT_FALSE(collect::kept_details(run.folder())); });
  EXPECT_TRUE(collect::kept_details(run.folder()));
}

TEST(Damage, ToTheNumberOfPassesIsRefused) {
  SyntheticRun run;
  run.description.run.passes = 1 << 30;
  run.folder().describe(run.description);
  EXPECT_THAT([&] { run.folder().description(); },
              ThrowsMessage<base::Error>(HasSubstr("holds no run")));
}

TEST(Damage, MakesNoWindowsAndNoImpossibleTimes) {
  SyntheticRun run;
  FakeSpool& process = run.process();
  process.header.start_ns = process.header.closed_ns = std::uint64_t{1} << 63;
  process.add(wire::SpanRecord{kZero + 5, kZero + 6, 0, wire::SpanKind::window});
  wire::WindowFile::create(run.folder().pass_folder(1));
  const wire::WindowFile file(run.folder().pass_folder(1));
  for (const std::uint64_t time : {kZero + 10, kZero + 5}) file.advance(file.turn(), time);

  EXPECT_EQ(notice_count(run.summarize(), "damaged_spool"), 2);
  const store::Reader& reader = *run.files()[0].reader;
  const std::vector<store::Span> windows = reader.spans(wire::SpanKind::window);
  ASSERT_EQ(windows.size(), 1);
  EXPECT_EQ(std::pair(windows[0].start_ns, windows[0].end_ns.has_value()), std::pair(0L, false));
  const store::Process row = reader.by_id<store::Process>().at(1);
  EXPECT_EQ(std::pair(row.start_ns, row.end_ns.has_value()), std::pair(0L, false));
}

TEST(Damage, CannotOverflowTheTotalOfCalls) {
  store::CallTotal total;
  for (int i = 0; i < 300; ++i) total.add({.duration_ns = store::Nanoseconds{1} << 55});
  EXPECT_GT(total.time_ns, 0);
}

TEST(Damage, ToABlocksFunctionInAResultIsNamed) {
  SyntheticRun run;
  run.summarize();
  const fs::path& result = run.folder().result();
  store::Database(result, store::Database::Mode::write, "", "")
      .execute(
          "INSERT INTO blocks VALUES (1, 0, 7, 0, 1, NULL, 0); INSERT INTO functions VALUES (1, 0, "
          "'f', 0)");
  EXPECT_THAT([&] { store::Reader(result).graph(1); },
              ThrowsMessage<base::Error>(HasSubstr("a function that it lacks")));
}

// What the agent and the collector leave for two launches, each of its own program.
class UnpackedCapture : public ::testing::Test {
 protected:
  UnpackedCapture() {
    create_directory(folder_);
    add("sound");
    add("victim");
  }

  void add(const std::string& kernel) {
    wire::TwinRequest request{.kernel = kernel, .capture = {{.binary = kernel}}};
    request.opencl.emplace();
    const std::uint64_t id = save_program(request, collect::Filter({}), run_.folder()).twin_id;
    program_ = id;
    wire::CapturedLaunch launch{.kernel = kernel, .program = id, .lanes = {4}, .offset = {0}};
    launch.arguments = {{.kind = wire::CapturedArgument::Kind::memory}};
    launch.memory = {{.bytes = 4, .after = 0}};
    const wire::LaunchFileHeader header{wire::encode(launch).size(), 0, 1, 1};
    launch.memory[0].before = sizeof header + header.description_bytes;
    launch.memory[0].after = launch.memory[0].before + 4;
    base::write_file(folder_ / (kernel + wire::kLaunchFileExtension),
                     std::string(reinterpret_cast<const char*>(&header), sizeof header) +
                         wire::encode(launch) + "old.new.");
  }

  std::vector<std::string> packed_kernels() {
    const fs::path capture = collect::capture_path_for(run_.folder().result());
    fs::remove(capture);
    notices_ = pack_capture(run_.folder(), {});
    std::vector<std::string> kernels;
    for (const auto& launch : collect::read_capture(capture).launches) {
      kernels.push_back(launch.kernel);
    }
    return kernels;
  }

  SyntheticRun run_;
  fs::path folder_ = capture_folder(run_.folder());
  std::uint64_t program_ = 0;  // The last one's.
  std::vector<store::Notice> notices_;
};

TEST_F(UnpackedCapture, NoDamageToOneLaunchHarmsAnother) {
  EXPECT_EQ(packed_kernels().size(), 2);
  with_each_damage(folder_ / "victim.launch",
                   [&] { EXPECT_THAT(packed_kernels(), ::testing::Contains("sound")); });
}

TEST_F(UnpackedCapture, ADamagedProgramCostsItsLaunchesAndIsReported) {
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    const bool is_victims = file.path().extension() == ".program" &&
                            std::stoull(file.path().stem(), nullptr, 16) == program_;
    if (is_victims) fs::resize_file(file, 9);
  }
  EXPECT_THAT(packed_kernels(), ::testing::ElementsAre("sound"));
  EXPECT_THAT(notices_.back().text, HasSubstr("keep 1 launch out of the capture"));
}

}  // namespace
}  // namespace warpglass::testing
