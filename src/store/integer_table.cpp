#include "store/integer_table.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "store/sqlite_pages.h"

namespace warpglass::store {
namespace {

constexpr std::size_t kPagesInWrite = 64;
// SQLite keeps the page at 1 GiB for its locks.
constexpr std::uint32_t kLockPage = (1 << 30) / kPageBytes + 1;
constexpr std::size_t kPageCountOffset = 28;

constexpr std::size_t kInteriorHeaderBytes = 12;
constexpr std::size_t kLongestVarint = 9;
constexpr std::size_t kMostChildren =
    (kPageBytes - kInteriorHeaderBytes) / (kPointerBytes + kPageNumberBytes + kLongestVarint);

std::uint8_t* put_big_endian(std::uint8_t* out, std::uint64_t number, std::size_t bytes) {
  while (bytes-- > 0) *out++ = static_cast<std::uint8_t>(number >> 8 * bytes);
  return out;
}

// For numbers below 2^56; the format treats larger ones apart.
std::uint8_t* put_varint(std::uint8_t* out, std::uint64_t number) {
  for (int shift = (63 - std::countl_zero(number | 1)) / 7 * 7; shift > 0; shift -= 7) {
    *out++ = static_cast<std::uint8_t>(number >> shift | 0x80);
  }
  *out++ = number & 0x7f;
  return out;
}

struct SerialType {
  std::uint8_t code;
  std::uint8_t bytes;
};

SerialType type_of(const IntegerTable::Cell& cell) {
  constexpr std::array<SerialType, 8> kBySize{
      {{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 6}, {5, 6}, {6, 8}, {6, 8}}};
  if (!cell) return {0, 0};
  if (*cell == 0 || *cell == 1) return {static_cast<std::uint8_t>(8 + *cell), 0};
  const auto magnitude = static_cast<std::uint64_t>(*cell < 0 ? ~*cell : *cell);
  return kBySize[std::bit_width(magnitude) / 8];
}

std::uint32_t append_to_database(PageFile& database, const Page& page) {
  if (database.pages() + 1 == kLockPage) database.append({});
  database.append(page);
  return database.pages();
}

base::Descriptor open_nameless(const std::filesystem::path& path) {
  base::Descriptor file(
      open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file) unlink(path.c_str());
  return file;
}

off_t offset_of(std::uint32_t page) {
  return static_cast<off_t>((page - 1) * kPageBytes);
}

}  // namespace

PageFile::PageFile(base::Descriptor file, std::string failure)
    : file_(std::move(file)), failure_(std::move(failure)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) throw base::system_error(failure_);
  written_ = static_cast<std::uint32_t>(status.st_size / kPageBytes);
}

void PageFile::append(const Page& page) {
  held_.push_back(page);
  if (held_.size() == kPagesInWrite) flush();
}

void PageFile::flush() {
  write(written_ + 1, held_);
  written_ = pages();
  held_.clear();
}

void PageFile::write(std::uint32_t first, std::span<const Page> pages) const {
  off_t offset = offset_of(first);
  for (std::span rest = std::as_bytes(pages); !rest.empty();) {
    const ssize_t size = TEMP_FAILURE_RETRY(pwrite(file_.get(), rest.data(), rest.size(), offset));
    if (size <= 0) throw base::system_error(failure_);
    offset += size;
    rest = rest.subspan(size);
  }
}

void PageFile::read(std::uint32_t first, std::span<Page> pages) {
  flush();
  const auto bytes = static_cast<ssize_t>(pages.size_bytes());
  errno = EIO;  // A short read sets none.
  if (TEMP_FAILURE_RETRY(pread(file_.get(), pages.data(), bytes, offset_of(first))) != bytes) {
    throw base::system_error(failure_);
  }
}

void PageFile::replace(std::uint32_t number, const Page& page) {
  flush();
  write(number, {&page, 1});
}

void PageFile::finish_database() {
  Page first;
  read(1, {&first, 1});
  put_big_endian(&first[kPageCountOffset], pages(), kPageNumberBytes);
  replace(1, first);
  if (fdatasync(file_.get()) != 0 && errno != EINVAL) throw base::system_error(failure_);
}

