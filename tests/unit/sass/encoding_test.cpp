#include "isa/sass/encoding.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "isa/sass/assembler.h"
#include "isa/sass/elf_file.h"
#include "isa/sass/listing.h"
#include "isa/sass/opcodes.h"
#include "unit/sass/nvdisasm.h"

namespace warpglass::sass {
namespace {

constexpr Reg kA{4};
constexpr Reg kB{200};
constexpr UReg kU{10};
constexpr UReg kV{61};
constexpr Pred kP{3};

// With the text that nvdisasm gives them on sm_90.
std::vector<std::pair<Word, std::string>> our_instructions() {
  return {
      {op::converge(15), "BSYNC B15"},
      {op::exit(), "EXIT"},
      {op::nop().stall(13).after(kAllScoreboards), "NOP"},
      {op::mov(kA, 7), "MOV R4, 0x7"},
      {op::mov(kB, kU).when(kP), "@P3 MOV R200, UR10"},
      {op::add(kA, kB, 1), "IADD3 R4, R200, 0x1, RZ"},
      {op::add(kA, kA, kB), "IADD3 R4, R4, R200, RZ"},
      {op::bit_and(kA, kB, 0xffff), "LOP3.LUT R4, R200, 0xffff, RZ, 0xc0, !PT"},
      {op::bit_and(kA, kB, kA), "LOP3.LUT R4, R200, R4, RZ, 0xc0, !PT"},
      {op::shift_right(kA, kB, 16), "SHF.R.U32.HI R4, RZ, 0x10, R200"},
      {op::multiply_add_wide(kA, kB, 8), "IMAD.WIDE.U32 R4, R200, 0x8, R4"},
      {op::compare(kP, kA, Comparison::less, 4), "ISETP.LT.U32.AND P3, PT, R4, 0x4, PT"},
      {op::test_nonzero_wide(kP, kA), "LOP3.LUT P3, RZ, R4, R5, RZ, 0xfc, !PT"},
      {op::save_predicate(kA, kP), "SEL R4, RZ, 0x1, !P3"},
      {op::restore_predicate(kP, kA), "ISETP.EQ.U32.AND P3, PT, R4, 0x1, PT"},
      {op::mov(kU, 1), "UMOV UR10, 0x1"},
      {op::add(kU, kV, 1).when(kP), "@UP3 UIADD3 UR10, UR61, 0x1, URZ"},
      {op::multiply_add(kU, kV, 256), "UIMAD.U32 UR10, UR61, 0x100, UR10"},
      {op::clear_wide(kU), "UIMAD.WIDE.U32 UR10, URZ, 0x0, URZ"},
      {op::pick_byte(kA, kB, kFirstByte + 1), "PRMT R4, R200, 0x8881, R201"},
      {op::pick_byte(kA, kA, kB), "PRMT R4, R4, R200, R5"},
      {op::mov_wide(kA, kU), "IMAD.WIDE.U32 R4, RZ, RZ, UR10"},
      {op::exit().when(kP).and_when(!Pred{1}), "@P3 EXIT !P1"},
      {op::add_wide(kU, kV), "UIMAD.WIDE.U32 UR10, UR61, 0x1, UR10"},
      {op::count_bits(kU, kV), "UPOPC UR10, UR61"},
      {op::ballot(kU, !kP), "VOTEU.ANY UR10, UPT, !P3"},
      {op::vote_all({6}, kP), "VOTEU.ALL UP6, P3"},
      {op::count_bits(kA, kB), "POPC R4, R200"},
      {op::read_special(kA, Special::lanes_below), "S2R R4, SR_LTMASK"},
      {op::read_special(kA, Special::core_id), "S2R R4, SR_VIRTUALSMID"},
      {op::load_argument_wide(kA, 0x7ff8), "LDC.64 R4, c[0x0][0x7ff8]"},
      {op::sum_over_lanes(kU, kA), "REDUX.SUM UR10, R4"},
      {op::test_common_bits(kP, kA, kB), "LOP3.LUT P3, RZ, R4, R200, RZ, 0xc0, !PT"},
      {op::copy_uniform_predicate(kP, !Pred{5}), "PLOP3.LUT P3, PT, PT, PT, !UP5, 0x80, 0x0"},
      {op::ballot(kB, !kP), "VOTE.ANY R200, PT, !P3"},
      {op::all_lanes_pass({6}, kP), "VOTE.ALL P6, P3"},
      {op::elect(kP), "ELECT P3, URZ, PT"},
      {op::mov(kV, kB), "R2UR UR61, R200"},
      {op::store_on_stack(-8, kB), "STL [R1+-0x8], R200"},
      {op::load_from_stack(kB, -8), "LDL R200, [R1+-0x8]"},
      {op::atomic_add_wide(kU, 0x20, kB), "REDG.E.ADD.64.STRONG.GPU [RZ.U32+UR10+0x20], R200"},
      {op::atomic_add_wide(kA, 0x20, kB), "REDG.E.ADD.64.STRONG.GPU [R4+0x20], R200"},
      {op::bit_or(kA, kB, kA), "LOP3.LUT R4, R200, R4, RZ, 0xfc, !PT"},
      {op::shift_right_signed(kA, kB, 16), "SHF.R.S32.HI R4, RZ, 0x10, R200"},
      {op::rotate_right(kA, kB, 3), "SHF.R.W.U32 R4, R200, 0x3, R200"},
      {op::multiply_add(kA, kB, -2U, kA), "IMAD R4, R200, -0x2, R4"},
      {op::multiply_add(kA, kB, kA, kB), "IMAD R4, R200, R4, R200"},
      {op::multiply_add_wide(kA, kB, kB), "IMAD.WIDE.U32 R4, R200, R200, R4"},
      {op::multiply_add_wide_signed(kA, kB, 1), "IMAD.WIDE R4, R200, 0x1, R4"},
      {op::compare(kP, kA, Comparison::at_most, kB).and_when(!Pred{1}),
       "ISETP.LE.U32.AND P3, PT, R4, R200, !P1"},
      {op::compare(kP, kA, Comparison::unequal, 0), "ISETP.NE.U32.AND P3, PT, R4, 0x0, PT"},
      {op::copy_predicate(kP, !Pred{}), "ISETP.EQ.U32.AND P3, PT, RZ, RZ, !PT"},
      {op::any_lane_passes({6}, kP), "VOTE.ANY P6, P3"},
      {op::all_lanes_agree({6}, kP), "VOTE.EQ P6, P3"},
      {op::vote_equal({6}, kP), "VOTEU.EQ UP6, P3"},
      {op::read_clock(kA), "CS2R.32 R4, SR_CLOCKLO"},
      {op::read_clock_wide(kA), "CS2R R4, SR_CLOCKLO"},
      {op::read_special(kA, Special::lane), "S2R R4, SR_LANEID"},
      {op::read_special(kA, Special::place), "S2R R4, SR_VIRTID"},
      {op::read_special(kA, Special::lane_in_group_x), "S2R R4, SR_TID.X"},
      {op::read_special(kA, Special::group_x), "S2R R4, SR_CTAID.X"},
      {op::read_clock(kV), "S2UR UR61, SR_CLOCKLO"},
      {op::multiply_add_wide_signed(kU, kV, UReg{7}), "UIMAD.WIDE UR10, UR61, UR7, UR10"},
      {op::highest_bit(kA, kB), "FLO.U32 R4, R200"},
      {op::read_lane(kA, kB, kA), "SHFL.IDX PT, R4, R200, R4, 0x1f"},
      {op::load_argument(kA, 0x364), "LDC R4, c[0x0][0x364]"},
      {op::fetch_and_add_wide(kA, kB, 0x18, Reg{6}),
       "ATOMG.E.ADD.64.STRONG.GPU PT, R4, [R200+0x18], R6"},
      {op::load(kA, kB, 4), "LDG.E R4, [R200+0x4]"},
      {op::store(kB, 0x84, kA), "STG.E [R200+0x84], R4"},
      {op::mov_argument(kA, 0x364), "MOV R4, c[0x0][0x364]"},
      {op::store_four(kB, 0x80, kA), "STG.E.128 [R200+0x80], R4"},
      {op::store_wide(kB, 0x88, kA), "STG.E.64 [R200+0x88], R4"},
  };
}

std::vector<std::string> disassembled(const std::string& code, const Generation& generation) {
  const std::string text = nvdisasm({"-b", "SM" + std::to_string(generation.sm)}, code);
  std::vector<std::string> lines;
  for (Statement& each :
       parse_listing(".section code\nkernel:\n" + text, "code", code).statements) {
    lines.push_back(std::move(each.text));
  }
  return lines;
}

// Generations differ in how nvdisasm spells some instructions.
std::string respelled(std::string text, const Generation& generation) {
  const auto replace = [&](const std::string& from, const std::string& to) {
    if (const std::size_t at = text.find(from); at != std::string::npos)
      text.replace(at, from.size(), to);
  };
  if (generation.encoding < Encoding::hopper) {
    replace("REDG", "RED");
    replace("RZ.U32+", "");
  }
  if (generation.sm == 75 && (text.starts_with("LDG") || text.starts_with("STG"))) {
    replace(" ", ".SYS ");
  }
  if (generation.encoding == Encoding::blackwell && text.find("IADD3 ") != std::string::npos) {
    replace(",", text.find("UIADD3") == std::string::npos ? ", PT, PT," : ", UPT, UPT,");
  }
  return text;
}

class EachEncoding : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (!base::find_nvdisasm()) GTEST_SKIP() << "nvdisasm is not installed";
  }

