#pragma once

#include <string>

#include "base/owned.h"
#include "policy/config/settings.h"

namespace postern {

// The log goes to stderr from a thread of its own, and drops lines rather than hold a worker up.
class Log : Pinned {
 public:
  struct Style {
    bool is_for_person = false;  // as under `run`: only warnings, and no time
    std::string level;           // of --log-level, which beats the policy's

    void apply(const Settings& settings) const;
  };

  explicit Log(const Style& style);
  ~Log();

  // Writes to stderr, and waits for its reader. Any thread may call it.
  static void write(std::string_view text);
  // From now on, write() drops its text once stderr has had no room for a second, so that the process can
  // exit.
  static void begin_shutdown();
};

}  // namespace postern
