#include "policy/inspect/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace postern {
namespace {

std::string place_in_words(std::string_view where) {
  const size_t colon = where.find(": ");
  return colon == std::string_view::npos
             ? std::string(where)
             : fmt::format("{} ({})", where.substr(0, colon), where.substr(colon + 2));
}

std::string secret_in_words(const Match& match, std::string_view where) {
  return fmt::format("{} in the {}{}{}", match.detector, place_in_words(where),
                     match.encoding.empty() ? "" : ", under ", match.encoding);
}

}  // namespace

void Findings::note(const Match& match, std::string_view where) {
  if (match.kind == Match::Kind::kFragment) {
    auto known = std::ranges::find(fragments_, match.fingerprint, &Fragments::fingerprint);
    if (known == fragments_.end())
      known = fragments_.insert(known, {match.detector, match.fingerprint, std::string(where)});
    for (size_t at = 0; at < match.fragment_size; ++at) known->places.insert(match.fragment_at + at);
    return;
  }
  // What is stored plain in an archive is seen again, without its file's name, in the archive's own bytes.
  const auto tells_as_much = [&](const Finding& known) {
    return known.fingerprint == match.fingerprint && known.detector == match.detector &&
           known.obstacle == match.obstacle && known.where.starts_with(where) &&
           (known.where.size() == where.size() || known.where[where.size()] == ':' ||
            known.where[where.size()] == ' ');
  };
  if (std::ranges::any_of(kept_, tells_as_much)) return;
  if (kept_.size() == most_kept_) {
    // A guess yields to any other finding. Opaque content yields to the first secret.
    auto evicted = std::ranges::find(kept_, Match::Kind::kGuess, &Finding::kind);
    if (evicted == kept_.end() && match.kind == Match::Kind::kSecret && !has_secret()) --evicted;
    if (match.kind == Match::Kind::kGuess || evicted == kept_.end()) return;
    kept_.erase(evicted);
  }
  kept_.push_back({match.detector, std::string(where), match.encoding.empty() ? "plain" : match.encoding,
                   match.fingerprint, match.kind, match.obstacle,
                   match.is_in_container ? std::nullopt : std::optional(match.begin)});
}

Refusal Findings::refuse(const std::vector<Placed>& matches) {
  std::string list;
  std::vector<std::string_view> fingerprints;
  for (const auto& [match, where] : matches) {
    ++most_kept_;
    note(match, where);
    if (match.kind == Match::Kind::kOpaque) {
      list += fmt::format("  the {} cannot be inspected: {}\n", place_in_words(where), match.obstacle);
    } else {
      list += fmt::format("  {}: {}\n", secret_in_words(match, where), match.fingerprint);
      fingerprints.emplace_back(match.fingerprint);
    }
  }
  const auto& [first, where] = matches.front();
  Refusal refusal = uninspectable(place_in_words(where), first.obstacle);
  if (first.kind != Match::Kind::kOpaque) {
    const size_t count = fingerprints.size();
    refusal = {
        Reason::kSecretDetected,
        count == 1 ? fmt::format("The request holds a secret: {}.", secret_in_words(first, where))
                   : fmt::format("The request holds {} secrets: {}, and more.", count,
                                 secret_in_words(first, where)),
        fmt::format("Send the request without {0}. To log in with a key, have it bound to this host under "
                    "`credentials` in the policy, and put its placeholder in the auth header. If {1} no "
                    "secret, the user can add to the policy: `inspect: {{ignore: [{2}]}}`",
                    count == 1 ? "it" : "them", count == 1 ? "it is" : "they are",
                    fmt::join(fingerprints, ", "))};
  }
  if (matches.size() > 1) refusal.hint = "These stop it:\n" + list + refusal.hint;
  return refusal;
}

Refusal uninspectable(std::string_view where, std::string_view cause) {
  return {Reason::kUninspectable, fmt::format("The {} cannot be inspected: {}.", where, cause),
          "Send the content plain, or with gzip, zstd or brotli. The user can let such content pass with "
          "`inspect.on_opaque: warn`."};
}

}  // namespace postern
