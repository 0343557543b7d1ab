#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/process.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/syntax.h"

namespace warpglass::cli {
namespace {

using Words = std::vector<std::string>;

class ProgramUsage : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
    return "Usage: " + name + " [OPTIONS] -- PROGRAM [ARGUMENTS...]\n";
  }
};

void declare(CLI::App& app, const Argument& argument) {
  const auto add = [&]<typename Target>(const Target& target) {
    if constexpr (std::is_same_v<Target, bool*>) {
      return app.add_flag(argument.names, *target, argument.help);
    } else if constexpr (std::is_same_v<Target, Argument::Reader>) {
      const auto read_all = [target](const Words& values) {
        for (const std::string& value : values) target(value);
      };
      return app.add_option_function<Words>(argument.names, read_all, argument.help);
    } else {
      return app.add_option(argument.names, *target, argument.help);
    }
  };
  CLI::Option* option = std::visit(add, argument.target);
  option->type_name(argument.value_name);
  if (!option->nonpositional()) return;
  option->group(argument.heading)->allow_extra_args(false)->option_text(argument.value_name);
}

void declare(CLI::App& app, const Command& command) {
  CLI::App* declared = app.add_subcommand(command.name, command.summary);
  if (command.program != nullptr) declared->formatter(std::make_shared<ProgramUsage>());
  for (const Argument& argument : command.arguments) declare(*declared, argument);
  declared->footer(command.footer);
}

std::string see_help(const Command& command) {
  return "see `warpglass " + command.name + " --help`";
}

const Command& command_named(const std::vector<Command>& commands, const std::string& name) {
  Words known;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    known.push_back(command.name);
  }
  throw base::Error("there is no command named '" + name + "'",
                    base::suggestion(name, known) +
                        "to profile a program, write `warpglass run -- PROGRAM`; "
                        "`warpglass --help` lists the commands");
}

bool takes_value(const Command& command, const std::string& option) {
  if (option == "-h" || option == "--help") return false;
  Words known;
  for (const Argument& argument : command.arguments) {
    for (const std::string_view name : base::split(argument.names, ',')) {
      if (name == option) return argument.takes_value();
      if (name.starts_with("--") && option.starts_with("--") && !argument.is_hidden())
        known.emplace_back(name);
    }
  }
  std::string hint = base::suggestion(option, known);
  if (hint.empty() && std::find(known.begin(), known.end(), "--option") != known.end()) {
    hint = "a tool's own options are written --option NAME=VALUE; ";
  }
  throw base::Error("`" + command.name + "` has no option " + option, hint + see_help(command));
}

// Gives a long option our spelling. Returns whether the next word is its value.
bool settle_option(const Command& command, std::string& word) {
  if (word.starts_with("--")) {
    const std::size_t end = std::min(word.find('='), word.size());
    const std::string name = base::plain_spelling(word.substr(0, end));
    const std::string value = word.substr(end);
    if (value == "=") throw base::Error(name + " has no value after its =", see_help(command));
    word = name + value;
    return takes_value(command, name) && value.empty();
  }
  for (std::size_t i = 1; i < word.size(); ++i) {
    if (takes_value(command, {'-', word[i]})) return i + 1 == word.size();
  }
  return false;
}

// A program may have a "--" of its own, so only a word that names no program is out of place.
void refuse_stray_word(const std::string& word) {
  if (base::contains(word, "/") || base::find_program(word)) return;
  const bool has_long_dash = word.starts_with("\u2013") || word.starts_with("\u2014");
  throw base::Error("'" + word + "' comes before --, but is no option and no option's value",
                    has_long_dash
                        ? "type two plain dashes in place of its long one"
                        : "write lists with commas and no spaces, and put globs in quotes");
}

bool has_optional_value(const Command& command, const std::string& option) {
  return std::any_of(command.arguments.begin(), command.arguments.end(), [&](const Argument& each) {
    return each.names == option && each.may_lack_value();
  });
}

// The program's own words never go through the parser.
Words take_our_words(const Command& command, Words words) {
  auto word = words.begin() + 1;
  for (; word != words.end() && *word != "--"; ++word) {
    if (word->size() > 1 && word->starts_with('-')) {
      const std::string& option = *word;
      // Without a "--" further on, the next word is the program.
      if (has_optional_value(command, option) &&
          (std::find(word, words.end(), "--") == words.end() || word[1].starts_with('-'))) {
        *word += "=default";
      }
      if (settle_option(command, *word) && (++word == words.end() || *word == "--")) {
        throw base::Error(option + " needs a value", see_help(command));
      }
    } else if (command.program != nullptr) {
      if (std::find(word, words.end(), "--") != words.end()) refuse_stray_word(*word);
      break;
    }
  }
  if (command.program == nullptr) return words;
  command.program->assign(word != words.end() && *word == "--" ? word + 1 : word, words.end());
  return {words.begin(), word};
}

}  // namespace

int dispatch(const std::vector<Command>& commands, Words words) {
  CLI::App app("Warpglass shows what a GPU program did, down to the source line.", "warpglass");
  app.set_version_flag("--version", "warpglass " WARPGLASS_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command : commands) declare(app, command);
  app.footer("Start with: warpglass run -- ./your-program");
  if (words.empty()) {
    std::cerr << app.help();
    return kBadInput;
  }

  const Command* command = &commands.front();
  if (words[0] != "-h" && words[0] != "--help" && words[0] != "--version") {
    if (words[0].starts_with('-')) words.insert(words.begin(), command->name);
    command = &command_named(commands, words[0]);
    words = take_our_words(*command, words);
  }
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw base::Error(error.what(), see_help(*command));
  }
  return command->action();
}

}  // namespace warpglass::cli
