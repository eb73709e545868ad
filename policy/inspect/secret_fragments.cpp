#include "policy/inspect/secret_fragments.h"

#include "base/json.h"
#include "base/text.h"
#include "policy/decode/radix.h"
#include "policy/inspect/binary_secrets.h"
#include "policy/inspect/heuristics.h"

namespace postern {
namespace {

// Escapes and UTF-16 are decoded to one byte for each character up to U+00FF.
std::string narrowed(std::string_view text) {
  std::string narrow;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool fits = (text[at] & 0xfe) == 0xc2 && at + 1 < text.size();
    narrow += fits ? static_cast<char>(text[at] << 6 | (text[at + 1] & 0x3f)) : text[at];
    at += fits ? 1 : 0;
  }
  return narrow;
}

// Source code is full of 0123456789abcdef and rows of one character.
bool merely_counts(std::string_view text) {
  constexpr size_t kMostJumps = 3;
  size_t jumps = 0;
  for (size_t at = 1; at < text.size(); ++at) jumps += std::abs(text[at] - text[at - 1]) > 1 ? 1 : 0;
  return jumps <= kMostJumps;
}

// Of random letters and digits, a sixth are small letters that follow another, and a fifth of the letters
// vowels.
bool is_made_of_words(std::string_view secret) {
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  size_t pairs = 0;
  for (size_t at = 1; at < secret.size(); ++at)
    pairs += is_small(secret[at - 1]) && is_small(secret[at]) ? 1 : 0;
  const auto vowels = std::ranges::count_if(secret, [](char c) { return contains("aeiouy", to_lower(c)); });
  return secret != lowered(secret) && pairs * 5 > secret.size() * 2 &&
         vowels * 10 > std::ranges::count_if(secret, is_letter) * 3;
}

// Eight characters of `database-password-prod` are an ordinary word.
bool looks_generated(std::string_view secret) {
  const auto is_separator = [](char c) { return !is_alnum(c); };
  constexpr size_t kFewestPerSeparator = 8;
  if (is_made_of_words(secret)) return false;
  return looks_random(secret) ||
         (!std::ranges::all_of(secret, is_digit) && std::ranges::any_of(secret, is_digit) &&
          secret != lowered(secret) &&
          std::ranges::count_if(secret, is_separator) * kFewestPerSeparator < secret.size());
}

// The same goes for what a random value has in front of it or behind, as in `production_…`.
bool is_wordlike(std::string_view fragment) {
  return fragment.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-./:@ ") == kNowhere &&
         std::ranges::count_if(fragment, [](char c) { return contains("aeiou", c); }) * 4 >=
             std::ssize(fragment);
}

}  // namespace

SecretFragments::SecretFragments(const std::vector<std::string_view>& secrets) {
  for (size_t index = 0; index < secrets.size(); ++index) {
    const std::string_view secret = secrets[index];
    if (secret.size() > kLength && is_binary(secret)) {
      add(secret, index, "");
      // Where a run starts amid other letters, only text is looked for at its other shifts.
      for (const std::string& core : decode::radix_cores(secret, decode::kBase64Alphabet))
        add(core, index, "base64", 2 * kLength);
      continue;
    }
    const std::string reversed(secret.rbegin(), secret.rend());
    if (secret.size() > kLength && looks_generated(secret)) {
      add(secret, index, "", kLength, true);
      add(reversed, index, "reversed", kLength, true);
    }
    add_escaped(secret, index, "");
    add_escaped(narrowed(secret), index, "");
    if (secret.size() < kAnchor) continue;
    add_escaped(reversed, index, "reversed");
    // Such a value can make a run that is too short, or too unlike text, to be noticed as one.
    const auto is_usual = [](char c) { return is_ascii(c) && !contains("?>~", c); };
    if (secret.size() >= kLength && std::ranges::all_of(secret, is_usual)) continue;
    for (const auto& [alphabet, name] : {std::pair{decode::kBase64Alphabet, "base64"},
                                         {decode::kUrlSafeAlphabet, "base64"},
                                         {decode::kBase32Alphabet, "base32"},
                                         {decode::kHexAlphabet, "hex"}}) {
      for (const std::string& core : decode::radix_cores(secret, alphabet))
        add(core, index, name, core.size() * kLength / secret.size());
    }
  }
  std::vector<std::string> pieces;
  for (const Spelling& spelling : spellings_) {
    for (size_t at = 0; at + spelling.shortest <= spelling.text.size(); ++at)
      pieces.push_back(spelling.text.substr(at, spelling.enough));
  }
  prefix_set_ = PrefixSet(std::move(pieces));
}

