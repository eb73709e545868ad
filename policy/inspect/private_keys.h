#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/decode/decoder.h"

namespace postern {

// The base64 of a private key, whatever a tool has put between its lines.
struct KeyLines {
  // Reads from `from` on: after the key's first line, or at the start of its base64.
  static KeyLines read(std::string_view text, size_t from);

  // What tells this key from others, however it is folded.
  std::string_view identity() const;

  std::vector<decode::Span> stretches;  // nothing but line breaks stands between the lines of one
  std::string start;                    // of its base64
  bool is_random = false;
  size_t read_to = 0;
  bool may_go_on = false;  // beyond the text's end
};

}  // namespace postern
