#include "store/reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "base/error.h"
#include "store/bulk_rows.h"
#include "store/rows_by_time.h"
#include "store/schema.h"

namespace warpglass::store {
namespace {

constexpr const char* kCopyAgain = "copy it again from where it was made, or repeat the run";
constexpr const char* kGiveResult = "give a file that `warpglass run` wrote";

// The start of every SQLite file. Reading it ourselves tells the causes of a failure apart.
class Header {
 public:
  explicit Header(const std::string& path) {
    const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) {
      throw base::Error(base::system_error("cannot open " + path).what(), kGiveResult);
    }
    if (!S_ISREG(status.st_mode)) throw base::Error(path + " is not a file", kGiveResult);
    if (read(file.get(), bytes_.data(), bytes_.size()) < 0) {
      throw base::system_error("cannot read " + path);
    }
    file_size_ = static_cast<std::uint64_t>(status.st_size);
  }

  std::uint64_t file_size() const { return file_size_; }
  bool is_whole() const { return file_size_ >= bytes_.size(); }
  bool is_capture() const {
    return std::string_view(bytes_.data(), bytes_.size()).starts_with("warpglass-cl");
  }
  bool is_sqlite() const {
    constexpr std::string_view kMagic = "SQLite format 3";
    return kMagic.starts_with(
        std::string_view(bytes_.data(), std::min<std::size_t>(file_size_, kMagic.size())));
  }
  std::uint64_t application_id() const { return number(68, 4); }
  std::uint64_t format_version() const { return number(60, 4); }
  std::uint64_t stated_size() const { return number(16, 2) * number(28, 4); }

 private:
  std::uint64_t number(std::size_t offset, std::size_t size) const {
    std::uint64_t value = 0;
    for (std::size_t i = offset; i < offset + size; ++i) {
      value = value << 8 | static_cast<unsigned char>(bytes_.at(i));
    }
    return value;
  }

  std::array<char, 100> bytes_{};
  std::uint64_t file_size_ = 0;
};

std::filesystem::path checked(const std::string& path) {
  const Header header(path);
  if (header.file_size() == 0) throw base::Error(path + " is empty", kCopyAgain);
  if (header.is_capture()) {
    throw base::Error(path + " is not a Warpglass result, but a capture",
                      "give it to `warpglass replay`");
  }
  if (!header.is_sqlite() || (header.is_whole() && header.application_id() != kApplicationId)) {
    throw base::Error(path + " is not a Warpglass result", kGiveResult);
  }
  if (!header.is_whole() || header.file_size() < header.stated_size()) {
    throw base::Error(
        path + " is truncated: it ends after " + std::to_string(header.file_size()) + " bytes",
        kCopyAgain);
  }
  if (header.format_version() > kFormatVersion) {
    throw base::Error(path + " comes from a newer Warpglass: its format is version " +
                          std::to_string(header.format_version()) + ", and this one reads " +
                          std::to_string(kFormatVersion),
                      "update Warpglass");
  }
  return path;
}

struct EnqueuedCommand {
  Nanoseconds start_ns = 0;
  Command command;
  std::optional<Call> call;
};

EnqueuedCommand with_call(const Command& command, IntegerRows& calls) {
  std::optional<Call> call;
  if (command.call && calls.find(*command.call)) call = calls.row<Call>();
  return {command.start_ns.value_or(call ? call->start_ns : 0), command, call};
}

}  // namespace

Table& fitting_table(Results& results, const std::string& name, const Heading& heading) {
  Table::Columns all = heading.keys;
  all.insert(all.end(), heading.values.begin(), heading.values.end());
  for (int number = 1;; ++number) {
    const std::string each = number == 1 ? name : name + "-" + std::to_string(number);
    const Table* known = results.find(each);
    if (known == nullptr ||
        (known->key_count() == heading.keys.size() && known->columns() == all)) {
      return results.table(each, heading.keys, heading.values);
    }
  }
}

Reader::Reader(const std::filesystem::path& path)
    : path_(checked(path)),
      database_(path, Database::Mode::read, path.string() + " is damaged", kCopyAgain) {}

void Reader::throw_damaged(const std::string& detail) const {
  throw base::Error(path_.string() + " is damaged: " + detail, kCopyAgain);
}

bool Reader::has_table(const std::string& name) const {
  Statement tables(database_, "SELECT 1 FROM sqlite_master WHERE name = ?");
  tables.bind(std::tie(name));
  return tables.step();
}

Run Reader::run() const {
  std::optional<Run> found;
  for_each<Run>([&](const Run& row) { found = row; });
  if (!found) throw_damaged("it describes no run");
  return *found;
}

std::vector<Span> Reader::spans(SpanKind kind) const {
  std::vector<Span> spans;
  if (!has_table(Span::kTable)) return {};
  Statement rows(database_, "SELECT * FROM spans WHERE kind = ? ORDER BY start_ns");
  for (rows.bind(std::tie(kind)); rows.step();) rows.read(Span::fields(spans.emplace_back()));
  return spans;
}

