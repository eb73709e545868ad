#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// The text of HTML and XML, and so of office files: without tags, and with characters for entities.
namespace postern::decode {

// With an end tag, a line break's tag or an entity.
bool starts_with_markup(std::string_view text);
Opening open_markup(size_t at);

}  // namespace postern::decode
