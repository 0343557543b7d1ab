#pragma once

namespace warpglass::agent {

// Calls `flush` on a thread that takes no signals: every 100 ms, when a window opens or closes, and
// a last time at exit, which waits a few seconds at most for that. Only the first call in a process
// counts; a forked child must call again.
//
// Exit handlers run in reverse order, so call this after the driver has started: the last flush
// then comes before the driver's own teardown.
void start_flusher(void (*flush)());
// Moves the last flush ahead of the teardown of a driver that has been loaded since.
void renew_last_flush();

}  // namespace warpglass::agent
