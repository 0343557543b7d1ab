// Every kind of entry goes through this one class, so what holds here holds for them all.
#include "base/cache.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/privacy.h"

namespace warpglass::base {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uint64_t kBlock = 4096;
constexpr uid_t kStranger = 65534;

std::ptrdiff_t files_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

TEST(Cache, KeepsInputsAndVersionsApart) {
  const TemporaryDirectory folder;
  const Cache cache(folder.path() / "cache", "1");
  cache.store({"ab", "c"}, "value");
  EXPECT_EQ(cache.find({"ab", "c"}), "value");
  EXPECT_FALSE(cache.find({"a", "bc"}));
  EXPECT_FALSE(Cache(cache.folder(), "2").find({"ab", "c"}));
  EXPECT_EQ(fs::status(cache.folder()).permissions(), fs::perms::owner_all);
}

TEST(Cache, MakesAnEntryOnceForManyAskers) {
  const TemporaryDirectory folder;
  std::atomic<int> made = 0;
  std::vector<std::thread> askers(6);
  for (std::thread& asker : askers) {
    asker = std::thread([&] {
      Cache(folder.path(), "1").find_or_make({"key"}, [&] {
        std::this_thread::sleep_for(50ms);
        return std::to_string(++made);
      });
    });
  }
  for (std::thread& asker : askers) asker.join();
  EXPECT_EQ(made, 1);
}

TEST(Cache, EvictsWhatWasUsedLongestAgo) {
  const TemporaryDirectory folder;
  const Cache cache(folder.path(), "1", 2 * kBlock);
  for (const char* key : {"first", "second"}) cache.store({key}, std::string(1000, 'x'));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    fs::last_write_time(entry, entry.last_write_time() - 1h);
  }
  EXPECT_TRUE(cache.find({"first"}));
  cache.store({"third"}, std::string(1000, 'x'));
  EXPECT_TRUE(cache.find({"first"}));
  EXPECT_FALSE(cache.find({"second"}));
  EXPECT_TRUE(cache.find({"third"}));
}

TEST(Cache, WorksWithoutAFolder) {
  EXPECT_EQ(Cache("/dev/null/cache", "1").find_or_make({"key"}, [] { return "made"; }), "made");
}

// A cache with one entry.
class FilledCache : public testing::Test {
 protected:
  FilledCache() {
    cache_.store({"key"}, "value");
    entry_ = fs::directory_iterator(cache_.folder())->path();
  }
  std::string ask(const char* made) const {
    return cache_.find_or_make({"key"}, [&] { return made; });
  }
  void expect_unused(const Cache& cache) const {
    EXPECT_EQ(cache.find_or_make({"key"}, [] { return "made"; }), "made");
    cache.store({"other"}, "value");
    EXPECT_FALSE(cache.find({"key"}));
    EXPECT_EQ(files_in(cache_.folder()), 1);
  }

  TemporaryDirectory folder_;
  Cache cache_{folder_.path() / "cache", "1"};
  fs::path entry_;
};

TEST_F(FilledCache, NoticesAnyCutOrFlippedBit) {
  const std::string whole = read_file(entry_);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= 1;
    for (const std::string& bytes : {flipped, whole.substr(0, i)}) {
      write_file(entry_, bytes);
      EXPECT_EQ(ask("again"), "again") << i;
      EXPECT_EQ(cache_.find({"key"}), "again") << i;
    }
  }
}

TEST_F(FilledCache, MendsWhateverHasAnEntrysPlace) {
  const fs::path outside = folder_.path() / "outside";
  const fs::path absent = folder_.path() / "absent";
  const auto move_away = [&] { fs::rename(entry_, outside); };
  const std::map<std::string, std::function<void()>> faults{
      {"a folder",
       [&] {
         move_away();
         create_directories(entry_ / "inner");
       }},
      {"a pipe",
       [&] {
         move_away();
         mkfifo(entry_.c_str(), 0600);
       }},
      {"a link",
       [&] {
         move_away();
         create_symlink(outside, entry_);
       }},
      {"a link to nothing",
       [&] {
         move_away();
         create_symlink(absent, entry_);
       }},
      {"a huge file", [&] { resize_file(entry_, std::uint64_t{1} << 40); }},
      {"a file for all to change", [&] { chmod(entry_.c_str(), 0666); }},
      {"a file that the user cannot read, or a stranger's", [&] {
         EXPECT_EQ(geteuid() == 0 ? chown(entry_.c_str(), kStranger, 0) : chmod(entry_.c_str(), 0),
                   0);
       }}};
  for (const auto& [name, cause] : faults) {
    cause();
    EXPECT_EQ(ask(name.c_str()), name);
    EXPECT_EQ(cache_.find({"key"}), name);
  }
  EXPECT_FALSE(exists(absent));
}

