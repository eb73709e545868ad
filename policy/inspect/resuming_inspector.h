#pragma once

#include "policy/inspect/body_inspector.h"
#include "policy/inspect/clean_starts.h"

namespace postern {

// Inspects a body from where it stops being like one that was clean. An agent sends its whole conversation
// with each turn, so that is near the end. It is for one plain body of a declared length.
class ResumingInspector final : public BodyFilter {
 public:
  // A shorter body is not worth it.
  static constexpr size_t kShortest = 32 << 10;

  struct Memory {
    CleanStarts& starts;
    std::string agent;
    std::function<uint64_t()> version;  // of what the finder seeks
    MemoryAccount* account = nullptr;
  };

  ResumingInspector(const Finder& finder, BodyInspector::Terms terms, std::shared_ptr<Budget> budget,
                    Findings& findings, Memory memory);

  void push(std::string_view bytes, bool last) override;
  OrRefusal<Output> pull() override;

 private:
  // Gives how many of them are as in `known_`.
  size_t compare(std::string_view bytes);
  void resume(std::string_view bytes, size_t same, bool last);
  std::vector<Match> skipped_guesses() const;
  void keep(std::string_view bytes);
  void note_restart();
  void remember();

  const Finder& finder_;
  BodyInspector::Terms terms_;
  std::shared_ptr<Budget> budget_;
  Findings& findings_;
  Memory memory_;
  const uint64_t version_;

  std::vector<CleanStarts::Shared> alike_;  // with all of the body so far
  CleanStarts::Shared known_;               // the one that it is like for longest
  uint64_t seen_ = 0;
  uint64_t skipped_ = 0;  // here the inspector begins
  uint64_t needed_ = 0;   // for that to be safe
  uint64_t released_ = 0;
  bool is_last_ = false;

  std::optional<BodyInspector> inspector_;
  std::string held_;  // what it gets first, if that has come in several pieces
  CleanStart fresh_;  // from skipped_ on
  size_t room_ = 0;   // for that
  MemoryCharge charge_{memory_.account};
};

}  // namespace postern
