// Writes formats.yaml as a table of C++ strings. Reading it as YAML would add ten milliseconds to every
// start.
#include <fmt/core.h>

#include "base/files.h"
#include "base/yaml.h"

namespace postern {
namespace {

std::string table_of(const Path& file) {
  const Result<std::string> text = read_file(file, 1 << 20);
  if (!text) throw SetupError(text.error().message);
  const yaml::Node formats = yaml::Node::parse(*text, file);
  std::string table;
  for (const yaml::Node& format : formats.items()) {
    format.allow_keys({"name", "prefixes", "rest", "also", "reach", "any_case", "whole_word", "mixed_case",
                       "checksum", "sample", "password", "guess", "random", "before", "lines", "source",
                       "hosts", "placeholder", "proxy_login"});
    if (format.get("source").text().empty()) format.fail("a format names its source");
    for (const char* key :
         {"any_case", "whole_word", "mixed_case", "password", "guess", "random", "proxy_login"}) {
      if (const yaml::Node* flag = format.find(key); flag != nullptr && flag->text() != "true")
        flag->fail("a flag is `true`, or left out");
    }
    table += "{";
    for (const yaml::Node& field : format.entries()) {
      for (const std::string& value : field.key() == "source" ? std::vector<std::string>() : field.texts())
        table += fmt::format("{{\"{}\", R\"yaml({})yaml\"}}, ", field.key(), value);
    }
    table += "},\n";
  }
  return table;
}

}  // namespace
}  // namespace postern

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  if (count != 3) return 2;
  const postern::Status written =
      postern::try_setup([&] { postern::replace_file(arguments[2], postern::table_of(arguments[1]), 0644); });
  if (!written) fmt::print(stderr, "{}\n", written.error().message);
  return written ? 0 : 1;
}
