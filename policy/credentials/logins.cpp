#include "policy/credentials/logins.h"

#include "base/encoding.h"

namespace postern {
namespace {

// Servers differ on separators, on escapes in names, and on `name[]` or `name.0` for one of several.
std::optional<std::string> find_pair(std::string_view pairs, const std::vector<std::string>& names,
                                     const std::function<bool(std::string_view)>& is_harmless) {
  const std::string separated = replaced(replaced(pairs, ";", "&"), ",", "&");
  for (const std::string_view pair : split(separated, '&')) {
    const size_t equals = pair.find('=');
    if (equals == kNowhere) continue;
    const std::string name(trim(percent_decode(replaced(pair.substr(0, equals), "+", " "))));
    const std::string value = percent_decode(trim(pair.substr(equals + 1)));
    for (const std::string& known : names) {
      const bool is_named = reads_as(name.substr(0, name.find_first_of("[.", known.size())), known);
      if (is_named && !value.empty() && !is_harmless(value)) return known;
    }
  }
  return std::nullopt;
}

}  // namespace

Logins::Logins(const std::vector<LoginSettings>& settings) {
  for (const LoginSettings& login : settings) {
    for (const Pattern& pattern : login.hosts) hosts_.add(pattern.host, {&pattern, &login});
  }
}

std::vector<const LoginSettings*> Logins::at(const Request& request) const {
  std::vector<const LoginSettings*> found;
  hosts_.visit(request.origin().host.str(), [&](const auto& entry) {
    const std::string& profile = entry.second->profile;
    if ((profile.empty() || profile == request.asker().profile) && entry.first->touches(request))
      found.push_back(entry.second);
  });
  return found;
}

std::vector<std::string_view> Logins::keys_among_subprotocols(const Request& request,
                                                              std::string_view offer) const {
  std::vector<std::string> starts;
  for (const LoginSettings* login : at(request)) starts.append_range(login->subprotocols);
  std::vector<std::string_view> keys;
  for (const std::string_view member : split_list(offer)) {
    size_t key_at = kNowhere;
    for (const std::string& start : starts) {
      if (const size_t found = lowered(member).find(lowered(start)); found != kNowhere)
        key_at = std::min(key_at, found + start.size());
    }
    if (key_at != kNowhere) keys.push_back(member.substr(key_at));
  }
  return keys;
}

std::optional<std::string> Logins::find(const Request& request,
                                        const std::function<bool(std::string_view)>& is_harmless) const {
  for (const LoginSettings* login : at(request)) {
    if (const auto name = find_pair(request.target().query(), login->query, is_harmless))
      return "the query parameter " + *name;
    for (const Field& field : request.fields()) {
      if (!iequals(field.name, "Cookie")) continue;
      if (const auto name = find_pair(field.value, login->cookies, is_harmless)) return "the cookie " + *name;
    }
  }
  return std::nullopt;
}

}  // namespace postern
