// The entry point that each copy of NVTX in the program calls, at its first use, for
// NVTX_INJECTION64_PATH. That may be long before CUDA starts, so nothing here needs CUDA.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "agent/common/errno_keeper.h"
#include "agent/common/spool.h"
#include "agent/common/window.h"
#include "agent/names/deferred_ranges.h"
#include "agent/names/memo.h"
#include "base/utf8.h"

namespace warpglass::agent::names {
namespace {

using wire::RangeKind;
using Attributes = const nvtxEventAttributes_t*;

// What the handle of a domain or a registered string points to.
struct Text {
  std::string text;
  CachedId id;
};

std::string_view text_of(const char* text) {
  return text != nullptr ? text : "";
}

std::string text_of(const wchar_t* wide) {
  std::string text;
  for (; wide != nullptr && *wide != 0; ++wide)
    base::append_utf8(text, static_cast<char32_t>(*wide));
  return text;
}

// Equal texts share a handle, so that they name one domain and cost memory once.
template <typename Handle>
Handle handle_of(std::string_view text) {
  struct Texts {
    std::mutex mutex;
    std::map<std::string, Text, std::less<>> known;
  };
  auto& texts = per_process<Texts>();
  const std::lock_guard lock(texts.mutex);
  auto found = texts.known.find(text);
  if (found == texts.known.end()) {
    found = texts.known.try_emplace(std::string(text)).first;
    found->second.text = text;
  }
  return reinterpret_cast<Handle>(&found->second);
}

std::uint32_t name_of_handle(void* handle) {
  auto* known = static_cast<Text*>(handle);
  return known == nullptr ? 0 : known->id.get([&] { return quick_name_id(known->text); });
}

// Calls `use` with the message's text.
void with_text(const auto* message, const auto& use) {
  return use(text_of(message));
}

void with_text(Attributes event, const auto& use) {
  constexpr std::size_t kNeeded = offsetof(nvtxEventAttributes_t, message) + sizeof(void*);
  if (event == nullptr || event->size < kNeeded) return use("");
  const auto* registered = reinterpret_cast<const Text*>(event->message.registered);
  switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return use(text_of(event->message.ascii));
    case NVTX_MESSAGE_TYPE_UNICODE:
      return use(text_of(event->message.unicode));
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return registered != nullptr ? use(registered->text) : use("");
    default:
      return use("");
  }
}

// A thread's pushed ranges, of all domains.
class Pushed {
 public:
  // Null once the thread's objects are gone.
  static Pushed* of_this_thread() {
    if (t_is_gone) return nullptr;
    thread_local Pushed pushed;
    if (std::exchange(pushed.generation_, process_generation()) != process_generation()) {
      pushed.ranges_.clear();  // They are the parent's.
    }
    return &pushed;
  }
  ~Pushed() { t_is_gone = true; }

  void push(std::uint32_t domain, std::uint64_t id) { ranges_[domain].push_back(id); }
  // 0 where nothing is open.
  std::uint64_t pop(std::uint32_t domain) {
    std::vector<std::uint64_t>& ids = ranges_[domain];
    if (ids.empty()) return 0;
    const std::uint64_t id = ids.back();
    ids.pop_back();
    return id;
  }

 private:
  static inline thread_local bool t_is_gone = false;
  std::uint32_t generation_ = 0;
  std::map<std::uint32_t, std::vector<std::uint64_t>> ranges_;
};

template <typename Message>
std::uint64_t begin(RangeKind kind, nvtxDomainHandle_t domain, Message message) {
  wire::RangeRecord record{new_id(), base::now_ns(), 0, name_of_handle(domain), thread_id(), kind};
  with_text(message, [&](std::string_view name) {
    if (in_window()) {
      write_deferred_ranges();
      record.name = quick_name_id(name);
      write(record);
    } else if (kind != RangeKind::mark) {
      defer_range(record, std::string(name));
    }
  });
  return record.id;
}

void end(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) {
  if (id != 0 && !drop_if_unseen(id)) write(wire::RangeEndRecord{id, base::now_ns()});
}

template <typename Message>
void mark(nvtxDomainHandle_t domain, Message message) {
  begin(RangeKind::mark, domain, message);
}

template <typename Message>
nvtxRangeId_t start(nvtxDomainHandle_t domain, Message message) {
  return begin(RangeKind::process, domain, message);
}

// Pushes and pops answer as they do without a tool, not with the depth.
template <typename Message>
int push(nvtxDomainHandle_t domain, Message message) {
  if (Pushed* pushed = Pushed::of_this_thread()) {
    pushed->push(name_of_handle(domain), begin(RangeKind::thread, domain, message));
  }
  return NVTX_NO_PUSH_POP_TRACKING;
}

int pop(nvtxDomainHandle_t domain) {
  if (Pushed* pushed = Pushed::of_this_thread()) end(domain, pushed->pop(name_of_handle(domain)));
  return NVTX_NO_PUSH_POP_TRACKING;
}

template <typename Letter>
nvtxDomainHandle_t create_domain(const Letter* name) {
  return handle_of<nvtxDomainHandle_t>(text_of(name));
}

template <typename Letter>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, const Letter* text) {
  return handle_of<nvtxStringHandle_t>(text_of(text));
}

