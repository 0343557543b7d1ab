// What an agent asks of the collector, and the answer. Each request has its own connection to the
// collector's socket: the agent sends one encoded TwinRequest and shuts its side down, then reads
// one encoded TwinReply to the end of the stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "wire/shader.h"

namespace warpglass::wire {

enum class CodeFormat : std::uint8_t {
  opencl_c,
  spirv,
  spir,  // LLVM bitcode, for runtimes with cl_khr_spir but no IL.
  cubin,
};

// A header passed to clCompileProgram.
struct NamedHeader {
  std::string name;
  std::string text;

  static auto fields(auto& self) { return std::tie(self.name, self.text); }
};

// What the program handed to one clBuildProgram or clCompileProgram call.
struct OpenClUnit {
  CodeFormat format = CodeFormat::opencl_c;
  std::string code;
  std::string options;
  std::string directory;  // The current one at that call, which relative includes start from.
  std::vector<NamedHeader> headers;
  std::int64_t built_ns = 0;  // When the call began, since 1970; 0 if unknown.

  // The source, with a first line that gives it a file name.
  std::string named(const std::string& name) const {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    return "#line 1 \"" + name + "\"\n" +
           code.substr(code.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  }
  static auto fields(auto& self) {
    return std::tie(self.format, self.code, self.options, self.directory, self.headers,
                    self.built_ns);
  }
};

// The raw answer to one clGetDeviceInfo query.
struct DeviceInfo {
  std::uint32_t query = 0;
  std::string value;

  static auto fields(auto& self) { return std::tie(self.query, self.value); }
};

struct SpecializationConstant {
  std::uint32_t id = 0;
  std::string value;

  static auto fields(auto& self) { return std::tie(self.id, self.value); }
};

// What the line tables of NvidiaProgram::binary_with_lines call a unit.
inline std::string unit_marker(std::size_t index) {
  return "warpglass-unit-" + std::to_string(index);
}

// A built program on NVIDIA's platform.
struct NvidiaProgram {
  std::string binary;             // CL_PROGRAM_BINARIES: PTX, or the cubin that the program gave.
  std::string binary_with_lines;  // Of its source built again; empty without source.
  std::string directory;          // The current one at that build.
  std::string options;            // CL_PROGRAM_BUILD_OPTIONS.
  bool was_linked = false;        // clLinkProgram made it.

  static auto fields(auto& self) {
    return std::tie(self.binary, self.binary_with_lines, self.directory, self.options,
                    self.was_linked);
  }
};

struct OpenClProgram {
  std::vector<OpenClUnit> units;  // Several where the program was linked.
  std::string link_options;
  std::vector<SpecializationConstant> constants;
  std::string platform;            // CL_PLATFORM_NAME.
  std::vector<DeviceInfo> device;  // Each query about the device that the driver answered.
  std::optional<NvidiaProgram> nvidia;

  static auto fields(auto& self) {
    return std::tie(self.units, self.link_options, self.constants, self.platform, self.device,
                    self.nvidia);
  }
};

struct CudaModule {
  std::string cubin_path;  // Written by the agent when the module was loaded.
  std::string digest;      // The base::digest of its bytes. Without it, cached twins come slower.

  static auto fields(auto& self) { return std::tie(self.cubin_path, self.digest); }
};

struct VulkanShader {
  std::string code;
  std::string entry;
  Stage stage = Stage::compute;
  std::vector<SpecializationConstant> constants;
  std::string directory;  // The current one, which relative paths of sources start from.
  ShaderTarget target;

  static auto fields(auto& self) {
    return std::tie(self.code, self.entry, self.stage, self.constants, self.directory, self.target);
  }
};

struct LevelZeroModule {
  std::string code;  // SPIR-V, or a native binary that may hold some.
  std::string options;
  std::vector<SpecializationConstant> constants;
  std::string directory;
  bool has_int64_atomics = false;

  static auto fields(auto& self) {
    return std::tie(self.code, self.options, self.constants, self.directory,
                    self.has_int64_atomics);
  }
};

// What a capture needs beside the OpenClProgram.
struct CaptureRequest {
  std::string binary;  // Only of a program that has no source or SPIR-V.
  std::string binary_options;
  bool was_linked = false;

