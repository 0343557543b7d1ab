#include "base/names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/text.h"

namespace warpglass::base {
namespace {

int nesting_step(char letter) {
  if (letter == '<' || letter == '(' || letter == '{' || letter == '[') return 1;
  return letter == '>' || letter == ')' || letter == '}' || letter == ']' ? -1 : 0;
}

// Where `mark` last occurs outside all brackets.
std::size_t last_outer(std::string_view name, std::string_view mark) {
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    depth -= nesting_step(name[i]);
    if (depth == 0 && name.substr(i).starts_with(mark)) return i;
  }
  return std::string_view::npos;
}

std::string without_signature(std::string name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(kAnonymous, at)) != std::string::npos;) {
    name.erase(at, kAnonymous.size());
  }
  const std::size_t parameters = name.ends_with(')') ? last_outer(name, "(") : 0;
  if (parameters == 0 || parameters == std::string::npos) return name;
  name.resize(parameters);
  return name.starts_with("void ") ? name.substr(5) : name;
}

std::string with_template_depth(std::string_view name, int kept) {
  std::string shorter;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '>' && depth > 0) --depth;
    if (depth <= kept) shorter += letter;
    if (letter == '<' && depth++ == kept) shorter += "...";
  }
  return shorter;
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// The views point into `text`.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const char* at = text.begin(); at != text.end();) {
    const char* start = std::find_if(at, text.end(), is_in_word);
    at = std::find_if_not(start, text.end(), is_in_word);
    if (start != at) words.emplace_back(start, at);
  }
  return words;
}

std::string without_namespaces(std::string_view name) {
  std::string shorter;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name.substr(i).starts_with("::") && !shorter.empty() && is_in_word(shorter.back())) {
      while (!shorter.empty() && is_in_word(shorter.back())) shorter.pop_back();
      ++i;
    } else {
      shorter += name[i];
    }
  }
  return shorter;
}

// What a generic kernel does is in its template arguments: the innermost functor, or the function
// that holds its lambda.
std::string_view operation_in(std::string_view arguments) {
  static const std::set<std::string_view> kArithmetic{"plus", "minus", "multiplies", "divides"};
  std::set<std::string_view> seen{"operator", "lambda", "functor"};
  std::string_view operation;
  for (const std::string_view word : words_of(arguments)) {
    const bool is_function = word.end() != arguments.end() && *word.end() == '(';
    const bool is_functor = contains(word, "unctor") || word.ends_with("Ops") ||
                            word.starts_with("cutlass_") || kArithmetic.contains(word);
    if ((is_function || is_functor) && seen.insert(word).second) operation = word;
  }
  return operation;
}

// Without the words that most kernels' names have.
std::string_view stem_of(std::string_view word) {
  for (const std::string_view prefix : {"CUDAFunctor_", "vectorized_", "unrolled_"}) {
    if (word.starts_with(prefix) && word != prefix) word.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix :
       {"_cuda", "_impl", "_kernel", "CUDAKernelImpl", "Functor", "_functor"}) {
    if (word.ends_with(suffix) && word != suffix) word.remove_suffix(suffix.size());
  }
  return word;
}

// As "elementwise<add>"; empty unless the kernel is a generic one.
std::string by_operation(std::string_view name, std::size_t width) {
  const std::string_view kernel = name.substr(0, name.find('<'));
  const std::string operation(stem_of(operation_in(name.substr(kernel.size()))));
  if (operation.empty()) return "";
  const auto fits = [&](std::string_view lead) {
    return lead.size() + operation.size() + 2 <= width;
  };
  std::string_view lead = fits(kernel) ? kernel : stem_of(kernel);
  while (!fits(lead) && contains(lead, "_")) lead = lead.substr(0, lead.rfind('_'));
  return fits(lead) ? std::string(lead) + "<" + operation + ">" : operation;
}

// Up to the comma or bracket that ends it.
std::string_view first_argument(std::string_view arguments) {
  std::size_t end = 0;
  for (int depth = 0; end < arguments.size() && (depth > 0 || arguments[end] != ','); ++end) {
    depth += nesting_step(arguments[end]);
    if (depth < 0) break;
  }
  return trim(arguments.substr(0, end));
}

// Of the template arguments at any depth, the program's first lambda, or else its first type.
std::string_view programs_type_in(std::string_view type) {
  static const std::set<std::string_view> kNotItsOwn{
      "sycl",  "std", "auto", "void",  "bool",   "true",   "false",   "char",
      "short", "int", "long", "float", "double", "signed", "unsigned"};
  std::string_view first;
  for (std::size_t at = 0; (at = type.find_first_of("<,", at)) != std::string_view::npos;) {
    const std::string_view argument = first_argument(type.substr(++at));
    const std::vector<std::string_view> words = words_of(argument);
    if (words.empty() || kNotItsOwn.contains(words[0]) || std::isdigit(words[0][0]) != 0) continue;
    if (contains(argument, "{lambda(")) return argument;
    if (first.empty()) first = argument;
  }
  return first;
}

