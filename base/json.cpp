#include "base/json.h"

#include <array>

#include "base/encoding.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr auto kNeedsEscape = [] {
  std::array<bool, 256> table{};
  for (size_t c = 0; c < table.size(); ++c)
    table[c] = is_control(static_cast<char>(c)) || c == '"' || c == '\\';
  return table;
}();

void append_escaped(std::string& out, std::string_view text) {
  const auto is_special = [](char c) { return kNeedsEscape[static_cast<uint8_t>(c)]; };
  while (true) {
    const size_t plain = std::ranges::find_if(text, is_special) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) return;
    switch (text[plain]) {
      case '"': out += R"(\")"; break;
      case '\\': out += R"(\\)"; break;
      case '\n': out += R"(\n)"; break;
      case '\r': out += R"(\r)"; break;
      case '\t': out += R"(\t)"; break;
      default: out.append(R"(\u00)").append(to_hex(text.substr(plain, 1)));
    }
    text.remove_prefix(plain + 1);
  }
}

}  // namespace

std::string json_escaped(std::string_view text) {
  std::string out;
  append_escaped(out, text);
  return out;
}

std::string json_quoted(std::string_view text) {
  return '"' + json_escaped(text) + '"';
}

void JsonObject::begin(std::string_view key) {
  if (text_.size() > 1) text_ += ',';
  write(key);
  text_ += ':';
}

void JsonObject::write(std::string_view value) {
  text_ += '"';
  append_escaped(text_, value);
  text_ += '"';
}

void JsonObject::write(const JsonObject& value) {
  text_.append(value.text_).push_back('}');
}

template <class T>
JsonObject& JsonObject::add_array(std::string_view key, const std::vector<T>& values) {
  add_raw(key, "[");
  for (const T& value : values) {
    if (&value != values.data()) text_ += ',';
    write(value);
  }
  text_ += ']';
  return *this;
}

JsonObject& JsonObject::add(std::string_view key, std::string_view value) {
  begin(key);
  write(value);
  return *this;
}

JsonObject& JsonObject::add(std::string_view key, uint64_t value) {
  return add_raw(key, std::to_string(value));
}

JsonObject& JsonObject::add(std::string_view key, const JsonObject& value) {
  return add_raw(key, value.str());
}

JsonObject& JsonObject::add(std::string_view key, const std::vector<std::string>& values) {
  return add_array(key, values);
}

JsonObject& JsonObject::add(std::string_view key, const std::vector<JsonObject>& values) {
  return add_array(key, values);
}

JsonObject& JsonObject::add_or_null(std::string_view key, std::string_view value) {
  return value.empty() ? add_raw(key, "null") : add(key, value);
}

JsonObject& JsonObject::add_raw(std::string_view key, std::string_view json) {
  begin(key);
  text_ += json;
  return *this;
}

std::string json_array(const std::vector<JsonObject>& objects) {
  std::string text = "[";
  for (const JsonObject& object : objects) text.append(text.size() > 1 ? "," : "").append(object.str());
  return text + "]";
}

}  // namespace postern
