// From a spool folder to a result file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "base/files.h"
#include "collect/ceilings/ceilings.h"
#include "collect/spool_folder.h"
#include "tools/registry.h"

namespace warpglass::collect {

// Writes the result to `destination`, replacing what is there only once it is whole.
// Throws base::Error.
void assemble(const SpoolFolder& folder, const RunDescription& description,
              std::span<const tools::Choice> chosen, const std::filesystem::path& destination,
              const CeilingPlan& ceilings = {});

// Where a result can be read.
struct Saved {
  std::filesystem::path path;
  // Set where the result could not go to its own place: it then lasts as long as this object, and
  // the spool folder stays for another try.
  std::unique_ptr<base::TemporaryDirectory> stand_in;
  std::string obstacle;
};

// Tells the user how to get a result that could not be written.
base::Error unsaved(const SpoolFolder& folder, const std::string& obstacle);

// Assembles the folder's own result and removes the folder. Throws base::Error.
Saved save(const SpoolFolder& folder, const RunDescription& description,
           const CeilingPlan& ceilings = {});

// Saves what a run that did not finish left beside `result`; empty if it left nothing.
// Throws base::Error.
std::optional<Saved> recover(const std::filesystem::path& result);

}  // namespace warpglass::collect
