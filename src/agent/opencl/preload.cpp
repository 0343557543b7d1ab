// Preloaded for loaders that no variable gets the agent into. It waits for one to look up a
// driver's entry point, and then loads the agent.
#include "agent/common/preload.h"

using warpglass::agent::agents_function;
using warpglass::agent::next_dlsym;

namespace {

[[gnu::noinline]] void* find_driver(void* library, const char* name, const void* caller) {
  void* entry = next_dlsym()(library, name);
  if (entry == nullptr) return nullptr;
  if (auto* found = agents_function<void(const void*, void*)>("opencl", "warpglass_driver_found"))
    found(caller, entry);
  dlerror();
  return entry;
}

}  // namespace

// RTLD_NEXT and RTLD_DEFAULT depend on who calls, so the last call must be compiled as a jump.
extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  if (handle != RTLD_NEXT && handle != RTLD_DEFAULT &&
      std::strcmp(name, "clGetExtensionFunctionAddress") == 0) {
    return find_driver(handle, name, __builtin_return_address(0));
  }
  return next_dlsym()(handle, name);
}
