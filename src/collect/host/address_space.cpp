#include "collect/host/address_space.h"

#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <utility>

#include "base/clock.h"
#include "base/text.h"
#include "collect/host/proc_files.h"

namespace warpglass::collect::host {
namespace {

std::string_view take_word(std::string_view& line, char end = ' ') {
  const std::string_view word = line.substr(0, line.find(end));
  line.remove_prefix(std::min(line.size(), word.size() + 1));
  return word;
}

std::uint64_t number_of(std::string_view text, int base) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

}  // namespace

// A library that was written anew in its place must not be read through the old mapping.
Module& Modules::get(const std::string& path, std::uint64_t inode) {
  struct stat status {};
  stat(path.c_str(), &status);
  const std::int64_t changed_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
  return modules_.try_emplace({path, inode, status.st_size, changed_ns}, path).first->second;
}

std::size_t AddressSpace::read(Address address, std::span<std::byte> bytes) {
  const iovec here{bytes.data(), bytes.size()};
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  const ssize_t size = process_vm_readv(pid_, &here, 1, &there, 1, 0);
  if (size >= 0) return static_cast<std::size_t>(size);
  if (errno != EFAULT && errno != ESRCH) refusal_ = errno;
  return 0;
}

std::optional<Address> AddressSpace::word(Address address) {
  Address value = 0;
  const bool whole = read(address, std::as_writable_bytes(std::span(&value, 1))) == sizeof value;
  return whole ? std::optional(value) : std::nullopt;
}

Code AddressSpace::code_at(Address address) {
  if (code_.empty() || address < code_.front().extent.start) return {};
  const auto found = std::ranges::upper_bound(code_, address, {},
                                              [](const Mapping& each) { return each.extent.end; });
  if (found == code_.end() || address < found->extent.start) return {};
  if (found->module == nullptr) {
    found->module = &modules_.get(found->path, found->inode);
    found->bias = found->module->bias(found->extent.start, found->offset);
  }
  return {found->module, address - found->bias};
}

// "START-END rwxp OFFSET DEVICE INODE PATH"
void AddressSpace::add_mapping(std::string_view line) {
  const Extent extent{number_of(take_word(line, '-'), 16), number_of(take_word(line), 16)};
  const std::string_view rights = take_word(line);
  const std::uint64_t offset = number_of(take_word(line), 16);
  take_word(line);
  const std::uint64_t inode = number_of(take_word(line), 10);
  const std::string_view path = base::trim(line);
  if (path == "[stack]") end_of_main_stack_ = extent.end;
  // A driver's mappings may be a device's registers, which a read can change.
  if (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) return;
  if (base::contains(rights, "w")) {
    data_.push_back(extent);
    if (inode == 0 && !path.empty()) return;  // An executable stack or heap.
  }
  if (base::contains(rights, "x")) code_.push_back({extent, offset, inode, std::string(path)});
}

bool AddressSpace::look_again(std::uint64_t rest) {
  if (base::now_ns() < looked_ns_ + rest * look_cost_ns_) return false;
  const std::uint64_t before = own_cpu_ns();
  const std::string text = read_whole(proc_path(pid_, "maps"));
  if (!text.empty()) {
    std::vector<Mapping> known = std::exchange(code_, {});
    data_.clear();
    for (const std::string_view line : base::split(text, '\n')) add_mapping(line);
    ++looks_;
    const auto identity = [](const Mapping& each) {
      return std::tie(each.extent.start, each.extent.end, each.offset, each.inode);
    };
    if (std::ranges::equal(known, code_, {}, identity, identity)) {
      code_ = std::move(known);
    } else {
      ++code_changes_;
    }
  }
  looked_ns_ = base::now_ns();
  look_cost_ns_ = own_cpu_ns() - before;
  return !text.empty();
}

std::optional<Address> AddressSpace::end_of_data(Address address) const {
  const auto found = std::ranges::upper_bound(data_, address, {}, &Extent::end);
  if (found == data_.end() || address < found->start) return std::nullopt;
  return found->end;
}

std::vector<Address> AddressSpace::files_named(std::string_view start) const {
  std::vector<Address> found;
  for (const Mapping& each : code_) {
    const std::string_view name = std::string_view(each.path).substr(each.path.rfind('/') + 1);
    if (name.starts_with(start)) found.push_back(each.extent.start);
  }
  return found;
}

}  // namespace warpglass::collect::host
