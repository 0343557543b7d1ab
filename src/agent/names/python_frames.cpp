#include "agent/names/python_frames.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "agent/names/memo.h"
#include "base/text.h"
#include "base/utf8.h"
#include "wire/python_layout.h"

namespace warpglass::agent::names {
namespace {

using namespace wire::python;
using Address = const std::byte*;

// None of these functions allocates or takes a lock.
struct Python {
  Layout layout{};
  int (*is_initialized)() = nullptr;
  Address (*this_thread)() = nullptr;
  int (*line_at)(Address code, int offset) = nullptr;
  Address code_type = nullptr;
};
constinit Python g_python;

template <typename T>
T read(Address object, std::size_t offset) {
  T value;
  std::memcpy(&value, object + offset, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <typename Pointer>
bool resolve(const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  return pointer != nullptr;
}

// Free-threaded and reference-tracing builds move every field, which shows in this one.
bool adopt_layout(std::string_view version) {
  const auto* layout = std::find_if(kLayouts.begin(), kLayouts.end(), [&](const Layout& each) {
    return version.starts_with(each.version);
  });
  const bool is_prerelease = version.find_first_of("ab") != std::string_view::npos;
  Python python;
  if (layout == kLayouts.end() || is_prerelease ||
      !resolve("Py_IsInitialized", python.is_initialized) ||
      !resolve("PyGILState_GetThisThreadState", python.this_thread) ||
      !resolve("PyCode_Addr2Line", python.line_at) || !resolve("PyCode_Type", python.code_type) ||
      read<std::size_t>(python.code_type, kTypeObjectSize) != layout->code_size) {
    return false;
  }
  python.layout = *layout;
  g_python = python;
  return true;
}

}  // namespace

bool find_python() {
  const char* (*describe)() = nullptr;
  if (!resolve("Py_GetVersion", describe)) return false;
  const std::string version(base::split(describe(), ' ').front());
  if (adopt_layout(version)) return true;
  record_notice("kernels have no Python lines: we cannot read this build of Python " + version,
                "use a release of CPython 3.8 to 3.14 that has the GIL");
  return false;
}

// The names of code are compact: their letters follow the object. Any other text reads as empty.
PythonText::PythonText(Address object) {
  const auto state = read<std::uint32_t>(object, kTextState);
  const std::size_t letter_size = state >> 2 & 7;
  const bool is_compact = (state >> 5 & 1) != 0;
  const bool is_ascii = (state >> 6 & 1) != 0;
  if (!is_compact || letter_size == 0 || letter_size > 4) return;
  letter_size_ = letter_size;
  const Address letters =
      object + (is_ascii ? g_python.layout.ascii_size : g_python.layout.compact_size);
  bytes_ = {reinterpret_cast<const char*>(letters),
            read<std::size_t>(object, kLength) * letter_size};
}

std::uint64_t PythonText::hash() const {
  return base::hash64(bytes_);
}

std::string PythonText::utf8() const {
  return base::to_utf8(bytes_, letter_size_);
}

PythonFrame::PythonFrame(Address frame) : frame_(frame) {
  while (frame_ != nullptr &&
         (code() == nullptr || read<Address>(code(), kObjectType) != g_python.code_type)) {
    frame_ = read<Address>(frame_, g_python.layout.frame_caller);
  }
}

PythonFrame PythonFrame::innermost() {
  const Layout& layout = g_python.layout;
  // An interpreter that is shutting down frees the frames of its daemon threads.
  if (g_python.is_initialized == nullptr || g_python.is_initialized() == 0) return {};
  const Address thread = g_python.this_thread();
  Address frame = thread != nullptr ? read<Address>(thread, layout.thread_frame) : nullptr;
  if (frame != nullptr && layout.c_frame_frame) frame = read<Address>(frame, *layout.c_frame_frame);
  return PythonFrame(frame);
}

PythonFrame PythonFrame::caller() const {
  return PythonFrame(read<Address>(frame_, g_python.layout.frame_caller));
}

// From 3.14 on, the lowest bits are tags.
Address PythonFrame::code() const {
  return reinterpret_cast<Address>(read<std::uintptr_t>(frame_, g_python.layout.frame_code) &
                                   ~std::uintptr_t{3});
}

PythonText PythonFrame::file() const {
  return PythonText(read<Address>(code(), g_python.layout.code_file));
}

PythonText PythonFrame::function() const {
  return PythonText(read<Address>(code(), g_python.layout.code_file + sizeof(Address)));
}

int PythonFrame::bytecode_offset() const {
  const Layout& layout = g_python.layout;
  if (layout.position == Position::address) {
    return static_cast<int>(read<Address>(frame_, layout.frame_position) - code() -
                            static_cast<std::ptrdiff_t>(layout.code_size));
  }
  return read<int>(frame_, layout.frame_position) * (layout.position == Position::units ? 2 : 1);
}

// The code's address would not do, since freed code leaves its place to other code.
std::uint64_t PythonFrame::position_key() const {
  if (frame_ == nullptr) return 0;
  const auto table = read<Address>(code(), g_python.layout.code_line_table);
  const std::string_view lines(reinterpret_cast<const char*>(table + kBytesData),
                               read<std::size_t>(table, kLength));
  return key_of(file().hash(), function().hash(), base::hash64(lines),
                read<int>(code(), g_python.layout.code_first_line), bytecode_offset());
}

std::uint32_t PythonFrame::line() const {
  return static_cast<std::uint32_t>(std::max(g_python.line_at(code(), bytecode_offset()), 0));
}

}  // namespace warpglass::agent::names
