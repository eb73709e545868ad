#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/fields.h"
#include "policy/decode/decoder.h"

namespace postern::decode {

enum class Coding : uint8_t {
  kGzip,
  kZlib,
  kRawDeflate,
  kDeflate,  // as HTTP names it. That means zlib, but some senders leave the wrapper out
  kZstd,
  kBrotli,
  kXz,
  kBzip2,
  kAwsChunked,
};

// Outermost first.
using Codings = std::vector<Coding>;

// What Content-Encoding says, unless that is something that Postern cannot undo.
std::optional<Codings> content_codings(const Fields& fields);

// The largest window or dictionary that a stream may ask for. It is what `zstd --ultra -22` takes.
constexpr size_t kLargestWindow = 128 << 20;

// Streams of one kind that follow each other are read as one, as their tools do.
std::unique_ptr<Decoder> make_decompressor(Coding coding);

}  // namespace postern::decode
