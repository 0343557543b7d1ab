// What each command does, and how to append it again. Arguments that the driver will refuse are
// passed on unread.
#include <algorithm>

#include "agent/level_zero/lists.h"

// Hooks an append. Its describer gets its arguments and returns a Step, or none to leave it alone.
#define WG_APPEND(name, ...) \
  hook_append<ze_pfnCommandListAppend##name##Cb_t>("CommandListAppend" #name, __VA_ARGS__)

namespace warpglass::agent::level_zero {
namespace {

using enum wire::CommandKind;
using MaybeStep = std::optional<Step>;

template <typename Callback, typename Describe>
void hook_append(std::string_view name, Describe /*stateless*/) {
  hook_before<Callback>(name, [](Call& call, auto& in) -> std::unique_ptr<Sequel> {
    Slots slots;
    if constexpr (requires { in.phKernel; }) slots.kernel = in.phKernel;
    if constexpr (requires { in.phSignalEvent; }) {
      if (*in.pphWaitEvents == nullptr && *in.pnumWaitEvents != 0) return nullptr;
      slots.signal = in.phSignalEvent;
      slots.waits = {*in.pphWaitEvents, *in.pnumWaitEvents};
    }
    MaybeStep step = Describe()(in);
    return step ? append(call, *in.phCommandList, std::move(*step), slots) : nullptr;
  });
}

// For a function that takes a list, these arguments, and the events.
auto repeating(auto function, auto... arguments) {
  return [=](const Target& to) {
    return function(to.list, arguments..., to.signal, to.wait_count, to.waits);
  };
}

// For one that takes no events.
Step plain_step(auto function, auto... arguments) {
  return {[=](const Target& to) { return function(to.list, arguments...); }};
}

bool is_on_device(ze_command_list_handle_t list, const void* pointer) {
  const Context* context = context_of(list);
  ze_memory_allocation_properties_t found{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  if (context != nullptr) driver.zeMemGetAllocProperties(context->handle, pointer, &found, nullptr);
  return found.type == ZE_MEMORY_TYPE_DEVICE || found.type == ZE_MEMORY_TYPE_SHARED;
}

Step copy_step(const auto& in, std::uint64_t bytes, decltype(Step::append) repeat) {
  const bool from_device = is_on_device(*in.phCommandList, *in.psrcptr);
  const wire::CommandKind kind = is_on_device(*in.phCommandList, *in.pdstptr)
                                     ? (from_device ? copy_on_device : copy_to_device)
                                     : (from_device ? copy_to_host : copy_on_host);
  const auto place = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  Step step{.command = {.bytes = bytes, .kind = kind},
            .ends = {place(*in.psrcptr), place(*in.pdstptr)}};
  step.append = std::move(repeat);
  return step;
}

// `groups` is null where only the device knows them.
Step launch_step(ze_kernel_handle_t kernel, const ze_group_count_t* groups) {
  Step step{.command = {.kind = launch}, .setup = setup_of(kernel)};
  if (!step.setup || !step.setup->module) return {};
  const auto [x, y, z] = step.command.group = step.setup->group;
  if (groups == nullptr) {
    step.why_uncounted = "its launches are indirect, so we do not know their size";
    return step;
  }
  const auto lanes = [](std::uint64_t count, std::uint32_t side) {
    return count * std::max(side, 1U);
  };
  step.command.lanes = {lanes(groups->groupCountX, x), lanes(groups->groupCountY, y),
                        lanes(groups->groupCountZ, z)};
  if (std::count(step.command.lanes.begin(), step.command.lanes.end(), 0) != 0)
    step.why_uncounted = "it was launched with no groups";
  return step;
}

MaybeStep direct_launch(const auto& in, decltype(driver.zeCommandListAppendLaunchKernel) function) {
  if (*in.ppLaunchFuncArgs == nullptr) return std::nullopt;
  Step step = launch_step(*in.phKernel, *in.ppLaunchFuncArgs);
  step.append = [function, groups = **in.ppLaunchFuncArgs](const Target& to) {
    return function(to.list, to.kernel, &groups, to.signal, to.wait_count, to.waits);
  };
  return step;
}

void hook_launches() {
  WG_APPEND(LaunchKernel,
            [](auto& in) { return direct_launch(in, driver.zeCommandListAppendLaunchKernel); });
  WG_APPEND(LaunchCooperativeKernel, [](auto& in) {
    MaybeStep step = direct_launch(in, driver.zeCommandListAppendLaunchCooperativeKernel);
    if (step)
      step->why_uncounted = "its launches are cooperative, and a twin's groups may not all fit";
    return step;
  });
  WG_APPEND(LaunchKernelIndirect, [](auto& in) {
    Step step = launch_step(*in.phKernel, nullptr);
    step.append = [groups = *in.ppLaunchArgumentsBuffer](const Target& to) {
      return driver.zeCommandListAppendLaunchKernelIndirect(to.list, to.kernel, groups, to.signal,
                                                            to.wait_count, to.waits);
    };
    return step;
  });
}

void hook_transfers() {
  WG_APPEND(MemoryCopy, [](auto& in) {
    return copy_step(
        in, *in.psize,
        repeating(driver.zeCommandListAppendMemoryCopy, *in.pdstptr, *in.psrcptr, *in.psize));
  });
  WG_APPEND(MemoryCopyFromContext, [](auto& in) {
    return copy_step(in, *in.psize,
                     repeating(driver.zeCommandListAppendMemoryCopyFromContext, *in.pdstptr,
                               *in.phContextSrc, *in.psrcptr, *in.psize));
  });
  WG_APPEND(MemoryCopyRegion, [](auto& in) -> MaybeStep {
    if (*in.pdstRegion == nullptr || *in.psrcRegion == nullptr) return std::nullopt;
    const auto regions = std::make_shared<std::array<ze_copy_region_t, 2>>(
        std::array{**in.pdstRegion, **in.psrcRegion});
    const ze_copy_region_t& from = regions->back();
    const auto repeat = repeating(driver.zeCommandListAppendMemoryCopyRegion, *in.pdstptr,
                                  &regions->front(), *in.pdstPitch, *in.pdstSlicePitch, *in.psrcptr,
                                  &from, *in.psrcPitch, *in.psrcSlicePitch);
    Step step = copy_step(in, std::uint64_t{from.width} * from.height * std::max(from.depth, 1U),
                          [regions, repeat](const Target& to) { return repeat(to); });
    step.ends = {};  // Copies of different regions are no repeats.
    return step;
  });
  WG_APPEND(MemoryFill, [](auto& in) -> MaybeStep {
    if (*in.ppattern == nullptr) return std::nullopt;
    const auto kept = std::make_shared<std::string>();
    const std::string_view given(static_cast<const char*>(*in.ppattern), *in.ppattern_size);
    return Step{[kept, start = *in.pptr, bytes = *in.psize](const Target& to) {
                  return driver.zeCommandListAppendMemoryFill(to.list, start, kept->data(),
                                                              kept->size(), bytes, to.signal,
                                                              to.wait_count, to.waits);
                },
                [kept, given] { *kept = given; },
                {.bytes = *in.psize, .kind = fill}};
  });
  WG_APPEND(MemoryPrefetch, [](auto& in) {
    return plain_step(driver.zeCommandListAppendMemoryPrefetch, *in.pptr, *in.psize);
  });
  WG_APPEND(MemAdvise, [](auto& in) {
    return plain_step(driver.zeCommandListAppendMemAdvise, *in.phDevice, *in.pptr, *in.psize,
                      *in.padvice);
  });
}

void hook_ordering() {
  constexpr auto kBarrier = [](auto&) {
    return Step{repeating(driver.zeCommandListAppendBarrier)};
  };
  WG_APPEND(Barrier, kBarrier);
  WG_APPEND(MemoryRangesBarrier, kBarrier);  // The whole barrier covers any ranges.
  WG_APPEND(WriteGlobalTimestamp, [](auto& in) {
    return Step{repeating(driver.zeCommandListAppendWriteGlobalTimestamp, *in.pdstptr)};
  });
  WG_APPEND(SignalEvent, [](auto& in) {
    return plain_step(driver.zeCommandListAppendSignalEvent, *in.phEvent);
  });
  WG_APPEND(EventReset, [](auto& in) {
    Step step = plain_step(driver.zeCommandListAppendEventReset, *in.phEvent);
    step.reset = *in.phEvent;
    return step;
  });
  WG_APPEND(WaitOnEvents, [](auto& in) -> MaybeStep {
    if (*in.pphEvents == nullptr) return std::nullopt;
    const auto kept = std::make_shared<std::vector<ze_event_handle_t>>();
    const std::span given(*in.pphEvents, *in.pnumEvents);
    return Step{[kept](const Target& to) {
                  return driver.zeCommandListAppendWaitOnEvents(to.list, kept->size(),
                                                                kept->data());
                },
                [kept, given] { kept->assign(given.begin(), given.end()); }};
  });
}

}  // namespace

void hook_appends() {
  hook_launches();
  hook_transfers();
  hook_ordering();
}

}  // namespace warpglass::agent::level_zero