  const Generation generation = generation_of(GetParam());
};

TEST_P(EachEncoding, NvdisasmReadsEachInstructionAsWeMeanIt) {
  Assembler out(generation);
  std::vector<std::string> expected;
  out.copy(op::branch().when(!kP).with_distance(generation, 0x123450));
  out.copy(op::branch().with_distance(generation, -0x20));
  expected = {"@!P3 BRA 0x123460", "BRA 0x0"};
  const Label joined = out.new_label();
  out.emit(op::begin_convergence(15), joined);
  out.place(joined);
  if (generation.sm == 75) expected.emplace_back("BMOV.32.CLEAR RZ, B15");
  expected.emplace_back(generation.sm == 75 ? "BSSY B15, 0x40" : "BSSY B15, 0x30");
  for (const auto& [word, text] : our_instructions()) {
    if ((text.starts_with("MOV R4, c[") && generation.encoding == Encoding::blackwell) ||
        (text.starts_with("REDUX") && !generation.sums_over_lanes) ||
        ((text.starts_with("ELECT") || text.starts_with("R2UR")) &&
         generation.encoding < Encoding::hopper)) {
      EXPECT_THROW(out.emit(word), base::Error);
      continue;
    }
    out.emit(word);
    expected.push_back(respelled(text, generation));
  }
  std::vector<std::string> found = disassembled(out.finish(), generation);
  found.resize(expected.size());
  for (std::size_t index = 0; index < found.size(); ++index)
    EXPECT_EQ(found[index], expected[index]);
}

