// Which context a launch belongs to. A green context is a share of a device's cores; its modules
// and memory are those of the device's primary context, its home. Any other is its own home.
#pragma once

#include <cstdint>

#include "agent/cuda/libraries.h"

namespace warpglass::agent::cuda {

void note_context_created();

CUcontext home_of(CUcontext context);
// False if `run --device` chose another device than the context's.
bool is_on_chosen_device(CUcontext context);

struct StreamContexts {
  CUcontext own = nullptr;
  CUcontext home = nullptr;
};

// For a stream that the program names in `call`. Both are null if the driver does not know it.
StreamContexts contexts_of(CUstream stream, const CUpti_CallbackData& call);

// Equal for the same stream only, although a default stream's handle stands for many.
class StreamIdentity {
 public:
  StreamIdentity(CUstream stream, CUcontext own);
  bool operator==(const StreamIdentity&) const = default;

 private:
  CUstream stream_;
  CUcontext context_;
  std::uint32_t thread_;
};

// Makes a context current for its own lifetime.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context);
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();

 private:
  bool pushed_;
};

}  // namespace warpglass::agent::cuda
