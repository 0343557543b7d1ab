#include "analysis/attribution.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/text.h"

namespace warpglass::analysis {
namespace {

using store::Id;

bool is_longer(const Share& a, const Share& b) {
  return std::tie(a.time_ns, a.launches) > std::tie(b.time_ns, b.launches);
}

void rank(std::vector<Portion>& portions) {
  std::stable_sort(portions.begin(), portions.end(),
                   [](const Portion& a, const Portion& b) { return is_longer(a.share, b.share); });
}

// Parents must come before their children. Names that only marks have are left out.
std::vector<RangeSummary> depth_first(std::vector<RangeSummary> ranges) {
  std::map<std::optional<std::size_t>, std::vector<std::size_t>> children;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i].count > 0) children[ranges[i].parent].push_back(i);
  }
  std::vector<RangeSummary> ordered;
  ordered.reserve(ranges.size());
  std::vector<std::size_t> pending;
  const auto open = [&](std::optional<std::size_t> before, std::optional<std::size_t> now) {
    const auto found = children.find(before);
    if (found == children.end()) return;
    std::vector<std::size_t>& own = found->second;
    std::stable_sort(own.begin(), own.end(), [&](std::size_t a, std::size_t b) {
      return is_longer(ranges[a].share, ranges[b].share);
    });
    for (const std::size_t child : own) {
      ranges[child].parent = now;
      ranges[child].depth = now ? ordered[*now].depth + 1 : 0;
    }
    pending.insert(pending.end(), own.rbegin(), own.rend());
  };
  for (open(std::nullopt, std::nullopt); !pending.empty();) {
    const std::size_t next = pending.back();
    pending.pop_back();
    ordered.push_back(std::move(ranges[next]));
    open(next, ordered.size() - 1);
  }
  return ordered;
}

}  // namespace

Share& Share::operator+=(const Share& other) {
  launches += other.launches;
  if (other.time_ns) time_ns = time_ns.value_or(0) + *other.time_ns;
  time_basis = std::max(time_basis, other.time_basis);
  return *this;
}

std::vector<Portion> ranked(const std::map<std::size_t, Share>& shares) {
  std::vector<Portion> portions;
  portions.reserve(shares.size());
  for (const auto& [index, share] : shares) portions.push_back({index, share});
  rank(portions);
  return portions;
}

std::map<Id, Origin> read_origins(const store::Reader& reader) {
  const std::map<Id, store::PythonLine> lines = reader.by_id<store::PythonLine>();
  std::map<Id, Origin> origins;
  reader.for_each<store::Origin>([&](const store::Origin& row) {
    Origin& origin = origins[row.id];
    for (const std::string_view name : base::split(row.operators, '\n')) {
      if (!name.empty()) origin.operators.emplace_back(name);
    }
    origin.backward = row.backward;
    if (row.own_line) origin.line = lines.at(*row.own_line);
    if (row.library_line) (row.own_line ? origin.via : origin.line) = lines.at(*row.library_line);
  });
  return origins;
}

RangeNames::RangeNames(const store::Reader& reader) : names(reader.by_id<store::RangeName>()) {
  std::map<Id, std::set<Id>> holders;
  reader.for_each<store::ScopeMember>([&](const store::ScopeMember& row) {
    std::optional<Id> each = row.range_name;
    while (each && holders[row.id].insert(*each).second) each = names.at(*each).parent;
  });
  for (const auto& [scope, ids] : holders) scopes[scope].assign(ids.begin(), ids.end());
}

void Attribution::add_file(const store::Reader& reader) {
  file_origins_.clear();
  file_ranges_.clear();
  file_scopes_.clear();
  const auto line_key = [](const std::optional<store::PythonLine>& line) {
    return line ? LineKey(line->file, line->line, line->function) : LineKey();
  };
  for (const auto& [id, origin] : read_origins(reader)) {
    const auto [place, is_new] = origin_keys_.try_emplace(
        {origin.operators, origin.backward, line_key(origin.line), line_key(origin.via)},
        origins_.size());
    if (is_new) origins_.push_back(origin);
    file_origins_[id] = place->second;
  }
  const RangeNames nesting(reader);
  for (const auto& [id, row] : nesting.names) {
    const auto parent = row.parent ? std::optional(file_ranges_.at(*row.parent)) : std::nullopt;
    const auto [place, is_new] =
        range_keys_.try_emplace({parent, row.domain, row.name}, ranges_.size());
    if (is_new) ranges_.push_back({row.domain, row.name, parent});
    file_ranges_[id] = place->second;
  }
  for (const auto& [scope, ids] : nesting.scopes) {
    file_scopes_[scope] = scopes_.size();
    std::vector<std::size_t>& holders = scopes_.emplace_back();
    for (const Id id : ids) holders.push_back(file_ranges_.at(id));
  }
}

void Attribution::add(const store::Range& range) {
  if (range.kind == store::RangeKind::mark) return;
  RangeSummary& summary = ranges_[file_ranges_.at(range.name)];
  ++summary.count;
  summary.unclosed += range.closed ? 0 : 1;
  summary.host_ns += range.duration_ns - range.overhead_ns;
}

std::optional<Attribution::Key> Attribution::key_of(const store::Command& launch) const {
  if (!launch.origin && !launch.scope) return std::nullopt;
  return Key{launch.origin ? std::optional(file_origins_.at(*launch.origin)) : std::nullopt,
             launch.scope ? std::optional(file_scopes_.at(*launch.scope)) : std::nullopt};
}

std::vector<Portion> Attribution::by_origin(const Shares& shares) {
  std::map<std::size_t, Share> sums;
  for (const auto& [key, share] : shares) {
    if (key.origin) sums[*key.origin] += share;
  }
  return ranked(sums);
}

std::vector<LineSummary> Attribution::python_lines(const std::vector<Shares>& kernels) const {
  std::map<std::pair<std::string, std::uint32_t>, LineSummary> sums;
  for (const Shares& shares : kernels) {
    for (const auto& [index, share] : by_origin(shares)) {
      const Origin& origin = origins_[index];
      if (!origin.line) continue;
      LineSummary& sum = sums[{origin.line->file, origin.line->line}];
      sum.line = *origin.line;
      sum.share += share;
      if (origin.backward) sum.backward += share;
    }
  }
  std::vector<LineSummary> lines;
  lines.reserve(sums.size());
  for (auto& [place, sum] : sums) lines.push_back(std::move(sum));
  std::stable_sort(lines.begin(), lines.end(), [](const LineSummary& a, const LineSummary& b) {
    return is_longer(a.share, b.share);
  });
  return lines;
}

std::vector<RangeSummary> Attribution::ranges(const std::vector<Shares>& kernels) && {
  // A program may give each of a million ranges a name, so no copy is kept.
  std::vector<RangeSummary> ranges = std::move(ranges_);
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    for (const auto& [key, share] : kernels[kernel]) {
      if (!key.scope) continue;
      for (const std::size_t range : scopes_[*key.scope]) {
        ranges[range].share += share;
        std::vector<Portion>& portions = ranges[range].kernels;
        if (portions.empty() || portions.back().index != kernel) portions.push_back({kernel});
        portions.back().share += share;
      }
    }
  }
  for (RangeSummary& range : ranges) rank(range.kernels);
  return depth_first(std::move(ranges));
}

}  // namespace warpglass::analysis
