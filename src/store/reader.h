#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "store/database.h"
#include "store/integer_rows.h"
#include "store/rows.h"
#include "warpglass/kernel.h"
#include "warpglass/results.h"

namespace warpglass::store {

// Takes the events of a timeline in the order of their starts.
struct EventVisitor {
  std::function<void(const Call&)> call;
  // With the call that enqueued it, if that was recorded. An untimed command sorts as its call
  // does.
  std::function<void(const Command&, const std::optional<Call>&)> command;
  std::function<void(const Overhead&)> overhead;
  std::function<void(const Range&)> range;
};

// The columns of a tool's table.
struct Heading {
  Table::Columns keys;
  Table::Columns values;
};

// The table to add such rows to. Two devices, or two versions of a tool, may give one name to
// tables with different columns: the later ones become NAME-2 and so on.
Table& fitting_table(Results& results, const std::string& name, const Heading& heading);

// Everything throws base::Error, naming the file and what is wrong with it.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);

  template <typename Row>
  void for_each(const auto& visit) const {
    if constexpr (requires { Row::kOlderFilesLackIt; }) {
      if (!has_table(Row::kTable)) return;
    }
    if constexpr (requires { Row::kHoldsOnlyIntegers; }) {
      for (IntegerRows rows(database_, Row::kTable); rows.step();) visit(rows.row<Row>());
    } else {
      Statement statement(database_, std::string("SELECT * FROM ").append(Row::kTable));
      while (statement.step()) {
        Row row{};
        statement.read(Row::fields(row));
        visit(row);
      }
    }
  }
  template <typename Row>
  std::map<Id, Row> by_id() const {
    std::map<Id, Row> rows;
    for_each<Row>([&](const Row& row) { rows.emplace(row.id, row); });
    return rows;
  }
  void visit_events(const EventVisitor& visitor) const;

  Run run() const;
  // By start. An older result has none.
  std::vector<Span> spans(SpanKind kind) const;
  // Adds the twin's tables to those of each tool.
  void add_tool_results(Id twin, std::map<std::string, Results>& by_tool) const;
  Heading heading(Id table) const;
  void visit_rows(Id table, const Heading& heading,
                  const std::function<void(Table::Row)>& visit) const;
  // The texts of the twin's files, by path.
  std::map<std::string, std::string> sources(Id twin) const;
  // A model with the twin's functions, blocks and edges alone, and of those only how they connect.
  Kernel graph(Id twin) const;

  const std::filesystem::path& path() const { return path_; }
  const Database& database() const { return database_; }
  // For rows that contradict each other.
  [[noreturn]] void throw_damaged(const std::string& detail) const;
  bool has_table(const std::string& name) const;

 private:
  std::filesystem::path path_;
  Database database_;
};

}  // namespace warpglass::store
