#include "proxy/report/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <atomic>

namespace postern {

using prometheus::Counter;
using prometheus::Family;

struct Metrics::Series {
  Family<Counter>& counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  prometheus::Gauge& gauge(const std::string& name, const std::string& help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
  }

  // Family::Add locks and allocates, so each series is looked up once.
  Counter& requests_like(const Record& record) {
    std::atomic<Counter*>& known =
        by_outcome.at(2 * static_cast<size_t>(record.reason) + (record.allowed ? 1 : 0));
    if (known == nullptr) {
      known = &requests.Add({{"decision", std::string(record.decision())},
                             {"reason", std::string(describe(record.reason).code)}});
    }
    return *known;
  }

  void count_tokens(std::string_view profile, const models::Tokens& used) {
    for (const auto& [kind, count] :
         {std::pair{"input", used.input}, {"cached", used.cached}, {"output", used.output}})
      tokens.Add({{"profile", std::string(profile)}, {"kind", kind}}).Increment(static_cast<double>(count));
  }

  prometheus::Registry registry;
  Family<Counter>& requests = counters("postern_requests_total", "Requests, by decision and reason");
  std::array<std::atomic<Counter*>, 2 * kReasonCount> by_outcome{};
  Family<Counter>& findings = counters("postern_findings_total", "Secrets found in requests, by detector");
  Family<Counter>& bytes = counters("postern_body_bytes_total", "Body bytes forwarded");
  Counter& bytes_up = bytes.Add({{"direction", "up"}});
  Counter& bytes_down = bytes.Add({{"direction", "down"}});
  Family<Counter>& tokens = counters("postern_model_tokens_total", "Tokens of models; input includes cached");
  Family<Counter>& reloads = counters("postern_reloads_total", "Attempts to reload the policy");
  Counter& good_reloads = reloads.Add({{"result", "ok"}});
  Counter& bad_reloads = reloads.Add({{"result", "failed"}});
  prometheus::Gauge& connections = gauge("postern_connections", "Open client connections");
  prometheus::Gauge& held = gauge("postern_held_requests", "Requests that wait for a person");
  prometheus::Gauge& unapplied =
      gauge("postern_unapplied_files", "Changed files that cannot be applied, and are being tried again");
  prometheus::Gauge& ready = gauge("postern_ready", "1 while /readyz says so");
  prometheus::Gauge& state_up = gauge("postern_state_up", "1 while the store answers");
  prometheus::Gauge& ca_expiry =
      gauge("postern_ca_expiry_timestamp_seconds", "When the certificate that signs ends");
  prometheus::Gauge& memory = gauge("postern_memory_bytes", "Resident memory of both processes");
  prometheus::Gauge& memory_limit = gauge("postern_memory_limit_bytes", "limits.memory, as it is in force");
  Family<prometheus::Gauge>& failing = prometheus::BuildGauge()
                                           .Name("postern_credential_failing")
                                           .Help("1 while a credential's source fails")
                                           .Register(registry);
  std::vector<prometheus::Gauge*> failing_series;
  prometheus::Histogram& durations =
      prometheus::BuildHistogram()
          .Name("postern_request_duration_seconds")
          .Help("Time from a request's head to the end of its response")
          .Register(registry)
          .Add({}, prometheus::Histogram::BucketBoundaries{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600});
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {
  series_->requests_like({.allowed = true, .reason = Reason::kAllowed});
  series_->count_tokens("", {});
}

Metrics::~Metrics() = default;

void Metrics::count(const Record& record) {
  series_->requests_like(record).Increment();
  series_->bytes_up.Increment(static_cast<double>(record.bytes_up));
  series_->bytes_down.Increment(static_cast<double>(record.bytes_down));
  series_->durations.Observe(std::chrono::duration<double>(record.duration).count());
  for (const Finding& finding : record.findings)
    series_->findings.Add({{"detector", finding.detector}}).Increment();
  if (record.tokens.any()) series_->count_tokens(record.profile, record.tokens);
}

void Metrics::count_reloads(uint64_t good, uint64_t bad) {
  series_->good_reloads.Increment(static_cast<double>(good));
  series_->bad_reloads.Increment(static_cast<double>(bad));
}

void Metrics::add_connections(int change) {
  if (change > 0) series_->connections.Increment(change);
  if (change < 0) series_->connections.Decrement(-change);
}

void Metrics::add_held(int change) {
  series_->held.Increment(change);
}

void Metrics::set_unapplied_files(size_t count) {
  series_->unapplied.Set(static_cast<double>(count));
}

void Metrics::set_ca_expiry(WallTime time) {
  series_->ca_expiry.Set(static_cast<double>(std::chrono::system_clock::to_time_t(time)));
}

void Metrics::set_health(const Health& health) {
  series_->ready.Set(health.is_ready ? 1 : 0);
  series_->state_up.Set(health.has_state ? 1 : 0);
  series_->memory.Set(static_cast<double>(health.memory));
  series_->memory_limit.Set(static_cast<double>(health.memory_limit));
  for (prometheus::Gauge* old : std::exchange(series_->failing_series, {})) series_->failing.Remove(old);
  for (const auto& [name, is_failing] : health.failing_credentials)
    series_->failing_series.push_back(&series_->failing.Add({{"credential", name}}, is_failing ? 1 : 0));
}

std::string Metrics::text() const {
  return prometheus::TextSerializer().Serialize(series_->registry.Collect());
}

}  // namespace postern
