// Keeps other users of the machine out of what we make, and what they make out of our runs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warpglass::base {

// Makes it, and those above it that are missing, for the user alone. False, with errno set, if it
// cannot be made or exists already.
bool make_private_folder(const std::filesystem::path& folder);

// Why another user could have put there what the file or folder holds, as in "belongs to another
// user". Empty if none could, or if it does not exist.
std::optional<std::string> why_untrusted(const std::filesystem::path& path);

// True of a link that neither this user nor root made.
bool is_foreign_link(const std::filesystem::path& path);

// True if the other end of a Unix socket is neither this user's nor root's. Not every file system
// keeps a socket's permissions, and its name is free for anybody once it is gone.
bool is_foreign_peer(int socket);

}  // namespace warpglass::base
