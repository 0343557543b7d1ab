// For the libraries that are preloaded, and stand in for dlsym. They need nothing but the C
// library.
#pragma once

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstring>

namespace warpglass::agent {

using LookUp = void* (*)(void*, const char*) noexcept;

// Symbols are hidden, so each library has its own.
inline std::atomic<LookUp> g_next_dlsym{nullptr};

// Sanitizers call dlsym before any constructor has run. The next may be that of another of our
// libraries, which has no version for dlvsym to find.
inline LookUp next_dlsym() {
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (g_next_dlsym != nullptr) break;
    const auto plain = reinterpret_cast<LookUp>(dlvsym(RTLD_NEXT, "dlsym", version));
    if (plain != nullptr) g_next_dlsym = reinterpret_cast<LookUp>(plain(RTLD_NEXT, "dlsym"));
  }
  return g_next_dlsym;
}

// Loads the agent of that name from beside this library, and finds a function in it; or null.
template <typename Function>
Function* agents_function(const char* agent, const char* name) {
  Dl_info self{};
  if (dladdr(&g_next_dlsym, &self) == 0) return nullptr;
  const char* slash = std::strrchr(self.dli_fname, '/');
  const int folder = slash == nullptr ? 0 : static_cast<int>(slash + 1 - self.dli_fname);
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*slibwarpglass_%s.so", folder, self.dli_fname, agent);
  void* library = dlopen(path.data(), RTLD_NOW);
  return library != nullptr ? reinterpret_cast<Function*>(next_dlsym()(library, name)) : nullptr;
}

}  // namespace warpglass::agent
