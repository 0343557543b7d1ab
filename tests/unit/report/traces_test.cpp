#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <zstd.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <random>

#include "base/files.h"
#include "store/trace_files.h"
#include "store/trace_writer.h"

namespace warpglass::store {
namespace {

namespace fs = std::filesystem;
using Addresses = std::vector<std::uint64_t>;

class Traces : public ::testing::Test {
 protected:
  Record record_of(const Addresses& addresses) const {
    return {.instruction = &kernel_.instructions.front(),
            .access = &kernel_.instructions.front().accesses.front(),
            .mask = ~std::uint64_t{0} >> (64 - addresses.size()),
            .addresses = addresses};
  }

  TraceFile write(const std::vector<Addresses>& records, const std::string& run = "run") const {
    TraceFiles files(TraceHome(folder_.path() / "a.wg", "", run), "tool");
    const Launch launch{.kernel = &kernel_, .number = 1};
    files.begin_launch(launch, 1);
    for (const Addresses& each : records) files.open("tool").add(record_of(each));
    return files.end_launch().at(0);
  }

  // Every number of lanes, and offsets of every size and alignment.
  static std::vector<Addresses> random_records(std::size_t count) {
    std::mt19937_64 random(count);
    std::vector<Addresses> records(count);
    for (Addresses& each : records) {
      const std::uint64_t base = random();
      const std::uint64_t bits = ~std::uint64_t{0} >> random() % 64 << random() % 64;
      each.resize(1 + random() % 64);
      for (std::uint64_t& address : each) address = base + (random() & bits);
    }
    return records;
  }

  static void read(TraceReader& reader, std::vector<Addresses>& records) {
    while (const TraceRecord* each = reader.next()) {
      records.emplace_back(each->addresses.begin(), each->addresses.end());
    }
  }

  base::TemporaryDirectory folder_;
  const Kernel kernel_{.name = "../odd name",
                       .functions = {{"f"}},
                       .blocks = {{.size = 1}},
                       .instructions = {{.accesses = {{.has_address = true}}}}};
};

TEST_F(Traces, GiveBackAnyAddresses) {
  const std::vector<Addresses> written = random_records(6000);
  const TraceFile file = write(written);
  EXPECT_EQ(file.path, folder_.path() / "a.traces/___odd_name.1.tool.wgtrace");
  EXPECT_EQ(file.bytes, fs::file_size(file.path));
  TraceReader reader(file.path);
  std::vector<Addresses> records;
  read(reader, records);
  EXPECT_TRUE(records == written);
}

TEST_F(Traces, NoCutOrChangedByteGivesAWrongRecord) {
  const std::vector<Addresses> written = random_records(3);
  const std::string path = write(written).path;
  const std::string whole = base::read_file(path);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& harmed : {whole.substr(0, i), changed}) {
      fs::remove(path);  // Some file systems sync a file that is overwritten.
      std::ofstream(path) << harmed;
      std::vector<Addresses> records;
      try {
        TraceReader reader(path);
        read(reader, records);
        // Some bits of a frame's head say nothing about its contents.
        EXPECT_TRUE(harmed == changed && records == written) << i;
      } catch (const TraceError& error) {
        EXPECT_TRUE(records.empty() || records == written) << i;
        EXPECT_TRUE(harmed == changed || error.cause() == TraceError::Cause::truncated) << i;
      }
    }
  }
}

