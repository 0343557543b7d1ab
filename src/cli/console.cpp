#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <sstream>

#include "analysis/summary.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/run_report.h"
#include "report/text.h"

namespace warpglass::cli {
namespace {

using namespace std::chrono_literals;

// A twin from the cache comes too fast to be worth a word.
constexpr auto kTerminalDelay = 150ms;
constexpr auto kTerminalPeriod = 100ms;
constexpr auto kLogDelay = 2s;
constexpr auto kLogPeriod = 15s;
constexpr std::size_t kNameWidth = 40;

void print(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (const std::string_view line : base::split(base::trim(text), '\n')) {
    std::string plain(line.substr(0, line.find_last_not_of('\r') + 1));
    std::ranges::replace(plain, '\t', ' ');
    lines += report::printable(plain) + "\n";
  }
  return lines;
}

}  // namespace

void print_message(const std::string& message) {
  print("warpglass: " + report::printable(message) + "\n");
}

std::string describe(const base::Error& error) {
  // A compiler's words follow on lines of their own.
  const std::string_view cause = error.what();
  const std::size_t end = std::min(cause.find(":\n"), cause.size());
  std::string text = "warpglass: " + report::printable(cause.substr(0, end + 1)) + "\n";
  if (end < cause.size()) text += printable_lines(cause.substr(end + 2));
  return error.remedy().empty() ? text
                                : text + "  remedy: " + report::printable(error.remedy()) + "\n";
}

void print_quoted(std::string_view text) {
  print(printable_lines(text));
}

void print_error(const base::Error& error) {
  print(describe(error));
}

std::string render_report(const std::vector<std::string>& results,
                          const report::Terminal& terminal) {
  std::deque<store::Reader> readers;
  std::vector<analysis::ResultFile> files;
  files.reserve(results.size());
  for (const std::string& result : results)
    files.push_back({result, &readers.emplace_back(result)});
  std::ostringstream text;
  const analysis::Summary summary = analysis::summarize(files);
  const analysis::Diagnosis diagnosis = analysis::diagnose(files, summary);
  report::write_text(text, summary, terminal, false, &diagnosis);
  return text.str();
}

ConsoleProgress::ConsoleProgress(bool quiet, bool with_page)
    : terminal_(report::Terminal::of(STDERR_FILENO)), quiet_(quiet), with_page_(with_page) {}

void ConsoleProgress::draw(const std::string& line) {
  if (line.empty() && !drawn_) return;
  // The cursor goes back to the start, so that whatever the program prints next covers the line.
  print("\r\x1b[K" + styled(terminal_, report::Style::faint, line) + "\r");
  drawn_ = !line.empty();
}

std::optional<ConsoleProgress::Clock::time_point> ConsoleProgress::instrumenting(
    std::span<const std::string> kernels) {
  if (quiet_ || kernels.empty()) {
    draw("");
    return waiting_since_ = next_ = std::nullopt;
  }
  const Clock::time_point now = Clock::now();
  if (!waiting_since_) {
    waiting_since_ = now;
    next_ = now + (terminal_.interactive ? kTerminalDelay : kLogDelay);
  }
  if (now < next_) return next_;

  const std::string name = base::short_name(base::demangled(kernels.front()), kNameWidth);
  const std::string message = fmt::format(
      "instrumenting {}{} ({:.1f} s)", report::clip_end(report::printable(name), kNameWidth),
      kernels.size() > 1 ? fmt::format(" and {} more", kernels.size() - 1) : "",
      std::chrono::duration<double>(now - *waiting_since_).count());
  if (terminal_.interactive) {
    draw(report::clip_end("warpglass: " + message, terminal_.width - 1));
  } else {
    print_message(message);
  }
  return next_ = now + (terminal_.interactive ? kTerminalPeriod : kLogPeriod);
}

void ConsoleProgress::say(const std::string& message) {
  if (quiet_) return;
  draw("");
  print_message(message);
}

std::string ConsoleProgress::render(const std::string& result) const {
  if (quiet_ && !with_page_) return "";
  const store::Reader reader(result);
  return report_on_run({result, &reader}, {.text = !quiet_, .page = with_page_});
}

void ConsoleProgress::show(const std::string& report) {
  draw("");
  print(report);
}

}  // namespace warpglass::cli
