#include "proxy/exchange/flow.h"

namespace postern {

using net::Task;

Task<Verdict> Flow::pump(http::BodySource& from, BodyFilter& filter, http::BodySink& to,
                         Checkpoint& checkpoint) {
  constexpr auto kLongestTurn = std::chrono::milliseconds(2);
  bytes_sent_ = 0;
  has_ended_ = false;
  while (true) {
    const OrRefusal<std::optional<http::Piece>> next = from.next();
    if (!next) co_return next.error();
    if (!*next) {
      // What has come so far goes out before any wait: an event is never held for the next.
      const Verdict flushed = co_await flush(to);
      if (!flushed) co_return flushed;
      co_await wait(from);
      continue;
    }
    const http::Piece piece = **next;
    Verdict cleared = piece.last ? checkpoint.check_trailers(from.trailers()) : Ok{};
    if (cleared && checkpoint.is_due(bytes_sent_)) cleared = co_await checkpoint.clear();
    if (!cleared) co_return cleared;
    filter.push(piece.bytes, piece.last);
    const Verdict passed = co_await pass(filter, to, checkpoint);
    if (!passed) co_return passed;
    if (piece.last) break;
    // One read can hold thousands of tiny pieces.
    if (net::Clock::now() - last_progress_ > kLongestTurn) {
      const Verdict flushed = co_await flush_and_yield(to);
      if (!flushed) co_return flushed;
    }
  }
  to.end(from.trailers());
  has_ended_ = true;
  co_return co_await flush(to);
}

Task<Verdict> Flow::pass(BodyFilter& filter, http::BodySink& to, Checkpoint& checkpoint) {
  while (true) {
    const OrRefusal<BodyFilter::Output> output = filter.pull();
    if (!output) co_return output.error();
    if (memory_.is_overdrawn()) co_await memory_.wait_for_room();
    if (checkpoint.is_due(bytes_sent_ + output->bytes.size())) {
      const Verdict cleared = co_await checkpoint.clear();
      if (!cleared) co_return cleared;
    }
    to.write(output->bytes);
    bytes_sent_ += output->bytes.size();
    const bool needs_flush = !output->bytes.empty() && checkpoint.on_write(bytes_sent_);
    if (!output->more && !needs_flush) co_return Ok{};
    const Verdict flushed = co_await flush_and_yield(to);
    if (!flushed || !output->more) co_return flushed;
  }
}

Task<> Flow::drain(http::BodySource& from) {
  while (true) {
    const OrRefusal<std::optional<http::Piece>> next = from.next();
    if (!next || (*next && (*next)->last)) co_return;
    if (*next) {
      co_await net::yield();
    } else {
      co_await wait(from);
    }
  }
}

Task<Verdict> Flow::flush(http::BodySink& to) {
  awaited_ = Awaited::kSink;
  Verdict flushed = co_await to.flush();
  awaited_ = Awaited::kNothing;
  note_progress();
  co_return std::move(flushed);
}

Task<Verdict> Flow::flush_and_yield(http::BodySink& to) {
  Verdict flushed = co_await flush(to);
  co_await net::yield();
  note_progress();
  co_return std::move(flushed);
}

Task<> Flow::wait(http::BodySource& from) {
  awaited_ = Awaited::kSource;
  co_await from.wait();
  awaited_ = Awaited::kNothing;
  note_progress();
}

}  // namespace postern
