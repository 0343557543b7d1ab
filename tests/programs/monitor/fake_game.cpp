// Records what an agent would of a game, with no GPU. It does what each line of its input says:
//   frames N    each of four threads draws N frames, of 10 ms and 30 ms in turn
//   hold NAME   one launch of this kernel, which lasts until the next line
// It answers each with "ok".
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "agent/common/recorder.h"
#include "agent/common/spool.h"

namespace {

using namespace warpglass;
using namespace warpglass::agent;

void add(std::uint32_t queue, wire::CommandRecord command, std::uint64_t start, std::uint64_t end) {
  command.id = new_id();
  command.call = new_id();
  command.queue = queue;
  write(wire::CallRecord{command.call, start, start, 0, name_id("enqueue"), thread_id(), 0,
                         wire::CallKind::enqueue});
  write(command);
  write(wire::TimingRecord{command.id, 0, start, end});
}

wire::CommandRecord launch_of(const std::string& name) {
  return {.lanes = {64, 1, 1}, .group = {64, 1, 1}, .kernel = kernel_id(name, 0)};
}

void draw(std::uint32_t queue, long frames) {
  for (long frame = 0; frame < frames; ++frame) {
    const std::uint64_t now = base::now_ns();
    add(queue, launch_of("_Z5shadePf"), now, now + 3000);
    for (int i = 0; i < 2; ++i) add(queue, launch_of("=odd\x1b[2J,\xff"), now, now + 500);
    add(queue, {.bytes = 1000, .kind = wire::CommandKind::copy_to_device}, now, now + 100);
    const bool is_slow = frame % 2 == 1;
    write(wire::SpanRecord{now, now + (is_slow ? 30'000'000 : 10'000'000), 1,
                           is_slow ? wire::SpanKind::counted_frame : wire::SpanKind::frame});
  }
}

}  // namespace

int main() {
  if (!open_spool(wire::Api::vulkan)) return 2;
  const std::uint32_t device = new_small_id();
  const std::uint32_t queue = new_small_id();
  write(wire::DeviceRecord{device, name_id("NVIDIA Mock 0"), name_id("none"), 132, 1});
  write(wire::QueueRecord{queue, device, 0});
  for (std::string word, value; std::cin >> word >> value;) {
    if (word == "frames") {
      std::vector<std::jthread> threads(4);
      for (std::jthread& thread : threads) thread = std::jthread(draw, queue, std::stol(value));
    }
    const std::uint64_t start = base::now_ns();
    std::cout << "ok" << '\n' << std::flush;
    if (word != "hold") continue;
    std::cin >> std::ws;
    add(queue, launch_of(value), start, base::now_ns());
  }
}
