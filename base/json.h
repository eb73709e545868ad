#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

// `text` as it stands between the quotes of a JSON string.
std::string json_escaped(std::string_view text);
std::string json_quoted(std::string_view text);

// Writes one JSON object on one line, in the order given.
class JsonObject {
 public:
  JsonObject& add(std::string_view key, std::string_view value);
  JsonObject& add(std::string_view key, uint64_t value);
  JsonObject& add(std::string_view key, const JsonObject& value);
  JsonObject& add(std::string_view key, const std::vector<std::string>& values);
  JsonObject& add(std::string_view key, const std::vector<JsonObject>& values);
  // An empty value is written as null.
  JsonObject& add_or_null(std::string_view key, std::string_view value);
  // For a value that is JSON already.
  JsonObject& add_raw(std::string_view key, std::string_view json);

  std::string str() const { return text_ + '}'; }

 private:
  void begin(std::string_view key);
  void write(std::string_view value);
  void write(const JsonObject& value);
  template <class T>
  JsonObject& add_array(std::string_view key, const std::vector<T>& values);

  std::string text_ = "{";
};

std::string json_array(const std::vector<JsonObject>& objects);

}  // namespace postern
