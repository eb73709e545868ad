#include "base/result.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace postern {

void invariant(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "postern: internal error: expected that {}\n", what);
  std::abort();
}

}  // namespace postern
