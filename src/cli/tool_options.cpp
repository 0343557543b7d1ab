#include "cli/tool_options.h"

#include <algorithm>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/scopes.h"
#include "tools/registry.h"
#include "wire/probe_buffer.h"

namespace warpglass::cli {
namespace {

constexpr std::uint64_t kLeastBufferBytes = 1024;
constexpr std::uint64_t kMostSeconds = 1'000'000;

std::uint64_t read_number(const std::string& option, const std::string& text, std::uint64_t least,
                          std::uint64_t most, const std::string& wanted) {
  const std::optional<std::uint64_t> number = base::parse_amount(text);
  if (number && *number >= least && *number <= most) return *number;
  throw base::Error(option + " does not take '" + text + "'", "give " + wanted);
}

void read_buffer_size(const std::string& text, engine::Settings& settings) {
  static_assert(wire::kMostRecordingBytes == std::uint64_t{16} << 30);
  settings.buffer_bytes =
      read_number("--buffer-size", text, kLeastBufferBytes, wire::kMostRecordingBytes,
                  "a size from 1K to 16G, as in 512M");
}

void read_sample(const std::string& text, engine::Settings& settings) {
  settings.sampled_lanes =
      base::plain_spelling(text) == "all"
          ? 0
          : read_number("--sample", text, 0, UINT64_MAX, "a number of lanes, as in 64K, or all");
}

void read_warp_size(const std::string& text, engine::Settings& settings) {
  settings.warp_size = static_cast<std::uint32_t>(
      read_number("--warp-size", text, 1, engine::kWidestWarp, "a number of lanes from 1 to 64"));
}

void read_timeout(const std::string& text, engine::Settings& settings) {
  const std::string number = text.ends_with('s') ? text.substr(0, text.size() - 1) : text;
  // 5m would read as megabytes.
  const bool is_plain = number.find_first_not_of("0123456789") == std::string::npos;
  const std::uint64_t seconds = is_plain ? base::parse_amount(number).value_or(0) : 0;
  if (seconds == 0) {
    throw base::Error("--tool-timeout does not take '" + text + "'",
                      "give a whole number of seconds, from 1");
  }
  settings.tool_timeout_s = static_cast<std::uint32_t>(std::min(seconds, kMostSeconds));
}

std::vector<std::string> tool_names() {
  std::vector<std::string> names;
  for (const Description& tool : tools::all_tools()) names.push_back(tool.name);
  return names;
}

void read_parts(const std::string& text, engine::Settings& settings) {
  for (const std::string_view word : base::split(text, ',')) {
    const std::string part = base::plain_spelling(word);
    if (part == "launch" || part == "launches") {
      settings.per_launch = true;
    } else if (part == "core" || part == "cores") {
      settings.per_core = true;
    } else if (part == "warp" || part == "warps") {
      settings.per_warp = true;
    } else if (part != "kernel") {
      const std::vector<std::string> parts{"launch", "core", "warp"};
      throw base::Error("--per does not take '" + std::string(word) + "'",
                        base::suggestion(word, parts) +
                            "give launch, core or warp, or several "
                            "with commas between them");
    }
  }
}

}  // namespace

void add_tool_options(Command& command, collect::Settings& settings) {
  engine::Settings& engine = settings.engine;
  const auto into = [](auto read, auto& target) {
    return Argument::Reader([read, &target](const std::string& text) { read(text, target); });
  };
  command.arguments.insert(command.arguments.begin(),
                           {{"-t,--tool", "TOOL,...", &settings.tools,
                             "Names from `warpglass tools`, or paths of your own tools' libraries\n"
                             "(default: hotspots; trace is the timeline alone)",
                             "Options", tool_names()},
                            {"-o,--output", "FILE", &settings.output,
                             "The result; %p is the process id and %r the rank\n"
                             "(default: PROGRAM.wg, numbered if that exists)"},
                            {"--profile-dir", "DIR", &settings.profile_dir,
                             "Make this folder, for traces, listings and a result without -o"}});

  const std::string tools = "Tools";
  const std::string scope = "Scope";
  command.arguments.insert(
      command.arguments.end(),
      {{"--option", "[TOOL.]NAME=VALUE", &settings.tool_options,
        "Set a tool's option; `warpglass tools` lists them", tools},
       {"--per",
        "PART,...",
        into(read_parts, engine),
        "Also keep the tools' tables for each launch, core or warp",
        tools,
        {"launch", "core", "warp"}},
       {"--buffer-size", "SIZE", into(read_buffer_size, engine),
        "Room on the device for one launch's records (default: 128M)", tools},
       {"--sample",
        "LANES|all",
        into(read_sample, engine),
        "About how many lanes of a launch record, for tools that sample",
        tools,
        {"all"}},
       {"--warp-size", "LANES", into(read_warp_size, engine),
        "Of modelled warps, on a device that has none (default: 32)", tools},
       {"--tool-timeout", "SECONDS", into(read_timeout, engine),
        "Switch off a tool that is stuck for this long (default: 20)", tools},
       {"--dump-isa", "", &settings.dump_isa,
        "List each kernel's code before and after instrumenting", tools},
       {"--filter", "FILTER", &settings.filters,
        "The kernels to instrument: a name, a glob, I:KEY:VALUE to include or\n"
        "X:KEY:VALUE to exclude; KEY is name, subname, hash, type or simd",
        scope},
       {"--thread-group-scope", "SCOPE", into(read_group_scope, engine.scope),
        "The groups to watch: X:3,Y:min:10:step:4:max:20", scope},
       {"--hw-profile-scope", "SCOPE", into(read_hardware_scope, engine.scope),
        "The cores and warp slots to watch: core:0-3,slot:0", scope}});
}

}  // namespace warpglass::cli
