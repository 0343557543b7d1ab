// Hooks into the tracing layer. Every call is recorded, with a hook or without.
#pragma once

#include "agent/level_zero/driver.h"

#include <level_zero/layers/zel_tracing_register_cb.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "agent/common/call.h"

// Runs before the driver, and may change the arguments. It may return a Sequel.
#define WG_BEFORE(name, ...) hook_before<ze_pfn##name##Cb_t>(#name, __VA_ARGS__)
// Runs once the driver has accepted the call.
#define WG_AFTER(name, ...) hook_after<ze_pfn##name##Cb_t>(#name, __VA_ARGS__)

namespace warpglass::agent::level_zero {

// What a hook leaves for when the driver has answered. It owns whatever the arguments now point to.
class Sequel {
 public:
  Sequel() = default;
  Sequel(const Sequel&) = delete;
  Sequel& operator=(const Sequel&) = delete;
  virtual ~Sequel() = default;

  virtual void finish(const Call& /*call*/, bool /*accepted*/) {}
};

// `in` is the layer's structure of pointers to the arguments.
struct Hooks {
  std::unique_ptr<Sequel> (*before)(Call& call, void* in) = nullptr;
  void (*after)(void* in) = nullptr;
};

// By the function's name without "ze". Only while the agent starts.
Hooks& hooks_of(std::string_view name);

template <typename Arguments>
Arguments& arguments_of(void (*callback)(Arguments*, ze_result_t, void*, void**));

template <typename Callback>
auto& typed(void* in) {
  return *static_cast<std::remove_reference_t<decltype(arguments_of(Callback()))>*>(in);
}

template <typename Callback, typename Hook>
void hook_before(std::string_view name, Hook /*stateless*/) {
  hooks_of(name).before = [](Call& call, void* in) -> std::unique_ptr<Sequel> {
    if constexpr (std::is_void_v<decltype(Hook()(call, typed<Callback>(in)))>) {
      Hook()(call, typed<Callback>(in));
      return nullptr;
    } else {
      return Hook()(call, typed<Callback>(in));
    }
  };
}

template <typename Callback, typename Hook>
void hook_after(std::string_view name, Hook /*stateless*/) {
  hooks_of(name).after = [](void* in) { Hook()(typed<Callback>(in)); };
}

// Our own threads run outside any hook, so the layer would report their calls.
void leave_thread_untraced();

void hook_appends();
void hook_contexts();
void hook_events();
void hook_kernels();
void hook_lists();
void hook_queues();
// For a function that takes a command list first, and changes it in a way that we do not know.
std::unique_ptr<Sequel> note_unknown_append(Call& call, void* in);

}  // namespace warpglass::agent::level_zero
