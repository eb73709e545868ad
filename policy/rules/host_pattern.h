#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "policy/rules/host.h"

namespace postern {

// `*`, `*.example.com`, `.example.com`, one name, one address or a range of addresses.
class HostPattern {
 public:
  HostPattern() = default;
  static Result<HostPattern> parse(std::string_view text);

  bool matches(const Host& host) const;
  bool covers(const HostPattern& other) const;
  bool overlaps(const HostPattern& other) const { return covers(other) || other.covers(*this); }

  bool is_any() const { return name_.empty() && !range_; }
  bool is_subdomains() const { return name_.starts_with('.'); }
  // The name, or `.example.com` for both ways to name what is below it. Empty for the other kinds.
  const std::string& name() const { return name_; }
  // Where an index has to have it.
  std::vector<std::string> keys() const;
  const std::optional<IpRange>& range() const { return range_; }

 private:
  std::string name_;
  bool includes_parent_ = false;
  std::optional<IpRange> range_;
};

// Finds the entries whose pattern may match a host, in time that does not grow with the others.
template <class Entry>
class HostIndex {
 public:
  void add(const std::string& key, Entry entry) { entries_[key].push_back(std::move(entry)); }
  void add(const HostPattern& pattern, const Entry& entry) {
    for (const std::string& key : pattern.keys()) add(key, entry);
  }

  // Most specific first. The caller still has to match each one.
  template <class Visitor>
  void visit(std::string_view host, Visitor visitor) const {
    while (true) {
      if (const auto found = entries_.find(host); found != entries_.end()) {
        for (const Entry& entry : found->second) visitor(entry);
      }
      if (host.empty()) return;
      host.remove_prefix(std::min(host.find('.', 1), host.size()));
    }
  }

 private:
  StringMap<std::vector<Entry>> entries_;
};

}  // namespace postern
