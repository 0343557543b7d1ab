// Runs outside programs, such as compilers and disassemblers, to their end.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::base {

struct Command {
  std::vector<std::string> arguments;  // The first names the program.
  std::string input;
  std::filesystem::path directory;  // Empty for the current one.
  std::chrono::milliseconds timeout = std::chrono::minutes(5);
  // Asked now and then. Once it is true, the program is killed.
  bool (*is_unwanted)() = nullptr;
};

struct CommandResult {
  int status = 0;  // 128 + the signal's number where one ended it.
  std::string output;
  std::string errors;
};

// Throws Error if the program cannot start or does not finish.
CommandResult run(const Command& command);

// "SIGSEGV (Segmentation fault)".
std::string describe_signal(int signal);

// Looks in PATH, then in `more_folders`.
std::optional<std::filesystem::path> find_program(
    std::string_view name, const std::vector<std::filesystem::path>& more_folders = {});

}  // namespace warpglass::base
