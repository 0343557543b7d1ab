#include "collect/live/spool_tail.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/clock.h"

namespace warpglass::collect {
namespace {

// No mark says that a thread has left a chunk. One with this little room is taken to be left once
// so many newer ones are as full.
constexpr std::uint64_t kLittleRoom = 512;
constexpr std::ptrdiff_t kFullChunksToWatch = 16;
constexpr std::uint64_t kAmpleTimeNs = 2'000'000'000;

template <typename T>
bool read_at(const base::Descriptor& file, std::uint64_t offset, T& value) {
  return pread(file.get(), &value, sizeof value, static_cast<off_t>(offset)) == sizeof value;
}

// Where the file system cannot, the spool just grows.
void free_disk(const base::Descriptor& file, std::uint64_t from, std::uint64_t to) {
  if (from >= to) return;
  fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(from),
            static_cast<off_t>(to - from));
}

}  // namespace

std::size_t SpoolTail::read(const Visitor& visit) {
  const base::Descriptor file(open(path_.c_str(), O_RDWR | O_CLOEXEC));
  wire::SpoolHeader header{};
  if (!file || !read_at(file, 0, header)) return 0;
  if (header.magic != wire::kSpoolMagic || header.version != wire::kSpoolVersion) return 0;
  header_ = header;
  find_chunks(file);
  std::size_t records = 0;
  for (Chunk& chunk : chunks_) records += read_chunk(file, chunk, visit);
  retire_full_chunks(file);
  return records;
}

void SpoolTail::find_chunks(const base::Descriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return;
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (const std::uint64_t now = base::now_ns(); now - last_size_ns_ >= kAmpleTimeNs) {
    settled_size_ = std::exchange(last_size_, size);
    last_size_ns_ = now;
  }
  for (wire::ChunkHeader chunk{}; frontier_ < size && read_at(file, frontier_, chunk);) {
    if (chunk.magic == wire::kChunkMagic && chunk.size != 0 && chunk.size % wire::kChunkUnit == 0 &&
        chunk.size <= size - frontier_) {
      chunks_.push_back({frontier_, frontier_ + sizeof chunk, frontier_ + chunk.size});
      frontier_ += chunk.size;
    } else if (frontier_ < settled_size_ && settled_size_ < size) {
      frontier_ += wire::kChunkUnit;  // A chunk that could not be made, with others behind it.
    } else {
      return;
    }
  }
}

// A mapping, since only that lets us load a header before the record that it commits.
std::size_t SpoolTail::read_chunk(const base::Descriptor& file, Chunk& chunk,
                                  const Visitor& visit) {
  std::uint64_t first = 0;
  if (chunk.next + sizeof first > chunk.end || !read_at(file, chunk.next, first) || first == 0) {
    return 0;
  }
  const std::uint64_t start = chunk.freed;
  const std::size_t size = chunk.end - start;
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), static_cast<off_t>(start));
  if (memory == MAP_FAILED) return 0;
  std::size_t records = 0;
  for (; chunk.next + sizeof(wire::RecordHeader) <= chunk.end; ++records) {
    const char* place = static_cast<const char*>(memory) + (chunk.next - start);
    const auto word =
        __atomic_load_n(reinterpret_cast<const std::uint64_t*>(place), __ATOMIC_ACQUIRE);
    if (word == 0) break;
    const auto header = std::bit_cast<wire::RecordHeader>(word);
    const std::uint64_t padded = sizeof header + (header.size + std::uint64_t{7}) / 8 * 8;
    if (padded <= chunk.end - chunk.next) visit(header.type, {place + sizeof header, header.size});
    chunk.next = std::min(chunk.next + padded, chunk.end);
  }
  munmap(memory, size);
  chunk.freed = chunk.next / wire::kChunkUnit * wire::kChunkUnit;
  free_disk(file, start, chunk.freed);
  return records;
}

void SpoolTail::retire_full_chunks(const base::Descriptor& file) {
  const auto is_full = [](const Chunk& chunk) { return chunk.end - chunk.next < kLittleRoom; };
  std::ptrdiff_t surplus = std::ranges::count_if(chunks_, is_full) - kFullChunksToWatch;
  for (Chunk& chunk : chunks_) {
    if (!is_full(chunk) || surplus-- <= 0) continue;
    free_disk(file, chunk.freed, chunk.end);
    chunk.freed = chunk.end;
  }
  std::erase_if(chunks_, [](const Chunk& chunk) { return chunk.freed == chunk.end; });
}

}  // namespace warpglass::collect
