#include "cli/completions.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace warpglass::cli {
namespace {

using base::quote_for_shell;

// With the one that the parser adds.
std::vector<Argument> options_of(const Command& command) {
  std::vector<Argument> options{{"-h,--help", "", static_cast<bool*>(nullptr), "Print the help"}};
  for (const Argument& argument : command.arguments) {
    if (!argument.is_option() || argument.is_hidden()) continue;
    std::ranges::replace(options.emplace_back(argument).help, '\n', ' ');
  }
  return options;
}

std::string choices_of(const Argument& argument) {
  std::string words;
  for (const std::string& word : argument.choices) words += (words.empty() ? "" : " ") + word;
  return words;
}

// For the words that follow no option. Empty where they are files.
std::string choices_of(const Command& command) {
  const auto word = std::ranges::find(command.arguments, false, &Argument::is_option);
  return word != command.arguments.end() ? choices_of(*word) : "";
}

bool takes_paths(const Argument& option) {
  const auto has = [&](auto... words) { return (base::contains(option.value_name, words) || ...); };
  return has("FILE", "DIR", "RESULT", "TOOL,");
}

// In the form that _arguments takes.
std::string zsh_option(const Argument& option, std::string_view name) {
  const std::string help = backslashed(option.help, "[]:");
  if (!option.takes_value()) return fmt::format("*{}[{}]", name, help);
  const std::string choices = choices_of(option);
  std::string action = takes_paths(option) ? "_files" : " ";
  if (!choices.empty())
    action = takes_paths(option) ? "{compadd " + choices + " || _files}" : "(" + choices + ")";
  const char* joint = option.may_lack_value() ? "=-" : name.starts_with("--") ? "=" : "+";
  return fmt::format("*{}{}[{}]{}:{}:{}", name, joint, help, option.may_lack_value() ? ":" : "",
                     backslashed(option.value_name, ":"), action);
}

std::string fish_quoted(std::string_view text) {
  return "'" + backslashed(text, "\\'") + "'";
}

std::string fish_option(const Argument& option) {
  std::string words;
  for (const std::string_view name : base::split(option.names, ',')) {
    words += name.starts_with("--") ? fmt::format(" -l {}", name.substr(2))
                                    : fmt::format(" -s {}", name.substr(1));
  }
  if (option.takes_value() && !option.may_lack_value())
    words += takes_paths(option) ? " -r -F" : " -x";
  if (!option.choices.empty()) words += " -a " + fish_quoted(choices_of(option));
  return words + " -d " + fish_quoted(option.help);
}

}  // namespace

std::string backslashed(std::string_view text, std::string_view special) {
  std::string result;
  for (const char each : text) {
    if (special.find(each) != std::string_view::npos) result += '\\';
    result += each;
  }
  return result;
}

std::string bash_completions(const std::vector<Command>& commands) {
  std::string names;
  std::string options;
  std::string values;
  for (const Command& command : commands) {
    names += command.name + " ";
    options += "      " + command.name + ") words='";
    for (const Argument& option : options_of(command)) {
      for (const std::string_view name : base::split(option.names, ',')) {
        options += fmt::format(" {}", name);
        if (option.choices.empty()) continue;
        values +=
            fmt::format("      '{} {}') words='{}' ;;\n", command.name, name, choices_of(option));
      }
    }
    options += "' ;;\n";
    if (const std::string choices = choices_of(command); !choices.empty())
      values += fmt::format("      '{0} {0}') words='{1}' ;;\n", command.name, choices);
  }
  return fmt::format(R"sh(_warpglass() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words= i
  COMPREPLY=()
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${{COMP_WORDS[i]}} == -- ]] || continue
    ((i + 1 < COMP_CWORD)) || [[ $word == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return 0
  done
  # The = of --format=json is a word of its own.
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word == = ]] && word=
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

std::string zsh_completions(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += "    " + quote_for_shell(command.name + ":" + command.summary) + "\n";
    cases += "  " + command.name + ") _arguments -S";
    for (const Argument& option : options_of(command)) {
      for (const std::string_view name : base::split(option.names, ','))
        cases += " \\\n    " + quote_for_shell(zsh_option(option, name));
    }
    const std::string choices = choices_of(command);
    cases += command.program != nullptr ? " '*:program:_command_names -e' ;;\n"
             : choices.empty()          ? " '*:file:_files' ;;\n"
                                        : " ':word:(" + choices + ")' ;;\n";
  }
  return fmt::format(R"sh(#compdef warpglass
local dashes=${{words[(i)--]}}
if ((dashes < CURRENT)); then
  shift dashes words
  ((CURRENT -= dashes))
  _normal
  return
fi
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

std::string fish_completions(const std::vector<Command>& commands) {
  std::string script = R"sh(function __warpglass_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end
function __warpglass_program
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end
complete -c warpglass -f -n 'contains -- -- (commandline -opc)' -a '(__warpglass_program)'
)sh";
  for (const Command& command : commands) {
    script += fmt::format("complete -c warpglass -f -n \"__warpglass_in ''\" -a {} -d {}\n",
                          command.name, fish_quoted(command.summary));
    const std::string start = "complete -c warpglass -n '__warpglass_in " + command.name + "'";
    for (const Argument& option : options_of(command)) script += start + fish_option(option) + "\n";
    if (const std::string choices = choices_of(command); !choices.empty())
      script += start + " -f -a " + fish_quoted(choices) + "\n";
  }
  return script;
}

}  // namespace warpglass::cli
