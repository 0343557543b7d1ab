// Control flow: the parts of a warp, and the warps of a group.
#include "unit/sass/emulator/emulator.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <stdexcept>

#include "unit/sass/emulator/warp.h"

namespace warpglass::sass::emulator {
namespace {

using Watch = std::function<void(const Step&)>;

constexpr std::size_t kSharedWords = 4096;
constexpr std::size_t kBankWords = 1024;
constexpr std::uint32_t kStackTop = 0xfffc00;
constexpr std::uint64_t kMostSteps = 1'000'000;

// Lanes of a warp that run together.
struct Part {
  std::uint32_t lanes;
  std::size_t next = 0;
  std::string waits_at;  // A convergence barrier, or "BAR".
};

class Scheduler {
 public:
  Scheduler(Group& group, const Place& place, const std::vector<Decoded>& code, const Watch& watch)
      : warp_(group, place), code_(code), watch_(watch) {
    const std::uint32_t lanes = group.shape.lanes_in_group() - place.warp * kLanesInWarp;
    parts_.push_back({lanes >= kLanesInWarp ? ~0U : (1U << lanes) - 1});
  }

  // Until the group's barrier. False once the warp has ended.
  bool run() {
    for (Part& part : parts_) part.waits_at.clear();
    for (std::uint64_t steps = 0; steps < kMostSteps; ++steps) {
      std::erase_if(parts_, [](const Part& part) { return part.lanes == 0; });
      converge();
      const auto part = std::find_if(parts_.begin(), parts_.end(),
                                     [](const Part& each) { return each.waits_at.empty(); });
      if (part == parts_.end()) return !parts_.empty();
      step(static_cast<std::size_t>(part - parts_.begin()));
    }
    throw std::runtime_error("a warp does not end");
  }

 private:
  void converge() {
    if (std::all_of(parts_.begin(), parts_.end(), [](auto& part) { return part.waits_at.empty(); }))
      return;
    for (const auto& barrier : barriers_) {
      const auto waits = [&](const Part& part) { return part.waits_at == barrier.first; };
      const auto is_awaited = [&](const Part& part) {
        return (part.lanes & barrier.second) != 0 && !waits(part);
      };
      const auto first = std::find_if(parts_.begin(), parts_.end(), waits);
      if (first == parts_.end() || std::any_of(parts_.begin(), parts_.end(), is_awaited)) continue;
      for (const Part& part : parts_) first->lanes |= waits(part) ? part.lanes : 0;
      first->waits_at.clear();
      std::erase_if(parts_, waits);
    }
  }

  void step(std::size_t number) {
    const std::size_t index = parts_[number].next++;
    const Decoded& instruction = code_.at(index);
    try {
      warp_.issue(instruction, index, parts_[number].lanes);
      if (!steer(number, instruction)) execute(warp_, instruction);
      warp_.retire();
    } catch (const std::exception& error) {
      std::string text;
      for (std::size_t each = index - std::min<std::size_t>(index, 8); each <= index; ++each) {
        const Statement& statement = code_[each].statement;
        text +=
            statement.text + "  (stall " + std::to_string(statement.word.stall_cycles()) + ")\n";
      }
      throw std::runtime_error(text + "The last of these fails: " + error.what());
    }
    watch_(warp_.step);
  }

  // The lanes that pass both predicates of a jump or an exit.
  std::uint32_t lanes_leaving(const Decoded& instruction) {
    std::uint32_t lanes = warp_.step.enabled;
    for (const Operand& operand : instruction.operands) {
      if (operand.file == File::predicate || operand.file == File::uniform_predicate) {
        lanes &= warp_.lanes_passing(operand, true);
      }
    }
    if (instruction.has("ANY")) return lanes != 0 ? warp_.step.active : 0;
    return instruction.has("U") && lanes != warp_.step.active ? 0 : lanes;
  }

