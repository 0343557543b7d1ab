// Reads the calling thread's own Python frames straight from CPython's memory. That needs no GIL:
// while a thread is in native code, its frames stand still and keep their code alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass::agent::names {

// Call once, before all else here. False where the process has no CPython, or, with a notice, one
// whose layout we do not know.
bool find_python();

// A `str` object.
class PythonText {
 public:
  explicit PythonText(const std::byte* object);

  bool is_same_object(const PythonText& other) const {
    return bytes_.data() == other.bytes_.data();
  }
  std::uint64_t hash() const;
  std::string utf8() const;

 private:
  std::string_view bytes_;
  std::size_t letter_size_ = 1;
};

// Valid until its function returns.
class PythonFrame {
 public:
  PythonFrame() = default;
  // A false frame where the thread runs no Python code.
  static PythonFrame innermost();

  explicit operator bool() const { return frame_ != nullptr; }
  friend bool operator==(const PythonFrame&, const PythonFrame&) = default;

  PythonFrame caller() const;
  PythonText file() const;
  PythonText function() const;
  // Frames with equal keys are at the same line.
  std::uint64_t position_key() const;
  // Slow; 0 where the instruction has no line.
  std::uint32_t line() const;

 private:
  // Passes over the interpreter's own frames, which have no code.
  explicit PythonFrame(const std::byte* frame);
  const std::byte* code() const;
  int bytecode_offset() const;

  const std::byte* frame_ = nullptr;
};

}  // namespace warpglass::agent::names
