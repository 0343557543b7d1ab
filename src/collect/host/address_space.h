// The memory of another process, read while it runs.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "collect/host/module.h"

namespace warpglass::collect::host {

// Each file is opened once, however many processes map it.
class Modules {
 public:
  Module& get(const std::string& path, std::uint64_t inode);

 private:
  // By path, inode, size and time of change.
  std::map<std::tuple<std::string, std::uint64_t, std::int64_t, std::int64_t>, Module> modules_;
};

// An address in a module's own terms.
struct Code {
  Module* module = nullptr;
  Address address = 0;

  explicit operator bool() const { return module != nullptr; }
  auto operator<=>(const Code&) const = default;
};

class AddressSpace {
 public:
  AddressSpace(pid_t pid, Modules& modules) : pid_(pid), modules_(modules) {}

  // Returns how many bytes it could read.
  std::size_t read(Address address, std::span<std::byte> bytes);
  std::optional<Address> word(Address address);
  // The errno with which the system refused a read, or 0.
  int refusal() const { return refusal_; }

  // Empty outside the code that was mapped at the last look.
  Code code_at(Address address);
  // Looks at the mappings again, once `rest` times the cost of the last look has passed.
  static constexpr std::uint64_t kSoon = 50;
  static constexpr std::uint64_t kSeldom = 1000;
  bool look_again(std::uint64_t rest = kSoon);
  std::uint64_t looks() const { return looks_; }
  // How many of them found other code than the one before.
  std::uint64_t code_changes() const { return code_changes_; }
  // The end of the writable mapping that holds this address.
  std::optional<Address> end_of_data(Address address) const;
  Address end_of_main_stack() const { return end_of_main_stack_; }
  // An address in the code of each file whose name starts so.
  std::vector<Address> files_named(std::string_view start) const;

 private:
  struct Mapping {
    Extent extent;
    std::uint64_t offset = 0;
    std::uint64_t inode = 0;
    std::string path;
    Module* module = nullptr;
    Address bias = 0;
  };

  void add_mapping(std::string_view line);

  pid_t pid_;
  Modules& modules_;
  int refusal_ = 0;
  std::vector<Mapping> code_;
  std::vector<Extent> data_;
  Address end_of_main_stack_ = 0;
  std::uint64_t looked_ns_ = 0;
  std::uint64_t look_cost_ns_ = 0;
  std::uint64_t looks_ = 0;
  std::uint64_t code_changes_ = 0;
};

}  // namespace warpglass::collect::host
