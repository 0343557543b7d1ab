#include "collect/assemble.h"

#include <algorithm>

#include "base/text.h"
#include "collect/capture/packing.h"
#include "collect/catalog.h"
#include "collect/drivers.h"
#include "collect/filter_notices.h"
#include "collect/host/sample_log.h"
#include "collect/importer.h"
#include "collect/isa_dump.h"
#include "collect/process_table.h"
#include "collect/run_details.h"
#include "collect/sensor_log.h"
#include "collect/spool_survey.h"
#include "collect/tool_runner.h"
#include "wire/window_file.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;
using Spools = std::vector<std::unique_ptr<SpoolReader>>;

void import_pass(const SpoolFolder& folder, int pass, Importer& importer, Catalog& catalog,
                 Spools& kept_open) {
  Spools spools;
  for (const fs::path& path : folder.spools(pass)) {
    try {
      spools.push_back(std::make_unique<SpoolReader>(path));
    } catch (const base::Error& error) {
      catalog.notice({"unreadable_spool",
                      std::string("a process's spool is left out, because ") + error.what(),
                      error.remedy()});
    }
  }
  std::stable_sort(spools.begin(), spools.end(), [](const auto& a, const auto& b) {
    return a->header().start_ns < b->header().start_ns;
  });
  for (std::unique_ptr<SpoolReader>& spool : spools) {
    importer.import(*spool, pass);
    kept_open.push_back(std::move(spool));
  }
}

bool is_in_order(const std::vector<wire::Window>& windows, std::uint64_t zero) {
  std::uint64_t last = zero;
  for (const wire::Window& window : windows) {
    if (window.start_ns < last || window.end_ns.value_or(window.start_ns) < window.start_ns)
      return false;
    last = window.end_ns.value_or(window.start_ns);
  }
  return last - zero < kLongestRunNs;
}

// Returns whether all of the run was recorded. One that never was gets a window of no length.
bool add_windows(const SpoolFolder& folder, std::uint64_t zero, store::Writer& writer,
                 Catalog& catalog) {
  std::vector<wire::Window> windows =
      wire::WindowFile::read(folder.pass_folder(1)).value_or(std::vector<wire::Window>{{zero}});
  if (!is_in_order(windows, zero)) {
    catalog.notice(
        {"damaged_spool",
         "the log of when the run was recording is damaged, so all of it counts as recorded",
         "check the result's disk"});
    windows = {{zero}};
  }
  if (windows.empty()) windows.push_back({zero, zero});
  for (const wire::Window& window : windows) {
    store::Span row{.start_ns = static_cast<store::Nanoseconds>(window.start_ns - zero)};
    if (window.end_ns) row.end_ns = static_cast<store::Nanoseconds>(*window.end_ns - zero);
    writer.add(row);
  }
  return windows[0].start_ns == zero && !windows[0].end_ns;
}

// Only a device with kernels to place under its ceilings is worth measuring.
void add_ceilings(const CeilingPlan& plan, std::span<const tools::Choice> chosen,
                  store::Writer& writer, Catalog& catalog) {
  const bool has_hotspots = std::any_of(chosen.begin(), chosen.end(), [](const auto& tool) {
    return tool.name == tools::kDefaultTool;
  });
  const CeilingPlan unneeded{.reason_to_skip = "hotspots counted no kernel on it"};
  for (const auto& [id, facts] : catalog.devices()) {
    const auto& [row, key, has_counts] = facts;
    const bool is_needed = has_hotspots && has_counts;
    DeviceCeilings found =
        find_ceilings({row.api, row.name, row.driver, row.cores.value_or(0), key},
                      is_needed ? plan : unneeded, base::Cache::for_user());
    found.source.device = id;
    writer.add(found.source);
    for (store::Ceiling& ceiling : found.rows) {
      ceiling.device = id;
      writer.add(ceiling);
    }
    if (!found.has_failed || !is_needed) continue;
    catalog.notice({"no_ceilings", "no roofline for " + row.name + ": " + found.source.remark,
                    found.source.remedy});
  }
}

// True if the result says already why it may hold no work.
bool explains_idleness(const Spools& spools, const Catalog& catalog) {
  bool has_gap = false;
  for (const std::unique_ptr<SpoolReader>& spool : spools) {
    spool->for_each([&](Record record, std::size_t) {
      has_gap = has_gap || (record.is<wire::SpanRecord>() &&
                            record.as<wire::SpanRecord>().kind == wire::SpanKind::gap);
    });
  }
  return has_gap || catalog.has_notice("withheld_records") ||
         catalog.has_notice("never_recorded") || catalog.has_notice("vendor_tool") ||
         catalog.has_notice("other_devices");
}

