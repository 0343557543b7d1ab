// No variable has the tracing layer load a tracer. So this library is preloaded, and loads the
// agent once the program has started Level Zero. It needs nothing but the C library.
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>

namespace {

using LookUp = void* (*)(void*, const char*) noexcept;

constexpr int kUninitialized = 0x78000001;

std::atomic<LookUp> g_next{nullptr};

// The next may be that of our OpenCL library, which has no version for dlvsym to find.
LookUp next_dlsym() {
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (g_next != nullptr) break;
    const auto plain = reinterpret_cast<LookUp>(dlvsym(RTLD_NEXT, "dlsym", version));
    if (plain != nullptr) g_next = reinterpret_cast<LookUp>(plain(RTLD_NEXT, "dlsym"));
  }
  return g_next;
}

// By name, since a plug-in's loader is not in the global scope. It stays loaded from here on.
void* loader() {
  return dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

void* loaders_function(const char* name) {
  void* library = loader();
  return next_dlsym()(library != nullptr ? library : RTLD_NEXT, name);
}

void start_agent() {
  Dl_info self{};
  void* library = loader();
  if (library == nullptr || dladdr(&g_next, &self) == 0) return;
  const char* slash = std::strrchr(self.dli_fname, '/');
  const int folder = slash == nullptr ? 0 : static_cast<int>(slash + 1 - self.dli_fname);
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*slibwarpglass_level_zero.so", folder, self.dli_fname);
  void* agent = dlopen(path.data(), RTLD_NOW);
  void* start = agent != nullptr ? next_dlsym()(agent, "warpglass_level_zero_start") : nullptr;
  if (start != nullptr) reinterpret_cast<void (*)(void*)>(start)(library);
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
