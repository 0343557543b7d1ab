#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "isa/spirv/module.h"

namespace warpglass::isa::spirv {

// Adds to a module's declarations, reusing those that it has.
class Builder {
 public:
  explicit Builder(Module& module);

  Module& module() { return module_; }
  bool is_shader() const { return is_shader_; }
  // One of the module's own, until `finish`. Null for any other id.
  Function* own_function(Id id) const;
  bool has(spv::Capability capability) const;
  void require(spv::Capability capability);
  void require(std::string_view extension);
  void decorate(Id target, spv::Decoration kind, const Words& operands = {});

  Id type(spv::Op code, const Words& operands = {}) { return declare(code, 0, operands); }
  Id bool_type() { return type(spv::OpTypeBool); }
  Id int_type(std::uint32_t bits);
  Id pointer_type(spv::StorageClass storage, Id pointee);
  Id array_type(Id element, std::uint32_t size);

  Id constant(std::uint32_t bits, std::uint64_t value);
  Id null(Id type) { return declare(spv::OpConstantNull, type, {}); }
  Id constant_true() { return declare(spv::OpConstantTrue, bool_type(), {}); }

  Id global_variable(spv::StorageClass storage, Id pointee);
  // The input variable of a built-in: the module's own, or else a new one of `type`.
  Id built_in(spv::BuiltIn which, std::string_view name, Id type);
  // The type that a global variable holds.
  Id held_by(Id variable) const;
  Id add_parameter(Function& function, Id parameter_type);

  // New functions join the module in `finish`, so that references to its own stay good.
  void add_function(Function function) { functions_.push_back(std::move(function)); }
  // A function without parameters that the driver provides.
  Id import_function(const std::string& name, Id result_type);
  void finish();

 private:
  void import_as(Id id, std::string_view name);
  Id declare(spv::Op code, Id result_type, const Words& operands);

  Module& module_;
  bool is_shader_;
  std::map<std::tuple<spv::Op, Id, Words>, Id> declared_;
  std::unordered_map<Id, Function*> own_functions_;
  std::map<std::string, Id> imported_;
  std::vector<Function> functions_;
};

// Writes a run of instructions, which may branch.
class Code {
 public:
  explicit Code(Builder& builder) : builder_(builder), blocks_{{builder.module().new_id()}} {}

  Builder& builder() const { return builder_; }
  void append(Op op) { blocks_.back().ops.push_back(std::move(op)); }
  Id value(spv::Op code, Id type, Words operands);
  void effect(spv::Op code, Words operands);
  // What `body` writes runs only where `condition` holds.
  void when(Id condition, const std::function<void()>& body);
  void either(Id condition, const std::function<void()>& then,
              const std::function<void()>& otherwise);

  Id first_label() const { return blocks_.front().label; }
  std::vector<Block> take() { return std::move(blocks_); }

 private:
  void branch(Id condition, Id if_true, Id if_false, Id after);

  Builder& builder_;
  std::vector<Block> blocks_;
};

}  // namespace warpglass::isa::spirv
