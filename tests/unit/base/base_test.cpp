#include <gmock/gmock.h>

#include "base/error.h"
#include "base/process.h"
#include "wire/archive.h"
#include "wire/launch_selection.h"
#include "wire/messages.h"

namespace warpglass::base {
namespace {

using namespace std::chrono_literals;

auto fails_with(const char* cause) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(cause));
}

TEST(Process, GivesOutputErrorsAndStatus) {
  const std::string large(1 << 20, 'x');
  const CommandResult result = run({{"sh", "-c", "cat; pwd >&2; exit 3"}, large, "/usr"});
  EXPECT_EQ(result.output, large);
  EXPECT_EQ(result.errors, "/usr\n");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(run({{"sh", "-c", "kill -9 $$"}}).status, 137);
}

TEST(Process, NamesWhatWentWrong) {
  EXPECT_THAT([] { run({{"no-such-program"}}); }, fails_with("cannot start no-such-program"));
  EXPECT_THAT([] { run({{"sleep", "60"}, "", "", 50ms}); }, fails_with("sleep did not finish"));
}

TEST(Archive, RoundTripsAndRefusesEveryTruncation) {
  wire::TwinReply reply{wire::TwinCode{.code = std::string("a\0b", 3)}, 7};
  reply.twin->patches.push_back({8, "variable", -4});
  const std::string bytes = wire::encode(reply);
  const auto copy = wire::decode<wire::TwinReply>(bytes);
  EXPECT_EQ(copy.twin->code, reply.twin->code);
  EXPECT_EQ(copy.twin->patches.at(0).addend, -4);
  EXPECT_EQ(copy.twin_id, 7U);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(wire::decode<wire::TwinReply>(bytes.substr(0, size)), Error);
  }
  EXPECT_THROW(wire::decode<wire::TwinReply>(bytes + "x"), Error);
}

TEST(LaunchSelection, TakesRangesAndNothingElse) {
  const wire::LaunchSelection range = wire::LaunchSelection::parse("2-5").value();
  EXPECT_EQ(std::tuple(range.sampled, range.first, range.last), std::tuple(false, 2U, 5U));
  EXPECT_EQ(wire::LaunchSelection::parse("3").value().last, 3U);
  for (const char* text : {"", "0", "5-2", "1-", "-1", "1-2-3", "every", "1 "}) {
    EXPECT_FALSE(wire::LaunchSelection::parse(text)) << text;
  }
}

}  // namespace
}  // namespace warpglass::base
