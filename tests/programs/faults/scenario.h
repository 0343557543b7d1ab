// A test program is a list of scenarios, of which its first argument picks one.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

// Ends the program unless the call succeeds.
#define MUST(call) must((call), #call)

// Every API that we drive has 0 for success.
inline void must(int status, const char* what) {
  if (status == 0) return;
  std::fprintf(stderr, "%s gave %d\n", what, status);
  std::_Exit(99);
}

template <typename T>
T* must(T* object, const char* what) {
  must(object == nullptr ? -1 : 0, what);
  return object;
}

using Words = std::vector<std::string>;
using Scenarios = std::map<std::string, void (*)(const Words&)>;

// Runs the scenario that the first argument names, with the arguments after it.
inline int run_scenario(int argc, char** argv, const Scenarios& scenarios) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const auto found = scenarios.find(argc > 1 ? argv[1] : "");
  if (found == scenarios.end()) {
    for (const auto& [name, scenario] : scenarios)
      std::fprintf(stderr, "%s %s\n", argv[0], name.c_str());
    return 2;
  }
  found->second({argv + 2, argv + argc});
  return 0;
}