TEST(Encoding, NvdisasmReadsTheInstructionsThatOnlySm90Gets) {
  if (!base::find_nvdisasm()) GTEST_SKIP() << "nvdisasm is not installed";
  Assembler out({});
  out.emit(op::branch_if_uniform(!kP).with_distance({}, -0x10));
  out.emit(op::branch_if_any().when(kP).with_distance({}, -0x20));
  out.emit(op::vote_equal({6}, !kP));
  out.emit(op::test_all_bits(kP, kV));
  out.emit(op::set_uniform_predicate(kP, true));
  out.emit(op::set_uniform_predicate(kP, false));
  out.emit(op::read_special(kA, Special::lane));
  std::vector<std::string> found = disassembled(out.finish(), {});
  found.resize(7);
  EXPECT_EQ(found, (std::vector<std::string>{
                       "BRA.U !UP3, 0x0", "@P3 BRA.U.ANY 0x0", "VOTEU.EQ UP6, !P3",
                       "UISETP.EQ.U32.AND UP3, UPT, UR61, -0x1, UPT",
                       "UISETP.EQ.U32.AND UP3, UPT, URZ, 0x0, UPT",
                       "UISETP.EQ.U32.AND UP3, UPT, URZ, 0x1, UPT", "S2R R4, SR_LANEID"}));
}

