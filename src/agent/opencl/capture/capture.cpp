#include "agent/opencl/capture/capture.h"

#include <unistd.h>

#include <map>

#include "agent/opencl/binaries.h"
#include "agent/opencl/capture/snapshot.h"
#include "agent/opencl/programs.h"
#include "agent/opencl/settings.h"

namespace warpglass::agent::opencl {
namespace {

struct SavedPrograms {
  // The same source, built again, may have found other headers.
  using Key = std::tuple<std::string, std::uint64_t, std::int64_t, cl_device_id>;

  std::mutex mutex;
  std::map<Key, wire::TwinReply> replies;
};

wire::TwinRequest request_to_save(const Kernel& kernel, const Recipe& recipe, cl_device_id device) {
  if (recipe.origin == Recipe::Origin::built_in) throw base::Error("it is built into the device");
  wire::TwinRequest request{.kernel = kernel.identity().name,
                            .opencl = describe_program(recipe, device),
                            .capture = wire::CaptureRequest{.was_linked = recipe.was_linked},
                            .code_hash = kernel.identity().code_hash};
  if (recipe.origin == Recipe::Origin::code) return request;
  request.opencl->units.clear();
  for (; device != nullptr && request.capture->binary.empty(); device = parent_device(device)) {
    request.capture = {binary_of(kernel.program(), device),
                       query_text(driver.clGetProgramBuildInfo, kernel.program(), device,
                                  CL_PROGRAM_BUILD_OPTIONS)};
  }
  if (request.capture->binary.empty()) throw base::Error("the driver does not give its binary");
  return request;
}

// The saved program's id, or 0 if the filter leaves the kernel out. Throws base::Error.
std::uint64_t save_program(const Kernel& kernel, const Recipe& recipe, cl_device_id device) {
  const SavedPrograms::Key key{kernel.identity().name, recipe.hash,
                               recipe.units.empty() ? 0 : recipe.units.back().built_ns, device};
  auto& saved = per_process<SavedPrograms>();
  std::unique_lock lock(saved.mutex);
  if (!saved.replies.contains(key)) {
    lock.unlock();
    wire::TwinReply reply = settings().capturer->ask(request_to_save(kernel, recipe, device));
    lock.lock();
    saved.replies.emplace(key, std::move(reply));
  }
  const wire::TwinReply& reply = saved.replies.at(key);
  if (!reply.reason.empty()) throw base::Error(reply.reason, reply.remedy);
  return reply.twin_id;
}

wire::CapturedLaunch describe(const LaunchToCapture& launch, std::uint64_t program) {
  const wire::CommandRecord& command = launch.command;
  wire::CapturedLaunch described{.kernel = launch.kernel.identity().name,
                                 .program = program,
                                 .process = static_cast<std::uint32_t>(getpid()),
                                 .number = launch.number,
                                 .enqueued_ns = base::now_ns()};
  for (cl_uint i = 0; i < launch.dimensions; ++i) {
    described.lanes.push_back(command.lanes.at(i));
    described.offset.push_back(launch.offset == nullptr ? 0 : launch.offset[i]);
    if (command.group[0] != 0) described.group.push_back(command.group.at(i));
  }
  return described;
}

// Null if the filter leaves the kernel out. Throws base::Error.
std::unique_ptr<Snapshot> prepare(const LaunchToCapture& launch,
                                  const std::function<void(const Recipe&)>& require_valid) {
  const Program* program = Programs::find(launch.kernel.program());
  const auto build = program ? program->build_for(launch.queue.device()) : std::nullopt;
  if (!build) throw base::Error("its program was built in a way that we cannot follow");
  const std::uint64_t id = save_program(launch.kernel, *build->recipe, launch.queue.device());
  if (id == 0) return nullptr;
  require_valid(*build->recipe);
  if (!launch.events.has_valid_list()) {
    throw base::Error("its wait list is not valid");
  }
  wire::CapturedLaunch described = describe(launch, id);
  std::vector<MemorySource> sources = describe_arguments(launch.kernel, launch.queue, described);
  Backlog::harvest_all(Effort::for_room);  // Frees what earlier captures hold.
  return std::make_unique<Snapshot>(launch.handle, launch.queue.context(), launch.events,
                                    std::move(described), std::move(sources));
}

// The reason why `step` failed, if it did.
std::optional<base::Error> attempt(const auto& step) {
  const OverheadSpan overhead;
  try {
    step();
  } catch (const base::Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return base::Error("memory ran out");
  }
  return std::nullopt;
}

}  // namespace

cl_int capture_launch(const LaunchToCapture& launch,
                      const std::function<void(const Recipe&)>& require_valid,
                      const std::function<cl_int(const Events&)>& enqueue) {
  std::unique_ptr<Snapshot> snapshot;
  Events events = launch.events;
  std::optional<base::Error> refusal = attempt([&] {
    snapshot = prepare(launch, require_valid);
    if (snapshot) events = snapshot->read_inputs();
  });
  const cl_int status = enqueue(events);
  if (snapshot) {
    if (refusal || status != CL_SUCCESS) {
      snapshot->discard();
    } else {
      refusal = attempt([&] { snapshot->read_outputs(launch.command.instrumented); });
    }
    launch.queue.backlog().add({.errand = std::move(snapshot)});
  }
  if (refusal && status == CL_SUCCESS) {
    record_notice(
        "a launch of " + launch.kernel.identity().name + " was not captured: " + refusal->what(),
        refusal->remedy());
  }
  return status;
}

}  // namespace warpglass::agent::opencl
