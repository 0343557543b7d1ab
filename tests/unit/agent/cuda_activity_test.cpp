// From CUPTI's records to a report, with the times and names that no sound GPU can be made to give.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>

#include "agent/common/spool.h"
#include "agent/cuda/activity.h"
#include "agent/cuda/counting.h"
#include "base/clock.h"
#include "report/json.h"
#include "report/text.h"
#include "unit/collect/synthetic_run.h"
#include "wire/environment.h"

namespace warpglass::agent::cuda {

bool is_counting() {
  return false;
}

namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Cupti {
  CUpti_BuffersCallbackCompleteFunc take_buffer = nullptr;
  std::deque<CUpti_ActivityAPI> calls;
  std::deque<CUpti_ActivityKernel9> launches;
  std::deque<void*> unread;
} cupti;

void install_cupti() {
  auto& library = const_cast<Libraries&>(api());
  const auto succeed = [](auto...) { return CUPTI_SUCCESS; };
  library.cuptiSetThreadIdType = succeed;
  library.cuptiActivityRegisterTimestampCallback = succeed;
  library.cuptiActivityEnable = succeed;
  library.cuptiActivityGetNumDroppedRecords = succeed;
  library.cuptiGetCallbackName = [](CUpti_CallbackDomain, std::uint32_t, const char** name) {
    *name = "cudaLaunchKernel_v7000";
    return CUPTI_SUCCESS;
  };
  library.cuptiActivityRegisterCallbacks = [](auto /*give*/, auto take) {
    cupti.take_buffer = take;
    return CUPTI_SUCCESS;
  };
  library.cuptiActivityGetNextRecord = [](std::uint8_t*, std::size_t, CUpti_Activity** record) {
    if (cupti.unread.empty()) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = static_cast<CUpti_Activity*>(cupti.unread.front());
    cupti.unread.pop_front();
    return CUPTI_SUCCESS;
  };
}

void add_launch(const char* name, std::uint64_t call_ns, std::uint64_t start_ns,
                std::uint64_t end_ns) {
  CUpti_ActivityAPI& call = cupti.calls.emplace_back();
  call.kind = CUPTI_ACTIVITY_KIND_RUNTIME;
  call.start = call_ns;
  call.end = call_ns + 100;
  call.correlationId = cupti.calls.size();
  CUpti_ActivityKernel9& launch = cupti.launches.emplace_back();
  launch.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  launch.name = name;
  launch.start = start_ns;
  launch.end = end_ns;
  launch.correlationId = call.correlationId;
  launch.gridX = launch.gridY = launch.gridZ = launch.blockX = launch.blockY = launch.blockZ = 1;
  cupti.unread.insert(cupti.unread.end(), {&call, &launch});
}

// A process has one spool, so this is one test.
TEST(CudaActivity, FaultyClocksAreFlaggedAndOddNamesStayText) {
  testing::SyntheticRun run;
  run.description.start_ns = base::now_ns();
  const base::TemporaryDirectory folder;
  setenv(wire::kSpoolDirVariable, folder.path().c_str(), 1);
  ASSERT_TRUE(open_spool(wire::Api::cuda));
  install_cupti();
  start_activity();

  CUpti_ActivityDevice4 device{};
  device.kind = CUPTI_ACTIVITY_KIND_DEVICE;
  device.name = "A GPU";
  device.isCudaVisible = 1;
  cupti.unread.push_back(&device);
  const char* odd = "=cmd \"a\"\n\x1b[2J</script>\xff";
  const std::uint64_t now = base::now_ns();
  add_launch(odd, now, now + 1000, now + 1500);
  add_launch(odd, now + 9000, now + 8000, now + 8700);  // The clock has drifted behind.
  add_launch("zero", now + 20'000, 0, 0);
  add_launch("no_start", now + 30'000, 0, now + 31'000);
  add_launch("wrapped", now + 40'000, now + 41'000, 5);
  cupti.take_buffer(nullptr, 0, nullptr, 0, 0);
  run.add_raw_spool(base::read_file(spool_path()));

  const analysis::Summary summary = run.summarize();
  EXPECT_EQ(summary.devices.at(0).busy_ns, 500 + 700);
  EXPECT_EQ(testing::notice_count(summary, "absurd_times"), 2);
  EXPECT_EQ(testing::notice_count(summary, "incomplete_commands"), 1);
  std::vector<std::uint64_t> starts;
  run.files().at(0).reader->for_each<store::Command>([&](const store::Command& command) {
    if (command.start_ns) starts.push_back(run.description.start_ns + *command.start_ns - now);
  });
  EXPECT_THAT(starts, ::testing::ElementsAre(1000, 9000));

  std::ostringstream json;
  report::write_json(json, summary);
  EXPECT_THAT(json.str(), HasSubstr(R"("=cmd \"a\"\n\u001b[2J</script>\ufffd")"));
  std::ostringstream text;
  report::write_text(text, summary, {}, true);
  EXPECT_THAT(text.str(), HasSubstr(R"(=cmd "a"\n\x1b[2J</script>\xff)"));
  EXPECT_THAT(text.str(), Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace warpglass::agent::cuda