TEST_P(EachEncoding, DistancesSurviveARoundTrip) {
  for (const Word word : {op::branch(), op::begin_convergence(1)}) {
    for (const std::int64_t distance : {0, 16, -16, 1008, 1024, -1040, 1 << 24, -(1 << 24)}) {
      EXPECT_EQ(word.with_distance(generation, distance).distance(generation), distance);
    }
  }
  EXPECT_FALSE(op::exit().distance(generation));
}

TEST_P(EachEncoding, StallsAreLongerWhereNoTwinHasRun) {
  for (int cycles = 1; cycles <= kLongestStall; ++cycles) {
    Assembler out(generation);
    out.emit(op::mov(kA, 1).stall(cycles));
    out.emit(op::mov(kA, 2).stall(1));
    out.wait(cycles);
    const std::uint32_t size = out.next_address();
    int total = 0;
    for (const Word word : items_of<Word>(out.finish().substr(0, size)))
      total += word.stall_cycles();
    EXPECT_EQ(total, 2 * (generation.sm == 90 ? cycles : cycles + 2));
  }
}

INSTANTIATE_TEST_SUITE_P(Sass, EachEncoding,
                         testing::Values(75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121),
                         [](const auto& test) { return "sm_" + std::to_string(test.param); });

Instruction described(const std::string& text) {
  const std::string listing = ".section code\nkernel:\n/*0000*/ " + text + " ;\n";
  return describe(parse_listing(listing, "code", std::string(16, '\0')).statements[0]);
}

TEST(Opcodes, CountFlopsInTheirPrecision) {
  const std::vector<std::tuple<std::string, DataType, std::uint32_t>> cases = {
      {"FFMA R0, R1, R2, R3", DataType::f32, 2},
      {"@!P0 FADD.FTZ R0, R1, -R2", DataType::f32, 1},
      {"FMNMX R0, R1, R2, PT", DataType::f32, 0},
      {"DFMA R4, R4, R6, 1", DataType::f64, 2},
      {"HFMA2.BF16_V2 R15, R0, R13, R12", DataType::bf16, 4},
      {"HMUL2 R0, R0.H0_H0, R21.H0_H0", DataType::f16, 1},
      {"HFMA2.MMA R0, -RZ, RZ, -3, 0", DataType::none, 0},
      {"HADD2.F32 R20, -RZ, R20.H0_H0", DataType::none, 0},
      {"HMMA.16816.F32 R4, R12.reuse, R4, RZ", DataType::f16, 2 * 16 * 8 * 16 / 32},
      {"HMMA.1688.F32.TF32 R4, R12, R4, RZ", DataType::tf32, 2 * 16 * 8 * 8 / 32},
      {"DMMA.8x8x4 R4, R12, R4, R4", DataType::f64, 2 * 8 * 8 * 4 / 32},
      {"DMMA.884 R4, R12, R4, R4", DataType::f64, 2 * 8 * 8 * 4 / 32},
      {"HMMA.884.F32.F32.STEP2 R8, R2.ROW, R4.COL, R8", DataType::f16, 4 * 2 * 8 * 8 * 4 / 4 / 32},
      {"HMMA.884.F16.F16.STEP1 R8, R2.ROW, R4.COL, R8", DataType::f16, 4 * 2 * 8 * 8 * 4 / 2 / 32},
      {"HGMMA.64x256x16.F32.BF16 R24, gdesc[UR4], R24", DataType::bf16, 2 * 64 * 256 * 16 / 128},
      {"QMMA.16832.F32.E5M2.E4M3 R16, R32, R36, R16", DataType::f8, 2 * 16 * 8 * 32 / 32},
      {"OMMA.SF.16864.F32.E2M1.E2M1.E8 R8, R4, R12, R8", DataType::f4, 2 * 16 * 8 * 64 / 32},
      {"FFMA2 R22, R36.F32x2.HI_LO, R164.F32, R140.F32x2.HI_LO", DataType::f32, 4},
      {"UFMUL UR4, UR4, 0.5", DataType::f32, 1},
      {"IADD.64 R2, R2, R4", DataType::i64, 0},
      {"SHF.R.U64 R2, R2, 0x1, R3", DataType::i32, 0},
  };
  for (const auto& [text, type, flops] : cases) {
    EXPECT_EQ(described(text).type, type) << text;
    EXPECT_EQ(described(text).flops, flops) << text;
    EXPECT_TRUE(described(text).flops_are_known) << text;
  }
  EXPECT_FALSE(
      described("UTCHMMA gdesc[UR8], gdesc[UR18], tmem[UR10], tmem[UR20], idesc[UR21], UP0")
          .flops_are_known);
}

