#include "collect/counted_launch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>

#include "base/descriptor.h"
#include "engine/launch_reader.h"

namespace warpglass::collect {

MappedLaunch::MappedLaunch(const CountedLaunch& launch) : launch_(launch) {
  if (!launch.recorded) return;
  const std::string path =
      wire::recorded_path(launch.spool->path(), launch.recorded.as<wire::RecordedRecord>().call);
  const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return;
  const std::size_t words = static_cast<std::size_t>(status.st_size) / sizeof(std::uint64_t);
  const void* memory =
      mmap(nullptr, words * sizeof(std::uint64_t), PROT_READ, MAP_SHARED, file.get(), 0);
  if (memory != MAP_FAILED) words_ = {static_cast<const std::uint64_t*>(memory), words};
}

MappedLaunch::~MappedLaunch() {
  if (!words_.empty()) munmap(const_cast<std::uint64_t*>(words_.data()), words_.size_bytes());
}

engine::RawLaunch MappedLaunch::raw() const {
  const auto& command = launch_.command.as<wire::CommandRecord>();
  const std::string_view counters = launch_.counts.trailing<wire::CountsRecord>();
  launch_.spool->note_read(sizeof command + counters.size());
  engine::RawLaunch raw{.shape = {command.lanes, command.group},
                        .counters = {reinterpret_cast<const std::uint64_t*>(counters.data()),
                                     counters.size() / sizeof(std::uint64_t)},
                        .words = words_,
                        .number = launch_.number,
                        .device = launch_.device};
  if ((command.traits & wire::kCountsItsLanes) != 0) raw.shape.lanes = {0, 0, 0};
  if (!launch_.recorded) return raw;
  const std::string_view control = launch_.recorded.trailing<wire::RecordedRecord>();
  if (control.size() >= sizeof(wire::ProbeControl)) {
    std::memcpy(&raw.control.emplace(), control.data(), sizeof(wire::ProbeControl));
  }
  return raw;
}

}  // namespace warpglass::collect
