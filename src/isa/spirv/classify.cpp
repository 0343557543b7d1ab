#include "isa/spirv/classify.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"
#include "isa/spirv/normalize.h"
#include "isa/spirv/shader/addresses.h"

namespace warpglass::isa::spirv {
namespace {

// Opcodes are matched by name, so that the table does not depend on the headers' version.
struct Family {
  OpClass op_class;
  std::uint32_t flops;     // For each element.
  std::string_view names;  // A final * stands for any ending.
};

// The first match counts. FLOPs are additions, multiplications and divisions only: what a
// transcendental function costs is up to the driver.
constexpr std::array kFamilies{
    Family{OpClass::floating, 1,
           "OpFAdd OpFSub OpFMul OpFDiv OpVectorTimesScalar native_divide "
           "half_divide degrees radians Degrees Radians OpMatrixTimesScalar OpOuterProduct"},
    Family{OpClass::floating, 2, "fma mad fmuladd Fma"},
    Family{OpClass::floating, 3, "mix cross FMix Cross"},
    Family{OpClass::floating, 0,
           "OpMatrixTimes* OpVectorTimesMatrix FAbs FSign Floor Ceil Fract Round* Trunc Modf* FMin "
           "FMax FClamp NMin NMax NClamp Step SmoothStep Frexp* Ldexp Reflect Refract FaceForward "
           "Determinant MatrixInverse Interpolate*"},
    Family{OpClass::tensor, 0, "OpCooperativeMatrixMulAdd*"},
    Family{OpClass::floating, 0,
           "OpDot OpFNegate OpFRem OpFMod fabs copysign ceil floor rint round trunc fract modf "
           "fmax* fmin* fclamp fdim fmod remainder remquo maxmag minmag frexp ldexp ilogb logb nan "
           "nextafter sign step smoothstep"},
    Family{OpClass::load, 0, "OpLoad vload*"},
    Family{OpClass::store, 0, "OpStore vstore* OpCopyMemory*"},
    Family{OpClass::atomic, 0, "OpAtomic*"},
    Family{OpClass::load, 0, "OpGroupAsyncCopy OpSubgroupBlockReadINTEL"},
    Family{OpClass::store, 0, "OpSubgroupBlockWriteINTEL"},
    Family{OpClass::image, 0, "OpImage* OpSampledImage OpSubgroupImage*"},
    Family{OpClass::barrier, 0, "OpControlBarrier* OpMemoryBarrier OpGroupWaitEvents"},
    Family{OpClass::warp, 0, "OpGroup* OpSubgroup* OpDPd* OpFwidth*"},
    Family{OpClass::control, 0,
           "OpBranch* OpSwitch OpReturn* OpFunctionCall OpUnreachable OpKill OpTerminate* "
           "OpDemote* OpIgnoreIntersection* OpEmitMeshTasks* OpTraceRay* OpExecuteCallable* "
           "OpReportIntersection*"},
    Family{OpClass::convert, 0,
           "OpConvert* OpUConvert OpSConvert OpFConvert OpSatConvert* "
           "OpQuantizeToF16 Pack* Unpack*"},
    Family{OpClass::move, 0,
           "OpBitcast OpCopyObject OpComposite* OpVector* OpPtrCastToGeneric "
           "OpGenericCastToPtr* shuffle* OpCopyLogical OpTranspose"},
    Family{OpClass::compare, 0,
           "OpSelect select OpIEqual OpINotEqual OpUGreater* OpSGreater* OpULess* OpSLess* OpFOrd* "
           "OpFUnord* OpLogical* OpAny OpAll OpIs* OpSignBitSet OpOrdered OpUnordered "
           "OpLessOrGreater OpPtrEqual OpPtrNotEqual"},
    Family{OpClass::integer, 0,
           "OpIAdd* OpISub* OpIMul OpUDiv OpSDiv OpUMod OpSMod OpSRem OpSNegate OpUMulExtended "
           "OpSMulExtended OpShift* OpBit* OpNot OpAccessChain OpInBounds* OpPtrAccessChain "
           "OpPtrDiff OpSDot* OpUDot* OpSUDot* s_* u_* clz ctz popcount rotate bitselect SAbs "
           "SSign UMin SMin UMax SMax UClamp SClamp Find*"},
    Family{OpClass::special, 0,
           "acos* asin* atan* cbrt cos* sin* tan* erf* exp* log* pow* rootn rsqrt sqrt hypot "
           "lgamma* tgamma native_* half_* fast_* length distance normalize Sin* Cos* Tan* Asin* "
           "Acos* Atan* Pow Exp* Log* Sqrt InverseSqrt Length Distance Normalize"},
};

const Family* family_of(std::string_view opcode) {
  static const auto patterns = [] {
    std::vector<std::pair<std::string_view, const Family*>> all;
    for (const Family& family : kFamilies) {
      for (const auto name : base::split(family.names, ' ')) all.emplace_back(name, &family);
    }
    return all;
  }();
  for (const auto& [name, family] : patterns) {
    if (name.ends_with('*') ? opcode.starts_with(name.substr(0, name.size() - 1))
                            : opcode == name) {
      return family;
    }
  }
  return nullptr;
}

class Classifier {
 public:
  Classifier(const Op& op, const ModuleFacts& facts, Instruction& instruction)
      : op_(op),
        module_(facts.module),
        definitions_(facts.definitions),
        layout_(facts.layout),
        intact_arguments_(facts.intact_arguments),
        is_shader_(module_.is_shader()),
        instruction_(instruction) {}

