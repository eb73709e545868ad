#include "proxy/state/questions.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/json_value.h"
#include "base/text.h"
#include "migrations/migrations.h"

namespace postern::state {
namespace {

// A tombstone is this prefix and the grant's expiry in milliseconds.
constexpr std::string_view kTombstonePrefix = "forgotten ";

Entry as_grant(const Question& question, const Answer& answer, Lasting lasting, std::string_view pattern) {
  // For a session that has ended without saying so.
  constexpr auto kLongestSession = std::chrono::days(7);
  const bool is_always = lasting == Lasting::kAlways;
  const WallTime until =
      is_always ? kForever
                : std::min(wall_now() + kLongestSession, parse_time(question.ends).value_or(kForever));
  JsonObject json;
  json.add("id", question.id)
      .add("decision", answer.allows ? "allow" : "deny")
      .add("approver", answer.approver);
  json.add("for", is_always ? "always" : "session")
      .add("holder", is_always ? question.scope : question.session);
  if (!is_always && question.ends == kWithLease) json.add("ends", kWithLease);
  json.add("agent", question.agent)
      .add("profile", profile_in(question.scope))
      .add("method", question.method)
      .add("url", question.url)
      .add("detail", question.detail);
  json.add("subject", question.subject)
      .add("grounds", question.grounds)
      .add_or_null("pattern", pattern)
      .add("since", format_time(wall_now()));
  return {json.add_or_null("until", is_always ? "" : format_time(until)).str(), until};
}

}  // namespace

std::string Question::str() const {
  return fmt::format("{} {}{}", method, url, detail.empty() ? "" : " (" + detail + ")");
}

JsonObject Question::json() const {
  JsonObject object = outline();
  object.add("content", content).add("query", query).add("body", body).add("ends", ends);
  return object;
}

JsonObject Question::outline() const {
  JsonObject object;
  object.add("id", id)
      .add("agent", agent)
      .add("profile", profile_in(scope))
      .add("method", method)
      .add("url", url)
      .add("detail", detail)
      .add("reason", reason);
  object.add("subject", subject)
      .add("grounds", grounds)
      .add("scope", scope)
      .add("session", session)
      .add("since", format_time(since))
      .add("until", format_time(until));
  return object;
}

std::optional<Question> Question::parse(std::string_view json) {
  const Result<JsonValue> value = JsonValue::parse(json);
  if (!value) return std::nullopt;
  const auto text = [&](std::string_view key) { return (*value)[key].text(); };
  return Question{text("id"),
                  text("agent"),
                  text("method"),
                  text("url"),
                  text("detail"),
                  text("reason"),
                  text("subject"),
                  text("scope"),
                  text("session"),
                  parse_time(text("since")).value_or(WallTime()),
                  parse_time(text("until")).value_or(WallTime()),
                  text("grounds"),
                  text("content"),
                  text("query"),
                  text("body"),
                  text("ends")};
}

std::optional<Lasting> parse_lasting(std::string_view text) {
  if (text == "once") return Lasting::kOnce;
  if (text == "session") return Lasting::kSession;
  return text == "always" ? std::optional(Lasting::kAlways) : std::nullopt;
}

std::optional<Answer> Answer::parse(std::string_view json) {
  const Result<JsonValue> value = JsonValue::parse(json);
  return value ? std::optional(Answer{(*value)["decision"].text() == "allow", (*value)["approver"].text()})
               : std::nullopt;
}

bool Grant::covers(const Question& question, const Request& request) const {
  if ((holder != question.scope && holder != question.session) || wall_now() >= until) return false;
  const auto was_seen = [&](std::string_view ground) { return grounds.contains(ground); };
  if (answer.allows && !std::ranges::all_of(split_list(question.grounds), was_seen)) return false;
  if (!pattern) return subject == question.subject || std::ranges::contains(question.other_subjects, subject);
  return answer.allows ? pattern->holds_for(request) : pattern->touches(request);
}

std::optional<Grant> Grant::parse(std::string_view json) {
  const Result<JsonValue> value = JsonValue::parse(json);
  if (!value) return std::nullopt;
  const auto text = [&](std::string_view key) { return (*value)[key].text(); };
  Grant grant{text("id"),      *Answer::parse(json), text("holder"),
              text("subject"), std::nullopt,         parse_time(text("until")).value_or(kForever),
              text("grounds")};
  grant.answer.grant = grant.id;
  bool is_corrupt = (*value)["until"].is_string() && !parse_time(text("until"));
  if ((*value)["pattern"].is_string()) {
    Result<Pattern> pattern = Pattern::parse(text("pattern"));
    if (pattern) grant.pattern = std::move(*pattern);
    is_corrupt = is_corrupt || !pattern;
  }
  if (is_corrupt && grant.answer.allows) return std::nullopt;
  return grant;
}

std::optional<Entry> merge_grants(std::string_view known, std::string_view stored) {
  if (stored.starts_with(kTombstonePrefix)) return std::nullopt;
  WallTime expiry;
  if (known.starts_with(kTombstonePrefix)) {
    const uint64_t millis = parse_decimal(known.substr(kTombstonePrefix.size())).value_or(INT64_MAX);
    expiry = from_millis(static_cast<int64_t>(millis));
  } else if (const std::optional<Grant> grant = Grant::parse(known);
             grant && !grant->answer.allows && stored.empty()) {
    expiry = grant->until;
  }
  return expiry > wall_now() ? std::optional(Entry{std::string(known), expiry}) : std::nullopt;
}

Status forget_grant(Store& store, std::string_view id) {
  return store.update(kGrants, id, [](const std::string& value) -> std::optional<Entry> {
    if (value.empty() || value.starts_with(kTombstonePrefix)) return std::nullopt;
    const std::optional<Grant> grant = Grant::parse(value);
    const WallTime expiry = grant ? grant->until : kForever;
    return Entry{fmt::format("{}{}", kTombstonePrefix, to_millis(expiry)), expiry};
  });
}

Result<std::vector<Question>> list_questions(Store& store) {
  const Result<Entries> held = store.list(kHeld);
  const Result<Entries> answers = held ? store.list(kAnswers) : held;
  if (!answers) return answers.error();
  std::vector<Question> questions;
  for (const auto& [key, value] : *held) {
    if (std::optional<Question> question = Question::parse(value);
        question && !answers->contains(question->id))
      questions.push_back(std::move(*question));
  }
  std::ranges::stable_sort(questions, {}, &Question::since);
  return questions;
}

Result<Entries> list_grants(Store& store) {
  const Result<Entries> sessions = store.list(kSessions);
  Result<Entries> grants = sessions ? store.list(kGrants) : sessions;
  if (!grants) return grants;
  std::erase_if(*grants, [&](const auto& entry) {
    const Result<JsonValue> grant = JsonValue::parse(entry.second);
    return !grant ||
           ((*grant)["ends"].text() == kWithLease && !sessions->contains((*grant)["holder"].text()));
  });
  for (auto& [id, json] : *grants) json = migrations::upgrade_grant(std::move(json));
  return grants;
}

Result<bool> answer_question(Store& store, const Question& question, const Answer& answer, Lasting lasting,
                             std::string_view pattern) {
  constexpr auto kKept = std::chrono::minutes(1);
  const std::string json =
      JsonObject().add("decision", answer.allows ? "allow" : "deny").add("approver", answer.approver).str();
  // The grant comes first, or the agent's next request could arrive between the two.
  const Entry grant = lasting == Lasting::kOnce ? Entry() : as_grant(question, answer, lasting, pattern);
  const Result<std::string> granted = store.exchange(kGrants, question.id, "", grant);
  if (!granted || !granted->empty()) return granted ? Result<bool>(false) : granted.error();
  const Result<std::string> earlier = store.exchange(kAnswers, question.id, "", {json, wall_now() + kKept});
  if (earlier && earlier->empty()) return true;
  if (lasting != Lasting::kOnce) {
    // After an error the question may still be answered, so its id must not have a tombstone.
    const Status removed = earlier ? forget_grant(store, question.id) : store.put(kGrants, question.id, {});
    if (!removed)
      return Error{fmt::format("the answer was not stored, but grant {} remains until it is forgotten: {}",
                               question.id, removed.error().message)};
  }
  return earlier ? Result<bool>(false) : earlier.error();
}

}  // namespace postern::state
