// Launches a kernel, or its twin in its place.
#include <algorithm>
#include <functional>

#include "agent/opencl/capture/capture.h"
#include "agent/opencl/extensions.h"
#include "agent/opencl/kernels.h"
#include "agent/opencl/nvidia.h"
#include "agent/opencl/objects.h"
#include "agent/opencl/programs.h"
#include "agent/opencl/queues.h"
#include "agent/opencl/recorded_launch.h"
#include "agent/opencl/settings.h"
#include "agent/opencl/wrapper.h"
#include "base/text.h"

namespace warpglass::agent::opencl {
namespace {

// Enqueues the given kernel, after the given events, with the rest of the program's arguments.
using Enqueue = std::function<cl_int(cl_kernel, cl_uint, const cl_event*, cl_event*)>;

struct Launch {
  cl_command_queue queue;
  cl_kernel kernel;
  Events events;
  wire::CommandRecord command{.lanes = {1, 1, 1}, .kind = wire::CommandKind::launch};
  cl_uint dimensions = 1;
  const std::size_t* offset = nullptr;

  bool has_lanes() const { return std::count(command.lanes.begin(), command.lanes.end(), 0) == 0; }
};

// A kernel object of its own for each launch cannot have stale arguments or race with a thread.
struct ArmedTwin {
  Own<cl_kernel> kernel;
  std::unique_ptr<Readback> readback;  // It has one of these two.
  std::unique_ptr<RecordedLaunch> recorded;
  std::optional<wire::LaunchResources> resources;