  Operands run() && {
    const std::string& opcode = instruction_.opcode;
    const bool imported = op_.code == spv::OpFunctionCall && opcode != "OpFunctionCall";
    const Family* family = imported && opcode != "fmuladd" ? nullptr : family_of(opcode);
    if (family != nullptr) instruction_.op_class = family->op_class;
    set_type(data_type());
    if (family != nullptr) instruction_.flops = family->flops * instruction_.width;
    if (op_.code == spv::OpExtInst) {
      describe_library_call();
    } else if (opcode.starts_with("OpMatrixTimes") || op_.code == spv::OpVectorTimesMatrix) {
      describe_product();
    } else if (!imported) {
      describe_core_op();
    }
    // The value of a call to the kernel's own code is that of an instruction in there.
    if (opcode != "OpFunctionCall") set_value(stored_value().value_or(op_.result));
    return std::move(operands_);
  }

 private:
  // Operands as OpenCL C has them: without the instruction set and the number in it.
  Id argument(std::size_t i) const {
    return op_.operands.at(op_.code == spv::OpExtInst ? i + 2 : i);
  }
  Id type_of(Id value) const { return definitions_[value].type; }
  Id pointee(Id pointer) const { return definitions_.type_of(pointer).operands.at(1); }

  std::optional<Id> stored_value() const {
    const std::string& opcode = instruction_.opcode;
    if (op_.code == spv::OpStore || op_.code == spv::OpSubgroupBlockWriteINTEL) return argument(1);
    if (op_.code == spv::OpImageWrite) return argument(2);
    if (op_.code == spv::OpAtomicStore) return argument(3);
    if (op_.code == spv::OpExtInst && opcode.starts_with("vstore")) return argument(0);
    return std::nullopt;
  }

  // The type that the instruction works on, which is not always its result's.
  Id data_type() const {
    if (const std::optional<Id> stored = stored_value()) return type_of(*stored);
    if (instruction_.op_class == OpClass::atomic) return pointee(argument(0));
    const bool compares = instruction_.op_class == OpClass::compare && op_.code != spv::OpSelect &&
                          !op_.operands.empty();
    if (compares || op_.code == spv::OpDot || is_geometric_length()) return type_of(argument(0));
    return op_.type;
  }

  // GLSL's set spells OpenCL's names with a capital.
  bool is_named(std::string_view ending) const {
    return instruction_.opcode.ends_with(ending.substr(1));
  }

  bool is_geometric_length() const {
    return op_.code == spv::OpExtInst && (is_named("length") || is_named("distance"));
  }

  bool is_address(const Op& pointer_type) const {
    return !is_shader_ || pointer_type.operands[0] == spv::StorageClassPhysicalStorageBuffer;
  }

  ValueShape shape_of(const Op& type) const {
    switch (type.code) {
      case spv::OpTypeVector:
        return {shape_of(definitions_[type.operands[0]]).type, type.operands[1]};
      case spv::OpTypeMatrix: {
        const ValueShape column = shape_of(definitions_[type.operands[0]]);
        return {column.type, column.width * type.operands[1]};
      }
      case spv::OpTypeBool:
        return {DataType::boolean};
      case spv::OpTypeInt:
        return {integer_type(type.operands[0])};
      case spv::OpTypePointer:
        return {integer_type(is_address(type) ? module_.address_bits() : 32)};
      case spv::OpTypeFloat:
        if (type.operands[0] == 64) return {DataType::f64};
        return {type.operands[0] == 32 ? DataType::f32 : DataType::f16};
      default:
        return {DataType::none};
    }
  }

