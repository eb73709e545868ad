#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern {

// The keys that a section of a policy may have. The readers and the schema go by one table.
std::vector<std::string_view> keys_of(std::string_view section);

// JSON Schema, draft 7.
std::string policy_schema();

}  // namespace postern
