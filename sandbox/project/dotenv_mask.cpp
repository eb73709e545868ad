#include "sandbox/project/dotenv_mask.h"

#include <map>

#include "policy/config/dotenv.h"
#include "policy/config/proxy_url.h"
#include "policy/credentials/placeholders.h"

namespace postern::sandbox {
namespace {

// Of two that overlap, the first holds.
class Edits {
 public:
  explicit Edits(const std::string& text) : text_(text), rest_(text) {}

  std::string part(size_t begin, size_t end) const { return text_.substr(begin, end - begin); }
  // The text with blanks where there are edits.
  const std::string& rest() const { return rest_; }

  void add(size_t begin, size_t end, std::string shown) {
    const auto next = edits_.lower_bound(end);
    if (begin == end || (next != edits_.begin() && std::prev(next)->second.end > begin)) return;
    edits_[begin] = {end, std::move(shown)};
    rest_.replace(begin, end - begin, end - begin, ' ');
  }

  std::string result(bool may_grow) const {
    std::string text;
    size_t copied = 0;
    for (const auto& [begin, edit] : edits_) {
      text.append(text_, copied, begin - copied)
          .append(edit.shown, 0, may_grow ? kNowhere : edit.end - begin);
      copied = edit.end;
    }
    return text.append(text_, copied);
  }

 private:
  struct Edit {
    size_t end;
    std::string shown;
  };

  const std::string& text_;
  std::string rest_;
  std::map<size_t, Edit> edits_;
};

// The credential whose placeholder is to work in this variable.
const Credential* owner_of(const DotenvEntry& entry, const Dotenv& file, const Policy& policy) {
  const std::vector<Credential>& credentials = policy.keyring().credentials();
  const auto secret = std::ranges::lower_bound(file.secrets, entry.begin, {}, &DotenvSecret::begin);
  const bool has_secret = secret != file.secrets.end() && secret->begin < entry.end;
  const auto owner = std::ranges::find_if(credentials, [&](const Credential& credential) {
    const Source& source = credential.settings.from;
    if (credential.captured || credential.placeholders.empty()) return false;
    return (credential.held.value && trim(entry.value) == credential.held.value->reveal()) ||
           (source.path == file.path && source.variable == entry.name) ||
           (credential.settings.name == entry.name && has_secret);
  });
  return owner != credentials.end() ? &*owner : nullptr;
}

bool is_parent_proxy(std::string_view value, const Policy& policy) {
  const Result<ProxyUrl> url = policy.parent() && policy.parent()->basic ? ProxyUrl::parse(value) : Error{};
  return url && url->password == policy.parent()->password->reveal();
}

// The placeholder, if a credential is all that there is to the text.
std::optional<std::string> as_credential(const std::string& written, const Policy& policy) {
  constexpr size_t kLongestLabel = 7;
  MaskedText masked = with_placeholders(written, policy.keyring().credentials());
  const bool is_all =
      !masked.replacements.empty() && written.size() <= masked.replacements[0].real.size() + kLongestLabel;
  return is_all ? std::optional(std::move(masked.text)) : std::nullopt;
}

}  // namespace

std::string masked_dotenv(const Dotenv& file, const DotenvRules& rules, const Policy& policy,
                          size_t longest) {
  Edits edits(file.text);
  for (const DotenvEntry& entry : parse_dotenv_and_its_comments(file.text)) {
    if (const Credential* owner = owner_of(entry, file, policy)) {
      edits.add(entry.begin, entry.end, owner->placeholders.front());
    } else if (is_parent_proxy(entry.value, policy)) {
      edits.add(entry.begin, entry.end, without_logins(edits.part(entry.begin, entry.end)));
    }
  }
  std::vector<std::string_view> shown;
  for (const DotenvSecret& secret : file.secrets) {
    const std::string written = edits.part(secret.begin, secret.end);
    const bool is_shown = rules.is_public(secret) || rules.is_revealed(secret);
    if (is_shown) shown.emplace_back(secret.value);
    edits.add(secret.begin, secret.end,
              as_credential(written, policy).value_or(is_shown ? written : rules.stand_in(secret)));
  }
  // A protected value or a token may also stand where no secret would be looked for.
  for (const Match& match : policy.detector().scan(edits.rest(), {}).matches) {
    const std::string written = edits.part(match.begin + match.label, match.end);
    if (match.kind != Match::Kind::kSecret ||
        std::ranges::any_of(shown, [&](std::string_view value) { return value.contains(written); }))
      continue;
    edits.add(match.begin + match.label, match.end,
              as_credential(written, policy).value_or(std::string(written.size(), '*')));
  }
  const auto result = [&](bool may_grow) {
    return with_placeholders(edits.result(may_grow), policy.keyring().credentials()).text;
  };
  std::string text = result(true);
  return text.size() <= longest ? text : result(false);
}

}  // namespace postern::sandbox
