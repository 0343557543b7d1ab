// From what an agent sent to a decoded kernel, one function for each API. All throw base::Error.
#pragma once

#include <memory>
#include <string>

#include "base/cache.h"
#include "isa/rewriter.h"
#include "wire/messages.h"

namespace warpglass::engine {

std::unique_ptr<isa::Rewriter> open_opencl_kernel(const wire::OpenClProgram& program,
                                                  const std::string& kernel,
                                                  const base::Cache& cache);

// For a program with `nvidia` set.
std::unique_ptr<isa::Rewriter> open_nvidia_opencl_kernel(const wire::OpenClProgram& program,
                                                         const std::string& kernel,
                                                         const base::Cache& cache);

std::unique_ptr<isa::Rewriter> open_cuda_kernel(const wire::CudaModule& module,
                                                const std::string& kernel,
                                                const base::Cache& cache);

std::unique_ptr<isa::Rewriter> open_shader(const wire::VulkanShader& shader,
                                           const std::string& name);

std::unique_ptr<isa::Rewriter> open_level_zero_kernel(const wire::LevelZeroModule& module,
                                                      const std::string& kernel);

// What nvdisasm prints for some functions of a cubin.
std::string list_functions(const std::string& cubin, const std::string& symbols,
                           const base::Cache& cache);

// Likewise for all its code, for people to read.
std::string list_cubin(const std::string& cubin);

}  // namespace warpglass::engine
