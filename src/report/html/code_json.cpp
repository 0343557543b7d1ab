#include "report/html/code_json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace warpglass::report {
namespace {

void add_number(std::string& json, std::optional<std::int64_t> number) {
  if (!number) {
    json += "null,";
    return;
  }
  std::array<char, 20> digits{};
  json.append(digits.data(), std::to_chars(digits.begin(), digits.end(), *number).ptr) += ',';
}

void add_text(std::string& json, std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  json += '"';
  std::size_t plain = 0;  // Where the letters start that are still to be added.
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto letter = static_cast<unsigned char>(text[i]);
    if (letter >= ' ' && letter != '"' && letter != '\\') continue;
    json.append(text, plain, i - plain).append("\\u00");
    json.append({kDigits[letter >> 4], kDigits[letter & 15]});
    plain = i + 1;
  }
  json.append(text, plain) += "\",";
}

// Each item is followed by a comma.
void end_list(std::string& json) {
  if (json.back() == ',') json.pop_back();
  json += "],";
}

}  // namespace

std::string code_json(const Results& hotspots, const analysis::LoopsByBlock& loops) {
  const Table* table = hotspots.find("instructions");
  if (table == nullptr) return "null";
  const auto columns = [&](auto... names) { return std::array{table->column(names)...}; };
  const auto [id, address, block, file, line, text] =
      columns("id", "address", "block", "file", "line", "text");
  const auto counts = columns("lanes", "enabled_lanes", "warps");

  std::string json = R"({"rows":[)";
  std::vector<std::string_view> files;
  std::optional<std::int64_t> last_id;
  for (const Table::Row& row : table->rows()) {
    // The rows of a twin with other code, made for another device, come after the first twin's.
    if (row[id].integer() <= std::exchange(last_id, row[id].integer())) break;
    std::optional<std::int64_t> file_index;
    if (const std::optional<std::string_view> path = row[file].text()) {
      file_index = std::find(files.begin(), files.end(), *path) - files.begin();
      if (*file_index == std::ssize(files)) files.push_back(*path);
    }
    json += '[';
    add_number(json, row[address].integer());
    add_number(json, row[block].integer());
    add_number(json, file_index);
    add_number(json, row[line].integer());
    for (const std::size_t count : counts) add_number(json, row[count].integer());
    add_text(json, row[text].text().value_or(""));
    end_list(json);
  }
  end_list(json);
  json += R"("files":[)";
  for (const std::string_view path : files) add_text(json, path);
  end_list(json);
  json += R"("depths":[)";
  for (const std::vector<BlockId>& around : loops) add_number(json, std::ssize(around));
  end_list(json);
  json.back() = '}';
  return json;
}

}  // namespace warpglass::report
