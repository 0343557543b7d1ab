#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/common/handle_table.h"
#include "agent/opencl/driver.h"
#include "agent/opencl/recipe.h"
#include "agent/opencl/twins.h"

namespace warpglass::agent::opencl {

// The outcome of one build, compile or link, or one binary.
struct Build {
  std::vector<cl_device_id> devices;  // Empty for all the program's.
  std::shared_ptr<const Recipe> recipe;
  bool is_link = false;  // Not so for the binary of a linked program.
  std::shared_ptr<Twins> twins = std::make_shared<Twins>();
};

class Program {
 public:
  struct Code {
    wire::CodeFormat format = wire::CodeFormat::opencl_c;
    std::string text;
  };

  explicit Program(Code code) : code_(std::move(code)) {}
  explicit Program(std::vector<Build> builds) : builds_(std::move(builds)) {}

  // Empty for a program that was linked or made from binaries.
  const std::optional<Code>& code() const { return code_; }

  // The latest for `device`, or for any device if that is null.
  std::optional<Build> build_for(cl_device_id device) const;
  // Notes a build or compile of the program's code. Returns the earlier builds, for `restore`.
  std::vector<Build> add_build(std::vector<cl_device_id> devices, wire::OpenClUnit unit);
  void restore(std::vector<Build> builds);
  void set_constant(wire::SpecializationConstant constant);

 private:
  const std::optional<Code> code_;
  mutable std::mutex mutex_;
  std::vector<Build> builds_;
  std::vector<wire::SpecializationConstant> constants_;
};

// A kernel holds a reference to its program's entry, as it does in the driver.
using Programs = HandleTable<cl_program, Program>;

}  // namespace warpglass::agent::opencl
