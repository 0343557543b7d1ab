#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "agent/opencl/driver.h"
#include "agent/opencl/recipe.h"
#include "agent/opencl/spare_buffers.h"
#include "base/error.h"

namespace warpglass::agent {
class RecordPool;
}

namespace warpglass::agent::opencl {

// An instrumented kernel, built by the driver.
class Twin {
 public:
  // Throws base::Error.
  Twin(cl_context context, cl_device_id device, std::uint64_t id, wire::TwinCode code);
  Twin(const Twin&) = delete;
  Twin& operator=(const Twin&) = delete;
  ~Twin();

  std::uint64_t id() const { return id_; }
  cl_program program() const { return program_; }
  const wire::TwinCode& code() const { return code_; }  // Without its bytes.
  const std::shared_ptr<SpareBuffers>& spares() const { return spares_; }
  // Null unless it keeps lifetimes or records.
  RecordPool* records() const { return records_.get(); }

 private:
  cl_context context_;
  std::uint64_t id_;
  wire::TwinCode code_;
  cl_program program_;
  std::shared_ptr<SpareBuffers> spares_;
  std::shared_ptr<RecordPool> records_;
};

// What a twin is wanted for.
struct Original {
  const Recipe& recipe;
  cl_program program;
  bool is_link;
  const std::string& kernel;
  cl_context context;
  cl_device_id device;
  bool is_on_nvidia;
  bool needs_warp_count;  // The driver chooses its group size, and has warps.
};

// The twins of one build. They go with it, so they never keep the program's context alive.
class Twins {
 public:
  // Only the first call for a kernel and device waits for the collector and the driver. If that
  // fails, it and every later one throw base::Error.
  const Twin& get(const Original& original);

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Twin> twin;
    std::optional<base::Error> failure;
  };

  wire::TwinReply ask_collector(const Original& original);
  const wire::NvidiaProgram& nvidia_program(const Original& original);

  std::mutex mutex_;
  std::map<std::tuple<std::string, cl_device_id, bool>, Slot> slots_;
  std::mutex nvidia_mutex_;
  std::map<cl_device_id, wire::NvidiaProgram> nvidia_programs_;
};

// For the collector.
wire::OpenClProgram describe_program(const Recipe& recipe, cl_device_id device);

// How much of the context's reference count is due to twins.
cl_uint twin_references(cl_context context);

}  // namespace warpglass::agent::opencl
