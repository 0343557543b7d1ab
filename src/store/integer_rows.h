// Reads a table of integers straight from its pages, as integer_table.h writes them. That is many
// times faster than a query, which matters for the timeline. SQLite may have laid them out too.
#pragma once

#include <endian.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "store/database.h"

namespace warpglass::store {

// A place in the table, at first before its rows. Everything throws base::Error.
class IntegerRows {
 public:
  IntegerRows(const Database& database, std::string table);

  // False after the last row.
  bool step() {
    while (next_cell_ == cells_) {
      if (next_leaf_ >= leaves_.size()) return false;
      load(next_leaf_);
    }
    open(next_cell_++);
    return true;
  }
  // The next step goes to the first row whose key is at least this one.
  void skip_to(std::int64_t key);
  bool find(std::int64_t key) {
    skip_to(key);
    return step() && key_ == key;
  }

  std::int64_t key() const { return key_; }
  // Reads the next columns of the current row. Those that an older file lacks are NULL, and so is
  // an INTEGER PRIMARY KEY.
  template <typename... Fields>
  void read(const std::tuple<Fields&...>& fields) {
    static_assert(sizeof...(Fields) <= kMostColumns);
    Cursor cursor = cursor_;  // A copy stays in registers.
    if (cursor.value > page_.data() + page_bytes_) throw_damaged();
    std::apply([&](auto&... field) { (get(cursor, field), ...); }, fields);
    cursor_ = cursor;
  }
  template <typename Row>
  Row row() {
    Row row{};
    read(Row::fields(row));
    if constexpr (requires { row.id; }) row.id = key_;
    return row;
  }

 private:
  static constexpr std::size_t kMostColumns = 32;
  // Zeros after the page, so that a row needs only its start checked.
  static constexpr std::size_t kSlackBytes = (kMostColumns + 4) * sizeof(std::int64_t);

  struct Cursor {
    const std::uint8_t* type = nullptr;
    const std::uint8_t* types_end = nullptr;
    const std::uint8_t* value = nullptr;
  };
  struct Child {
    std::uint32_t page = 0;
    std::int64_t last_key = 0;  // No key in it is higher.
  };

  std::int64_t number(Cursor& cursor, std::uint8_t type) const {
    constexpr std::array<std::uint8_t, 7> kBytes{0, 1, 2, 3, 4, 6, 8};
    if (type == 8 || type == 9) return type - 8;
    if (type >= kBytes.size()) throw_damaged();
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, cursor.value, sizeof bytes);
    cursor.value += kBytes[type];
    return static_cast<std::int64_t>(be64toh(bytes)) >> (64 - 8 * kBytes[type]);
  }
  static std::uint8_t next_type(Cursor& cursor) {
    return cursor.type < cursor.types_end ? *cursor.type++ : 0;
  }
  template <Integer T>
  void get(Cursor& cursor, T& field) const {
    const std::uint8_t type = next_type(cursor);
    field = static_cast<T>(type == 0 ? 0 : number(cursor, type));
  }
  template <Integer T>
  void get(Cursor& cursor, std::optional<T>& field) const {
    const std::uint8_t type = next_type(cursor);
    field = type == 0 ? std::optional<T>() : static_cast<T>(number(cursor, type));
  }

  void find_leaves(std::uint32_t root);
  void read_page(std::uint32_t page);
  const std::uint8_t* cell(std::size_t index) const;
  std::int64_t key_of(std::size_t index) const;
  void load(std::size_t leaf);
  void open(std::size_t index);
  [[noreturn]] void throw_damaged() const;

  const Database& database_;
  std::string table_;
  std::size_t page_bytes_ = 0;
  std::vector<Child> leaves_;
  std::vector<std::uint8_t> page_;
  std::size_t next_leaf_ = 0;
  std::size_t cells_ = 0;
  std::size_t next_cell_ = 0;
  std::int64_t key_ = 0;
  Cursor cursor_;
};

}  // namespace warpglass::store