TEST_F(Traces, AFailedWriteKeepsWholeChunksAndCountsTheRest) {
  const std::vector<Addresses> written = random_records(9000);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{400'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const TraceFile file = write(written);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(file.failure, "File too large");
  EXPECT_GT(file.records, 0);
  EXPECT_EQ(file.records + file.lost_records, written.size());
  TraceReader reader(file.path);
  std::vector<Addresses> records;
  read(reader, records);
  ASSERT_EQ(records.size(), file.records);
  EXPECT_TRUE(std::equal(records.begin(), records.end(), written.begin()));
  EXPECT_EQ(reader.lost_records(), file.lost_records);
}

TEST_F(Traces, LeaveTheLastOfTheDiskToTheResult) {
  const std::string path = folder_.path() / "t";
  const auto create = [&] { return NewFile{path, base::Descriptor(creat(path.c_str(), 0600))}; };
  TraceWriter writer(kernel_, {}, create, fs::space(folder_.path()).capacity);
  writer.add(record_of({1}));
  EXPECT_EQ(writer.finish().failure, "the disk is nearly full");
  TraceReader reader(path);
  EXPECT_EQ(reader.next(), nullptr);
  EXPECT_EQ(reader.lost_records(), 1);
}

TEST_F(Traces, HoldAMillionSites) {
  Kernel kernel{.functions = {{"f"}}};
  for (BlockId id = 0; id < trace_format::kMostSites; ++id) kernel.blocks.push_back({id});
  const auto write_sites = [&](const std::string& name, std::span<const Block> blocks, Place last) {
    const std::string path = folder_.path() / name;
    TraceWriter writer(kernel, {}, [&] {
      return NewFile{path, base::Descriptor(creat(path.c_str(), 0600))};
    });
    for (const Block& block : blocks)
      writer.add({.place = Place::block, .block = &block, .mask = 1});
    writer.add({.place = last, .block = kernel.blocks.data(), .mask = 1});
    return writer.finish();
  };
  const TraceFile over = write_sites("over", kernel.blocks, Place::exit);
  EXPECT_EQ(over.failure, "the trace would have more than 1000000 sites");
  EXPECT_EQ(over.records + over.lost_records, trace_format::kMostSites + 1);

  // A file that joins the sites of two.
  const TraceFile full = write_sites("full", kernel.blocks, Place::block);
  EXPECT_EQ(full.failure, "");
  const auto frames = [](const std::string& path) {
    std::vector<std::string> all;
    const std::string bytes = base::read_file(path);
    for (std::string_view rest = bytes; !rest.empty(); rest.remove_prefix(all.back().size())) {
      all.emplace_back(rest.substr(0, ZSTD_findFrameCompressedSize(rest.data(), rest.size())));
    }
    return all;
  };
  std::vector<std::string> joined = frames(full.path);
  joined.back() = frames(write_sites("one", {}, Place::exit).path).at(2);
  base::write_file(full.path, std::accumulate(joined.begin(), joined.end(), std::string()));
  TraceReader reader(full.path);
  for (std::uint64_t n = 0; n < full.records; ++n) reader.next();
  EXPECT_THAT([&] { reader.next(); },
              ::testing::ThrowsMessage<TraceError>(
                  ::testing::HasSubstr("after 1000001 records: it has more than 1000000 sites")));
  EXPECT_EQ(trace_format::excess_of_sites(1, 1 << 30), "");
  EXPECT_EQ(trace_format::excess_of_sites(1, (1 << 30) + 1), "more than 1024 MiB of sites");
}

TEST_F(Traces, AFolderThatCannotBeMadeIsOnlyReported) {
  base::write_file(folder_.path() / "file", "");
  TraceFiles files(TraceHome("a.wg", folder_.path() / "file", "run"), "tool");
  const Launch launch{.kernel = &kernel_};
  files.begin_launch(launch, 1);
  files.open("t").add(record_of({1}));
  const TraceFile file = files.end_launch().at(0);
  EXPECT_THAT(file.failure, ::testing::HasSubstr("Not a directory"));
  EXPECT_EQ(std::pair(file.path, file.lost_records), std::pair(std::string(), std::uint64_t{1}));
}

TEST_F(Traces, ARunReplacesOnlyItsOwn) {
  const fs::path first = write({{1}}).path;
  EXPECT_EQ(write({{2}}).path, first);
  EXPECT_EQ(fs::path(write({{3}}, "other").path).parent_path().filename(), "a.traces-2");
  EXPECT_EQ(TraceReader(first).next()->addresses[0], 2);
}

TEST_F(Traces, RefuseARecordThatIsNotTheKernels) {
  RecordEncoder encoder(kernel_);
  const Instruction foreign;
  const Addresses two{1, 2};
  Record short_of_lanes = record_of(two);
  short_of_lanes.mask = 7;
  EXPECT_THROW(encoder.add(short_of_lanes), std::invalid_argument);
  EXPECT_THROW(encoder.add({.instruction = &foreign, .mask = 1}), std::invalid_argument);
  EXPECT_THROW(encoder.add({.place = Place::entry}), std::invalid_argument);
  EXPECT_EQ(encoder.size(), 0);
}

}  // namespace
}  // namespace warpglass::store
