#include "analysis/ranks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "store/run_details.h"

namespace warpglass::analysis {
namespace {

using Times = std::vector<Nanoseconds>;  // By run.

Spread spread_of(const Times& times, const std::vector<Rank>& ranks) {
  const auto is_shorter = [&](const Rank& a, const Rank& b) { return times[a.run] < times[b.run]; };
  const Rank& least = *std::min_element(ranks.begin(), ranks.end(), is_shorter);
  const Rank& most = *std::max_element(ranks.begin(), ranks.end(), is_shorter);
  double sum = 0;
  for (const Nanoseconds time : times) sum += static_cast<double>(time);
  return {times[least.run], times[most.run], sum / static_cast<double>(times.size()), least.number,
          most.number};
}

// Priced as in the kernel's own time, so that the ranks add up to that.
Share share_of(const ShapeSummary& shape) {
  Share share{shape.launches, shape.unmodified ? shape.unmodified->total_ns : 0};
  if (!shape.instrumented) return share;
  const auto counted = static_cast<Nanoseconds>(shape.instrumented->samples);
  return share += shape.unmodified
                      ? Share{0, counted * shape.unmodified->median_ns, TimeBasis::modelled}
                      : Share{0, shape.instrumented->total_ns, TimeBasis::instrumented};
}

struct NamedKernels {
  KernelSpread spread;
  Times times;
};

// Also adds the kernels to `ranks`, which are by run. A device belongs to one run.
std::vector<NamedKernels> share_out_kernels(const Summary& summary, std::vector<Rank>& ranks) {
  std::vector<NamedKernels> kernels;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < summary.kernels.size(); ++i) {
    const KernelSummary& kernel = summary.kernels[i];
    const auto [place, is_new] = places.try_emplace(kernel.api + " " + kernel.name, kernels.size());
    if (is_new) kernels.push_back({{i}, Times(ranks.size())});
    NamedKernels& named = kernels[place->second];
    named.spread.time_basis = std::max(named.spread.time_basis, kernel.time_basis);
    for (const ShapeSummary& shape : kernel.shapes) {
      if (!shape.device) continue;
      Rank& rank = ranks[summary.devices[*shape.device].run];
      const Share share = share_of(shape);
      rank.launches += share.launches;
      rank.kernel_ns += *share.time_ns;
      rank.time_basis = std::max(rank.time_basis, share.time_basis);
      named.times[rank.run] += *share.time_ns;
    }
  }
  return kernels;
}

void add_spreads(const Summary& summary, const std::vector<NamedKernels>& kernels, Job& job) {
  const auto spread_by = [&](const auto& time_of) {
    Times times(job.ranks.size());
    for (const Rank& rank : job.ranks) times[rank.run] = time_of(rank);
    return spread_of(times, job.ranks);
  };
  job.kernel_time = spread_by([](const Rank& rank) { return rank.kernel_ns; });
  job.busy_time = spread_by([](const Rank& rank) { return rank.busy_ns; });
  const auto has_end = [](const RunSummary& each) { return each.run.wall_ns.has_value(); };
  if (std::all_of(summary.runs.begin(), summary.runs.end(), has_end)) {
    job.wall_time =
        spread_by([&](const Rank& rank) { return *summary.runs[rank.run].run.wall_ns; });
  }
  std::multimap<double, KernelSpread> sorted;
  for (const auto& [kernel, times] : kernels) {
    const Spread time = spread_of(times, job.ranks);
    sorted.emplace(time.mean_ns - static_cast<double>(time.max_ns),
                   KernelSpread{kernel.kernel, kernel.time_basis, time});
  }
  for (const auto& [lead, kernel] : sorted) job.kernels.push_back(kernel);
}

void check_membership(const std::vector<store::RunDetails>& runs, Job& job,
                      std::vector<store::Notice>& notices) {
  std::set<std::uint32_t> numbers;
  std::set<std::pair<std::string, std::optional<std::uint32_t>>> jobs;
  for (const store::RunDetails& run : runs) {
    numbers.insert(*run.rank);
    jobs.emplace(run.job, run.ranks);
    job.size = std::max(job.size, run.ranks);
  }
  if (numbers.size() < runs.size() || jobs.size() > 1) {
    notices.insert(notices.begin(), {"mixed_jobs",
                                     jobs.size() > 1 ? "the results come from more than one job"
                                                     : "some ranks have more than one result",
                                     "give one job's results, each once"});
  }
  if (job.size <= numbers.size()) return;
  std::uint32_t first = 0;
  while (numbers.contains(first)) ++first;
  const std::size_t missing = *job.size - numbers.size();
  notices.insert(
      notices.begin(),
      {"missing_ranks",
       fmt::format("of the job's {} ranks, rank {}{} no result here", *job.size, first,
                   missing == 1 ? " has" : fmt::format(" and {} more have", missing - 1)),
       "gather the files of all hosts, and keep ranks apart with %r in -o", missing});
}

}  // namespace

std::optional<double> Spread::imbalance() const {
  if (mean_ns <= 0) return std::nullopt;
  return static_cast<double>(max_ns) / mean_ns - 1;
}

std::optional<Job> gather_job(const std::vector<ResultFile>& files, Summary& summary) {
  if (files.size() < 2) return std::nullopt;
  Job job;
  std::vector<store::RunDetails> runs;
  for (const ResultFile& file : files) {
    runs.push_back(store::details_of(*file.reader));
    if (!runs.back().rank) return std::nullopt;
    job.ranks.push_back({*runs.back().rank, job.ranks.size()});
  }
  for (const DeviceSummary& device : summary.devices)
    job.ranks[device.run].busy_ns += device.busy_ns;
  const std::vector<NamedKernels> kernels = share_out_kernels(summary, job.ranks);
  std::stable_sort(job.ranks.begin(), job.ranks.end(),
                   [](const Rank& a, const Rank& b) { return a.number < b.number; });
  add_spreads(summary, kernels, job);
  check_membership(runs, job, summary.notices);
  return job;
}

std::vector<Nanoseconds> shifts_of(const std::vector<ResultFile>& files) {
  std::vector<Nanoseconds> shifts;
  std::set<std::string> jobs;
  for (const ResultFile& file : files) {
    const store::RunDetails run = store::details_of(*file.reader);
    jobs.insert(run.job);
    if (!run.rank || !run.zero_ns || jobs.size() > 1) return std::vector<Nanoseconds>(files.size());
    shifts.push_back(*run.zero_ns);
  }
  const Nanoseconds first = *std::min_element(shifts.begin(), shifts.end());
  for (Nanoseconds& shift : shifts) shift -= first;
  return shifts;
}

}  // namespace warpglass::analysis
