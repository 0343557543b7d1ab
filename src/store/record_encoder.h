// Turns a kernel's records into the bodies of a trace's chunks.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "warpglass/trace.h"

namespace warpglass::store {

// Bytes that are written through a bare pointer, so that a record costs one check for room.
class Bytes {
 public:
  char* room(std::size_t size) {
    if (held_.size() - size_ < size) held_.resize(2 * (size_ + size));
    return held_.data() + size_;
  }
  void keep_until(const char* end) { size_ = static_cast<std::size_t>(end - held_.data()); }
  void clear() { size_ = 0; }
  std::string_view view() const { return {held_.data(), size_}; }

 private:
  std::string held_;
  std::size_t size_ = 0;
};

class RecordEncoder {
 public:
  explicit RecordEncoder(const Kernel& kernel);

  // Throws std::invalid_argument, and adds nothing, if the record's parts do not fit each other or
  // the kernel.
  void add(const Record& record);
  std::size_t size() const { return sites_.size() + heads_.view().size() + lanes_.view().size(); }

  std::size_t site_count() const { return bases_.size(); }

  // The sites that are new, and the records, since the last `take_records`.
  std::string take_sites();
  std::string take_records();

 private:
  std::uint32_t site_of(const Record& record);
  std::uint32_t add_site(const Record& record);
  void locate(TraceSite& site, const Instruction& instruction);
  char* put_warp(char* out, const Warp& warp);
  char* put_scattered(char* out, std::span<const std::uint64_t> addresses, std::uint64_t& base);
  void put_values(const Record& record, std::size_t lanes);

  const Kernel& kernel_;
  // The entry, the exit, each block, then each instruction and its accesses have a key.
  std::vector<std::uint32_t> key_of_instruction_;
  std::vector<std::uint32_t> site_of_key_;
  std::map<FileId, std::vector<std::string_view>> lines_of_file_;
  std::string sites_;
  Bytes heads_;
  Bytes lanes_;

  // What the next record is compared with.
  Warp warp_;
  std::uint64_t mask_ = 0;
  std::uint64_t clock_ = 0;
  std::vector<std::uint64_t> bases_;  // By site.
};

std::string encode_header(const TraceHeader& header);
std::string encode_end(std::uint64_t records, std::uint64_t lost_records);

}  // namespace warpglass::store