Saved save_elsewhere(const SpoolFolder& folder, const RunDescription& description,
                     const std::string& obstacle) {
  try {
    auto stand_in = std::make_unique<base::TemporaryDirectory>();
    const fs::path path = stand_in->path() / "result.wg";
    assemble(folder, description, description.tools, path);
    return {path, std::move(stand_in), obstacle};
  } catch (const base::Error&) {
    throw unsaved(folder, obstacle);
  }
}

// Spools are named after their process.
bool is_still_recording(const SpoolFolder& folder, const RunDescription& description) {
  if (description.end_ns) return false;
  if (is_alive(static_cast<pid_t>(description.pid))) return true;
  for (int pass = 1; pass <= description.run.passes; ++pass) {
    for (const fs::path& spool : folder.spools(pass)) {
      if (is_alive(std::atoi(spool.filename().c_str()))) return true;
    }
  }
  return false;
}

}  // namespace

void assemble(const SpoolFolder& folder, const RunDescription& description,
              std::span<const tools::Choice> chosen, const fs::path& destination,
              const CeilingPlan& ceilings) {
  const bool is_own = destination == folder.result();
  store::Writer writer((is_own ? folder.path() : destination.parent_path()) / "draft", destination);
  writer.add(description.run);
  if (const auto details = kept_details(folder)) writer.add(*details);
  Catalog catalog(writer);
  for (const store::Notice& notice : description.notices) catalog.notice(notice);

  Importer importer(description, writer, catalog);
  Spools spools;
  for (int pass = 1; pass <= description.run.passes; ++pass) {
    import_pass(folder, pass, importer, catalog, spools);
  }
  host::import_samples(folder.pass_folder(1), writer);
  import_sensor_samples(folder.pass_folder(1), writer);
  explain_filter(Filter(description.filters), catalog);
  const store::TraceHome traces(folder.result(), description.profile_dir,
                                description.run.host + " " + description.run.started + " " +
                                    std::to_string(description.start_ns));
  run_tools(chosen, importer.counted_launches(), folder, traces, writer, catalog);
  add_ceilings(ceilings, chosen, writer, catalog);
  const bool whole = add_windows(folder, description.start_ns, writer, catalog);
  if (!importer.saw_commands() && !explains_idleness(spools, catalog)) {
    if (!whole) {
      catalog.notice({"idle_windows", "the program gave the device no work while it was recorded",
                      "record for longer, or once the program has finished starting"});
    } else if (description.end_ns) {
      // A recovered run may come from another machine, whose drivers we cannot ask.
      for (const store::Notice& each : explain_idle_run(importer.saw_calls())) catalog.notice(each);
    }
  }
  if (description.dump_isa) dump_isa(folder, description.profile_dir, catalog);
  catalog.write_notices();
  writer.commit();
}

base::Error unsaved(const SpoolFolder& folder, const std::string& obstacle) {
  return base::Error(obstacle, "all that was recorded is kept in " + folder.path().string() +
                                   "; make room, then run `warpglass report " +
                                   base::quote_for_shell(folder.result()) + "`");
}

Saved save(const SpoolFolder& folder, const RunDescription& description,
           const CeilingPlan& ceilings) {
  try {
    RunDescription whole = description;
    const std::vector<store::Notice> packed = pack_capture(folder, description.run);
    whole.notices.insert(whole.notices.begin(), packed.begin(), packed.end());
    assemble(folder, whole, whole.tools, folder.result(), ceilings);
  } catch (const base::Error& error) {
    return save_elsewhere(folder, description, error.what());
  }
  folder.remove();
  return {folder.result()};
}

std::optional<Saved> recover(const fs::path& result) {
  const std::optional<SpoolFolder> folder = SpoolFolder::adopt(result);
  if (!folder) return std::nullopt;
  RunDescription description = folder->description();
  if (!description.end_ns) {
    description.notices.push_back(
        {"recovered", "Warpglass was stopped during the run; this is what had been spooled", ""});
  }
  if (is_still_recording(*folder, description)) {
    return save_elsewhere(*folder, description, "the program is still running");
  }
  return save(*folder, description);
}

}  // namespace warpglass::collect
