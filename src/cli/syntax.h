// How a command says what it takes. Only parser.cpp includes CLI11, which is slow to compile.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace warpglass::cli {

// Exit statuses.
inline constexpr int kCheckFailed = 1;
inline constexpr int kBadInput = 2;

struct Argument {
  // Takes each value that the argument is given. Throws base::Error.
  using Reader = std::function<void(const std::string&)>;
  // Where its value goes. A bool makes a flag, and a vector an argument that may be repeated.
  using Target = std::variant<bool*, int*, double*, std::optional<double>*, std::string*,
                              std::optional<std::string>*, std::vector<std::string>*, Reader>;

  std::string names;       // "-o,--output", or "FILE" for a word that follows no option.
  std::string value_name;  // For the help. If it is in brackets, it may be left out: "default".
  Target target;
  std::string help;
  std::string heading = "Options";   // An empty one hides it.
  std::vector<std::string> choices;  // What shells offer as its value.

  bool is_option() const { return names.starts_with('-'); }
  bool is_hidden() const { return heading.empty(); }
  bool takes_value() const { return !std::holds_alternative<bool*>(target); }
  bool may_lack_value() const { return value_name.starts_with('[') && value_name.ends_with(']'); }
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Argument> arguments;
  std::string footer;
  // If set, it gets every word from the first that is no option, or after "--".
  std::vector<std::string>* program = nullptr;
  // It owns the targets, returns the exit status, and throws base::Error for bad input.
  std::function<int()> action;
};

// Fills the targets of the command that `words` name, and returns the status of its action. Words
// that begin with an option go to the first command. Throws base::Error.
int dispatch(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace warpglass::cli
