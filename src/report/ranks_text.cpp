#include "report/ranks_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/process.h"
#include "report/names_text.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

// Empty if all went well.
std::string trouble_of(const store::Run& run) {
  if (!run.wall_ns) return "end not recorded";
  if (!run.exit_status) return "still running";
  if (run.signal) return base::describe_signal(*run.signal);
  return *run.exit_status == 0 ? "" : fmt::format("status {}", *run.exit_status);
}

void add_facts(Page& page, const Summary& summary, const Job& job) {
  std::set<std::string> hosts;
  std::size_t troubled = 0;
  for (const RunSummary& each : summary.runs) {
    hosts.insert(each.run.host);
    troubled += trouble_of(each.run).empty() ? 0 : 1;
  }
  std::string facts = fmt::format("  {} on {}", format_count(job.ranks.size(), "rank", "ranks"),
                                  format_count(hosts.size(), "host", "hosts"));
  if (job.wall_time) facts += " ran for up to " + format_time(job.wall_time->max_ns);
  if (troubled > 0) facts += fmt::format("; {} failed or did not end", troubled);
  page.line(facts, troubled > 0 ? Style::warning : Style::plain);
}

// Those that failed, then the longest and the shortest in turn; by number.
std::vector<const Rank*> telling_ranks(const Summary& summary, const Job& job, std::size_t most) {
  std::multimap<Nanoseconds, const Rank*> by_time;
  std::set<const Rank*> chosen;
  for (const Rank& rank : job.ranks) {
    by_time.emplace(rank.kernel_ns, &rank);
    const bool failed = !trouble_of(summary.runs[rank.run].run).empty();
    if (failed && chosen.size() < most / 2) chosen.insert(&rank);
  }
  for (bool longest = true; chosen.size() < most && !by_time.empty(); longest = !longest) {
    chosen.insert(by_time.extract(longest ? std::prev(by_time.end()) : by_time.begin()).mapped());
  }
  return {chosen.begin(), chosen.end()};
}

void add_ranks(Page& page, const Summary& summary, const Job& job, std::size_t most) {
  std::vector<Cells> rows;
  for (const Rank* rank : telling_ranks(summary, job, most)) {
    const store::Run& run = summary.runs[rank->run].run;
    rows.push_back({fmt::format("{} on {}", rank->number, run.host),
                    run.wall_ns ? format_time(*run.wall_ns) : "-", format_exact(rank->launches),
                    format_time(rank->busy_ns), marked_time(rank->kernel_ns, rank->time_basis),
                    page.bar(fraction_of(rank->kernel_ns, job.kernel_time.max_ns)),
                    trouble_of(run)});
  }
  page.gap();
  page.table({{"Ranks", Fit::elastic},
              {"ran for"},
              {"launches"},
              {"device busy"},
              {"kernels"},
              {"of the longest", Fit::text, Style::heat},
              {"", Fit::text, Style::warning}},
             std::move(rows), true);
  page.rest(job.ranks.size(), most, "rank", "ranks");
}

Cells spread_cells(const std::string& label, const Spread& time, TimeBasis basis) {
  const std::optional<double> imbalance = time.imbalance();
  return {label,
          marked_time(time.min_ns, basis),
          marked_time(static_cast<Nanoseconds>(time.mean_ns), basis),
          marked_time(time.max_ns, basis),
          imbalance ? std::to_string(time.max_rank) : "-",
          imbalance ? fmt::format("{:.0f}%", *imbalance * 100) : "-"};
}

void add_imbalance(Page& page, const Job& job, const std::vector<std::string>& labels,
                   std::size_t most) {
  if (job.kernels.empty()) return;
  std::vector<Cells> rows(1);
  TimeBasis basis = TimeBasis::measured;
  for (const KernelSpread& each : job.kernels) {
    basis = std::max(basis, each.time_basis);
    if (job.kernels.size() == 1 || rows.size() > most) continue;
    rows.push_back(spread_cells(labels[each.kernel], each.time, each.time_basis));
  }
  rows[0] = spread_cells("all kernels", job.kernel_time, basis);
  page.gap();
  page.table({{"Imbalance between ranks", Fit::elastic},
              {"least"},
              {"mean"},
              {"most"},
              {"on rank"},
              {"above the mean"}},
             std::move(rows), true);
}

}  // namespace

void add_job(Page& page, const Summary& summary, const Job& job,
             const std::vector<std::string>& labels, std::size_t most) {
  page.heading(summary.runs[job.ranks.front().run].run.command);
  add_facts(page, summary, job);
  add_ranks(page, summary, job, most);
  add_imbalance(page, job, labels, most / 2);
}

}  // namespace warpglass::report
