#include "collect/host/sample_log.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>

#include "base/hash.h"
#include "store/integer_table.h"
#include "store/writer.h"
#include "wire/archive.h"

namespace warpglass::collect::host {
namespace {

using store::Id;

constexpr const char* kFileName = "samples";
constexpr std::size_t kMostStacks = 1'000'000;
constexpr std::uint64_t kLargestBatchBytes = 1 << 28;

struct BatchHeader {
  std::uint64_t size = 0;
  std::uint64_t hash = 0;
};

std::optional<SampleBatch> next_batch(std::istream& in) {
  BatchHeader header;
  in.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!in || header.size > kLargestBatchBytes) return std::nullopt;
  std::string bytes(header.size, '\0');
  in.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (!in || base::hash64(bytes) != header.hash) return std::nullopt;
  return wire::decode<SampleBatch>(bytes);
}

template <typename Row>
void add_all(const std::vector<Row>& rows, store::Writer& writer) {
  for (const Row& row : rows) {
    if constexpr (requires { Row::kHoldsOnlyIntegers; }) {
      writer.integer_table(Row::kTable).add(row);
    } else {
      writer.add(row);
    }
  }
}

}  // namespace

SampleLog::SampleLog(const std::filesystem::path& pass_folder)
    : file_(open((pass_folder / kFileName).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                 S_IRUSR | S_IWUSR)) {}

Id SampleLog::add(store::HostTick tick) {
  tick.id = ++ticks_;
  return batch_.ticks.emplace_back(tick).id;
}

Id SampleLog::add(store::HostThread thread) {
  thread.id = ++threads_;
  return batch_.threads.emplace_back(std::move(thread)).id;
}

Id SampleLog::frame(store::HostFrame frame) {
  const FrameKey key{frame.name, frame.module.value_or(frame.file.value_or("")),
                     frame.line.value_or(0)};
  const auto [place, is_new] = frames_.try_emplace(key, frames_.size() + 1);
  frame.id = place->second;
  if (is_new) batch_.frames.push_back(std::move(frame));
  return place->second;
}

std::optional<Id> SampleLog::stack(std::span<const Id> outermost_first) {
  std::optional<Id> caller;
  for (const Id frame : outermost_first) {
    const auto key = static_cast<std::uint64_t>(caller.value_or(0) << 32 | frame);
    if (stacks_.size() >= kMostStacks && !stacks_.contains(key)) {
      add_limit({"too_many_stacks", "there were too many different stacks, so later ones are cut",
                 "record for less time, with --duration"});
      break;
    }
    const auto [place, is_new] = stacks_.try_emplace(key, stacks_.size() + 1);
    if (is_new) batch_.stacks.push_back({place->second, caller, frame});
    caller = place->second;
  }
  return caller;
}

void SampleLog::add_limit(const store::HostLimit& limit) {
  if (limits_.insert(limit.code).second) batch_.limits.push_back(limit);
}

bool SampleLog::flush() {
  if (batch_.ticks.empty()) return true;
  std::string bytes = wire::encode(std::exchange(batch_, {}));
  const BatchHeader header{bytes.size(), base::hash64(bytes)};
  bytes.insert(0, reinterpret_cast<const char*>(&header), sizeof header);
  return write(file_.get(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
}

void import_samples(const std::filesystem::path& pass_folder, store::Writer& writer) {
  std::ifstream in(pass_folder / kFileName, std::ios::binary);
  std::map<Id, store::HostSample> open;  // By thread.
  const auto close = [&](store::HostSample sample, Id end) {
    if (sample.ticks == 0 || end <= sample.first_tick) return;
    sample.ticks = end - sample.first_tick;
    writer.integer_table(store::HostSample::kTable).add(sample);
  };
  Id ticks = 0;
  while (const std::optional<SampleBatch> batch = next_batch(in)) {
    add_all(batch->ticks, writer);
    add_all(batch->threads, writer);
    add_all(batch->frames, writer);
    add_all(batch->stacks, writer);
    add_all(batch->limits, writer);
    ticks += std::ssize(batch->ticks);
    for (const store::HostSample& next : batch->samples) {
      close(std::exchange(open[next.thread], next), next.first_tick);
    }
  }
  for (const auto& [thread, last] : open) close(last, ticks + 1);
}

}  // namespace warpglass::collect::host
