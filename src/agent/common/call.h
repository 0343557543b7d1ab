#pragma once

#include <cstdint>

#include "agent/common/per_process.h"
#include "agent/common/recorder.h"
#include "agent/common/spool.h"
#include "agent/common/window.h"
#include "base/clock.h"

namespace warpglass::agent {

using wire::CallKind;

// One function of the API.
struct Function {
  const char* name = nullptr;
  CallKind kind = CallKind::other;
  CachedId name_id;
};

// One of the program's calls, from its start until it is recorded.
class Call {
 public:
  explicit Call(Function& function) : record_{.kind = function.kind} {
    if (!is_recording()) return;
    record_.id = new_id();
    record_.name = function.name_id.get([&] { return name_id(function.name); });
    record_.thread = thread_id();
    restart();
  }

  // False for a call that began outside a window: neither it nor its command is recorded.
  bool recorded() const { return record_.id != 0; }
  std::uint64_t id() const { return record_.id; }
  bool waits() const { return record_.kind == CallKind::wait; }
  void set_blocking(bool blocking) {
    if (blocking) record_.kind = CallKind::wait;
  }
  void set_bytes(std::uint64_t bytes) { record_.bytes = bytes; }

  // Leaves what we did so far out of the call's time.
  void restart() { record_.start_ns = base::now_ns(); }
  // Records the call, unless that is done. A hook calls this to leave its later work out.
  void finish(std::int32_t status) {
    if (record_.end_ns != 0 || !recorded()) return;
    record_.end_ns = base::now_ns();
    record_.status = status;
    write(record_);
  }

 private:
  wire::CallRecord record_;
};

}  // namespace warpglass::agent
