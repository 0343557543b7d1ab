// What the files that write JSON share. It brings in a library that is slow to compile.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <ostream>
#include <string>

#include "analysis/summary.h"
#include "analysis/views.h"

namespace warpglass::report {

using Json = nlohmann::ordered_json;

inline constexpr int kSchema = 1;

// All ASCII, so that no name can act on a terminal; bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json, int indent);

// A command's whole output.
inline void write_document(std::ostream& out, const Json& json) {
  out << dump(json, 2) << '\n';
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

template <typename Items, typename Convert>
Json list_of(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

inline Json group_json(const LaunchShape& shape) {
  return shape.group[0] == 0 ? Json() : Json(shape.group);
}

inline Json remark_json(const analysis::Remark& remark) {
  return {{"text", remark.text}, {"remedy", or_null(remark.remedy)}};
}

Json statistics_json(const std::optional<analysis::Statistics>& times);
Json table_json(const Table& table);
Json view_json(const analysis::WorkedView& worked);
Json coverage_json(const Results& results, const analysis::ToolUse& use);
Json tools_json(const analysis::KernelSummary& kernel);

}  // namespace warpglass::report
