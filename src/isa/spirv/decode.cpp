#include "isa/spirv/decode.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/normalize.h"

namespace warpglass::isa::spirv {
namespace {

// The disassembler's line for each instruction in a block, by Op::offset. It counts from the end,
// because a name further up may hold a line break.
std::unordered_map<std::uint32_t, std::string> texts_of(const Module& module) {
  const std::string listing = disassemble(serialize(module));
  const std::vector<std::string_view> lines = base::split(base::trim(listing), '\n');
  std::size_t line = lines.size();
  for (const Function& function : module.functions) {
    line -= 2 + function.parameters.size();
    for (const Block& block : function.blocks) line -= 1 + block.ops.size();
  }
  std::unordered_map<std::uint32_t, std::string> texts;
  for (const Function& function : module.functions) {
    line += 1 + function.parameters.size();
    for (const Block& block : function.blocks) {
      ++line;
      for (const Op& op : block.ops) texts[op.offset] = base::trim(lines.at(line++));
    }
    ++line;
  }
  return texts;
}

// A shader keeps blocks that no lane reaches, since its branches name them as their ends.
std::vector<const Block*> reached_blocks(const Function& function) {
  std::map<Id, const Block*> by_label;
  for (const Block& block : function.blocks) by_label[block.label] = &block;
  std::set<Id> seen{function.blocks.at(0).label};
  for (std::vector<Id> waiting{function.blocks[0].label}; !waiting.empty();) {
    const Block& block = *by_label.at(waiting.back());
    waiting.pop_back();
    for (const Id next : successors(block)) {
      if (seen.insert(next).second) waiting.push_back(next);
    }
  }
  std::vector<const Block*> reached;
  for (const Block& block : function.blocks) {
    if (seen.contains(block.label)) reached.push_back(&block);
  }
  return reached;
}

class Decoder {
 public:
  Decoder(const Module& module, const LineTable& lines, const SourceReader& read_source)
      : module_(module),
        facts_(module),
        lines_(lines),
        read_source_(read_source),
        texts_(texts_of(module)) {}

  Decoded run() && {
    kernel_.name = string_at(module_.entry_points[0].operands, 2);
    kernel_.isa = "spirv";
    kernel_.level = Level::portable;
    function_id(entry_function(module_));
    // Decoding a function adds its callees to the list.
    for (FunctionId id = 0; id < functions_.size(); ++id) add_function(id);
    kernel_.functions[0].name = kernel_.name;
    return {std::move(kernel_), std::move(origins_), std::move(operands_)};
  }

 private:
  FunctionId function_id(Id function) {
    const auto [known, is_new] = function_ids_.try_emplace(function, functions_.size());
    if (is_new) functions_.push_back(function);
    return known->second;
  }

  BlockId next_block() const { return static_cast<BlockId>(kernel_.blocks.size()); }

  void add_function(FunctionId id) {
    const Function& function = facts_.definitions.function(functions_[id]);
    std::string name = facts_.definitions.name_of(function.id());
    // glslang appends a code for the parameters, as in "shade(vf3;".
    if (module_.is_shader()) name = name.substr(0, name.find('('));
    kernel_.functions.push_back({name, next_block()});
    std::map<Id, BlockId> first;
    std::map<Id, BlockId> last;
    const std::vector<const Block*> blocks = reached_blocks(function);
    for (const Block* block : blocks) {
      first[block->label] = next_block();
      add_block(*block, id);
      last[block->label] = next_block() - 1;
    }
    for (const Block* block : blocks) {
      const std::vector<Id> targets = successors(*block);
      for (const Id target : targets) {
        kernel_.edges.push_back({last[block->label], first.at(target), EdgeKind::branch});
      }
      // OpUnreachable counts as a return that no lane takes.
      if (!targets.empty()) continue;
      const bool exits = id == 0 || ends_lane(block->ops.back());
      kernel_.edges.push_back({last[block->label], {}, exits ? EdgeKind::exit : EdgeKind::ret});
    }
  }

