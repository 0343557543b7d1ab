// Charges launches to the names that the program knows: its ranges, operators and Python lines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/statistics.h"
#include "store/reader.h"

namespace warpglass::analysis {

// Some launches and their device time.
struct Share {
  std::uint64_t launches = 0;
  std::optional<Nanoseconds> time_ns;  // Empty where none of them has a time.
  TimeBasis time_basis = TimeBasis::measured;

  Share& operator+=(const Share& other);
};

// The share of one item of a list.
struct Portion {
  std::size_t index = 0;
  Share share;
};

// The longest first.
std::vector<Portion> ranked(const std::map<std::size_t, Share>& shares);

// What made a launch.
struct Origin {
  std::vector<std::string> operators;  // Outermost first.
  bool backward = false;
  std::optional<store::PythonLine> line;
  std::optional<store::PythonLine> via;  // Where that line led, inside a package.
};

// A file's origins, by id. Throws std::out_of_range if its rows disagree.
std::map<store::Id, Origin> read_origins(const store::Reader& reader);

// All launches that one Python line made, or caused in a backward pass.
struct LineSummary {
  store::PythonLine line;
  Share share;
  Share backward;  // A part of `share`.
};

// All ranges of one name at one place in the nesting. Its figures include its children's.
struct RangeSummary {
  std::string domain;
  std::string name;
  std::optional<std::size_t> parent;  // An index into Summary::ranges.
  std::size_t depth = 0;
  std::uint64_t count = 0;
  std::uint64_t unclosed = 0;
  Nanoseconds host_ns = 0;  // Without the time spent waiting for Warpglass.
  Share share;
  std::vector<Portion> kernels;  // Of Summary::kernels.
};

// A file's nesting of ranges. Throws std::out_of_range if its rows disagree.
struct RangeNames {
  explicit RangeNames(const store::Reader& reader);

  std::map<store::Id, store::RangeName> names;
  // By scope: every range that holds it, parents before their children.
  std::map<store::Id, std::vector<store::Id>> scopes;
};

// Merges the names of several files.
class Attribution {
 public:
  // Equal for launches that are charged to the same names.
  struct Key {
    std::optional<std::size_t> origin;
    std::optional<std::size_t> scope;

    bool operator<(const Key& other) const {
      return std::tie(origin, scope) < std::tie(other.origin, other.scope);
    }
  };
  using Shares = std::map<Key, Share>;

  void add_file(const store::Reader& reader);
  // Both take rows of the latest file.
  void add(const store::Range& range);
  std::optional<Key> key_of(const store::Command& launch) const;

  const std::vector<Origin>& origins() const { return origins_; }
  static std::vector<Portion> by_origin(const Shares& shares);
  // Both take each kernel's shares. A range's children follow it, the longest first.
  std::vector<LineSummary> python_lines(const std::vector<Shares>& kernels) const;
  std::vector<RangeSummary> ranges(const std::vector<Shares>& kernels) &&;

 private:
  using LineKey = std::tuple<std::string, std::uint32_t, std::string>;

  std::vector<Origin> origins_;
  std::map<std::tuple<std::vector<std::string>, bool, LineKey, LineKey>, std::size_t> origin_keys_;
  std::vector<RangeSummary> ranges_;
  std::map<std::tuple<std::optional<std::size_t>, std::string, std::string>, std::size_t>
      range_keys_;
  std::vector<std::vector<std::size_t>> scopes_;

  // By the latest file's ids.
  std::unordered_map<store::Id, std::size_t> file_origins_;
  std::unordered_map<store::Id, std::size_t> file_ranges_;
  std::unordered_map<store::Id, std::size_t> file_scopes_;
};

}  // namespace warpglass::analysis
