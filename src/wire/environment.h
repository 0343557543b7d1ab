// The variables through which the collector sets up the agents of a whole process tree.
#pragma once

namespace warpglass::wire {

// The absolute path of the folder for spool files. Without it an agent stays out of the way.
inline constexpr const char* kSpoolDirVariable = "WARPGLASS_SPOOL_DIR";
// In that folder, links with this extension lead to the site-packages of Python programs.
inline constexpr const char* kPackagesExtension = ".packages";
// The path of the collector's Unix socket. Without it an agent only traces.
inline constexpr const char* kSocketVariable = "WARPGLASS_SOCKET";
// Which launches to count; see LaunchSelection.
inline constexpr const char* kLaunchesVariable = "WARPGLASS_LAUNCHES";
// Set by the user: how many seconds a launch may wait for its twin.
inline constexpr const char* kTwinTimeoutVariable = "WARPGLASS_TWIN_TIMEOUT";
// Set by the user: how many seconds a process's sampled CUDA launches may wait for twins in all.
inline constexpr const char* kWaitBudgetVariable = "WARPGLASS_WAIT_BUDGET";
// Set to 1 by the user to have NCCL's kernels counted.
inline constexpr const char* kCountNcclVariable = "WARPGLASS_COUNT_NCCL";
// Set to 0 by the user: launches get no Python line and no operator.
inline constexpr const char* kOriginsVariable = "WARPGLASS_ORIGINS";

// The file whose text the Vulkan agent draws over the picture.
inline constexpr const char* kHudVariable = "WARPGLASS_HUD";

}  // namespace warpglass::wire
