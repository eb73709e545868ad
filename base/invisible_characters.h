#pragma once

#include <string_view>

#include "base/result.h"

namespace postern {

// Fails, naming the character, if `text` has a character that looks like a space or like nothing. Web pages
// and word processors put them in pasted text.
Status check_no_invisible_characters(std::string_view text);

}  // namespace postern
