// What Warpglass says on stderr, which it shares with the program.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "collect/progress.h"
#include "report/terminal.h"

namespace warpglass::cli {

void print_message(const std::string& message);
// The cause and the remedy, as lines to print.
std::string describe(const base::Error& error);
// Another program's lines.
void print_quoted(std::string_view text);
void print_error(const base::Error& error);
// The report of these results, for one screen. Throws base::Error.
std::string render_report(const std::vector<std::string>& results,
                          const report::Terminal& terminal);

// On a terminal, one line that is drawn again and wiped. Elsewhere, a plain line for a long wait.
class ConsoleProgress : public collect::Progress {
 public:
  // `with_page` adds the HTML report to each window's.
  explicit ConsoleProgress(bool quiet, bool with_page = false);

  std::optional<Clock::time_point> instrumenting(std::span<const std::string> kernels) override;
  void say(const std::string& message) override;
  std::string render(const std::string& result) const override;
  void show(const std::string& report) override;

 private:
  void draw(const std::string& line);

  report::Terminal terminal_;
  bool quiet_;
  bool with_page_;
  bool drawn_ = false;
  std::optional<Clock::time_point> waiting_since_;
  std::optional<Clock::time_point> next_;
};

}  // namespace warpglass::cli