TEST(Opcodes, GiveEachAccessItsSpaceAndSize) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"LDG.E R0, desc[UR8][R2.64]", "load global 4;"},
      {"LDG.E.U16 R20, desc[UR8][R2.64+0x16]", "load global 2;"},
      {"STG.E.128 desc[UR8][R8.64], R4", "store global 16;"},
      {"LDS.64 R2, [R0]", "load shared 8;"},
      {"LDSM.16.M88.4 R12, [R0]", "load shared 16;"},
      {"STL.U8 [R1], R0", "store private 1;"},
      {"LD.E R2, desc[UR4][R2.64]", "load generic 4;"},
      {"REDG.E.ADD.F32x4.FTZ.RN.STRONG.GPU desc[UR8][R8.64], R16", "atomic global 16;"},
      {"LDGSTS.E.BYPASS.128 [R13], desc[UR8][R6.64]", "load global 16;store shared 16;"},
      {"LDGSTS.E.128 [R13], desc[UR8][R6.64], P0", "load global ?;store shared 16;"},
      {"LDC.64 R6, c[0x3][R13]", "load constant 8;"},
      {"LDCU.128 UR4, c[0x3][0x10]", "load constant 16;"},
      {"LDG.E.ENL2.256 R4, R8, desc[UR8][R2.64]", "load global 32;"},
      {"RED.E.ADD.F64.RN.STRONG.GPU [R42], R38", "atomic global 8;"},
      {"UTMALDG.4D [UR8], [UR16], desc[UR24]", "load global ?;store shared ?;"},
      {"UTMAREDG.2D.ADD [UR8], [UR16]", "load shared ?;atomic global ?;"},
      {"UBLKCP.G.S [UR8], [UR16], UR4", "load shared ?;store global ?;"},
      {"LDC.64 R2, c[0x0][0x210]", ""},
      {"TEX.LL RZ, R5, R4, R0, UR4, 0x0, 2D, 0x1", "load image ?;"},
  };
  for (const auto& [text, expected] : cases) {
    std::string found;
    for (const MemoryAccess& access : described(text).accesses) {
      found.append(name_of(access.kind)).append(" ").append(name_of(access.space)).append(" ");
      found.append(access.bytes ? std::to_string(*access.bytes) : "?").append(";");
    }
    EXPECT_EQ(found, expected) << text;
  }
}

}  // namespace
}  // namespace warpglass::sass
