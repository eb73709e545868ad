#pragma once

#include <memory>

#include "policy/decode/decoder.h"

namespace postern::decode {

// S3's `Content-Encoding: aws-chunked`: HTTP's chunks and trailers once more, inside the body.
std::unique_ptr<Decoder> make_aws_chunk_reader();

}  // namespace postern::decode
