// No variable has the tracing layer load a tracer. So this library is preloaded, and loads the
// agent once the program has started Level Zero.
#include "agent/common/preload.h"

#include <cstdint>

using warpglass::agent::agents_function;
using warpglass::agent::next_dlsym;

namespace {

constexpr int kUninitialized = 0x78000001;

// By name, since a plug-in's loader is not in the global scope. It stays loaded from here on.
void* loader() {
  return dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

void* loaders_function(const char* name) {
  void* library = loader();
  return next_dlsym()(library != nullptr ? library : RTLD_NEXT, name);
}

void start_agent() {
  void* library = loader();
  if (library == nullptr) return;
  if (auto* start = agents_function<void(void*)>("level_zero", "warpglass_level_zero_start"))
    start(library);
}

template <typename... Arguments>
int initialize(const char* name, Arguments... arguments) {
  const auto real = reinterpret_cast<int (*)(Arguments...)>(loaders_function(name));
  const int status = real != nullptr ? real(arguments...) : kUninitialized;
  if (status == 0) start_agent();
  dlerror();
  return status;
}

int init(std::uint32_t flags) {
  return initialize("zeInit", flags);
}

int init_drivers(std::uint32_t* count, void* drivers, void* wanted) {
  return initialize("zeInitDrivers", count, drivers, wanted);
}

// A program that asks whether there is such a function must get the answer it would without us.
[[gnu::noinline]] void* find_initializer(void* library, const char* name, void* ours) {
  void* real = loaders_function(name);
  void* found = next_dlsym()(library, name);
  Dl_info self{};
  Dl_info owner{};
  if (found == nullptr || dladdr(found, &owner) == 0 || dladdr(ours, &self) == 0) return found;
  // Failing again leaves the reason for dlerror.
  if (owner.dli_fbase == self.dli_fbase) return real != nullptr ? ours : loaders_function(name);
  return found == real ? ours : found;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int zeInit(std::uint32_t flags) {
  return init(flags);
}

extern "C" [[gnu::visibility("default")]] int zeInitDrivers(std::uint32_t* count, void* drivers,
                                                            void* wanted) {
  return init_drivers(count, drivers, wanted);
}

// RTLD_NEXT and RTLD_DEFAULT depend on who calls, so the last call must be compiled as a jump.
extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  if (handle != RTLD_NEXT && std::strcmp(name, "zeInit") == 0)
    return find_initializer(handle, name, reinterpret_cast<void*>(init));
  if (handle != RTLD_NEXT && std::strcmp(name, "zeInitDrivers") == 0)
    return find_initializer(handle, name, reinterpret_cast<void*>(init_drivers));
  return next_dlsym()(handle, name);
}
