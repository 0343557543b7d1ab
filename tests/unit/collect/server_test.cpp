// The twin server, against the agents' own client.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <deque>
#include <thread>

#include "agent/common/collector_client.h"
#include "agent/common/twin_order.h"
#include "base/error.h"
#include "base/files.h"
#include "collect/twin_server.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

std::string serve_until_done(TwinServer& server, Worker& agent) {
  while (!agent.poll_answer()) {
    std::vector<pollfd> descriptors{{agent.descriptor(), POLLIN}};
    const auto due = server.watch(descriptors).value_or(agent.deadline());
    poll(descriptors.data(), descriptors.size(), milliseconds_until(due));
    server.advance();
  }
  return agent.finish();
}

// Each kernel is asked for by a process of its own, all at once.
std::vector<wire::TwinReply> ask(TwinServer& server, const std::vector<std::string>& kernels) {
  const agent::CollectorClient client(server.socket_path(), 60s);
  std::deque<Worker> agents;
  for (const std::string& kernel : kernels) {
    agents.emplace_back("the agent", 60s, [&] { return wire::encode(client.ask({kernel})); });
  }
  std::vector<wire::TwinReply> replies;
  replies.reserve(agents.size());
  for (Worker& agent : agents) {
    replies.push_back(wire::decode<wire::TwinReply>(serve_until_done(server, agent)));
  }
  return replies;
}

wire::TwinReply as_named(const wire::TwinRequest& request) {
  if (request.kernel == "crash") raise(SIGSEGV);
  if (request.kernel == "hang") pause();
  if (request.kernel == "exit") _exit(3);
  if (request.kernel == "refuse") throw base::Error("too odd", "be plainer");
  return {.twin = wire::TwinCode{.code = std::string(3'000'000, 'c')}, .twin_id = 9};
}

TEST(TwinServer, AFailureCostsOnlyItsOwnKernel) {
  const base::TemporaryDirectory folder;
  TwinServer server(folder.path(), as_named, 2s);
  const auto replies =
      ask(server, {"crash", "hang", "exit", "refuse", std::string(1'000'000, 'k')});
  EXPECT_THAT(replies[0].reason, HasSubstr("crashed with SIGSEGV"));
  EXPECT_THAT(replies[1].reason, HasSubstr("did not finish in 2 s"));
  EXPECT_THAT(replies[2].reason, HasSubstr("status 3"));
  EXPECT_EQ(replies[3].reason, "too odd");
  EXPECT_EQ(replies[3].remedy, "be plainer");
  EXPECT_EQ(replies[4].twin.value().code.size(), 3'000'000);
  EXPECT_TRUE(server.awaited_kernels().empty());
}

TEST(TwinServer, WorksOnSeveralAtOnce) {
  const base::TemporaryDirectory folder;
  const auto meet = [&](const wire::TwinRequest& request) {
    base::write_file(folder.path() / request.kernel, "");
    while (!exists(folder.path() / "a") || !exists(folder.path() / "b")) {
      std::this_thread::sleep_for(5ms);
    }
    return wire::TwinReply{.twin_id = 9};
  };
  TwinServer server(folder.path(), meet, 20s);
  for (const wire::TwinReply& reply : ask(server, {"a", "b"})) EXPECT_EQ(reply.twin_id, 9);
}

TEST(TwinServer, PreparingNeverHoldsUpALaunch) {
  const base::TemporaryDirectory folder;
  TwinServer server(folder.path(), as_named, 600s);
  for (int i = 0; i < 40; ++i) {
    agent::CollectorClient(server.socket_path(), 60s).tell({"hang", true});
  }
  EXPECT_EQ(ask(server, {"k"})[0].twin_id, 9);
}

TEST(TwinOrder, WithTheBudgetSpentTwinsAreMadeSideBySideForLaterLaunches) {
  const base::TemporaryDirectory folder;
  const auto after_both_orders = [&](const wire::TwinRequest& request) {
    while (!exists(folder.path() / "ordered")) std::this_thread::sleep_for(5ms);
    return wire::TwinReply{.twin_id = request.kernel.size()};
  };
  TwinServer server(folder.path(), after_both_orders, 20s);
  const agent::CollectorClient client(server.socket_path(), 60s);
  Worker program("the agent", 60s, [&] {
    agent::WaitBudget budget(50ms);
    std::array orders{agent::TwinOrder(client, {"a"}), agent::TwinOrder(client, {"bb"})};
    std::string story;
    for (agent::TwinOrder& order : orders) story += order.take(budget) ? "ready " : "postponed ";
    base::write_file(folder.path() / "ordered", "");
    for (agent::TwinOrder& order : orders) {
      std::optional<wire::TwinReply> reply;
      while (!(reply = order.take(budget))) std::this_thread::sleep_for(5ms);
      story += std::to_string(reply->twin_id);
    }
    return story;
  });
  EXPECT_EQ(serve_until_done(server, program), "postponed postponed 12");
}

TEST(WaitBudget, ShrinksWithWaitingAndGrowsWithTheRun) {
  const auto start = agent::WaitBudget::Clock::now();
  agent::WaitBudget budget(20s, start);
  budget.spend(15s);
  EXPECT_EQ(budget.left(start + 20s), 6s);
  budget.spend(15s);
  EXPECT_EQ(budget.left(start + 40s), agent::WaitBudget::kGrace);
  EXPECT_EQ(budget.left(start + 1000s), 40s);
}

// As on a file system that keeps no permissions.
TEST(TwinServer, BothEndsRefuseAnotherUserWhoReachesTheSocket) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can become another user";
  constexpr uid_t kStranger = 65534;
  const base::TemporaryDirectory folder;
  chmod(folder.path().c_str(), 0777);
  {
    TwinServer server(folder.path(), as_named, 20s);
    chmod(server.socket_path().c_str(), 0666);
    Worker stranger("the agent", 60s, [&] {
      if (setuid(kStranger) != 0) return "root";
      return agent::CollectorClient(server.socket_path(), 60s).ask({"k"}).twin ? "served"
                                                                               : "refused";
    });
    EXPECT_EQ(serve_until_done(server, stranger), "refused");
    EXPECT_EQ(ask(server, {"k"})[0].twin_id, 9);
  }
  ASSERT_EQ(seteuid(kStranger), 0);
  TwinServer strangers(folder.path(), as_named, 20s);
  ASSERT_EQ(seteuid(0), 0);
  EXPECT_THAT(ask(strangers, {"k"})[0].reason, HasSubstr("belongs to another user"));
}

TEST(TwinServer, ALongFolderGetsAPrivateSocketElsewhere) {
  namespace fs = std::filesystem;
  const base::TemporaryDirectory folder;
  const fs::path deep = folder.path() / std::string(120, 'd');
  create_directory(deep);
  fs::path used;
  {
    TwinServer server(deep, as_named, 20s);
    used = server.socket_path().parent_path();
    EXPECT_EQ(status(used).permissions(), fs::perms::owner_all);
    EXPECT_EQ(ask(server, {"k"})[0].twin_id, 9);
  }
  EXPECT_FALSE(exists(used));
}

}  // namespace
}  // namespace warpglass::collect
