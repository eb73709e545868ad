#include "proxy/report/audit_search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstring>

#include "base/text.h"
#include "policy/rules/suggestions.h"
#include "proxy/report/audit_totals.h"
#include "proxy/report/audited.h"
#include "proxy/report/chain.h"

namespace postern {
namespace {

size_t find_in(std::string_view text, std::string_view part) {
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : kNowhere;
}

std::string member(std::string_view key, std::string_view value) {
  return fmt::format(R"("{}":{})", key, json_quoted(value));
}

// Orders the lines. Those of one millisecond go by their ids' numbers.
std::string key_of(std::string_view line) {
  const std::optional<SealedLine> sealed = SealedLine::read(line);
  return fmt::format("{}~{:0>24}~{}", time_of(line), field_of(line, "id"),
                     sealed ? sealed->digest.substr(0, 8) : "");
}

// By HOST:PORT.
JsonObject suggested_rules(const std::vector<std::string>& lines) {
  std::map<std::string, Suggestions> by_place;
  for (const std::string& text : lines) {
    const Result<JsonValue> line = JsonValue::parse(text);
    const std::optional<Audited> audited = line ? Audited::read(*line) : std::nullopt;
    if (!audited || audited->was_allowed) continue;
    Suggestions& suggestions =
        by_place[fmt::format("{}:{}", (*line)["host"].text(), audited->url.origin.port)];
    if (audited->was_denied_by_person()) suggestions.exclude(audited->method, audited->url);
    if ((*line)["wanted"].is_string()) suggestions.add(audited->method, audited->url);
  }
  JsonObject object;
  for (const auto& [place, suggestions] : by_place) {
    std::vector<std::string> patterns;
    for (const Suggestion& suggestion : suggestions.all()) {
      if (suggestion.is_offered()) patterns.push_back(suggestion.pattern);
    }
    object.add(place, patterns);
  }
  return object;
}

template <class Iterator>
std::string as_array(Iterator begin, Iterator end) {
  return fmt::format("[{}]", fmt::join(begin, end, ","));
}

// Empty if there is no such result.
std::string needle_of_result(const std::string& result) {
  if (result == "allow" || result == "deny") return member("decision", result);
  if (result == "passed" || result == "redacted" || result == "blocked") return member("secret", result);
  if (result == "findings") return R"("findings":[{)";
  return result == "changes" ? R"(,"by":")" : "";
}

}  // namespace

Result<AuditSearch> AuditSearch::make(const Parameters& parameters, std::vector<std::string> profiles) {
  AuditSearch search;
  search.profiles_ = std::move(profiles);
  for (const auto& [name, value] : parameters) {
    if (const Status taken = value.empty() ? Ok{} : search.take(name, value); !taken) return taken.error();
  }
  search.needles_.emplace_back(search.wants_events_ ? R"("event":")" : R"("decision":")");
  return search;
}

Status AuditSearch::take(std::string_view name, const std::string& value) {
  constexpr size_t kLongestPage = 500;
  constexpr auto kExact = std::to_array<std::string_view>(
      {"agent", "profile", "detector", "id", "code", "fingerprint", "approver", "event"});
  if (std::ranges::contains(kExact, name)) {
    needles_.push_back(member(name == "code" ? "reason" : name, value));
    wants_events_ = wants_events_ || name == "event";
  } else if (name == "host" || name == "path") {
    needles_.push_back(parts_[std::string(name)] = json_escaped(name == "host" ? lowered(value) : value));
  } else if (const std::string needle = name == "result" ? needle_of_result(value) : ""; !needle.empty()) {
    needles_.push_back(needle);
    wants_events_ = wants_events_ || value == "changes";
  } else if (name == "since" || name == "until" || name == "next") {
    return take_time(name, value);
  } else if (name == "limit" && parse_decimal(value).value_or(0) > 0) {
    limit_ = std::min<uint64_t>(*parse_decimal(value), kLongestPage);
  } else {
    return Error{fmt::format("a search takes no `{}={}`", printable(name), printable(value))};
  }
  return Ok{};
}

Status AuditSearch::take_time(std::string_view name, const std::string& value) {
  const WallTime time = parse_audit_time(value.substr(0, value.find('~')));
  if (time == WallTime()) return Error{fmt::format("`{}` is a time, as in 2027-01-31T18:00:00Z", name)};
  const std::string text = name == "next" ? value : audit_time(time);
  if (name == "since") since_ = text;
  if (name != "since") before_ = before_.empty() ? text : std::min(before_, text);
  return Ok{};
}