  static auto fields(auto& self) {
    return std::tie(self.binary, self.binary_options, self.was_linked);
  }
};

// Exactly one of `opencl`, `cuda`, `vulkan` and `level_zero` is set.
struct TwinRequest {
  std::string kernel;
  // Only warms the cache: the agent has hung up and will ask again when the kernel is launched.
  bool prepare_only = false;
  std::optional<OpenClProgram> opencl;
  std::optional<CudaModule> cuda;
  // The driver chooses the group size, so the twin must count the warps that it starts with.
  bool group_is_unknown = false;
  // Asks for no twin, but that the program be saved: see capture.h.
  std::optional<CaptureRequest> capture;
  std::uint64_t code_hash = 0;  // As in its KernelRecord.
  std::optional<VulkanShader> vulkan;
  std::optional<LevelZeroModule> level_zero;

  static auto fields(auto& self) {
    return std::tie(self.kernel, self.prepare_only, self.opencl, self.cuda, self.group_is_unknown,
                    self.capture, self.code_hash, self.vulkan, self.level_zero);
  }
};

// Where a counter lies in each shard of the buffer.
struct CounterSlot {
  enum class Part : std::uint8_t { whole, low_half, high_half };

  std::uint32_t word = 0;
  Part part = Part::whole;

  static auto fields(auto& self) { return std::tie(self.word, self.part); }
};

// What a twin leaves after its counters; see probe_buffer.h.
struct RecordLayout {
  std::uint32_t lanes_in_lifetime = 0;  // 0 if it keeps no lifetimes.
  bool has_records = false;
  std::uint64_t most_bytes = 0;     // For one launch's lifetimes and records.
  std::uint64_t sampled_lanes = 0;  // About this many lanes of a launch record; 0 for all.

  static auto fields(auto& self) {
    return std::tie(self.lanes_in_lifetime, self.has_records, self.most_bytes, self.sampled_lanes);
  }
};

// A twin's counter buffer is `shards` runs of `stride` 64-bit words, zeroed before each launch. The
// value of a counter is the sum of its slot over all shards, modulo 2^64.
struct CounterLayout {
  std::uint32_t counters = 0;
  std::uint32_t shards = 1;
  std::uint32_t stride = 1;        // At least 1, so that the buffer is never empty.
  std::vector<CounterSlot> slots;  // By counter; empty where they are whole words, in order.
  std::optional<RecordLayout> recording;

  CounterSlot slot(std::uint32_t counter) const {
    return slots.empty() ? CounterSlot{counter} : slots[counter];
  }
  std::size_t bytes() const { return std::size_t{shards} * stride * sizeof(std::uint64_t); }
  static auto fields(auto& self) {
    return std::tie(self.counters, self.shards, self.stride, self.slots, self.recording);
  }
};

// Before loading a cubin twin, store at `offset` the original's address of `variable` + `addend`.
struct AddressPatch {
  std::uint64_t offset = 0;
  std::string variable;
  std::int64_t addend = 0;
  // The part of the address to store: an instruction holds only half.
  std::uint8_t first_byte = 0;
  std::uint8_t bytes = 8;

  static auto fields(auto& self) {
    return std::tie(self.offset, self.variable, self.addend, self.first_byte, self.bytes);
  }
};

// A cubin twin's name is the original's with this added.
inline constexpr std::string_view kTwinSuffix = "$warpglass";

// An instrumented kernel. It takes the original's arguments, then the counter buffer; for a shader,
// see shader.h.
struct TwinCode {
  CodeFormat format = CodeFormat::spirv;
  std::string code;
  std::string kernel;  // Its name in `code`.
  CounterLayout layout;
  std::uint32_t buffer_argument = 0;  // The index of the counter buffer's argument.

  std::string build_options;    // OpenCL and Level Zero.
  std::uint32_t registers = 0;  // OpenCL, for a cubin: of each lane.
  std::uint32_t original_registers = 0;

  std::uint32_t buffer_argument_offset = 0;  // CUDA: where it lies among packed arguments.
  std::vector<AddressPatch> patches;         // CUDA.
  std::vector<std::string> constants;        // CUDA: variables to copy over before each launch.

  bool delays_depth_test = false;  // Vulkan: hidden fragments run it, unlike the original.

  static auto fields(auto& self) {
    return std::tie(self.format, self.code, self.kernel, self.layout, self.buffer_argument,
                    self.build_options, self.registers, self.original_registers,
                    self.buffer_argument_offset, self.patches, self.constants,
                    self.delays_depth_test);
  }
};

// A twin and its id, or the reason why there is none.
struct TwinReply {
  std::optional<TwinCode> twin;
  std::uint64_t twin_id = 0;
  std::string reason;
  std::string remedy;

  static auto fields(auto& self) {
    return std::tie(self.twin, self.twin_id, self.reason, self.remedy);
  }
};

}  // namespace warpglass::wire
