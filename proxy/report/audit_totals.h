#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "base/wall_time.h"
#include "policy/content/model_answer.h"

namespace postern {

// The `tokens` of an audit record, if it has any.
std::optional<models::Tokens> parse_record_tokens(std::string_view record);

// Adds up decisions of the audit, for the console.
class AuditTotals {
 public:
  static constexpr size_t kMostNames = 10'000;  // of each ranking
  static constexpr size_t kMostRanked = 10;
  static constexpr int kMostBuckets = 180;

  AuditTotals(WallTime since, WallTime until);

  void add(std::string_view line);
  // `from` is how far back all lines have been added.
  JsonObject json(std::string_view from) const;

 private:
  struct Counts {
    uint64_t allowed = 0;
    uint64_t denied = 0;
    uint64_t secrets = 0;
    uint64_t input = 0;
    uint64_t cached = 0;
    uint64_t output = 0;

    void add(const Counts& more);
    JsonObject json() const;
  };
  using Ranking = StringMap<Counts>;

  static void count(Ranking& ranking, std::string_view name, const Counts& counts);
  static std::vector<JsonObject> top_of(const Ranking& ranking, std::string_view key);

  WallTime until_;
  std::chrono::seconds bucket_;
  std::string last_second_;
  WallTime last_bucket_;
  Counts all_;
  std::map<WallTime, Counts> traffic_;
  Ranking secrets_;  // by what became of them
  Ranking agents_;   // by PROFILE NAME
  Ranking hosts_;
  Ranking refused_hosts_;
  Ranking models_;
  Ranking replicas_;
};

}  // namespace postern
