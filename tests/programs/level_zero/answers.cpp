// Prints the driver's answers to queries and to wrong calls. Warpglass must change none of them.
#include "answers.h"

#include <array>

#include "session.h"

#define SHOW(call) std::printf("%s -> %#zx\n", #call, static_cast<std::size_t>(call))

namespace {

void show_objects(const Session& session, const ImmediateStream& stream) {
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  SHOW(zeKernelGetProperties(stream.kernel, &properties));
  SHOW(properties.numKernelArgs);
  SHOW(properties.maxSubgroupSize);
  std::array<char, 256> name{};
  std::size_t size = name.size();
  SHOW(zeKernelGetName(stream.kernel, &size, name.data()));
  std::puts(name.data());
  SHOW(zeModuleGetNativeBinary(session.module, &size, nullptr));
  std::string binary(size, '\0');
  SHOW(zeModuleGetNativeBinary(session.module, &size, reinterpret_cast<uint8_t*>(binary.data())));
  SHOW(std::hash<std::string>()(binary));
}

void show_event_of_a_launch(const Session& session, const ImmediateStream& stream,
                            ze_event_pool_flags_t flags) {
  ze_event_handle_t event = Session::event_in(session.pool(flags));
  ze_event_handle_t gate = session.event();
  const auto show_state = [&] {
    SHOW(zeEventQueryStatus(event));
    SHOW(zeEventHostSynchronize(event, 0));
    ze_kernel_timestamp_result_t stamps{};
    if ((flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0)
      SHOW(zeEventQueryKernelTimestamp(event, &stamps));
    SHOW(stamps.global.kernelEnd != 0);
  };
  stream.launch(stream.list, 1, gate, event);
  show_state();
  MUST(zeEventHostSignal(gate));
  MUST(zeEventHostSynchronize(event, kForever));
  show_state();
  SHOW(zeEventHostReset(event));
  show_state();
}

void show_wrong_appends(ze_command_list_handle_t list, const Bumper& bumper) {
  int* data = bumper.data;
  const int pattern = 0;
  SHOW(zeCommandListAppendLaunchKernel(nullptr, bumper.kernel, &kOneGroup, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendLaunchKernel(list, nullptr, &kOneGroup, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendLaunchKernel(list, bumper.kernel, nullptr, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendLaunchKernel(list, bumper.kernel, &kOneGroup, nullptr, 1, nullptr));
  SHOW(zeCommandListAppendLaunchKernelIndirect(list, bumper.kernel, nullptr, nullptr, 0, nullptr));
  MUST(zeKernelSetGroupSize(bumper.kernel, 1 << 20, 1, 1));
  SHOW(zeCommandListAppendLaunchKernel(list, bumper.kernel, &kOneGroup, nullptr, 0, nullptr));
  MUST(zeKernelSetGroupSize(bumper.kernel, kLanes, 1, 1));
  SHOW(zeCommandListAppendMemoryCopy(list, nullptr, data, kBytes, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendMemoryCopy(list, data, nullptr, kBytes, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendMemoryCopyRegion(list, data, nullptr, 0, 0, data, nullptr, 0, 0, nullptr,
                                           0, nullptr));
  SHOW(zeCommandListAppendMemoryFill(list, data, nullptr, 4, kBytes, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendMemoryFill(list, data, &pattern, 1 << 26, kBytes, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendMemoryFill(list, data, &pattern, SIZE_MAX, kBytes, nullptr, 0, nullptr));
  SHOW(zeCommandListAppendWaitOnEvents(list, 1, nullptr));
  SHOW(zeCommandListAppendEventReset(list, nullptr));
  SHOW(zeCommandListAppendBarrier(list, nullptr, 1, nullptr));
}

void show_wrong_objects(const Session& session, const Bumper& bumper) {
  ze_command_list_handle_t list = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  ze_event_handle_t event = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  ze_module_handle_t module = nullptr;
  const ze_event_pool_desc_t no_events{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC};
  const ze_event_pool_desc_t unknown_flags{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, 1 << 20, 1};
  const ze_kernel_desc_t no_name{ZE_STRUCTURE_TYPE_KERNEL_DESC};
  SHOW(zeCommandListCreate(session.context, session.device, nullptr, &list));
  SHOW(zeCommandListCreateImmediate(session.context, session.device, nullptr, &list));
  SHOW(zeEventPoolCreate(session.context, nullptr, 0, nullptr, &pool));
  SHOW(zeEventPoolCreate(session.context, &no_events, 0, nullptr, &pool));
  SHOW(zeEventPoolCreate(session.context, &unknown_flags, 0, nullptr, &pool));
  SHOW(zeEventCreate(nullptr, nullptr, &event));
  SHOW(zeModuleCreate(session.context, session.device, nullptr, &module, nullptr));
  SHOW(zeKernelCreate(session.module, &no_name, &kernel));
  SHOW(zeKernelSetArgumentValue(nullptr, 0, SIZE_MAX, &kernel));
  SHOW(zeMemAllocHost(session.context, nullptr, kBytes, 0, nullptr));
  SHOW(zeEventHostReset(nullptr));
  SHOW(zeEventHostSynchronize(nullptr, 0));
  SHOW(zeEventQueryStatus(nullptr));
  SHOW(zeCommandQueueExecuteCommandLists(session.queue(), 1, nullptr, nullptr));
  list = bumper.record(session);
  SHOW(zeCommandQueueExecuteCommandLists(nullptr, 1, &list, nullptr));
  SHOW(zeCommandQueueExecuteCommandLists(session.queue(), 0, &list, nullptr));
  SHOW(zeCommandListDestroy(nullptr));
  SHOW(zeCommandQueueDestroy(nullptr));
  SHOW(zeEventDestroy(nullptr));
  SHOW(zeEventPoolDestroy(nullptr));
  SHOW(zeKernelDestroy(nullptr));
  SHOW(zeModuleDestroy(nullptr));
  SHOW(zeContextDestroy(nullptr));
}

}  // namespace

void answers(const Words& /*words*/) {
  const Session session;
  ImmediateStream stream(session);
  show_objects(session, stream);
  stream.run(2);
  ze_command_queue_handle_t queue = session.queue();
  execute(queue, stream.record(session, 2));
  MUST(zeCommandQueueSynchronize(queue, kForever));
  for (const ze_event_pool_flags_t flags : {0, 1, 4, 5})
    show_event_of_a_launch(session, stream, flags);
  show_objects(session, stream);
  stream.print_launches();
}

void errors(const Words& /*words*/) {
  const Session session;
  ImmediateStream stream(session);
  ze_command_list_handle_t regular = session.regular_list();
  for (ze_command_list_handle_t list : {stream.list, regular}) show_wrong_appends(list, stream);
  show_wrong_objects(session, stream);
  stream.run(1);

  // The copy that is counted must hold the commands that were accepted, and no others.
  const int hundred = 100;
  MUST(zeCommandListAppendMemoryFill(regular, stream.data, &hundred, sizeof hundred, kBytes,
                                     nullptr, 0, nullptr));
  stream.launch(regular);
  MUST(zeCommandListClose(regular));
  ze_command_queue_handle_t queue = session.queue();
  execute(queue, regular);
  MUST(zeCommandQueueSynchronize(queue, kForever));
  stream.print_launches();
}
