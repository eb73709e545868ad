#include "policy/credentials/keyring.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include <array>

#include "base/encoding.h"
#include "policy/credentials/sigv4.h"
#include "policy/inspect/head_inspector.h"

namespace postern {
namespace {

constexpr auto kUsualHeaders = std::to_array<std::string_view>(
    {"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Private-Token", "X-Auth-Token"});

// What clients put in the password when the token is the user name. Any other could be a login itself.
constexpr auto kFillerPasswords =
    std::to_array<std::string_view>({"", "x", "x-oauth-basic", "api_token", "api"});

// Short enough not to be a key: a scheme such as `Bearer`, or a parameter's name.
bool is_label(std::string_view text) {
  constexpr size_t kLongest = 20;
  return text.size() <= kLongest && is_token(text) && is_letter(text.front());
}

bool names_header(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& other) { return reads_as(name, other); });
}

bool takes_header(const Credential& credential, std::string_view name) {
  return reads_as_any(name, kUsualHeaders) || names_header(credential.settings.headers, name);
}

bool is_safe_for(const Pattern& pattern, const Request& request) {
  return pattern.scheme.value_or(Scheme::kHttps) == request.origin().scheme && pattern.holds_for(request);
}

bool is_for_asker(const Credential& credential, const Request& request) {
  const Agent& asker = request.asker();
  return credential.settings.is_for(asker) && (!credential.captured || credential.captured->serves(asker));
}

// Scheme and path are left out on purpose: another door of the same server takes the same keys.
bool binds(const Pattern& pattern, const Origin& origin) {
  const bool is_usual_port =
      origin.port == default_port(Scheme::kHttps) || origin.port == default_port(Scheme::kHttp);
  return pattern.host.matches(origin.host) && (pattern.port ? pattern.port == origin.port : is_usual_port);
}

std::string advice_for(const Credential* bound) {
  if (bound == nullptr) return "Ask the user to give Postern a credential for it";
  if (bound->settings.signs()) return "Sign with the key in $AWS_ACCESS_KEY_ID";
  if (bound->variables().empty()) return "Sign in from inside the sandbox";
  return fmt::format("Use the placeholder in ${} in an auth header", bound->settings.agents_variable());
}

Refusal out_of_scope(const Credential& credential, const Request& request) {
  if (!is_for_asker(credential, request)) {
    return {Reason::kCredentialScope,
            fmt::format("The credential {} is not this agent's.", credential.settings.name),
            "Send the request without it, or have it added to the `credentials` of this agent's profile."};
  }
  const auto hosts = std::views::transform(credential.settings.hosts, &Pattern::text);
  const std::string& name = credential.settings.name;
  return {Reason::kCredentialScope,
          fmt::format("The credential {} may be used only at {}{}.", name, fmt::join(hosts, ", "),
                      request.origin().scheme == Scheme::kHttp
                          ? ", and over plain HTTP only where that says http://"
                          : ""),
          fmt::format("Send the request without it, or have this place added to credentials.{}.hosts in the "
                      "policy. If a preset brings the credential, list its other hosts there too.",
                      name)};
}

Refusal foreign(const Credential* bound, std::string_view where) {
  return {Reason::kForeignCredential,
          fmt::format("This host takes only the credentials that Postern holds, and {} has something else.",
                      where),
          fmt::format("{}, or have `foreign: allow` added to a rule for this host.", advice_for(bound))};
}

}  // namespace

Keyring::Keyring(std::vector<Credential> credentials, const std::vector<LoginSettings>& logins)
    : credentials_(std::move(credentials)), logins_(logins) {
  for (const Credential& credential : credentials_) {
    for (const std::string& placeholder : credential.placeholders) {
      owners_.emplace(placeholder, &credential);
      owner_by_literal_.push_back(&credential);
    }
    for (const Pattern& pattern : credential.settings.hosts)
      hosts_.add(pattern.host, {&pattern, &credential});
    for (const Pattern& pattern : credential.settings.hosts) {
      if (credential.settings.places.any()) with_places_.add(pattern.host, &credential);
    }
    has_signers_ = has_signers_ || credential.settings.signs();
    if (const std::optional<CaptureSettings>& capture = credential.settings.capture) {
      for (const Pattern& url : capture->urls) with_places_.add(url.host, &credential);
    }
    for (const std::string& name : credential.settings.headers) {
      if (!is_auth_header(name)) extra_headers_.push_back(name);
    }
  }
  literals_ = Literals(placeholders(), Literals::Case::kExact);
}

