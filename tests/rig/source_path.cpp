#include "tests/rig/process.h"

namespace postern::rig {

Path get_source_path(const Path& relative_path) {
  return Path(POSTERN_SOURCE_DIR) / relative_path;
}

}  // namespace postern::rig
