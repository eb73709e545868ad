#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace postern::fuzz {

// Its first byte says where the rest is split.
class Input {
 public:
  explicit Input(std::string_view bytes)
      : seed_(bytes.empty() ? 0 : static_cast<uint8_t>(bytes.front())),
        text_(bytes.substr(bytes.empty() ? 0 : 1)) {}

  std::string_view text() const { return text_; }
  // At least one, and at most 64.
  std::vector<std::string_view> pieces() const;
  // From 0 to 7, for a target that has several ways to read.
  unsigned variant() const { return seed_ >> 5; }

 private:
  unsigned seed_;
  std::string_view text_;
};

// Each takes any input, and ends the process if a property fails.
void promise(const Input& input);
void http2(const Input& input);
void client_hello(const Input& input);

void http1(const Input& input);
void websocket(const Input& input);
void dns(const Input& input);
void patterns(const Input& input);
void policy(const Input& input);
void dotenv(const Input& input);
void decoders(const Input& input);
void git(const Input& input);
void graphql(const Input& input);
void model(const Input& input);

void channel(const Input& input);
void audit(const Input& input);
void proxy_header(const Input& input);
void jwt(const Input& input);

// By the names of their folders in corpus/.
const std::map<std::string, void (*)(const Input&)>& targets();

}  // namespace postern::fuzz
