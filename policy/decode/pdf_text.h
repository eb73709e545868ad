#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// The strings that a page of a PDF shows (ISO 32000-1 §9.4), without the kerning between them.
namespace postern::decode {

// `at` is where a T stands.
bool shows_pdf_text(std::string_view text, size_t at);
Opening open_pdf_text(std::string_view text, size_t at);

}  // namespace postern::decode
