#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace postern {

// Gives what is to stand in a token's place. `path` names its field, after those of the objects around it.
using TokenSwap = std::function<std::string(const std::string& path, const std::string& token)>;

// A sign-in's reply, JSON or a form, with the tokens in these `fields` replaced at any depth.
// Fails if it is neither, and yet names one of them.
Result<std::string> replace_tokens(std::string_view reply, const std::vector<std::string>& fields,
                                   const TokenSwap& swap);

}  // namespace postern
