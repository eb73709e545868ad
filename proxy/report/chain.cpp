#include "proxy/report/chain.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr std::string_view kBeforeDigest = R"(,"chain":")";
constexpr std::string_view kAfterDigest = R"("})";
constexpr std::string_view kBeforeSignature = R"(,"signature":")";
constexpr size_t kDigestSize = 64;
constexpr size_t kSignatureSize = 86;

}  // namespace

std::optional<SealedLine> SealedLine::read(std::string_view line) {
  constexpr size_t kEnding = kBeforeDigest.size() + kDigestSize + kAfterDigest.size();
  constexpr size_t kSigned = kBeforeSignature.size() + kSignatureSize + 1;
  if (line.size() < kEnding || !line.ends_with(kAfterDigest)) return std::nullopt;
  const std::string_view ending = line.substr(line.size() - kEnding);
  if (!ending.starts_with(kBeforeDigest)) return std::nullopt;
  SealedLine sealed{line.substr(0, line.size() - kEnding), ending.substr(kBeforeDigest.size(), kDigestSize)};
  const size_t at = sealed.content.size() - std::min(sealed.content.size(), kSigned);
  if (sealed.content.substr(at).starts_with(kBeforeSignature) && sealed.content.ends_with('"')) {
    sealed.signed_part = sealed.content.substr(0, at);
    sealed.signature = sealed.content.substr(at + kBeforeSignature.size(), kSignatureSize);
  }
  return sealed;
}

std::string_view field_of(std::string_view line, std::string_view key) {
  for (size_t at = line.find(key); at != kNowhere; at = line.find(key, at + 1)) {
    const size_t begin = at + key.size() + 3;
    if (at < 2 || line[at - 1] != '"' || !contains("{,", line[at - 2]) ||
        line.substr(at + key.size(), 3) != R"(":")")
      continue;
    size_t end = begin;
    while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
    return line.substr(begin, end - begin);
  }
  return "";
}

std::string link_of(Hmac& hmac, std::string_view previous, std::string_view torn, std::string_view content) {
  return to_hex(hmac.of({previous, "\n", torn, content}));
}

Chain::Chain(const Keys& keys, std::string_view replica)
    : hmac_(keys.first("audit")),
      key_(keys.first(AuditKey::kPurpose)),
      replica_field_(R"(,"replica":)" + json_quoted(replica)) {}

std::string_view Chain::resume(std::string_view tail) {
  previous_.clear();
  torn_.clear();
  since_checkpoint_.finish();
  if (tail.empty()) return "";
  const bool is_ended = tail.ends_with('\n');
  for (const std::string_view line : split(tail.substr(0, tail.size() - (is_ended ? 1 : 0)), '\n')) {
    if (const std::optional<SealedLine> sealed = SealedLine::read(line)) {
      previous_ = sealed->digest;
      torn_.clear();
    } else {
      torn_.append(line).push_back('\n');
    }
  }
  return is_ended ? "" : "\n";
}

void Chain::restart(const Keys& keys) {
  hmac_ = Hmac(keys.first("audit"));
  key_ = AuditKey(keys.first(AuditKey::kPurpose));
  since_checkpoint_.finish();
}

void Chain::append(std::string_view object, bool is_checkpoint, std::string& out) {
  const size_t begin = out.size();
  const auto line = [&] { return std::string_view(out).substr(begin); };
  out.append(object.substr(0, object.size() - 1)).append(replica_field_);
  if (is_checkpoint) {
    since_checkpoint_.add(line());
    out.append(kBeforeSignature).append(key_.sign(since_checkpoint_.finish())).push_back('"');
  }
  previous_ = link_of(hmac_, previous_, torn_, line());
  torn_.clear();
  out.append(kBeforeDigest).append(previous_).append(kAfterDigest).push_back('\n');
  since_checkpoint_.add(line());
}

}  // namespace postern
