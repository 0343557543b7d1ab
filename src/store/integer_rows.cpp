#include "store/integer_rows.h"

#include <algorithm>
#include <limits>

#include "store/sqlite_pages.h"

namespace warpglass::store {
namespace {

constexpr std::size_t kCellCountOffset = 3;
constexpr int kMostLevels = 20;

std::uint32_t big_endian(const std::uint8_t* bytes, std::size_t size) {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < size; ++i) number = number << 8 | bytes[i];
  return number;
}

std::int64_t take_varint(const std::uint8_t*& bytes) {
  std::uint64_t number = 0;
  for (int i = 0; i < 8; ++i) {
    number = number << 7 | (*bytes & 0x7f);
    if (*bytes++ < 0x80) return static_cast<std::int64_t>(number);
  }
  return static_cast<std::int64_t>(number << 8 | *bytes++);
}

std::uint32_t first_number(Statement& statement) {
  std::uint32_t number = 0;
  while (statement.step()) statement.read(std::tie(number));
  return number;
}

std::uint32_t pragma(const Database& database, const char* name) {
  Statement query(database, std::string("PRAGMA ").append(name));
  return first_number(query);
}

}  // namespace

IntegerRows::IntegerRows(const Database& database, std::string table)
    : database_(database),
      table_(std::move(table)),
      page_bytes_(pragma(database, "page_size")),
      page_(page_bytes_ + kSlackBytes) {
  Statement roots(database, "SELECT rootpage FROM sqlite_master WHERE name = ?");
  roots.bind(std::tie(table_));
  const std::uint32_t root = first_number(roots);
  if (root == 0) database.fail("no such table: " + table_);
  find_leaves(root);
}

void IntegerRows::throw_damaged() const {
  database_.fail("its table " + table_ + " is malformed");
}

void IntegerRows::read_page(std::uint32_t page) {
  cells_ = next_cell_ = 0;
  if (page < 2) throw_damaged();
  database_.read_bytes(std::uint64_t{page - 1} * page_bytes_, page_.data(), page_bytes_);
  const std::size_t cells = big_endian(&page_[kCellCountOffset], kPointerBytes);
  if (kLeafHeaderBytes + kPageNumberBytes + cells * kPointerBytes > page_bytes_) throw_damaged();
  cells_ = cells;
}

const std::uint8_t* IntegerRows::cell(std::size_t index) const {
  const std::size_t header = kLeafHeaderBytes + (page_[0] == kLeafPage ? 0 : kPageNumberBytes);
  const std::size_t offset = big_endian(&page_[header + index * kPointerBytes], kPointerBytes);
  if (offset < header + cells_ * kPointerBytes || offset >= page_bytes_) throw_damaged();
  return &page_[offset];
}

// All leaves lie equally deep.
void IntegerRows::find_leaves(std::uint32_t root) {
  const std::uint32_t pages = pragma(database_, "page_count");
  leaves_ = {{root, std::numeric_limits<std::int64_t>::max()}};
  for (int level = 0; level < kMostLevels; ++level) {
    read_page(leaves_.front().page);
    if (page_[0] == kLeafPage) return load(0);
    std::vector<Child> children;
    for (const Child& parent : leaves_) {
      read_page(parent.page);
      if (page_[0] != kInteriorPage || children.size() > pages) throw_damaged();
      for (std::size_t i = 0; i < cells_; ++i) {
        const std::uint8_t* key = cell(i) + kPageNumberBytes;
        children.push_back({big_endian(cell(i), kPageNumberBytes), take_varint(key)});
      }
      children.push_back({big_endian(&page_[kLeafHeaderBytes], kPageNumberBytes), parent.last_key});
    }
    leaves_ = std::move(children);
    if (!std::ranges::is_sorted(leaves_, {}, &Child::last_key)) break;
  }
  throw_damaged();
}

void IntegerRows::load(std::size_t leaf) {
  read_page(leaves_[leaf].page);
  if (page_[0] != kLeafPage) throw_damaged();
  next_leaf_ = leaf + 1;
}

std::int64_t IntegerRows::key_of(std::size_t index) const {
  const std::uint8_t* bytes = cell(index);
  take_varint(bytes);
  return take_varint(bytes);
}

void IntegerRows::open(std::size_t index) {
  const std::uint8_t* record = cell(index);
  const std::int64_t size = take_varint(record);
  key_ = take_varint(record);
  // Integers need no overflow page, and their header's size fits one byte.
  if (size < 1 || size > page_.data() + page_bytes_ - record || *record > size) throw_damaged();
  cursor_ = {record + 1, record + *record, record + *record};
}

void IntegerRows::skip_to(std::int64_t key) {
  const bool is_loaded = key <= leaves_[next_leaf_ - 1].last_key &&
                         (next_leaf_ == 1 || key > leaves_[next_leaf_ - 2].last_key);
  if (!is_loaded) {
    load(std::ranges::lower_bound(leaves_, key, {}, &Child::last_key) - leaves_.begin());
  }
  std::size_t low = 0;
  std::size_t high = cells_;
  // Most keys lie just after the last.
  if (next_cell_ > 0 && key > key_of(next_cell_ - 1)) {
    constexpr std::size_t kNear = 4;
    for (low = next_cell_; low < std::min(cells_, next_cell_ + kNear) && high == cells_; ++low) {
      if (key_of(low) >= key) high = low;
    }
  }
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    key_of(middle) < key ? low = middle + 1 : high = middle;
  }
  next_cell_ = high;
}

}  // namespace warpglass::store
