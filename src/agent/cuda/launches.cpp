#include "agent/cuda/launches.h"

#include "agent/common/recorder.h"
#include "agent/common/spool.h"
#include "agent/cuda/activity.h"
#include "agent/cuda/call_data.h"
#include "agent/cuda/contexts.h"
#include "agent/cuda/counting.h"
#include "agent/cuda/idleness.h"
#include "agent/cuda/own_work.h"
#include "agent/cuda/probe_buffers.h"
#include "agent/cuda/twin_arguments.h"

namespace warpglass::agent::cuda {
namespace {

// One launch call, whichever function made it. The references are to its parameters.
struct LaunchCall {
  CUfunction& function;
  void**& listed_arguments;
  void**& packed_arguments;
  CUlaunchConfig config;
};

// What must last from a counted launch's entry callback to its exit callback.
struct CountedLaunch {
  std::shared_ptr<Kernel> kernel;
  LaunchSampler::Choice choice;
  StreamContexts contexts;
  CUlaunchConfig config{};
  CUfunction original = nullptr;
  Arguments original_arguments;
  std::optional<ProbeBuffer> buffer;
  BufferPart part;
  std::optional<TwinArguments> arguments;
};

void substitute_twin(const LaunchCall& call, CountedLaunch& launch) {
  const Twin* twin = twin_of(*launch.kernel, launch.contexts.home);
  if (twin == nullptr) {
    launch.kernel->sampler().take_back(launch.choice);
    throw launch.kernel->why_postponed();
  }
  if (twin->has_constants()) require_room_in_queues(launch.contexts.home);
  CUstream stream = launch.config.hStream;
  const CurrentContext current(launch.contexts.own);
  launch.arguments.emplace(launch.original_arguments, twin->description());
  twin->prepare(call.function, launch.config);
  launch.part = {.twin = twin->id(),
                 .layout = twin->description().layout,
                 .shape = shape_of(launch.config),
                 .held = twin->copy_constants(stream, launch.contexts.own)};
  launch.buffer.emplace(launch.contexts.home, stream, std::span(&launch.part, 1));
  const Arguments arguments = launch.arguments->with_buffer(launch.buffer->address_of(launch.part));
  call.listed_arguments = arguments.listed;
  call.packed_arguments = arguments.packed;
  call.function = twin->function();
}

// A CUkernel runs in its stream's context, whichever is current.
const std::shared_ptr<Kernel>& kernel_of(const LaunchCall& call, CUcontext home,
                                         const CUpti_CallbackData& data) {
  std::optional<CurrentContext> current;
  if (home != data.context) current.emplace(home);
  return find_kernel(home, call.function, data.symbolName);
}

void count_if_chosen(const LaunchCall& call, StreamContexts contexts,
                     const CUpti_CallbackData& data) {
  const std::shared_ptr<Kernel>& kernel = kernel_of(call, contexts.home, data);
  if (!is_recording() || !is_on_chosen_device(contexts.home)) return;
  if (kernel->shares_name()) {
    write(wire::LaunchedKernelRecord{call_id(data.correlationId), kernel->id()});
  }
  const CUlaunchConfig& c = call.config;
  const auto [lanes, group] = shape_of(c);
  const LaunchSampler::Choice choice = kernel->sampler().choose(launch_selection(), lanes, group);
  if (!choice) return;
  if (is_captured(c.hStream)) return kernel->sampler().take_back(choice);

  const OverheadSpan overhead;
  const OwnWork own(data.correlationId);
  // NOLINTNEXTLINE(modernize-make-unique): it is an aggregate that cannot be moved.
  std::unique_ptr<CountedLaunch> launch(new CountedLaunch{
      kernel, choice, contexts, c, call.function, {call.listed_arguments, call.packed_arguments}});
  try {
    substitute_twin(call, *launch);
    *data.correlationData = reinterpret_cast<std::uint64_t>(launch.release());
  } catch (const base::Error& error) {
    record_skip(*launch->kernel, error);
  }
}

void enter_launch(LaunchCall call, bool per_thread_stream, const CUpti_CallbackData& data) {
  if (call.function == nullptr || data.symbolName == nullptr) return;
  call.config.hStream = plain_stream(call.config.hStream, per_thread_stream);
  const StreamContexts contexts = contexts_of(call.config.hStream, data);
  if (contexts.home == nullptr) return;
  if (is_any_stream_captured() && is_captured(call.config.hStream)) {
    // Its module may load now, which is the time to learn which cubin that is.
    kernel_of(call, contexts.home, data);
    return;
  }
  count_if_chosen(call, contexts, data);
  begin_submitting(contexts.home);
}

// Either the program's launch is at fault, and it gets the error of its own kernel, or the twin is.
CUresult launch_original(const CountedLaunch& launch) {
  const CUresult result =
      api().cuLaunchKernelEx(&launch.config, launch.original, launch.original_arguments.listed,
                             launch.original_arguments.packed);
  if (result == CUDA_SUCCESS) {
    record_skip(*launch.kernel, base::Error("the driver refused to launch its twin"));
  } else {
    launch.kernel->sampler().take_back(launch.choice);
  }
  return result;
}

void leave_launch(const CUpti_CallbackData& data) {
  end_submitting();
  const std::unique_ptr<CountedLaunch> launch(
      reinterpret_cast<CountedLaunch*>(*data.correlationData));
  if (!launch) return;
  const OverheadSpan overhead;
  const OwnWork own(data.correlationId);
  const CurrentContext current(launch->contexts.own);
  CUresult& result = result_of(data);
  std::vector<BufferPart> parts;
  launch->part.launch = call_id(data.correlationId);
  if (result == CUDA_SUCCESS) parts.push_back(std::move(launch->part));
  launch->buffer->send_home(std::move(parts));
  if (result != CUDA_SUCCESS) result = launch_original(*launch);
}

}  // namespace

void on_launch(const CUpti_CallbackData& data, bool per_thread_stream) {
  if (data.callbackSite == CUPTI_API_EXIT) return leave_launch(data);
  *data.correlationData = 0;
  auto& p = parameters_of<cuLaunchKernel_params>(data);
  enter_launch({p.f, p.kernelParams, p.extra, launch_config(p, p.hStream)}, per_thread_stream,
               data);
}

void on_extended_launch(const CUpti_CallbackData& data, bool per_thread_stream) {
  if (data.callbackSite == CUPTI_API_EXIT) return leave_launch(data);
  *data.correlationData = 0;
  auto& p = parameters_of<cuLaunchKernelEx_params>(data);
  if (p.config == nullptr || (p.config->attrs == nullptr && p.config->numAttrs != 0)) return;
  enter_launch({p.f, p.kernelParams, p.extra, *p.config}, per_thread_stream, data);
}

void on_cooperative_launch(const CUpti_CallbackData& data, bool per_thread_stream) {
  if (data.callbackSite == CUPTI_API_EXIT) return leave_launch(data);
  *data.correlationData = 0;
  static CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                       .value = {.cooperative = 1}};
  auto& p = parameters_of<cuLaunchCooperativeKernel_params>(data);
  CUlaunchConfig config = launch_config(p, p.hStream);
  config.attrs = &cooperative;
  config.numAttrs = 1;
  void** never_packed = nullptr;
  enter_launch({p.f, p.kernelParams, never_packed, config}, per_thread_stream, data);
}

}  // namespace warpglass::agent::cuda
