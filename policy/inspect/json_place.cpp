#include "policy/inspect/json_place.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace postern {
namespace {

// Anthropic's, Google's, OpenAI's, Bedrock's and OpenRouter's. A change here makes every later turn fail.
constexpr auto kSignedStrings =
    std::to_array<std::string_view>({"thinking", "signature", "thoughtSignature", "thought_signature",
                                     "encrypted_content", "encrypted_index"});
constexpr auto kSignedObjects = std::to_array<std::string_view>({"reasoningContent", "reasoning_details"});
// Below these, any key may stand, and means nothing to the provider.
constexpr auto kToolArguments = std::to_array<std::string_view>({"input", "args", "arguments"});
constexpr auto kFileKeys =
    std::to_array<std::string_view>({"data", "file_data", "bytes", "b64_json", "audio", "image", "images"});
// PNG, JPEG, GIF, WebP or WAV, and PDF
constexpr auto kMediaInBase64 =
    std::to_array<std::string_view>({"iVBORw", "/9j/", "\\/9j", "R0lGOD", "UklGR", "JVBERi"});

bool continues_utf8(char byte) {
  return (byte & 0xc0) == 0x80;
}

}  // namespace

JsonPlace::Role JsonPlace::read(char byte) {
  if (mode_ == Mode::kString) return read_string(byte);
  if (mode_ != Mode::kSyntax) return read_start(byte);
  // Logs and INI files start with a bracket too.
  if (is_letter(byte) && !contains("truefalsnE", byte)) {
    mode_ = Mode::kText;
    return read_start(byte);
  }
  read_syntax(byte);
  return Role::kSyntax;
}

JsonPlace::Role JsonPlace::read_start(char byte) {
  if (mode_ == Mode::kUnknown && contains("{[\"", byte)) {
    mode_ = Mode::kSyntax;
    read_syntax(byte);
    return Role::kSyntax;
  }
  // A byte order mark leaves the question open, as white space does.
  if (mode_ == Mode::kUnknown && !contains(" \t\r\n\xef\xbb\xbf", byte)) mode_ = Mode::kText;
  if (text_read_++ < kLongestStart && is_control(byte) && !contains("\t\r\n\x1b", byte))
    mode_ = Mode::kBinary;
  return continues_utf8(byte) ? Role::kRestOfCharacter : Role::kStartOfCharacter;
}

void JsonPlace::read_syntax(char byte) {
  if (byte == '"') {
    mode_ = Mode::kString;
    start_.clear();
  } else if (byte == ':') {
    key_ = start_;
  } else if (byte == '{' || byte == '[') {
    ++depth_;
    if (std::ranges::contains(kSignedObjects, key_)) sealed_depth_ = std::min(sealed_depth_, depth_);
    if (byte == '{' && depth_ > 2 && std::ranges::contains(kToolArguments, key_))
      tool_depth_ = std::min(tool_depth_, depth_);
    if (byte == '{') key_.clear();
  } else if (byte == '}' || byte == ']') {
    if (depth_ == tool_depth_) tool_depth_ = UINT64_MAX;
    if (depth_-- == sealed_depth_) sealed_depth_ = UINT64_MAX;
    key_.clear();
  }
}

JsonPlace::Role JsonPlace::read_string(char byte) {
  Role role = Role::kRestOfCharacter;
  if (std::exchange(is_after_backslash_, false)) {
    digits_left_ = byte == 'u' ? 4 : 0;
  } else if (digits_left_ > 0) {
    --digits_left_;
  } else if (byte == '"') {
    mode_ = Mode::kSyntax;
    return Role::kSyntax;
  } else if (!continues_utf8(byte)) {
    is_after_backslash_ = byte == '\\';
    role = Role::kStartOfCharacter;
  }
  if (start_.size() < kLongestStart) start_ += byte;
  return role;
}

void JsonPlace::skip(std::string_view bytes) {
  while (!bytes.empty()) {
    if (mode_ != Mode::kUnknown && text_read_ >= kLongestStart && mode_ < Mode::kSyntax) return;
    if (mode_ == Mode::kString && start_.size() == kLongestStart && !is_after_backslash_ && digits_left_ == 0)
      bytes.remove_prefix(skip_in_string(bytes));
    if (bytes.empty()) return;
    read(bytes.front());
    bytes.remove_prefix(1);
  }
}

// Stops at the string's end, or else where an escape that the end of `bytes` cuts could start.
size_t JsonPlace::skip_in_string(std::string_view bytes) {
  constexpr size_t kLongestEscape = 6;
  const auto starts_character = [&](size_t at) {
    const size_t other = at == 0 ? kNowhere : bytes.find_last_not_of('\\', at - 1);
    return (at - (other + 1)) % 2 == 0;
  };
  for (size_t quote = bytes.find('"'); quote != kNowhere; quote = bytes.find('"', quote + 1)) {
    if (starts_character(quote)) return quote;
  }
  for (size_t at = bytes.size() - std::min(bytes.size(), kLongestEscape); at < bytes.size(); ++at) {
    if (bytes[at] == '\\' && starts_character(at)) return at;
  }
  return bytes.size();
}

bool JsonPlace::is_signed() const {
  return tool_depth_ == UINT64_MAX &&
         (sealed_depth_ != UINT64_MAX || std::ranges::contains(kSignedStrings, key_));
}

bool JsonPlace::is_binary() const {
  const auto starts = [&](std::string_view prefix) { return start_.starts_with(prefix); };
  const bool starts_as_media =
      std::ranges::any_of(kMediaInBase64, starts) || (starts("data:") && start_.contains(";base64,"));
  return mode_ == Mode::kBinary || (starts_as_media && !start_.contains(' ') && !start_.contains("\\n"));
}

bool JsonPlace::may_be_file() const {
  return tool_depth_ == UINT64_MAX && std::ranges::contains(kFileKeys, key_);
}

}  // namespace postern
