#pragma once

namespace warpglass::collect::host {

// A program may rewrite a library that it has unloaded, while we still have it mapped. From now on
// this thread reads zeros beyond the end of such a file, where SIGBUS would end the process.
void tolerate_shrinking_files();

}  // namespace warpglass::collect::host
