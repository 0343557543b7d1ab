#include "serve/site.h"

#include <array>
#include <charconv>
#include <sstream>

#include "base/error.h"
#include "report/glossary.h"
#include "report/html/assets.h"
#include "report/html/markup.h"
#include "report/html/parts.h"
#include "report/monitor_json.h"
#include "serve/json.h"
#include "serve/prometheus.h"

namespace warpglass::serve {
namespace {

std::optional<std::uint64_t> number_in(const std::string& text) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Only its own script runs, and that can reach only this server.
Response front_page(const Facts& facts) {
  if (report::workbench_script().empty()) {
    return refusal(Status::unavailable,
                   "this build has no pages, as the packages of web/ were missing; run "
                   "`scripts/install build`, which needs npm, then build again");
  }
  const std::string nonce = random_token();
  std::ostringstream terms;
  report::write_terms_json(terms, report::glossary());
  std::ostringstream html;
  html << "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<title>"
       << report::escaped(facts.host) << " - Warpglass</title>\n"
       << "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
       << "<link rel=\"icon\" href=\"data:,\">\n<style>" << report::page_style()
       << report::workbench_style() << "</style>\n</head>\n<body>\n"
       << "<noscript>These pages need JavaScript.</noscript>\n<div id=\"app\"></div>\n"
       << report::json_part("server", facts_json(facts))
       << report::json_part("metrics", report::metrics_json())
       << report::json_part("terms", terms.str()) << "<script nonce=\"" << nonce << "\">"
       << report::workbench_script() << "</script>\n</body>\n</html>\n";
  Response response{Status::ok, kHtml, std::move(html).str()};
  response.headers.emplace_back(
      "Content-Security-Policy",
      "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'nonce-" + nonce +
          "'; connect-src 'self'; base-uri 'none'; form-action 'none'");
  return response;
}

Response with_body(const Request& request, std::size_t most, const auto& answer) {
  const std::optional<std::uint64_t> size = number_in(request.header("content-length"));
  if (!size || request.headers.contains("transfer-encoding") ||
      request.headers.contains("content-encoding"))
    return refusal(Status::no_length, "send the source as it is, with a Content-Length");
  if (*size > most) {
    return refusal(Status::too_large, "the source is longer than " + std::to_string(most >> 10) +
                                          " KiB; `warpglass analyze` takes any size");
  }
  request.connection->admit(*size);
  std::string body(*size, '\0');
  for (std::size_t done = 0; done < body.size();) {
    const ssize_t more = request.connection->read(&body[done], body.size() - done);
    if (more <= 0) return refusal(Status::bad_request, "the source did not arrive whole");
    done += more;
  }
  return answer(body);
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Site::Site(const SiteOptions& options)
    : guard_(options.guard),
      results_(options.results),
      workbench_(options.limits),
      live_(options.monitor, options.interval) {
  add_monitor_routes(options);
  if (!options.is_monitor_only) add_workbench_routes();
}

void Site::add_monitor_routes(const SiteOptions& options) {
  const Facts facts{host_name(), options.is_monitor_only, options.interval.count(),
                    CompileLimits::kSourceBytes};
  const auto samples = [this](const Request& request) {
    return Response{Status::ok, kJson,
                    live_.json_after(number_in(request.parameter("seen")).value_or(0))};
  };
  const auto metrics = [this](const Request& /*request*/) {
    return Response{Status::ok, kPrometheusText, prometheus_text(*live_.latest())};
  };
  routes_["/"] = {"GET", [facts](const Request& /*request*/) { return front_page(facts); }};
  routes_["/api/live"] = {"GET", samples};
  routes_["/metrics"] = {"GET", metrics};
}

void Site::add_workbench_routes() {
  const auto analyze = [this](const Request& request) {
    return with_body(request, CompileLimits::kSourceBytes, [&](const std::string& source) {
      return workbench_.analyze(request, source);
    });
  };
  const auto list = [this](const Request& /*request*/) {
    return Response{Status::ok, kJson, results_json(results_.list())};
  };
  routes_["/api/devices"] = {"GET", std::bind_front(&Workbench::devices, &workbench_)};
  routes_["/api/occupancy"] = {"GET", std::bind_front(&Workbench::occupancy, &workbench_)};
  routes_["/api/analyze"] = {"POST", analyze};
  routes_["/api/results"] = {"GET", list};
  routes_["/api/timeline"] = {"GET", std::bind_front(&Results::timeline, &results_)};
  routes_["/result"] = {"GET", std::bind_front(&Results::page, &results_)};
}

Response Site::route(const Request& request) try {
  if (std::optional<Response> objection = guard_.objection_to(request))
    return *std::move(objection);
  request.connection->admit(0);
  const auto found = routes_.find(request.path);
  if (found == routes_.end()) {
    return refusal(Status::not_found,
                   routes_.contains("/result")
                       ? "there is no such page"
                       : "with --listen, this server offers only the monitor and /metrics");
  }
  const auto& [method, answer] = found->second;
  if (request.method == method) return answer(request);
  Response response = refusal(Status::wrong_method, "ask with " + std::string(method));
  response.headers.emplace_back("Allow", method);
  return response;
} catch (const base::Error& error) {
  return refusal(Status::refused_input,
                 error.what() + (error.remedy().empty() ? "" : "\n  remedy: " + error.remedy()));
} catch (const std::exception& error) {
  return refusal(Status::failed, error.what());
}

Response Site::answer(const Request& request) {
  Response response = route(request);
  // The address holds the token, so neither a cache nor another site may learn it.
  response.headers.insert(response.headers.end(),
                          {{"Cache-Control", "no-store"},
                           {"Referrer-Policy", "no-referrer"},
                           {"X-Content-Type-Options", "nosniff"},
                           {"X-Frame-Options", "DENY"},
                           {"Cross-Origin-Resource-Policy", "same-origin"}});
  return response;
}

}  // namespace warpglass::serve
