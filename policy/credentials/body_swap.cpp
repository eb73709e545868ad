#include "policy/credentials/body_swap.h"

#include <algorithm>
#include <set>

#include "base/encoding.h"
#include "base/json.h"

namespace postern {

BodySwap::Syntax BodySwap::syntax_of(const Fields& fields) {
  const std::string type = media_type(fields);
  if (type.contains("json")) return Syntax::kJson;
  if (type == kFormType) return Syntax::kForm;
  if (type.ends_with("xml")) return Syntax::kXml;
  return type.empty() ? Syntax::kByFirstByte : Syntax::kPlain;
}

BodySwap::BodySwap(std::unique_ptr<BodyFilter> before, const Credentials& credentials, Syntax syntax, Use use)
    : before_(std::move(before)), declared_(syntax), syntax_(syntax), use_(std::move(use)) {
  for (const Credential* credential : credentials) {
    for (const std::string& placeholder : credential->placeholders) {
      for (const std::string& text : std::set{placeholder, percent_encode(placeholder),
                                              replaced(json_escaped(placeholder), "/", "\\/")})
        spellings_.push_back({text, credential});
    }
  }
  std::ranges::sort(spellings_, std::greater(),
                    [](const Spelling& spelling) { return spelling.text.size(); });
}

void BodySwap::push(std::string_view bytes, bool last) {
  before_->push(bytes, last);
  last_ = last;
}

OrRefusal<BodyFilter::Output> BodySwap::pull() {
  const OrRefusal<Output> slice = before_->pull();
  if (!slice) return slice.error();
  if (const std::string_view start = trim(slice->bytes); syntax_ == Syntax::kByFirstByte && !start.empty())
    syntax_ = contains("{[\"", start.front()) ? Syntax::kJson : Syntax::kPlain;
  pending_ += slice->bytes;
  const bool is_end = last_ && !slice->more;
  if (const Verdict swapped = swap_pending(is_end); !swapped) return swapped.error();
  if (is_end) syntax_ = declared_;
  return Output{output_, slice->more};
}

Verdict BodySwap::swap_pending(bool is_end) {
  // Values may be much longer than their placeholders, and a body could be nothing but those.
  constexpr size_t kMostGrowth = 4 << 20;
  const size_t settled = pending_.size() - (is_end ? 0 : unfinished());
  for (Spelling& spelling : spellings_) spelling.next = pending_.find(spelling.text);
  output_.clear();
  size_t copied = 0;
  while (true) {
    const auto first = std::ranges::min_element(spellings_, {}, &Spelling::next);
    if (first == spellings_.end() || first->next >= settled) break;
    const OrRefusal<const Credential*> latest = use_(*first->credential);
    if (!latest) return latest.error();
    const Credential& credential = **latest;
    if (!credential.held.is_usable()) return unavailable(credential);
    if (output_.size() > copied + kMostGrowth)
      return Refusal{Reason::kBadRequest, "The body holds too many placeholders.", "Send fewer."};
    output_.append(pending_, copied, first->next - copied).append(encoded(credential.held.value->reveal()));
    copied = first->next + first->text.size();
    for (Spelling& spelling : spellings_) {
      if (spelling.next < copied) spelling.next = pending_.find(spelling.text, copied);
    }
  }
  output_.append(pending_, copied, std::max(copied, settled) - copied);
  pending_.erase(0, std::max(copied, settled));
  return Ok{};
}

// The length of the longest end of the pending text that more could make a placeholder.
size_t BodySwap::unfinished() const {
  size_t longest = 0;
  for (const Spelling& spelling : spellings_) {
    for (size_t length = std::min(spelling.text.size() - 1, pending_.size()); length > longest; --length) {
      if (pending_.ends_with(std::string_view(spelling.text).substr(0, length))) longest = length;
    }
  }
  return longest;
}

std::string BodySwap::encoded(std::string_view value) const {
  if (syntax_ == Syntax::kJson) return json_escaped(value);
  if (syntax_ == Syntax::kForm) return percent_encode(value);
  return syntax_ == Syntax::kXml ? xml_escaped(value) : std::string(value);
}

}  // namespace postern
