// How our functions take the place of the driver's.
#pragma once

#include <map>
#include <string_view>

#include "agent/common/call.h"
#include "agent/common/handle_table.h"
#include "agent/vulkan/device.h"

namespace warpglass::agent::vulkan {

// By a function's name; its forms that end in KHR, EXT or AMD get the same one.
using Hooks = std::map<std::string_view, PFN_vkVoidFunction>;

void hook_bindings(Hooks& hooks);
void hook_calls(Hooks& hooks);
void hook_command_buffers(Hooks& hooks);
void hook_launches(Hooks& hooks);
void hook_layouts(Hooks& hooks);
void hook_names(Hooks& hooks);
void hook_pipelines(Hooks& hooks);
void hook_resources(Hooks& hooks);
void hook_submits(Hooks& hooks);
void hook_transfers(Hooks& hooks);
void hook_waits(Hooks& hooks);

// For a command with no hook, on a device that counts: it is recorded in both forms.
PFN_vkVoidFunction mirror(Device& device, std::string_view name, PFN_vkVoidFunction next);

// What we know of the program's objects. One that a pipeline or a recording needs is shared.
template <typename Handle, typename State>
struct Objects {
  using Table = HandleTable<Handle, std::shared_ptr<State>>;

  static void add(Handle handle, std::shared_ptr<State> state) {
    Table::insert(handle, std::make_unique<std::shared_ptr<State>>(std::move(state)));
  }
  static const std::shared_ptr<State>& find(Handle handle) {
    static const auto& none = *new std::shared_ptr<State>;
    const std::shared_ptr<State>* state = Table::find(handle);
    return state != nullptr ? *state : none;
  }
  // Call before the driver destroys it.
  static void release(Handle handle) { Table::release(handle); }
};

template <auto kNext, auto kHandler, typename = decltype(kNext)>
struct Hook;

// The handler gets the device, the next layer's function, and the program's arguments.
template <auto kNext, auto kHandler, typename Result, typename Handle, typename... Arguments>
struct Hook<kNext, kHandler, Result (*Driver::*)(Handle, Arguments...)> {
  static inline Function function;

  static Result plain(Handle handle, Arguments... arguments) {
    Device& device = Device::of(handle);
    return kHandler(device, device.next.*kNext, handle, arguments...);
  }

  // Here the handler gets the call ahead of the rest.
  static Result recorded(Handle handle, Arguments... arguments) {
    Device& device = Device::of(handle);
    Call call(function);
    if constexpr (std::is_void_v<Result>) {
      kHandler(call, device, device.next.*kNext, handle, arguments...);
      call.finish(0);
    } else {
      const VkResult status = kHandler(call, device, device.next.*kNext, handle, arguments...);
      call.finish(std::min(status, VK_SUCCESS));  // A timeout is no error.
      return status;
    }
  }

  static PFN_vkVoidFunction as_call(const char* name, CallKind kind) {
    function.name = name;
    function.kind = kind;
    return reinterpret_cast<PFN_vkVoidFunction>(recorded);
  }
};

// A handler that only forgets the object.
template <typename Table>
inline constexpr auto kForget = [](Device& /*device*/, auto next, VkDevice handle, auto object,
                                   const VkAllocationCallbacks* allocator) {
  Table::release(object);
  next(handle, object, allocator);
};

}  // namespace warpglass::agent::vulkan

#define WG_HOOK(name, ...) \
  hooks[#name] = reinterpret_cast<PFN_vkVoidFunction>(Hook<&Driver::name, __VA_ARGS__>::plain)
#define WG_HOOK_CALL(name, kind, ...) \
  hooks[#name] = Hook<&Driver::name, __VA_ARGS__>::as_call(#name, CallKind::kind)
