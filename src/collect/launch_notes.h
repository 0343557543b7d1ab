// What a reader must know of how a tool's launches were measured.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/launch_reader.h"
#include "store/rows.h"

namespace warpglass::collect {

// The losses of many launches.
class LossTotals {
 public:
  void add(const engine::Losses& launch);

  // Says how much a full buffer cut, and what size would do.
  std::optional<store::Notice> cut(const engine::Settings& settings) const;
  // On the other losses.
  std::vector<std::string> notes() const;

 private:
  std::string remedy(const engine::Settings& settings) const;

  engine::Losses sum_;
  std::uint64_t cut_launches_ = 0;
  std::uint64_t unreadable_launches_ = 0;
};

// On the scope, on what the device lacks, and on other probes that disturb the tool's times.
std::vector<std::string> notes_on(const engine::TwinReader& twin);

// As in "1 launch" and "2 launches".
std::string launches_in_words(std::uint64_t count);

}  // namespace warpglass::collect
