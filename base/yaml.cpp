#include "base/yaml.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.h"
#include "base/text.h"

namespace postern::yaml {

Node Node::with_text(std::string text, const std::shared_ptr<const std::string>& file, size_t line) const {
  Node node;
  node.kind_ = Kind::kText;
  node.file_ = file;
  node.line_ = line;
  node.key_ = key_;
  node.text_ = std::move(text);
  return node;
}

std::string Node::place() const {
  return fmt::format("{}:{}", *file_, line_);
}

std::string Node::one_line() const {
  const auto quoted = [](const std::string& text) {
    const bool is_word = !text.empty() && !iequals(text, "null") &&
                         std::ranges::all_of(text, [](char c) { return is_alnum(c) || c == '_'; });
    return is_word ? text : fmt::format("\"{}\"", json_escaped(text));
  };
  if (kind_ == Kind::kNull) return "null";
  if (kind_ == Kind::kText) return quoted(text_);
  std::vector<std::string> parts;
  parts.reserve(children_.size());
  for (const Node& child : children_)
    parts.push_back((is_map() ? quoted(child.key_) + ": " : "") + child.one_line());
  return fmt::format("{}{}{}", is_map() ? '{' : '[', fmt::join(parts, ", "), is_map() ? '}' : ']');
}

void Node::fail(std::string_view cause) const {
  throw SetupError(fmt::format("{}: {}", place(), cause));
}

const std::string& Node::text() const {
  if (kind_ == Kind::kNull) fail(fmt::format("`{}` needs a value", printable(key_)));
  if (kind_ != Kind::kText) {
    fail(fmt::format("`{}` takes text here; quote it if it starts with [ or {{, or holds \": \"",
                     printable(key_)));
  }
  return text_;
}

bool Node::flag() const {
  if (!iequals(text(), "true") && !iequals(text(), "false")) fail(fmt::format("`{}` is true or false", key_));
  return iequals(text_, "true");
}

std::span<const Node> Node::items() const {
  if (kind_ == Kind::kList || kind_ == Kind::kNull) return children_;
  return {this, 1};
}

std::vector<std::string> Node::texts() const {
  std::vector<std::string> all;
  for (const Node& item : items()) all.push_back(item.text());
  return all;
}

const std::vector<Node>& Node::entries() const {
  if (kind_ != Kind::kMap && kind_ != Kind::kNull) {
    fail(fmt::format("{} takes `key: value` entries, with a space after the colon",
                     key_.empty() ? "the file" : fmt::format("`{}`", printable(key_))));
  }
  return children_;
}

void Node::allow_keys(const std::vector<std::string_view>& keys) const {
  for (const Node& entry : entries()) {
    if (std::ranges::contains(keys, entry.key_)) continue;
    const std::string unknown = fmt::format("unknown key `{}`", printable(entry.key_));
    if (const auto likely = nearest(entry.key_, keys))
      entry.fail(fmt::format("{}; did you mean `{}`?", unknown, *likely));
    if (entry.is_null() && entry.key_.contains(' ')) {
      entry.fail(unknown + "; inside [] or {}, text with a comma needs quotes");
    }
    entry.fail(fmt::format("{}; the keys here are {}", unknown, fmt::join(keys, ", ")));
  }
}

const Node* Node::find(std::string_view key) const {
  const auto found = std::ranges::find(entries(), key, &Node::key_);
  return found == children_.end() ? nullptr : &*found;
}

const Node& Node::get(std::string_view key) const {
  const Node* found = find(key);
  if (found == nullptr) fail(fmt::format("`{}` lacks the key `{}`", printable(key_), key));
  return *found;
}

}  // namespace postern::yaml