// `function` as the program may call it: nothing unwinds out of it, and errno stays.
template <auto function, typename... Arguments>
auto guarded(Arguments... arguments) -> decltype(function(arguments...)) {
  const ErrnoKeeper keeper;
  try {
    return function(arguments...);
  } catch (const std::exception&) {
    return decltype(function(arguments...))();  // Out of memory.
  }
}

template <auto function, typename... Arguments>
auto in_default_domain(Arguments... arguments) -> decltype(function(nullptr, arguments...)) {
  return guarded<function>(nvtxDomainHandle_t{}, arguments...);
}

// The functions of one of NVTX's modules. An older NVTX has fewer.
class Module {
 public:
  Module(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) size_ = 0;
  }

  template <typename Function>
  void set(unsigned id, std::type_identity_t<Function> function) const {
    if (id < size_ && table_[id] != nullptr) {
      *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

void attach(const NvtxExportTableCallbacks& callbacks) {
  const Module core(callbacks, NVTX_CB_MODULE_CORE);
  const Module core2(callbacks, NVTX_CB_MODULE_CORE2);
#define WARPGLASS_CORE(name, function) \
  core.set<nvtx##name##_impl_fntype>(NVTX_CBID_CORE_##name, in_default_domain<(function)>)
#define WARPGLASS_CORE2(name, function) \
  core2.set<nvtx##name##_impl_fntype>(NVTX_CBID_CORE2_##name, guarded<(function)>)
  WARPGLASS_CORE(MarkEx, mark<Attributes>);
  WARPGLASS_CORE(MarkA, mark<const char*>);
  WARPGLASS_CORE(MarkW, mark<const wchar_t*>);
  WARPGLASS_CORE(RangeStartEx, start<Attributes>);
  WARPGLASS_CORE(RangeStartA, start<const char*>);
  WARPGLASS_CORE(RangeStartW, start<const wchar_t*>);
  WARPGLASS_CORE(RangeEnd, end);
  WARPGLASS_CORE(RangePushEx, push<Attributes>);
  WARPGLASS_CORE(RangePushA, push<const char*>);
  WARPGLASS_CORE(RangePushW, push<const wchar_t*>);
  WARPGLASS_CORE(RangePop, pop);
  WARPGLASS_CORE2(DomainMarkEx, mark<Attributes>);
  WARPGLASS_CORE2(DomainRangeStartEx, start<Attributes>);
  WARPGLASS_CORE2(DomainRangeEnd, end);
  WARPGLASS_CORE2(DomainRangePushEx, push<Attributes>);
  WARPGLASS_CORE2(DomainRangePop, pop);
  WARPGLASS_CORE2(DomainRegisterStringA, register_string<char>);
  WARPGLASS_CORE2(DomainRegisterStringW, register_string<wchar_t>);
  WARPGLASS_CORE2(DomainCreateA, create_domain<char>);
  WARPGLASS_CORE2(DomainCreateW, create_domain<wchar_t>);
#undef WARPGLASS_CORE
#undef WARPGLASS_CORE2
}

}  // namespace
}  // namespace warpglass::agent::names

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_table) {
  using namespace warpglass;
  static const bool is_profiled = agent::open_spool(wire::Api::cuda);
  const auto* table = static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (!is_profiled || table == nullptr) return 0;
  agent::names::attach(*table);
  return 1;
}
