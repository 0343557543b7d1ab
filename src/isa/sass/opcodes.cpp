#include "isa/sass/opcodes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

#include "base/text.h"

namespace warpglass::sass {
namespace {

using enum DataType;

struct Family {
  OpClass op_class;
  DataType type;
  std::uint32_t flops;  // For each element.
  std::string_view opcodes;
};

constexpr std::array kFamilies = std::to_array<Family>({
    {OpClass::floating, f32, 2, "FFMA FFMA2 FFMA32I UFFMA"},
    {OpClass::floating, f32, 1, "FADD FADD2 FADD32I FMUL FMUL2 FMUL32I FSWZADD UFADD UFMUL"},
    {OpClass::floating, f32, 0, "FMNMX FMNMX3 FCHK UFMNMX"},
    {OpClass::floating, f64, 2, "DFMA"},
    {OpClass::floating, f64, 1, "DADD DMUL"},
    {OpClass::floating, f16, 2, "HFMA2 HFMA2_32I"},
    {OpClass::floating, f16, 1, "HADD2 HADD2_32I HMUL2 HMUL2_32I"},
    {OpClass::floating, f16, 0, "HMNMX2 VHMNMX"},
    {OpClass::floating, f32, 2, "FHFMA"},
    {OpClass::floating, f32, 1, "FHADD"},
    {OpClass::special, f32, 0, "MUFU"},
    {OpClass::tensor, f16, 0, "HMMA HGMMA UTCHMMA"},
    {OpClass::tensor, f8, 0, "QMMA QGMMA UTCQMMA"},
    {OpClass::tensor, f4, 0, "OMMA UTCOMMA"},
    {OpClass::tensor, f64, 0, "DMMA"},
    {OpClass::tensor, i8, 0, "IMMA IGMMA UTCIMMA"},
    {OpClass::tensor, boolean, 0, "BMMA BGMMA"},
    {OpClass::integer, i32, 0,
     "BMSK BREV FLO IABS IADD IADD3 IDP IMAD IMNMX IMUL LEA LOP LOP3 POPC SGXT SHF SHL SHR "
     "VABSDIFF VABSDIFF4 VIADD VIADDMNMX VIMNMX VIMNMX3 UBMSK UBREV UCLEA UFLO UIADD3 UIMAD ULEA "
     "ULOP ULOP3 UPOPC USGXT USHF USHL USHR UIABS UIMNMX UVIADD UVIMNMX"},
    {OpClass::compare, f32, 0, "FSEL FSET FSETP UFSEL UFSET UFSETP"},
    {OpClass::compare, f64, 0, "DSETP"},
    {OpClass::compare, f16, 0, "HSET2 HSETP2"},
    {OpClass::compare, i32, 0, "ISETP SEL UISETP USEL"},
    {OpClass::compare, boolean, 0, "PLOP3 PSETP UPLOP3 UPSETP QSPC"},
    {OpClass::convert, none, 0,
     "F2F F2FP F2I F2IP FRND I2F I2FP I2I I2IP UF2F UF2FP UF2I UF2IP UFRND UI2F UI2FP UI2I UI2IP"},
    {OpClass::move, none, 0,
     "CS2R LDC LEPC MOV MOVM P2R PRMT R2P R2UR S2R S2UR ULDC UMOV UP2UR UPRMT UR2UP CS2UR LDCU "
     "LDTM STTM UTCCP UTCSHIFT"},
    {OpClass::warp, none, 0, "CREDUX ELECT MATCH REDUX SHFL VOTE VOTEU"},
    {OpClass::barrier, none, 0,
     "B2R BAR BMOV BREAK BSSY BSYNC CCTL CGAERRBAR DEPBAR ENDCOLLECTIVE ERRBAR FENCE LDGDEPBAR "
     "MEMBAR WARPSYNC ACQBULK ARRIVES PREEXIT SYNCS UCGABAR_ARV UCGABAR_WAIT UTCBAR UTMACMDFLUSH "
     "WARPGROUP"},
    {OpClass::control, none, 0, "BPT BRA BRX BRXU CALL EXIT NANOSLEEP RET YIELD"},
    {OpClass::image, none, 0, "TXQ TMML"},
});

struct MemoryFamily {
  AccessKind kind;
  MemorySpace space;
  std::string_view opcodes;
};

constexpr std::array kMemoryFamilies = std::to_array<MemoryFamily>({
    {AccessKind::load, MemorySpace::global, "LDG LDGMC LDGSTS"},
    {AccessKind::store, MemorySpace::global, "STG"},
    {AccessKind::atomic, MemorySpace::global, "ATOMG RED REDG"},
    {AccessKind::load, MemorySpace::shared, "LDS LDSM"},
    {AccessKind::store, MemorySpace::shared, "STAS STS STSM"},
    {AccessKind::atomic, MemorySpace::shared, "ATOMS REDAS"},
    {AccessKind::load, MemorySpace::lane_private, "LDL"},
    {AccessKind::store, MemorySpace::lane_private, "STL"},
    {AccessKind::load, MemorySpace::generic, "LD"},
    {AccessKind::store, MemorySpace::generic, "ST"},
    {AccessKind::atomic, MemorySpace::generic, "ATOM"},
    {AccessKind::load, MemorySpace::image, "TEX TLD TLD4 TXD SULD"},
    {AccessKind::store, MemorySpace::image, "SUST"},
    {AccessKind::atomic, MemorySpace::image, "SUATOM SURED"},
});

template <const auto& kTable>
auto family_of(std::string_view opcode) {
  using Row = decltype(kTable.data());
  static const auto index = [] {
    std::unordered_map<std::string_view, Row> rows;
    for (const auto& row : kTable) {
      for (const std::string_view name : base::split(row.opcodes, ' ')) rows[name] = &row;
    }
    return rows;
  }();
  const auto found = index.find(opcode);
  return found == index.end() ? nullptr : found->second;
}

struct Size {
  std::string_view modifier;
  DataType type;
  std::uint32_t width;
  std::uint32_t bytes;
};

constexpr std::array kSizes = std::to_array<Size>({
    {"U8", i8, 1, 1},       {"S8", i8, 1, 1},       {"U16", i16, 1, 2},      {"S16", i16, 1, 2},
    {"64", i32, 2, 8},      {"U64", i64, 1, 8},     {"S64", i64, 1, 8},      {"128", i32, 4, 16},
    {"256", i32, 8, 32},    {"F32", f32, 1, 4},     {"F64", f64, 1, 8},      {"F32x2", f32, 2, 8},
    {"F32x4", f32, 4, 16},  {"F16x2", f16, 2, 4},   {"F16x4", f16, 4, 8},    {"F16x8", f16, 8, 16},
    {"BF16x2", bf16, 2, 4}, {"BF16x4", bf16, 4, 8}, {"BF16x8", bf16, 8, 16}, {"2", i32, 2, 8},
    {"4", i32, 4, 16},  // The matrices of LDSM and STSM.
});

Size size_of(const Statement& statement) {
  for (const Size& size : kSizes) {
    if (statement.has(size.modifier)) return size;
  }
  return {"", i32, 1, 4};
}

OpClass class_of(AccessKind kind) {
  if (kind == AccessKind::atomic) return OpClass::atomic;
  return kind == AccessKind::load ? OpClass::load : OpClass::store;
}

void describe_access(const Statement& statement, const MemoryFamily& family,
                     Instruction& instruction) {
  if (family.space == MemorySpace::image) {
    instruction.op_class = OpClass::image;
    instruction.accesses.push_back({family.kind, family.space, std::nullopt});
    return;
  }
  const Size size = size_of(statement);
  instruction.op_class = class_of(family.kind);
  instruction.type = size.type;
  instruction.width = size.width;
  // A predicate after the address, or .ZFILL, turns some lanes' reads into zeros.
  const bool may_fill = family.kind == AccessKind::load &&
                        (statement.has("ZFILL") || !statement.operands.back().ends_with(']'));
  instruction.accesses.push_back(
      {family.kind, family.space, may_fill ? std::nullopt : std::optional(size.bytes)});
  if (statement.opcode == "LDGSTS") {
    instruction.accesses.push_back({AccessKind::store, MemorySpace::shared, size.bytes});
  }
}

// Bank 3 holds the program's __constant__ data; the others hold arguments and the compiler's own.
void describe_constant_read(const Statement& statement, Instruction& instruction) {
  if (!base::contains(statement.text, "c[0x3]")) return;
  const bool loads = statement.opcode.ends_with("LDC") || statement.opcode == "LDCU";
  if (loads) instruction.op_class = OpClass::load;
  const std::uint32_t operand_bytes = instruction.type == f64 ? 8 : 4;
  instruction.accesses.push_back(
      {AccessKind::load, MemorySpace::constant, loads ? size_of(statement).bytes : operand_bytes});
}

void describe_half_precision(const Statement& statement, Instruction& instruction) {
  const std::vector<std::string>& operands = statement.operands;
  const bool makes_constant = statement.opcode == "HFMA2" && operands.size() > 2 &&
                              operands[1] == "-RZ" && operands[2] == "RZ";
  if (makes_constant || (statement.opcode == "HADD2" && statement.has("F32"))) {
    instruction.op_class = makes_constant ? OpClass::move : OpClass::convert;
    instruction.type = none;
    instruction.flops = 0;
    return;
  }
  if (statement.has("BF16_V2")) instruction.type = bf16;
  // Scalar arithmetic copies one half of each operand into both.
  const bool scalar = std::all_of(operands.begin() + 1, operands.end(), [](const auto& operand) {
    return !base::contains(operand, "R") || base::contains(operand, "RZ") ||
           base::contains(operand, "H0_H0") || base::contains(operand, "H1_H1");
  });
  instruction.width = scalar ? 1 : 2;
  instruction.flops *= instruction.width;
}

// M * N * K, from a modifier such as 64x128x16. Where the three run together, as in 16816, N is 8.
std::optional<std::uint32_t> products_of(const std::string& shape) {
  if (shape.size() < 3 || shape.find_first_not_of("0123456789x") != std::string::npos) return {};
  std::vector<std::string_view> sizes = base::split(shape, 'x');
  if (sizes.size() == 1) {
    const std::size_t n = shape.starts_with("168") ? 2 : 1;
    sizes = {sizes[0].substr(0, n), sizes[0].substr(n, 1), sizes[0].substr(n + 1)};
  }
  std::uint32_t products = 1;
  for (const std::string_view size : sizes) {
    std::uint32_t number = 0;
    std::from_chars(size.data(), size.data() + size.size(), number);
    products *= number;
  }
  return products;
}

void describe_matrix(const Statement& statement, Instruction& instruction) {
  if (statement.has("BF16")) instruction.type = bf16;
  if (statement.has("TF32")) instruction.type = tf32;
  if (instruction.type == i8 || instruction.type == boolean) return;
  // tcgen05 takes its shape from a descriptor that is made at run time.
  instruction.flops_are_known = !statement.opcode.starts_with("UTC");
  const std::uint32_t lanes = statement.opcode.ends_with("GMMA") ? 128 : 32;
  for (const std::string& modifier : statement.modifiers) {
    if (const auto products = products_of(modifier)) instruction.flops = 2 * *products / lanes;
  }
  // sm_75 has four such products under way at once, in four steps for FP32 and two for FP16.
  if (statement.opcode == "HMMA" && statement.has("884")) {
    instruction.flops *= statement.has("F32") ? 1 : 2;
  }
}

// The tensor memory accelerator copies as much as a descriptor or a register says.
void describe_bulk_copy(const Statement& statement, Instruction& instruction) {
  const bool plain = statement.opcode.starts_with("UBLK") && statement.modifiers.size() >= 2;
  const auto space = [&](std::size_t modifier, bool is_global) {
    if (plain) is_global = statement.modifiers[modifier] == "G";
    return is_global ? MemorySpace::global : MemorySpace::shared;
  };
  const bool loads = statement.opcode == "UTMALDG";
  const MemorySpace from = space(1, loads);
  const AccessKind kind = statement.opcode.ends_with("RED") || statement.opcode == "UTMAREDG"
                              ? AccessKind::atomic
                              : AccessKind::store;
  instruction.op_class = from == MemorySpace::global ? OpClass::load : class_of(kind);
  instruction.accesses = {{AccessKind::load, from, std::nullopt},
                          {kind, space(0, !loads), std::nullopt}};
}

bool is_bulk_copy(std::string_view opcode) {
  constexpr std::array kOpcodes = {"UBLKCP", "UBLKRED", "UTMALDG", "UTMAREDG", "UTMASTG"};
  return std::find(kOpcodes.begin(), kOpcodes.end(), opcode) != kOpcodes.end();
}

// A shift that is marked so works on one half.
bool has_64_bit_operands(const Statement& statement) {
  if (statement.opcode.ends_with("SHF")) return false;
  return statement.has("WIDE") || statement.has("64") || statement.has("S64") ||
         statement.has("U64");
}

}  // namespace

Instruction describe(const Statement& statement) {
  Instruction instruction;
  instruction.opcode = statement.opcode;
  instruction.text = statement.text;
  instruction.inline_stack = statement.inline_stack;
  if (const Family* family = family_of<kFamilies>(statement.opcode)) {
    instruction.op_class = family->op_class;
    instruction.type = family->type;
    instruction.flops = family->flops;
  }
  if (statement.operands.empty()) return instruction;

  if (const MemoryFamily* family = family_of<kMemoryFamilies>(statement.opcode)) {
    describe_access(statement, *family, instruction);
  } else if (is_bulk_copy(statement.opcode)) {
    describe_bulk_copy(statement, instruction);
  } else if (instruction.op_class == OpClass::tensor) {
    describe_matrix(statement, instruction);
  } else if (instruction.type == f16) {
    describe_half_precision(statement, instruction);
  } else if (statement.opcode == "IMAD" && statement.has("MOV")) {
    instruction.op_class = OpClass::move;
    instruction.type = none;
  } else if (instruction.type == f32 && statement.opcode.ends_with('2')) {
    instruction.width = 2;
    instruction.flops *= 2;
  } else if (instruction.type == i32 && has_64_bit_operands(statement)) {
    instruction.type = i64;
  } else if (statement.has("RCP64H") || statement.has("RSQ64H")) {
    instruction.type = f64;
  }
  describe_constant_read(statement, instruction);
  return instruction;
}

}  // namespace warpglass::sass
