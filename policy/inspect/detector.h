#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/keys.h"
#include "base/text.h"
#include "policy/config/inspect_settings.h"
#include "policy/inspect/finder.h"
#include "policy/inspect/literals.h"
#include "policy/inspect/secret_fragments.h"
#include "policy/inspect/value_tables.h"

namespace postern {

// Finds token formats, protected values and the user's patterns.
//
// One pass looks for literals: the formats' prefixes and the anchors of protected values.
// Only after a prefix does a regular expression run.
class Detector final : public Finder {
 public:
  // Whether a JWT would authenticate to Postern. Empty if none would.
  using LoginPredicate = std::function<bool(std::string_view)>;

  // Throws SetupError if `settings` ignores something that does not exist. What `previous` has prepared may
  // be shared.
  Detector(const std::vector<ProtectedValue>& values, std::vector<std::string> placeholders, const Keys& keys,
           const InspectSettings& settings = {}, const Detector* previous = nullptr,
           LoginPredicate is_proxy_login = {});

  Scan scan(std::string_view text, Edges edges) const override;
  // Whether `inspect.ignore` names the detector, the value's fingerprint, or its provider's format.
  bool ignores(std::string_view detector, std::string_view value) const;

 private:
  struct Prefix {
    const Format* format;
    std::string_view text;
  };
  struct Value {
    std::string detector;
    std::string fingerprint;
  };

  struct Table {
    std::vector<Prefix> prefixes;
    std::vector<Value> values;
    SecretFragments pieces;
    Literals literals;  // the prefixes, then the anchors
  };

  Table make_table(const std::vector<ProtectedValue>& values, bool has_formats) const;
  void add_placeholders(std::vector<std::string> placeholders);
  void scan_for(const Table& table, std::string_view text, Edges edges, Scan& scan) const;
  void check_ignored(const InspectSettings& settings) const;
  void confirm_token(const Prefix& prefix, const Literals::Hit& hit, std::string_view text, Edges edges,
                     Scan& scan) const;
  size_t confirm_key(const Format& format, const Literals::Hit& hit, std::string_view text, Edges edges,
                     Scan& scan) const;
  bool is_placeholder(std::string_view token) const;
  void confirm_piece(const Table& table, const Literals::Hit& hit, std::string_view text, Edges edges,
                     Scan& scan) const;
  void scan_patterns(std::string_view text, Edges edges, Scan& scan) const;
  std::string fingerprint(std::string_view secret) const;

  LoginPredicate is_proxy_login_;
  Keys::List fingerprint_keys_;
  std::vector<UserPattern> patterns_;
  std::set<std::string, std::less<>> ignored_;
  ValueTables<Table> tables_;
  std::vector<std::string> placeholders_;  // and those of their ends that have a token's shape, sorted
};

}  // namespace postern
