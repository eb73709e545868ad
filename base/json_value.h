#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace postern {

// A JSON document that has only one reading. Members keep their order, and numbers their spelling.
class JsonValue {
 public:
  static constexpr size_t kDeepest = 200;
  static constexpr size_t kMostValues = 1 << 20;

  // Refuses a repeated key, invalid UTF-8 and anything after the value. No error repeats the text.
  static Result<JsonValue> parse(std::string_view text);

  bool is_null() const { return kind_ == Kind::kLiteral && text_ == "null"; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_array() const { return kind_ == Kind::kArray; }
  bool is_object() const { return kind_ == Kind::kObject; }

  // Under which it stands in its object.
  const std::string& key() const { return key_; }
  // A string's content, or how a number or a literal is spelt.
  const std::string& text() const { return text_; }
  // Of a whole number, also one in quotes. Zero for anything else.
  int64_t number() const;
  const std::vector<JsonValue>& children() const { return children_; }
  std::vector<JsonValue>& children() { return children_; }

  // Null if there is no such member.
  const JsonValue& operator[](std::string_view key) const;
  JsonValue* find(std::string_view key);
  // Whether a member is spelt like one of `keys`, but for letter case. Go and .NET would take it for that
  // one.
  bool has_lookalike(std::initializer_list<std::string_view> keys) const;

  void set_text(std::string text) { text_ = std::move(text); }
  std::string str() const;

 private:
  friend class JsonBuilder;
  enum class Kind : uint8_t { kLiteral, kString, kArray, kObject };

  void write(std::string& out) const;

  Kind kind_ = Kind::kLiteral;
  std::string key_;
  std::string text_ = "null";
  std::vector<JsonValue> children_;
};

}  // namespace postern
