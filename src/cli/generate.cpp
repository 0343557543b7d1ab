// The man page and the shells' completions, made from what the commands say of themselves.
#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"

namespace warpglass::cli {
namespace {

bool is_option(const Argument& argument) {
  return argument.names.starts_with('-');
}

bool takes_value(const Argument& argument) {
  return !std::holds_alternative<bool*>(argument.target);
}

// Puts `escape` ahead of each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special, std::string_view escape) {
  std::string result;
  for (const char each : text) {
    if (special.find(each) != std::string_view::npos) result += escape;
    result += each;
  }
  return result;
}

std::string roff(std::string_view text) {
  std::string lines;
  for (const std::string_view line : base::split(base::trim(text), '\n'))
    lines += "\\&" + escaped(line, "\\-", "\\") + "\n";
  return lines;
}

// "text|json" gives "text json". Other values are left to the shell's completion of files.
std::string choices_of(const Argument& argument) {
  const std::string& name = argument.value_name;
  if (!base::contains(name, "|")) return {};
  std::string choices;
  for (const std::string_view each : base::split(name, '|')) {
    if (each.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos)
      choices += (choices.empty() ? "" : " ") + std::string(each);
  }
  return choices;
}

std::string for_bash(const std::vector<Command>& commands) {
  std::string names;
  std::string options;
  std::string values;
  for (const Command& command : commands) {
    names += command.name + " ";
    options += "      " + command.name + ") words='--help";
    for (const Argument& argument : command.arguments) {
      if (!is_option(argument)) continue;
      for (const std::string_view name : base::split(argument.names, ',')) {
        options += fmt::format(" {}", name);
        if (const std::string choices = choices_of(argument); !choices.empty())
          values += fmt::format("      '{} {}') words='{}' ;;\n", command.name, name, choices);
      }
    }
    options += "' ;;\n";
  }
  return fmt::format(R"sh(_warpglass() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words= i
  COMPREPLY=()
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${{COMP_WORDS[i]}} == -- ]] || continue
    ((i + 1 < COMP_CWORD)) || [[ $word == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return 0
  done
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case "${{COMP_WORDS[1]}} $before" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _warpglass warpglass
)sh",
                     names, options, values);
}

std::string zsh_quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char each : text) quoted += each == '\'' ? "'\\''" : std::string(1, each);
  return quoted + "'";
}

std::string for_zsh(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += "    " + zsh_quoted(command.name + ":" + command.summary) + "\n";
    cases += "  " + command.name + ") _arguments -S";
    for (const Argument& argument : command.arguments) {
      if (!is_option(argument)) continue;
      const std::string choices = choices_of(argument);
      const std::string value = !takes_value(argument) ? ""
                                : choices.empty()      ? ":value:_files"
                                                       : ":value:(" + choices + ")";
      for (const std::string_view name : base::split(argument.names, ',')) {
        cases += " \\\n    " + zsh_quoted(fmt::format("*{}[{}]{}", name,
                                                      escaped(argument.help, "[]:", "\\"), value));
      }
    }
    cases += command.program != nullptr ? " '*::program:_normal' ;;\n" : " '*:file:_files' ;;\n";
  }
  return fmt::format(R"sh(#compdef warpglass
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     names, cases);
}

std::string for_fish(const std::vector<Command>& commands) {
  const auto quoted = [](const std::string& text) {
    return "'" + escaped(text, "\\'", "\\") + "'";
  };
  std::string script;
  for (const Command& command : commands) {
    script += fmt::format("complete -c warpglass -f -n __fish_use_subcommand -a {} -d {}\n",
                          command.name, quoted(command.summary));
    for (const Argument& argument : command.arguments) {
      if (!is_option(argument)) continue;
      script +=
          fmt::format("complete -c warpglass -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string_view name : base::split(argument.names, ','))
        script += name.starts_with("--") ? fmt::format(" -l {}", name.substr(2))
                                         : fmt::format(" -s {}", name.substr(1));
      const std::string choices = choices_of(argument);
      if (takes_value(argument)) script += choices.empty() ? " -r" : " -x -a " + quoted(choices);
      script += " -d " + quoted(argument.help) + "\n";
    }
  }
  return script;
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
      const std::string value =
          is_option(argument) && takes_value(argument) ? " " + argument.value_name : "";
      page += ".TP\n.B " + roff(argument.names + value) + roff(argument.help);
    }
    if (!command.footer.empty()) page += ".PP\n.nf\n" + roff(command.footer) + ".fi\n";
  }
  return page + ".SH SEE ALSO\nThe whole manual is installed in\n.IR share/doc/warpglass .\n";
}

std::string completion_script(const std::vector<Command>& commands, const std::string& shell) {
  if (shell == "bash") return for_bash(commands);
  if (shell == "zsh") return for_zsh(commands);
  if (shell == "fish") return for_fish(commands);
  throw base::Error("`generate` does not make '" + shell + "'", "give man, bash, zsh or fish");
}

}  // namespace

Command generate_command(std::vector<Command> (*all)()) {
  const auto what = std::make_shared<std::string>();
  return {.name = "generate",
          .summary = "Print the man page, or a shell's completions",
          .arguments = {{"WHAT", "", what.get(), "man, bash, zsh or fish"}},
          .action = [what, all] {
            fmt::print("{}", *what == "man" ? man_page(all()) : completion_script(all(), *what));
            return 0;
          }};
}

}  // namespace warpglass::cli