  bool steer(std::size_t number, const Decoded& instruction) {
    const std::string& opcode = instruction.opcode;
    Part& part = parts_[number];
    if (opcode == "BRA" || opcode == "CALL") {
      const std::uint32_t lanes = lanes_leaving(instruction);
      part.lanes &= ~lanes;
      parts_.insert(parts_.begin() + static_cast<std::ptrdiff_t>(number),
                    {lanes, instruction.statement.target.value()});
    } else if (opcode == "RET") {
      const std::uint32_t address =
          warp_.read(instruction.operands[0], std::countr_zero(part.lanes));
      part.next = instruction.statement.target.value() + address / kInstructionBytes;
    } else if (opcode == "EXIT") {
      part.lanes &= ~lanes_leaving(instruction);
    } else if (opcode == "BSSY") {
      barriers_[instruction.operands[0].text] = part.lanes;
    } else if (opcode == "BREAK") {
      barriers_[instruction.operands.back().text] &= ~lanes_leaving(instruction);
    } else if (opcode == "BSYNC" || opcode == "BAR") {
      part.waits_at = opcode == "BAR" ? opcode : instruction.operands[0].text;
    } else {
      return opcode == "NOP" || opcode == "YIELD" || opcode == "BMOV";
    }
    return true;
  }

  Warp warp_;
  const std::vector<Decoded>& code_;
  const Watch& watch_;
  std::vector<Part> parts_;
  std::map<std::string, std::uint32_t> barriers_;  // The lanes that each waits for.
};

// nvcc's own code reads these, so its results show whether they lie where we think.
std::vector<std::uint32_t> constants_of(const Generation& generation, const Shape& shape,
                                        std::span<const std::uint64_t> arguments) {
  std::vector<std::uint32_t> bank(kBankWords, kGarbage);
  bank[(generation.encoding == Encoding::blackwell ? 0x37c : 0x28) / 4] = kStackTop;
  std::copy(shape.group.begin(), shape.group.end(), &bank[generation.group_size_offset / 4]);
  std::copy(shape.groups.begin(), shape.groups.end(), &bank[generation.group_count_offset / 4]);
  auto next = bank.begin() + generation.first_argument_offset / 4;
  for (const std::uint64_t argument : arguments) {
    *next++ = static_cast<std::uint32_t>(argument);
    *next++ = static_cast<std::uint32_t>(argument >> 32);
  }
  return bank;
}

}  // namespace

std::uint64_t Memory::add(std::vector<std::uint32_t> words) {
  const std::uint64_t address = (0x7f00 + 2 * regions_.size()) * (std::uint64_t{1} << 32) - 256;
  regions_[address] = std::move(words);
  return address;
}

std::span<std::uint32_t> Memory::at(std::uint64_t address, std::size_t words) {
  auto region = regions_.upper_bound(address);
  if (region == regions_.begin() ||
      (address - (--region)->first) / 4 + words > region->second.size()) {
    throw std::runtime_error("there is no memory at " + std::to_string(address));
  }
  return std::span(region->second).subspan((address - region->first) / 4, words);
}

void run(const Program& program, const Shape& shape, std::span<const std::uint64_t> arguments,
         Memory& memory, const Watch& watch) {
  const std::vector<Decoded> code(program.statements.begin(), program.statements.end());
  const std::vector<std::uint32_t> constants = constants_of(program.generation, shape, arguments);
  for (std::uint32_t id = 0; id < shape.group_count(); ++id) {
    Group group{program, shape, constants, memory, std::vector(kSharedWords, kGarbage)};
    std::deque<Scheduler> warps;
    for (std::uint32_t warp = 0; warp < shape.warps_in_group(); ++warp) {
      const std::uint32_t slot = id / kCores * shape.warps_in_group() + warp;
      warps.emplace_back(group, Place{id, warp, id % kCores, slot % 32}, code, watch);
    }
    for (bool runs = true; runs;) {
      runs = false;
      for (Scheduler& warp : warps) runs = warp.run() || runs;
    }
  }
}

}  // namespace warpglass::sass::emulator
