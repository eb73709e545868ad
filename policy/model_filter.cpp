#include "policy/model_filter.h"

#include "policy/content/model_answer.h"

namespace postern {

void ModelFilter::push(std::string_view bytes, bool last) {
  input_ = bytes;
  last_ = last;
}

OrRefusal<BodyFilter::Output> ModelFilter::pull() {
  if (!pending_output_.empty()) return Output{std::exchange(pending_output_, {}), !input_.empty()};
  const std::string_view slice = input_.substr(0, kSlice);
  input_.remove_prefix(slice.size());
  size_ += slice.size();
  const bool ends = last_ && input_.empty();
  if (const Verdict verdict = read(slice, ends); !verdict) return verdict.error();
  const std::string_view passed = release(slice);
  if (ends) {
    reader_.begin_next_message();
    size_ = 0;
    is_judged_ = false;
  }
  return Output{passed, !input_.empty() || !pending_output_.empty()};
}

Verdict ModelFilter::read(std::string_view slice, bool ends) {
  // A picture takes about as many tokens as a text of a hundredth of its size.
  constexpr uint64_t kMediaPerText = 100;
  const JsonScanner& scanner = reader_.scanner();
  Status status = reader_.read(slice);
  for (const models::Use& use : reader_.take_uses()) {
    if (Verdict verdict = judge_.judge(use); !verdict) return verdict;
  }
  if (status && is_form_ && slice.contains('&')) status = Error{"its type is not application/json"};
  if (status && ends && scanner.has_begun() && !scanner.has_ended()) status = Error{"its JSON is cut short"};
  if (!status) return judge_.refuse_unreadable(status.error().message);
  if (!scanner.has_ended() || std::exchange(is_judged_, true)) return Ok{};
  const uint64_t media = reader_.take_media_size();
  return judge_.judge_end(models::tokens_in(size_ - media + media / kMediaPerText));
}

std::string_view ModelFilter::release(std::string_view slice) {
  const std::vector<models::Edit> edits = reader_.extract_edits();
  const uint64_t final_offset = reader_.get_final_offset();
  const uint64_t slice_begin = size_ - slice.size();
  if (edits.empty() && final_offset >= slice_begin) {
    // Only the end of the slice is copied.
    const std::string_view released = slice.substr(0, final_offset - slice_begin);
    output_.swap(buffered_);
    buffered_ = slice.substr(released.size());
    if (output_.empty()) return released;
    pending_output_ = released;
    return output_;
  }

  buffered_ += slice;
  const uint64_t buffer_begin = size_ - buffered_.size();
  uint64_t offset = buffer_begin;
  output_.clear();
  for (const models::Edit& edit : edits) {
    output_.append(buffered_, offset - buffer_begin, edit.begin - offset).append(edit.text);
    offset = edit.end;
  }
  output_.append(buffered_, offset - buffer_begin, final_offset - offset);
  buffered_.erase(0, final_offset - buffer_begin);
  return output_;
}

}  // namespace postern
