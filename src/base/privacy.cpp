#include "base/privacy.h"

#include <grp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>

namespace warpglass::base {
namespace {

bool is_foreign(uid_t user) {
  return user != geteuid() && user != 0;
}

// Systems that give each user such a group let it write to all that the user makes.
bool is_group_of_one(gid_t id) {
  std::array<char, 4096> user_texts{};
  std::array<char, 4096> group_texts{};
  passwd user_entry{};
  group group_entry{};
  passwd* user = nullptr;
  group* found = nullptr;
  getpwuid_r(geteuid(), &user_entry, user_texts.data(), user_texts.size(), &user);
  getgrgid_r(id, &group_entry, group_texts.data(), group_texts.size(), &found);
  return user != nullptr && found != nullptr && user->pw_gid == id &&
         std::string_view(user->pw_name) == found->gr_name && *found->gr_mem == nullptr;
}

// With a slash at its end, a link's name means its target.
std::filesystem::path without_last_slash(const std::filesystem::path& path) {
  return path.has_filename() ? path : path.parent_path();
}

}  // namespace

bool make_private_folder(const std::filesystem::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0) return true;
  const std::filesystem::path parent = without_last_slash(folder).parent_path();
  if (errno != ENOENT || !parent.has_relative_path()) return false;
  make_private_folder(parent);
  return mkdir(folder.c_str(), S_IRWXU) == 0;
}

std::optional<std::string> why_untrusted(const std::filesystem::path& path) {
  if (is_foreign_link(path)) return "is a link that another user made";
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (is_foreign(status.st_uid)) return "belongs to another user";
  const bool group_can = (status.st_mode & S_IWGRP) != 0 && !is_group_of_one(status.st_gid);
  if (group_can || (status.st_mode & S_IWOTH) != 0) return "can be changed by other users";
  return std::nullopt;
}

bool is_foreign_link(const std::filesystem::path& path) {
  struct stat status {};
  return lstat(without_last_slash(path).c_str(), &status) == 0 && S_ISLNK(status.st_mode) &&
         is_foreign(status.st_uid);
}

bool is_foreign_peer(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && is_foreign(peer.uid);
}

}  // namespace warpglass::base
