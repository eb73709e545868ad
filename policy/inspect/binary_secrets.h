#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern {

// Whether it has a control character that no text has.
bool is_binary(std::string_view bytes);

// What is worth protecting in a keystore or another binary file: its random stretches, which no other file of
// its kind has, but not the certificates or the public key in it. Of a large file, samples from all over it.
std::vector<std::string> secrets_in_binary(std::string_view bytes);

}  // namespace postern