std::vector<std::string> Keyring::placeholders() const {
  std::vector<std::string> all;
  for (const Credential& credential : credentials_)
    std::ranges::copy(credential.placeholders, std::back_inserter(all));
  return all;
}

bool Keyring::is_auth_header(std::string_view name) const {
  return reads_as_any(name, kUsualHeaders) || names_header(extra_headers_, name);
}

bool Keyring::is_in_scope(const Credential& credential, const Request& request) {
  return is_for_asker(credential, request) &&
         std::ranges::any_of(credential.settings.hosts,
                             [&](const Pattern& pattern) { return is_safe_for(pattern, request); });
}

bool Keyring::signs_in_at(const Origin& origin) const {
  bool found = false;
  with_places_.visit(origin.host.str(), [&](const Credential* credential) {
    const auto is_here = [&](const Pattern& url) { return url.host.matches(origin.host); };
    found = found || (credential->settings.capture &&
                      std::ranges::any_of(credential->settings.capture->urls, is_here));
  });
  return found;
}

bool Keyring::captures_for(const Origin& origin) const {
  return std::ranges::any_of(bound_at(origin), [](const Credential* credential) {
    return credential->settings.capture.has_value();
  });
}

OrRefusal<Swap> Keyring::judge(const Request& request, bool allows_foreign) const {
  Swap swap;
  for (const Field& field : request.fields()) {
    Verdict judged = Ok{};
    if (!field.value.empty() && is_auth_header(field.name)) {
      judged = judge_field(request, field, allows_foreign, swap);
    } else if (reads_as(field.name, "Sec-WebSocket-Protocol")) {
      judged = judge_subprotocols(request, field, allows_foreign, swap);
    }
    if (!judged) return judged.error();
  }
  if (const Verdict own = judge_logins(request, allows_foreign); !own) return own.error();
  find_places(request, allows_foreign, swap);
  return swap;
}

Verdict Keyring::judge_field(const Request& request, const Field& field, bool allows_foreign,
                             Swap& swap) const {
  const auto takes_it = [&](const Credential* credential) {
    return credential == nullptr || takes_header(*credential, field.name);
  };
  const std::optional<std::string> login = basic_login(field.value);
  const Credentials mentioned = mentioned_in(login ? field.value + *login : field.value);
  for (const Credential* credential : mentioned) {
    if (takes_it(credential) && !is_in_scope(*credential, request)) return out_of_scope(*credential, request);
  }
  for (const Credential* credential : mentioned) {
    if (credential->settings.signs()) return judge_signature(request, *credential, field, swap);
  }

  // A placeholder is also taken as the whole of a Basic value, for a secret that is stored encoded.
  std::optional<Swap::Rewrite> rewrite = read_token(field);
  if (!rewrite && login) rewrite = read_login(*login);
  if (!rewrite || !std::ranges::all_of(rewrite->pieces, takes_it, &Swap::Piece::credential))
    return allows_foreign ? Ok{} : judge_foreign(request, field);
  rewrite->field = field;
  for (const Swap::Piece& piece : rewrite->pieces) swap.note(piece.credential);
  swap.rewrites_.push_back(std::move(*rewrite));
  return Ok{};
}

Verdict Keyring::judge_subprotocols(const Request& request, const Field& field, bool allows_foreign,
                                    Swap& swap) const {
  Swap::Rewrite rewrite{.field = field};
  size_t copied = 0;
  for (const std::string_view key : logins_.keys_among_subprotocols(request, field.value)) {
    const Credential* credential = owner_of(key);
    if (credential == nullptr && allows_foreign) continue;
    if (credential == nullptr || credential->settings.signs())
      return foreign(nullptr, "a WebSocket subprotocol");
    if (!is_in_scope(*credential, request)) return out_of_scope(*credential, request);
    const size_t begin = key.data() - field.value.data();
    rewrite.pieces.push_back({field.value.substr(copied, begin - copied), credential});
    swap.note(credential);
    copied = begin + key.size();
  }
  if (copied == 0) return Ok{};
  rewrite.pieces.push_back({field.value.substr(copied)});
  swap.rewrites_.push_back(std::move(rewrite));
  return Ok{};
}

