// The routes of docs/serve.md, each behind the guard.
#pragma once

#include "serve/guard.h"
#include "serve/live.h"
#include "serve/results.h"
#include "serve/workbench.h"

namespace warpglass::serve {

struct SiteOptions {
  Guard guard;
  bool is_monitor_only = false;
  monitor::Options monitor;
  std::chrono::milliseconds interval{1000};
  CompileLimits limits;
  std::vector<std::filesystem::path> results;
};

class Site {
 public:
  explicit Site(const SiteOptions& options);  // Throws base::Error.

  // Many threads may call it at once.
  Response answer(const Request& request);

 private:
  struct Route {
    std::string_view method;
    Answer answer;
  };

  void add_monitor_routes(const SiteOptions& options);
  void add_workbench_routes();
  Response route(const Request& request);

  Guard guard_;
  Results results_;
  Workbench workbench_;
  Live live_;
  std::map<std::string, Route> routes_;  // By path.
};

// Of this machine.
std::string host_name();

}  // namespace warpglass::serve
