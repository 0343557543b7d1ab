#include <unistd.h>

#include <iostream>

#include "cli/commands.h"
#include "cli/output.h"
#include "collect/tool_choice.h"
#include "report/json_parts.h"
#include "report/page.h"

namespace warpglass::cli {
namespace {

using report::Json;
using Tools = std::vector<collect::FoundTool>;

struct ToolsOptions {
  std::vector<std::string> tools;
  std::string format = "text";
};

Json option_json(const Option& option) {
  return {{"name", option.name},
          {"summary", option.summary},
          {"default", option.preset},
          {"choices", option.choices},
          {"is_number", option.is_number}};
}

void write_json(const Tools& tools) {
  Json list = Json::array();
  for (const auto& [tool, library] : tools) {
    list.push_back({{"name", tool.name},
                    {"summary", tool.summary},
                    {"is_default", tool.name == tools::kDefaultTool},
                    {"library", report::or_null(library.path)},
                    {"options", report::list_of(tool.options, option_json)}});
  }
  report::write_document(std::cout, {{"schema", report::kSchema}, {"tools", list}});
}

// As "of=blocks|reads".
std::string usage_of(const Option& option) {
  std::string values;
  for (const std::string& choice : option.choices) values += choice + "|";
  if (option.is_number || values.empty()) values += option.is_number ? "N|" : "TEXT|";
  values.pop_back();
  return option.name + "=" + values;
}

void write_text(const Tools& tools) {
  constexpr std::size_t kNameWidth = 15;

  report::Page page(report::Terminal::of(STDOUT_FILENO));
  bool has_options = false;
  for (const auto& [tool, library] : tools) {
    std::string label = tool.name;
    label.resize(std::max(kNameWidth, label.size() + 1), ' ');
    page.paragraph(label, tool.summary + (tool.name == tools::kDefaultTool ? " (the default)" : ""),
                   report::Style::bold, report::kEvery);
    for (const Option& option : tool.options) {
      has_options = true;
      const std::string preset = option.preset.empty() ? "" : " (default: " + option.preset + ")";
      page.aside(usage_of(option) + ": " + option.summary + preset,
                 std::string(kNameWidth + 2, ' '));
    }
  }
  page.gap();
  page.aside(std::string("warpglass run -t TOOL,... ") +
             (has_options ? "[--option [TOOL.]NAME=VALUE] " : "") + "-- PROGRAM");
  page.write(std::cout);
}

int list_tools(const ToolsOptions& options) {
  Tools tools = collect::find_tools(options.tools);
  if (options.tools.empty()) {
    for (const Description& tool : tools::all_tools()) tools.push_back({tool});
  }
  options.format == "json" ? write_json(tools) : write_text(tools);

  return 0;
}

}  // namespace

Command tools_command() {
  const auto options = std::make_shared<ToolsOptions>();
  Command command{"tools", "List the tools that `run -t` takes, with their options"};
  command.arguments = {
      {"TOOL", "", &options->tools, "Only these: names, or paths of your own tools' libraries"},
      format_argument(options->format, {"text", "json"}),
  };
  command.action = [options] { return list_tools(*options); };
  return command;
}

}  // namespace warpglass::cli