IntegerTable::Node::Node(bool is_leaf)
    : pointers_end_(is_leaf ? kLeafHeaderBytes : kInteriorHeaderBytes) {
  page_[0] = is_leaf ? kLeafPage : kInteriorPage;
}

bool IntegerTable::Node::has_room(std::size_t bytes) const {
  return pointers_end_ + kPointerBytes + bytes <= content_start_;
}

void IntegerTable::Node::add(std::span<const std::uint8_t> cell) {
  content_start_ -= cell.size();
  std::memcpy(&page_[content_start_], cell.data(), cell.size());
  put_big_endian(&page_[pointers_end_], content_start_, kPointerBytes);
  pointers_end_ += kPointerBytes;
  put_big_endian(put_big_endian(&page_[3], ++cells_, 2), content_start_, kPointerBytes);
}

void IntegerTable::Node::set_last_child(std::uint32_t page) {
  put_big_endian(&page_[kLeafHeaderBytes], page, kPageNumberBytes);
}

IntegerTable::IntegerTable(const std::filesystem::path& scratch, const std::string& failure)
    : leaves_(open_nameless(scratch), failure) {}

void IntegerTable::add(std::int64_t key, std::span<const Cell> cells) {
  if (key <= last_key_ || key >> 56 != 0) throw std::logic_error("a row's key is out of order");
  constexpr std::size_t kLeadBytes = 2 * kLongestVarint;  // The record's size, and the key.
  std::array<std::uint8_t, kLeadBytes + 1 + kMostColumns*(1 + sizeof(std::int64_t))> bytes;
  std::uint8_t* const record = &bytes[kLeadBytes];
  std::uint8_t* types = put_varint(record, 1 + cells.size());
  std::uint8_t* end = types + cells.size();
  for (const Cell& cell : cells) {
    const SerialType type = type_of(cell);
    *types++ = type.code;
    end = put_big_endian(end, cell.value_or(0), type.bytes);
  }
  std::array<std::uint8_t, kLeadBytes> lead;
  std::uint8_t* const lead_end = put_varint(put_varint(lead.data(), end - record), key);
  const std::span cell(std::copy_backward(lead.data(), lead_end, record), end);
  if (!leaf_.has_room(cell.size())) end_leaf();
  leaf_.add(cell);
  last_key_ = key;
}

void IntegerTable::end_leaf() {
  leaves_.append(leaf_.page());
  last_keys_.push_back(last_key_);
  leaf_ = Node(true);
}

std::vector<IntegerTable::Child> IntegerTable::move_leaves(PageFile& database) {
  std::vector<Child> children;
  std::vector<Page> pages;
  while (children.size() < last_keys_.size()) {
    pages.resize(std::min(kPagesInWrite, last_keys_.size() - children.size()));
    leaves_.read(static_cast<std::uint32_t>(children.size() + 1), pages);
    for (const Page& page : pages) {
      children.push_back({append_to_database(database, page), last_keys_[children.size()]});
    }
  }
  return children;
}

Page IntegerTable::parent_of(std::span<const Child> children) {
  Node parent(false);
  for (const Child& child : children.first(children.size() - 1)) {
    std::array<std::uint8_t, kPageNumberBytes + kLongestVarint> cell;
    std::uint8_t* const key = put_big_endian(cell.data(), child.page, kPageNumberBytes);
    parent.add({cell.data(), put_varint(key, child.last_key)});
  }
  parent.set_last_child(children.back().page);
  return parent.page();
}

void IntegerTable::graft(PageFile& database, std::uint32_t root) {
  if (last_key_ == 0) return;
  if (last_keys_.empty()) return database.replace(root, leaf_.page());
  end_leaf();
  std::vector<Child> level = move_leaves(database);
  while (level.size() > kMostChildren) {
    // Equal shares, as a parent may not be left with a single child.
    std::vector<Child> parents((level.size() + kMostChildren - 1) / kMostChildren);
    const auto start = [&](std::size_t parent) { return parent * level.size() / parents.size(); };
    for (std::size_t i = 0; i < parents.size(); ++i) {
      const std::span children = std::span(level).subspan(start(i), start(i + 1) - start(i));
      parents[i] = {append_to_database(database, parent_of(children)), children.back().last_key};
    }
    level = std::move(parents);
  }
  database.replace(root, parent_of(level));
}

}  // namespace warpglass::store
