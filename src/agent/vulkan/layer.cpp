// The layer's entrance: instances, devices, and which functions the program gets.
#include <algorithm>

#include "agent/common/flusher.h"
#include "agent/vulkan/hooks.h"
#include "agent/vulkan/queue.h"

namespace warpglass::agent::vulkan {
namespace {

using Instances = HandleTable<const void*, Instance>;

// False for a child that has lost the rest of our variables.
bool is_profiled() {
  static const bool has_spool = open_spool(wire::Api::vulkan);
  return has_spool;
}

const Hooks& hooks() {
  static const Hooks& all = *[] {
    auto* made = new Hooks;
    for (const auto hook_topic :
         {hook_bindings, hook_calls, hook_command_buffers, hook_launches, hook_layouts, hook_names,
          hook_pipelines, hook_resources, hook_submits, hook_transfers, hook_waits}) {
      hook_topic(*made);
    }
    return made;
  }();
  return all;
}

PFN_vkVoidFunction find_hook(std::string_view name) {
  const bool has_suffix = name.ends_with("KHR") || name.ends_with("EXT") || name.ends_with("AMD");
  const std::string alias =
      has_suffix ? std::string(name.substr(0, name.size() - 3)) : std::string(name) + "KHR";
  for (const std::string_view each : {name, std::string_view(alias)}) {
    if (const auto found = hooks().find(each); found != hooks().end()) return found->second;
  }
  return nullptr;
}

// The loader's part of a chain, which each layer moves on for the next.
template <typename Info>
Info* loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  const Info* info = find_in_chain<Info>(chain, type);
  while (info != nullptr && info->function != function)
    info = find_in_chain<Info>(info->pNext, type);
  return const_cast<Info*>(info);
}

VkResult create_instance(const VkInstanceCreateInfo* asked, const VkAllocationCallbacks* allocator,
                         VkInstance* made) {
  auto* link = loader_info<VkLayerInstanceCreateInfo>(
      asked->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  if (link == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const PFN_vkGetInstanceProcAddr look_up = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  VkInstanceCreateInfo info = *asked;
  VkApplicationInfo program = asked->pApplicationInfo != nullptr
                                  ? *asked->pApplicationInfo
                                  : VkApplicationInfo{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  static Function function{"vkCreateInstance"};
  std::optional<Call> call;
  if (is_profiled()) {
    call.emplace(function);
    program.apiVersion = std::max(program.apiVersion, VK_API_VERSION_1_1);
    info.pApplicationInfo = &program;
  }
  const VkResult status = reinterpret_cast<PFN_vkCreateInstance>(
      look_up(nullptr, "vkCreateInstance"))(&info, allocator, made);
  if (call) call->finish(status);
  if (status != VK_SUCCESS) return status;
  auto instance = std::make_unique<Instance>(Instance{*made, look_up, program.apiVersion});
  instance->load_functions();
  Instances::insert(dispatch_key(*made), std::move(instance));
  return status;
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  if (handle == nullptr) return;
  const PFN_vkDestroyInstance destroy = Instances::find(dispatch_key(handle))->vkDestroyInstance;
  Device::abandon_all_of(handle);
  Instances::release(dispatch_key(handle));
  destroy(handle, allocator);
}

void flush() {
  bool awaits = false;
  Device::for_each([&](Device& device) {
    device.for_each_queue([&](Queue& queue) { awaits = !queue.harvest() || awaits; });
  });
  mark_awaiting_device(awaits);
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* asked,
                       const VkAllocationCallbacks* allocator, VkDevice* made) {
  constexpr VkStructureType kType = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
  auto* link = loader_info<VkLayerDeviceCreateInfo>(asked->pNext, kType, VK_LAYER_LINK_INFO);
  const auto* adoption =
      loader_info<VkLayerDeviceCreateInfo>(asked->pNext, kType, VK_LOADER_DATA_CALLBACK);
  if (link == nullptr || adoption == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const Instance& instance = *Instances::find(dispatch_key(gpu));
  const VkLayerDeviceLink next = *link->u.pLayerInfo;
  link->u.pLayerInfo = next.pNext;
  const auto create = reinterpret_cast<PFN_vkCreateDevice>(
      next.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));

  static Function function{"vkCreateDevice"};
  Abilities abilities;
  VkResult status = VK_ERROR_INITIALIZATION_FAILED;
  if (is_profiled()) {
    Call call(function);
    DeviceRequest request(instance, gpu, *asked);
    if (request.widened() != nullptr) status = create(gpu, request.widened(), allocator, made);
    if (request.widened() != nullptr && status != VK_SUCCESS) {
      request.abilities.renounce(base::Error(
          "the driver refused the features that we need (error " + std::to_string(status) + ")",
          "counts do not depend on the device, so Mesa's lavapipe will do"));
    }
    if (status != VK_SUCCESS) status = create(gpu, asked, allocator, made);
    abilities = std::move(request.abilities);
    call.finish(status);
  } else {
    status = create(gpu, asked, allocator, made);
  }
  if (status != VK_SUCCESS) return status;
  new Device(instance, *made, next.pfnNextGetDeviceProcAddr, adoption->u.pfnSetDeviceLoaderData,
             std::move(abilities));
  if (!is_profiled()) return status;
  start_flusher(flush);
  renew_last_flush();  // The loader loads drivers and layers anew for a later instance.
  return status;
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == nullptr) return;
  Device& device = Device::of(handle);
  device.close();
  device.next.vkDestroyDevice(handle, allocator);
}

PFN_vkVoidFunction device_function(VkDevice handle, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (name == "vkDestroyDevice") return reinterpret_cast<PFN_vkVoidFunction>(destroy_device);
  Device& device = Device::of(handle);
  const PFN_vkVoidFunction next = device.look_up(handle, text);
  if (next == nullptr || !is_profiled()) return next;
  if (is_hidden(device.abilities, name)) return nullptr;
  if (const PFN_vkVoidFunction hook = find_hook(name)) return hook;
  return name.starts_with("vkCmd") ? mirror(device, name, next) : next;
}

PFN_vkVoidFunction instance_function(VkInstance handle, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetInstanceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(instance_function);
  if (name == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_function);
  if (name == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
  if (name == "vkDestroyInstance") return reinterpret_cast<PFN_vkVoidFunction>(destroy_instance);
  if (name == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
  const Instance* instance = handle != nullptr ? Instances::find(dispatch_key(handle)) : nullptr;
  const PFN_vkVoidFunction next = instance != nullptr ? instance->look_up(handle, text) : nullptr;
  const bool may_hook =
      next != nullptr && is_profiled() && name.find("DebugUtils") != std::string_view::npos;
  const PFN_vkVoidFunction hook = may_hook ? find_hook(name) : nullptr;
  return hook != nullptr ? hook : next;
}

}  // namespace
}  // namespace warpglass::agent::vulkan

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  constexpr std::uint32_t kVersion = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < kVersion) return VK_ERROR_INITIALIZATION_FAILED;
  pVersionStruct->loaderLayerInterfaceVersion = kVersion;
  pVersionStruct->pfnGetInstanceProcAddr = warpglass::agent::vulkan::instance_function;
  pVersionStruct->pfnGetDeviceProcAddr = warpglass::agent::vulkan::device_function;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
