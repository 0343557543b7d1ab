#include "collect/output_name.h"

#include <unistd.h>

#include <cctype>

#include "base/error.h"
#include "collect/assemble.h"
#include "collect/capture/file.h"
#include "collect/run_details.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

std::string rank() {
  return std::to_string(place_in_job().rank.value_or(0));
}

// Ranks share a folder, and would else take their names in the order in which they happen to start.
std::string usual_stem(const std::string& program) {
  const std::string name = plain_file_name(fs::path(program).filename());
  return place_in_job().ranks > 1U ? name + ".rank" + rank() : name;
}

SpoolFolder claim_unused(const std::string& stem) {
  for (int number = 1;; ++number) {
    const fs::path result = stem + (number == 1 ? "" : "-" + std::to_string(number)) + ".wg";
    std::optional<SpoolFolder> folder = SpoolFolder::create(result);
    if (!folder) continue;
    // Looked at only now, when no other run can be about to make it.
    std::error_code ignored;
    const auto is_free = [&](const fs::path& path) {
      return !exists(symlink_status(path, ignored));
    };
    if (is_free(result) && is_free(capture_path_for(result))) return *std::move(folder);
    folder->remove();
  }
}

void check_place(const fs::path& result) {
  std::error_code ignored;
  const fs::path folder = result.has_parent_path() ? result.parent_path() : ".";
  if (!is_directory(folder, ignored)) {
    throw base::Error("the output folder " + folder.string() + " does not exist",
                      "create it, or choose another with -o");
  }
  if (exists(result, ignored) && !is_regular_file(result, ignored)) {
    throw base::Error("the output " + result.string() + " is a folder or a device",
                      "give -o the name of a file");
  }
}

}  // namespace

std::string expand_output_name(const std::string& pattern) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      name += pattern[i];
      continue;
    }
    const char letter = pattern[++i];
    if (letter != 'p' && letter != 'r' && letter != '%') {
      throw base::Error("the output name " + pattern + " has an unknown placeholder",
                        "use %p for the process, %r for the rank, or %% for a percent sign");
    }
    name += letter == 'p' ? std::to_string(getpid()) : letter == 'r' ? rank() : "%";
  }
  return name;
}

std::string plain_file_name(std::string name) {
  name.resize(std::min<std::size_t>(name.size(), 64));
  for (char& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '-' && letter != '.') {
      letter = '_';
    }
  }
  name.erase(0, name.find_first_not_of("-."));
  return name.empty() ? "result" : name;
}

fs::path make_profile_dir(const std::string& pattern) {
  if (pattern.empty()) throw base::Error("--profile-dir is empty", "give it a folder's name");
  fs::path folder = expand_output_name(pattern);
  std::error_code error;
  create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error = {errno, std::generic_category()};
  if (error) {
    throw base::Error("cannot use " + folder.string() + " for --profile-dir: " + error.message(),
                      "choose another folder");
  }
  return folder;
}

void check_spares_inputs(const std::string& pattern, const std::vector<std::string>& inputs) {
  const fs::path result = expand_output_name(pattern);
  if (result.extension() == ".wg") return;
  for (const std::string& input : inputs) {
    if (std::error_code ignored;
        is_regular_file(result, ignored) && equivalent(result, input, ignored)) {
      throw base::Error("the result would overwrite its input " + input, "give -o another name");
    }
  }
}

SpoolFolder claim_output(const std::string& pattern, const std::string& program,
                         const fs::path& home) {
  if (pattern.empty()) return claim_unused(home / usual_stem(program));
  const fs::path result = expand_output_name(pattern);
  check_place(result);
  // What a killed run left behind is a result too, and stays one until the new one is whole.
  const std::optional<Saved> earlier = recover(result);
  std::optional<SpoolFolder> folder = SpoolFolder::create(result);
  if (folder) return *std::move(folder);
  throw base::Error(SpoolFolder::path_for(result).string() + " is in the way" +
                        (earlier ? ": " + earlier->obstacle : ""),
                    "remove it, or choose another name with -o");
}

}  // namespace warpglass::collect
