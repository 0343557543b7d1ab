// What /proc says about other processes.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace warpglass::collect {

// False for one that has ended but not been waited for.
bool is_alive(pid_t pid);
// 0 if the process has ended.
pid_t parent_of(pid_t pid);
// The names of this process's living children.
std::map<pid_t, std::string> living_children();
// A process and all below it, each parent before its children.
std::vector<pid_t> family_of(pid_t pid);

}  // namespace warpglass::collect
