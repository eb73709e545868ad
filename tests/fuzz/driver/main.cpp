// libFuzzer's entry. $POSTERN_FUZZ names the target.
#include <cstdint>

#include "base/files.h"
#include "tests/fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace postern;
  static const auto kTarget = fuzz::targets().at(environment_variable("POSTERN_FUZZ").value_or(""));
  kTarget(fuzz::Input({reinterpret_cast<const char*>(data), size}));
  return 0;
}
