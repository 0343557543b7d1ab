#include "collect/filter_notices.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "base/spelling.h"

namespace warpglass::collect {
namespace {

using Key = FilterTerm::Key;

constexpr std::size_t kMostListed = 24;

// One that a filter takes.
std::string plain_name(const KernelTraits& kernel) {
  const std::string name = base::short_name(base::demangled(kernel.name), SIZE_MAX);
  return name.substr(0, name.find('<'));
}

std::vector<std::string> names_of(std::span<const KernelTraits> kernels, bool with_hashes) {
  std::set<std::string> names;
  for (const KernelTraits& kernel : kernels) {
    names.insert(plain_name(kernel) + (with_hashes ? fmt::format(" ({:016x})", kernel.hash) : ""));
  }
  return {names.begin(), names.end()};
}

std::string kernels_that_ran(std::span<const KernelTraits> kernels,
                             std::span<const FilterTerm> terms) {
  const auto is_hash = [](const FilterTerm& term) { return term.key == Key::hash; };
  std::vector<std::string> names =
      names_of(kernels, std::any_of(terms.begin(), terms.end(), is_hash));
  if (names.size() > kMostListed) {
    const std::size_t more = names.size() - kMostListed + 1;
    names.resize(kMostListed);
    names.back() = fmt::format("{} more", more);
  }
  return "these ran: " + base::list_of(names, "and");
}

std::string remedy_for(std::span<const FilterTerm> terms, std::span<const KernelTraits> kernels) {
  const std::vector<std::string> names = names_of(kernels, false);
  for (const FilterTerm& term : terms) {
    if (term.key == Key::simd) return "simd is 32 on NVIDIA GPUs, and 1 on a device without warps";
    if (term.key == Key::type)
      return "kernels have the type CS, and a shader's name ends in its stage";
    if (term.key == Key::hash) return "a hash changes with the kernel's code and build options";
    if (std::find(names.begin(), names.end(), term.value) != names.end()) continue;
    if (const std::string near = base::suggestion(term.value, names); !near.empty()) {
      return near + "`warpglass report --all` lists every kernel";
    }
  }
  return "give a whole name, or a glob such as '*gemm*'; `warpglass report --all` lists every "
         "kernel";
}

}  // namespace

void explain_filter(const Filter& filter, Catalog& catalog) {
  const std::vector<FilterTerm> terms = filter.terms();
  if (terms.empty() || catalog.kernels().empty()) return;
  std::vector<KernelTraits> kernels;
  bool any_passed = false;
  for (const store::KernelName& row : catalog.kernels()) {
    kernels.push_back({row.name, kernel_hash(row.name, row.code_hash)});
    any_passed |= filter.passes(kernels.back()) && !catalog.has_skip(row.id, kFilteredOut);
  }
  if (!any_passed) {
    return catalog.notice({"filter_matched_nothing",
                           "--filter matched no kernel; " + kernels_that_ran(kernels, terms),
                           remedy_for(terms, kernels)});
  }
  for (const FilterTerm& term : terms) {
    const auto may_match = [&](const KernelTraits& each) { return term.matches(each) != false; };
    if (term.key == Key::type || std::any_of(kernels.begin(), kernels.end(), may_match)) continue;
    const std::span alone(&term, 1);
    catalog.notice(
        {"unused_filter",
         "--filter '" + term.text + "' names no kernel; " + kernels_that_ran(kernels, alone),
         remedy_for(alone, kernels)});
  }
}

}  // namespace warpglass::collect
