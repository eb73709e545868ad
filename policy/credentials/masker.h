#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fields.h"
#include "policy/inspect/body_filter.h"
#include "policy/inspect/detector.h"
#include "policy/inspect/unpacker.h"

namespace postern {

// Finds real values in what an origin sends back: plain, escaped, or in base64 as Basic has them.
class Echoes final : public Finder {
 public:
  // An echo is known by a piece of half its length, within these bounds, so part of one counts too.
  static constexpr size_t kShortestPiece = 20;
  static constexpr size_t kLongestPiece = 48;

  // What `previous` has prepared may be shared.
  explicit Echoes(const std::vector<ProtectedValue>& values, const Echoes* previous = nullptr);

  Scan scan(std::string_view text, Edges edges) const override;

  // Masking keeps every length, so framing, ranges and Content-Length stay true.
  void mask(std::string& text) const;
  void mask(Fields& fields) const;

 private:
  static constexpr size_t kShortestHeld = 4;

  // Where a piece stands.
  struct Anchor {
    size_t spelling;
    size_t offset;
  };

  struct Table {
    explicit Table(const std::vector<ProtectedValue>& values);
    size_t unfinished(std::string_view text) const;
    void scan(std::string_view text, Edges edges, Scan& result) const;

    std::vector<std::string> spellings;
    std::vector<Anchor> anchors;
    Literals pieces;
    PrefixSet starts;
  };

  ValueTables<Table> tables_;
};

// Writes stars over the echoes in a body. A gzip body comes out unpacked.
class Masker final : public BodyFilter {
 public:
  Masker(const Finder& echoes, bool is_gzip);

  void push(std::string_view bytes, bool last) override;
  OrRefusal<Output> pull() override;

 private:
  std::string_view mask(std::string_view bytes, bool last);

  const Finder& echoes_;
  std::unique_ptr<BodyFilter> source_;
  bool last_ = false;
  std::string held_;       // the end that could start an echo
  size_t held_stars_ = 0;  // how much of it lies in an echo that began earlier
  std::string output_;
};

// Narrows Accept-Encoding to the codings that masking can see through.
void accept_only_maskable(Fields& request_fields);

// For a response that masking cannot make safe.
Refusal unmaskable(std::string_view cause);

}  // namespace postern
