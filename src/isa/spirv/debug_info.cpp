#include "isa/spirv/debug_info.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spirv/unified1/OpenCLDebugInfo100.h>

#include <filesystem>

#include "base/text.h"
#include "isa/limits.h"

namespace warpglass::isa::spirv {

LineTable::LineTable(const Words& binary) {
  for (const RawOp& op : split_ops(binary)) read(op);
  // glslang puts its options ahead of the text.
  constexpr std::string_view kRestart = "#line 1\n";
  for (auto& [path, text] : texts_) {
    const std::size_t end = text.find(kRestart);
    if (text.starts_with("// OpModuleProcessed") && end != std::string::npos)
      text.erase(0, end + kRestart.size());
  }
}

void LineTable::read(const RawOp& op) {
  const auto word = [&](std::size_t i) { return i < op.words.size() ? op.words[i] : 0; };
  switch (op.code) {
    case spv::OpExtInstImport:
      if (const std::string name = string_at(op.words, 1);
          base::contains(name, "DebugInfo.") || name == "SPIRV.debug") {
        debug_sets_[word(0)] = name.starts_with("NonSemantic.");
      }
      return;
    case spv::OpString:
      strings_[word(0)] = string_at(op.words, 1);
      return;
    case spv::OpConstant:
      constants_[word(1)] = word(2);
      return;
    case spv::OpSource:
      continued_path_ = path_of(word(2));
      if (op.words.size() > 3) texts_[continued_path_] = string_at(op.words, 3);
      return;
    case spv::OpSourceContinued:
      texts_[continued_path_] += string_at(op.words, 0);
      return;
    case spv::OpLine:
      return move_to(word(0), word(1));
    case spv::OpNoLine:
    case spv::OpLabel:
      current_ = previous_ = {};
      return;
    case spv::OpExtInst:
      if (const auto set = debug_sets_.find(word(2)); set != debug_sets_.end()) {
        return read_extended(op, set->second);
      }
      break;
    default:
      break;
  }
  if (current_.line == 0) return;
  // A line that is only carried on keeps its callers, or it would pass for another copy of itself.
  const bool is_carried = (has_no_line_ || has_no_scope_) && previous_.line == current_.line;
  if (!is_carried) previous_ = current_;
  places_[op.offset] = previous_;
}

void LineTable::read_extended(const RawOp& op, bool numbers_are_ids) {
  if (op.words.size() < 4) return;
  const Id result = op.words[1];
  const auto id = [&](std::size_t i) { return 4 + i < op.words.size() ? op.words[4 + i] : 0; };
  const auto number = [&](std::size_t i) { return numbers_are_ids ? constants_[id(i)] : id(i); };
  switch (op.words[3]) {
    case OpenCLDebugInfo100DebugSource:
      file_of_[result] = id(0);
      // The translator puts a checksum where the text belongs.
      if (const std::string& text = strings_[id(1)];
          !text.empty() && !text.starts_with("//__CSK")) {
        texts_[continued_path_ = path_of(id(0))] = text;
      }
      break;
    case NonSemanticShaderDebugInfo100DebugSourceContinued:
      if (numbers_are_ids) texts_[continued_path_] += strings_[id(0)];
      break;
    case OpenCLDebugInfo100DebugFunction:
      file_of_[result] = id(2);
      break;
    case OpenCLDebugInfo100DebugLexicalBlock:
    case OpenCLDebugInfo100DebugLexicalBlockDiscriminator:
      file_of_[result] = id(0);
      break;
    case OpenCLDebugInfo100DebugInlinedAt: {
      // Version 200 of the non-semantic set has a column after the line.
      const std::size_t scope = constants_.contains(id(1)) ? 2 : 1;
      call_sites_[result] = {id(scope), number(0), id(scope + 1)};
      break;
    }
    case OpenCLDebugInfo100DebugScope:
      current_.inlined_at = id(1);
      has_no_scope_ = false;
      break;
    case OpenCLDebugInfo100DebugNoScope:
      current_.inlined_at = 0;
      has_no_scope_ = true;
      break;
    case NonSemanticShaderDebugInfo100DebugLine:
      move_to(id(0), number(1));
      break;
    default:
      break;
  }
}

// Line 0 marks code that the compiler merged from several lines. It stays with the line before.
void LineTable::move_to(Id file, std::uint32_t line) {
  has_no_line_ = line == 0;
  if (line != 0) current_ = {file, line, current_.inlined_at};
}

std::string LineTable::path_of(Id id) const {
  for (int step = 0; step < 2; ++step) {
    if (const auto next = file_of_.find(id); next != file_of_.end()) id = next->second;
  }
  const auto path = strings_.find(id);
  if (path == strings_.end()) return {};
  return std::filesystem::path(path->second).lexically_normal();
}

std::vector<Frame> LineTable::frames_of(const Op& op) const {
  std::vector<Frame> frames;
  const auto first = places_.find(op.offset);
  const Place* place = first != places_.end() ? &first->second : nullptr;
  // The limit also ends a chain of inlined calls that loops.
  for (std::size_t depth = 0; place != nullptr && depth < kMostInlinedFrames; ++depth) {
    std::string path = path_of(place->file);
    if (!path.empty() && place->line != 0) frames.push_back({std::move(path), place->line});
    const auto caller = call_sites_.find(place->inlined_at);
    place = caller != call_sites_.end() ? &caller->second : nullptr;
  }
  return frames;
}

}  // namespace warpglass::isa::spirv