  void start_block(FunctionId function, Id label) {
    kernel_.blocks.push_back(
        {next_block(), function, static_cast<InstructionId>(kernel_.instructions.size())});
    origins_.push_back({functions_[function], label});
  }

  void add_block(const Block& block, FunctionId function) {
    const std::size_t first_instruction = kernel_.instructions.size();
    start_block(function, block.label);
    for (const Op& op : block.ops) {
      if (!executes(op)) continue;
      add_instruction(op);
      if (op.code == spv::OpFunctionCall && !calls_import(op)) {
        kernel_.blocks.back().callee = function_id(op.operands[0]);
      } else if (may_end_lane(op) || (ends_lane(op) && &op != &block.ops.back())) {
        // A demoted lane goes on only as a helper, which is not counted.
        kernel_.edges.push_back(
            {next_block() - 1, {}, ends_lane(op) ? EdgeKind::exit : EdgeKind::indirect});
      } else {
        continue;
      }
      kernel_.edges.push_back({next_block() - 1, next_block(), EdgeKind::next});
      start_block(function, block.label);
    }
    // Code that the compiler added at the top of a block serves the line that follows it.
    for (std::size_t i = kernel_.instructions.size(); i > first_instruction + 1; --i) {
      std::vector<SourceLine>& earlier = kernel_.instructions[i - 2].inline_stack;
      if (earlier.empty()) earlier = kernel_.instructions[i - 1].inline_stack;
    }
  }

  bool calls_import(const Op& op) const {
    return op.code == spv::OpFunctionCall &&
           facts_.definitions.function(op.operands[0]).blocks.empty();
  }

  std::string opcode_of(const Op& op, std::string_view text) const {
    if (calls_import(op)) {
      const std::string name = facts_.definitions.name_of(op.operands[0]);
      return name.starts_with("llvm.fmuladd.") ? "fmuladd" : name;
    }
    // "%1 = OpExtInst %float %set fma ...", "%1 = OpFAdd ..." or "OpStore ...".
    const std::size_t word = op.code == spv::OpExtInst ? 5 : op.result != 0 ? 2 : 0;
    return std::string(base::split(text, ' ').at(word));
  }

  void add_instruction(const Op& op) {
    Instruction instruction{.id = static_cast<InstructionId>(kernel_.instructions.size()),
                            .block = next_block() - 1,
                            .address = std::uint64_t{op.offset} * sizeof(std::uint32_t),
                            .text = texts_.at(op.offset)};
    instruction.opcode = opcode_of(op, instruction.text);
    operands_.push_back(classify(op, facts_, instruction));
    for (const Frame& frame : lines_.frames_of(op)) {
      instruction.inline_stack.push_back({file_id(frame.path), frame.line});
    }
    kernel_.instructions.push_back(std::move(instruction));
    ++kernel_.blocks.back().size;
  }

  FileId file_id(const std::string& path) {
    const auto [file, is_new] = files_.emplace(path, static_cast<FileId>(files_.size()));
    if (is_new) {
      const auto carried = lines_.texts().find(path);
      kernel_.files.push_back(
          {path, carried != lines_.texts().end() ? carried->second : read_source_(path),
           base::contains(path, "/lib/clang/") || base::contains(path, "/include/sycl/")});
    }
    return file->second;
  }

  const Module& module_;
  const ModuleFacts facts_;
  const LineTable& lines_;
  const SourceReader& read_source_;
  const std::unordered_map<std::uint32_t, std::string> texts_;
  std::vector<Id> functions_;  // By FunctionId.
  std::map<Id, FunctionId> function_ids_;
  std::map<std::string, FileId> files_;
  Kernel kernel_;
  std::vector<BlockOrigin> origins_;
  std::vector<Operands> operands_;
};

}  // namespace

Decoded decode(const Module& module, const LineTable& lines, const SourceReader& read_source) {
  return Decoder(module, lines, read_source).run();
}

}  // namespace warpglass::isa::spirv