// Short JSON escapes such as \" are too common to be decoded.
void SecretFragments::add_escaped(std::string_view text, size_t secret, std::string_view encoding) {
  for (const std::string& spelling :
       {std::string(text), json_escaped(text), json_escaped(json_escaped(text)), replaced(text, " ", "+")})
    add(spelling, secret, encoding);
}

void SecretFragments::add(std::string_view text, size_t secret, std::string_view encoding, size_t enough,
                          bool adds_up) {
  Spelling spelling{lowered(text), secret, encoding, std::min(enough, text.size())};
  spelling.shortest = adds_up ? kFragment : spelling.enough;
  for (auto known = spellings_.rbegin(); known != spellings_.rend() && known->secret == secret; ++known) {
    if (known->text == spelling.text) return;
  }
  const size_t last_piece = text.size() - spelling.shortest;
  const size_t stride = std::max(spelling.shortest, spelling.anchor_size()) - spelling.anchor_size() + 1;
  for (size_t offset = stride - 1; offset < last_piece + stride; offset += stride) {
    // Padding would be found at every byte of a disk image.
    if (text.substr(offset, spelling.anchor_size()).find_first_not_of('\0') != kNowhere)
      anchors_.push_back({spellings_.size(), offset});
  }
  spellings_.push_back(std::move(spelling));
}

std::vector<std::string> SecretFragments::anchors() const {
  std::vector<std::string> texts;
  texts.reserve(anchors_.size());
  for (const Anchor& anchor : anchors_)
    texts.push_back(
        spellings_[anchor.spelling].text.substr(anchor.offset, spellings_[anchor.spelling].anchor_size()));
  return texts;
}

SecretFragments::Piece SecretFragments::stretch(std::string_view text, const Literals::Hit& hit) const {
  const Anchor& anchor = anchors_[hit.literal];
  const Spelling& spelling = spellings_[anchor.spelling];
  const auto offset_of = [&](size_t at) { return at + anchor.offset - hit.begin; };
  const auto agrees = [&](size_t at) {
    return at < text.size() && offset_of(at) < spelling.text.size() &&
           to_lower(text[at]) == spelling.text[offset_of(at)];
  };
  size_t begin = hit.begin;
  size_t end = hit.end;
  while (agrees(begin - 1)) --begin;
  while (agrees(end)) ++end;
  const std::string_view found = text.substr(begin, end - begin);
  const bool is_enough =
      found.size() == spelling.text.size() || (found.size() >= spelling.enough && !merely_counts(found));
  std::optional<size_t> fragment_at;
  if (!is_enough && spelling.shortest < spelling.enough && found.size() >= kFragment &&
      !merely_counts(found) && !is_wordlike(found))
    fragment_at = spelling.encoding.empty() ? offset_of(begin) : spelling.text.size() - offset_of(end);
  return {spelling.secret,
          spelling.encoding,
          begin,
          end,
          end == text.size() && offset_of(end) < spelling.text.size(),
          is_enough,
          fragment_at};
}

size_t SecretFragments::unfinished(std::string_view text) const {
  return prefix_set_.unfinished(
      lowered(text.substr(text.size() - std::min(text.size(), prefix_set_.longest()))));
}

}  // namespace postern
