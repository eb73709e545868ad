#include "proxy/state/tokens.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/json_value.h"

namespace postern::state {
namespace {

constexpr Table kIssued{"issued", false, true, merge_sealed};

Entry sealed(const Keys& keys, std::string_view name, std::string_view json) {
  return {to_base64(seal(keys, name, json))};
}

JsonValue opened(const Keys& keys, std::string_view name, std::string_view value) {
  const std::optional<std::string> plain = unseal(keys, name, from_base64(value).value_or(""));
  Result<JsonValue> json = JsonValue::parse(plain.value_or(""));
  return json ? std::move(*json) : JsonValue();
}

SharedSecret secret_in(const JsonValue& value) {
  return value.is_string() ? std::make_shared<const Secret>(value.text()) : nullptr;
}

void append_tokens(const JsonValue& list, std::vector<Captured>& tokens) {
  for (const JsonValue& token : list.children()) {
    tokens.push_back({token["credential"].text(), token["account"].text(), token["login"].text(),
                      token["field"].text(), secret_in(token["value"])});
    for (const JsonValue& placeholder : token["placeholders"].children())
      tokens.back().placeholders.push_back(placeholder.text());
  }
}

std::string as_json(const std::vector<Captured>& tokens) {
  std::vector<JsonObject> objects;
  for (const Captured& token : tokens) {
    JsonObject& object = objects.emplace_back();
    object.add("credential", token.credential).add("account", token.account).add("login", token.login);
    object.add("field", token.field)
        .add("value", token.value->reveal())
        .add("placeholders", token.placeholders);
  }
  return json_array(objects);
}

// The latest sign-in comes first.
std::vector<Captured> merged(std::vector<Captured> fresh, const std::vector<Captured>& before) {
  // A JWT's placeholder changes with its claims, and another process in the sandbox may hold an earlier one.
  constexpr size_t kMostPlaceholders = 4;
  std::set<std::string> logins = {fresh.front().login};
  for (const Captured& old : before) {
    if (!logins.contains(old.login) && logins.size() == kMostSignIns) continue;
    logins.insert(old.login);
    const auto heir = std::ranges::find_if(
        fresh, [&](const Captured& token) { return token.login == old.login && token.field == old.field; });
    if (heir == fresh.end()) {
      fresh.push_back(old);
      continue;
    }
    for (const std::string& placeholder : old.placeholders) {
      if (placeholder != heir->placeholders.front() && heir->placeholders.size() < kMostPlaceholders)
        heir->placeholders.push_back(placeholder);
    }
  }
  return fresh;
}

}  // namespace

std::optional<Entry> merge_sealed(std::string_view known, std::string_view stored) {
  return stored.empty() ? std::optional(Entry{std::string(known)}) : std::nullopt;
}

std::vector<Captured> read_captured(const Entries& sign_ins, const Keys& keys) {
  std::vector<Captured> tokens;
  for (const auto& [name, value] : sign_ins) append_tokens(opened(keys, name, value), tokens);
  return tokens;
}

Status seal_sign_ins_again(Store& store, const Keys& keys) {
  const Result<Entries> sign_ins = store.list(kSignIns);
  if (!sign_ins) return sign_ins.error();
  for (const auto& [name, value] : *sign_ins) {
    const JsonValue tokens = opened(keys, name, value);
    if (!tokens.is_array()) continue;
    const Result<std::string> found = store.exchange(kSignIns, name, value, sealed(keys, name, tokens.str()));
    if (!found) return found.error();
  }
  return Ok{};
}

net::Task<Status> keep_captured(State& state, std::vector<Captured> tokens) {
  return state.ask([keys = state.keys(), tokens = std::move(tokens)](Store& store) {
    const std::string name = tokens.front().credential + " " + tokens.front().account;
    return store.update(kSignIns, name, [&](const std::string& value) {
      std::vector<Captured> before;
      append_tokens(opened(keys, name, value), before);
      return sealed(keys, name, as_json(merged(tokens, before)));
    });
  });
}

net::Task<Result<Issued>> read_issued(State& state, std::vector<std::string> names) {
  return state.ask([keys = state.keys(), names = std::move(names)](Store& store) -> Result<Issued> {
    JsonValue latest;
    for (const std::string& name : names) {
      const Result<std::string> value = store.get(kIssued, name);
      if (!value) return value.error();
      JsonValue json = opened(keys, name, *value);
      if (json["since"].number() > latest["since"].number()) latest = std::move(json);
    }
    return Issued{secret_in(latest["access_token"]), secret_in(latest["refresh_token"]),
                  from_millis(latest["since"].number()), from_millis(latest["until"].number()),
                  latest["terms"].text()};
  });
}

net::Task<Status> keep_issued(State& state, std::vector<std::string> names, const Issued& issued) {
  JsonObject json;
  json.add_or_null("access_token", issued.access_token ? issued.access_token->reveal() : "");
  json.add("refresh_token", issued.refresh_token->reveal())
      .add("since", to_millis(issued.since))
      .add("until", to_millis(issued.until))
      .add("terms", issued.terms);
  return state.ask([keys = state.keys(), names = std::move(names),
                    text = std::make_shared<const Secret>(json.str())](Store& store) {
    Status kept = Ok{};
    for (const std::string& name : names) {
      if (kept) kept = store.put(kIssued, name, sealed(keys, name, text->reveal()));
    }
    return kept;
  });
}

}  // namespace postern::state
