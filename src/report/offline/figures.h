// The analyzer's figures in words, each with its meaning.
#pragma once

#include <map>

#include "analysis/offline/study.h"

namespace warpglass::report {

struct StudyFigure {
  std::string_view section;
  std::string_view label;
  std::string_view meaning;
  std::string text;  // Empty where it does not apply.
};

// The same rows for every study.
std::vector<StudyFigure> figures_of(const analysis::offline::Study& study);

std::string_view describe(analysis::offline::Unit unit);
// How the bottleneck was decided. The study must have an estimate.
std::string reason_for_bottleneck(const analysis::offline::Study& study);

struct LineFigures {
  std::uint32_t instructions = 0;
  double executed = 0;
  std::uint32_t live_registers = 0;  // The most.
};

std::map<SourceLine, LineFigures> lines_of(const analysis::offline::Study& study);

// "k.cl:12", or nothing.
std::string place_of(const Kernel& code, const std::optional<SourceLine>& line);

class SourceTexts {
 public:
  explicit SourceTexts(const Kernel& code);
  std::string operator[](const std::optional<SourceLine>& line) const;

 private:
  std::vector<std::vector<std::string_view>> files_;
};

}  // namespace warpglass::report
