#include "cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/error.h"
#include "base/spelling.h"

namespace warpglass::cli {

Argument format_argument(std::string& format, const std::vector<std::string>& formats,
                         std::string help) {
  const auto read = [&format, formats](const std::string& word) {
    format = base::plain_spelling(word);
    if (std::ranges::count(formats, format) > 0) return;
    throw base::Error("there is no format named '" + word + "'",
                      base::suggestion(word, formats) + "choose " + base::list_of(formats));
  };
  if (help.empty()) {
    std::vector<std::string> listed = formats;
    listed.front() += " (the default)";
    help = base::list_of(listed);
  }
  return {.names = "--format",
          .value_name = "FORMAT",
          .target = read,
          .help = std::move(help),
          .choices = formats};
}

Argument output_argument(std::string& path) {
  return {"-o,--output", "FILE", &path, "Write to this file in place of stdout"};
}

void write_output(const std::string& path, const std::vector<std::string>& inputs,
                  const std::function<void(std::ostream&, const report::Terminal&)>& write) {
  // A slip of the hand must not cost a run.
  for (const std::string& input : inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, path, ignored)) {
      throw base::Error("the report would overwrite its input " + input, "give -o another name");
    }
  }
  std::ofstream file;
  if (!path.empty()) file.open(path);
  std::ostream& out = path.empty() ? std::cout : file;
  if (out) write(out, report::Terminal::of(path.empty() ? STDOUT_FILENO : -1));
  if (out.flush()) return;
  throw base::Error(
      base::system_error("cannot write " + (path.empty() ? "the report" : path)).what(),
      "choose another place with -o");
}

}  // namespace warpglass::cli