void Reader::visit_events(const EventVisitor& visitor) const {
  constexpr Nanoseconds kEnd = RowsByTime<Call>::kEnd;
  RowsByTime<Call> calls(database_, Call::kTable);
  RowsByTime<Overhead> overheads(database_, Overhead::kTable);
  std::optional<RowsByTime<Range>> ranges;
  if (has_table(Range::kTable)) ranges.emplace(database_, Range::kTable);
  IntegerRows enqueues(database_, Call::kTable);
  RowsByTime<EnqueuedCommand> commands(database_, Command::kTable, [&](IntegerRows& rows) {
    return with_call(rows.row<Command>(), enqueues);
  });
  for (;;) {
    const Nanoseconds next =
        std::min({ranges ? ranges->time() : kEnd, calls.time(), overheads.time(), commands.time()});
    if (next == kEnd) return;
    if (ranges && next == ranges->time()) {
      visitor.range(ranges->take());
    } else if (next == calls.time()) {
      visitor.call(calls.take());
    } else if (next == overheads.time()) {
      visitor.overhead(overheads.take());
    } else {
      const EnqueuedCommand taken = commands.take();
      visitor.command(taken.command, taken.call);
    }
  }
}

Heading Reader::heading(Id table) const {
  Statement columns(database_,
                    "SELECT name, is_key FROM tool_columns WHERE tool_table = ? ORDER BY position");
  Heading heading;
  for (columns.bind(std::tie(table)); columns.step();) {
    std::string column;
    bool is_key = false;
    columns.read(std::tie(column, is_key));
    (is_key ? heading.keys : heading.values).push_back(column);
  }
  return heading;
}

void Reader::visit_rows(Id table, const Heading& heading,
                        const std::function<void(Table::Row)>& visit) const {
  // Older results have a table of single cells, which is now a view.
  const bool is_wide = has_table(ToolRow::kTable);
  Statement parts(database_, is_wide ? "SELECT v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11"
                                       " FROM tool_rows WHERE tool_table = ? ORDER BY row, part"
                                     : "SELECT value FROM tool_cells WHERE tool_table = ?"
                                       " ORDER BY row, position");
  const std::size_t width = heading.keys.size() + heading.values.size();
  Table::Row row;
  for (parts.bind(std::tie(table)); parts.step();) {
    row.reserve(width);
    const std::size_t end = std::min(width, row.size() + (is_wide ? ToolRow::kWidth : 1));
    while (row.size() < end) parts.read(std::tie(row.emplace_back()));
    if (row.size() == width) visit(std::exchange(row, {}));
  }
}

void Reader::add_tool_results(Id twin, std::map<std::string, Results>& by_tool) const {
  Statement tables(database_, "SELECT id, tool, name FROM tool_tables WHERE twin = ? ORDER BY id");
  for (tables.bind(std::tie(twin)); tables.step();) {
    Id id = 0;
    std::string tool;
    std::string name;
    tables.read(std::tie(id, tool, name));
    const Heading columns = heading(id);
    Table& table = fitting_table(by_tool[tool], name, columns);
    visit_rows(id, columns, [&](Table::Row row) { table.add_row(std::move(row)); });
  }
}

std::map<std::string, std::string> Reader::sources(Id twin) const {
  Statement files(
      database_, "SELECT path, text FROM files JOIN sources ON sources.id = source WHERE twin = ?");
  std::map<std::string, std::string> texts;
  for (files.bind(std::tie(twin)); files.step();) {
    std::string path;
    files.read(std::tie(path));
    files.read(std::tie(texts[path]));
  }
  return texts;
}

Kernel Reader::graph(Id twin) const {
  Kernel kernel;
  Statement blocks(database_, "SELECT function FROM blocks WHERE twin = ? ORDER BY id");
  for (blocks.bind(std::tie(twin)); blocks.step();) {
    const auto id = static_cast<BlockId>(kernel.blocks.size());
    blocks.read(std::tie(kernel.blocks.emplace_back(Block{id}).function));
  }
  const auto check = [&](BlockId block) {
    if (block >= kernel.blocks.size()) throw_damaged("a kernel's code names a block that it lacks");
  };
  Statement functions(database_, "SELECT entry FROM functions WHERE twin = ? ORDER BY id");
  for (functions.bind(std::tie(twin)); functions.step();) {
    functions.read(std::tie(kernel.functions.emplace_back().entry));
    check(kernel.functions.back().entry);
  }
  for (const Block& block : kernel.blocks) {
    if (block.function >= kernel.functions.size())
      throw_damaged("a kernel's code names a function that it lacks");
  }
  Statement edges(database_, "SELECT from_block, to_block FROM edges WHERE twin = ?");
  for (edges.bind(std::tie(twin)); edges.step();) {
    Edge& edge = kernel.edges.emplace_back();
    edges.read(std::tie(edge.from, edge.to));
    check(std::max(edge.from, edge.to.value_or(0)));
  }
  return kernel;
}

}  // namespace warpglass::store
