#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/owned.h"
#include "base/wall_time.h"
#include "proxy/report/record.h"

namespace postern {

// Any thread may use it. No label is ever text that the agent chose.
class Metrics : Pinned {
 public:
  Metrics();
  ~Metrics();

  void count(const Record& record);
  void count_reloads(uint64_t good, uint64_t bad);
  void add_connections(int change);

  void add_held(int change);
  void set_unapplied_files(size_t count);
  void set_ca_expiry(WallTime time);

  // What is looked at when the metrics are asked for. One thread at a time sets it.
  struct Health {
    bool is_ready = false;
    bool has_state = false;
    size_t memory = 0;
    size_t memory_limit = 0;
    std::map<std::string, bool> failing_credentials;
  };
  void set_health(const Health& health);

  // In Prometheus's text format.
  std::string text() const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace postern
