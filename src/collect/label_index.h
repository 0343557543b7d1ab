#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "collect/spool_survey.h"

namespace warpglass::collect {

// Turns the labels that one process gave its commands into ranges, which lie on the device's time.
class LabelIndex {
 public:
  LabelIndex(SpoolSurvey& survey, NameCatalog& catalog);

  // Returns the command's scope, and stretches its labels over it.
  std::optional<store::Id> add_command(std::uint64_t id, const store::Command& row);
  void write(store::Writer& writer, store::Id process);

 private:
  struct Label {
    store::Range row;
    std::optional<std::size_t> parent;  // It comes earlier.
    std::optional<store::Id> scope;
    bool has_commands = false;

    void cover(store::Nanoseconds start, store::Nanoseconds duration);
  };

  SpoolSurvey& survey_;
  std::vector<Label> labels_;
  std::unordered_map<std::uint64_t, std::size_t> places_;
};

}  // namespace warpglass::collect
