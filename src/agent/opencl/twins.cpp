#include "agent/opencl/twins.h"

#include <map>

#include "agent/common/per_process.h"
#include "agent/opencl/devices.h"
#include "agent/opencl/nvidia.h"
#include "agent/opencl/objects.h"
#include "agent/opencl/recorded_launch.h"
#include "agent/opencl/settings.h"
#include "base/environment.h"
#include "base/text.h"

namespace warpglass::agent::opencl {
namespace {

constexpr std::size_t kLongestLog = 300;

struct Census {
  std::mutex mutex;
  std::map<const Twin*, cl_context> twins;
};

void require_code(const Recipe& recipe) {
  switch (recipe.origin) {
    case Recipe::Origin::code:
      return;
    case Recipe::Origin::binary:
      throw base::Error("the program loaded it as a device binary, with no source or SPIR-V",
                        "clear or turn off the program's kernel cache (for pyopencl, set "
                        "PYOPENCL_NO_CACHE=1)");
    case Recipe::Origin::built_in:
      throw base::Error("it is built into the device and has no code");
    case Recipe::Origin::unknown:
      throw base::Error("it was linked from a program that an OpenCL extension made");
  }
}

// PoCL adds these to every build, and they can define macros.
void add_options_from_environment(wire::OpenClProgram& program) {
  const auto options = base::environment("POCL_EXTRA_BUILD_FLAGS");
  if (!options || program.platform != "Portable Computing Language") return;
  for (wire::OpenClUnit& unit : program.units) unit.options += " " + *options;
}

// Before OpenCL 2.1 only the extension takes SPIR-V, and the core entry may be missing.
decltype(driver.clCreateProgramWithIL) il_loader(cl_device_id device) {
  const std::string version = query_text(driver.clGetDeviceInfo, device, CL_DEVICE_VERSION);
  if (version >= "OpenCL 2.1") return driver.clCreateProgramWithIL;
  const auto platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return reinterpret_cast<decltype(driver.clCreateProgramWithIL)>(
      driver.clGetExtensionFunctionAddressForPlatform(platform.value_or(nullptr),
                                                      "clCreateProgramWithILKHR"));
}

cl_program load(cl_context context, cl_device_id device, const wire::TwinCode& code) {
  cl_int status = CL_INVALID_OPERATION;
  cl_program program = nullptr;
  const std::size_t size = code.code.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(code.code.data());
  if (code.format != wire::CodeFormat::spirv) {
    program =
        driver.clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &status);
  } else if (const auto create = il_loader(device)) {
    program = create(context, bytes, size, &status);
  }
  check(status, "load its instrumented form");
  return program;
}

cl_program build(cl_context context, cl_device_id device, const wire::TwinCode& code) {
  cl_program program = load(context, device, code);
  const cl_int status =
      driver.clBuildProgram(program, 1, &device, code.build_options.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return program;
  const std::string log =
      query_text(driver.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  driver.clReleaseProgram(program);
  const std::string start(base::trim(log).substr(0, kLongestLog));
  throw base::Error("the driver refused to build its instrumented form (error " +
                    std::to_string(status) + ")" + (start.empty() ? "" : ": " + start));
}

// Drivers differ in whether an object counts as a reference to its context, so try one.
bool holds(cl_context context, const auto& make, auto release) {
  const auto count = [context] {
    return query<cl_uint>(driver.clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
  };
  const auto before = count();
  const auto probe = make();
  if (probe == nullptr) return false;
  const bool grew = count() > before;
  release(probe);
  return grew;
}

}  // namespace

wire::OpenClProgram describe_program(const Recipe& recipe, cl_device_id device) {
  wire::OpenClProgram program{recipe.units, recipe.link_options, recipe.constants,
                              platform_name(device), device_answers(device)};
  add_options_from_environment(program);
  return program;
}

Twin::Twin(cl_context context, cl_device_id device, std::uint64_t id, wire::TwinCode code)
    : context_(context),
      id_(id),
      code_(std::move(code)),
      program_(build(context, device, code_)),
      spares_(std::make_shared<SpareBuffers>(context, code_.layout.bytes())),
      records_(code_.layout.recording ? record_pool(context, device) : nullptr) {
  std::string().swap(code_.code);
  auto& census = per_process<Census>();
  const std::lock_guard lock(census.mutex);
  census.twins[this] = context_;
}

Twin::~Twin() {
  {
    auto& census = per_process<Census>();
    const std::lock_guard lock(census.mutex);
    census.twins.erase(this);
  }
  driver.clReleaseProgram(program_);
}

const wire::NvidiaProgram& Twins::nvidia_program(const Original& original) {
  const std::lock_guard lock(nvidia_mutex_);
  wire::NvidiaProgram& known = nvidia_programs_[original.device];
  if (known.binary.empty()) {
    known = describe_nvidia_program(original.program, original.recipe, original.context,
                                    original.device);
    known.was_linked = original.is_link;
  }
  return known;
}

wire::TwinReply Twins::ask_collector(const Original& original) {
  const Recipe& recipe = original.recipe;
  wire::TwinRequest request{.kernel = original.kernel,
                            .group_is_unknown = original.needs_warp_count,
                            .code_hash = recipe.hash};
  request.opencl = describe_program(recipe, original.device);
  if (original.is_on_nvidia) {
    request.opencl->nvidia = nvidia_program(original);
  } else {
    require_code(recipe);
  }
  wire::TwinReply reply = settings().collector->ask(request);
  if (!reply.twin) throw base::Error(reply.reason, reply.remedy);
  return reply;
}

const Twin& Twins::get(const Original& original) {
  std::unique_lock slots_lock(mutex_);
  Slot& slot = slots_[{original.kernel, original.device, original.needs_warp_count}];
  slots_lock.unlock();

  const std::lock_guard lock(slot.mutex);
  if (!slot.twin && !slot.failure) {
    try {
      wire::TwinReply reply = ask_collector(original);
      slot.twin.emplace(original.context, original.device, reply.twin_id, std::move(*reply.twin));
    } catch (const base::Error& error) {
      slot.failure = error;
    }
  }
  if (slot.failure) throw base::Error(*slot.failure);
  return *slot.twin;
}

cl_uint twin_references(cl_context context) {
  cl_uint programs = 0;
  cl_uint buffers = record_buffers_in(context);
  auto& census = per_process<Census>();
  std::unique_lock lock(census.mutex);
  for (const auto& [twin, home] : census.twins) {
    if (home != context) continue;
    ++programs;
    buffers += static_cast<cl_uint>(twin->spares()->size());
  }
  lock.unlock();
  const auto make_program = [context] {
    const char* source = " ";
    return driver.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  };
  const auto make_buffer = [context] {
    return driver.clCreateBuffer(context, CL_MEM_READ_WRITE, 1, nullptr, nullptr);
  };
  return (programs > 0 && holds(context, make_program, driver.clReleaseProgram) ? programs : 0) +
         (buffers > 0 && holds(context, make_buffer, driver.clReleaseMemObject) ? buffers : 0);
}

}  // namespace warpglass::agent::opencl
