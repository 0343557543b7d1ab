#pragma once

#include <string>
#include <vector>

#include "collect/spool_folder.h"

namespace warpglass::collect {

// Expands %p, %r and %%. Throws base::Error.
std::string expand_output_name(const std::string& pattern);

// With no character that a shell or a file system treats specially.
std::string plain_file_name(std::string name);

// Expands `pattern` and makes that folder, if it does not exist. Throws base::Error.
std::filesystem::path make_profile_dir(const std::string& pattern);

// Throws base::Error if the result would take the place of one of these files. Only an earlier
// result may be both.
void check_spares_inputs(const std::string& pattern, const std::vector<std::string>& inputs);

// Settles where the result goes, and makes its spool folder. With an empty `pattern` the name comes
// from `program`, and is one that nothing in `home` has. Throws base::Error.
SpoolFolder claim_output(const std::string& pattern, const std::string& program,
                         const std::filesystem::path& home = {});

}  // namespace warpglass::collect
