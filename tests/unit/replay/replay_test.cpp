#include <gmock/gmock.h>

#include <cmath>

#include "analysis/replays.h"
#include "base/error.h"
#include "base/hash.h"
#include "collect/capture/file.h"
#include "collect/capture/index.h"
#include "collect/replay/files.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

template <typename T>
std::string bytes_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

template <typename T>
Difference differ(const char* type, std::initializer_list<T> expected,
                  std::initializer_list<T> actual, const char* tolerance = "long=0") {
  return compare(bytes_of(expected), bytes_of(actual), ElementType::named(type),
                 {Tolerance::parse(tolerance)})
      .value_or(Difference{});
}

TEST(Comparison, NamesTheFirstValueBeyondTheTolerance) {
  const Difference found = differ<float>("float2", {1, 2, 4, 8}, {1, 2.125, 4, 10}, "0.1");
  EXPECT_EQ(std::tuple(found.values, found.differing, found.beyond_tolerance), std::tuple(4, 2, 1));
  EXPECT_EQ(found.first_place, "element 1, component 1");
  EXPECT_EQ(std::tuple(found.absolute, found.relative), std::tuple(2, 0.25));
}

TEST(Comparison, CountsUlpsAcrossZeroAndInHalves) {
  const double least = std::nextafter(0.0, 1.0);
  EXPECT_EQ(differ<double>("double", {-least}, {least}).ulps, 2);
  const Difference half = differ<std::uint16_t>("half", {0x3c00, 0x0001}, {0x3c02, 0x0002});
  EXPECT_EQ(std::tuple(half.expected, half.absolute, half.relative, half.ulps),
            std::tuple("1", 0x1p-9, 1, 2));
}

TEST(Comparison, ZerosAndNansDifferInBitsAlone) {
  EXPECT_EQ(differ<float>("float", {0.0F, NAN}, {-0.0F, -NAN}).beyond_tolerance, 2);
  EXPECT_EQ(differ<float>("float", {0.0F, NAN}, {-0.0F, -NAN}, "0ulp").beyond_tolerance, 0);
  EXPECT_EQ(
      differ<float>("float", {1, 0x1.fffffep127F}, {NAN, INFINITY}, "1e30ulp").beyond_tolerance, 2);
}

TEST(Comparison, IntegersAreExactUnlessNamed) {
  EXPECT_EQ(differ<std::int8_t>("char", {-1}, {1}, "5abs").beyond_tolerance, 1);
  EXPECT_EQ(differ<std::int8_t>("char", {-1}, {1}, "char=2abs").beyond_tolerance, 0);
  EXPECT_EQ(differ<std::int64_t>("long", {INT64_MAX}, {INT64_MAX - 1}).absolute, 1);
}

TEST(Comparison, SkipsPaddingButNotAnOddEnd) {
  EXPECT_EQ(differ<int>("int3", {1, 2, 3, 4}, {1, 2, 3, 9}).differing, 0);
  EXPECT_EQ(differ<char>("int", {1, 2, 3, 4, 5}, {1, 2, 3, 4, 6}).first_place, "byte 4");
}

TEST(Comparison, NamesAPixel) {
  std::string actual(48, '\0');
  actual[(2 * 3 + 3 + 2) * 4 + 1] = 1;
  const auto found = compare(std::string(48, '\0'), actual, ElementType::named("uchar4"), {},
                             wire::CapturedImage{.width = 3, .height = 2, .depth = 2});
  EXPECT_EQ(found.value_or(Difference{}).first_place, "pixel (2, 1, 1), channel 1");
}

TEST(TimeChange, IsClearOnlyWhereTheRunsPart) {
  const auto change = [](std::vector<std::uint64_t> before, std::vector<std::uint64_t> after) {
    const auto found = analysis::change_of({Trial{.times_ns = std::move(before)},
                                            Trial{.times_ns = std::move(after)}})
                           .value_or(analysis::TimeChange{0});
    return std::pair(found.speedup, found.is_clear);
  };
  EXPECT_EQ(change({20, 21, 22, 23, 900}, {9, 10, 11, 12, 13}), std::pair(2.0, true));
  EXPECT_EQ(change({12, 21, 22, 23, 24}, {9, 10, 11, 12, 13}), std::pair(2.0, false));
  EXPECT_EQ(change({20, 20}, {10, 10}), std::pair(2.0, false));
}

