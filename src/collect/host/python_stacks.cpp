#include "collect/host/python_stacks.h"

#include <algorithm>
#include <cstring>

#include "base/clock.h"
#include "base/utf8.h"
#include "collect/host/python_lines.h"

namespace warpglass::collect::host {
namespace {

using namespace wire::python;

constexpr Address kPointerBytes = sizeof(Address);
// A PyThreadState starts with these in every version.
constexpr Address kPreviousState = 0;
constexpr Address kNextState = 8;
constexpr Address kStatesInterpreter = 16;
// The other fields that lead to a thread move with each version, so they are searched for.
constexpr Address kRuntimeBytes = 1024;
constexpr Address kInterpreterBytes = 8192;
constexpr Address kStateBytes = 256;
constexpr Address kPthreadBytes = 1024;

constexpr std::size_t kMostThreads = 1024;
constexpr std::size_t kMostPythonFrames = 1024;
constexpr std::size_t kMostFunctions = 65536;
constexpr std::size_t kLongestText = 4096;
constexpr std::size_t kLongestTable = 1 << 20;
constexpr std::uint64_t kSearchRestNs = 100'000'000;

}  // namespace

Address PythonStacks::word(Address address) {
  if (address < kPieceBytes || address % kPointerBytes != 0) return 0;
  const auto [place, is_new] = pieces_.try_emplace(address - address % kPieceBytes);
  if (is_new) space_.read(place->first, place->second);
  Address value = 0;
  std::memcpy(&value, &place->second[address % kPieceBytes], sizeof value);
  return value;
}

std::string PythonStacks::bytes(Address address, std::size_t size) {
  std::string held(size, '\0');
  held.resize(space_.read(address, std::as_writable_bytes(std::span(held))));
  return held;
}

std::string PythonStacks::text(Address object) {
  const Address state = word(object + kTextState);
  const std::size_t letter_size = state >> 2 & 7;
  const bool is_compact = (state >> 5 & 1) != 0;
  const bool is_ascii = (state >> 6 & 1) != 0;
  const std::size_t length = word(object + kLength);
  if (!is_compact || letter_size == 0 || letter_size > 4 || length > kLongestText) return {};
  const Address start = object + (is_ascii ? layout_->ascii_size : layout_->compact_size);
  return base::to_utf8(bytes(start, length * letter_size), letter_size);
}

// Before 3.11, only the file's name tells the version.
void PythonStacks::adopt(Module& module, Address bias) {
  const std::optional<Address> runtime = module.exported("_PyRuntime");
  const std::optional<Address> code_type = runtime ? module.exported("PyCode_Type") : std::nullopt;
  if (!code_type) return;
  const std::size_t in_name = module.path().rfind("python3.");
  minor_ = in_name == std::string::npos ? 0 : std::atoi(&module.path()[in_name + 8]);
  if (const auto version = module.exported("Py_Version")) {
    minor_ = static_cast<int>(word(*version + bias) >> 16 & 0xff);
  }
  const std::string version = std::string("3.").append(std::to_string(minor_)).append(".");
  layout_ = std::ranges::find(kLayouts, version, &Layout::version);
  const Address size = word(*code_type + bias + kTypeObjectSize);
  if (size == 0) return;
  if (layout_ == kLayouts.end() || size != layout_->code_size) {
    return log_.add_limit({"unknown_python", "this build of Python has no frames in the stacks",
                           "use a release of CPython 3.8 to 3.14 that has the GIL"});
  }
  interpreter_ = &module;
  runtime_ = *runtime + bias;
  code_type_ = *code_type + bias;
}

void PythonStacks::find_interpreter() {
  interpreter_ = nullptr;
  for (const char* name : {"libpython3", "python"}) {
    for (const Address start : space_.files_named(name)) {
      const Code code = space_.code_at(start);
      if (interpreter_ == nullptr) adopt(*code.module, start - code.address);
    }
  }
}

// The runtime points to an interpreter that points to a thread that points back.
void PythonStacks::find_thread_list() {
  thread_list_ = 0;
  if (base::now_ns() < next_search_ns_) return;
  next_search_ns_ = base::now_ns() + kSearchRestNs;
  for (Address field = runtime_; field < runtime_ + kRuntimeBytes; field += kPointerBytes) {
    const Address state = word(field);
    if (!space_.end_of_data(state)) continue;
    for (Address list = state; list < state + kInterpreterBytes; list += kPointerBytes) {
      if (!space_.end_of_data(word(list))) continue;
      if (word(word(list) + kStatesInterpreter) != state || word(list) == state) continue;
      if (word(word(list) + kPreviousState) != 0) continue;
      interpreter_state_ = state;
      thread_list_ = list;
      return;
    }
  }
  space_.look_again();  // The heap may have grown.
}

bool PythonStacks::is_state_of(Address state, Address anchor) {
  if (word(state + kStatesInterpreter) != interpreter_state_) return false;
  for (Address field = state; field < state + kStateBytes; field += kPointerBytes) {
    if (anchor - word(field) < kPthreadBytes) return true;
  }
  return false;
}

Address PythonStacks::find_thread(Address anchor) {
  const auto has_list = [this] {
    return thread_list_ != 0 && word(word(thread_list_) + kStatesInterpreter) == interpreter_state_;
  };
  if (!has_list()) find_thread_list();
  if (!has_list()) return 0;
  Address& known = states_[anchor];
  if (is_state_of(known, anchor)) return known;
  Address state = word(thread_list_);
  for (std::size_t i = 0; state != 0 && i < kMostThreads; ++i, state = word(state + kNextState)) {
    if (is_state_of(state, anchor)) return known = state;
  }
  return 0;
}

// Empty for the import machinery, whose frames would outnumber all others.
std::optional<store::Id> PythonStacks::frame_at(Address code, Address position) {
  const Address first_line_at = code + layout_->code_first_line;
  const auto first_line = static_cast<std::uint32_t>(
      word(first_line_at - first_line_at % kPointerBytes) >> first_line_at % kPointerBytes * 8);
  const Address table = word(code + layout_->code_line_table);
  const std::array identity{word(code + layout_->code_file),
                            word(code + layout_->code_file + kPointerBytes), table,
                            Address{first_line}};
  if (functions_.size() >= kMostFunctions) functions_.clear();
  Function& function = functions_[code];
  if (function.identity != identity) {
    function = {identity, text(identity[1]), text(identity[0]),
                bytes(table + kBytesData, std::min(word(table + kLength), kLongestTable))};
  }
  if (function.name.empty() || function.file.starts_with("<frozen importlib") ||
      function.file == "<shim>") {
    return std::nullopt;
  }
  const int offset =
      layout_->position == Position::address
          ? static_cast<int>(position - code - layout_->code_size)
          : static_cast<int>(position << (layout_->position == Position::units ? 1 : 0));
  store::Id& frame = function.frames[offset];
  if (frame == 0) {
    const int line = python_line(minor_, function.lines, static_cast<int>(first_line & 0xffffff),
                                 std::max(offset, 0));
    frame = log_.frame({.name = function.name, .file = function.file, .line = std::max(line, 0)});
  }
  return frame;
}

std::vector<store::Id> PythonStacks::read(Address anchor) {
  pieces_.clear();
  // Another program may have taken the process's place.
  if (std::exchange(looks_, space_.looks()) != space_.looks() &&
      (interpreter_ == nullptr || word(code_type_ + kTypeObjectSize) != layout_->code_size)) {
    thread_list_ = 0;
    find_interpreter();
  }
  const Address state = interpreter_ != nullptr && anchor != 0 ? find_thread(anchor) : 0;
  if (state == 0) return {};
  Address frame = word(state + layout_->thread_frame);
  if (layout_->c_frame_frame) frame = word(frame + *layout_->c_frame_frame);
  // The frames come first, as they change fastest.
  std::vector<std::pair<Address, Address>> places;
  for (; frame != 0; frame = word(frame + layout_->frame_caller)) {
    if (places.size() == kMostPythonFrames) return {};
    places.emplace_back(word(frame + layout_->frame_code) & ~Address{3},
                        word(frame + layout_->frame_position));
  }
  std::vector<store::Id> frames;
  for (const auto& [code, position] : places) {
    if (word(code + kObjectType) != code_type_) continue;
    if (const std::optional<store::Id> id = frame_at(code, position)) frames.push_back(*id);
  }
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace warpglass::collect::host
