#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <vector>
#include "policy/inspect/finder.h"

namespace postern {

// The first bytes of a body, in which inspection has found nothing but guesses.
struct CleanStart {
  // For any body with the same first `needs` bytes, inspection may as well begin at `offset`.
  struct Restart {
    uint64_t offset = 0;
    uint64_t needs = 0;
  };

  std::string text;
  std::vector<Restart> restarts;  // in order
  std::vector<Match> guesses;

  size_t memory() const { return text.size() + guesses.size() * sizeof(Match); }
  Restart restart_within(uint64_t same) const;
};

// Those of the bodies that agents have lately sent. They are compared byte by byte, which is faster than any
// hash and cannot collide. It is for one thread.
class CleanStarts {
 public:
  static constexpr size_t kLongest = 4 << 20;
  static constexpr size_t kMostBytes = 8 << 20;
  static constexpr size_t kMostOfAgent = 4;
  using Shared = std::shared_ptr<const CleanStart>;

  // `version` stands for all that could change a verdict. With a later one, all is forgotten.
  std::vector<Shared> of(const std::string& agent, uint64_t version);
  // `replaced` may be null.
  void add(const std::string& agent, uint64_t version, Shared start, const Shared& replaced);

 private:
  struct Entry {
    std::string agent;
    Shared start;
  };

  void forget(std::list<Entry>::iterator entry);

  uint64_t version_ = 0;
  std::list<Entry> entries_;  // the newest first
  size_t bytes_ = 0;
};

}  // namespace postern
