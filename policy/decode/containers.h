#pragma once

#include <string_view>
#include <vector>

#include "policy/decode/decoder.h"

// Compressed streams, archive members, form parts and git packs, known by their signatures.
// They are opened wherever they stand, so what wraps them need not be understood.
namespace postern::decode {

// Those that start at `from` or later, in the order of their ends.
std::vector<Span> find_signatures(std::string_view text, size_t from);

// Where in a text a container is to be expected.
struct Surroundings {
  size_t file_start = std::string_view::npos;  // if that is still in the text
  size_t last_end = std::string_view::npos;    // of the container before
};

Opening open_container(std::string_view text, Span signature, Surroundings surroundings);

}  // namespace postern::decode
