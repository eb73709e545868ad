#include "policy/content/body_edits.h"

#include <algorithm>

namespace postern::models {

void BodyEdits::enter_container(uint64_t offset, bool has_removable_items) {
  containers_.push_back({offset, has_removable_items});
}

// A removed item takes the comma before it. The first item has none, so the first one that is kept loses its
// own.
bool BodyEdits::begin_item(uint64_t begin, uint64_t offset) {
  if (!is_emptied()) return true;
  if (!can_remove_item(offset)) return false;
  overwrite_with_spaces(containers_.back().item_begin, begin);
  return true;
}

void BodyEdits::remove_item(uint64_t offset) {
  Container& container = containers_.back();
  overwrite_with_spaces(container.item_begin, offset);
  container.item_begin = offset;
  container.has_removed_item = true;
}

void BodyEdits::keep_item(uint64_t offset) {
  containers_.back().item_begin = offset;
  containers_.back().has_kept_item = true;
}

void BodyEdits::overwrite_with_spaces(uint64_t begin, uint64_t end) {
  while (!edits_.empty() && edits_.back().end > begin) edits_.pop_back();
  edits_.push_back({begin, end, std::string(end - begin, ' ')});
}

uint64_t BodyEdits::get_final_offset(uint64_t offset) const {
  const auto outermost = std::ranges::find_if(
      containers_, [&](const Container& container) { return is_buffered(container, offset); });
  return outermost != containers_.end() ? outermost->item_begin : offset;
}

std::vector<Edit> BodyEdits::extract_edits(uint64_t final_offset) {
  const auto end = std::ranges::find_if(edits_, [&](const Edit& edit) { return edit.end > final_offset; });
  std::vector<Edit> edits(std::make_move_iterator(edits_.begin()), std::make_move_iterator(end));
  edits_.erase(edits_.begin(), end);
  return edits;
}

}  // namespace postern::models
