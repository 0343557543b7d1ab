#include "collect/isa_dump.h"

#include <fmt/core.h>

#include <deque>

#include "base/files.h"
#include "base/names.h"
#include "base/privacy.h"
#include "collect/filter.h"
#include "collect/manifest_file.h"
#include "collect/output_name.h"
#include "collect/worker.h"
#include "engine/frontends.h"
#include "engine/opencl_listings.h"
#include "wire/archive.h"
#include "wire/driver_listing.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKeptExtension = ".dump";
constexpr std::chrono::minutes kLongestListing{5};

// A kept twin's file is named STEM.TWIN.dump.
fs::path kept_path(const SpoolFolder& folder, const std::string& stem, std::uint64_t twin) {
  return folder.path() / fmt::format("{}.{:016x}{}", stem, twin, kKeptExtension);
}

std::string stem_of(const std::string& kernel, std::uint64_t code_hash) {
  constexpr std::size_t kLongestName = 60;
  const std::string name = base::short_name(base::demangled(kernel), kLongestName);
  return fmt::format("{}-{:016x}", plain_file_name(name), kernel_hash(kernel, code_hash));
}

std::string stem_of(const fs::path& kept) {
  return kept.stem().stem();
}

engine::Listings list(const std::string& original, const wire::TwinCode& twin) {
  if (twin.format != wire::CodeFormat::cubin) return engine::list_opencl_twin(original, twin);
  return {engine::list_cubin(original), engine::list_cubin(twin.code), ".sass"};
}

void write_listings(const SpoolFolder& folder, const fs::path& kept, const std::string& stem) {
  const auto reply = wire::decode<wire::TwinReply>(base::read_file(kept));
  const engine::TwinManifest manifest = kept_manifest(folder, reply.twin_id);
  const engine::Listings listings = list(manifest.original_code, reply.twin.value());
  base::write_file(stem + ".before" + listings.extension, listings.original);
  base::write_file(stem + ".after" + listings.extension, listings.twin);
}

std::set<fs::path> kept_files(const SpoolFolder& folder, const char* extension) {
  std::set<fs::path> kept;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path(), ignored)) {
    if (entry.path().extension() == extension) kept.insert(entry);
  }
  return kept;
}

// They go with the earlier result of this name.
void remove_earlier_listings(const fs::path& home) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(home, ignored)) {
    const fs::path side = entry.path().stem().extension();
    if (side == ".before" || side == ".after" || side == ".driver") fs::remove(entry, ignored);
  }
}

// A shader has one for each pipeline that it is in.
void write_drivers_listings(const SpoolFolder& folder, const fs::path& home, Catalog& catalog) try {
  std::map<std::string, std::set<std::string>> texts;
  for (const fs::path& kept : kept_files(folder, wire::kListingExtension)) {
    const auto listing = wire::decode<wire::DriverListing>(base::read_file(kept));
    const std::string stem = stem_of(listing.kernel, listing.code_hash);
    if (!texts[stem].insert(listing.text).second) continue;
    const std::size_t nth = texts[stem].size();
    base::write_file(home / (stem + (nth > 1 ? fmt::format("-{}", nth) : "") + ".driver.txt"),
                     listing.text);
  }
} catch (const base::Error& error) {
  catalog.notice({"isa_dump_failed",
                  std::string("--dump-isa leaves out the driver's code: ") + error.what(),
                  error.remedy()});
}

// Returns whether the worker wrote its listings.
bool conclude(Worker& worker, Catalog& catalog) try {
  worker.finish();
  return true;
} catch (const base::Error& error) {
  catalog.notice({"isa_dump_failed", std::string("--dump-isa leaves out a kernel: ") + error.what(),
                  error.remedy()});
  return false;
}

}  // namespace

void keep_for_dump(const wire::TwinRequest& request, const wire::TwinReply& reply,
                   const SpoolFolder& folder) {
  const std::string stem = stem_of(request.kernel, request.code_hash);
  base::write_file(kept_path(folder, stem, reply.twin_id), wire::encode(reply));
}

void dump_isa(const SpoolFolder& folder, const fs::path& parent, Catalog& catalog) {
  fs::path name = folder.result().filename();
  if (name.extension() == ".wg") name.replace_extension();
  const fs::path home =
      (parent.empty() ? folder.result().parent_path() : parent) / (name += ".isa");
  if (base::is_foreign_link(home)) {
    return catalog.notice(
        {"isa_dump_failed",
         "--dump-isa wrote nothing, as " + home.string() + " is a link that another user made",
         "choose another name with -o"});
  }
  remove_earlier_listings(home);
  const std::set<fs::path> kept = kept_files(folder, kKeptExtension);
  std::error_code ignored;
  if (!kept.empty()) create_directories(home, ignored);

  std::map<std::string, int> twins_of_kernel;
  std::deque<Worker> workers;
  bool wrote_any = false;
  for (const fs::path& twin : kept) {
    std::string stem = stem_of(twin);
    if (const int nth = ++twins_of_kernel[stem]; nth > 1) stem += fmt::format("-{}", nth);
    workers.emplace_back("listing " + stem, kLongestListing, [&] {
      write_listings(folder, twin, home / stem);
      return "";
    });
    if (std::ssize(workers) < most_workers()) continue;
    wrote_any |= conclude(workers.front(), catalog);
    workers.pop_front();
  }
  for (Worker& worker : workers) wrote_any |= conclude(worker, catalog);
  if (!kept.empty()) write_drivers_listings(folder, home, catalog);
  if (!wrote_any) return;
  catalog.notice({"isa_dump", "the code before and after instrumenting is in " + home.string()});
}

}  // namespace warpglass::collect
