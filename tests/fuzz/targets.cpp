#include "tests/fuzz/targets.h"

#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace postern::fuzz {

std::vector<std::string_view> Input::pieces() const {
  constexpr size_t kMost = 64;
  std::mt19937 random(seed_);
  std::vector<std::string_view> pieces;
  std::string_view rest = text_;
  do {
    pieces.push_back(rest.substr(0, pieces.size() + 1 < kMost ? 1 + random() % (1 + seed_) : rest.size()));
    rest.remove_prefix(pieces.back().size());
  } while (!rest.empty());
  return pieces;
}

const std::map<std::string, void (*)(const Input&)>& targets() {
  static const std::map<std::string, void (*)(const Input&)> kAll = {{"promise", promise},
                                                                     {"http2", http2},
                                                                     {"client_hello", client_hello},
                                                                     {"http1", http1},
                                                                     {"websocket", websocket},
                                                                     {"dns", dns},
                                                                     {"patterns", patterns},
                                                                     {"policy", policy},
                                                                     {"dotenv", dotenv},
                                                                     {"decoders", decoders},
                                                                     {"git", git},
                                                                     {"graphql", graphql},
                                                                     {"model", model},
                                                                     {"channel", channel},
                                                                     {"audit", audit},
                                                                     {"proxy_header", proxy_header},
                                                                     {"jwt", jwt}};
  return kAll;
}

}  // namespace postern::fuzz
