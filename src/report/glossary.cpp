#include "report/glossary.h"

#include <algorithm>
#include <stdexcept>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "tools/registry.h"

namespace warpglass::report {
namespace {

std::string spelling_of(std::string_view name) {
  std::string plain = base::plain_spelling(name);
  std::replace(plain.begin(), plain.end(), ' ', '-');
  return plain;
}

std::vector<std::string> names_of(const Term& term) {
  std::vector<std::string> names{spelling_of(term.id), spelling_of(term.name)};
  for (const std::string_view alias : base::split(term.aliases, ' ')) {
    if (!alias.empty()) names.push_back(spelling_of(alias));
  }
  return names;
}

const Term* term_named(std::string_view name) {
  static const auto kByName = [] {
    std::map<std::string, const Term*> terms;
    for (const Term& term : glossary()) {
      for (const std::string& each : names_of(term)) terms.emplace(each, &term);
    }
    return terms;
  }();
  const auto found = kByName.find(spelling_of(name));
  return found == kByName.end() ? nullptr : found->second;
}

bool is_built_in(std::string_view tool) {
  const auto& tools = tools::all_tools();
  return std::any_of(tools.begin(), tools.end(),
                     [&](const Description& each) { return each.name == tool; });
}

}  // namespace

const Term& term_of(std::string_view id) {
  const Term* term = term_named(id);
  if (term == nullptr) throw std::logic_error("the glossary lacks " + std::string(id));
  return *term;
}

const Term* term_of_column(std::string_view tool, std::string_view table,
                           const ViewColumn& column) {
  if (column.format == Format::share) return term_named("share");
  if (!is_built_in(tool) || column.format == Format::line || column.format == Format::source) {
    return nullptr;
  }
  for (const std::string& name : {std::string(table) + "." + column.column,
                                  column.column + "/" + column.per, column.column}) {
    if (const Term* term = term_named(name)) return term;
  }
  return nullptr;
}

std::vector<Term> terms_called(std::string_view name) {
  if (const Term* term = term_named(name)) return {*term};
  const std::string wanted = spelling_of(name);
  std::vector<Term> terms;
  std::vector<std::string> known;
  for (const Term& term : glossary()) {
    const std::vector<std::string> names = names_of(term);
    const auto has_it = [&](const std::string& each) {
      return each.find(wanted) != std::string::npos || each + "s" == wanted;
    };
    if (std::any_of(names.begin(), names.end(), has_it)) terms.push_back(term);
    known.insert(known.end(), names.begin(), names.end());
  }
  if (!terms.empty()) return terms;
  throw base::Error("the glossary has no term '" + std::string(name) + "'",
                    base::suggestion(wanted, known) + "`warpglass explain` lists them all");
}

}  // namespace warpglass::report
