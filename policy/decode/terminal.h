#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// A terminal's control sequences (ECMA-48 §5.4), with the ESC as it is or as tools show it: ^[, \e or \033.
namespace postern::decode {

// `bracket` is where a [ stands.
bool starts_control_sequence(std::string_view text, size_t bracket);
Opening open_terminal(size_t bracket);

}  // namespace postern::decode
