// What is special about twins on NVIDIA's platform, which are made from machine code.
#pragma once

#include "agent/opencl/driver.h"
#include "agent/opencl/recipe.h"
#include "wire/records.h"
#include "wire/resources.h"

namespace warpglass::agent::opencl {

bool is_nvidia(cl_device_id device);

// The driver's binary of a built program. For source lines, this builds a copy of the program.
// Throws base::Error.
wire::NvidiaProgram describe_nvidia_program(cl_program program, const Recipe& recipe,
                                            cl_context context, cl_device_id device);

// Throws base::Error unless the twin, with its arguments set, runs wherever the original does.
void require_fit(cl_kernel twin, cl_kernel original, const wire::TwinCode& code,
                 cl_device_id device, const wire::CommandRecord& launch);

// What a group of the original takes of a core; empty if the driver does not say. It never tells
// registers, which we know only from making the twin.
std::optional<wire::LaunchResources> resources_of(cl_kernel original, const wire::TwinCode& code,
                                                  cl_device_id device);

}  // namespace warpglass::agent::opencl
