#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "wire/records.h"

namespace warpglass::collect {

// Reads a spool while its agent writes it, and frees the disk under what it has read. Nobody can
// read the spool afterwards.
class SpoolTail {
 public:
  using Visitor = std::function<void(wire::RecordType type, std::string_view body)>;

  explicit SpoolTail(std::string path) : path_(std::move(path)) {}

  // Visits the records that are new. Returns how many there were.
  std::size_t read(const Visitor& visit);
  // As of the last `read`. All zeros until the agent has written it.
  const wire::SpoolHeader& header() const { return header_; }

 private:
  // Offsets in the file.
  struct Chunk {
    std::uint64_t freed;
    std::uint64_t next;
    std::uint64_t end;
  };

  void find_chunks(const base::Descriptor& file);
  static std::size_t read_chunk(const base::Descriptor& file, Chunk& chunk, const Visitor& visit);
  void retire_full_chunks(const base::Descriptor& file);

  std::string path_;
  wire::SpoolHeader header_{};
  std::vector<Chunk> chunks_;  // Those that may still grow, oldest first.
  std::uint64_t frontier_ = wire::kSpoolHeaderSize;
  std::uint64_t settled_size_ = 0;  // Any chunk before this has had ample time for its header.
  std::uint64_t last_size_ = 0;
  std::uint64_t last_size_ns_ = 0;
};

}  // namespace warpglass::collect
