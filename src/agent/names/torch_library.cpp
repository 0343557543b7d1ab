#include "agent/names/torch_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "agent/common/recorder.h"
#include "base/text.h"

namespace warpglass::agent::names {
namespace {

// at::RecordScope
enum class Scope : std::uint8_t { function = 0, backward_function = 1, user = 7 };

// PyTorch takes a unique_ptr<at::ObserverContext> from a start callback; ours are all null.
using NoContext = std::unique_ptr<char>;
using Start = NoContext (*)(const TorchCall&);
using End = void (*)(const TorchCall&, void* context);

// at::RecordFunctionCallback. Its flags are one for each scope, then those that ask for inputs,
// outputs and ids, then room for more.
struct Callback {
  Start start;
  End end;
  double sampling_probability;
  std::array<bool, 104> flags;
};

// Room for an at::RecordFunction, several times over.
using CallWords = std::array<std::uint64_t, 512>;
constexpr std::uint64_t kNone = ~std::uint64_t{0};

struct Torch {
  std::uint64_t (*add_global_callback)(Callback) = nullptr;
  std::uint64_t (*add_thread_callback)(Callback) = nullptr;
  void (*remove_callback)(std::uint64_t) = nullptr;
  void (*disable_callback)(std::uint64_t) = nullptr;
  void (*enable_callback)(std::uint64_t) = nullptr;
  void (*construct)(void*, Scope) = nullptr;
  void (*destroy)(void*) = nullptr;
  const char* (*name)(const TorchCall*) = nullptr;
  std::uint64_t (*thread)() = nullptr;
  std::uint64_t (*next_sequence_number)() = nullptr;
  std::size_t sequence_word = 0;
  std::size_t forward_thread_word = 0;
  TorchObserver observer{};
  std::array<std::uint64_t, 2> callbacks{};
};
constinit Torch g_torch;

// Unlike dlopen, this waits for no library's constructors.
const char* find_library() {
  const char* path = "";
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        if (!base::contains(library->dlpi_name, "/libtorch_cpu.so")) return 0;
        *static_cast<const char**>(found) = library->dlpi_name;
        return 1;
      },
      &path);
  return path;
}

bool resolve_functions(void* library) {
  const auto resolve = [&]<typename Function>(const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  return library != nullptr &&
         resolve("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE",
                 g_torch.add_global_callback) &&
         resolve("_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE",
                 g_torch.add_thread_callback) &&
         resolve("_ZN2at14removeCallbackEm", g_torch.remove_callback) &&
         resolve("_ZN2at15disableCallbackEm", g_torch.disable_callback) &&
         resolve("_ZN2at16reenableCallbackEm", g_torch.enable_callback) &&
         resolve("_ZN2at14RecordFunctionC1ENS_11RecordScopeE", g_torch.construct) &&
         resolve("_ZN2at14RecordFunctionD1Ev", g_torch.destroy) &&
         resolve("_ZNK2at14RecordFunction4nameEv", g_torch.name) &&
         resolve("_ZN2at14RecordFunction15currentThreadIdEv", g_torch.thread) &&
         resolve("_ZN2at15sequence_number4peekEv", g_torch.next_sequence_number);
}

Callback callback_for(Scope scope) {
  const Start forward = [](const TorchCall& call) {
    g_torch.observer.enter(call);
    return NoContext();
  };
  const Start backward = [](const TorchCall& call) {
    g_torch.observer.enter_backward(call);
    return NoContext();
  };
  const End end = [](const TorchCall& call, void*) { g_torch.observer.leave(call); };
  Callback callback{scope == Scope::function ? forward : backward, end, 1.0};
  callback.flags.at(static_cast<std::size_t>(scope)) = true;
  return callback;
}

// What a new at::RecordFunction holds. It is never started, so no callback runs.
CallWords words_of_new_call(Scope scope) {
  alignas(64) CallWords memory{};
  g_torch.construct(memory.data(), scope);
  const CallWords words = memory;
  g_torch.destroy(memory.data());
  return words;
}

// Tries our idea of a callback on this thread alone: a call must pick it up if and only if it has
// the callback's scope.
bool takes_callback(Scope own) {
  const Callback callback = callback_for(own);
  const std::array pair{reinterpret_cast<std::uint64_t>(callback.start),
                        reinterpret_cast<std::uint64_t>(callback.end)};
  const auto is_picked_up = [&](Scope scope) {
    const CallWords words = words_of_new_call(scope);
    return std::search(words.begin(), words.end(), pair.begin(), pair.end()) != words.end();
  };
  const std::uint64_t handle = g_torch.add_thread_callback(callback);
  const bool as_expected = is_picked_up(own) && !is_picked_up(Scope::user);
  g_torch.remove_callback(handle);
  return as_expected;
}

// The fields have moved between versions, and no function reads them. But only two start as -1: the
// sequence number, and a debug handle that lies three words after the forward thread.
void find_node_fields() {
  const CallWords words = words_of_new_call(Scope::user);
  if (std::count(words.begin(), words.end(), kNone) != 2) return;
  const auto* sequence = std::find(words.begin(), words.end(), kNone);
  const auto* debug_handle = std::find(sequence + 1, words.end(), kNone);
  g_torch.sequence_word = static_cast<std::size_t>(sequence - words.begin());
  g_torch.forward_thread_word = static_cast<std::size_t>(debug_handle - words.begin()) - 3;
}

}  // namespace

TorchState observe_torch(const TorchObserver& observer) {
  constexpr const char* kRemedy = "use PyTorch 2.1 to 2.14";
  const std::string path = find_library();
  if (path.empty()) return TorchState::absent;
  g_torch.observer = observer;
  if (!resolve_functions(dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) ||
      !takes_callback(Scope::function) || !takes_callback(Scope::backward_function)) {
    record_notice("kernels have no operators: we cannot follow this version of PyTorch", kRemedy);
    return TorchState::unknown;
  }
  find_node_fields();
  if (g_torch.sequence_word == 0) {
    record_notice("backward kernels have no Python lines in this version of PyTorch", kRemedy);
  }
  g_torch.callbacks = {g_torch.add_global_callback(callback_for(Scope::function)),
                       g_torch.add_global_callback(callback_for(Scope::backward_function))};
  return TorchState::observed;
}

void watch_operators(bool watches) {
  for (const std::uint64_t callback : g_torch.callbacks) {
    (watches ? g_torch.enable_callback : g_torch.disable_callback)(callback);
  }
}

const char* name_of(const TorchCall& call) {
  return g_torch.name(&call);
}

std::optional<GraphNode> node_of(const TorchCall& call) {
  const auto* words = reinterpret_cast<const std::uint64_t*>(&call);
  if (g_torch.sequence_word == 0 || words[g_torch.sequence_word] == kNone) return std::nullopt;
  return GraphNode{words[g_torch.forward_thread_word], words[g_torch.sequence_word]};
}

std::uint64_t next_sequence_number() {
  return g_torch.next_sequence_number();
}

std::uint64_t torch_thread() {
  return g_torch.thread();
}

}  // namespace warpglass::agent::names
