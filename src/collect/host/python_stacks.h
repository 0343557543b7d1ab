// Reads the Python frames of another process without stopping it. They may change meanwhile, so
// each pointer is checked, and a stack that does not add up is dropped.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "collect/host/address_space.h"
#include "collect/host/sample_log.h"
#include "wire/python_layout.h"

namespace warpglass::collect::host {

class PythonStacks {
 public:
  PythonStacks(AddressSpace& space, SampleLog& log) : space_(space), log_(log) {}

  // Frames, the outermost first. `anchor` lies in the thread's own pthread structure.
  std::vector<store::Id> read(Address anchor);
  // Null unless the process is a Python that can be read.
  const Module* interpreter() const { return interpreter_; }

 private:
  struct Function {
    std::array<Address, 4> identity{};  // Freed code leaves its place to other code.
    std::string name;
    std::string file;
    std::string lines;
    std::map<int, store::Id> frames;  // By offset in the bytecode.
  };
  static constexpr std::size_t kPieceBytes = 2048;
  using Piece = std::array<std::byte, kPieceBytes>;

  void find_interpreter();
  void adopt(Module& module, Address bias);
  void find_thread_list();
  Address find_thread(Address anchor);
  bool is_state_of(Address state, Address anchor);
  std::optional<store::Id> frame_at(Address code, Address position);
  // 0 where it cannot be read.
  Address word(Address address);
  std::string bytes(Address address, std::size_t size);
  std::string text(Address object);

  AddressSpace& space_;
  SampleLog& log_;
  std::uint64_t looks_ = 0;
  const Module* interpreter_ = nullptr;
  const wire::python::Layout* layout_ = nullptr;
  int minor_ = 0;
  Address runtime_ = 0;
  Address code_type_ = 0;
  Address interpreter_state_ = 0;
  Address thread_list_ = 0;
  std::uint64_t next_search_ns_ = 0;
  std::map<Address, Address> states_;  // By anchor.
  std::map<Address, Function> functions_;
  std::map<Address, Piece> pieces_;  // Of the stack that is being read.
};

}  // namespace warpglass::collect::host
