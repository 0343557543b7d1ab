#include "agent/opencl/nvidia.h"

#include <algorithm>
#include <filesystem>
#include <memory>

#include "agent/opencl/binaries.h"
#include "agent/opencl/devices.h"
#include "agent/opencl/objects.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass::agent::opencl {
namespace {

namespace fs = std::filesystem;

using OwnProgram = Own<cl_program>;

// Warnings would go to the program's stderr. It may have left the folder that its relative include
// paths start from.
std::string options_with_lines(const wire::OpenClUnit& unit, const fs::path& current) {
  std::string options = "-nv-line-info -w " + unit.options;
  if (current == unit.directory) return options;
  const auto search = [&](std::string_view folder) {
    options += " -I \"" + (fs::path(unit.directory) / folder).string() + '"';
  };
  search("");
  std::string_view previous;
  for (const std::string_view word : base::split(unit.options, ' ')) {
    if (base::contains(word, "\"") || word.empty()) continue;
    if (previous == "-I") search(word);
    if (word.starts_with("-I") && word.size() > 2) search(word.substr(2));
    previous = word;
  }
  return options;
}

// Builds the program's source again, with line tables.
class Rebuild {
 public:
  Rebuild(cl_context context, cl_device_id device, fs::path directory)
      : context_(context), device_(device), directory_(std::move(directory)) {}

  // Empty if that fails.
  std::string binary(const Recipe& recipe) const {
    const OwnProgram program = recipe.was_linked ? link(recipe) : build(recipe.units.at(0));
    return program ? binary_of(program.get(), device_) : "";
  }

 private:
  OwnProgram from_source(const std::string& text) const {
    const char* start = text.c_str();
    return OwnProgram(driver.clCreateProgramWithSource(context_, 1, &start, nullptr, nullptr));
  }

  // The compiler would give all units one name.
  OwnProgram from_unit(const wire::OpenClUnit& unit, std::size_t index) const {
    return from_source(unit.named(wire::unit_marker(index)));
  }

  OwnProgram build(const wire::OpenClUnit& unit) const {
    OwnProgram program = from_unit(unit, 0);
    const std::string options = options_with_lines(unit, directory_);
    const bool built = program && driver.clBuildProgram(program.get(), 1, &device_, options.c_str(),
                                                        nullptr, nullptr) == CL_SUCCESS;
    return built ? std::move(program) : nullptr;
  }

  OwnProgram compile(const wire::OpenClUnit& unit, std::size_t index) const {
    std::vector<OwnProgram> owners;
    std::vector<cl_program> headers;
    std::vector<const char*> names;
    for (const wire::NamedHeader& header : unit.headers) {
      headers.push_back(owners.emplace_back(from_source(header.text)).get());
      names.push_back(header.name.c_str());
    }
    OwnProgram program = from_unit(unit, index);
    const std::string options = options_with_lines(unit, directory_);
    const bool compiled =
        program && driver.clCompileProgram(program.get(), 1, &device_, options.c_str(),
                                           static_cast<cl_uint>(headers.size()), headers.data(),
                                           names.data(), nullptr, nullptr) == CL_SUCCESS;
    return compiled ? std::move(program) : nullptr;
  }

  OwnProgram link(const Recipe& recipe) const {
    std::vector<OwnProgram> owners;
    std::vector<cl_program> parts;
    for (const wire::OpenClUnit& unit : recipe.units) {
      parts.push_back(owners.emplace_back(compile(unit, parts.size())).get());
      if (parts.back() == nullptr) return nullptr;
    }
    cl_int status = CL_SUCCESS;
    OwnProgram program(driver.clLinkProgram(context_, 1, &device_, recipe.link_options.c_str(),
                                            static_cast<cl_uint>(parts.size()), parts.data(),
                                            nullptr, nullptr, &status));
    return status == CL_SUCCESS ? std::move(program) : nullptr;
  }

