// Makes the functions that stand between the program and the driver.
//
// A wrapper records its call and leaves the rest to a hook, which takes the Call, the driver's
// function and the program's arguments. A hook always gets somewhere to put an error code.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "agent/common/call.h"
#include "agent/opencl/driver.h"
#include "agent/opencl/driver_tables.h"

// Wraps an entry of the cl_icd_dispatch `table`.
#define WG_WRAP(table, function, kind, ...) \
  wrap<&cl_icd_dispatch::function>(table, #function, CallKind::kind, WG_UNIQUE_HOOK(__VA_ARGS__))

// Wraps a function of type `Pointer` that programs fetch by name.
#define WG_WRAP_EXTENSION(Pointer, function, kind, ...) \
  wrap_extension<Pointer>(#function, CallKind::kind, WG_UNIQUE_HOOK(__VA_ARGS__))

// Each lambda has a type of its own, which gives each wrapper its own static members.
#define WG_UNIQUE_HOOK(...)                          \
  [](Call& call_, auto real_, auto... arguments_) {  \
    return __VA_ARGS__(call_, real_, arguments_...); \
  }

namespace warpglass::agent::opencl {

// Each topic wraps its own functions.
void wrap_plain_calls(cl_icd_dispatch& table);
void wrap_queues(cl_icd_dispatch& table);
void wrap_events(cl_icd_dispatch& table);
void wrap_memory(cl_icd_dispatch& table);
void wrap_transfers(cl_icd_dispatch& table);
void wrap_programs(cl_icd_dispatch& table);
void wrap_kernels(cl_icd_dispatch& table);
void wrap_launches(cl_icd_dispatch& table);
void wrap_extension_lookups(cl_icd_dispatch& table);

// Takes a driver's function and returns its wrapper, or null if there is none left.
using ExtensionBinder = void* (*)(void* real);
void register_extension(std::string_view name, ExtensionBinder binder);

// The hook of a call that is only recorded.
auto pass_on(Call& /*call*/, auto real, auto... arguments) {
  return real(arguments...);
}

// The hooks that keep a HandleTable in step with the program's references.
template <typename Table>
cl_int retain_in(Call& /*call*/, auto real, auto handle) {
  const cl_int status = real(handle);
  if (status == CL_SUCCESS) Table::retain(handle);
  return status;
}

template <typename Table>
cl_int release_in(Call& /*call*/, auto real, auto handle) {
  Table::release(handle);
  return real(handle);
}

template <typename Hook, typename Pointer>
class Wrapper;

template <typename Hook, typename Result, typename... Arguments>
class Wrapper<Hook, Result (*)(Arguments...)> {
 public:
  using Pointer = Result (*)(Arguments...);
  static inline Function function;

  // Every platform has its own copy of an extension function, so each takes one of `kSlots`.
  template <std::size_t kSlots, std::size_t kSlot = 0>
  static Pointer bind(Pointer real) {
    Pointer bound = nullptr;
    if (real_<kSlot>.compare_exchange_strong(bound, real) || bound == real) return enter<kSlot>;
    if constexpr (kSlot + 1 < kSlots) return bind<kSlots, kSlot + 1>(real);
    return nullptr;
  }

 private:
  template <std::size_t kSlot>
  static inline std::atomic<Pointer> real_{nullptr};

  template <std::size_t kSlot>
  static Result enter(Arguments... arguments) {
    return run(real_<kSlot>.load(std::memory_order_relaxed), arguments...);
  }

  static Result run(Pointer real, Arguments... arguments) {
    Call call(function);
    if constexpr (std::is_void_v<Result>) {
      Hook{}(call, real, arguments...);
      call.finish(CL_SUCCESS);
    } else if constexpr (std::is_same_v<Result, cl_int>) {
      const cl_int status = Hook{}(call, real, arguments...);
      call.finish(status);
      return status;
    } else {
      cl_int own_status = CL_SUCCESS;
      const cl_int* status =
          ensure_status(own_status, std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)));
      Result result = Hook{}(call, real, arguments...);
      call.finish(result == nullptr ? *status : CL_SUCCESS);
      return result;
    }
  }

  // A function that returns an object gives its error through its last argument, if at all.
  template <typename Last>
  static const cl_int* ensure_status(cl_int& own, Last& last) {
    if constexpr (std::is_same_v<Last, cl_int*>) {
      if (last == nullptr) last = &own;
      return last;
    }
    return &own;
  }
};

// Without a layer, this runs for each driver's table, and fills `driver` as it goes.
template <auto kEntry, typename Hook>
void wrap(cl_icd_dispatch& table, const char* name, CallKind kind, Hook /*hook*/) {
  constexpr std::size_t kMostDrivers = 8;
  using Pointer = std::remove_reference_t<decltype(table.*kEntry)>;
  using Wrapped = Wrapper<Hook, Pointer>;
  Wrapped::function.name = name;
  Wrapped::function.kind = kind;
  Pointer& entry = table.*kEntry;
  if (entry == nullptr) return;
  if constexpr (ByObject<kEntry, Pointer>::kPossible) {
    if (driver.*kEntry == nullptr) driver.*kEntry = ByObject<kEntry, Pointer>::call;
    entry = Wrapped::template bind<1>(driver.*kEntry);
  } else if (const Pointer wrapper = Wrapped::template bind<kMostDrivers>(entry)) {
    entry = wrapper;
  }
}

template <typename Pointer, typename Hook>
void wrap_extension(const char* name, CallKind kind, Hook /*hook*/) {
  using Wrapped = Wrapper<Hook, Pointer>;
  Wrapped::function.name = name;
  Wrapped::function.kind = kind;
  register_extension(name, [](void* real) {
    return reinterpret_cast<void*>(Wrapped::template bind<4>(reinterpret_cast<Pointer>(real)));
  });
}

}  // namespace warpglass::agent::opencl
