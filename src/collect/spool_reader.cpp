#include "collect/spool_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <bit>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"

namespace warpglass::collect {
namespace {

constexpr std::size_t kMostResidentBytes = std::size_t{32} << 20;

template <typename... Records>
bool fits_one_of(const wire::RecordHeader& header) {
  return ((header.type == Records::kType && header.size >= sizeof(Records)) || ...);
}

bool is_sound(const wire::RecordHeader& header) {
  using namespace wire;
  return fits_one_of<CallRecord, CommandRecord, TimingRecord, NameRecord, DeviceRecord, QueueRecord,
                     KernelRecord, LaunchedKernelRecord, CountsRecord, SkipRecord, OverheadRecord,
                     NoticeRecord, RangeRecord, RangeEndRecord, PythonSiteRecord, OriginRecord,
                     SpanRecord, RecordedRecord, LabelRecord, LabelledRecord, StatisticRecord>(
      header);
}

// Headers are stored last, by a process that may still be writing.
template <typename Header>
Header load_header(const char* address) {
  return std::bit_cast<Header>(
      __atomic_load_n(reinterpret_cast<const std::uint64_t*>(address), __ATOMIC_ACQUIRE));
}

}  // namespace

SpoolReader::SpoolReader(const std::filesystem::path& path) : path_(path) {
  const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw base::system_error("it cannot be opened");
  if (read(file.get(), &header_, sizeof header_) != sizeof header_ || header_.magic == 0) {
    throw base::Error("it was never begun", "make room on the result's disk, or use another (-o)");
  }
  if (header_.magic != wire::kSpoolMagic) throw base::Error("its header is damaged");
  if (header_.version != wire::kSpoolVersion) {
    throw base::Error("an agent of another version wrote it", "build or install Warpglass again");
  }
  header_.command.back() = '\0';

  const auto size = static_cast<std::size_t>(status.st_size);
  const void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw base::system_error("it cannot be mapped");
  file_ = {static_cast<const char*>(memory), size};
  if (size < wire::kSpoolHeaderSize) ++damaged_places_;
  for (std::size_t offset = wire::kSpoolHeaderSize; offset + sizeof(wire::ChunkHeader) <= size;) {
    offset += scan_chunk(file_.substr(offset));
  }
}

SpoolReader::~SpoolReader() {
  munmap(const_cast<char*>(file_.data()), file_.size());
}

// Returns the distance to the next chunk.
std::size_t SpoolReader::scan_chunk(std::string_view rest) {
  const auto chunk = load_header<wire::ChunkHeader>(rest.data());
  if (chunk.magic != wire::kChunkMagic || chunk.size == 0 || chunk.size % wire::kChunkUnit != 0) {
    if (chunk.magic != 0) ++damaged_places_;
    return wire::kChunkUnit;
  }
  const std::string_view room = rest.substr(0, chunk.size).substr(sizeof chunk);
  bool damaged = chunk.size > rest.size();
  std::size_t used = 0;
  while (used + sizeof(wire::RecordHeader) <= room.size()) {
    const auto header = load_header<wire::RecordHeader>(room.data() + used);
    if (header.type == wire::RecordType{} && header.size == 0) break;
    const std::size_t size = sizeof header + (header.size + std::size_t{7}) / 8 * 8;
    if (!is_sound(header) || size > room.size() - used) {
      damaged = true;
      break;
    }
    used += size;
  }
  chunks_.push_back(room.substr(0, used));
  note_read(used);
  if (damaged) ++damaged_places_;
  // A size that overshoots the file may itself be the damage, and hide later chunks.
  if (chunk.size > rest.size()) return (used / wire::kChunkUnit + 1) * wire::kChunkUnit;
  return chunk.size;
}

void SpoolReader::note_read(std::size_t bytes) const {
  resident_bytes_ += bytes;
  if (resident_bytes_ < kMostResidentBytes) return;
  madvise(const_cast<char*>(file_.data()), file_.size(), MADV_DONTNEED);
  resident_bytes_ = 0;
}

}  // namespace warpglass::collect
