#include "proxy/http/http1_body.h"

#include <fmt/core.h>

#include <charconv>

#include "base/text.h"

namespace postern::http {

BodyDecoder::BodyDecoder(const BodyInfo& body, bool is_chunked, size_t trailers_limit)
    : remaining_(body.length.value_or(0)), trailers_limit_(trailers_limit) {
  if (!body.follows) return;
  state_ = body.length ? State::kSized : State::kUntilClose;
  if (is_chunked) state_ = State::kChunkLine;
}

Result<std::optional<Piece>> BodyDecoder::next(Buffer& input) {
  using Next = std::optional<Piece>;
  while (state_ == State::kChunkLine || state_ == State::kChunkEnd || state_ == State::kTrailers) {
    const Result<bool> moved = read_framing(input);
    if (!moved) return moved.error();
    if (!*moved) return Next();
  }
  if (state_ == State::kDone) return Next({"", true});
  if (input.empty()) return Next();
  if (state_ == State::kUntilClose) return Next({input.take(input.size()), false});

  const std::string_view bytes = input.take(remaining_);
  remaining_ -= bytes.size();
  if (remaining_ == 0) state_ = state_ == State::kSized ? State::kDone : State::kChunkEnd;
  return Next({bytes, is_done()});
}

bool BodyDecoder::end_at_close() {
  if (state_ == State::kUntilClose) state_ = State::kDone;
  return is_done();
}

// RFC 9112 §7.1:  chunked-body = *chunk last-chunk trailer-section CRLF
//                 chunk        = chunk-size [ chunk-ext ] CRLF chunk-data CRLF
Result<bool> BodyDecoder::read_framing(Buffer& input) {
  if (state_ == State::kChunkLine) return read_chunk_line(input);
  if (state_ == State::kTrailers) return read_trailers(input);
  if (input.size() < 2) return false;
  if (input.take(2) != "\r\n") return Error{"a chunk is longer than it says"};
  state_ = State::kChunkLine;
  return true;
}

// Extensions are dropped, so they can neither carry data out nor confuse the next parser.
Result<bool> BodyDecoder::read_chunk_line(Buffer& input) {
  const size_t end = input.view().substr(0, kLongestChunkLine).find('\n');
  if (end == kNowhere) {
    if (input.size() >= kLongestChunkLine) return Error{"a chunk's first line is too long"};
    return false;
  }
  std::string_view line = input.take(end + 1);
  if (!line.ends_with("\r\n")) return Error{"a line ends without a carriage return"};
  line.remove_suffix(2);
  const auto size = std::from_chars(line.data(), line.data() + line.size(), remaining_, 16);
  const std::string_view extensions = trim(line.substr(size.ptr - line.data()));
  if (size.ec != std::errc() || remaining_ > INT64_MAX ||
      (!extensions.empty() && !extensions.starts_with(';')) ||
      std::ranges::any_of(line, [](char c) { return is_control(c) && c != '\t'; })) {
    return Error{"a chunk's size is not a plain hexadecimal number"};
  }
  state_ = remaining_ == 0 ? State::kTrailers : State::kChunkData;
  return true;
}

Result<bool> BodyDecoder::read_trailers(Buffer& input) {
  const size_t length = finder_.find(input.view());
  if ((length == 0 ? input.size() : length) > trailers_limit_)
    return Error{"its trailers exceed limits.head_size"};
  if (length == 0) return false;
  Result<Fields> fields = parse_trailers(input.take(length));
  if (!fields) return fields.error();
  trailers_ = std::move(*fields);
  state_ = State::kDone;
  return true;
}

OrRefusal<std::optional<Piece>> Http1Source::next() {
  Result<std::optional<Piece>> piece = decoder_.next(stream_.input());
  if (piece && !*piece && input_ended_ && stream_.failure().empty() && decoder_.end_at_close()) {
    *piece = Piece{"", true};
  }
  if (decoder_.is_done()) done_.notify();
  if (piece && (*piece || !input_ended_)) return *piece;

  is_broken_ = true;
  if (peer_ == Peer::kAgent) return piece ? client_closed() : bad_request(piece.error().message);
  return bad_response(piece ? "it was cut short" : piece.error().message);
}

Task<> Http1Source::wait() {
  const bool more = co_await stream_.fill();
  input_ended_ = !more;
}

Task<> Http1Source::done() {
  while (!is_done()) co_await done_.wait();
}

void Http1Sink::begin(Framing framing, uint64_t length) {
  framing_ = framing;
  remaining_ = length;
}

void Http1Sink::write(std::string_view bytes) {
  if (bytes.empty() || framing_ == Framing::kNone) return;
  if (framing_ == Framing::kSized) {
    invariant(bytes.size() <= remaining_, "a body keeps to its length");
    remaining_ -= bytes.size();
  }
  if (framing_ == Framing::kChunked) stream_.write(fmt::format("{:x}\r\n", bytes.size()));
  stream_.write(bytes);
  if (framing_ == Framing::kChunked) stream_.write("\r\n");
}

void Http1Sink::end(const Fields& trailers) {
  invariant(framing_ != Framing::kSized || remaining_ == 0, "a body fills its length");
  is_ended_ = true;
  if (framing_ != Framing::kChunked) return;
  std::string text = "0\r\n";
  append_fields(text, trailers, std::nullopt, false);
  stream_.write(text.append("\r\n"));
}

Task<Verdict> Http1Sink::flush() {
  const bool sent = co_await stream_.flush();
  is_done_ = sent && is_ended_;
  if (is_done_ && framing_ == Framing::kUntilClose) stream_.close_output();
  if (sent) co_return Ok{};
  if (peer_ == Peer::kAgent) co_return client_closed();
  co_return bad_response("the origin stopped taking the request");
}

}  // namespace postern::http