// A SYCL kernel is named after a type, which the runtime may wrap in one of its own.
std::string sycl_name(std::string_view type) {
  if (type.starts_with("sycl::")) {
    const std::string_view wrapper = type.substr(0, type.find('<'));
    const char* role = contains(wrapper, "eduction") ? " [reduction]"
                       : contains(wrapper, "RoundedRange") || contains(wrapper, "__pf_kernel")
                           ? " [rounded range]"
                           : " [runtime]";
    const std::string_view inner = programs_type_in(type);
    if (!inner.empty()) return sycl_name(inner) + role;
  }
  // The lambda that takes the handler only submits the kernel.
  std::string name;
  while (!type.empty()) {
    const std::size_t colons = last_outer(type, "::");
    std::string_view part = colons == std::string_view::npos ? type : type.substr(colons + 2);
    type = type.substr(0, colons == std::string_view::npos ? 0 : colons);
    if (part.starts_with("operator()")) continue;
    if (part.ends_with(" const")) part.remove_suffix(std::string_view(" const").size());
    std::string plain = without_signature(std::string(part));
    if (part.starts_with("{lambda(")) {
      const std::string number(part.substr(part.rfind('#') + 1, part.size() - part.rfind('#') - 2));
      if (contains(part, "handler&") && !name.starts_with("lambda")) continue;
      const bool is_only_inner = contains(part, "handler&") && name == "lambda1";
      if (is_only_inner) name.clear();
      plain = "lambda" + number;
    }
    if (!plain.empty() && part != "(anonymous namespace)")
      name = name.empty() ? plain : plain.append("::").append(name);
  }
  return name;
}

// The demangler gives up on the names of reductions. The first plain function in one holds its
// lambda.
std::optional<std::string> reduction_name(const std::string& name) {
  if (!name.starts_with("_ZTS") || !contains(name, "4sycl") || !contains(name, "reduction"))
    return std::nullopt;
  for (std::size_t at = 0; (at = name.find('Z', at + 1)) != std::string::npos;) {
    char* start = nullptr;
    const std::size_t length = std::strtoul(&name[at + 1], &start, 10);
    if (length != 0) return std::string(std::string_view(start).substr(0, length)) + " [reduction]";
  }
  return std::nullopt;
}

// From "__omp_offloading_DEVICE_FILE_FUNCTION_lLINE", which may end in "_N" or "_debug__".
std::optional<std::string> target_region_name(std::string_view name) {
  constexpr std::string_view kStart = "__omp_offloading_";
  if (!name.starts_with(kStart)) return std::nullopt;
  name.remove_prefix(kStart.size());
  for (int id = 0; id < 2; ++id) name.remove_prefix(name.find('_') + 1);
  const std::size_t line = name.rfind("_l");
  if (line == std::string_view::npos) return std::nullopt;
  const std::string function = without_signature(demangled(std::string(name.substr(0, line))));
  return function + " [omp target, line " + std::string(name.substr(line + 2)) + "]";
}

}  // namespace

std::string demangled(const std::string& name) {
  if (std::optional<std::string> region = target_region_name(name)) return *region;
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return reduction_name(name).value_or(name);
  constexpr std::string_view kOfType = "typeinfo name for ";
  const std::string_view whole = text.get();
  return whole.starts_with(kOfType) ? sycl_name(whole.substr(kOfType.size())) : std::string(whole);
}

std::string short_name(std::string_view name, std::size_t width) {
  std::string shorter = without_signature(std::string(name));
  if (shorter.size() > width) shorter = without_namespaces(shorter);
  if (shorter.size() <= width) return shorter;
  // torch.compile's kernels differ only in what follows this.
  constexpr std::string_view kFused = "_fused_";
  if (shorter.starts_with("triton_") && contains(shorter, kFused)) {
    return "triton<" + shorter.substr(shorter.find(kFused) + kFused.size()) + ">";
  }
  if (std::string generic = by_operation(shorter, width); !generic.empty()) return generic;
  for (int depth = 2; depth >= 0 && shorter.size() > width; --depth) {
    shorter = with_template_depth(shorter, depth);
  }
  if (shorter.size() > width && shorter.ends_with("<...>")) shorter.resize(shorter.size() - 5);
  return shorter;
}

bool answers_to(std::string_view name, std::string_view asked) {
  const std::vector<std::string_view> words = words_of(asked);
  return contains(name, asked) ||
         (!words.empty() && std::all_of(words.begin(), words.end(), [&](std::string_view word) {
           return contains(name, word);
         }));
}

}  // namespace warpglass::base
