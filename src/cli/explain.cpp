#include <unistd.h>

#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "cli/output.h"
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

  if (options.format == "text") {
    const report::Terminal terminal = report::Terminal::of(STDOUT_FILENO);
    (asked.empty() ? report::write_term_names : report::write_terms_text)(std::cout, terms,
                                                                          terminal);
  } else if (options.format == "json") {
    report::write_terms_json(std::cout, terms);
  } else {
    report::write_terms_markdown(std::cout, terms);
  }
  return 0;
}

}  // namespace

Command explain_command() {
  const auto options = std::make_shared<ExplainOptions>();
  Command command{"explain", "Say what a figure means, which way is better and what to do"};
  command.arguments = {
      {"TERM", "", &options->words, "Words from a report, or a JSON field; none lists them all"},
      format_argument(options->format, {"text", "json", "markdown"}),
  };
  command.action = [options] { return explain(*options); };
  return command;
}

}  // namespace warpglass::cli
