#include "serve/workbench.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "serve/confinement.h"
#include "serve/json.h"

namespace warpglass::serve {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kLongestValue = 80;
constexpr std::size_t kLongestAnalysis = std::size_t{16} << 20;
constexpr std::uint64_t kLargestFile = std::uint64_t{256} << 20;

struct Language {
  std::string_view name;
  std::string_view file;
  std::string_view fast_math;  // The compiler's option.
};

constexpr std::array<Language, 5> kLanguages{{{"opencl", "kernel.cl", "-cl-fast-relaxed-math"},
                                              {"cuda", "kernel.cu", "--use_fast_math"},
                                              {"ptx", "kernel.ptx", ""},
                                              {"glsl", "kernel.glsl", ""},
                                              {"hlsl", "kernel.hlsl", ""}}};

const Language& language_of(const Request& request) {
  const auto* found = std::ranges::find(kLanguages, request.parameter("language"), &Language::name);
  if (found != kLanguages.end()) return *found;
  throw base::Error("the language is missing or unknown", "choose opencl, cuda, ptx, glsl or hlsl");
}

// Enough for sizes and for GPUs' names, and not for a path or a further option.
bool is_plain(const std::string& value) {
  const auto is_letter = [](unsigned char each) { return std::isalnum(each) != 0; };
  return value.size() <= kLongestValue && is_letter(value.front()) &&
         std::ranges::all_of(value, [&](char each) {
           return is_letter(each) || base::contains(" _-.,:=%*+()", {&each, 1});
         });
}

// The request's parameters as options of the same names. It refuses all but these.
Words options_of(const Request& request, const Words& valued, const Words& flags,
                 const Words& others) {
  Words options;
  for (const auto& [name, text] : request.parameters) {
    const std::string value(base::trim(text));
    if (name == "token" || std::ranges::count(others, name) > 0) continue;
    if (std::ranges::count(flags, name) > 0) {
      if (value == "1") options.push_back("--" + name);
    } else if (std::ranges::count(valued, name) == 0) {
      throw base::Error("the page takes no option named '" + name + "'",
                        "it takes " + base::list_of(valued));
    } else if (!value.empty()) {
      if (!is_plain(value)) throw base::Error(fmt::format("--{} cannot be '{}'", name, value));
      options.push_back(fmt::format("--{}={}", name, value));
    }
  }
  return options;
}

void refuse_unless(const Request& request, const char* name, std::string_view letters,
                   const char* remedy) {
  for (auto [each, end] = request.parameters.equal_range(name); each != end; ++each) {
    if (each->second.find_first_not_of(letters) != std::string::npos)
      throw base::Error(fmt::format("--{} cannot be '{}'", name, each->second), remedy);
  }
}

Words analyzer_arguments(const Request& request, const Language& language) {
  // The analyzer would take other text for a result's file, and hand an entry on to the compiler.
  refuse_unless(request, "trips", "0123456789=, ", "give one number, or LINE=N for each loop");
  refuse_unless(request, "entry", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_",
                "give a function's name");
  if (request.parameters.count("target") != 1 || base::trim(request.parameter("target")).empty() ||
      base::contains(request.parameter("target"), ","))
    throw base::Error("a request takes one target", "name a GPU, as in sm_90");
  Words words = options_of(
      request,
      {"target", "group", "global", "dynamic-shared", "trips", "cache-hits", "stage", "entry"}, {},
      {"language", "fast-math"});
  words.insert(words.begin(), {"analyze", std::string(language.file), "--format=json"});
  if (request.parameter("fast-math") == "1" && !language.fast_math.empty())
    words.push_back(fmt::format("--options={}", language.fast_math));
  return words;
}

// Compilers tell of our limits in their own words, which do not name the cause.
std::string hint_for(const std::string& messages, const CompileLimits& limits) {
  const auto says = [&](const char* words) { return base::contains(messages, words); };
  if (says("out of memory") || says("bad_alloc") || says("llocation fail") ||
      says("annot allocate memory") || says("failed to map segment")) {
    return fmt::format(
        "\neach compiler may take {} MiB; `warpglass serve --compile-memory` sets that",
        limits.memory_bytes >> 20);
  }
  if (limits.is_confined && (says("Permission denied") || says("file not found"))) {
    return "\nthe workbench reads only the compilers' own headers: paste yours in, or use "
           "`warpglass analyze`";
  }
  return "";
}

void erase_all(std::string& text, const std::string& part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
    text.erase(at, part.size());
}

}  // namespace

Workbench::Workbench(const CompileLimits& limits)
    : limits_(limits),
      calculations_(4),
      compilations_(std::clamp(std::thread::hardware_concurrency(), 1U, 4U)) {}

Response Workbench::devices(const Request& request) {
  return calculations_.run({{"occupancy", "--list", "--format=json"}}, *request.connection)
      .response(kJson);
}

Response Workbench::occupancy(const Request& request) {
  Job job{options_of(request,
                     {"device", "units", "group", "global", "sub-group", "registers", "shared-mem",
                      "barriers", "carveout", "scalar-registers"},
                     {"barrier", "no-opt-in", "cu-mode", "large-grf"}, {})};
  job.arguments.insert(job.arguments.begin(), {"occupancy", "--format=json"});
  return calculations_.run(job, *request.connection).response(kJson);
}

Response Workbench::analyze(const Request& request, const std::string& source) {
  const Language& language = language_of(request);
  Job job{analyzer_arguments(request, language), limits_.time, limits_.memory_bytes, kLargestFile};
  if (limits_.is_confined && !can_confine()) {
    return refusal(Status::unavailable,
                   "this Linux has no Landlock, so a source could #include any file of yours; to "
                   "compile all the same, start `warpglass serve --unconfined`");
  }
  // The analyzer tells compiled code by its first bytes, whatever its file is named.
  if (source.find('\0') != std::string::npos)
    throw base::Error("the source is not text", "compiled code is for `warpglass analyze`");
  const base::TemporaryDirectory folder;
  job.folder = std::filesystem::canonical(folder.path());
  base::write_file(job.folder / language.file, source);
  if (limits_.is_confined) job.rules = rules_for_compiling(job.folder);

  Outcome outcome = compilations_.run(job, *request.connection);
  erase_all(outcome.messages, job.folder.string() + '/');
  if (!outcome.status) {
    throw base::Error(fmt::format("compiling was stopped after {} s", limits_.time.count()),
                      "`warpglass serve --compile-seconds` allows more");
  }
  // One kernel may fail where the others have their figures.
  const std::string analysis = read_start(outcome.output, kLongestAnalysis + 1);
  if (analysis.size() > kLongestAnalysis)
    throw base::Error("the code is too long for the page", "use `warpglass analyze`");
  if (analysis.ends_with("\n}\n"))
    return {Status::ok, kJson, with_messages(analysis, outcome.messages)};
  const std::string hint = hint_for(outcome.messages, limits_);
  // Clang takes our limit for a bug of its own, and its stack dump would bury the hint.
  const std::size_t dump = outcome.messages.find("\nPLEASE submit a bug report");
  if (!hint.empty() && dump != std::string::npos) outcome.messages.resize(dump);
  outcome.messages += hint;
  return std::move(outcome).response(kJson);
}

}  // namespace warpglass::serve
