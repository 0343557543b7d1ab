#include "isa/spirv/binary.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "isa/limits.h"

namespace warpglass::isa::spirv {
namespace {

constexpr std::size_t kHeaderWords = 5;
// The driver decides which capabilities it takes; we check only that the module is well formed.
constexpr spv_target_env kEnvironment = SPV_ENV_UNIVERSAL_1_6;

base::Error damaged(const std::string& why) {
  return base::Error("the SPIR-V module cannot be read: " + why);
}

std::string to_bytes(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

std::uint32_t first_word(spv::Op code, std::size_t size) {
  if (size > UINT16_MAX) {
    throw base::Error("its twin needs a longer instruction than SPIR-V allows",
                      "unroll and inline less, or choose a tool with fewer probes");
  }
  return static_cast<std::uint32_t>(size) << spv::WordCountShift | code;
}

bool is_debug(const RawOp& op, std::set<Id>& debug_sets) {
  switch (op.code) {
    case spv::OpExtInstImport: {
      const std::string name = string_at(op.words, 1);
      const bool debug = name.starts_with("NonSemantic.") || name == "SPIRV.debug" ||
                         base::contains(name, "DebugInfo");
      if (debug) debug_sets.insert(op.words[0]);
      return debug;
    }
    case spv::OpExtInst:
      return op.words.size() > 2 && debug_sets.contains(op.words[2]);
    case spv::OpExtension:
      return string_at(op.words, 0) == "SPV_KHR_non_semantic_info";
    case spv::OpLine:
    case spv::OpNoLine:
    case spv::OpString:
    case spv::OpSourceContinued:
    case spv::OpSourceExtension:
    case spv::OpModuleProcessed:
      return true;
    default:
      return false;
  }
}

bool is_id(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_TYPE_ID ||
         type == SPV_OPERAND_TYPE_SCOPE_ID || type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

spv_result_t append_parsed(void* ops, const spv_parsed_instruction_t* parsed) {
  Op op{static_cast<spv::Op>(parsed->opcode), parsed->type_id, parsed->result_id};
  const std::size_t first = 1 + (op.type != 0 ? 1 : 0) + (op.result != 0 ? 1 : 0);
  op.operands.assign(parsed->words + first, parsed->words + parsed->num_words);
  for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
    if (is_id(operand.type)) op.uses.push_back(parsed->words[operand.offset]);
  }
  static_cast<std::vector<Op>*>(ops)->push_back(std::move(op));
  return SPV_SUCCESS;
}

std::vector<Op> parse_ops(const Words& binary) {
  Words kept(binary.begin(), binary.begin() + kHeaderWords);
  Words offsets;
  std::set<Id> debug_sets;
  for (RawOp op : split_ops(binary)) {
    if (is_debug(op, debug_sets)) continue;
    // Drivers read the language and its version; the file and its text are debug information.
    if (op.code == spv::OpSource && op.words.size() > 2) op.words = op.words.first(2);
    kept.push_back(first_word(op.code, op.words.size() + 1));
    kept.insert(kept.end(), op.words.begin(), op.words.end());
    offsets.push_back(op.offset);
  }
  std::vector<Op> ops;
  const spvtools::Context context(kEnvironment);
  spv_diagnostic diagnostic = nullptr;
  if (spvBinaryParse(context.CContext(), &ops, kept.data(), kept.size(), nullptr, append_parsed,
                     &diagnostic) != SPV_SUCCESS) {
    const std::string why = diagnostic != nullptr ? diagnostic->error : "it is malformed";
    spvDiagnosticDestroy(diagnostic);
    throw damaged(why);
  }
  for (std::size_t i = 0; i < ops.size(); ++i) ops[i].offset = offsets[i];
  return ops;
}

std::vector<Op>& section_of(spv::Op code, Module& module) {
  switch (code) {
    case spv::OpCapability:
    case spv::OpExtension:
    case spv::OpExtInstImport:
    case spv::OpMemoryModel:
      return module.preamble;
    case spv::OpEntryPoint:
      return module.entry_points;
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
      return module.execution_modes;
    case spv::OpSource:
    case spv::OpName:
    case spv::OpMemberName:
      return module.names;
    case spv::OpDecorate:
    case spv::OpDecorateId:
    case spv::OpDecorateString:
    case spv::OpMemberDecorate:
    case spv::OpMemberDecorateString:
    case spv::OpDecorationGroup:
    case spv::OpGroupDecorate:
    case spv::OpGroupMemberDecorate:
      return module.decorations;
    default:
      return module.globals;
  }
}

void add_to_function(Op op, Function& function) {
  if (op.code == spv::OpFunctionParameter) {
    function.parameters.push_back(std::move(op));
  } else if (op.code == spv::OpLabel) {
    function.blocks.push_back({op.result});
  } else if (function.blocks.empty()) {
    throw damaged("an instruction lies outside any block");
  } else {
    function.blocks.back().ops.push_back(std::move(op));
  }
}

void append(Words& binary, const Op& op) {
  const std::size_t start = binary.size();
  binary.push_back(0);
  if (op.type != 0) binary.push_back(op.type);
  if (op.result != 0) binary.push_back(op.result);
  binary.insert(binary.end(), op.operands.begin(), op.operands.end());
  binary[start] = first_word(op.code, binary.size() - start);
}

}  // namespace

Words to_words(std::string_view bytes) {
  kSpirvLimit.check(bytes.size());
  Words words(bytes.size() / sizeof(std::uint32_t));
  if (words.size() < kHeaderWords || bytes.size() % sizeof words[0] != 0) {
    throw damaged("it is cut short");
  }
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == __builtin_bswap32(spv::MagicNumber)) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  }
  if (words[0] != spv::MagicNumber) throw damaged("it does not start with SPIR-V's magic number");
  return words;
}

