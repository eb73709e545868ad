#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace postern::models {

// Replaces the bytes [begin, end) of a document.
struct Edit {
  uint64_t begin = 0;
  uint64_t end = 0;
  std::string text;
};

// The edits of a JSON document that streams, in order, and the offset up to which they are final.
//
// An item (a list's element or an object's member) is removed by overwriting it and one comma with spaces.
// The document keeps its length, so a Content-Length that has been sent stays true.
class BodyEdits {
 public:
  // An item that is larger, with the whitespace before it, is not buffered and cannot be removed.
  static constexpr uint64_t kMaxRemovableBytes = 256 << 10;

  // Each `offset` is the number of bytes read so far.
  void enter_container(uint64_t offset, bool has_removable_items);
  void leave_container() { containers_.pop_back(); }
  // `begin` is the offset of the item's first token. Returns false if a comma before it should be removed,
  // and is no longer buffered.
  [[nodiscard]] bool begin_item(uint64_t begin, uint64_t offset);
  bool can_remove_item(uint64_t offset) const { return is_buffered(containers_.back(), offset); }
  void remove_item(uint64_t offset);
  void keep_item(uint64_t offset);
  bool has_kept_item() const { return containers_.back().has_kept_item; }
  // Whether the innermost container has had items, all of which have been removed.
  bool is_emptied() const { return containers_.back().has_removed_item && !has_kept_item(); }

  void add(Edit edit) { edits_.push_back(std::move(edit)); }
  // Returns the offset before which no further edit begins.
  uint64_t get_final_offset(uint64_t offset) const;
  // Returns and forgets the edits that end at or before `final_offset`.
  std::vector<Edit> extract_edits(uint64_t final_offset);

 private:
  struct Container {
    uint64_t item_begin = 0;  // the end of the previous item, or of the opening bracket
    bool has_removable_items = false;
    bool has_kept_item = false;
    bool has_removed_item = false;
  };

  static bool is_buffered(const Container& container, uint64_t offset) {
    return container.has_removable_items && offset - container.item_begin <= kMaxRemovableBytes;
  }
  void overwrite_with_spaces(uint64_t begin, uint64_t end);

  std::vector<Container> containers_;
  std::vector<Edit> edits_;
};

}  // namespace postern::models
