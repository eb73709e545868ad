#include "policy/config/sections.h"
#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/config/schema.h"

#include <fmt/core.h>

#include <algorithm>
#include "base/invisible_characters.h"

namespace postern::sections {

using yaml::Node;

namespace {

std::vector<std::string> read_revealed(const Node& names) {
  for (const Node& name : names.items()) {
    if (looks_like_value(name.text()) || name.text().find_first_of("$= ") != kNowhere)
      name.fail("`reveal` takes the names of variables, such as DB_PASSWORD, with no $ and no value");
  }
  return names.texts();
}

}  // namespace

SandboxSettings read_sandbox(const Node& node, const Path& folder) {
  node.allow_keys(keys_of("sandbox"));
  SandboxSettings sandbox{.read = read_paths(node.find("read"), folder),
                          .hide = read_paths(node.find("hide"), folder)};
  if (const Node* write = node.find("write")) sandbox.write = read_paths(write, folder);
  if (const Node* variables = node.find("env")) {
    for (const Node& variable : variables->items()) variable.checked(check_variable_name(variable.text()));
    sandbox.env = variables->texts();
  }
  if (const Node* guard = node.find("guard")) {
    sandbox.keeps_settings_read_only = guard->text() == "read-only";
    if (!sandbox.keeps_settings_read_only && guard->text() != "review")
      guard->fail("`guard` is `review` or `read-only`");
  }
  if (const Node* names = node.find("reveal")) sandbox.reveal = read_revealed(*names);
  if (const Node* commands = node.find("commands")) {
    if (commands->items().empty())
      commands->fail("with no `commands` nothing could run; to allow all, leave the key out");
    for (const Node& command : commands->items())
      sandbox.commands.push_back(command.text().contains('/') ? read_path(command, folder).string()
                                                              : command.text());
  }
  if (const Node* limits = node.find("limits")) {
    limits->allow_keys(keys_of("sandbox_limits"));
    if (const Node* memory = limits->find("memory"))
      sandbox.memory = memory->checked(parse_size(memory->text()));
    if (const Node* processes = limits->find("processes"))
      sandbox.processes = processes->checked(parse_count(processes->text()));
  }
  return sandbox;
}

void expect(const Node* node, std::string_view value) {
  if (node == nullptr || node->text() == value) return;
  node->fail(fmt::format("this release of Postern supports only `{}: {}`", node->key(), value));
}

bool is_other(const Node* node, std::string_view usual, std::string_view other) {
  if (node != nullptr && node->text() != usual && node->text() != other)
    node->fail(fmt::format("`{}` is `{}` or `{}`", node->key(), usual, other));
  return node != nullptr && node->text() == other;
}

std::string short_hash(std::string_view text) {
  return to_hex(sha256(text).substr(0, 8));
}

OnSecret read_on_secret(const Node& node) {
  if (node.text() == "redact") return OnSecret::kRedact;
  if (node.text() == "warn") return OnSecret::kWarn;
  if (node.text() != "block") node.fail("`on_secret` is `block`, `redact` or `warn`");
  return OnSecret::kBlock;
}

std::vector<Path> read_paths(const Node* node, const Path& folder) {
  std::vector<Path> paths;
  if (node == nullptr) return paths;
  for (const Node& item : node->items()) paths.push_back(read_path(item, folder));
  return paths;
}

Path read_path(const Node& node, const Path& folder) {
  if (node.is_null()) node.fail("expected a path; a lone ~ needs quotes");
  const std::string& text = node.text();
  if (text.empty()) node.fail("expected a path");
  if (text == "~" || text.starts_with("~/")) return home_folder().concat(text.substr(1)).lexically_normal();
  return (folder / text).lexically_normal();
}

Pattern read_pattern(const Node& node) {
  // Even in quotes, since a `deny` with one would never match.
  node.checked(check_no_invisible_characters(node.text()));
  return node.checked(Pattern::parse(node.text()));
}

Status check_variable_name(std::string_view name) {
  if (name.empty() || is_digit(name.front()) ||
      !std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; })) {
    return Error{
        "expected the name of a variable, such as API_KEY: letters, digits and underscores, with no $"};
  }
  if (looks_like_value(name))
    return Error{"this looks like a secret's value; give its variable's name, with no $"};
  return Ok{};
}

bool looks_like_value(std::string_view word) {
  constexpr size_t kShortest = 24;
  const bool has_small_letters = word != uppered(word);
  return word.size() >= kShortest && has_small_letters && !word.contains('.') && !word.contains('/') &&
         (word != lowered(word) || std::ranges::count_if(word, is_digit) > 4);
}

void require_map(const Node& entry, std::string_view example) {
  if (entry.is_map()) return;
  entry.fail(fmt::format("an entry reads `- {}`; inside [], a pattern with a comma needs quotes", example));
}

}  // namespace postern::sections
