// A thin, typed layer over SQLite. Everything throws base::Error.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "warpglass/results.h"

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_value;

namespace warpglass::store {

template <typename T>
concept Integer = std::is_integral_v<T> || std::is_enum_v<T>;

struct Blob {
  std::string_view bytes;
};

class Database {
 public:
  enum class Mode { read, write };

  // Errors start with `failure`, such as "cannot write a.wg", and carry `remedy`.
  Database(const std::filesystem::path& path, Mode mode, std::string failure, std::string remedy);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  void execute(const std::string& sql) const;
  // From the file that SQLite has open.
  void read_bytes(std::uint64_t offset, void* bytes, std::size_t size) const;
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  friend class Statement;
  void check(int status) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::string failure_;
  std::string remedy_;
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  // Binds the next parameters. Texts must stay alive until `step`.
  template <typename... Fields>
  void bind(const std::tuple<Fields...>& fields) {
    std::apply([this](const auto&... field) { (put(field), ...); }, fields);
  }
  // Reads the next columns of the current row.
  template <typename... Fields>
  void read(const std::tuple<Fields&...>& fields) {
    std::apply([this](auto&... field) { (get(field), ...); }, fields);
  }
  // False after the last row, when the statement is ready to be bound again.
  bool step();

 private:
  void put_null();
  void put_integer(std::int64_t number);
  void put(Integer auto number) { put_integer(static_cast<std::int64_t>(number)); }
  void put(const std::string& text);
  void put(Blob blob);
  void put(const Value& value);
  template <typename T>
  void put(const std::optional<T>& value) {
    value ? put(*value) : put_null();
  }

  sqlite3_value* next_column();
  std::int64_t get_integer();
  template <Integer T>
  void get(T& number) {
    number = static_cast<T>(get_integer());
  }
  void get(std::string& text);
  void get(Value& value);
  // An older file lacks the last columns.
  template <typename T>
  void get(std::optional<T>& value) {
    if (column_ >= columns_) return value.reset();
    T held{};
    get(held);
    value = was_null_ ? std::optional<T>() : std::optional<T>(std::move(held));
  }

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
  int column_ = 0;
  int columns_ = 0;
  bool was_null_ = false;
};

}  // namespace warpglass::store
