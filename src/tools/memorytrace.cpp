// The trace of every access to memory: instruction, warp, mask and addresses.

#include "tools/builtin.h"
#include "tools/tables.h"

namespace warpglass::tools {
namespace {

// One access of an instruction.
struct TracedSite {
  bool is_wanted = false;
  std::uint64_t records = 0;
  std::uint64_t addresses = 0;
};

void report(const Kernel& kernel, const Instruction& instruction, const MemoryAccess& access,
            const TracedSite& site, Results& results) {
  if (site.is_wanted && !access.has_address) note_missing_address(instruction, access, results);
  if (site.records == 0) return;
  const Table::Columns columns{"records", "addresses", "bytes"};
  const Table::Row sums{site.records, site.addresses,
                        access.bytes ? Value(*access.bytes * site.addresses) : Value()};
  results.table("totals", {}, columns).add({}, sums);
  results.table("accesses", instruction_columns({"space", "kind"}), columns)
      .add(instruction_key(kernel, instruction, {name_of(access.space), name_of(access.kind)}),
           sums);
}

class MemoryTrace : public Tool {
 public:
  explicit MemoryTrace(const Options& options)
      : space_(options.text("space")),
        contents_{.address = true,
                  .value = options.text("values") == "yes",
                  .clock = options.text("clock") == "yes"},
        models_warps_(options.text("warps") == "modelled") {}

  void instrument(const Kernel& kernel, Probes& probes) override {
    sites_.assign(kernel.instructions.size(), {});
    for (const Instruction& instruction : kernel.instructions) {
      if (has_address(instruction, [&](auto& access) { return wants(access); })) {
        probes.record(instruction, contents_);
      }
      for (const MemoryAccess& access : instruction.accesses) {
        sites_[instruction.id].push_back({wants(access)});
      }
    }
    if (models_warps_) probes.model_warps();
  }

  void collect(const Launch& launch, Results& results) override {
    note_single_lanes(launch, results);
    Trace& trace = results.trace("memorytrace");
    for (const Record& record : launch.records) {
      if (record.addresses.empty()) continue;
      TracedSite& site = sites_[record.instruction->id][access_index(record)];
      if (!site.is_wanted) continue;
      trace.add(record);
      ++site.records;
      site.addresses += record.addresses.size();
    }
  }

  void finish(const Kernel& kernel, Results& results) override {
    for (const Instruction& instruction : kernel.instructions) {
      for (std::size_t i = 0; i < instruction.accesses.size(); ++i) {
        report(kernel, instruction, instruction.accesses[i], sites_[instruction.id][i], results);
      }
    }
    if (results.find("totals") == nullptr) results.note("No access was recorded.");
    results.show({.title = "Traced",
                  .table = "totals",
                  .columns = {{"records", "records"},
                              {"addresses", "addresses"},
                              {"accessed", "bytes", Format::bytes}}});
    results.show({.title = "Accesses by line",
                  .table = "accesses",
                  .columns = {line_column(),
                              {"memory", "space", Format::plain},
                              {"kind", "kind", Format::plain},
                              {"addresses", "addresses"},
                              {"bytes", "bytes", Format::bytes},
                              source_column()},
                  .sort_by = "addresses"});
  }

 private:
  // A generic address may point into any memory but the constant one.
  bool wants(const MemoryAccess& access) const {
    return space_ == "all" || space_ == name_of(access.space) ||
           (access.space == MemorySpace::generic && space_ != "constant");
  }

  std::string space_;
  Contents contents_;
  bool models_warps_;
  std::vector<std::vector<TracedSite>> sites_;  // By instruction and access.
};

}  // namespace

Description describe_memorytrace() {
  return {
      "memorytrace",
      "the address trace: instruction, warp, mask and each lane's address",
      make_tool<MemoryTrace>,
      {{"space", "the memory to trace", "all", {"all", "global", "shared", "constant", "private"}},
       {"values", "also record what each lane loads or stores", "no", {"no", "yes"}},
       {"clock", "also record the core's clock", "no", {"no", "yes"}},
       warps_option()}};
}

}  // namespace warpglass::tools
