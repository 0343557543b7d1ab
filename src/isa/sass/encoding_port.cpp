#include "isa/sass/encoding_port.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace warpglass::sass {
namespace {

// Added to each of our stalls where they have not been tried on hardware.
constexpr int kStallMargin = 2;

// The operand fields that hold a uniform register.
enum Fields : std::uint8_t { no_fields = 0, to = 1, a = 2, b = 4, c = 8 };
constexpr std::array kFieldStarts = {16, 24, 32, 64};

constexpr std::uint64_t kBeginConvergence = 0x945;
constexpr std::uint64_t kAtomicAdd = 0x98e;
constexpr std::uint64_t kFetchAndAdd = 0x3a8;
constexpr std::uint64_t kLoad = 0x381;
constexpr std::uint64_t kStore = 0x386;

struct Form {
  std::uint64_t opcode;
  int uniform_fields;
  Encoding since = Encoding::turing;
  Encoding until = Encoding::blackwell;
};

// An instruction of `op::` is listed here once nvdisasm has confirmed it for each encoding.
constexpr std::array kForms = std::to_array<Form>({
    {0x20c, no_fields},              // ISETP
    {0x210, no_fields},              // IADD3
    {0x212, no_fields},              // LOP3
    {0x216, no_fields},              // PRMT
    {0x224, no_fields},              // IMAD
    {0x225, no_fields},              // IMAD.WIDE
    {0x2a5, to | a | b | c},         // UIMAD.WIDE
    {0x2bf, to | b},                 // UPOPC
    {0x2ca, to, Encoding::hopper},   // R2UR
    {0x300, no_fields},              // FLO
    {0x309, no_fields},              // POPC
    {kLoad, no_fields},              // LDG
    {kStore, no_fields},             // STG
    {0x387, no_fields},              // STL
    {kFetchAndAdd, no_fields},       // ATOMG
    {0x3c4, to, Encoding::ampere},   // REDUX
    {0x589, no_fields},              // SHFL
    {0x802, no_fields},              // MOV
    {0x805, no_fields},              // CS2R
    {0x806, no_fields},              // VOTE
    {0x807, no_fields},              // SEL
    {0x80c, no_fields},              // ISETP
    {0x810, no_fields},              // IADD3
    {0x812, no_fields},              // LOP3
    {0x816, no_fields},              // PRMT
    {0x819, no_fields},              // SHF
    {0x81c, no_fields},              // PLOP3
    {0x824, no_fields},              // IMAD
    {0x825, no_fields},              // IMAD.WIDE
    {0x82f, to, Encoding::hopper},   // ELECT
    {0x882, to},                     // UMOV
    {0x886, to},                     // VOTEU
    {0x890, to | a | c},             // UIADD3
    {0x8a4, to | a | c},             // UIMAD
    {0x8a5, to | a | c},             // UIMAD.WIDE
    {0x918, no_fields},              // NOP
    {0x919, no_fields},              // S2R
    {0x941, no_fields},              // BSYNC
    {kBeginConvergence, no_fields},  // BSSY
    {0x947, no_fields},              // BRA
    {0x94d, no_fields},              // EXIT
    {0x983, no_fields},              // LDL
    {kAtomicAdd, no_fields},         // RED
    {0x9c3, to},                     // S2UR
    {0xb82, no_fields},              // LDC
    {0xc02, b},                      // MOV
    {0xe25, b},                      // IMAD.WIDE
    // MOV from a constant bank
    {0xa02, no_fields, Encoding::turing, Encoding::hopper},
});

const Form& form_of(Word word, const Generation& generation) {
  const auto* form = std::find_if(kForms.begin(), kForms.end(),
                                  [&](const Form& each) { return each.opcode == word.opcode(); });
  const Encoding encoding = generation.encoding;
  if (form != kForms.end() && encoding >= form->since && encoding <= form->until) return *form;
  throw base::Error(fmt::format("its twin needs an instruction ({:#x}) that we cannot write for {}",
                                word.opcode(), generation.name()));
}

// From sm_100 there are more than 63 uniform registers, and the zero one is the field's last value.
Word widen_uniform_zeros(Word word, int fields) {
  for (std::size_t field = 0; field < kFieldStarts.size(); ++field) {
    const bool is_zero = word.get(kFieldStarts[field], 8) == static_cast<std::uint8_t>(UReg::zero);
    if ((fields >> field & 1) != 0 && is_zero) word = word.with(kFieldStarts[field], 8, 0xff);
  }
  return word;
}

// BMOV.32.CLEAR RZ, Bn: on sm_75, ptxas empties a barrier before each BSSY.
Word clear_barrier_of(Word begin) {
  Word clear = op::nop().with(0, 12, 0x355).with(16, 8, 0xff).with(84, 1, 1);
  return clear.with(24, 4, begin.get(16, 4)).when(begin.guard()).after(begin.awaited());
}

// An access's scope and order are two fields on sm_75, and one later.
Word with_turing_scope(Word word) {
  const std::uint64_t opcode = word.opcode();
  if (opcode == kAtomicAdd || opcode == kFetchAndAdd) return word.with(77, 2, 2).with(79, 2, 2);
  return opcode == kLoad || opcode == kStore ? word.with(77, 2, 3).with(79, 2, 1) : word;
}

}  // namespace

std::vector<Word> stalled(Word word, int cycles, const Generation& generation) {
  if (!generation.has_run) cycles += kStallMargin;
  if (word.stall_cycles() >= cycles) return {word};
  if (cycles <= kLongestStall) return {word.stall(cycles)};
  return {word.stall(kLongestStall), op::nop().stall(cycles - kLongestStall)};
}

std::vector<Word> port(Word word, const Generation& generation) {
  if (generation.encoding != Encoding::hopper) {
    const Form& form = form_of(word, generation);
    if (generation.encoding == Encoding::blackwell) {
      word = widen_uniform_zeros(word, form.uniform_fields);
    }
  }
  const bool on_turing = generation.encoding == Encoding::turing;
  if (on_turing) word = with_turing_scope(word);
  std::vector<Word> words = stalled(word, word.stall_cycles(), generation);
  if (on_turing && word.opcode() == kBeginConvergence) {
    words.insert(words.begin(), clear_barrier_of(word));
  }
  return words;
}

}  // namespace warpglass::sass
