#include "engine/twin.h"

#include "base/error.h"
#include "base/hash.h"
#include "engine/control_flow.h"
#include "engine/frontends.h"
#include "engine/plan.h"
#include "wire/archive.h"

namespace warpglass::engine {
namespace {

std::unique_ptr<isa::Rewriter> open_kernel(const wire::TwinRequest& request,
                                           const base::Cache& cache) {
  if (request.opencl) return open_opencl_kernel(*request.opencl, request.kernel, cache);
  if (request.cuda) return open_cuda_kernel(*request.cuda, request.kernel, cache);
  if (request.vulkan) return open_shader(*request.vulkan, request.kernel);
  if (request.level_zero) return open_level_zero_kernel(*request.level_zero, request.kernel);
  throw base::Error("the request for a twin holds no code");
}

}  // namespace

Twin make_twin(const wire::TwinRequest& request, const std::function<Demands(const Kernel&)>& ask,
               const base::Cache& cache, const Settings& settings) {
  const std::unique_ptr<isa::Rewriter> rewriter = open_kernel(request, cache);
  const Kernel& kernel = rewriter->kernel();
  // Not every plan looks at loops, but reports do, and they must not meet the limit on those.
  const ControlFlow within_limit(kernel);
  Demands asked = ask ? ask(kernel) : Demands();
  Plan plan = plan_twin(kernel, asked.demands, settings,
                        {rewriter->counts_whole_warps(), request.group_is_unknown,
                         rewriter->counts_its_lanes(), rewriter->has_groups()});

  const std::string identity =
      base::digest({rewriter->original_code(), kernel.name, rewriter->target(),
                    wire::encode(plan.counters), wire::encode(plan.recording)});
  auto code = wire::decode<wire::TwinCode>(cache.find_or_make({"twin", identity}, [&] {
    return wire::encode(rewriter->rewrite(plan.counters, plan.recording));
  }));
  if (code.layout.recording) {
    code.layout.recording->most_bytes = settings.buffer_bytes;
    code.layout.recording->sampled_lanes = plan.sampled_lanes;
  }
  return {base::hash64(identity + wire::encode(asked.tools)),
          {kernel, rewriter->original_code(), std::move(plan.counters), std::move(plan.recording),
           plan.counts_flow, settings, std::move(asked.tools)},
          std::move(code)};
}

}  // namespace warpglass::engine
