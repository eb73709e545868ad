#include "policy/inspect/binary_secrets.h"

#include <bitset>

#include "base/byte_reader.h"
#include "base/text.h"
#include "policy/decode/words.h"

namespace postern {
namespace {

using namespace std::string_view_literals;

constexpr size_t kWindow = 16;
constexpr size_t kMostKept = 8 << 10;

// The length of the X.509 certificate (RFC 5280 §4.1), or of the version and modulus of an RSA key
// (RFC 8017 §A.1.2), that `bytes` starts with.
size_t public_length(std::string_view bytes) {
  if (bytes.starts_with("\x30\x82") && bytes.size() > 8 &&
      bytes.substr(8).starts_with("\xa0\x03\x02\x01\x02"))
    return 4 + ByteReader(bytes).skip(2).big_endian(2);
  return bytes.starts_with("\x02\x01\x00\x02\x82"sv) ? 7 + ByteReader(bytes).skip(5).big_endian(2) : 0;
}

// Object identifiers, names and lengths are in every file of a kind.
bool is_its_own(std::string_view window) {
  constexpr size_t kLeastVariety = 12;
  std::bitset<256> seen;
  for (const char c : window) seen.set(static_cast<uint8_t>(c));
  return seen.count() >= kLeastVariety && !window.contains("\x86\x48") && !window.contains("\x06\x03") &&
         !window.contains("\x06\x05") &&
         std::ranges::count_if(window, [](char c) { return !is_ascii(c); }) >= 3;
}

std::vector<std::string> runs_in(std::string_view bytes, bool (*is_member)(char),
                                 bool (*counts)(std::string_view)) {
  std::vector<std::string> runs;
  for (size_t kept = 0; !bytes.empty() && kept < kMostKept;) {
    const std::string_view run(
        bytes.begin(), public_length(bytes) > 0 ? bytes.begin() : std::ranges::find_if_not(bytes, is_member));
    if (run.size() >= kWindow && counts(run)) kept += runs.emplace_back(run.substr(0, kMostKept)).size();
    const size_t passed = std::max({run.size(), public_length(bytes), size_t{1}});
    bytes.remove_prefix(std::min(passed, bytes.size()));
  }
  return runs;
}

}  // namespace

bool is_binary(std::string_view bytes) {
  return std::ranges::any_of(bytes, [](char c) { return is_control(c) && !contains("\t\n\v\f\r\x1b", c); });
}

std::vector<std::string> secrets_in_binary(std::string_view bytes) {
  constexpr size_t kLongestRawKey = 256;
  constexpr size_t kSample = 2 * kWindow;
  const size_t skipped = bytes.size() > kMostKept ? bytes.size() * kSample / kMostKept - kSample : 0;
  std::vector<std::string> stretches;
  for (size_t at = 0; at + kWindow <= bytes.size();) {
    size_t end = at;
    while (end + kWindow <= bytes.size() && public_length(bytes.substr(end)) == 0 &&
           is_its_own(bytes.substr(end, kWindow)) && (skipped == 0 || end - at <= kWindow))
      ++end;
    if (end > at) stretches.emplace_back(bytes.substr(at, end - 1 + kWindow - at));
    at = end + (end > at ? skipped : std::max<size_t>(1, public_length(bytes.substr(end))));
  }
  std::erase_if(stretches, [](const std::string& stretch) { return stretch.size() < kWindow + kWindow / 2; });
  // A database or a property list holds its keys as text. Without a random stretch, any text may be the
  // secret.
  if (!stretches.empty()) {
    std::ranges::move(runs_in(bytes, decode::is_word_character, decode::is_random),
                      std::back_inserter(stretches));
  } else if (bytes.size() > kLongestRawKey) {
    stretches = runs_in(bytes, [](char c) { return !is_control(c); }, [](std::string_view) { return true; });
  }
  // A raw key may be too short to look like anything.
  if (stretches.empty()) stretches.emplace_back(bytes.substr(0, kMostKept));
  return stretches;
}

}  // namespace postern
