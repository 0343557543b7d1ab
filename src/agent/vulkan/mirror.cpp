// Hundreds of commands need nothing of us but to be recorded in both forms, and drivers keep adding
// more. So one signature stands for them all. On Linux's 64-bit ABIs, integers and pointers take
// registers and then 8-byte slots of the stack, floats take registers of their own, and a function
// ignores whatever it is passed beyond its parameters.
#include <algorithm>
#include <utility>

#include "agent/vulkan/command_buffer.h"
#include "base/text.h"

namespace warpglass::agent::vulkan {
namespace {

using Word = std::uint64_t;

struct Command {
  std::string name;
  bool is_work = false;        // It takes the device's time.
  bool names_shaders = false;  // Or their layouts, which the counted form has others of.
};

struct Commands {
  std::mutex mutex;
  std::array<Command, kMostMirrored> all;
  std::size_t size = 0;
};

Commands& commands() {
  static Commands& instance = *new Commands;
  return instance;
}

Command describe(std::string_view name) {
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return base::contains(name, word); });
  };
  const bool launches = has_any({"CmdDraw", "Dispatch", "Generated", "CmdTrace"});
  const bool binds = has_any({"BindDescriptorSets", "DescriptorBufferOffsets", "EmbeddedSamplers",
                              "CmdPush", "BindPipeline"});
  return {
      std::string(name),
      launches || has_any({"Build", "Copy", "Decode", "Encode", "Decompress", "Execute", "Launch"}),
      launches || binds};
}

// The longest command has 15 parameters, and none has over 3 floats.
template <typename... Rest>
struct Mirrors {
  using Function = Word (*)(VkCommandBuffer, Rest...);

  [[gnu::noinline]] static Word record(std::size_t slot, VkCommandBuffer handle, Rest... rest) {
    CommandBuffer& buffer = *CommandBuffers::find(handle);
    const Command& command = commands().all[slot];
    if (command.is_work) buffer.forget_time();
    if (command.names_shaders) {
      buffer.spoil(
          base::Error("its command buffer has " + command.name + ", which we cannot follow",
                      "turn that extension or Vulkan 1.4 off in the program"));
    }
    const auto next =
        reinterpret_cast<Function>(buffer.device.mirrored[slot].load(std::memory_order_relaxed));
    if (buffer.counted() != nullptr) next(buffer.counted(), rest...);
    return next(handle, rest...);
  }

  template <std::size_t kSlot>
  [[gnu::no_sanitize("address", "undefined")]] static Word enter(VkCommandBuffer handle,
                                                                 Rest... rest) {
    return record(kSlot, handle, rest...);
  }

  template <std::size_t... kSlots>
  static Function entrance(std::size_t slot, std::index_sequence<kSlots...> /*all*/) {
    static constexpr std::array<Function, sizeof...(kSlots)> kAll{enter<kSlots>...};
    return kAll.at(slot);
  }
};
using AnyCommand = Mirrors<Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                           Word, Word, Word, double, double, double, double>;

}  // namespace

PFN_vkVoidFunction mirror(Device& device, std::string_view name, PFN_vkVoidFunction next) {
  Command command = describe(name);
  if (!device.counts() && !command.is_work && !command.names_shaders) return next;
  Commands& known = commands();
  const std::lock_guard lock(known.mutex);
  const std::span used(known.all.data(), known.size);
  const auto slot =
      static_cast<std::size_t>(std::ranges::find(used, name, &Command::name) - used.begin());
  if (slot == kMostMirrored) {
    device.can_mirror = false;
    return next;
  }
  if (slot == known.size) known.all.at(known.size++) = std::move(command);
  device.mirrored.at(slot) = next;
  return reinterpret_cast<PFN_vkVoidFunction>(
      AnyCommand::entrance(slot, std::make_index_sequence<kMostMirrored>()));
}

}  // namespace warpglass::agent::vulkan
