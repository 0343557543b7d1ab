#include "collect/twin_maker.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "collect/manifest_file.h"
#include "collect/self_test/gate.h"
#include "collect/toolset.h"
#include "engine/twin.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

// A source file's text is in the manifest, but no part of the code that names the file.
struct SourceState {
  std::string path;
  std::string digest;  // Empty if it cannot be read.

  static std::string digest_of(const std::optional<std::string>& text) {
    return text ? base::digest({*text}) : "";
  }
  bool is_current() const { return digest == digest_of(base::try_read_file(path)); }
  static auto fields(auto& self) { return std::tie(self.path, self.digest); }
};

// All that a request leads to, so that a repeated one need not even open its cubin.
struct FinishedTwin {
  wire::TwinReply reply;
  std::string manifest;
  std::vector<SourceState> sources;

  static auto fields(auto& self) { return std::tie(self.reply, self.manifest, self.sources); }
};

FinishedTwin finish(engine::Twin twin) {
  FinishedTwin finished{{.twin = std::move(twin.code), .twin_id = twin.id},
                        engine::encode_manifest(twin.manifest)};
  for (const SourceFile& file : twin.manifest.kernel.files) {
    if (!file.is_system) finished.sources.push_back({file.path, SourceState::digest_of(file.text)});
  }
  return finished;
}

FinishedTwin find_or_make(const wire::TwinRequest& request, std::span<const tools::Choice> chosen,
                          const engine::Settings& settings, const SpoolFolder& folder,
                          const base::Cache& cache) {
  bool all_answered = false;
  const auto ask = [&](const Kernel& kernel) {
    engine::Demands asked = ask_tools(chosen, kernel, settings, folder.path());
    all_answered = asked.demands.size() == chosen.size();
    return asked;
  };
  const auto make = [&] { return finish(engine::make_twin(request, ask, cache, settings)); };
  if (!request.cuda || request.cuda->digest.empty()) return make();

  std::string tools = wire::encode(settings);
  for (const tools::Choice& tool : chosen) tools.append(tool.identity());
  const base::Cache::Inputs inputs{"finished twin", request.cuda->digest, request.kernel, tools};
  if (const std::optional<std::string> entry = cache.find(inputs)) {
    auto found = wire::decode<FinishedTwin>(*entry);
    const auto is_current = std::mem_fn(&SourceState::is_current);
    if (std::all_of(found.sources.begin(), found.sources.end(), is_current)) return found;
  }
  FinishedTwin made = make();
  if (all_answered) cache.store(inputs, wire::encode(made));
  return made;
}

}  // namespace

wire::TwinReply make_twin(const wire::TwinRequest& request, std::span<const tools::Choice> chosen,
                          const engine::Settings& settings, const SpoolFolder& folder,
                          const base::Cache& cache) {
  // OpenCL's generation shows only in the finished twin.
  const self_test::Gate gate(cache, folder.path() / "self-test");
  if (request.cuda) gate.require_for(std::ifstream(request.cuda->cubin_path));
  FinishedTwin twin = find_or_make(request, chosen, settings, folder, cache);
  if (request.opencl && twin.reply.twin->format == wire::CodeFormat::cubin) {
    gate.require_for(std::istringstream(twin.reply.twin->code));
  }
  if (request.prepare_only) return {};
  try {
    const std::uint64_t id = twin.reply.twin_id;
    if (!exists(folder.manifest(id))) keep_manifest(folder, id, twin.manifest);
  } catch (const base::Error& error) {
    throw base::Error(error.what(), "make room on the result's disk, or use another (-o)");
  }
  return std::move(twin.reply);
}

}  // namespace warpglass::collect
