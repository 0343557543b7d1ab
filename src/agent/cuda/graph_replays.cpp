#include "agent/cuda/graph_replays.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "agent/common/per_process.h"
#include "agent/common/recorder.h"
#include "agent/cuda/call_data.h"
#include "agent/cuda/contexts.h"
#include "agent/cuda/counting.h"
#include "agent/cuda/graph_launches.h"
#include "agent/cuda/graphs.h"
#include "agent/cuda/idleness.h"
#include "agent/cuda/own_work.h"
#include "agent/cuda/probe_buffers.h"
#include "base/hash.h"

namespace warpglass::agent::cuda {
namespace {

using Node = ExecutableGraph::Node;

// Graphs of the same kernels take their turns together, or a program that makes its graph anew for
// each replay would have every one counted and none timed.
struct Samplers {
  std::mutex mutex;
  std::map<std::uint64_t, LaunchSampler> by_kernels;
};

std::uint64_t hash_of(const std::vector<std::uint32_t>& words) {
  return base::hash64(
      {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]});
}

ExecutableGraph::Summary summarize(const ExecutableGraph& graph) {
  ExecutableGraph::Summary summary;
  std::vector<std::uint32_t> kernels;
  std::vector<std::uint32_t> shapes;
  for (const Node& node : graph.nodes) {
    if (!node.launch) continue;
    const CUDA_KERNEL_NODE_PARAMS& p = node.launch->parameters;
    kernels.push_back(node.launch->kernel->id());
    shapes.insert(shapes.end(),
                  {p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ});
    if (node.launch->kernel->shares_name() && !graph.lost) summary.namesakes.push_back(&node);
  }
  summary.shapes = hash_of(shapes);
  auto& samplers = per_process<Samplers>();
  const std::lock_guard lock(samplers.mutex);
  summary.sampler = &samplers.by_kernels[hash_of(kernels)];
  return summary;
}

std::optional<base::Error> reason_to_skip(const ExecutableGraph& graph) {
  if (graph.lost) return graph.lost->reason;
  const bool updatable = std::any_of(graph.nodes.begin(), graph.nodes.end(), [](const Node& node) {
    return node.launch && node.launch->device_updatable;
  });
  if (!updatable && !graph.device_launchable) return std::nullopt;
  return base::Error("it is in a graph that the device may launch or change",
                     "launch it directly, or from an ordinary graph");
}

// Work that we cannot see may come before the nodes that follow such a one.
bool admits_other_work(CUgraphNodeType type) {
  return type == CU_GRAPH_NODE_TYPE_WAIT_EVENT || type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT ||
         type >= CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
}

bool may_write_constants(const Node& node, const Twin& twin) {
  if (!node.launch) return admits_other_work(node.type) || twin.copies(node.destination);
  const std::string& arguments = node.launch->arguments;
  for (std::size_t at = 0; at + sizeof(CUdeviceptr) <= arguments.size();
       at += sizeof(CUdeviceptr)) {
    CUdeviceptr address = 0;
    std::memcpy(&address, &arguments[at], sizeof address);
    if (twin.copies(address)) return true;
  }
  return false;
}

// One replay, from its entry callback to its exit callback.
class Replay {
 public:
  Replay(std::shared_ptr<ExecutableGraph> graph, CUstream stream, StreamContexts contexts,
         std::uint32_t correlation)
      : graph_(std::move(graph)),
        lock_(graph_->mutex),
        stream_(stream),
        contexts_(contexts),
        correlation_(correlation) {}

  void begin() {
    if (!graph_->summary) graph_->summary = summarize(*graph_);
    const ExecutableGraph::Summary& summary = *graph_->summary;
    const StreamIdentity stream(stream_, contexts_.own);
    changed_stream_ = std::exchange(graph_->last_stream, stream).value_or(stream) != stream;
    if (!is_recording() || !is_on_chosen_device(contexts_.home)) return;
    for (const Node* node : summary.namesakes) expect(*node);
    choice_ = summary.sampler->choose(launch_selection(), {summary.shapes}, {});
    if (!choice_ && !graph_->owes) return;

    const OverheadSpan overhead;
    const OwnWork own(correlation_);
    const CurrentContext current(contexts_.own);
    const std::vector<Node*> due = due_nodes();
    if (const std::optional<base::Error> reason = reason_to_skip(*graph_))
      return skip_all(due, *reason);
    for (const Node* node : due) order_twin_of(*node->launch->kernel);
    for (Node* node : due) plan(*node);
    if (!counted_.empty()) put_in_twins();
  }