class CaptureFile : public testing::Test {
 protected:
  CaptureFile() {
    capture_.command = "not UTF-8: \xff";
    capture_.programs = {{.units = {{.name = "k.cl", .code = std::string("a\0b", 3)}}}};
    capture_.launches = {{.kernel = "k", .lanes = {4}, .offset = {0}, .finished = true}};
    capture_.launches[0].arguments = {{.kind = wire::CapturedArgument::Kind::memory}};
    capture_.launches[0].memory = {{.bytes = 3, .after = 1}};
  }

  void write() {
    CaptureWriter writer(folder_.path() / "draft", path_);
    EXPECT_THAT((std::array{writer.add("old"), writer.add("new"), writer.add("old")}),
                testing::ElementsAre(0, 1, 0));
    writer.commit(capture_);
  }
  void expect_refusal(const std::string& words) const {
    EXPECT_THAT([this] { read_capture(path_); }, ThrowsMessage<base::Error>(HasSubstr(words)));
  }

  base::TemporaryDirectory folder_;
  std::filesystem::path path_ = folder_.path() / "a.wgc";
  Capture capture_;
};

TEST_F(CaptureFile, KeepsAnyBytes) {
  write();
  EXPECT_EQ(wire::encode(read_capture(path_)), wire::encode(capture_));
}

TEST_F(CaptureFile, NoticesDamageToAnyByte) {
  write();
  const std::string whole = base::read_file(path_);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string damaged = whole;
    damaged[i] ^= 4;
    for (const std::string& bytes : {damaged, whole.substr(0, i)}) {
      base::write_file(path_, bytes);
      expect_refusal("a.wgc is ");
    }
  }
}

TEST_F(CaptureFile, RefusesAnotherVersion) {
  write();
  std::string bytes = base::read_file(path_);
  bytes[12] = 2;
  bytes.replace(48, 8, bytes_of({base::hash64(bytes.substr(0, 48))}));
  base::write_file(path_, bytes);
  expect_refusal("a capture of format 2");
}

TEST_F(CaptureFile, RefusesAnIndexThatDoesNotFit) {
  capture_.launches[0].memory[0].bytes = 4;
  write();
  expect_refusal("launches[0] of its index");
  std::string index = write_index(capture_);
  index.replace(index.find("\"buffer\""), 8, "\"tensor\"");
  EXPECT_THAT([&] { read_index(index); },
              ThrowsMessage<base::Error>(HasSubstr("launches[0].memory[0].kind")));
}

TEST_F(CaptureFile, RefusesAnImageThatDoesNotFillItsMemory) {
  wire::CapturedMemory& memory = capture_.launches[0].memory[0];
  memory.kind = wire::CapturedMemory::Kind::image;
  // The product of the last two wraps to 3.
  for (const auto& [width, height] : {std::pair{0UL, 1UL}, {2, 1}, {5, 0x6666666666666667}}) {
    memory.image = {.width = width, .height = height};
    write();
    expect_refusal("launches[0] of its index");
  }
}

TEST_F(CaptureFile, RefusesANumberThatIsTooLargeForItsField) {
  std::string index = write_index(capture_);
  index.replace(index.find("\"memory\":0"), 10, "\"memory\":4294967296");
  EXPECT_THAT([&] { read_index(index); },
              ThrowsMessage<base::Error>(HasSubstr("arguments[0].memory")));
}

TEST(Blob, IsRefusedBeforeAllocatingIfItClaimsMoreThanItCanHold) {
  // A frame's header with a size of 64 bits, and no frame at all, whose size zstd gives as -2.
  const std::uint64_t huge = std::uint64_t{1} << 50;
  for (const auto& [file, bytes] : {std::pair{"\x28\xb5\x2f\xfd\xe0" + bytes_of({huge}), huge},
                                    {"no frame", ~std::uint64_t{1}}}) {
    EXPECT_THROW(decompress(file, {0, file.size(), bytes, base::hash64(file)}), base::Error);
  }
}

TEST(Blob, OfZerosIsWithinWhatOneCanHold) {
  const std::string zeros(std::size_t{32} << 20, '\0');
  std::string file;
  const Blob blob = compress(zeros, [&](std::string_view piece) { file += piece; });
  EXPECT_TRUE(is_intact(file, blob));
}

TEST_F(CaptureFile, FilesStayInTheirFolder) {
  CapturedProgram program{.units = {{.directory = "/../gone"}},
                          .files = {{"/../../a/../b.h", "x"}}};
  lay_out_files(program, folder_.path() / "root");
  EXPECT_EQ(base::read_file(folder_.path() / "root/b.h"), "x");
  EXPECT_EQ(program.units[0].directory, folder_.path() / "root/gone");
  EXPECT_FALSE(exists(folder_.path() / "gone"));
}

}  // namespace
}  // namespace warpglass::collect
