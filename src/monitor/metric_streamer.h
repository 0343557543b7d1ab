#pragma once

#include "monitor/level_zero_api.h"

namespace warpglass::monitor {

// Streams the group ComputeBasic of an Intel card's counters: the only source of its cores'
// activity. A card has one stream, which no other program can have meanwhile.
class MetricStreamer {
 public:
  MetricStreamer(const ze::Library& library, ze_driver_handle_t driver, ze_device_handle_t card);
  MetricStreamer(const MetricStreamer&) = delete;
  MetricStreamer& operator=(const MetricStreamer&) = delete;
  ~MetricStreamer();

  // Empty if the driver does not tell.
  const std::string& address() const { return address_; }
  void read(Device& device);

  static void explain(Device& device, std::string_view reason);

 private:
  // Both return what went wrong, if anything.
  std::string open(ze_driver_handle_t driver);
  std::string take_reports(std::vector<zet_typed_value_t>& values) const;
  std::optional<std::size_t> column(std::initializer_list<std::string_view> names) const;

  const ze::Library& library_;
  ze_device_handle_t card_;
  std::string address_;
  std::string problem_;
  ze_context_handle_t context_ = nullptr;
  zet_metric_group_handle_t group_ = nullptr;
  zet_metric_streamer_handle_t streamer_ = nullptr;
  std::vector<std::string> columns_;  // The metrics of a report.
};

}  // namespace warpglass::monitor
