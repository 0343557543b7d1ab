// One ELF file of a sampled program: its functions' names, and how to step out of them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

struct Elf;
struct Dwarf_CFI_s;

namespace warpglass::collect::host {

using Address = std::uint64_t;

// Unwinding knows the registers and the call instructions of x86-64 alone.
#ifdef __x86_64__
inline constexpr bool kCanUnwind = true;
#else
inline constexpr bool kCanUnwind = false;
#endif

// A sum of a register and an offset, or what is stored there.
struct Place {
  enum class Base : std::uint8_t { unknown, unchanged, frame, sp, bp, bx };

  Base base = Base::unknown;
  bool is_stored = false;
  std::int64_t offset = 0;
};

// How to get from an instruction to the state of its function's caller.
struct UnwindRule {
  Place frame;  // The caller's stack pointer.
  Place return_address;
  Place bp;
  Place bx;
  bool is_outermost = false;
  bool is_signal_return = false;
};

struct Extent {
  Address start = 0;
  Address end = 0;
};

// Addresses are those of the file. It reads nothing of a large library but what is asked for.
class Module {
 public:
  // A file that cannot be read has no rules and no names.
  explicit Module(std::string path);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  const std::string& path() const { return path_; }
  // What the loader adds to its addresses, given where it mapped the code at this file offset.
  Address bias(Address start, std::uint64_t offset) const;
  const UnwindRule& rule(Address address);
  // From the unwind table, so stripped functions have one too. It ends where the next starts.
  std::optional<Extent> function(Address address) const;
  // Mangled; empty if it has none.
  std::string_view name(Address address);
  std::optional<Address> exported(std::string_view name) const;
  // Fewer where the code ends.
  std::span<const std::uint8_t> code(Address address, std::size_t size) const;

 private:
  class Names;
  using ElfPointer = std::unique_ptr<Elf, int (*)(Elf*)>;
  struct Segment {
    Address address = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  static ElfPointer open(const std::string& path);
  void read_segments();
  void read_function_table(const Segment& header);

  std::string path_;
  std::vector<char> vdso_;
  ElfPointer elf_;
  ElfPointer debug_elf_;
  std::span<const std::uint8_t> image_;
  std::vector<Segment> code_;
  Address table_address_ = 0;
  std::span<const std::uint8_t> table_;
  Dwarf_CFI_s* rules_source_ = nullptr;
  std::unordered_map<Address, UnwindRule> rules_;
  std::unique_ptr<Names> names_;
};

}  // namespace warpglass::collect::host
