#pragma once

#include <dlfcn.h>

#include <string>

#include "base/environment.h"
#include "monitor/monitor.h"

namespace warpglass::monitor {

// A library that is found at run time. It is never unloaded, as drivers keep threads.
class VendorLibrary {
 public:
  // `variable` may name another file, which is then loaded under any sysroot.
  VendorLibrary(const char* file, const char* variable, const Options& options) {
    const std::optional<std::string> chosen = base::environment(variable);
    if (!chosen && options.sysroot != "/") {
      problem_ = std::string(file) + " is not used with --sysroot";
      return;
    }
    handle_ = dlopen(chosen ? chosen->c_str() : file, RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) problem_ = dlerror();
  }

  // Empty if it was loaded.
  const std::string& problem() const { return problem_; }

  // Null if it lacks the function.
  template <typename Function>
  Function* find(const char* name) const {
    return handle_ == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(handle_, name));
  }

 private:
  void* handle_ = nullptr;
  std::string problem_;
};

}  // namespace warpglass::monitor
