#include "policy/decode/compression.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <bit>
#include <span>

#include "base/crypto.h"
#include "base/result.h"
#include "base/text.h"
#include "policy/decode/aws_chunks.h"

namespace postern::decode {
namespace {

using namespace std::string_view_literals;

// The loop around a library's one call.
class Decompressor : public Decoder {
 public:
  State step(std::string_view& input, bool last, Buffer& output) final {
    if (is_between_streams_) {
      if (!last && input.size() < signature_.size() && signature_.starts_with(input)) return State::kHungry;
      if (signature_.empty() || !input.starts_with(signature_)) return State::kEnded;
      is_between_streams_ = false;
      restart();
    }
    std::string_view slice = input.substr(0, kStep);
    const size_t offered = slice.size();
    std::span<char> room = output.prepare(room_size_).first(room_size_);
    const State state = run(slice, room);
    input.remove_prefix(offered - slice.size());
    output.commit(room_size_ - room.size());
    // Most guesses are wrong, and should not cost a real stream's room.
    if (room.empty()) room_size_ = std::min(8 * room_size_, kStep);
    is_between_streams_ = state == State::kEnded;
    if (state == State::kBroken || state == State::kOpaque) return state;
    return is_between_streams_ || room.empty() || !input.empty() ? State::kWorking : starved(last);
  }

  std::string_view obstacle() const final { return "it needs more than 128 MiB to unpack"; }

 protected:
  explicit Decompressor(std::string_view signature) : signature_(signature) {}

  // Takes from the front of both.
  virtual State run(std::string_view& input, std::span<char>& room) = 0;
  virtual void restart() {}

  static Traits compression(std::string_view name, bool is_blockwise = false) {
    return {.name = name,
            .is_compression = true,
            .is_blockwise = is_blockwise,
            .yields_files = true,
            .is_slow = name == "bzip2" || name == "xz"};
  }

  // zlib, bzip2 and xz share the names of these fields, though not their types.
  template <class Stream, class Call>
  static auto run_stream(Stream& stream, std::string_view& input, std::span<char>& room, Call call) {
    stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(input.data()));
    stream.avail_in = static_cast<unsigned>(input.size());
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(room.data());
    stream.avail_out = static_cast<unsigned>(room.size());
    const auto result = call();
    input.remove_prefix(input.size() - stream.avail_in);
    room = room.last(stream.avail_out);
    return result;
  }

 private:
  std::string_view signature_;
  size_t room_size_ = 1 << 10;
  bool is_between_streams_ = false;
};

// RFC 1950, 1951 and 1952
class Inflater final : public Decompressor {
 public:
  explicit Inflater(Coding coding)
      : Decompressor(coding == Coding::kGzip ? "\x1f\x8b" : ""), coding_(coding) {}
  ~Inflater() override { inflateEnd(&stream_); }

  Traits traits() const override { return compression(coding_ == Coding::kGzip ? "gzip" : "deflate"); }
  size_t memory() const override { return 40 << 10; }

 private:
  State run(std::string_view& input, std::span<char>& room) override {
    if (stream_.state == nullptr) {
      if (input.empty()) return State::kWorking;
      invariant(inflateInit2(&stream_, window_bits(input.front())) == Z_OK, "zlib has memory");
    }
    const int result = run_stream(stream_, input, room, [&] { return inflate(&stream_, Z_SYNC_FLUSH); });
    if (result == Z_STREAM_END) return State::kEnded;
    return result == Z_OK || result == Z_BUF_ERROR ? State::kWorking : State::kBroken;
  }

  void restart() override { inflateReset(&stream_); }

  // Without a wrapper, a first byte that ends in 8 would be a stored block with stray bits.
  int window_bits(char first) const {
    constexpr int kEitherWrapper = 32;
    const bool is_raw =
        coding_ == Coding::kRawDeflate || (coding_ == Coding::kDeflate && (first & 0x0f) != Z_DEFLATED);
    return is_raw ? -MAX_WBITS : MAX_WBITS + kEitherWrapper;
  }

  Coding coding_;
  z_stream stream_{};
};

// RFC 8878
class Zstd final : public Decompressor {
 public:
  Zstd() : Decompressor("\x28\xb5\x2f\xfd"), context_(ZSTD_createDCtx()) {
    invariant(context_ != nullptr, "zstd has memory");
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, std::countr_zero(kLargestWindow));
  }

  Traits traits() const override { return compression("zstd", true); }
  size_t memory() const override { return ZSTD_sizeof_DCtx(context_.get()); }

 private:
  // A call that fails does not report what it gave, so no call both reads and writes.
  State run(std::string_view& input, std::span<char>& room) override {
    for (size_t taken = 1; !room.empty() && taken > 0;) {
      ZSTD_inBuffer in{input.data(), is_draining_ ? 0 : input.size(), 0};
      ZSTD_outBuffer out{room.data(), is_draining_ ? room.size() : 0, 0};
      const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(result) != 0) {
        const bool is_too_large = ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge;
        return is_too_large ? State::kOpaque : State::kBroken;
      }
      input.remove_prefix(in.pos);
      room = room.subspan(out.pos);
      if (result == 0) return State::kEnded;
      taken = is_draining_ ? input.size() : 1;
      is_draining_ = !is_draining_ || room.empty();
    }
    return State::kWorking;
  }

  void restart() override { is_draining_ = false; }

  Owned<ZSTD_DCtx, ZSTD_freeDCtx> context_;
  bool is_draining_ = false;
};

