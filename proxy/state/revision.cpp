#include "proxy/state/revision.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"

namespace postern::state {
namespace {

constexpr size_t kRevisionDigits = 16;

}  // namespace

std::string revision_line(std::string_view key) {
  return to_hex(random_bytes(kRevisionDigits / 2)) + " " + percent_encode(key) + "\n";
}

std::optional<std::set<std::string>> keys_changed(std::string_view revision, std::string_view known) {
  if (known.empty()) return std::nullopt;
  std::set<std::string> keys;
  while (!revision.starts_with(known.substr(0, kRevisionDigits))) {
    const size_t end = revision.find('\n');
    if (end == kNowhere || end <= kRevisionDigits) return std::nullopt;
    keys.insert(percent_decode(revision.substr(0, end).substr(kRevisionDigits + 1)));
    revision.remove_prefix(end + 1);
  }
  return keys;
}

}  // namespace postern::state
