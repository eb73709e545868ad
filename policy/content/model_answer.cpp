#include "policy/content/model_answer.h"

#include "base/byte_reader.h"
#include "base/encoding.h"

namespace postern::models {

Tokens& Tokens::operator+=(const Tokens& other) {
  input += other.input;
  cached += other.cached;
  output += other.output;
  return *this;
}

AnswerReader::AnswerReader(std::string_view media_type)
    : ShapeReader(Dialects::known().answer(), Direction::kResponse),
      framing_(media_type == "application/vnd.amazon.eventstream" ? Framing::kAws : Framing::kUnknown) {}

void AnswerReader::push(std::string_view bytes) {
  // The endpoints of plans do not always name a type.
  if (const std::string_view start = trim(bytes); framing_ == Framing::kUnknown && !start.empty())
    framing_ = contains("{[", start.front()) ? Framing::kDocument : Framing::kEvents;
  if (framing_ == Framing::kEvents) take_events(bytes);
  if (framing_ == Framing::kAws) take_aws_events(bytes);
  if (framing_ == Framing::kDocument) read_on(bytes);
}

void AnswerReader::restart() {
  end_document();
  framing_ = Framing::kUnknown;
  pending_.clear();
  counts_ = {};
  unreported_size_ = 0;
  is_settled_ = false;
}

Tokens AnswerReader::reported() const {
  using enum Role;
  // A gateway may report in two dialects at once. Then its input has the cache in it.
  const uint64_t cache = count(kCached) > 0 ? 0 : count(kCacheRead) + count(kCacheWrite);
  const uint64_t input = count(kInput) + cache + count(kToolInput);
  const Tokens totals{input, std::min(input, std::max(count(kCached), count(kCacheRead))),
                      count(kOutput) + count(kThoughts)};
  const Tokens passes{count(kPassInput) + count(kPassCached), count(kPassCached), count(kPassOutput)};
  Tokens tokens = passes.charged() > totals.charged() ? passes : totals;
  tokens += {count(kImageInput), std::min(count(kImageInput), count(kImageCached)), count(kImageOutput)};
  return tokens;
}

Status AnswerReader::value(const Member& member, Token token) {
  constexpr uint64_t kMostBelieved = 1'000'000'000'000;
  const bool is_number = token == Token::kLiteral || token == Token::kString;
  if (member.role == Role::kText && token == Token::kString) {
    unreported_size_ += scanner().offset() - scanner().begin() - 2;
  } else if (member.role == Role::kEvent && token == Token::kString) {
    inner_ = from_base64(scanner().text()).value_or("");
  } else if (member.role == Role::kError && token == Token::kObject) {
    is_settled_ = true;
  } else if (member.role >= Role::kInput && is_number) {
    // A gateway may write 12.0. A null is no report, so the tokens are estimated.
    const std::string_view text = scanner().text();
    const std::optional<uint64_t> parsed = parse_decimal(text.substr(0, text.find('.')));
    if (!parsed) return Ok{};
    const uint64_t number = std::min(*parsed, kMostBelieved);
    uint64_t& known = counts_.at(static_cast<size_t>(member.role));
    if (member.role == Role::kOutput && number > known) has_new_report_ = true;
    uint64_t& sum = sums_.at(static_cast<size_t>(member.role));
    sum = std::min(number + (member.role >= Role::kPassInput ? sum : 0), kMostBelieved);
    known = std::max(known, sum);
    // OpenAI reports the image tool's counts, as zeros, before the model has run.
    is_settled_ = is_settled_ || member.role < Role::kImageInput || member.role > Role::kImageOutput;
  }
  return Ok{};
}

void AnswerReader::read_on(std::string_view json) {
  is_broken_ = is_broken_ || !read(json);
  if (has_new_report_) unreported_size_ = 0;
}

void AnswerReader::end_document() {
  ShapeReader::restart();
  is_broken_ = has_new_report_ = false;
  sums_ = {};
}

// HTML §9.2.6. Providers put each event's data on one line, but need not.
void AnswerReader::take_events(std::string_view bytes) {
  constexpr std::string_view kData = "data:";
  while (!bytes.empty()) {
    if (std::exchange(is_after_cr_, false) && bytes.front() == '\n') bytes.remove_prefix(1);
    const size_t feed = std::min(bytes.find('\n'), bytes.size());
    const std::string_view line = bytes.substr(0, std::min(feed, bytes.substr(0, feed).find('\r')));
    const std::string_view name = line.substr(0, kData.size() - pending_.size());
    pending_ += name;
    if (pending_ == kData) read_on(line.substr(name.size()));
    if (line.size() == bytes.size()) return;
    if (pending_.empty() || scanner().has_ended()) end_document();
    pending_.clear();
    is_after_cr_ = bytes[line.size()] == '\r';
    bytes.remove_prefix(line.size() + 1);
  }
}

// Smithy's "Amazon event stream": length(4) headers' length(4) CRC(4) headers payload CRC(4)
void AnswerReader::take_aws_events(std::string_view bytes) {
  constexpr size_t kFraming = 16;
  constexpr size_t kLargestMessage = 1 << 20;
  pending_ += bytes;
  std::string_view rest = pending_;
  while (rest.size() >= kFraming) {
    ByteReader message(rest);
    const uint64_t size = message.big_endian(4);
    const uint64_t headers = message.big_endian(4);
    if (size < kFraming + headers || size > kLargestMessage) {
      framing_ = Framing::kDocument;
      is_broken_ = true;
      break;
    }
    if (rest.size() < size) break;
    read_on(message.skip(4 + headers).take(size - kFraming - headers));
    end_document();
    read_on(std::exchange(inner_, {}));
    end_document();
    rest.remove_prefix(size);
  }
  pending_.erase(0, pending_.size() - rest.size());
}

}  // namespace postern::models
