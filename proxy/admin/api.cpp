#include "proxy/admin/api.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/encoding.h"
#include "base/json_value.h"
#include "migrations/migrations.h"
#include "proxy/report/record.h"
#include "proxy/state/ledger.h"
#include "proxy/state/marks.h"
#include "proxy/state/notices.h"
#include "proxy/state/questions.h"
#include "proxy/state/revocations.h"

namespace postern {
namespace {

// A request on its way through a route. What is of another profile does not exist for it.
struct ApiCall {
  state::Store& store;
  const ApiRequest& request;
  std::string key;  // what stands for the route's star
  JsonValue body;

  bool may_see(std::string_view profile) const { return request.person.may_see(profile); }
  std::string text(std::string_view name, const char* usual) const {
    return body[name].is_string() ? body[name].text() : usual;
  }
  std::string by() const {
    constexpr size_t kLongest = 100;
    return request.person.name.empty() ? printable(text("approver", "admin").substr(0, kLongest))
                                       : request.person.name;
  }
  JsonObject event(std::string_view name) const { return event_line(name).add("by", by()); }
};

Page done(const Status& status) {
  return status ? Page{200, "{}"} : api_error(503, status.error().message);
}

Page recorded(const ApiCall& call, const Status& status, const JsonObject& event) {
  if (status) call.request.record(event);
  return done(status);
}

Page as_array(const std::vector<std::string>& members) {
  return {200, fmt::format("[{}]", fmt::join(members, ","))};
}

Result<std::vector<state::Question>> questions_for(const ApiCall& call) {
  Result<std::vector<state::Question>> questions = state::list_questions(call.store);
  if (questions)
    std::erase_if(*questions,
                  [&](const state::Question& one) { return !call.may_see(profile_in(one.scope)); });
  return questions;
}

Page list_held(const ApiCall& call) {
  const Result<std::vector<state::Question>> questions = questions_for(call);
  if (!questions) return done(questions.error());
  std::vector<JsonObject> objects;
  for (const state::Question& question : *questions) objects.push_back(question.json());
  return {200, json_array(objects)};
}

Status check_pattern(const std::string& text, const state::Question& question) {
  const Result<Pattern> pattern = Pattern::parse(text);
  if (!pattern) return Error{"the pattern: " + pattern.error().message};
  const Result<Url> url = Url::parse_pasted(question.url);
  const Fields none;
  if (!url || !pattern->holds_for(Request(question.method, url->origin, url->target, none)))
    return Error{"the pattern does not cover " + question.str()};
  return Ok{};
}

Page answer(const ApiCall& call) {
  const std::string decision = call.text("decision", "");
  const std::string pattern = call.text("pattern", "");
  const std::optional<state::Lasting> lasting = state::parse_lasting(call.text("for", "once"));
  if (decision != "allow" && decision != "deny") return api_error(400, "`decision` is allow or deny");
  if (!lasting) return api_error(400, "`for` is once, session or always");
  if (!pattern.empty() && lasting == state::Lasting::kOnce)
    return api_error(400, "a pattern is for an answer that lasts: session or always");

  const Result<std::vector<state::Question>> questions = questions_for(call);
  if (!questions) return done(questions.error());
  const auto question = std::ranges::find(*questions, call.key, &state::Question::id);
  Result<bool> is_answered = false;
  if (question != questions->end()) {
    if (const Status fits = pattern.empty() ? Ok{} : check_pattern(pattern, *question); !fits)
      return api_error(400, fits.error().message);
    is_answered =
        state::answer_question(call.store, *question, {decision == "allow", call.by()}, *lasting, pattern);
  }
  if (!is_answered) return done(is_answered.error());
  if (!*is_answered)
    return api_error(404, "no request with this id is waiting; it may have been answered, or have given up");
  if (lasting == state::Lasting::kOnce) return done(Ok{});
  JsonObject event = call.event("grant");
  event.add("grant", question->id)
      .add("answer", decision)
      .add("for", call.text("for", ""))
      .add("agent", question->agent);
  event.add("profile", profile_in(question->scope))
      .add("covers", pattern.empty() ? question->str() : pattern);
  return recorded(call, Ok{}, event);
}

Page list_grants(const ApiCall& call) {
  const Result<state::Entries> grants = state::list_grants(call.store);
  if (!grants) return done(grants.error());
  std::vector<std::string> members;
  for (const auto& [id, json] : *grants) {
    if (call.may_see((*JsonValue::parse(json))["profile"].text())) members.push_back(json);
  }
  return as_array(members);
}

Page forget_grant(const ApiCall& call) {
  const Result<std::string> stored = call.store.get(state::kGrants, call.key);
  if (!stored) return done(stored.error());
  const Result<JsonValue> grant = JsonValue::parse(migrations::upgrade_grant(*stored));
  if (!grant || !call.may_see((*grant)["profile"].text()))
    return api_error(404, "that is not among the grants");
  const auto text = [&](std::string_view key) { return (*grant)[key].text(); };
  JsonObject event = call.event("forget");
  event.add("grant", call.key).add("agent", text("agent")).add("profile", text("profile"));
  event.add("covers", (*grant)["pattern"].is_string() ? text("pattern") : text("method") + " " + text("url"));
  return recorded(call, state::forget_grant(call.store, call.key), event);
}

Page list_notices(const ApiCall& call) {
  const Result<state::Entries> notices =
      call.may_see("") ? call.store.list(state::kNotices) : state::Entries();
  if (!notices) return done(notices.error());
  std::vector<std::string> members;
  for (const auto& [id, json] : *notices) members.push_back(json);
  return as_array(members);
}

// `agent NAME` or `team PROFILE NAME`, perhaps with a policy's folder after it, or `session ID`.
std::string_view name_in_bearer(std::string_view bearer) {
  const std::vector<std::string_view> words = split(bearer, ' ');
  const size_t at = words.front() == "team" ? 2 : 1;
  return at < words.size() ? words[at] : "";
}

Page list_marks(const ApiCall& call) {
  const Result<state::Entries> marks = call.store.list(state::kMarks);
  if (!marks) return done(marks.error());
  std::vector<JsonObject> objects;
  for (const auto& [bearer, value] : *marks) {
    const Marks labels = state::parse_marks(value);
    if (labels.empty() || migrations::is_marks_epoch_key(bearer) || !call.may_see(profile_in(bearer)))
      continue;
    JsonObject& object = objects.emplace_back().add("bearer", bearer).add("marks", labels);
    object.add("agent", name_in_bearer(bearer)).add("profile", profile_in(bearer));
  }
  return {200, json_array(objects)};
}

Page clear_marks(const ApiCall& call) {
  const bool is_visible = call.may_see(profile_in(call.key)) && !migrations::is_marks_epoch_key(call.key);
  const Result<Marks> labels = is_visible ? state::clear_marks(call.store, call.key) : Marks();
  if (!labels) return done(labels.error());
  if (labels->empty()) return api_error(404, "that is not among the marks");
  JsonObject event = call.event("forget");
  event.add("marks", *labels).add("agent", name_in_bearer(call.key)).add("profile", profile_in(call.key));
  return recorded(call, Ok{}, event);
}

Page store_revocation(const ApiCall& call, const std::string& key, JsonObject event) {
  if (!call.request.revoke_with_retry)
    return recorded(call, state::revoke(call.store, key, wall_now()), event);
  const Status written = call.request.revoke_with_retry(key, wall_now());
  if (written) return recorded(call, written, event);
  call.request.record(event.add_raw("pending", "true"));
  return api_error(
      503, "the revocation applies only on this replica until the store accepts it, and is retried: " +
               written.error().message);
}

// Returns the error response if the agent or `profile` is malformed, or outside the caller's profiles.
std::optional<Page> check_revocation_target(const ApiCall& call, const std::string& profile) {
  if (!is_agents_name(call.key))
    return api_error(400, "an agent's name is up to 512 characters of ASCII, without spaces");
  if (!profile.empty() && !is_plain_name(profile)) return api_error(400, kPlainName);
  if (!call.may_see(profile))
    return api_error(403, "this token revokes only within its profiles; name one of them");
  return std::nullopt;
}

Page revoke(const ApiCall& call) {
  const std::string profile = call.text("profile", "");
  if (std::optional<Page> error = check_revocation_target(call, profile)) return std::move(*error);
  if (!profile.empty() && !call.request.has_profile(profile))
    return api_error(400, fmt::format("the policy has no profile `{}`", profile));
  // Commands show an agent as PROFILE/NAME. Revoking that label would succeed, and stop no agent.
  const std::string prefix = call.key.substr(0, call.key.find('/'));
  if (profile.empty() && prefix != call.key && is_plain_name(prefix) && call.request.has_profile(prefix))
    return api_error(
        400, fmt::format("`{0}` is a profile; give the agent's name alone, with --profile {0}", prefix));
  return store_revocation(call, profile.empty() ? call.key : state::key_in_profile(profile, call.key),
                          call.event("revoke").add("agent", call.key).add("profile", profile));
}

// The profiles in which the agent has an entry of its own, and "" for the entry that covers all.
Result<std::vector<std::string>> list_revocation_profiles(const ApiCall& call) {
  const Result<state::Entries> entries = call.store.list(state::kRevocations);
  if (!entries) return entries.error();
  std::vector<std::string> profiles = {""};
  for (const auto& [key, value] : *entries) {
    std::string profile = key.substr(0, key.find(' '));
    if (key == state::key_in_profile(profile, call.key)) profiles.push_back(std::move(profile));
  }
  return profiles;
}

Page undo_revocation(const ApiCall& call) {
  const std::string requested_profile = call.text("profile", "");
  if (std::optional<Page> error = check_revocation_target(call, requested_profile)) return std::move(*error);
  const Result<state::Revocation> in_all_profiles = state::get_revocation(call.store, call.key);
  if (!in_all_profiles) return done(in_all_profiles.error());
  if (in_all_profiles->is_active && !requested_profile.empty())
    return api_error(409,
                     fmt::format("{} is revoked in every profile; undo that without a profile", call.key));

  const Result<std::vector<std::string>> profiles =
      requested_profile.empty() ? list_revocation_profiles(call) : std::vector{requested_profile};
  if (!profiles) return done(profiles.error());
  bool has_undone = false;
  for (const std::string& profile : *profiles) {
    const Result<bool> is_undone = state::undo_revocation(
        call.store, profile.empty() ? call.key : state::key_in_profile(profile, call.key));
    if (!is_undone) return done(is_undone.error());
    if (!*is_undone) continue;
    has_undone = true;
    call.request.record(
        call.event("revoke").add_raw("undo", "true").add("agent", call.key).add("profile", profile));
  }
  if (has_undone) return done(Ok{});
  return api_error(404, fmt::format("{} is not revoked{}", call.key,
                                    requested_profile.empty() ? "" : " in the profile " + requested_profile));
}

Page revoke_person(const ApiCall& call) {
  if (!is_plain_name(call.key)) return api_error(400, kPlainName);
  if (!call.may_see("")) return api_error(403, "this token is only for some profiles");
  return store_revocation(call, state::key_of_person(call.key), call.event("revoke").add("person", call.key));
}

// A parameter of another type would read as absent, and `profile` would then mean every profile.
Status check_body_types(const JsonValue& body) {
  if (!body.is_object()) return Error{"the body must be a JSON object"};
  for (const std::string_view name : {"approver", "decision", "for", "pattern", "profile"}) {
    if (!body[name].is_string() && !body[name].is_null())
      return Error{fmt::format("`{}` must be a string", name)};
  }
  return Ok{};
}

struct ApiRoute {
  std::string_view name;
  Role least;
  Page (*answer)(const ApiCall&);
};

constexpr auto kRoutes = std::to_array<ApiRoute>({
    {"GET /api/approvals", Role::kViewer, list_held},
    {"POST /api/approvals/*", Role::kApprover, answer},
    {"GET /api/grants", Role::kViewer, list_grants},
    {"DELETE /api/grants/*", Role::kApprover, forget_grant},
    {"GET /api/notices", Role::kViewer, list_notices},
    {"GET /api/marks", Role::kViewer, list_marks},
    {"DELETE /api/marks/*", Role::kAdmin, clear_marks},
    {"POST /api/revocations/*", Role::kAdmin, revoke},
    {"DELETE /api/revocations/*", Role::kAdmin, undo_revocation},
    {"DELETE /api/people/*", Role::kAdmin, revoke_person},
});

}  // namespace

std::map<std::string, std::string, std::less<>> ApiRequest::parameters() const {
  std::map<std::string, std::string, std::less<>> all;
  const std::string query =
      target.contains('?') ? replaced(target.substr(target.find('?') + 1), "+", " ") : "";
  for (const std::string_view pair : split(query, '&')) {
    if (pair.contains('='))
      all[percent_decode(pair.substr(0, pair.find('=')))] =
          trim(percent_decode(pair.substr(pair.find('=') + 1)));
  }
  return all;
}

Page answer_api(state::Store& store, const ApiRequest& request) {
  std::vector<std::string_view> parts =
      split(std::string_view(request.target).substr(0, request.target.find('?')), '/');
  const std::string key = parts.size() == 4 ? percent_decode(std::exchange(parts.back(), "*")) : "";
  const auto* route = std::ranges::find(kRoutes, fmt::format("{} {}", request.method, fmt::join(parts, "/")),
                                        &ApiRoute::name);
  if (route == kRoutes.end()) return api_error(404, "there is no such route");
  if (request.person.role < route->least)
    return api_error(403, fmt::format("that takes the role {}, and this token's is {}",
                                      role_name(route->least), role_name(request.person.role)));
  Result<JsonValue> body = JsonValue::parse(request.body.empty() ? "{}" : request.body);
  if (!body) return api_error(400, "the body: " + body.error().message);
  if (const Status valid = check_body_types(*body); !valid) return api_error(400, valid.error().message);
  return route->answer({store, request, key, std::move(*body)});
}

Page describe_agent(state::Store& store, const Agent& agent, const std::vector<Rate>& budgets) {
  const Result<std::string> marks = store.get(state::kMarks, agent.bearer);
  const Result<state::Revocation> by_name = state::get_revocation(store, agent.name);
  const Result<state::Revocation> in_profile =
      state::get_revocation(store, state::key_in_profile(agent.profile, agent.name));
  if (!marks || !by_name || !in_profile) return api_error(503, "the state is unavailable");
  std::vector<JsonObject> windows;
  for (const Rate& budget : budgets) {
    const Result<state::Window> window = state::window_of(store, agent.account, budget, wall_now());
    if (!window) return done(window.error());
    JsonObject& object =
        windows.emplace_back().add("budget", budget.text).add("most", budget.most).add("used", window->used);
    object.add_or_null("until", window->used > 0 ? format_time(window->until) : "");
  }
  const std::optional<WallTime> revoked = std::max(by_name->time, in_profile->time);
  JsonObject object;
  object.add("agent", agent.name)
      .add("profile", agent.profile)
      .add("bearer", agent.bearer)
      .add("marks", state::parse_marks(*marks));
  return {200, object.add("budgets", windows)
                   .add_or_null("revoked", revoked ? format_time(*revoked) : "")
                   .add_raw("oidc_revoked", by_name->is_active || in_profile->is_active ? "true" : "false")
                   .str()};
}

Page api_error(int status, std::string_view message) {
  return {status, JsonObject().add("error", JsonObject().add("message", message)).str()};
}

}  // namespace postern
