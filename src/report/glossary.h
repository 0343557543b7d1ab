// What each figure means. The pages, `warpglass explain`, the text report's legends and
// the end of docs/metrics.md all come from here.
#pragma once

#include <ostream>
#include <span>
#include <string_view>
#include <vector>

#include "report/terminal.h"
#include "warpglass/view.h"

namespace warpglass::report {

enum class Better : std::uint8_t { neither, lower, higher };

struct Term {
  std::string_view id;
  std::string_view name;
  Better better = Better::neither;
  std::string_view meaning;
  std::string_view action;  // What to do about it. Code stands between backquotes.
  // Its other names, with spaces between them. A built-in tool's column is COLUMN, COLUMN/PER or
  // TABLE.COLUMN.
  std::string_view aliases;
  std::string_view legend;  // The short form that the text report prints, if it has one.
  std::string_view topic;
};

std::span<const Term> glossary();  // Topic by topic.

// Throws std::logic_error if no term has that id.
const Term& term_of(std::string_view id);
inline std::string_view legend_of(std::string_view id) {
  return term_of(id).legend;
}
// Null for a column that is no figure, and for users' tools, whose words may mean anything.
const Term* term_of_column(std::string_view tool, std::string_view table, const ViewColumn& column);
// Those that have this very name, if any do; otherwise all that have it in one of theirs. An empty
// name gives all. Throws base::Error if none is called so.
std::vector<Term> terms_called(std::string_view name);

void write_term_names(std::ostream& out, std::span<const Term> terms, const Terminal& terminal);
void write_terms_text(std::ostream& out, std::span<const Term> terms, const Terminal& terminal);
void write_terms_json(std::ostream& out, std::span<const Term> terms);
void write_terms_markdown(std::ostream& out, std::span<const Term> terms);

}  // namespace warpglass::report
