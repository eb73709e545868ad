#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

class Format;

// Whether a text is a window on a longer stream.
struct Edges {
  bool more_after = false;
  size_t message_start = 0;   // a word starts here, whatever stands before it
  bool case_is_lost = false;  // as in a host name
  bool more_before = false;
};

// Of a file in an archive. A git pack tells it only after the file.
struct PartName {
  std::string text;
  bool is_known = false;
};

struct Match {
  enum class Kind : uint8_t {
    kSecret,
    kGuess,     // only ever recorded
    kFragment,  // of a protected value, too short to stop a request by itself
    kOpaque,    // content that cannot be read
    kIgnored,   // by `inspect.ignore`. It goes no further than its layer
  };

  uint64_t begin = 0;
  uint64_t end = 0;
  std::string detector;
  Kind kind = Kind::kSecret;
  const Format* format = nullptr;
  uint64_t label = 0;  // how much of the start only announces the secret, as `API_KEY=` does
  std::string fingerprint;
  std::string obstacle;    // of opaque content
  size_t fragment_at = 0;  // where in its value it starts
  size_t fragment_size = 0;

  // The way to it, outermost first.
  std::string encoding;  // "gzip,json"
  std::vector<std::shared_ptr<const PartName>> parts;
  bool is_in_container = false;  // then the offsets only say where that starts
  bool is_in_run = false;        // of base64 or the like
  unsigned shift = 0;  // it starts this many bits into its first byte, and ends as many into its last
};

struct Scan {
  std::vector<Match> matches;
  // No text that follows can make, or lengthen, a match out of any byte before this offset.
  size_t settled = 0;
  std::vector<Match> ignored;
  size_t hits = 0;  // of literals, each of which has had a closer look
};

// Looks for something in a text as it stands. It keeps no state, so any thread may use it.
class Finder {
 public:
  virtual ~Finder() = default;
  virtual Scan scan(std::string_view text, Edges edges) const = 0;
};

// Puts `outer` before the encodings that `match` already has.
inline void wrap_encoding(Match& match, std::string_view outer) {
  if (!outer.empty())
    match.encoding = std::string(outer) + (match.encoding.empty() ? "" : ",") + match.encoding;
}

}  // namespace postern