// RFC 7932
class Brotli final : public Decompressor {
 public:
  Brotli() : Decompressor(""), state_(BrotliDecoderCreateInstance(nullptr, nullptr, nullptr)) {
    invariant(state_ != nullptr, "brotli has memory");
  }

  Traits traits() const override { return compression("brotli"); }
  size_t memory() const override { return 16 << 20; }

 private:
  State run(std::string_view& input, std::span<char>& room) override {
    const uint8_t* next_in = unsigned_bytes(input.data());
    uint8_t* next_out = unsigned_bytes(room.data());
    size_t unread = input.size();
    size_t unwritten = room.size();
    const BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state_.get(), &unread, &next_in, &unwritten, &next_out, nullptr);
    input.remove_prefix(input.size() - unread);
    room = room.last(unwritten);
    if (result == BROTLI_DECODER_RESULT_SUCCESS) return State::kEnded;
    return result == BROTLI_DECODER_RESULT_ERROR ? State::kBroken : State::kWorking;
  }

  Owned<BrotliDecoderState, BrotliDecoderDestroyInstance> state_;
};

class Xz final : public Decompressor {
 public:
  Xz()
      : Decompressor(
            "\xfd"
            "7zXZ\0"sv) {
    start();
  }
  ~Xz() override { lzma_end(&stream_); }

  Traits traits() const override { return compression("xz"); }
  size_t memory() const override { return lzma_memusage(&stream_); }

 private:
  State run(std::string_view& input, std::span<char>& room) override {
    const lzma_ret result = run_stream(stream_, input, room, [&] { return lzma_code(&stream_, LZMA_RUN); });
    if (result == LZMA_STREAM_END) return State::kEnded;
    if (result == LZMA_MEMLIMIT_ERROR) return State::kOpaque;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? State::kWorking : State::kBroken;
  }

  void restart() override { start(); }
  void start() {
    constexpr size_t kOwnNeeds = 1 << 20;
    invariant(lzma_stream_decoder(&stream_, kLargestWindow + kOwnNeeds, 0) == LZMA_OK, "xz has memory");
  }

  lzma_stream stream_{};
};

class Bzip2 final : public Decompressor {
 public:
  Bzip2() : Decompressor("BZh") { start(); }
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

  Traits traits() const override { return compression("bzip2", true); }
  size_t memory() const override { return 4 << 20; }

 private:
  State run(std::string_view& input, std::span<char>& room) override {
    const int result = run_stream(stream_, input, room, [&] { return BZ2_bzDecompress(&stream_); });
    if (result == BZ_STREAM_END) return State::kEnded;
    return result == BZ_OK ? State::kWorking : State::kBroken;
  }

  void restart() override {
    BZ2_bzDecompressEnd(&stream_);
    start();
  }
  void start() { invariant(BZ2_bzDecompressInit(&stream_, 0, 0) == BZ_OK, "bzip2 has memory"); }

  bz_stream stream_{};
};

// Some senders name a character set where a coding belongs. These leave ASCII as it is.
bool is_no_coding(const std::string& name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"identity", "none", "binary", "utf-8", "utf8", "ascii", "us-ascii", "latin1", "latin-1"});
  constexpr auto kFamilies = std::to_array<std::string_view>(
      {"iso-8859-", "windows-125", "cp125", "koi8", "euc-", "shift_jis", "gb2312", "gbk", "gb18030", "big5"});
  return is_any_of_ignoring_case(name, kNames) ||
         std::ranges::any_of(kFamilies, [&](std::string_view family) { return name.starts_with(family); });
}

std::optional<Coding> coding_named(std::string_view name) {
  if (iequals(name, "gzip") || iequals(name, "x-gzip")) return Coding::kGzip;
  if (iequals(name, "deflate")) return Coding::kDeflate;
  if (iequals(name, "zstd")) return Coding::kZstd;
  if (iequals(name, "br")) return Coding::kBrotli;
  return std::nullopt;
}

}  // namespace

// RFC 9110 §8.4: they are listed in the order in which they were applied.
std::optional<Codings> content_codings(const Fields& fields) {
  constexpr size_t kMost = 4;
  Codings codings;
  for (const Field& field : fields) {
    if (!reads_as(field.name, "Content-Encoding")) continue;
    for (const std::string_view name : split_list(field.value)) {
      // Amazon S3 takes this for its own framing, which leaves the content as it is.
      if (is_no_coding(lowered(name)) || iequals(name, "aws-chunked")) continue;
      const std::optional<Coding> coding = coding_named(name);
      if (!coding || codings.size() == kMost) return std::nullopt;
      codings.insert(codings.begin(), *coding);
    }
  }
  return codings;
}

std::unique_ptr<Decoder> make_decompressor(Coding coding) {
  switch (coding) {
    case Coding::kZstd: return std::make_unique<Zstd>();
    case Coding::kBrotli: return std::make_unique<Brotli>();
    case Coding::kXz: return std::make_unique<Xz>();
    case Coding::kBzip2: return std::make_unique<Bzip2>();
    case Coding::kAwsChunked: return make_aws_chunk_reader();
    default: return std::make_unique<Inflater>(coding);
  }
}

}  // namespace postern::decode
