#include "collect/capture/includes.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "compile/build_options.h"
#include "compile/device_macros.h"
#include "compile/toolchain.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

// A program and its arguments, or nothing if none is installed. Those who only use NVIDIA's driver
// need no clang, but most have a C compiler.
std::vector<std::string> preprocessor_for(const compile::OpenClDevice& device,
                                          const compile::BuildOptions& options) {
  std::vector<std::string> given = compile::device_arguments(device, options.standard);
  given.insert(given.end(), options.for_clang.begin(), options.for_clang.end());
  if (const std::optional<compile::Toolchain> tools = compile::find_toolchain()) {
    given.insert(given.begin(), {tools->clang, "-x", "cl", "-cl-no-stdinc"});
    return given;
  }
  const std::optional<fs::path> cpp = base::find_program("cpp");
  if (!cpp) return {};
  std::vector<std::string> words{
      *cpp,     "-x",        "c",
      "-undef", "-nostdinc", "-D__OPENCL_C_VERSION__=" + std::to_string(device.c_version)};
  for (const std::string& name : device.extensions) words.push_back("-D" + name + "=1");
  for (auto word = given.begin(); word != given.end(); ++word) {
    if (compile::takes_value(*word)) {
      words.insert(words.end(), {*word, *std::next(word)});
      ++word;
    } else if (compile::takes_value(word->substr(0, 2))) {
      words.push_back(*word);
    }
  }
  return words;
}

// The header that a message of clang or cpp says it could not find.
std::optional<std::string_view> missing_header(std::string_view message) {
  constexpr std::string_view kFatal = "fatal error: ";
  if (base::contains(message, "' file not found")) return base::split(message, '\'')[1];
  const std::size_t start = message.find(kFatal);
  const std::size_t end = message.rfind(": No such file");
  if (start == std::string_view::npos || end == std::string_view::npos) return {};
  return message.substr(0, end).substr(start + kFatal.size());
}

// Reading the directives finds the headers of every device, also those that this one skips. The
// preprocessor is asked only for what that leaves open.
class Search {
 public:
  Search(const wire::OpenClProgram& program, const wire::OpenClUnit& unit,
         CapturedProgram& captured)
      : program_(program),
        unit_(unit),
        captured_(captured),
        options_(compile::parse_options(unit.options)) {}

  void run() {
    const std::vector<std::string>& words = options_.for_clang;
    std::vector<std::string> forced;
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (*word == "-I" || *word == "-isystem") {
        folders_.push_back(folders_[0] / *++word);
      } else if (*word == "-include") {
        forced.push_back(*++word);
      } else if (compile::takes_value(*word)) {
        ++word;  // A macro, whatever it looks like.
      } else if (word->starts_with("-I")) {
        folders_.push_back(folders_[0] / word->substr(2));
      }
    }
    for (const std::string& name : forced) follow(name, folders_[0]);
    scan(unit_.code, folders_[0]);
    for (const wire::NamedHeader& header : unit_.headers) scan(header.text, folders_[0]);
    if (is_incomplete_) ask_preprocessor();
  }

 private:
  void scan(std::string_view text, const fs::path& beside) {
    for (const std::string& name : included_names(text)) follow(name, beside);
  }

  // Drivers search in different orders, so each candidate is kept.
  void follow(const std::string& name, const fs::path& beside) {
    bool found = std::any_of(unit_.headers.begin(), unit_.headers.end(),
                             [&](const wire::NamedHeader& header) { return header.name == name; });
    found |= add(beside / name);
    for (const fs::path& folder : folders_) found |= add(folder / name);
    is_incomplete_ |= !found;
  }

  bool add(const fs::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if (!seen_.insert(path.lexically_normal()).second) return true;
    const std::optional<std::string> text = base::try_read_file(path);
    if (!text) return false;
    if (status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec > unit_.built_ns) {
      captured_.doubts.push_back("the header " + path.string() +
                                 " changed between the build and the launch");
    }
    const auto is_same = [&](const wire::NamedHeader& file) { return file.name == path; };
    if (std::none_of(captured_.files.begin(), captured_.files.end(), is_same)) {
      captured_.files.push_back({path, *text});
    }
    scan(*text, path.parent_path());
    return true;
  }

  void ask_preprocessor() {
    std::vector<std::string> preprocessor =
        preprocessor_for(compile::device_of(program_), options_);
    if (preprocessor.empty()) {
      captured_.doubts.emplace_back(
          "a header was not found, or is named by a macro; following "
          "macros takes clang or cpp, and neither is installed");
      return;
    }
    // -H lists each file as ".. path".
    const base::TemporaryDirectory named;
    const std::string listing = preprocess(std::move(preprocessor), named.path());
    for (const std::string_view line : base::split(listing, '\n')) {
      if (const auto missing = missing_header(line)) {
        captured_.doubts.push_back("the header " + std::string(*missing) +
                                   " was gone at the launch");
      } else if (line.starts_with('.') && base::contains(line, ". ")) {
        const std::string_view path = line.substr(line.find(' ') + 1);
        if (!path.starts_with(named.path().native())) add(folders_[0] / path);
      }
    }
  }

  std::string preprocess(std::vector<std::string> words, const fs::path& named) const {
    for (const wire::NamedHeader& header : unit_.headers) {
      const fs::path path =
          named / ("/" / fs::path(header.name)).lexically_normal().relative_path();
      create_directories(path.parent_path());
      base::write_file(path, header.text);
    }
    words.insert(words.begin() + 1, {"-w", "-E", "-H", "-I", named, "-I."});
    words.insert(words.end(), {"-", "-o", "/dev/null"});
    base::Command command{std::move(words), unit_.code};
    std::error_code ignored;
    if (is_directory(folders_[0], ignored)) command.directory = folders_[0];
    return base::run(command).errors;
  }

  const wire::OpenClProgram& program_;
  const wire::OpenClUnit& unit_;
  CapturedProgram& captured_;
  compile::BuildOptions options_;
  std::vector<fs::path> folders_{unit_.directory};
  std::set<fs::path> seen_;
  bool is_incomplete_ = false;
};

}  // namespace

std::vector<std::string> included_names(std::string_view text) {
  constexpr std::string_view kInclude = "include";
  std::vector<std::string> names;
  for (std::string_view line : base::split(text, '\n')) {
    const std::size_t mark = line.find('#');
    if (mark == std::string_view::npos) continue;
    line = base::trim(line.substr(mark + 1));
    if (!line.starts_with(kInclude)) continue;
    line = base::trim(line.substr(kInclude.size()));
    const bool is_literal = line.starts_with('"') || line.starts_with('<');
    names.emplace_back(is_literal ? line.substr(1, line.find_first_of("\">", 1) - 1) : "");
  }
  return names;
}

void add_included_files(const wire::OpenClProgram& program, CapturedProgram& captured) {
  for (const wire::OpenClUnit& unit : program.units) {
    if (unit.format == wire::CodeFormat::opencl_c) Search(program, unit, captured).run();
  }
}

}  // namespace warpglass::collect
