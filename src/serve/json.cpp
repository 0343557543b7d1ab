#include "serve/json.h"

#include "report/json_parts.h"

namespace warpglass::serve {

using report::Json;

std::string facts_json(const Facts& facts) {
  Json json;
  json["host"] = facts.host;
  json["monitor_only"] = facts.is_monitor_only;
  json["interval_ms"] = facts.interval_ms;
  json["source_bytes"] = facts.source_bytes;
  return report::dump(json, -1);
}

std::string results_json(const std::vector<SavedResult>& results) {
  const auto result_json = [](const SavedResult& result) {
    Json json;
    json["id"] = result.id;
    json["path"] = result.path.native();
    json["bytes"] = result.bytes;
    json["saved_at"] = result.saved_at;
    return json;
  };
  return report::dump(report::list_of(results, result_json), -1);
}

std::string with_messages(std::string_view analysis, const std::string& messages) {
  return (R"({"messages":)" + report::dump(messages, -1) + R"(,"analysis":)")
      .append(analysis)
      .append("}");
}

}  // namespace warpglass::serve