  cl_context context_;
  cl_device_id device_;
  fs::path directory_;
};

// As far as registers decide it. These figures hold from sm_75 on.
std::uint64_t groups_in_core(std::uint64_t registers, std::uint64_t group_lanes) {
  constexpr std::uint64_t kQuarters = 4;
  constexpr std::uint64_t kRegistersInQuarter = 512;  // For each lane of a warp.
  constexpr std::uint64_t kFewestThatMatter = 32;
  constexpr std::uint64_t kStep = 8;
  constexpr std::uint64_t kWarp = 32;
  const std::uint64_t taken = (std::max(registers, kFewestThatMatter) + kStep - 1) / kStep * kStep;
  return kQuarters * (kRegistersInQuarter / taken) / ((group_lanes + kWarp - 1) / kWarp);
}

// Left to itself, the driver takes groups of up to 256 lanes, which fit any kernel. For a launch
// that divides badly it may take larger ones, if the kernel's registers allow.
void require_same_choice(const wire::TwinCode& code, std::uint64_t launch_lanes) {
  constexpr std::uint64_t kUsualGroup = 256;
  constexpr std::uint64_t kLargestGroup = 1024;
  if (launch_lanes % kUsualGroup == 0) return;
  for (std::uint64_t lanes = kUsualGroup + 1; lanes <= kLargestGroup; ++lanes) {
    if (launch_lanes % lanes == 0 && groups_in_core(code.registers, lanes) == 0 &&
        groups_in_core(code.original_registers, lanes) != 0) {
      throw base::Error("with counters, the driver might choose another group size for it",
                        "launch it with a work-group size");
    }
  }
}

}  // namespace

bool is_nvidia(cl_device_id device) {
  return platform_name(device) == "NVIDIA CUDA";
}

wire::NvidiaProgram describe_nvidia_program(cl_program program, const Recipe& recipe,
                                            cl_context context, cl_device_id device) {
  std::error_code ignored;
  wire::NvidiaProgram described{.binary = binary_of(program, device),
                                .directory = fs::current_path(ignored),
                                .options = query_text(driver.clGetProgramBuildInfo, program, device,
                                                      CL_PROGRAM_BUILD_OPTIONS)};
  if (described.binary.empty()) throw base::Error("the driver gives no binary for its program");
  if (recipe.origin == Recipe::Origin::code) {
    described.binary_with_lines = Rebuild(context, device, described.directory).binary(recipe);
  }
  return described;
}

void require_fit(cl_kernel twin, cl_kernel original, const wire::TwinCode& code,
                 cl_device_id device, const wire::CommandRecord& launch) {
  const auto shared_bytes = [device](cl_kernel kernel) {
    return query<cl_ulong>(driver.clGetKernelWorkGroupInfo, kernel, device,
                           CL_KERNEL_LOCAL_MEM_SIZE);
  };
  if (shared_bytes(twin) != shared_bytes(original)) {
    throw base::Error("the driver lays out its local memory otherwise than its twin's");
  }
  const std::uint64_t lanes = std::uint64_t{launch.group[0]} * launch.group[1] * launch.group[2];
  const std::uint64_t launch_lanes = launch.lanes[0] * launch.lanes[1] * launch.lanes[2];
  if (lanes == 0) return require_same_choice(code, launch_lanes);
  const std::uint64_t cores =
      query<cl_uint>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS).value_or(1);
  const std::uint64_t twins = cores * groups_in_core(code.registers, lanes);
  if (twins == 0) {
    throw base::Error("its groups leave no registers free for counters",
                      "launch it with smaller work-groups");
  }
  // Groups that all fit on the device at once may be waiting for each other.
  const std::uint64_t groups = launch_lanes / lanes;
  if (twins < groups && groups <= cores * groups_in_core(code.original_registers, lanes)) {
    throw base::Error("with counters, its groups would no longer all fit on the device at once",
                      "launch it with fewer or more work-groups");
  }
}

std::optional<wire::LaunchResources> resources_of(cl_kernel original, const wire::TwinCode& code,
                                                  cl_device_id device) {
  const auto get = driver.clGetDeviceInfo;
  const auto major = query<cl_uint>(get, device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
  const auto minor = query<cl_uint>(get, device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  const auto shared_bytes =
      query<cl_ulong>(driver.clGetKernelWorkGroupInfo, original, device, CL_KERNEL_LOCAL_MEM_SIZE);
  if (!major || !minor || !shared_bytes || code.original_registers == 0) return std::nullopt;
  return wire::LaunchResources{static_cast<std::uint32_t>(*shared_bytes),
                               static_cast<std::uint16_t>(code.original_registers),
                               static_cast<std::uint16_t>(10 * *major + *minor),
                               wire::LaunchResources::kNoCarveout};
}

}  // namespace warpglass::agent::opencl