  cl_mem buffer() const { return recorded ? recorded->buffer() : readback->buffer(); }
  // Null, or the event that the launch must wait for.
  cl_event prepared() const { return recorded ? recorded->prepared() : readback->zeroed(); }
  cl_int start_reading(cl_command_queue queue, cl_event launch) const {
    return recorded ? recorded->start(queue, launch) : readback->start(queue, launch);
  }
};

void read_shape(wire::CommandRecord& command, cl_uint dimensions, const std::size_t* lanes,
                const std::size_t* group) {
  if (dimensions < 1 || dimensions > 3 || lanes == nullptr) {
    command.lanes = {0, 0, 0};
    return;
  }
  if (group != nullptr) command.group = {1, 1, 1};
  for (cl_uint i = 0; i < dimensions; ++i) {
    command.lanes[i] = lanes[i];
    if (group == nullptr) continue;
    command.group[i] = static_cast<std::uint32_t>(std::min<std::size_t>(group[i], UINT32_MAX));
  }
}

bool may_have_uneven_groups(const Recipe& recipe) {
  return std::all_of(recipe.units.begin(), recipe.units.end(), [](const wire::OpenClUnit& unit) {
    if (base::contains(unit.options, "-cl-uniform-work-group-size")) return false;
    return unit.format != wire::CodeFormat::opencl_c ||
           base::contains(unit.options, "-cl-std=CL2") ||
           base::contains(unit.options, "-cl-std=CL3") ||
           base::contains(unit.options, "-cl-std=CLC++");
  });
}

// A twin may accept groups that the original refuses, and the program must get that error.
void require_valid_groups(const Launch& launch, const Recipe& recipe, cl_device_id device,
                          bool on_nvidia) {
  const auto& group = launch.command.group;
  if (group == std::array<std::uint32_t, 3>{}) return;
  const auto get = driver.clGetKernelWorkGroupInfo;
  using Sizes = std::array<std::size_t, 3>;
  const Sizes sizes{group[0], group[1], group[2]};
  const Sizes required =
      query<Sizes>(get, launch.kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value_or(Sizes{});
  // NVIDIA's driver takes larger groups than it says for a kernel.
  const std::size_t largest =
      (on_nvidia ? query<std::size_t>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE)
                 : query<std::size_t>(get, launch.kernel, device, CL_KERNEL_WORK_GROUP_SIZE))
          .value_or(SIZE_MAX);
  bool valid =
      (required == Sizes{} || required == sizes) && sizes[0] * sizes[1] * sizes[2] <= largest;
  for (std::size_t i = 0; valid && i < sizes.size(); ++i) {
    valid = sizes[i] != 0 && (launch.command.lanes[i] % sizes[i] == 0 ||
                              (!on_nvidia && may_have_uneven_groups(recipe)));
  }
  if (!valid)
    throw base::Error("it was launched with a work-group size that OpenCL does not allow");
}

void require_known_arguments(const Kernel& kernel) {
  if (const auto setter = unwatched_kernel_setter()) {
    throw base::Error("the program may change it through " + *setter + ", which we cannot follow");
  }
  for (const Kernel::Setting& argument : kernel.arguments) {
    if (argument.names_released_object()) {
      throw base::Error(
          "the program released argument " + std::to_string(argument.key) + " before the launch",
          "release buffers, images and samplers only after the enqueue");
    }
    if (argument.set_value != nullptr || argument.set_pointer != nullptr) continue;
    throw base::Error("it was launched with an argument that we did not see set");
  }
}

std::unique_ptr<Readback> reserve_readback(const Twin& twin, const Call& call) {
  auto readback = Readback::reserve(twin.code().layout, twin.id(), call.id());
  if (readback) return readback;
  Backlog::harvest_all(Effort::for_room);
  readback = Readback::reserve(twin.code().layout, twin.id(), call.id());
  if (readback) return readback;
  throw base::Error("too many counted launches were waiting for the device at once",
                    "count fewer launches with --launches");
}

// Throws base::Error with the reason why the original must run.
ArmedTwin arm_twin(const Call& call, const Launch& launch, const Kernel& kernel, Queue& queue) {
  const OverheadSpan overhead(kShortestOverheadNs);
  const Program* program = Programs::find(kernel.program());
  const auto build = program ? program->build_for(queue.device()) : std::nullopt;
  if (!build) throw base::Error("its program was built in a way that we cannot follow");
  if (query<cl_context>(driver.clGetKernelInfo, launch.kernel, CL_KERNEL_CONTEXT) !=
      queue.context()) {
    throw base::Error("it was launched in a queue of another context");
  }
  require_known_arguments(kernel);
  const bool on_nvidia = is_nvidia(queue.device());
  require_valid_groups(launch, *build->recipe, queue.device(), on_nvidia);
  const Twin& twin = build->twins->get({*build->recipe, kernel.program(), build->is_link,
                                        kernel.identity().name, queue.context(), queue.device(),
                                        on_nvidia, on_nvidia && launch.command.group[0] == 0});

  ArmedTwin armed;
  if (twin.records() == nullptr) armed.readback = reserve_readback(twin, call);
  cl_int status = CL_SUCCESS;
  armed.kernel.reset(driver.clCreateKernel(twin.program(), twin.code().kernel.c_str(), &status));
  check(status, "create its instrumented form");
  for (const auto* list : {&kernel.arguments, &kernel.execution_info}) {
    for (const Kernel::Setting& setting : *list) {
      check(setting.apply_to(armed.kernel.get()), "give its instrumented form the same arguments");
    }
  }
  if (on_nvidia) {
    require_fit(armed.kernel.get(), launch.kernel, twin.code(), queue.device(), launch.command);
    if (launch.command.group[0] != 0) {
      armed.resources = resources_of(launch.kernel, twin.code(), queue.device());
    }
  }
  if (armed.readback) {
    check(on_nvidia ? armed.readback->borrow_buffer(twin.spares(), launch.queue)
                    : armed.readback->create_buffer(queue.context()),
          "allocate its counters");
  } else {
    const wire::LaunchShape shape{launch.command.lanes, launch.command.group};
    armed.recorded = std::make_unique<RecordedLaunch>();
    armed.recorded->prepare(*twin.records(), {call.id(), twin.id(), twin.code().layout, shape},
                            launch.queue, queue.id());
  }
  cl_mem buffer = armed.buffer();
  check(driver.clSetKernelArg(armed.kernel.get(), twin.code().buffer_argument, sizeof(cl_mem),
                              &buffer),
        "give its instrumented form the counters");
  return armed;
}

// A wait list that the driver will refuse stays as it is.
cl_int enqueue_twin(const ArmedTwin& twin, const Events& events, const Enqueue& enqueue,
                    cl_event* event) {
  cl_event prepared = twin.prepared();
  if (prepared == nullptr || !events.has_valid_list()) {
    return enqueue(twin.kernel.get(), events.count, events.wait_list, event);
  }
  std::vector<cl_event> awaited(events.wait_list, events.wait_list + events.count);
  awaited.push_back(prepared);
  return enqueue(twin.kernel.get(), events.count + 1, awaited.data(), event);
}

// Empty if the twin is enqueued; otherwise nothing is, and this is why.
std::optional<base::Error> launch_twin(Call& call, Launch& launch, const Kernel& kernel,
                                       Queue& queue, const Enqueue& enqueue) {
  ArmedTwin twin;
  cl_event event = nullptr;
  try {
    twin = arm_twin(call, launch, kernel, queue);
    call.restart();
    check(enqueue_twin(twin, launch.events, enqueue, &event), "launch its instrumented form");
  } catch (const base::Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return base::Error("memory ran out");
  }
  call.finish(CL_SUCCESS);
  if (twin.start_reading(launch.queue, event) != CL_SUCCESS) {
    record_skip(launch.command.kernel, "the driver refused to read its counters");
    twin.readback.reset();
  }
  twin.recorded.reset();
  launch.command.instrumented = true;
  track_command(call, launch.queue, launch.events, launch.command, event, std::move(twin.readback),
                twin.resources);
  return std::nullopt;
}

cl_int launch_original(Call& call, Launch& launch, const auto& enqueue) {
  cl_event event = nullptr;
  const cl_int status =
      enqueue(launch.kernel, launch.events.count, launch.events.wait_list, &event);
  if (status != CL_SUCCESS) {
    launch.events.hand_over_after_failure(event);
    return status;
  }
  if (launch.command.kernel == 0 && call.recorded()) {
    const std::string name =
        query_text(driver.clGetKernelInfo, launch.kernel, CL_KERNEL_FUNCTION_NAME);
    launch.command.kernel = kernel_id(name, 0);
  }
  track_command(call, launch.queue, launch.events, launch.command, event);
  return status;
}

// A launch that --launches chose.
cl_int run_chosen(Call& call, Launch& launch, const Kernel& kernel, Queue& queue,
                  const Enqueue& enqueue) {
  std::optional<base::Error> refusal;
  if (settings().counting()) {
    refusal = launch_twin(call, launch, kernel, queue, enqueue);
    if (!refusal) return CL_SUCCESS;
  }
  call.restart();
  const cl_int status = launch_original(call, launch, enqueue);
  if (status == CL_SUCCESS && refusal) {
    record_skip(launch.command.kernel, refusal->what(), refusal->remedy());
  }
  return status;
}

cl_int run_captured(Call& call, Launch& launch, const Kernel& kernel, Queue& queue,
                    std::uint64_t number, const Enqueue& enqueue) {
  const auto require_valid = [&](const Recipe& recipe) {
    require_known_arguments(kernel);
    require_valid_groups(launch, recipe, queue.device(), is_nvidia(queue.device()));
  };
  return capture_launch({launch.queue, queue, kernel, launch.events, number, launch.dimensions,
                         launch.offset, launch.command},
                        require_valid, [&](const Events& events) {
                          launch.events = events;
                          return run_chosen(call, launch, kernel, queue, enqueue);
                        });
}

cl_int run_launch(Call& call, Launch& launch, const auto& enqueue) {
  if (!call.recorded()) return launch_original(call, launch, enqueue);
  const Kernel* kernel = Kernels::find(launch.kernel);
  if (kernel != nullptr) launch.command.kernel = kernel->identity().id();
  Queue* queue = settings().follows_arguments() ? Queue::find(launch.queue) : nullptr;
  if (kernel == nullptr || queue == nullptr || !queue->is_chosen() || !launch.has_lanes()) {
    return launch_original(call, launch, enqueue);
  }

  LaunchSampler& sampler = kernel->identity().sampler;
  const auto choice =
      sampler.choose(settings().launches, launch.command.lanes, launch.command.group);
  const cl_int status = !choice ? launch_original(call, launch, enqueue)
                        : settings().capturing()
                            ? run_captured(call, launch, *kernel, *queue, choice.number, enqueue)
                            : run_chosen(call, launch, *kernel, *queue, enqueue);
  if (status != CL_SUCCESS) sampler.take_back(choice);
  return status;
}

cl_int enqueue_range(Call& call, auto real, cl_command_queue queue, cl_kernel kernel,
                     cl_uint dimensions, const std::size_t* offset, const std::size_t* lanes,
                     const std::size_t* group, cl_uint count, const cl_event* wait_list,
                     cl_event* wanted) {
  Launch launch{queue, kernel, {count, wait_list, wanted}};
  launch.dimensions = dimensions;
  launch.offset = offset;
  read_shape(launch.command, dimensions, lanes, group);
  return run_launch(call, launch, [&](cl_kernel chosen, auto... events) {
    return real(queue, chosen, dimensions, offset, lanes, group, events...);
  });
}

cl_int enqueue_task(Call& call, auto real, cl_command_queue queue, cl_kernel kernel, cl_uint count,
                    const cl_event* wait_list, cl_event* wanted) {
  Launch launch{queue, kernel, {count, wait_list, wanted}};
  launch.command.group = {1, 1, 1};
  return run_launch(call, launch, [&](cl_kernel chosen, auto... events) {
    return real(queue, chosen, events...);
  });
}

}  // namespace

void wrap_launches(cl_icd_dispatch& table) {
  WG_WRAP(table, clEnqueueNDRangeKernel, enqueue, enqueue_range);
  WG_WRAP(table, clEnqueueTask, enqueue, enqueue_task);
}

}  // namespace warpglass::agent::opencl
