#pragma once

#include "agent/common/buffer_parts.h"
#include "agent/level_zero/context.h"
#include "agent/level_zero/device.h"

namespace warpglass::agent::level_zero {

// The commands of ours around some launches: they take the probe buffer out, and bring it home.
class Trip {
 public:
  // All throw base::Error.
  Trip(std::shared_ptr<Context> context, const Device& device, std::vector<BufferPart> wanted);
  Trip(const Trip&) = delete;
  Trip& operator=(const Trip&) = delete;
  ~Trip();

  void* buffer_of(std::size_t part) const { return on_device_.get() + parts[part].offset; }
  // A list that lives as long as the trip.
  ze_command_list_handle_t make_list(const Device& device, const ze_command_list_desc_t& shape);
  void append_start(ze_command_list_handle_t list) const;
  void append_end(ze_command_list_handle_t list) const;
  void come_home(bool is_whole);

  std::vector<BufferPart> parts;
  OwnEvent end;
  std::uint64_t home_ns = 0;

 private:
  std::shared_ptr<Context> context_;
  std::size_t bytes_ = 0;
  std::shared_ptr<std::byte> on_device_;
  std::shared_ptr<std::byte> on_host_;
  ze_command_list_handle_t list_ = nullptr;
};

// Keeps a trip or an event for good, since the device may still write to it.
void abandon(std::shared_ptr<const void> in_use);

}  // namespace warpglass::agent::level_zero
