#include "collect/filter.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/spelling.h"
#include "base/text.h"
#include "wire/shader.h"

namespace warpglass::collect {
namespace {

using Key = FilterTerm::Key;
using Clause = std::vector<FilterTerm>;
using Words = std::vector<std::string>;

constexpr const char* kForms =
    "write a kernel's name, a glob such as 'gemm*', or I:KEY:VALUE to include and X:KEY:VALUE to "
    "exclude, where KEY is name, subname, hash, type or simd";

[[noreturn]] void reject(std::string_view text, const std::string& cause,
                         const std::string& remedy = kForms) {
  throw base::Error("--filter '" + std::string(text) + "' " + cause, remedy);
}

// Commas in a C++ name lie between brackets.
std::vector<std::string_view> split_terms(std::string_view text) {
  std::vector<std::string_view> terms;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (base::contains("<([", text.substr(i, 1))) ++depth;
    if (base::contains(">)]", text.substr(i, 1)) && depth > 0) --depth;
    if (text[i] != ',' || depth > 0) continue;
    terms.push_back(base::trim(text.substr(start, i - start)));
    start = i + 1;
  }
  terms.push_back(base::trim(text.substr(start)));
  return terms;
}

// The first colon that is no half of a C++ "::", nor in a glob's brackets.
std::size_t lone_colon(std::string_view text) {
  for (std::size_t at = 0; at < text.size() && text[at] != '['; ++at) {
    if (text[at] != ':') continue;
    if (!text.substr(at).starts_with("::")) return at;
    ++at;
  }
  return std::string_view::npos;
}

Key read_key(std::string_view term, std::string_view word) {
  const Words keys{"name", "subname", "hash", "type", "simd"};
  const auto found = std::find(keys.begin(), keys.end(), base::plain_spelling(word));
  if (found == keys.end()) {
    reject(term, "has the unknown key '" + std::string(word) + "'",
           base::suggestion(word, keys) + "the keys are " + base::list_of(keys, "and"));
  }
  return static_cast<Key>(found - keys.begin());
}

void read_value(FilterTerm& term) {
  const std::string plain = base::plain_spelling(term.value);
  const std::string quoted = "'" + term.value + "'";
  if (term.key == Key::hash) {
    const auto hash = base::parse_amount(plain.starts_with("0x") ? plain : "0x" + plain);
    if (!hash) {
      reject(term.text, "needs up to 16 hexadecimal digits, not " + quoted,
             "`warpglass report --all` shows each kernel's hash");
    }
    term.number = *hash;
  } else if (term.key == Key::simd) {
    const Words widths{"1", "2", "4", "8", "16", "32", "64"};
    if (std::find(widths.begin(), widths.end(), plain) == widths.end()) {
      reject(term.text, "needs the lanes in a warp, not " + quoted,
             "choose from " + base::list_of(widths));
    }
    term.number = std::stoull(plain);
  } else if (term.key == Key::type) {
    if (std::ranges::count(wire::kStages, plain, &wire::StageFacts::type) == 0) {
      reject(term.text, "has the unknown type " + quoted,
             "kernels and compute shaders are CS; the other stages are VS, HS, DS, GS, PS, AS, MS "
             "and RT");
    }
    term.value = plain;
  } else if (term.key == Key::name) {
    const std::size_t bracket = plain.rfind('[');
    if (bracket != std::string::npos && plain.find(']', bracket) == std::string::npos) {
      reject(term.text, "opens a [ that it does not close", "add the ]");
    }
  }
}

FilterTerm read_term(std::string_view text) {
  FilterTerm term{.text = std::string(text), .value = std::string(text)};
  if (const std::size_t colon = lone_colon(text); colon != std::string_view::npos) {
    const std::string sign = base::plain_spelling(text.substr(0, colon));
    if (sign != "i" && sign != "x") {
      reject(text, "starts with '" + std::string(text.substr(0, colon + 1)) + "', not I: or X:");
    }
    const std::string_view rest = text.substr(colon + 1);
    const std::size_t end = std::min(rest.find(':'), rest.size());
    if (base::trim(rest.substr(0, end)).empty()) reject(text, "has no key");
    term.includes = sign == "i";
    term.key = read_key(text, rest.substr(0, end));
    term.value = base::trim(rest.substr(std::min(end + 1, rest.size())));
    if (term.value.empty()) reject(text, "has no value after its key");
  }
  if (lone_colon(term.value) != std::string_view::npos) {
    reject(text, "has a colon in its value '" + term.value + "'", "put commas between terms");
  }
  read_value(term);
  return term;
}

Clause read_clause(std::string_view text) {
  Clause clause;
  for (const std::string_view term : split_terms(text)) {
    if (term.empty()) reject(text, base::contains(text, ",") ? "has a comma too many" : "is empty");
    clause.push_back(read_term(term));
  }
  return clause;
}

bool only_lists(const Clause& clause, Key key) {
  return std::all_of(clause.begin(), clause.end(),
                     [&](const FilterTerm& term) { return term.includes && term.key == key; });
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

// A C++ kernel answers with or without its signature, template arguments and outer namespaces,
// and a SYCL or OpenMP kernel without the note in square brackets.
Words spellings_of(const std::string& name) {
  const std::string whole = base::demangled(name);
  Words spellings{name, whole};
  for (std::string rest = base::short_name(whole, SIZE_MAX);;) {
    const std::string plain = rest.substr(0, std::min(rest.find('<'), rest.find(" [")));
    spellings.insert(spellings.end(), {rest, plain});
    const std::size_t colons = plain.find("::");
    if (colons == std::string::npos) return spellings;
    rest.erase(0, colons + 2);
  }
}

bool has_name(const std::string& name, const std::string& pattern) {
  const std::string wanted = without_spaces(pattern);
  const Words spellings = spellings_of(name);
  return std::any_of(spellings.begin(), spellings.end(), [&](const std::string& spelling) {
    const std::string compact = without_spaces(spelling);
    return compact == wanted || fnmatch(wanted.c_str(), compact.c_str(), 0) == 0;
  });
}

// Ordered so that "and" is the least of its parts, and "or" the greatest.
enum class Truth : std::uint8_t { no, unknown, yes };

Truth satisfies(const KernelTraits& kernel, const FilterTerm& term) {
  const std::optional<bool> matches = term.matches(kernel);
  if (!matches) return Truth::unknown;
  return *matches == term.includes ? Truth::yes : Truth::no;
}

Truth satisfies(const KernelTraits& kernel, const Clause& clause) {
  Truth any = Truth::no;
  for (const FilterTerm& term : clause) {
    Truth all = satisfies(kernel, term);
    for (const FilterTerm& other : clause) {
      const bool joins = !term.includes && !other.includes && other.key == term.key;
      if (joins) all = std::min(all, satisfies(kernel, other));
    }
    any = std::max(any, all);
  }
  return any;
}

}  // namespace

std::uint64_t kernel_hash(const std::string& name, std::uint64_t code_hash) {
  return base::hash64(name) ^ code_hash;
}

std::optional<bool> FilterTerm::matches(const KernelTraits& kernel) const {
  switch (key) {
    case Key::name:
      return has_name(kernel.name, value);
    case Key::subname:
      return base::contains(kernel.name, value) ||
             base::contains(base::demangled(kernel.name), value);
    case Key::hash:
      return kernel.hash == number;
    case Key::type:
      return value ==
             wire::facts_of(wire::stage_of(kernel.name).value_or(wire::Stage::compute)).type;
    case Key::simd:
      break;
  }
  return kernel.warp_size ? std::optional(*kernel.warp_size == number) : std::nullopt;
}

Filter::Filter(std::span<const std::string> texts) {
  for (const std::string& text : texts) {
    Clause clause = read_clause(text);
    const Key key = clause.front().key;
    const bool adds_up = (key == Key::name || key == Key::hash) && only_lists(clause, key);
    const auto same = std::find_if(clauses_.begin(), clauses_.end(), [&](const Clause& earlier) {
      return adds_up && only_lists(earlier, key);
    });
    if (same == clauses_.end()) {
      clauses_.push_back(std::move(clause));
    } else {
      same->insert(same->end(), clause.begin(), clause.end());
    }
  }
}

std::optional<bool> Filter::decide(const KernelTraits& kernel) const {
  Truth all = Truth::yes;
  for (const Clause& clause : clauses_) all = std::min(all, satisfies(kernel, clause));
  return all == Truth::unknown ? std::nullopt : std::optional(all == Truth::yes);
}

std::vector<FilterTerm> Filter::terms() const {
  std::vector<FilterTerm> terms;
  for (const Clause& clause : clauses_) terms.insert(terms.end(), clause.begin(), clause.end());
  return terms;
}

}  // namespace warpglass::collect
