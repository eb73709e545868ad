#include "policy/decode/aws_chunks.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace postern::decode {
namespace {

// The framing is left out, so that a secret cannot hide across two chunks. The body's own bytes are searched
// too.
class AwsChunks final : public Decoder {
 public:
  Traits traits() const override { return {.name = "aws-chunked", .yields_files = true}; }

  State step(std::string_view& input, bool last, Buffer& output) override {
    const size_t stop = input.size() - std::min(input.size(), kStep);
    while (input.size() > stop) {
      if (remaining_ > 0) {
        const std::string_view data = input.substr(0, std::min<uint64_t>(remaining_, input.size() - stop));
        output.append(data);
        remaining_ -= data.size();
        input.remove_prefix(data.size());
      } else if (!take_framing(input)) {
        return State::kBroken;
      }
    }
    if (!input.empty()) return State::kWorking;
    return is_in_trailers_ && last ? State::kEnded : starved(last);
  }

 private:
  // hex-size [ ";chunk-signature=" signature ] CRLF data CRLF
  bool take_framing(std::string_view& input) {
    constexpr size_t kLongestLine = 1024;
    const char c = input.front();
    input.remove_prefix(1);
    if (is_in_trailers_) return true;
    line_ += c;
    if (c != '\n') return line_.size() <= kLongestLine;
    const std::string line = std::exchange(line_, {});
    if (std::exchange(follows_data_, false)) return line == "\r\n";
    const auto parsed = std::from_chars(line.data(), line.data() + line.size(), remaining_, 16);
    is_in_trailers_ = remaining_ == 0;
    follows_data_ = true;
    return parsed.ec == std::errc() && contains(";\r", *parsed.ptr);
  }

  std::string line_;
  uint64_t remaining_ = 0;
  bool follows_data_ = false;
  bool is_in_trailers_ = false;
};

}  // namespace

std::unique_ptr<Decoder> make_aws_chunk_reader() {
  return std::make_unique<AwsChunks>();
}

}  // namespace postern::decode