  void set_type(Id id) {
    if (id == 0) return;
    const ValueShape shape = shape_of(definitions_[id]);
    instruction_.type = shape.type;
    instruction_.width = shape.width;
  }

  void set_value(Id value) {
    if (value == 0) return;
    const Op& type = definitions_.type_of(value);
    const ValueShape shape = shape_of(type);
    // Built-in variables have no place in memory.
    const bool points_to_input =
        type.code == spv::OpTypePointer && type.operands[0] == spv::StorageClassInput;
    if (shape.type == DataType::none || points_to_input) return;
    // A shader may be able to load small numbers, but to do nothing else with them.
    const bool is_small = shape.type != DataType::boolean && shape.element_bytes() < 4;
    if (is_shader_ && (is_small || type.code == spv::OpTypeMatrix ||
                       (type.code == spv::OpTypePointer && !is_address(type))))
      return;
    instruction_.value = shape;
    operands_.value = value;
  }

  static DataType integer_type(std::uint32_t bits) {
    if (bits <= 16) return bits <= 8 ? DataType::i8 : DataType::i16;
    return bits <= 32 ? DataType::i32 : DataType::i64;
  }

  // The bytes that a load or store moves, so without a vector's padding.
  std::uint64_t bytes_of(Id id) const {
    const bool is_vector = definitions_[id].code == spv::OpTypeVector;
    return is_shader_ || is_vector ? layout_.data_bytes_of(id) : layout_.size_of(id);
  }

  MemorySpace space_of(Id pointer) const {
    if (is_shader_)
      return space_in_shader(definitions_, pointer).value_or(MemorySpace::lane_private);
    switch (definitions_.type_of(pointer).operands.at(0)) {
      case spv::StorageClassWorkgroup:
        return MemorySpace::shared;
      case spv::StorageClassUniformConstant:
        return MemorySpace::constant;
      case spv::StorageClassFunction:
      case spv::StorageClassPrivate:
        return MemorySpace::lane_private;
      case spv::StorageClassGeneric:
        return origin_of(pointer);
      default:
        return MemorySpace::global;
    }
  }

  // A generic pointer that was plainly made from a named space still points there. One from the
  // host, as a SYCL lambda captures it, can only be global.
  MemorySpace origin_of(Id pointer) const {
    const Id root = definitions_.root_of(pointer);
    if (root != pointer) return space_of(root);
    const Op& op = definitions_[pointer];
    const Op& source = op.code == spv::OpConvertUToPtr ? definitions_[op.operands[0]] : op;
    const bool is_from_host = source.code == spv::OpLoad &&
                              intact_arguments_.contains(definitions_.root_of(source.operands[0]));
    return is_from_host ? MemorySpace::global : MemorySpace::generic;
  }

  void access(AccessKind kind, Id pointer, std::optional<std::uint64_t> bytes) {
    MemoryAccess& added = instruction_.accesses.emplace_back(MemoryAccess{kind, space_of(pointer)});
    // These take one pointer for many lanes.
    added.has_address =
        op_.code != spv::OpGroupAsyncCopy && !instruction_.opcode.starts_with("OpSubgroup");
    if (is_shader_) added.has_address = has_address_in_shader(definitions_, pointer);
    operands_.addresses.push_back({pointer});
    if (bytes && *bytes <= std::numeric_limits<std::uint32_t>::max()) added.bytes = *bytes;
  }

  void copy(Id to, Id from, std::optional<std::uint64_t> bytes) {
    access(AccessKind::load, from, bytes);
    access(AccessKind::store, to, bytes);
  }

  bool is_no_memory(Id pointer) const {
    if (is_shader_) return !space_in_shader(definitions_, pointer);
    if (definitions_.type_of(pointer).operands.at(0) == spv::StorageClassInput) return true;
    // DPC++ declares the built-in variables as global ones.
    const Id root = definitions_.root_of(pointer);
    return definitions_[root].code == spv::OpVariable &&
           definitions_.decoration(root, spv::DecorationBuiltIn) != nullptr;
  }

  // Each element of the result is a dot product, but for a matrix times a scalar.
  void describe_product() {
    if (op_.code == spv::OpMatrixTimesScalar) return;
    const std::uint32_t terms = definitions_.type_of(argument(0)).operands.at(1);
    instruction_.flops = (2 * terms - 1) * instruction_.width;
  }

