#include "unit/collect/synthetic_run.h"

#include "collect/assemble.h"
#include "collect/manifest_file.h"
#include "engine/twin.h"

namespace warpglass::testing {
namespace {

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

FakeSpool::FakeSpool(bool has_host_clock) {
  header = {.magic = wire::kSpoolMagic,
            .version = wire::kSpoolVersion,
            .api = wire::Api::cuda,
            .pid = 100,
            .start_ns = kZero,
            .closed_ns = kZero + 100 * kSecond};
  add(wire::DeviceRecord{1, name("Fake GPU"), name("Fake driver"), 4, has_host_clock});
  add(wire::QueueRecord{kQueue, 1, 0});
}

void FakeSpool::append(wire::RecordType type, const std::string& body) {
  std::string record =
      bytes_of(wire::RecordHeader{type, static_cast<std::uint32_t>(body.size())}) + body;
  record.resize((record.size() + 7) / 8 * 8);
  if (sizeof(wire::ChunkHeader) + chunks_.back().size() + record.size() > wire::kChunkUnit) {
    end_chunk();
  }
  chunks_.back() += record;
}

void FakeSpool::end_chunk() {
  chunks_.emplace_back();
}

std::uint32_t FakeSpool::name(std::string_view text) {
  if (const auto found = names_.find(text); found != names_.end()) return found->second;
  add(wire::NameRecord{++last_small_id_}, text);
  return names_[std::string(text)] = last_small_id_;
}

std::uint32_t FakeSpool::kernel(std::string_view text, std::uint64_t code_hash) {
  const std::uint32_t name_id = name(text);
  add(wire::KernelRecord{++last_small_id_, name_id, code_hash});
  return last_small_id_;
}

std::uint64_t FakeSpool::call(std::string_view text, std::uint64_t start, std::uint64_t end) {
  const auto kind = text == "launch" ? wire::CallKind::enqueue : wire::CallKind::other;
  add(wire::CallRecord{++last_id_, kZero + start, kZero + end, 0, name(text), kThread, 0, kind});
  return last_id_;
}

std::uint64_t FakeSpool::launch(const FakeLaunch& launch) {
  const std::uint64_t id = call("launch", launch.enqueue, launch.enqueue + 100);
  add(wire::CommandRecord{id,
                          id,
                          0,
                          {launch.lanes, 1, 1},
                          {32, 1, 1},
                          kQueue,
                          launch.kernel,
                          wire::CommandKind::launch,
                          launch.instrumented});
  const std::uint64_t start = kZero + launch.start;
  if (launch.duration) add(wire::TimingRecord{id, 0, start, start + *launch.duration});
  return id;
}

std::uint64_t FakeSpool::copy(wire::CommandKind kind, std::uint64_t bytes, std::uint64_t start,
                              std::uint64_t duration) {
  const std::uint64_t id = call("copy", start, start);
  add(wire::CommandRecord{.id = id, .call = id, .bytes = bytes, .queue = kQueue, .kind = kind});
  add(wire::TimingRecord{id, 0, kZero + start, kZero + start + duration});
  return id;
}

void FakeSpool::counts(std::uint64_t call, std::uint64_t twin,
                       const std::vector<std::uint64_t>& values) {
  add(wire::CountsRecord{call, twin},
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(std::uint64_t)});
}

std::string FakeSpool::bytes() const {
  std::string file = bytes_of(header);
  file.resize(wire::kSpoolHeaderSize);
  for (const std::string& records : chunks_) {
    const std::size_t end = file.size() + wire::kChunkUnit;
    file.append(bytes_of(wire::ChunkHeader{wire::kChunkMagic, wire::kChunkUnit})).append(records);
    file.resize(end);
  }
  return file;
}

SyntheticRun::SyntheticRun()
    : description{.run = {.command = "./app",
                          .tools = "hotspots",
                          .launches = "sampled",
                          .wall_ns = 100 * kSecond,
                          .exit_status = 0},
                  .start_ns = kZero},
      folder_(collect::SpoolFolder::create(directory_.path() / "a.wg").value()) {
  create_directory(folder_.pass_folder(1));
  create_directory(folder_.pass_folder(2));
}

FakeSpool& SyntheticRun::process(int pass, bool has_host_clock) {
  description.run.passes = std::max(description.run.passes, pass);
  return spools_.emplace_back(pass, FakeSpool(has_host_clock)).second;
}

void SyntheticRun::add_twin(std::uint64_t id, const Kernel& kernel) {
  description.run.counting = true;
  engine::TwinManifest manifest{kernel, "the code"};
  manifest.settings = settings;
  manifest.counters.push_back({isa::Site::block, 1, isa::Unit::lanes});
  for (const BlockId block : {1, 2}) {
    if (kernel.warp_size) manifest.counters.push_back({isa::Site::block, block, isa::Unit::warps});
  }
  for (const Instruction& each : kernel.instructions) {
    if (each.guard) manifest.counters.push_back({isa::Site::condition, each.id});
  }
  collect::keep_manifest(folder_, id, engine::encode_manifest(manifest));
}

void SyntheticRun::add_raw_spool(const std::string& bytes) {
  base::write_file(folder_.pass_folder(1) / ("raw" + std::to_string(++raw_spools_) + ".spool"),
                   bytes);
}

analysis::Summary SyntheticRun::summarize() {
  for (std::size_t i = 0; i < spools_.size(); ++i) {
    const auto& [pass, spool] = spools_[i];
    base::write_file(folder_.pass_folder(pass) / (std::to_string(i) + ".spool"), spool.bytes());
  }
  collect::assemble(folder_, description, tools, folder_.result());
  reader_.emplace(folder_.result());
  return analysis::summarize(files());
}

std::uint64_t notice_count(const analysis::Summary& summary, std::string_view code) {
  std::uint64_t count = 0;
  for (const store::Notice& notice : summary.notices) {
    if (notice.code == code) count += notice.count;
  }
  return count;
}

Kernel loop_kernel() {
  Kernel kernel{.name = "loop", .isa = "sm_90", .level = Level::native};
  kernel.files = {{"/src/loop.cu", "x = in[i];\nfor (...)\n  x = x * a + b;\nout[i] = x;\n"}};
  kernel.functions = {{"loop", 0}};
  kernel.blocks = {{0, 0, 0, 1}, {1, 0, 1, 2}, {2, 0, 3, 1}};
  kernel.edges = {{0, 1}, {1, 1, EdgeKind::branch}, {1, 2}, {2, std::nullopt, EdgeKind::exit}};
  const auto add = [&](BlockId block, const char* opcode, OpClass op_class, std::uint32_t line) {
    const auto id = static_cast<InstructionId>(kernel.instructions.size());
    return &kernel.instructions.emplace_back(Instruction{.id = id,
                                                         .block = block,
                                                         .address = std::uint64_t{16} * id,
                                                         .opcode = opcode,
                                                         .text = std::string(opcode) + " R0",
                                                         .op_class = op_class,
                                                         .type = DataType::f32,
                                                         .inline_stack = {{0, line}}});
  };
  add(0, "LDG", OpClass::load, 1)->accesses = {{AccessKind::load, MemorySpace::global, 8}};
  add(1, "FFMA", OpClass::floating, 3)->flops = 2;
  add(1, "BRA", OpClass::control, 2);
  add(2, "STG", OpClass::store, 4)->accesses = {{AccessKind::store, MemorySpace::global, 4}};
  return kernel;
}

}  // namespace warpglass::testing
