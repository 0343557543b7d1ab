// Loads a driver's library in a worker process.
#pragma once

#include <dlfcn.h>

#include "base/error.h"
#include "collect/worker.h"
#include "wire/archive.h"

namespace warpglass::collect {

inline constexpr std::chrono::seconds kProbeTimeout{30};

class Library {
 public:
  Library(const char* name, const std::string& missing, const std::string& remedy)
      : name_(name), handle_(dlopen(name, RTLD_NOW)) {
    if (handle_ == nullptr) throw base::Error(missing + " (" + name + ")", remedy);
  }

  template <typename Function>
  Function* find(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    if (address == nullptr) throw base::Error(std::string(name_) + " lacks " + symbol);
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* name_;
  void* handle_;
};

template <typename Driver>
Driver in_worker(const char* subject, Driver (*load)()) {
  return wire::decode<Driver>(
      Worker(subject, kProbeTimeout, [&] { return wire::encode(load()); }).finish());
}

}  // namespace warpglass::collect