  void describe_core_op() {
    const std::string& opcode = instruction_.opcode;
    const auto kind = instruction_.is_load() ? AccessKind::load : AccessKind::store;
    if ((op_.code == spv::OpLoad || op_.code == spv::OpStore) && is_no_memory(argument(0))) {
      instruction_.op_class = OpClass::move;
    } else if (op_.code == spv::OpCopyMemory) {
      copy(argument(0), argument(1), layout_.size_of(pointee(argument(0))));
    } else if (op_.code == spv::OpCopyMemorySized) {
      copy(argument(0), argument(1), layout_.constant(argument(2)));
    } else if (op_.code == spv::OpGroupAsyncCopy) {
      // The group shares the copy, so no size belongs to one lane.
      copy(argument(1), argument(2), std::nullopt);
    } else if (instruction_.is_load() || instruction_.is_store()) {
      access(kind, argument(0), bytes_of(data_type()));
    } else if (instruction_.op_class == OpClass::atomic) {
      access(AccessKind::atomic, argument(0), bytes_of(data_type()));
    } else if (op_.code == spv::OpDot) {
      instruction_.flops = 2 * instruction_.width - 1;
    } else if (instruction_.op_class == OpClass::tensor) {
      instruction_.flops_are_known = false;
    } else if (op_.code == spv::OpImageWrite || op_.code == spv::OpImageRead ||
               op_.code == spv::OpImageFetch || opcode.starts_with("OpImageSample") ||
               opcode.ends_with("Gather")) {
      // The size of a texel depends on the image that is bound.
      instruction_.accesses.push_back(
          {op_.code == spv::OpImageWrite ? AccessKind::store : AccessKind::load,
           MemorySpace::image});
      operands_.addresses.emplace_back();
    }
  }

  void describe_library_call() {
    const std::string& opcode = instruction_.opcode;
    const std::uint32_t width = instruction_.width;
    if (instruction_.is_load() || instruction_.is_store()) {
      const Id pointer = argument(instruction_.is_load() ? 1 : 2);
      access(instruction_.is_load() ? AccessKind::load : AccessKind::store, pointer,
             bytes_of(pointee(pointer)) * width);
      const bool aligned = opcode.starts_with("vloada") || opcode.starts_with("vstorea");
      operands_.addresses[0].index = argument(instruction_.is_load() ? 0 : 1);
      operands_.addresses[0].stride =
          bytes_of(pointee(pointer)) * (aligned && width == 3 ? 4 : width);
    } else if (opcode == "sincos" || opcode == "fract" || opcode == "modf" || opcode == "frexp" ||
               opcode == "remquo" || opcode == "lgamma_r") {
      access(AccessKind::store, op_.operands.back(), bytes_of(pointee(op_.operands.back())));
    } else if (opcode == "cross" || opcode == "Cross") {
      instruction_.flops = 9;
    } else if (is_geometric_length()) {
      instruction_.flops = (is_named("distance") ? 3 : 2) * width - 1;
    } else if (is_named("normalize")) {
      instruction_.flops = 3 * width - 1;
    }
  }

  const Op& op_;
  const Module& module_;
  const Definitions& definitions_;
  const TypeLayout& layout_;
  const std::set<Id>& intact_arguments_;
  bool is_shader_;
  Instruction& instruction_;
  Operands operands_;
};

}  // namespace

bool executes(const Op& op) {
  constexpr std::array kDeclarations{spv::OpNop,       spv::OpUndef,         spv::OpVariable,
                                     spv::OpPhi,       spv::OpLifetimeStart, spv::OpLifetimeStop,
                                     spv::OpLoopMerge, spv::OpSelectionMerge};
  return std::find(kDeclarations.begin(), kDeclarations.end(), op.code) == kDeclarations.end();
}

ModuleFacts::ModuleFacts(const Module& whole)
    : module(whole), definitions(whole), layout(whole, definitions) {
  const Function& entry = definitions.function(entry_function(module));
  for (const Op& parameter : entry.parameters) {
    const Op& type = definitions[parameter.type];
    if (type.code == spv::OpTypePointer && type.operands[0] == spv::StorageClassFunction)
      intact_arguments.insert(parameter.result);
  }
  for_each_op(entry, [&](const Op& op) {
    if (op.code == spv::OpLoad) return;
    for (const Id used : op.uses) {
      const Id root = definitions.root_of(used);
      if (definitions.root_of(op.result) != root) intact_arguments.erase(root);
    }
  });
}

Operands classify(const Op& op, const ModuleFacts& facts, Instruction& instruction) {
  return Classifier(op, facts, instruction).run();
}

}  // namespace warpglass::isa::spirv
