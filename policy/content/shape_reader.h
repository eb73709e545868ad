#pragma once

#include <bitset>

#include "base/json_scanner.h"
#include "policy/content/dialects.h"

namespace postern::models {

// Reads JSON as it streams, and reports the values to which a shape gives a meaning.
class ShapeReader : Pinned {
 public:
  // In a request, a repeated key is an error, and the text of a string without a role is decoded too.
  enum class Direction : uint8_t { kRequest, kResponse };

  ShapeReader(const Shape& shape, Direction direction)
      : root_{.shape = &shape, .item_shape = &shape}, direction_(direction) {}
  virtual ~ShapeReader() = default;

  // After an error, nothing more may be read of this document. No error repeats the text.
  Status read(std::string_view bytes);
  // For the next document.
  void restart();

  const JsonScanner& scanner() const { return scanner_; }

 protected:
  using Token = JsonScanner::Token;

  // A string or a literal, or the start of an object or a list. Each item of a list comes by itself too.
  virtual Status value(const Member& member, Token token) = 0;
  // Whether the value of `member`, whose key has just been read, is inert here although its role is not
  // kSkip.
  virtual bool is_inert(const Member& /*member*/) const { return false; }
  // An item is a list's element or an object's member. `begin_item` follows its first token.
  virtual Status begin_item() { return Ok{}; }
  virtual void end_item() {}
  // For a list, `shape` is that of its items, and may be null. Skipped containers are not reported.
  virtual void enter(const Shape* /*shape*/, bool /*is_list*/) {}
  virtual void leave() {}

  // The member whose value is being read, if it has a meaning.
  const Member* member() const { return skipped_from_ ? nullptr : member_; }
  // Its key, as it is spelt.
  const std::string& key() const { return key_; }
  bool is_in_list() const { return !frames_.empty() && frames_.back().is_list; }

  enum class Keys : uint8_t { kOfShapes, kAsSpelled };
  // Returns a path such as messages[2].content[0].source.url. With kOfShapes, an unknown key is "*".
  std::string format_field(Keys keys = Keys::kOfShapes) const;

 private:
  struct Frame {
    const Member* member = nullptr;  // whose value this is
    const Shape* shape = nullptr;
    bool is_list = false;
    size_t count = 0;
    std::bitset<Shape::kMaxMembers> seen;
    std::string wildcard_key;  // if `member` is a wildcard
  };

  bool needs_text() const;
  Status consume(Token token);
  Status consume_key();
  // Returns false if the container is skipped.
  bool open(bool is_list);

  const Member root_;
  Direction direction_;
  JsonScanner scanner_;
  std::vector<Frame> frames_;
  const Member* member_ = &root_;
  std::string key_;
  std::optional<size_t> skipped_from_;  // the depth of what has no shape
};

}  // namespace postern::models