Verdict Keyring::judge_signature(const Request& request, const Credential& key, const Field& field,
                                 Swap& swap) const {
  const std::optional<AwsAuthorization> asked = AwsAuthorization::parse(field.value);
  if (!asked || owner_of(asked->key_id) != &key || find_field(request.fields(), "Authorization") != &field)
    return unsignable("its signature is not one of Version 4, with HMAC, in one Authorization header");
  swap.note(swap.signer_ = &key);
  return check_signable(request);
}

void Keyring::find_places(const Request& request, bool allows_foreign, Swap& swap) const {
  const auto add = [](Credentials& list, const Credential* credential) {
    if (!std::ranges::contains(list, credential)) list.push_back(credential);
  };
  bool looks_at_target = false;
  with_places_.visit(request.origin().host.str(), [&](const Credential* credential) {
    const auto& [query, path, body, websocket] = credential->settings.places;
    const std::optional<CaptureSettings>& capture = credential->settings.capture;
    // What is issued to a login that Postern holds is never the agent's own.
    const bool is_agents_own = capture && capture->is_preset && allows_foreign && swap.in_head_.empty();
    for (const Pattern& url :
         capture && !is_agents_own ? std::span(capture->urls) : std::span<const Pattern>()) {
      if (!credential->captured && url.touches(request)) swap.capturer_ = credential;
      if (credential->captured && is_for_asker(*credential, request) && is_safe_for(url, request))
        add(swap.in_body_, credential);
    }
    if (!is_in_scope(*credential, request)) return;
    if (body) add(swap.in_body_, credential);
    if (websocket) add(swap.in_messages_, credential);
    looks_at_target = looks_at_target || query || path;
  });
  if (looks_at_target) find_in_target(request, swap);
}

void Keyring::find_in_target(const Request& request, Swap& swap) const {
  constexpr size_t kMostSwaps = 16;
  const std::string& target = request.target().str();
  // The client may have escaped some of a placeholder's characters.
  std::string decoded;
  std::vector<size_t> places;
  for (size_t at = 0; at < target.size();) {
    const std::optional<char> escaped = leading_percent_escape(std::string_view(target).substr(at));
    places.push_back(at);
    decoded += escaped.value_or(target[at]);
    at += escaped ? 3 : 1;
  }
  places.push_back(target.size());

  std::vector<Literals::Hit> hits = literals_.find(decoded);
  std::ranges::sort(hits, {},
                    [](const Literals::Hit& hit) { return std::pair(hit.begin, SIZE_MAX - hit.end); });
  size_t copied = 0;
  for (const Literals::Hit& hit : hits) {
    const Credential* credential = owner_by_literal_[hit.literal];
    const size_t begin = places[hit.begin];
    const bool is_wanted = begin < request.target().path().size() ? credential->settings.places.path
                                                                  : credential->settings.places.query;
    if (begin < copied || !is_wanted || !is_in_scope(*credential, request) ||
        swap.target_.size() == kMostSwaps)
      continue;
    swap.target_.push_back({target.substr(copied, begin - copied), credential});
    swap.note(credential);
    copied = places[hit.end];
  }
  if (copied > 0) swap.target_.push_back({target.substr(copied)});
}

// For the query parameters and cookies that log in.
Verdict Keyring::judge_logins(const Request& request, bool allows_foreign) const {
  const auto is_placeholder = [&](std::string_view value) { return owner_of(value) != nullptr; };
  std::optional<std::string> where = allows_foreign ? std::nullopt : logins_.find(request, is_placeholder);
  if (const std::optional<std::string> presigner =
          has_signers_ ? presigner_of(request.target()) : std::nullopt) {
    const auto signs = [](const Credential* credential) { return credential->settings.signs(); };
    const bool is_signed_here = std::ranges::any_of(bound_at(request.origin()), signs);
    if (is_signed_here && is_placeholder(*presigner)) return unsignable("its URL is presigned");
    if (is_signed_here && !allows_foreign) where = "the presigned URL";
  }
  if (!where) return Ok{};
  const Credentials bound = bound_for(request);
  return foreign(bound.empty() ? nullptr : bound.front(), *where);
}

