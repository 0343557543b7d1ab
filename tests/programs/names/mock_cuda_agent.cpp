// The CUDA agent's ranges and origins without a GPU: a program calls `launch` in place of a driver.

#include "agent/common/recorder.h"
#include "agent/common/spool.h"
#include "agent/names/origins.h"

// Records a launch that takes 1 us.
extern "C" __attribute__((visibility("default"))) void launch(const char* kernel) {
  using namespace warpglass;
  using namespace agent;
  static const bool is_recording = open_spool(wire::Api::cuda);
  if (!is_recording) return;
  [[maybe_unused]] static const bool has_origins = names::start_origins();

  const std::uint64_t id = new_id();
  const std::uint64_t now = base::now_ns();
  names::record_origin(id, kernel);
  write(wire::CallRecord{id, now, now, 0, name_id("launch"), thread_id()});
  write(wire::CommandRecord{id, id, 0, {1, 1, 1}, {1, 1, 1}, 0, kernel_id(kernel, 0)});
  write(wire::TimingRecord{id, now, now, now + 1000});
}
