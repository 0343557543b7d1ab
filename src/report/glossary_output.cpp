#include "report/glossary.h"
#include "report/json_parts.h"
#include "report/page.h"

namespace warpglass::report {
namespace {

constexpr std::string_view kMarkdownHead = R"(## Glossary

`warpglass explain TERM` prints an entry, and the [HTML report](html.md) shows it beside each figure.
The rest of this page is the output of `warpglass explain --format markdown`, from
`src/report/glossary_terms.cpp`.
)";

std::string direction_of(Better better) {
  return better == Better::neither ? "" : better == Better::lower ? "lower" : "higher";
}

Json term_json(const Term& term) {
  Json json;
  json["id"] = term.id;
  json["name"] = term.name;
  json["topic"] = term.topic;
  json["meaning"] = term.meaning;
  json["better"] = or_null(direction_of(term.better));
  json["action"] = or_null(std::string(term.action));
  return json;
}

}  // namespace

void write_term_names(std::ostream& out, std::span<const Term> terms, const Terminal& terminal) {
  Page page(terminal);
  for (auto term = terms.begin(); term != terms.end();) {
    const std::string_view topic = term->topic;
    std::vector<std::string> names;
    for (; term != terms.end() && term->topic == topic; ++term) {
      names.push_back(std::string(term->name) + ",");
    }
    names.back().pop_back();
    page.heading(topic);
    page.phrases("  ", names, Style::plain);
    page.gap();
  }
  page.aside("warpglass explain TERM");
  page.write(out);
}

void write_terms_text(std::ostream& out, std::span<const Term> terms, const Terminal& terminal) {
  Page page(terminal);
  for (const Term& term : terms) {
    const std::string better = direction_of(term.better);
    page.gap();
    page.heading(term.name, better.empty() ? "" : "  " + better + " is better");
    page.paragraph("  ", term.meaning, Style::plain, kEvery);
    page.paragraph("  Try: ", term.action, Style::faint, kEvery);
  }
  page.write(out);
}

void write_terms_json(std::ostream& out, std::span<const Term> terms) {
  Json json;
  json["schema"] = kSchema;
  json["terms"] = list_of(terms, term_json);
  write_document(out, json);
}

void write_terms_markdown(std::ostream& out, std::span<const Term> terms) {
  out << kMarkdownHead;
  std::string_view topic;
  for (const Term& term : terms) {
    if (std::exchange(topic, term.topic) != term.topic) {
      out << "\n### " << topic
          << "\n\n| Term | Meaning | Better | What to do |\n|---|---|---|---|\n";
    }
    out << "| " << term.name << " | " << term.meaning << " | " << direction_of(term.better) << " | "
        << term.action << " |\n";
  }
}

}  // namespace warpglass::report
