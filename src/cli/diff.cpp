#include "report/diff.h"

#include <charconv>
#include <cmath>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_results.h"
#include "cli/output.h"

namespace warpglass::cli {
namespace {

using Outcome = analysis::Gate::Outcome;

struct DiffOptions {
  std::vector<std::string> files;
  std::string format = "text";
  std::string output;
  bool all = false;
  std::optional<double> limit_percent;
};

double parse_percent(const std::string& word) {
  std::string_view text = base::trim(word);
  if (text.ends_with('%')) text = base::trim(text.substr(0, text.size() - 1));
  double percent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), percent);
  if (error != std::errc() || end != text.end() || !std::isfinite(percent) ||
      std::signbit(percent)) {
    throw base::Error("--fail-above does not take '" + word + "'",
                      "give a percentage of 0 or more, such as 5 or 0.5");
  }
  return percent;
}

void check(const DiffOptions& options) {
  if (options.files.size() != 2) {
    throw base::Error(
        "`diff` takes two results, and was given " + std::to_string(options.files.size()),
        "write `warpglass diff OLD NEW`");
  }
}

// A kernel that both results have tells more than one that came or went.
[[noreturn]] void refuse_to_pass(const analysis::Diff& diff, const analysis::Gate& gate) {
  analysis::Remark why{"the results have no kernel in common", "give two runs of one program"};
  for (const analysis::KernelDiff& kernel : diff.kernels) {
    if (kernel.before.kernels.empty() || kernel.after.kernels.empty()) continue;
    why = kernel.obstacle->remark;
    break;
  }
  throw base::Error(report::describe_gate(diff, gate) + ": " + why.text, why.remedy);
}

int print_diff(const DiffOptions& options) {
  check(options);
  const OpenResults results(options.files);
  const analysis::ResultFile& old_file = results.files()[0];
  const analysis::ResultFile& new_file = results.files()[1];
  const analysis::Summary before = analysis::summarize({old_file});
  const analysis::Summary after = analysis::summarize({new_file});
  const analysis::Diff diff = analysis::compare({&before, store::details_of(*old_file.reader)},
                                                {&after, store::details_of(*new_file.reader)});
  std::optional<analysis::Gate> gate;
  if (options.limit_percent) gate = analysis::judge(diff, *options.limit_percent);
  write_output(
      options.output, options.files, [&](std::ostream& out, const report::Terminal& terminal) {
        options.format == "json" ? report::write_diff_json(out, diff, gate)
                                 : report::write_diff_text(out, diff, gate, terminal, options.all);
      });
  if (!gate) return 0;
  if (gate->outcome == Outcome::nothing_compared) refuse_to_pass(diff, *gate);
  // A log should say how the gate ended, wherever the rest went.
  if (options.format == "json" || !options.output.empty()) {
    print_message(report::describe_gate(diff, *gate));
  }
  return gate->outcome == Outcome::failed ? kCheckFailed : 0;
}

}  // namespace

Command diff_command() {
  const auto options = std::make_shared<DiffOptions>();
  const Argument::Reader read_limit = [options](const std::string& word) {
    options->limit_percent = parse_percent(word);
  };
  Command command{"diff", "Compare two results, by kernel and line"};
  command.arguments = {
      {"FILE", "", &options->files, "The old result, then the new one"},
      {"--fail-above", "PERCENT", read_limit,
       "Exit with 1 if a kernel's instructions or bytes for one launch\n"
       "grew by more than this, and with 2 if none could be compared"},
      format_argument(options->format, {"text", "json"}),
      output_argument(options->output),
      {"-a,--all", "", &options->all, "Every kernel, shape and line, not just the largest changes"},
  };
  command.footer = "Only launches of the same shape are compared. Times never fail the gate.";
  command.action = [options] { return print_diff(*options); };
  return command;
}

}  // namespace warpglass::cli
