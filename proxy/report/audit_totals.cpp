#include "proxy/report/audit_totals.h"

#include "proxy/report/audit_reader.h"
#include "proxy/report/chain.h"

namespace postern {
namespace {

// Zero if `object` has no such member.
uint64_t parse_count(std::string_view object, std::string_view key) {
  const size_t index = object.find(key);
  if (index == kNowhere) return 0;
  object.remove_prefix(index + key.size());
  return parse_decimal(object.substr(0, object.find(','))).value_or(0);
}

// A text of a line is JSON's already.
std::string requoted(std::string_view spelt) {
  return std::string(1, '"').append(spelt).append(1, '"');
}

}  // namespace

std::optional<models::Tokens> parse_record_tokens(std::string_view record) {
  const size_t index = record.find(R"(tokens":{)");
  if (index == kNowhere || !record.substr(0, index).ends_with('"')) return std::nullopt;
  const std::string_view object = record.substr(index, record.find('}', index) - index);
  return models::Tokens{parse_count(object, R"("input":)"), parse_count(object, R"("cached":)"),
                        parse_count(object, R"("output":)")};
}

AuditTotals::AuditTotals(WallTime since, WallTime until)
    : until_(until),
      bucket_(std::max(std::chrono::seconds(10),
                       std::chrono::duration_cast<std::chrono::seconds>(until - since) / kMostBuckets)) {}

void AuditTotals::Counts::add(const Counts& more) {
  for (const auto part : {&Counts::allowed, &Counts::denied, &Counts::secrets, &Counts::input,
                          &Counts::cached, &Counts::output})
    this->*part += more.*part;
}

JsonObject AuditTotals::Counts::json() const {
  JsonObject object;
  object.add("allowed", allowed).add("denied", denied).add("secrets", secrets);
  return object.add("input", input).add("cached", cached).add("output", output);
}

void AuditTotals::count(Ranking& ranking, std::string_view name, const Counts& counts) {
  auto found = ranking.find(name);
  if (found == ranking.end() && ranking.size() < kMostNames) found = ranking.emplace(name, Counts()).first;
  if (found != ranking.end()) found->second.add(counts);
}

void AuditTotals::add(std::string_view line) {
  const bool is_allowed = field_of(line, "decision") == "allow";
  const std::string_view secret = field_of(line, "secret");
  Counts counts{is_allowed ? 1U : 0U, is_allowed ? 0U : 1U, secret.empty() ? 0U : 1U};
  if (const std::optional<models::Tokens> tokens = parse_record_tokens(line)) {
    counts.input = tokens->input;
    counts.cached = tokens->cached;
    counts.output = tokens->output;
    count(models_, field_of(line, "model"), counts);
  }
  if (const std::string_view second = time_of(line).substr(0, time_of(line).find('.'));
      second != last_second_) {
    last_second_ = second;
    const WallTime time = parse_audit_time(time_of(line));
    last_bucket_ = time - time.time_since_epoch() % bucket_;
  }
  all_.add(counts);
  traffic_[last_bucket_].add(counts);
  if (!secret.empty()) count(secrets_, secret, counts);
  count(agents_, std::string(field_of(line, "profile")).append(" ").append(field_of(line, "agent")), counts);
  if (!line.contains(R"("quiet":true)"))
    count(is_allowed ? hosts_ : refused_hosts_, field_of(line, "host"), counts);
  count(replicas_, field_of(line, "replica"), counts);
}

std::vector<JsonObject> AuditTotals::top_of(const Ranking& ranking, std::string_view key) {
  std::vector<std::pair<std::string_view, Counts>> sorted(ranking.begin(), ranking.end());
  std::ranges::sort(sorted, {}, [](const auto& entry) {
    return std::pair(~(entry.second.allowed + entry.second.denied), entry.first);
  });
  std::vector<JsonObject> objects;
  for (auto [name, counts] : sorted) {
    if (objects.size() == kMostRanked && key != "replica") break;
    JsonObject& object = objects.emplace_back(counts.json());
    if (key == "agent") {
      object.add_raw("profile", requoted(name.substr(0, name.find(' '))));
      name.remove_prefix(name.find(' ') + 1);
    }
    object.add_raw(key, requoted(name));
  }
  return objects;
}

JsonObject AuditTotals::json(std::string_view from) const {
  std::vector<JsonObject> traffic;
  for (const auto& [start, counts] : traffic_)
    traffic.emplace_back()
        .add("time", format_time(start))
        .add("allowed", counts.allowed)
        .add("denied", counts.denied);
  JsonObject object = all_.json();
  object.add("from", from).add("until", audit_time(until_)).add("replicas", top_of(replicas_, "replica"));
  object.add("bucket_seconds", bucket_.count())
      .add("traffic", traffic)
      .add("by_secret", top_of(secrets_, "secret"));
  object.add("agents", top_of(agents_, "agent")).add("hosts", top_of(hosts_, "host"));
  return object.add("refused_hosts", top_of(refused_hosts_, "host")).add("models", top_of(models_, "model"));
}

}  // namespace postern