// For an auth header that holds no placeholder.
Verdict Keyring::judge_foreign(const Request& request, const Field& field) const {
  const std::string where = fmt::format("the {} header", field.name);
  for (const Credential* credential : bound_for(request)) {
    if (takes_header(*credential, field.name)) return foreign(credential, where);
  }
  if (reads_as_any(field.name, kUsualHeaders) && (logins_.cover(request) || is_bound(request.origin())))
    return foreign(nullptr, where);
  return Ok{};
}

Credentials Keyring::bound_at(const Origin& origin) const {
  Credentials bound;
  hosts_.visit(origin.host.str(), [&](const auto& entry) {
    if (binds(*entry.first, origin)) bound.push_back(entry.second);
  });
  return bound;
}

// What is reserved for others is none of this agent's business.
Credentials Keyring::bound_for(const Request& request) const {
  Credentials bound = bound_at(request.origin());
  std::erase_if(bound, [&](const Credential* credential) {
    return credential->settings.is_reserved && !credential->settings.is_for(request.asker());
  });
  return bound;
}

bool Keyring::is_bound(const Origin& origin) const {
  bool found = false;
  hosts_.visit(origin.host.str(), [&](const auto& entry) { found = found || binds(*entry.first, origin); });
  return found;
}

const Credential* Keyring::owner_of(std::string_view placeholder) const {
  const auto found = owners_.find(placeholder);
  return found == owners_.end() ? nullptr : found->second;
}

// [SCHEME ][NAME=]PLACEHOLDER, the last perhaps in quotes. Nothing else may ride along.
std::optional<Swap::Rewrite> Keyring::read_token(const Field& field) const {
  std::string_view token = field.value;
  if (const size_t space = token.find_first_of(" \t");
      space != kNowhere && is_label(token.substr(0, space))) {
    token = trim(token.substr(space));
  }
  if (const size_t equals = token.find('=');
      owner_of(token) == nullptr && equals != kNowhere && is_label(token.substr(0, equals))) {
    token.remove_prefix(equals + 1);
  }
  if (token.size() > 2 && token.starts_with('"') && token.ends_with('"'))
    token = token.substr(1, token.size() - 2);
  const Credential* credential = owner_of(token);
  if (credential == nullptr) return std::nullopt;
  const size_t begin = token.data() - field.value.data();
  return Swap::Rewrite{
      .pieces = {{field.value.substr(0, begin), credential}, {field.value.substr(begin + token.size())}}};
}

// USER:PLACEHOLDER, PLACEHOLDER:FILLER, a placeholder on each side, or one for the whole.
std::optional<Swap::Rewrite> Keyring::read_login(std::string_view login) const {
  if (const Credential* whole = owner_of(login))
    return Swap::Rewrite{.is_basic = true, .pieces = {{"", whole}}};
  const size_t colon = login.find(':');
  if (colon == kNowhere) return std::nullopt;
  const std::string_view user = login.substr(0, colon);
  const std::string_view password = login.substr(colon + 1);
  const Credential* as_user = owner_of(user);
  const Credential* as_password = owner_of(password);
  if (as_password == nullptr &&
      (as_user == nullptr || !is_any_of_ignoring_case(password, kFillerPasswords))) {
    return std::nullopt;
  }
  return Swap::Rewrite{.is_basic = true,
                       .pieces = {{std::string(as_user != nullptr ? "" : user), as_user},
                                  {":" + std::string(as_password != nullptr ? "" : password), as_password}}};
}

Credentials Keyring::mentioned_in(std::string_view text) const {
  std::vector<Literals::Hit> hits = literals_.find(text);
  Credentials mentioned;
  size_t covered_from = text.size();
  // Backwards, so that a placeholder which is the start of another is not taken for itself.
  std::ranges::reverse(hits);
  for (const Literals::Hit& hit : hits) {
    if (hit.begin >= covered_from) continue;
    covered_from = hit.begin;
    mentioned.push_back(owner_by_literal_[hit.literal]);
  }
  return mentioned;
}

}  // namespace postern
