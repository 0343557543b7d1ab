#include "base/cuda_parts.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "engine/frontends.h"
#include "isa/limits.h"
#include "isa/sass/extract.h"
#include "isa/sass/rewriter.h"

namespace warpglass::engine {
namespace {

std::string run_nvdisasm(const std::string& cubin, std::vector<std::string> words) {
  const auto nvdisasm = base::find_nvdisasm();
  if (!nvdisasm) throw base::Error("nvdisasm was not found", base::kInstallNvdisasm);
  words.insert(words.begin(), {*nvdisasm, "/dev/stdin"});
  base::CommandResult result = base::run({words, cubin});
  if (result.status != 0) {
    throw base::Error(
        "nvdisasm cannot read its cubin: " + std::string(base::split(result.errors, '\n')[0]),
        base::kInstallNvdisasm);
  }
  return std::move(result.output);
}

}  // namespace

std::string list_functions(const std::string& cubin, const std::string& symbols,
                           const base::Cache& cache) {
  return cache.find_or_make({"nvdisasm", cubin, symbols}, [&] {
    return run_nvdisasm(cubin, {"-c", "-gi", "-fun", symbols});
  });
}

std::string list_cubin(const std::string& cubin) {
  return run_nvdisasm(cubin, {"-c", "-g", "-ndf"});
}

std::unique_ptr<isa::Rewriter> open_cuda_kernel(const wire::CudaModule& module,
                                                const std::string& kernel,
                                                const base::Cache& cache) {
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(module.cubin_path, unknown);
  if (!unknown) isa::kBinaryLimit.check(size);
  const std::string cubin = sass::extract_kernel(base::read_file(module.cubin_path), kernel);
  return sass::open_kernel(cubin, kernel, [&](const std::string& symbol) {
    return list_functions(cubin, symbol, cache);
  });
}

}  // namespace warpglass::engine
