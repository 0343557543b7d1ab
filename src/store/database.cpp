#include "store/database.h"

#include <sqlite3.h>

#include <system_error>

#include "base/error.h"

namespace warpglass::store {
namespace {

std::string_view text_of(sqlite3_value* column) {
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(column));
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(column))};
}

}  // namespace

Database::Database(const std::filesystem::path& path, Mode mode, std::string failure,
                   std::string remedy)
    : handle_(nullptr, sqlite3_close_v2), failure_(std::move(failure)), remedy_(std::move(remedy)) {
  const int access =
      mode == Mode::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* opened = nullptr;
  // An absolute path is never taken for a URI. Nobody shares a file that is being written, so we do
  // without locks, which some network file systems lack.
  const int status =
      sqlite3_open_v2(absolute(path).c_str(), &opened, access | SQLITE_OPEN_NOMUTEX, "unix-none");
  handle_.reset(opened);
  check(status);
  execute("PRAGMA trusted_schema = OFF");
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  std::string cause = sqlite3_errmsg(handle_.get());
  const int system = sqlite3_system_errno(handle_.get());
  if (system != 0 && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)) {
    cause = std::generic_category().message(system);
  }
  fail(cause);
}

void Database::fail(const std::string& cause) const {
  throw base::Error(failure_ + ": " + cause, remedy_);
}

void Database::read_bytes(std::uint64_t offset, void* bytes, std::size_t size) const {
  sqlite3_file* file = nullptr;
  check(sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_FILE_POINTER,
                             static_cast<void*>(&file)));
  const int status = file->pMethods->xRead(file, bytes, static_cast<int>(size),
                                           static_cast<sqlite3_int64>(offset));
  if (status == SQLITE_IOERR_SHORT_READ) fail("it names a page past its end");
  if (status != SQLITE_OK) fail(sqlite3_errstr(status));
}

Statement::Statement(const Database& database, const std::string& sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &prepared, nullptr));
  handle_.reset(prepared);
  columns_ = sqlite3_column_count(prepared);
}

bool Statement::step() {
  bound_ = 0;
  column_ = 0;
  if (sqlite3_step(handle_.get()) == SQLITE_ROW) return true;
  database_->check(sqlite3_reset(handle_.get()));
  return false;
}

void Statement::put_null() {
  sqlite3_bind_null(handle_.get(), ++bound_);
}

void Statement::put_integer(std::int64_t number) {
  sqlite3_bind_int64(handle_.get(), ++bound_, number);
}

void Statement::put(const std::string& text) {
  database_->check(sqlite3_bind_text64(handle_.get(), ++bound_, text.data(), text.size(),
                                       SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::put(Blob blob) {
  database_->check(sqlite3_bind_blob64(handle_.get(), ++bound_, blob.bytes.data(),
                                       blob.bytes.size(), SQLITE_STATIC));
}

void Statement::put(const Value& value) {
  if (const auto* real = std::get_if<double>(&value.variant())) {
    sqlite3_bind_double(handle_.get(), ++bound_, *real);
  } else if (const auto* text = std::get_if<std::string>(&value.variant())) {
    put(*text);
  } else {
    put(value.integer());
  }
}

sqlite3_value* Statement::next_column() {
  sqlite3_value* column = sqlite3_column_value(handle_.get(), column_++);
  was_null_ = sqlite3_value_type(column) == SQLITE_NULL;
  return column;
}

std::int64_t Statement::get_integer() {
  return sqlite3_value_int64(next_column());
}

void Statement::get(std::string& text) {
  text = text_of(next_column());
}

void Statement::get(Value& value) {
  sqlite3_value* column = next_column();
  const int type = sqlite3_value_type(column);
  if (type == SQLITE_INTEGER) {
    value = sqlite3_value_int64(column);
  } else if (type == SQLITE_FLOAT) {
    value = sqlite3_value_double(column);
  } else {
    value = was_null_ ? Value() : Value(text_of(column));
  }
}

}  // namespace warpglass::store