  void end(CUresult& result) {
    if (!buffer_) return;
    const OverheadSpan overhead;
    const OwnWork own(correlation_);
    const CurrentContext current(contexts_.own);
    std::vector<BufferPart> parts;
    for (CountedNode& counted : counted_) {
      restore(*counted.node);
      if (result == CUDA_SUCCESS) parts.push_back(std::move(counted.part));
    }
    buffer_->send_home(std::move(parts));
    if (result == CUDA_SUCCESS) return;
    result = api().cuGraphLaunch(graph_->handle, stream_);
    if (result != CUDA_SUCCESS) return;
    for (const CountedNode& counted : counted_) {
      record_skip(*counted.node->launch->kernel,
                  base::Error("the driver refused to launch its twin"));
    }
  }

 private:
  struct CountedNode {
    Node* node;
    const Twin* twin;
    BufferPart part;
  };

  // What all nodes of one kernel share in this replay.
  struct Prepared {
    const Twin* twin = nullptr;
    std::shared_ptr<const void> constants;
    bool postponed = false;
  };

  GraphLaunch expect(const Node& node) const {
    return expect_graph_launch(correlation_, node.record_id, node.launch->kernel->id());
  }

  // Those that are owed a turn come first, in case not all fit.
  std::vector<Node*> due_nodes() {
    std::vector<Node*> due;
    graph_->owes = false;
    std::vector<Node*> rest;
    for (Node& node : graph_->nodes) {
      const bool owed = std::exchange(node.owed, false);
      if (!node.launch || !(choice_ || owed)) continue;
      unsigned enabled = 1;
      if (!*node.removed) api().cuGraphNodeGetEnabled(graph_->handle, node.handle, &enabled);
      if (enabled != 0) (owed ? due : rest).push_back(&node);
    }
    due.insert(due.end(), rest.begin(), rest.end());
    return due;
  }

  void skip_all(const std::vector<Node*>& due, const base::Error& reason) const {
    for (const Node* node : due) record_skip(*node->launch->kernel, reason);
    if (!graph_->lost) return;
    for (const auto& kernel : graph_->lost->kernels) record_skip(*kernel, reason);
  }

  void postpone(Node& node) { node.owed = graph_->owes = true; }

  void check_node(const Node& node) const {
    if (*node.removed) {
      throw base::Error("its node was removed from the graph that the executable was made from",
                        "leave that graph as it is, or destroy it whole");
    }
    if (node.launch->in_green_context || node.launch->parameters.ctx != contexts_.home) {
      throw base::Error("its graph node is in a green context, or another than the replay's stream",
                        "launch it directly");
    }
    if (node.record_id == 0) throw base::Error("CUPTI did not name its graph node");
  }

  // The copy comes before the whole replay, and so before anything that the replay waits for.
  std::shared_ptr<const void> copy_constants(const Twin& twin) const {
    if (!twin.has_constants()) return nullptr;
    const auto writes = [&](const Node& node) { return may_write_constants(node, twin); };
    if (changed_stream_ || std::any_of(graph_->nodes.begin(), graph_->nodes.end(), writes)) {
      throw base::Error("its __constant__ variables may change during its graph's replay",
                        "set them outside the graph, and replay it on one stream");
    }
    require_room_in_queues(contexts_.home);
    return twin.copy_constants(stream_, contexts_.own);
  }

  const Prepared& prepare(Kernel& kernel) {
    const auto [entry, is_new] = prepared_.try_emplace(&kernel);
    Prepared& prepared = entry->second;
    if (!is_new) return prepared;
    if (const Twin* twin = twin_of(kernel, contexts_.home)) {
      prepared.constants = copy_constants(*twin);
      prepared.twin = twin;
    } else {
      prepared.postponed = true;
      record_skip(kernel, kernel.why_postponed());
    }
    return prepared;
  }

