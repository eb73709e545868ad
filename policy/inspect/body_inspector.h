#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "policy/inspect/body_filter.h"
#include "policy/inspect/findings.h"
#include "policy/inspect/layer.h"
#include "policy/inspect/redactor.h"
#include "policy/inspect/secret_delivery.h"
#include "policy/rules/rules.h"

namespace postern {

// Lets a body's bytes through once nothing that they spell can be part of a match.
// After a last piece another message may follow, and a match may span the two.
class BodyInspector final : public BodyFilter {
 public:
  static constexpr size_t kMostGuesses = 128;  // with which there is still progress()

  struct Terms {
    OnSecret on_secret = OnSecret::kBlock;
    bool passes_opaque = false;
    decode::Codings declared;
    bool is_file = true;  // see Layer::Nature
    bool decodes_undeclared = true;
    // At a sign-in, this host's own tokens only warn: clients send it a secret that is built into them.
    const Host* issuer = nullptr;
    // If there are any, their `on_secret` and `passes_opaque` hold, and may change at any time.
    const Terms* latest = nullptr;
    // Its sender hears no answer before its end, so a refusal may as well name all that stops it.
    bool reads_to_end = false;
    // The body's start, which is known to be clean and is not pushed.
    std::string_view skipped;
    // If set, secrets are staged in it as their bytes are released.
    SecretDelivery* delivery = nullptr;
    // For a body that is inspected again during its upload: how many bytes the origin already has.
    uint64_t sent_size = 0;
  };

  // Of a body in which nothing but guesses has been found so far.
  struct Progress {
    uint64_t plain_from = 0;  // since here it has been text, in no container or encoded run
    uint64_t settled = 0;
    uint64_t seen = 0;
  };

  BodyInspector(const Finder& finder, Terms terms, std::shared_ptr<Budget> budget, Findings& findings);

  void push(std::string_view bytes, bool last) override;
  OrRefusal<Output> pull() override;
  // Nothing in the middle of a step, or once anything else has been found.
  std::optional<Progress> progress() const;
  // The first of each, up to then.
  const std::vector<Match>& guesses() const { return guesses_; }

 private:
  void inspect_slice();
  bool work();
  SecretDisposition dispose_of(const Match& secret);
  void track_secret(const Match& match, SecretDisposition disposition);
  bool is_releasing_secret() const;
  void stage_secrets();
  void weigh(Match match);
  void end_progress_at(const Match& match);
  void add_fatal(Match match);
  size_t most_fatal() const;
  bool has_found_enough() const;
  Refusal refuse();
  void note_those_named();
  OrRefusal<std::string_view> release();
  std::string place_of(const Match& match) const;

  Terms terms_;
  std::shared_ptr<Budget> budget_;
  Findings& findings_;
  Search search_;

  std::string_view input_;
  std::string_view whole_;  // if the message has come in one piece, which then need not be copied
  bool last_ = false;
  bool has_input_ = false;
  bool is_working_ = false;

  std::unique_ptr<Layer> message_;

  std::string earlier_;
  uint64_t released_ = 0;
  std::optional<Redactor> redactor_;
  Buffer last_output_;

  // By disposition: the offset of the first secret that is let through and has not been released yet.
  std::map<SecretDisposition, uint64_t> unreleased_secrets_;
  bool is_paused_ = false;

  // Matches wait here until their file's name is known. After a fatal one, nothing more is released.
  std::vector<Match> fatal_;
  std::vector<Match> unnamed_;
  bool has_reported_exhaustion_ = false;

  bool has_progress_ended_ = false;
  std::vector<Match> guesses_;
  uint64_t plain_from_ = 0;
};

}  // namespace postern
