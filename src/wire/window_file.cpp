#include "wire/window_file.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <climits>
#include <tuple>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/files.h"

namespace warpglass::wire {
namespace {

// The first few hundred turns need no more of the disk than this.
constexpr std::size_t kInitialBytes = 4096;

off_t place_of(Turn turn) {
  return static_cast<off_t>(sizeof(WindowFile::Shared) + sizeof(std::uint64_t) * turn);
}

base::Descriptor open_file(const std::string& path, int access) {
  return base::Descriptor(TEMP_FAILURE_RETRY(open(path.c_str(), access | O_NOFOLLOW | O_CLOEXEC)));
}

std::optional<std::uint64_t> read_time(const base::Descriptor& file, Turn turn) {
  std::uint64_t time = 0;
  const bool whole = pread(file.get(), &time, sizeof time, place_of(turn)) == sizeof time;
  return whole && time != 0 ? std::optional(time) : std::nullopt;
}

}  // namespace

// Holds the file's lock, which ends with its process. Where there are no locks, we go on without.
class WindowFile::Change {
 public:
  explicit Change(const WindowFile& owner) : owner_(owner), file_(open_file(owner.path_, O_RDWR)) {
    TEMP_FAILURE_RETRY(flock(file_.get(), LOCK_EX));
  }
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;
  // Closing would not do: a child forked meanwhile shares the lock.
  ~Change() { flock(file_.get(), LOCK_UN); }

  void advance(std::uint64_t time_ns, std::uint32_t holders) const {
    const Turn next = owner_.turn() + 1;
    std::ignore = pwrite(file_.get(), &time_ns, sizeof time_ns, place_of(next));
    owner_.shared_->holders = holders;
    owner_.shared_->turn.store(next, std::memory_order_release);
    owner_.wake();
  }

 private:
  const WindowFile& owner_;
  base::Descriptor file_;
};

void WindowFile::create(const std::filesystem::path& folder) {
  base::write_file(folder / kWindowFileName, std::string(kInitialBytes, '\0'));
}

WindowFile::WindowFile(const std::filesystem::path& folder) : path_(folder / kWindowFileName) {
  const base::Descriptor file = open_file(path_, O_RDWR);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw base::system_error("cannot open " + path_);
  if (status.st_size < place_of(0)) throw base::Error(path_ + " is damaged");
  void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw base::system_error("cannot map " + path_);
  shared_ = static_cast<Shared*>(memory);
}

WindowFile::~WindowFile() {
  munmap(shared_, sizeof(Shared));
}

std::optional<std::uint64_t> WindowFile::time_of(Turn turn) const {
  return read_time(open_file(path_, O_RDONLY), turn);
}

std::optional<std::vector<Window>> WindowFile::read(const std::filesystem::path& folder) {
  const base::Descriptor file = open_file(folder / kWindowFileName, O_RDONLY);
  if (!file) return std::nullopt;
  std::vector<Window> windows;
  for (Turn turn = 1;; ++turn) {
    const std::optional<std::uint64_t> time = read_time(file, turn);
    if (!time) break;
    if (is_open(turn)) {
      windows.push_back({*time});
    } else {
      windows.back().end_ns = time;
    }
  }
  return windows;
}

bool WindowFile::advance(Turn from, std::uint64_t time_ns) const {
  const Change change(*this);
  if (turn() != from) return false;
  change.advance(time_ns, 0);
  return true;
}

Turn WindowFile::hold() const {
  const Change change(*this);
  if (!is_open(turn())) {
    change.advance(base::now_ns(), 1);
  } else if (shared_->holders > 0) {
    ++shared_->holders;
  }
  return turn();
}

void WindowFile::let_go(Turn held) const {
  const Change change(*this);
  if (turn() != held || shared_->holders == 0) return;
  if (--shared_->holders == 0) change.advance(base::now_ns(), 0);
}

void WindowFile::await_change(Turn seen, std::chrono::milliseconds patience) const {
  const timespec timeout{patience.count() / 1000, patience.count() % 1000 * 1'000'000};
  const long status = syscall(SYS_futex, &shared_->turn, FUTEX_WAIT, seen, &timeout);
  const bool refused = status != 0 && errno != EAGAIN && errno != ETIMEDOUT && errno != EINTR;
  if (refused) nanosleep(&timeout, nullptr);
}

void WindowFile::wake() const {
  syscall(SYS_futex, &shared_->turn, FUTEX_WAKE, INT_MAX);
}

}  // namespace warpglass::wire
