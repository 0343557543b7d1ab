// Runs the slow or the fixed form of a fault in a kernel: FAULT, then an example's command line.

#include <cstdio>
#include <map>

#include "common/example.h"

namespace {

struct Form {
  const char* kernel = nullptr;
  int group = 256;
  int groups = 0;  // 0 for a lane to each value.
};

constexpr int kCores = 132;  // Of an H100 or H200.

std::pair<Form, Form> forms;

bool choose(const std::string& fault) {
  const std::map<std::string, std::pair<Form, Form>> faults{
      {"too_few_groups", {{"iterate", 256, 1}, {"iterate"}}},
      {"tail_wave", {{"iterate", 1024, kCores + 1}, {"iterate", 1024, kCores}}},
      {"low_occupancy", {{"large_tile", 128}, {"small_tile", 128}}},
      {"spills", {{"variable_index"}, {"constant_index"}}},
      {"double_precision", {{"double_constants"}, {"float_constants"}}},
      {"wide_integers", {{"long_hash"}, {"int_hash"}}},
      {"integer_division", {{"by_remainder"}, {"by_mask"}}},
      {"barriers", {{"often_in_step"}, {"seldom_in_step"}}},
      {"divergence", {{"by_lane"}, {"by_warp"}}},
      {"structures", {{"from_structures"}, {"from_array"}}},
      {"gather", {{"gather"}, {"from_array"}}},
      {"histogram", {{"histogram"}, {"from_array"}}}};
  if (faults.contains(fault)) forms = faults.at(fault);
  return faults.contains(fault);
}

void launch(example::Run& run) {
  const int n = run.size();
  const Form& form = run.slow() ? forms.first : forms.second;
  example::Buffer in(run.device(), example::random_floats(8 * n, 1));
  example::Buffer<float> out(run.device(), n);
  const int lanes = form.groups > 0 ? form.groups * form.group : n;
  run.repeat([&] { run.launch(form.kernel, {lanes}, {form.group}, n, in.get(), out.get()); });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || !choose(argv[1])) {
    std::fprintf(stderr, "usage: %s FAULT [slow|fixed] ...\n", argv[0]);
    return 2;
  }
  return example::run_example(argc - 1, argv + 1,
                              {.gpu = 8 << 20, .cpu = 64 << 10, .largest = 64 << 20}, launch);
}