std::vector<RawOp> split_ops(const Words& binary) {
  std::vector<RawOp> ops;
  for (std::size_t at = kHeaderWords; at < binary.size();) {
    const std::size_t size = binary[at] >> spv::WordCountShift;
    if (size == 0 || size > binary.size() - at) throw damaged("it is cut short");
    ops.push_back({static_cast<spv::Op>(binary[at] & spv::OpCodeMask),
                   std::span(binary).subspan(at + 1, size - 1), static_cast<std::uint32_t>(at)});
    at += size;
  }
  return ops;
}

Module parse(const Words& binary) {
  Module module{.version = binary[1], .generator = binary[2], .bound = binary[3]};
  bool in_function = false;
  for (Op& op : parse_ops(binary)) {
    if (op.code == spv::OpFunction) {
      module.functions.push_back({std::move(op)});
      in_function = true;
    } else if (op.code == spv::OpFunctionEnd) {
      in_function = false;
    } else if (in_function) {
      add_to_function(std::move(op), module.functions.back());
    } else {
      section_of(op.code, module).push_back(std::move(op));
    }
  }
  for (const Function& function : module.functions) {
    for (const Block& block : function.blocks) {
      if (block.ops.empty()) throw damaged("a block is empty");
    }
  }
  return module;
}

std::string serialize(const Module& module) {
  Words binary{spv::MagicNumber, module.version, module.generator, module.bound, 0};
  for (const std::vector<Op>* section :
       {&module.preamble, &module.entry_points, &module.execution_modes, &module.names,
        &module.decorations, &module.globals}) {
    for (const Op& op : *section) append(binary, op);
  }
  for (const Function& function : module.functions) {
    append(binary, function.head);
    for (const Op& parameter : function.parameters) append(binary, parameter);
    for (const Block& block : function.blocks) {
      append(binary, {spv::OpLabel, 0, block.label});
      for (const Op& op : block.ops) append(binary, op);
    }
    append(binary, {spv::OpFunctionEnd});
  }
  return to_bytes(binary);
}

std::string find_fault(std::string_view bytes) {
  std::string fault;
  spvtools::SpirvTools tools(kEnvironment);
  tools.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR && fault.empty()) fault = base::trim(message);
      });
  if (tools.Validate(to_words(bytes))) return {};
  std::replace(fault.begin(), fault.end(), '\n', ' ');
  return fault.empty() ? "it is malformed" : fault;
}

void validate(std::string_view bytes, const std::string& what) {
  const std::string fault = find_fault(bytes);
  if (!fault.empty()) throw base::Error(what + " is not valid SPIR-V: " + fault);
}

std::string disassemble(std::string_view bytes) {
  std::string text;
  if (!spvtools::SpirvTools(kEnvironment).Disassemble(to_words(bytes), &text)) {
    throw damaged("it is malformed");
  }
  return text;
}

std::string specialize(std::string_view bytes,
                       std::span<const wire::SpecializationConstant> constants) {
  Words binary = to_words(bytes);
  std::map<Id, std::string> values;
  for (const RawOp& op : split_ops(binary)) {
    if (op.code == spv::OpDecorate && op.words.size() == 3 &&
        op.words[1] == spv::DecorationSpecId) {
      for (const wire::SpecializationConstant& constant : constants) {
        if (constant.id == op.words[2]) values[op.words[0]] = constant.value;
      }
    }
    if (op.words.size() < 2 || !values.contains(op.words[1])) continue;
    std::string value = values[op.words[1]];
    if (op.code == spv::OpSpecConstant) {
      value.resize(op.words.subspan(2).size_bytes());
      std::memcpy(binary.data() + op.offset + 3, value.data(), value.size());
    } else if (op.code == spv::OpSpecConstantTrue || op.code == spv::OpSpecConstantFalse) {
      const bool set = value.find_first_not_of('\0') != std::string::npos;
      binary[op.offset] =
          first_word(set ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse, op.words.size() + 1);
    }
  }
  return to_bytes(binary);
}

}  // namespace warpglass::isa::spirv