  void plan(Node& node) {
    NodeLaunch& launch = *node.launch;
    try {
      check_node(node);
      const auto& [twin, constants, postponed] = prepare(*launch.kernel);
      if (postponed) postpone(node);
      if (twin == nullptr) return;
      const wire::CounterLayout& layout = twin->description().layout;
      if (bytes_ + layout.bytes() > kLargestCounterBuffer) {
        postpone(node);
        throw base::Error("its graph has too many kernels to count in one replay",
                          "replay the graph more often");
      }
      const CUDA_KERNEL_NODE_PARAMS& p = launch.parameters;
      CUlaunchConfig config = launch_config(p, stream_);
      config.attrs = &launch.cluster;
      config.numAttrs = launch.cluster.value.clusterDim.x != 0 ? 1 : 0;
      twin->prepare(launch.handle, config);
      counted_.push_back({&node, twin, {0, twin->id(), layout, shape_of(config), constants}});
      bytes_ += layout.bytes();
    } catch (const base::Error& error) {
      record_skip(*launch.kernel, error);
    }
  }

  CUresult set_node(const Node& node, CUDA_KERNEL_NODE_PARAMS parameters,
                    Arguments arguments) const {
    parameters.kernelParams = arguments.listed;
    parameters.extra = arguments.packed;
    return api().cuGraphExecKernelNodeSetParams(graph_->handle, node.handle, &parameters);
  }

  void put_in_twin(CountedNode& counted) const {
    NodeLaunch& launch = *counted.node->launch;
    const NodeArguments original(launch);
    // The twin's arguments are read by its own list, so ours must be as long.
    if (launch.offsets && launch.offsets->size() != counted.twin->description().buffer_argument) {
      throw base::Error("the driver does not list its arguments");
    }
    TwinArguments arguments(original.get(), counted.twin->description());
    CUDA_KERNEL_NODE_PARAMS parameters = launch.parameters;
    parameters.func = counted.twin->function();
    parameters.kern = nullptr;
    counted.part.launch = expect(*counted.node).command;
    check(set_node(*counted.node, parameters,
                   arguments.with_buffer(buffer_->address_of(counted.part))),
          "the driver refused its twin as a graph node");
  }

  void take_buffer() {
    std::vector<BufferPart> parts;
    parts.reserve(counted_.size());
    for (const CountedNode& counted : counted_) parts.push_back(counted.part);
    buffer_.emplace(contexts_.home, stream_, parts);
    for (std::size_t i = 0; i < parts.size(); ++i) counted_[i].part = std::move(parts[i]);
  }

  void put_in_twins() {
    try {
      take_buffer();
    } catch (const base::Error& error) {
      for (const CountedNode& counted : counted_) record_skip(*counted.node->launch->kernel, error);
      return;
    }
    for (CountedNode& counted : std::exchange(counted_, {})) {
      try {
        put_in_twin(counted);
        counted_.push_back(std::move(counted));
      } catch (const base::Error& error) {
        record_skip(*counted.node->launch->kernel, error);
      }
    }
  }

  void restore(Node& node) const {
    const NodeArguments arguments(*node.launch);
    if (set_node(node, node.launch->parameters, arguments.get()) != CUDA_SUCCESS) {
      record_notice("the driver left a twin in a CUDA graph, so later counts may be too high",
                    "run with -t trace for times alone");
    }
  }

  const std::shared_ptr<ExecutableGraph> graph_;
  const std::lock_guard<std::mutex> lock_;
  CUstream stream_;
  const StreamContexts contexts_;
  const std::uint32_t correlation_;

  bool changed_stream_ = false;
  LaunchSampler::Choice choice_;
  std::map<const Kernel*, Prepared> prepared_;
  std::vector<CountedNode> counted_;
  std::size_t bytes_ = 0;
  std::optional<ProbeBuffer> buffer_;
};

}  // namespace

void on_graph_launch(const CUpti_CallbackData& data, bool per_thread_stream) {
  if (data.callbackSite == CUPTI_API_EXIT) {
    end_submitting();
    const std::unique_ptr<Replay> replay(reinterpret_cast<Replay*>(*data.correlationData));
    if (replay) replay->end(result_of(data));
    return;
  }
  *data.correlationData = 0;
  const auto& call = parameters_of<cuGraphLaunch_params>(data);
  CUstream stream = plain_stream(call.hStream, per_thread_stream);
  const StreamContexts contexts = contexts_of(stream, data);
  if (contexts.home == nullptr || is_captured(stream)) return;
  if (auto graph = find_executable_graph(call.hGraph)) {
    auto* replay = new Replay(std::move(graph), stream, contexts, data.correlationId);
    *data.correlationData = reinterpret_cast<std::uint64_t>(replay);
    replay->begin();
  }
  begin_submitting(contexts.home);
}

}  // namespace warpglass::agent::cuda
