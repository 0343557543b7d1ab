// Does one step of our own work, and prints its CPU seconds, without those of child processes, its
// peak KiB of memory, and a number that stands for its result.
//
// usage: scaling_steps kernel|shader|cubin MODULE   makes the twin of k0, and leaves MODULE.twin
//        scaling_steps solve MODULE.twin
//        scaling_steps validate MODULE              just the validator, on it and on that twin
//        scaling_steps decode CUBIN                 decodes every kernel, as `analyze` does
//        scaling_steps write FOLDER RECORDS SITES
//        scaling_steps read TRACE

#include <ctime>
#include <iostream>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "engine/count_solver.h"
#include "engine/frontends.h"
#include "engine/twin.h"
#include "isa/sass/machine_code.h"
#include "isa/spirv/binary.h"
#include "resident_memory.h"
#include "store/trace_files.h"
#include "warpglass/trace.h"

namespace {

using namespace warpglass;

Probes count_all(const Kernel& kernel) {
  Probes probes(kernel);
  for (const Instruction& instruction : kernel.instructions) probes.count(instruction);
  return probes;
}

std::uint64_t make_twin(std::string_view kind, const std::string& path) {
  wire::TwinRequest request{.kernel = "k0"};
  if (kind == "kernel") request.level_zero = {.code = base::read_file(path)};
  if (kind == "shader") request.vulkan = {.code = base::read_file(path), .entry = "k0"};
  if (kind == "cubin") request.cuda = {path};
  const auto ask = [](const Kernel& kernel) {
    return engine::Demands{{}, {engine::demand_of(kernel, count_all(kernel))}};
  };
  const base::TemporaryDirectory folder;
  const engine::Twin twin = engine::make_twin(request, ask, {folder.path(), ""});
  base::write_file(path + ".twin", engine::encode_manifest(twin.manifest));
  base::write_file(path + ".code", twin.code.code);
  return base::hash64(twin.code.code);
}

// The work does not depend on the counters' values, so the launch is an empty one.
std::uint64_t solve(const std::string& path) {
  const engine::TwinManifest twin = engine::decode_manifest(base::read_file(path));
  const std::vector<std::uint64_t> values(twin.counters.size());
  const engine::CountSolver solver(twin.kernel, twin.counters);
  return solver.solve({{0, 1, 1}, {32, 1, 1}}, values, count_all(twin.kernel)).counts.size();
}

std::uint64_t validate(const std::string& path) {
  for (const std::string& each : {path, path + ".code"})
    isa::spirv::validate(base::read_file(each), each);
  return 0;
}

std::uint64_t decode(const std::string& path) {
  const auto kernels = sass::decode_all(
      base::read_file(path), [](const std::string& /*name*/) { return true; },
      [](std::string_view cubin) { return engine::list_cubin(std::string(cubin)); });
  std::uint64_t instructions = 0;
  for (const isa::MachineKernel& kernel : kernels) {
    if (!kernel.warnings.empty()) throw base::Error(kernel.warnings.front());
    instructions += kernel.operations.size();
  }
  return instructions;
}

std::uint64_t write_trace(const std::string& folder, std::uint64_t records, std::uint32_t sites) {
  Kernel kernel{.name = "loads", .functions = {{"loads"}}, .blocks = {{.size = sites}}};
  for (std::uint32_t id = 0; id < sites; ++id) {
    kernel.instructions.push_back({.id = id, .accesses = {{.bytes = 4, .has_address = true}}});
  }
  const Launch launch{.kernel = &kernel};
  store::TraceFiles files(store::TraceHome("bench.wg", folder, "bench"), "bench");
  files.begin_launch(launch, 0);
  Trace& trace = files.open("bench");
  std::array<std::uint64_t, 32> addresses{};
  Record record{.mask = UINT32_MAX, .addresses = addresses};
  for (std::uint64_t n = 0; n < records; ++n) {
    record.instruction = &kernel.instructions[n % sites];
    record.access = &record.instruction->accesses.front();
    record.warp.group = static_cast<std::uint32_t>(n / sites);
    for (std::uint64_t lane = 0; lane < addresses.size(); ++lane) {
      addresses[lane] = 4 * (n * addresses.size() + lane);
    }
    trace.add(record);
  }
  const store::TraceFile file = files.end_launch().at(0);
  if (!file.failure.empty()) throw base::Error(file.failure);
  return file.records;
}

std::uint64_t read_trace(const std::string& path) {
  std::uint64_t records = 0;
  for (TraceReader trace(path); trace.next() != nullptr;) ++records;
  return records;
}

std::uint64_t run(const std::vector<std::string>& words) {
  const std::string& step = words.at(1);
  const std::string& path = words.at(2);
  if (step == "solve") return solve(path);
  if (step == "validate") return validate(path);
  if (step == "decode") return decode(path);
  if (step == "read") return read_trace(path);
  if (step == "write") return write_trace(path, std::stoull(words.at(3)), std::stoul(words.at(4)));
  return make_twin(step, path);
}

}  // namespace

int main(int count, char** words) try {
  const std::clock_t start = std::clock();
  const std::uint64_t result = run({words, words + count});
  std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << ' '
            << peak_resident_kib() << ' ' << result << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
