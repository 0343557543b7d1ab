#include "isa/amdgcn/code_object.h"

#include <elf.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "isa/amdgcn/listing.h"
#include "isa/common/elf_reader.h"
#include "isa/limits.h"

namespace warpglass::amdgcn {
namespace {

using nlohmann::json;

constexpr std::uint32_t kMetadataNote = 32;
constexpr std::uint64_t kRegisterBytes = 4;

// Reading MessagePack recurses, so this goes first and stops where it nests too deeply.
class DepthCheck : public json::json_sax_t {
 public:
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(json::binary_t& /*value*/) override { return true; }
  bool key(std::string& /*value*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    return false;
  }

 private:
  bool enter() {
    isa::kMetadataLimit.check(++depth_);
    return true;
  }
  bool leave() {
    --depth_;
    return true;
  }

  std::uint64_t depth_ = 0;
};

isa::MachineKernel kernel_of(const json& described, const std::string& target) {
  isa::MachineKernel kernel;
  kernel.code.name = described.at(".name");
  kernel.code.isa = target;
  isa::Allocation& allocation = kernel.allocation;
  allocation = {.warp_size = described.at(".wavefront_size"),
                .registers = described.at(".vgpr_count"),
                .scalar_registers = described.at(".sgpr_count").get<std::uint32_t>(),
                .spill_bytes = kRegisterBytes * described.value(".vgpr_spill_count", 0U),
                .scratch_bytes = described.at(".private_segment_fixed_size"),
                .shared_bytes = described.at(".group_segment_fixed_size"),
                .group = {{described.value(".max_flat_workgroup_size", 1024U), 1, 1}},
                .requires_group = described.contains(".reqd_workgroup_size"),
                .cu_mode = described.value(".workgroup_processor_mode", json(1)) == 0};
  if (allocation.warp_size == 0) throw base::Error("its metadata is damaged");
  if (allocation.requires_group) described.at(".reqd_workgroup_size").get_to(*allocation.group);
  for (const json& argument : described.value(".args", json::array())) {
    kernel.takes_images = kernel.takes_images || argument.value(".value_kind", "") == "image";
  }
  return kernel;
}

std::vector<isa::MachineKernel> kernels_of(const isa::ElfContents& elf) try {
  const auto note = std::ranges::find_if(elf.notes, [](const auto& each) {
    return each.owner == "AMDGPU" && each.type == kMetadataNote;
  });
  if (note == elf.notes.end()) {
    throw base::Error("it has no metadata of version 3 or later",
                      "compile it for amdgcn-amd-amdhsa");
  }
  DepthCheck check;
  json::sax_parse(note->bytes, &check, json::input_format_t::msgpack);
  const json metadata = json::from_msgpack(note->bytes);
  std::string target = metadata.value("amdhsa.target", "");
  target.erase(0, target.find("gfx"));
  std::vector<isa::MachineKernel> kernels;
  for (const json& each : metadata.at("amdhsa.kernels")) {
    kernels.push_back(kernel_of(each, target.substr(0, target.find(':'))));
  }
  return kernels;
} catch (const json::exception& error) {
  throw base::Error(std::string("its metadata is damaged: ") + error.what());
}

}  // namespace

bool is_code_object(std::string_view bytes) {
  return isa::elf_machine(bytes) == EM_AMDGPU;
}

std::vector<isa::MachineKernel> decode(std::string_view code_object, const isa::Wanted& wanted,
                                       std::string_view listing) {
  const isa::ElfContents elf(code_object);
  std::vector<isa::MachineKernel> kernels = kernels_of(elf);
  if (!wanted) return kernels;
  const isa::LineTable lines(code_object);
  std::map<std::uint64_t, std::string> names;
  for (const auto& [name, address] : elf.functions) names[address] = name;
  std::map<std::uint32_t, std::vector<isa::Listed>> listed;  // By the size of a warp.
  for (isa::MachineKernel& kernel : kernels) {
    if (!wanted(kernel.code.name)) continue;
    const std::uint32_t lanes = kernel.allocation.warp_size;
    if (!listed.contains(lanes)) listed[lanes] = parse_listing(listing, {lanes, true});
    const auto entry = elf.functions.find(kernel.code.name);
    if (entry == elf.functions.end()) throw base::Error("it lacks the code of " + kernel.code.name);
    isa::build_flow(listed[lanes], entry->second, names, kernel);
    lines.apply(kernel.code);
    kernel.allocation.barriers =
        std::ranges::any_of(kernel.code.instructions,
                            [](const auto& each) { return each.opcode.starts_with("s_barrier"); })
            ? 1
            : 0;
  }
  return kernels;
}

}  // namespace warpglass::amdgcn