bool AuditSearch::matches(std::string_view line) const {
  const std::string_view time = time_of(line);
  const auto is_there = [&](std::string_view needle) { return find_in(line, needle) != kNowhere; };
  // A grant's line has neither host nor path, but what it covers.
  const auto has_part = [&](const auto& part) {
    return field_of(line, part.first).contains(part.second) || field_of(line, "covers").contains(part.second);
  };
  const auto is_notable = [&] {
    return is_there(R"("findings":[{)") || (is_there(R"("decision":"deny")") && !is_there(R"("quiet":true)"));
  };
  return !time.empty() && time >= since_ && line.ends_with('}') && (before_.empty() || time <= before_) &&
         std::ranges::all_of(needles_, is_there) && std::ranges::all_of(parts_, has_part) &&
         (profiles_.empty() || std::ranges::contains(profiles_, field_of(line, "profile"))) &&
         (!wants_notable_ || is_notable());
}

AuditSearch::Coverage AuditSearch::visit(const AuditShelf& shelf,
                                         const std::function<void(std::string_view)>& see,
                                         const std::function<bool(std::string_view)>& has_enough) const {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(700);
  const WallTime before =
      before_.empty() ? wall_now() : parse_audit_time(before_.substr(0, before_.find('~')));
  const std::string start = audit_time(before);
  AuditReader reader(shelf, before_.empty() ? before + std::chrono::days(1) : before);
  while (true) {
    std::string frontier = reader.frontier();
    if (frontier.empty() || frontier < since_) return {"", reader.has_failed()};
    if (has_enough(frontier) || (frontier < start && std::chrono::steady_clock::now() > deadline))
      return {frontier, reader.has_failed()};
    std::string_view lines = reader.next_block();
    for (size_t at = 0; (at = find_in(lines, needles_.front())) != kNowhere;) {
      const void* last_break = memrchr(lines.data(), '\n', at);
      const size_t begin =
          last_break != nullptr ? static_cast<const char*>(last_break) - lines.data() + 1 : 0;
      const size_t end = lines.find('\n', at);
      if (const std::string_view line = lines.substr(begin, end - begin); matches(line)) see(line);
      lines.remove_prefix(end + 1);
    }
  }
}

AuditSearch::Found AuditSearch::find(const AuditShelf& shelf) const {
  std::map<std::string, std::string> newest;  // one more than a page, to tell whether there is another
  const auto see = [&](std::string_view line) {
    if (newest.size() > limit_ && time_of(line) < time_of(newest.begin()->second)) return;
    std::string key = key_of(line);
    if ((!before_.empty() && key >= before_) || !JsonValue::parse(line)) return;
    newest.emplace(std::move(key), line);
    if (newest.size() > limit_ + 1) newest.erase(newest.begin());
  };
  const Coverage coverage = visit(shelf, see, [&](std::string_view frontier) {
    return newest.size() > limit_ && newest.begin()->first > frontier;
  });
  Found found{.next = coverage.frontier, .has_failed = coverage.has_failed};
  for (auto entry = newest.rbegin(); entry != newest.rend() && entry->first > found.next; ++entry) {
    if (found.lines.size() == limit_) {
      found.next = std::prev(entry)->first;
      break;
    }
    found.lines.push_back(std::move(entry->second));
  }
  return found;
}

JsonObject AuditSearch::page(const AuditShelf& shelf) const {
  const Found found = find(shelf);
  JsonObject object;
  object.add_raw("lines", as_array(found.lines.begin(), found.lines.end())).add_or_null("next", found.next);
  if (found.has_failed) object.add_raw("unreadable", "true");
  return object.add("suggested", suggested_rules(found.lines));
}

JsonObject AuditSearch::totals(const AuditShelf& shelf) const {
  AuditSearch search = *this;
  const WallTime until =
      before_.empty() ? wall_now() : parse_audit_time(before_.substr(0, before_.find('~')));
  if (since_.empty()) search.since_ = audit_time(until - std::chrono::minutes(30));
  AuditTotals totals(parse_audit_time(search.since_), until);
  const Coverage coverage = search.visit(
      shelf,
      [&](std::string_view line) {
        if (!wants_events_) totals.add(line);
      },
      [](std::string_view /*frontier*/) { return false; });
  return totals.json(std::max(coverage.frontier, search.since_))
      .add_raw("complete", coverage.frontier.empty() && !coverage.has_failed ? "true" : "false");
}

JsonObject AuditSearch::activity(const AuditShelf& shelf) const {
  AuditSearch search = *this;
  search.limit_ = 100;
  const std::vector<std::string> decisions = search.find(shelf).lines;
  search.limit_ = 500;
  search.wants_notable_ = true;
  const std::vector<std::string> notable = search.find(shelf).lines;
  JsonObject object;
  object.add("now", format_time(wall_now()))
      .add_raw("decisions", as_array(decisions.rbegin(), decisions.rend()));
  object.add_raw("notable", as_array(notable.rbegin(), notable.rend()))
      .add("suggested", suggested_rules(notable));
  return object.add_raw("traffic", (*JsonValue::parse(totals(shelf).str()))["traffic"].str());
}

}  // namespace postern
