#include <unistd.h>

#include <iostream>
#include <memory>

#include "base/error.h"
#include "base/spelling.h"
#include "cli/commands.h"
#include "report/glossary.h"

namespace warpglass::cli {
namespace {

struct ExplainOptions {
  std::vector<std::string> words;
  std::string format = "text";
};

int explain(const ExplainOptions& options) {
  std::string asked;
  for (const std::string& word : options.words) asked.append(asked.empty() ? "" : " ").append(word);
  const std::vector<report::Term> terms = report::terms_called(asked);
  const std::string format = base::plain_spelling(options.format);
  if (format == "text") {
    const report::Terminal terminal = report::Terminal::of(STDOUT_FILENO);
    (asked.empty() ? report::write_term_names : report::write_terms_text)(std::cout, terms,
                                                                          terminal);
  } else if (format == "json") {
    report::write_terms_json(std::cout, terms);
  } else if (format == "markdown") {
    report::write_terms_markdown(std::cout, terms);
  } else {
    throw base::Error("there is no format named '" + options.format + "'",
                      "choose text, json or markdown");
  }
  if (!std::cout.flush()) throw base::system_error("cannot write the explanation");
  return 0;
}

}  // namespace

Command explain_command() {
  const auto options = std::make_shared<ExplainOptions>();
  Command command{"explain", "Say what a figure means, which way is better and what to do"};
  command.arguments = {
      {"TERM", "", &options->words, "Words from a report, or a JSON field; none lists them all"},
      {"--format", "FORMAT", &options->format, "text (the default), json or markdown"},
  };
  command.action = [options] { return explain(*options); };
  return command;
}

}  // namespace warpglass::cli
