#include "base/json_value.h"

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <charconv>
#include <utility>

#include "base/json.h"
#include "base/text.h"

namespace postern {

namespace json = boost::json;

// The handler of Boost's parser, whose own documents let the last of two keys win.
class JsonBuilder {
 public:
  using Code = boost::system::error_code;
  using Kind = JsonValue::Kind;
  using Text = json::string_view;

  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;

  static bool on_document_begin(Code& /*code*/) { return true; }
  static bool on_document_end(Code& /*code*/) { return true; }
  static bool on_comment_part(Text /*text*/, Code& /*code*/) { return true; }
  static bool on_comment(Text /*text*/, Code& /*code*/) { return true; }

  bool on_object_begin(Code& code) { return open(Kind::kObject, code); }
  bool on_array_begin(Code& code) { return open(Kind::kArray, code); }
  bool on_array_end(size_t /*size*/, Code& /*code*/) { return close(); }
  bool on_object_end(size_t /*size*/, Code& code) {
    std::vector<std::string_view> keys;
    for (const JsonValue& member : open_.back()->children_) keys.emplace_back(member.key_);
    std::ranges::sort(keys);
    return std::ranges::adjacent_find(keys) == keys.end() ? close() : fail("a key is repeated", code);
  }

  bool on_key_part(Text part, size_t /*size*/, Code& /*code*/) { return gather(key_, part); }
  bool on_key(Text part, size_t /*size*/, Code& /*code*/) { return gather(key_, part); }
  bool on_string_part(Text part, size_t /*size*/, Code& /*code*/) { return gather(text_, part); }
  bool on_string(Text part, size_t /*size*/, Code& code) { return add(Kind::kString, part, code); }
  bool on_number_part(Text part, Code& /*code*/) { return gather(text_, part); }
  bool on_int64(int64_t /*value*/, Text part, Code& code) { return add(Kind::kLiteral, part, code); }
  bool on_uint64(uint64_t /*value*/, Text part, Code& code) { return add(Kind::kLiteral, part, code); }
  bool on_double(double /*value*/, Text part, Code& code) { return add(Kind::kLiteral, part, code); }
  bool on_bool(bool value, Code& code) { return add(Kind::kLiteral, value ? "true" : "false", code); }
  bool on_null(Code& code) { return add(Kind::kLiteral, "null", code); }

  JsonValue take() { return std::move(top_.children_.front()); }
  std::string_view fault() const { return fault_; }

 private:
  static bool gather(std::string& into, Text part) {
    into.append(part.data(), part.size());
    return true;
  }

  bool add(Kind kind, Text last_part, Code& code) {
    if (++count_ > JsonValue::kMostValues) return fail("it has more than a million values", code);
    gather(text_, last_part);
    JsonValue& value = open_.back()->children_.emplace_back();
    value.kind_ = kind;
    value.key_ = std::exchange(key_, {});
    value.text_ = std::exchange(text_, {});
    return true;
  }

  bool open(Kind kind, Code& code) {
    if (!add(kind, "", code)) return false;
    open_.push_back(&open_.back()->children_.back());
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  bool fail(std::string_view fault, Code& code) {
    fault_ = fault;
    code = json::error::syntax;
    return false;
  }

  JsonValue top_;
  std::vector<JsonValue*> open_ = {&top_};
  std::string key_;
  std::string text_;
  size_t count_ = 0;
  std::string_view fault_ = "it is not valid JSON";
};

Result<JsonValue> JsonValue::parse(std::string_view text) {
  json::parse_options options;
  options.max_depth = kDeepest;
  json::basic_parser<JsonBuilder> parser(options);
  boost::system::error_code code;
  const size_t used = parser.write_some(false, text.data(), text.size(), code);
  if (code == json::error::too_deep) return Error{"it is nested too deeply"};
  if (code || used < text.size()) return Error{std::string(parser.handler().fault())};
  return parser.handler().take();
}

int64_t JsonValue::number() const {
  int64_t value = 0;
  std::from_chars(text_.data(), text_.data() + text_.size(), value);
  return value;
}

const JsonValue& JsonValue::operator[](std::string_view key) const {
  static const JsonValue kMissing;
  const auto found = std::ranges::find(children_, key, &JsonValue::key_);
  return is_object() && found != children_.end() ? *found : kMissing;
}

JsonValue* JsonValue::find(std::string_view key) {
  const auto found = std::ranges::find(children_, key, &JsonValue::key_);
  return is_object() && found != children_.end() ? &*found : nullptr;
}

bool JsonValue::has_lookalike(std::initializer_list<std::string_view> keys) const {
  return std::ranges::any_of(children_, [&](const JsonValue& member) {
    // Unicode folds the long s and the Kelvin sign to ASCII, and C ends a key at a NUL.
    const std::string folded =
        replaced(replaced(member.key_.substr(0, member.key_.find('\0')), "\u017f", "s"), "\u212a", "k");
    return is_any_of_ignoring_case(folded, keys) && !std::ranges::contains(keys, member.key_);
  });
}

std::string JsonValue::str() const {
  std::string out;
  write(out);
  return out;
}

void JsonValue::write(std::string& out) const {
  if (kind_ == Kind::kLiteral || is_string()) {
    out += is_string() ? json_quoted(text_) : text_;
    return;
  }
  out += is_array() ? '[' : '{';
  for (const JsonValue& child : children_) {
    if (&child != children_.data()) out += ',';
    if (is_object()) out.append(json_quoted(child.key_)).push_back(':');
    child.write(out);
  }
  out += is_array() ? ']' : '}';
}

}  // namespace postern
