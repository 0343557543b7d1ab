// The man page and the shells' completions, made from what the commands say of themselves.
#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/completions.h"

namespace warpglass::cli {
namespace {

std::string roff(std::string_view text) {
  std::string lines;
  for (const std::string_view line : base::split(base::trim(text), '\n'))
    lines += "\\&" + backslashed(line, "\\-") + "\n";
  return lines;
}

std::string man_page(const std::vector<Command>& commands) {
  std::string page = ".TH WARPGLASS 1 \"\" \"Warpglass " WARPGLASS_VERSION R"roff("
.SH NAME
warpglass \- show why a GPU program is slow, down to the source line
.SH SYNOPSIS
.B warpglass run
.RI [ OPTIONS "] \-\- " PROGRAM " [" ARGUMENTS ...]
.br
.B warpglass
.IR COMMAND " [" OPTIONS ]
.SH DESCRIPTION
Warpglass profiles an unmodified CUDA, OpenCL, Vulkan or Level Zero program.
It rewrites the kernels to count, so it needs no recompiling, no root and no hardware counters.
.SH COMMANDS
)roff";
  for (const Command& command : commands) {
    page += ".SS warpglass " + command.name + "\n" + roff(command.summary + ".");
    for (const Argument& argument : command.arguments) {
      if (argument.is_hidden()) continue;
      const std::string value =
          argument.is_option() && argument.takes_value() ? " " + argument.value_name : "";
      page += ".TP\n.B " + roff(argument.names + value) + roff(argument.help);
    }
    if (!command.footer.empty()) page += ".PP\n.nf\n" + roff(command.footer) + ".fi\n";
  }
  return page + R"roff(.SH EXIT STATUS
.B run
exits with the program's status: 128 plus the signal that ended it, or 127 if it was not found.
The other commands exit with 0, or with 1 if a check fails.
Bad input exits with 2.
.SH FILES
.TP
.I ~/.cache/warpglass
Instrumented kernels and measured ceilings. It may be deleted.
.B WARPGLASS_CACHE_DIR
names another folder.
.SH SEE ALSO
The whole manual is installed in
.IR share/doc/warpglass .
Its
.I docs/commands.md
lists the environment variables.
)roff";
}

std::string generate(const std::string& what, const std::vector<Command>& commands) {
  if (what == "man") return man_page(commands);
  if (what == "bash") return bash_completions(commands);
  if (what == "zsh") return zsh_completions(commands);
  if (what == "fish") return fish_completions(commands);
  throw base::Error("`generate` does not make '" + what + "'", "give man, bash, zsh or fish");
}

}  // namespace

Command generate_command(std::vector<Command> (*all)()) {
  const auto what = std::make_shared<std::string>();
  return {.name = "generate",
          .summary = "Print the man page, or a shell's completions",
          .arguments = {{"WHAT",
                         "",
                         what.get(),
                         "man, bash, zsh or fish",
                         "Options",
                         {"man", "bash", "zsh", "fish"}}},
          .action = [what, all] {
            fmt::print("{}", generate(*what, all()));
            return 0;
          }};
}

}  // namespace warpglass::cli
