#include "policy/content/shape_reader.h"

#include <fmt/core.h>

namespace postern::models {
namespace {

constexpr size_t kMaxShownKeyBytes = 40;

}  // namespace

Status ShapeReader::read(std::string_view bytes) {
  while (true) {
    const Token token = scanner_.next(bytes, needs_text());
    if (token == Token::kHungry) return Ok{};
    if (token == Token::kInvalid) {
      return Error{scanner_.depth() == JsonScanner::kDeepest
                       ? fmt::format("it is nested more than {} deep", JsonScanner::kDeepest)
                       : fmt::format("it is not one JSON object in UTF-8 (near byte {})", scanner_.offset())};
    }
    if (Status consumed = consume(token); !consumed) return consumed;
  }
}

void ShapeReader::restart() {
  scanner_ = {};
  frames_.clear();
  member_ = &root_;
  key_.clear();
  skipped_from_.reset();
}

bool ShapeReader::needs_text() const {
  if (skipped_from_) return false;
  if (member_ == nullptr) return key_.empty();
  if (member_->role == Role::kNone) return direction_ == Direction::kRequest;
  return member_->role != Role::kSkip && member_->role != Role::kText;
}

Status ShapeReader::consume(Token token) {
  if (skipped_from_) {
    if (scanner_.depth() >= *skipped_from_) return Ok{};
    skipped_from_.reset();
  } else if (token == Token::kKey) {
    return consume_key();
  } else if (token == Token::kClose) {
    member_ = nullptr;
    leave();
    member_ = frames_.back().member;
    frames_.pop_back();
  } else {
    if (is_in_list()) ++frames_.back().count;
    Status status = is_in_list() ? begin_item() : Ok{};
    if (status && member_ != nullptr) status = value(*member_, token);
    if (!status) return status;
    if ((token == Token::kObject || token == Token::kArray) && !open(token == Token::kArray)) {
      skipped_from_ = scanner_.depth();
      return Ok{};
    }
    if (token == Token::kObject || token == Token::kArray) return Ok{};
  }
  if (!frames_.empty()) end_item();
  member_ = is_in_list() ? frames_.back().member : nullptr;
  key_.clear();
  return Ok{};
}

Status ShapeReader::consume_key() {
  Frame& frame = frames_.back();
  key_ = scanner_.text();
  member_ = frame.shape->find(key_);
  if (member_ != nullptr && !member_->is_wildcard() && direction_ == Direction::kRequest) {
    const size_t index = member_ - frame.shape->members.data();
    if (frame.seen.test(index))
      return Error{fmt::format("it gives `{}` twice, and servers differ in which they take", format_field())};
    frame.seen.set(index);
  }
  static const Member kSkipped{.key = "*", .role = Role::kSkip};
  if (member_ != nullptr && is_inert(*member_)) member_ = &kSkipped;
  return begin_item();
}

bool ShapeReader::open(bool is_list) {
  if (member_ == nullptr) return false;
  const Shape* shape = is_list || is_in_list() ? member_->item_shape : member_->shape;
  if (shape == nullptr && (!is_list || member_->role == Role::kSkip)) return false;
  frames_.push_back({member_, shape, is_list});
  if (member_->is_wildcard() && key_.size() <= kMaxShownKeyBytes) frames_.back().wildcard_key = key_;
  enter(shape, is_list);
  if (!is_list) member_ = nullptr;
  key_.clear();
  return true;
}

std::string ShapeReader::format_field(Keys keys) const {
  constexpr size_t kMaxShownDepth = 12;
  const size_t first = frames_.size() - std::min(frames_.size(), kMaxShownDepth);
  std::string text = first > 0 ? ".." : "";
  const auto append_key = [&](const Member& member, const std::string& spelled) {
    const bool is_spelled = keys == Keys::kAsSpelled && member.is_wildcard() && !spelled.empty() &&
                            spelled.size() <= kMaxShownKeyBytes;
    text.append(text.empty() ? "" : ".").append(is_spelled ? spelled : member.key);
  };
  for (size_t index = first; index < frames_.size(); ++index) {
    const Frame& frame = frames_[index];
    if (index > 0 && !frames_[index - 1].is_list) append_key(*frame.member, frame.wildcard_key);
    if (frame.is_list) text += fmt::format("[{}]", frame.count - 1);
  }
  if (member_ != nullptr && !is_in_list()) append_key(*member_, key_);
  return text;
}

}  // namespace postern::models