TEST_F(FilledCache, TakesNoEntryForAnother) {
  const std::string first = read_file(entry_);
  fs::remove(entry_);
  cache_.store({"other"}, "its own");
  write_file(fs::directory_iterator(cache_.folder())->path(), first);
  EXPECT_FALSE(cache_.find({"other"}));
}

TEST_F(FilledCache, OnAFullDiskKeepsWhatItHadAndLeavesNoDraft) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  cache_.store({"key"}, "newer");
  const std::string made = cache_.find_or_make({"other"}, [] { return "made"; });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(made, "made");
  EXPECT_EQ(cache_.find({"key"}), "value");
  EXPECT_EQ(cache_.find_or_make({"other"}, [] { return "again"; }), "again");
  EXPECT_EQ(files_in(cache_.folder()), 2);
}

TEST_F(FilledCache, CountsWhatKilledAndFailedStepsLeaveButSparesOtherFiles) {
  const Cache small(cache_.folder(), "1", 3 * kBlock);
  const fs::path notes = cache_.folder() / "notes";
  write_file(notes, std::string(4 * kBlock, 'x'));
  for (int i = 0; i < 5; ++i) {
    write_file(entry_.string() + ".draft" + std::to_string(i), "half");
    EXPECT_THROW(
        small.find_or_make({std::to_string(i)}, []() -> std::string { throw Error("no"); }), Error);
  }
  small.store({"last"}, "value");
  EXPECT_EQ(files_in(cache_.folder()), 4);
  EXPECT_TRUE(exists(notes));
}

TEST_F(FilledCache, AValueThatCannotFitDisplacesNothing) {
  Cache(cache_.folder(), "1", 2 * kBlock).store({"large"}, std::string(3 * kBlock, 'x'));
  EXPECT_EQ(cache_.find({"key"}), "value");
}

TEST_F(FilledCache, IsNotUsedWhileOthersCanChangeIt) {
  chmod(cache_.folder().c_str(), 01777);
  expect_unused(cache_);
  chmod(cache_.folder().c_str(), 0755);
  EXPECT_EQ(ask("made"), "value");
}

TEST_F(FilledCache, MayLieBehindTheUsersOwnLink) {
  create_directory_symlink(cache_.folder(), folder_.path() / "link");
  EXPECT_EQ(Cache(folder_.path() / "link", "1").find({"key"}), "value");
}

TEST_F(FilledCache, IsNotUsedIfAStrangerHasAHandInIt) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give files away";
  const fs::path link = folder_.path() / "link";
  create_directory_symlink(cache_.folder(), link);
  ASSERT_EQ(lchown(link.c_str(), kStranger, kStranger), 0);
  expect_unused(Cache(link, "1"));
  expect_unused(Cache(link / "", "1"));

  chmod(cache_.folder().c_str(), 0770);
  ASSERT_EQ(chown(cache_.folder().c_str(), 0, 0), 0);
  EXPECT_EQ(why_untrusted(cache_.folder()), std::nullopt) << "root is alone in its group";
  ASSERT_EQ(chown(cache_.folder().c_str(), 0, kStranger), 0);
  expect_unused(cache_);

  chmod(cache_.folder().c_str(), 0700);
  ASSERT_EQ(chown(cache_.folder().c_str(), kStranger, 0), 0);
  expect_unused(cache_);
}

TEST(Cache, GivesWholeValuesWhileOthersStoreAndEvict) {
  const TemporaryDirectory folder;
  const auto use = [&] {
    const Cache cache(folder.path(), "1", 8 * kBlock);
    for (int i = 0; i < 100; ++i) {
      std::string value(kBlock, static_cast<char>('a' + i % 7));
      EXPECT_EQ(cache.find_or_make({value}, [&] { return value; }), value);
    }
  };
  std::vector<std::jthread> users(4);
  for (std::jthread& user : users) user = std::jthread(use);
  users.clear();
  Cache(folder.path(), "1", 8 * kBlock).store({"last"}, "value");
  EXPECT_LE(files_in(folder.path()), 8);
}

}  // namespace
}  // namespace warpglass::base
