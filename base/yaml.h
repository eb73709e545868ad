#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace postern::yaml {

// A YAML value that knows where it was written. Asking for what it is not throws a SetupError that
// starts with FILE:LINE.
class Node {
 public:
  // Takes text as editors save it. Refuses repeated keys, tags and a second document.
  static Node parse(std::string_view saved, std::string file);

  // A line of another file, which stands for this node.
  Node with_text(std::string text, const std::shared_ptr<const std::string>& file, size_t line) const;

  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_map() const { return kind_ == Kind::kMap; }
  // The key under which it stands, or that of its list.
  const std::string& key() const { return key_; }
  std::string place() const;
  // As YAML again, in flow style.
  std::string one_line() const;
  bool is_text() const { return kind_ == Kind::kText; }

  const std::string& text() const;
  bool flag() const;
  // One value may stand for a list of it, and nothing for an empty one.
  std::span<const Node> items() const;
  std::vector<std::string> texts() const;
  // A map's values, each with its key(). Nothing stands for an empty map.
  const std::vector<Node>& entries() const;

  // Fails on any other key, naming the nearest of these.
  void allow_keys(const std::vector<std::string_view>& keys) const;
  const Node* find(std::string_view key) const;
  const Node& get(std::string_view key) const;

  [[noreturn]] void fail(std::string_view cause) const;
  template <class T>
  T checked(Result<T> result) const {
    if (!result) fail(result.error().message);
    return std::move(*result);
  }

 private:
  friend class Builder;
  enum class Kind : uint8_t { kNull, kText, kList, kMap };

  Kind kind_ = Kind::kNull;
  std::shared_ptr<const std::string> file_;
  size_t line_ = 1;
  std::string key_;
  std::string text_;
  std::vector<Node> children_;
};

}  // namespace postern::yaml
