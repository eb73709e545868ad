#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace postern {

// Cuts one JSON object or array (RFC 8259) into tokens as its bytes come, in bounded memory.
//
// Boost's parser would not do for a model's requests: it tells no offsets, unescapes every string whether
// or not it is wanted, and refuses the half of a surrogate pair that JavaScript leaves where it cuts a text.
class JsonScanner {
 public:
  static constexpr size_t kDeepest = 1000;
  static constexpr size_t kLongestKept = 16 << 10;

  enum class Token : uint8_t { kHungry, kInvalid, kObject, kArray, kClose, kKey, kString, kLiteral };

  // Consumes from the front of `input`. A key's or a string's text is kept only if it is wanted from its
  // start to its end. After kInvalid, nothing more may be asked.
  Token next(std::string_view& input, bool wants_text);

  // Of the latest key, string or literal. Only its first kLongestKept bytes in the document are decoded.
  const std::string& text() const { return text_; }
  bool is_text_truncated() const { return offset_ - begin_ > kLongestKept + 2; }
  // Where the latest token has begun, and how much has been consumed.
  uint64_t begin() const { return begin_; }
  uint64_t offset() const { return offset_; }

  size_t depth() const { return brackets_.size(); }
  bool has_begun() const { return expected_ != Expected::kDocument; }
  bool has_ended() const { return expected_ == Expected::kNothing; }
  bool is_in_token() const { return within_ != Within::kNothing; }

 private:
  enum class Expected : uint8_t { kDocument, kFirstValue, kValue, kFirstKey, kKey, kColon, kComma, kNothing };
  enum class Within : uint8_t { kNothing, kString, kEscape, kHexDigits, kCharacter, kLiteral };

  bool is_at_key() const { return expected_ == Expected::kKey || expected_ == Expected::kFirstKey; }
  Token take_punctuation(char c);
  Token open(bool is_object);
  Token take_string(std::string_view& input, bool wants_text);
  Token take_literal(std::string_view& input);
  bool take_in_string(unsigned char c);
  void consume(std::string_view& input, size_t size, bool keeps);

  std::string brackets_;  // those that will close what is open
  Expected expected_ = Expected::kDocument;
  Within within_ = Within::kNothing;
  unsigned owed_ = 0;  // bytes, of a character or of its escape
  unsigned char least_ = 0;
  unsigned char most_ = 0;
  std::string text_;
  uint64_t begin_ = 0;
  uint64_t offset_ = 0;
};

}  // namespace postern
