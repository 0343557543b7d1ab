#include "agent/level_zero/tracer.h"

#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <link.h>

#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "agent/common/counting.h"
#include "agent/common/device_choice.h"
#include "agent/common/errno_keeper.h"
#include "agent/level_zero/queue.h"
#include "base/text.h"

namespace warpglass::agent::level_zero {
namespace {

constexpr std::size_t kMostFunctions = 320;
constexpr std::string_view kRegisterStart = "zelTracer";
constexpr std::string_view kRegisterEnd = "RegisterCallback";

using Callback = void (*)(void* in, ze_result_t status, void* ours, void** of_call);

struct Traced {
  std::string name;
  Function function;
  Hooks hooks;
};

// The layer does not nest its callbacks, so a thread is in one call at most.
struct Current {
  bool is_untraced = false;
  const Traced* traced = nullptr;
  std::optional<Call> call;
  Sequel* sequel = nullptr;
};

thread_local constinit Current t_current;
std::array<Traced*, kMostFunctions> g_traced;

std::map<std::string_view, Hooks>& all_hooks() {
  static auto& instance = *new std::map<std::string_view, Hooks>;
  return instance;
}

void note_failure(const std::exception& error) {
  record_notice(std::string("some Level Zero commands are missing, because ") + error.what());
}

void enter(Traced& traced, void* in) {
  Current& current = t_current;
  if (current.is_untraced) return;
  current.traced = &traced;
  Call& call = current.call.emplace(traced.function);
  if (traced.hooks.before == nullptr) return;
  const ErrnoKeeper keeper;
  try {
    current.sequel = traced.hooks.before(call, in).release();
  } catch (const std::exception& error) {
    note_failure(error);
  }
  call.restart();
}

void leave(void* in, ze_result_t status, void* /*ours*/, void** /*of_call*/) {
  Current& current = t_current;
  const Traced* traced = std::exchange(current.traced, nullptr);
  if (traced == nullptr || !current.call) return;
  current.call->finish(static_cast<std::int32_t>(status));
  const ErrnoKeeper keeper;
  const std::unique_ptr<Sequel> sequel(std::exchange(current.sequel, nullptr));
  try {
    if (sequel) sequel->finish(*current.call, status == ZE_RESULT_SUCCESS);
    if (traced->hooks.after != nullptr && status == ZE_RESULT_SUCCESS) traced->hooks.after(in);
    if (current.call->waits() && status != ZE_RESULT_NOT_READY) Queue::save_all_after_wait();
  } catch (const std::exception& error) {
    note_failure(error);
  }
}

// A callback is not told its function, so each function needs its own.
template <std::size_t... kIndex>
constexpr std::array<Callback, kMostFunctions> prologues(std::index_sequence<kIndex...> /*all*/) {
  return {[](void* in, ze_result_t, void*, void**) { enter(*g_traced[kIndex], in); }...};
}

// From the loader's own symbols, so that functions newer than our headers are seen too.
std::vector<std::string_view> registrars_in(void* loader) {
  const link_map* map = nullptr;
  if (dlinfo(loader, RTLD_DI_LINKMAP, &map) != 0) return {};
  std::uintptr_t start = 0;
  std::size_t size = 0;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) start = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  if (start < map->l_addr) start += map->l_addr;
  std::vector names = base::split({reinterpret_cast<const char*>(start), size}, '\0');
  std::erase_if(names, [](std::string_view name) {
    return !name.starts_with(kRegisterStart) || !name.ends_with(kRegisterEnd);
  });
  return names;
}

CallKind kind_of(std::string_view name) {
  if (base::contains(name, "Append") || base::contains(name, "Execute")) return CallKind::enqueue;
  if (name.ends_with("Synchronize")) return CallKind::wait;
  if (name.starts_with("MemAlloc")) return CallKind::allocate;
  return name == "ModuleCreate" || name == "ModuleDynamicLink" ? CallKind::compile
                                                               : CallKind::other;
}

Traced* new_traced(std::string_view name) {
  auto* traced = new Traced{"ze" + std::string(name), {.kind = kind_of(name)}, hooks_of(name)};
  traced->function.name = traced->name.c_str();
  const bool appends = name.starts_with("CommandList") && base::contains(name, "Append");
  if (appends && traced->hooks.before == nullptr) traced->hooks.before = note_unknown_append;
  return traced;
}

template <typename Pointer>
Pointer find(void* loader, const char* name) {
  void* found = dlsym(loader, name);
  if (found == nullptr) throw base::Error(std::string("its loader lacks ") + name);
  return reinterpret_cast<Pointer>(found);
}

void start(void* loader) {
  // The program may change its environment later.
  wishes();
  chosen_device();
#define WG_FIND(name) driver.name = find<decltype(driver.name)>(loader, #name);
  WG_LEVEL_ZERO_FUNCTIONS(WG_FIND)
#undef WG_FIND
  for (const auto hook :
       {hook_appends, hook_contexts, hook_events, hook_kernels, hook_lists, hook_queues})
    hook();
  const zel_tracer_desc_t shape{ZEL_STRUCTURE_TYPE_TRACER_DESC, nullptr, &driver};
  zel_tracer_handle_t tracer = nullptr;
  if (find<decltype(&zelTracerCreate)>(loader, "zelTracerCreate")(&shape, &tracer) != 0)
    throw base::Error("its loader has not loaded the tracing layer");

  static constexpr std::array kPrologues = prologues(std::make_index_sequence<kMostFunctions>());
  const std::vector<std::string_view> registrars = registrars_in(loader);
  if (registrars.empty() || registrars.size() > kMostFunctions)
    throw base::Error("its loader has " + std::to_string(registrars.size()) +
                      " functions to trace");
  for (std::size_t i = 0; i < registrars.size(); ++i) {
    using Register = ze_result_t (*)(zel_tracer_handle_t, zel_tracer_reg_t, Callback);
    std::string_view name = registrars[i].substr(kRegisterStart.size());
    name.remove_suffix(kRegisterEnd.size());
    g_traced[i] = new_traced(name);
    const auto add = find<Register>(loader, std::string(registrars[i]).c_str());
    add(tracer, ZEL_REGISTER_PROLOGUE, kPrologues[i]);
    add(tracer, ZEL_REGISTER_EPILOGUE, leave);
  }
  check(find<decltype(&zelTracerSetEnabled)>(loader, "zelTracerSetEnabled")(tracer, 1),
        "enable our tracer");
}

}  // namespace

Hooks& hooks_of(std::string_view name) {
  return all_hooks()[name];
}

void leave_thread_untraced() {
  t_current.is_untraced = true;
}

}  // namespace warpglass::agent::level_zero

// Called by the preloaded library after each start of Level Zero.
extern "C" [[gnu::visibility("default")]] void warpglass_level_zero_start(void* loader) {
  using namespace warpglass;
  const agent::ErrnoKeeper keeper;
  [[maybe_unused]] static const bool has_started = [loader] {
    if (!agent::open_spool(wire::Api::level_zero)) return false;
    try {
      agent::level_zero::start(loader);
    } catch (const std::exception& error) {
      agent::record_notice(
          std::string("Level Zero goes unseen, because ") + error.what(),
          "install libze1 1.8 or later, and leave ZE_ENABLE_TRACING_LAYER as it is");
      return false;
    }
    return true;
  }();
}
