#include "compile/build_options.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace warpglass::compile {
namespace {

// -cl-opt-disable is not among them: counts describe the same code with it and without.
constexpr std::array<std::string_view, 12> kClangFlags{"-cl-single-precision-constant",
                                                       "-cl-denorms-are-zero",
                                                       "-cl-fp32-correctly-rounded-divide-sqrt",
                                                       "-cl-mad-enable",
                                                       "-cl-no-signed-zeros",
                                                       "-cl-unsafe-math-optimizations",
                                                       "-cl-finite-math-only",
                                                       "-cl-fast-relaxed-math",
                                                       "-cl-uniform-work-group-size",
                                                       "-ffp-contract=off",
                                                       "-ffp-contract=on",
                                                       "-ffp-contract=fast"};

bool holds(const auto& items, std::string_view item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

// Vendors name their code generators' options in the same way as the standard ones.
std::vector<std::string> driver_options(std::string_view options, wire::CodeFormat format) {
  std::vector<std::string> kept = split_options(options);
  // Only clLinkProgram spells it so.
  std::replace(kept.begin(), kept.end(), std::string("-cl-no-signed-zeroes"),
               std::string("-cl-no-signed-zeros"));
  std::erase_if(kept, [&](const std::string& option) {
    if (option.starts_with("-cl-std=")) return format == wire::CodeFormat::spir;
    return !(option.starts_with("-cl-") || option.starts_with("-ze-")) ||
           option == "-cl-kernel-arg-info" || option.find(' ') != std::string::npos;
  });
  return kept;
}

}  // namespace

bool takes_value(std::string_view option) {
  return option == "-D" || option == "-U" || option == "-I" || option == "-include" ||
         option == "-isystem";
}

std::vector<std::string> split_options(std::string_view options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const char letter = options[i];
    const std::string_view pair = options.substr(i, 2);
    if (pair == "\\\"" || pair == "\\ ") {
      words.back() += options[++i];
    } else if (letter == '"') {
      quoted = !quoted;
    } else if (quoted || std::isspace(static_cast<unsigned char>(letter)) == 0) {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

BuildOptions parse_options(std::string_view options) {
  constexpr std::string_view kStandard = "-cl-std=";
  const std::vector<std::string> words = split_options(options);
  BuildOptions parsed;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (takes_value(word)) {
      if (++i < words.size()) parsed.for_clang.insert(parsed.for_clang.end(), {word, words[i]});
    } else if (word.starts_with(kStandard)) {
      parsed.standard = word.substr(kStandard.size());
    } else if (takes_value(word.substr(0, 2)) || holds(kClangFlags, word)) {
      parsed.for_clang.push_back(word);
    }
  }
  return parsed;
}

std::string twin_build_options(const wire::OpenClProgram& program, wire::CodeFormat format) {
  // The twin is built as one unit, so an option applies only if every unit had it.
  std::vector<std::string> options = driver_options(program.units.at(0).options, format);
  for (const wire::OpenClUnit& unit : program.units) {
    const std::vector<std::string> own = driver_options(unit.options, format);
    std::erase_if(options, [&](const std::string& option) { return !holds(own, option); });
  }
  for (const std::string& option : driver_options(program.link_options, format)) {
    if (!holds(options, option)) options.push_back(option);
  }
  std::string text = format == wire::CodeFormat::spir ? "-x spir -spir-std=1.2" : "";
  for (const std::string& option : options) text += (text.empty() ? "" : " ") + option;
  return text;
}

}  // namespace warpglass::compile
