#include "proxy/report/usage.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/audit_names.h"
#include "cli/commands.h"

namespace postern::cli {
namespace {

struct UsageOptions : Locations {
  std::vector<std::string> files;
  std::string by = "model";
  bool json = false;
};

using Rows = std::map<UsageKey, Usage>;

void print_json(const Rows& rows, const std::string& by) {
  std::vector<JsonObject> objects;
  for (const auto& [key, row] : rows) {
    JsonObject& object = objects.emplace_back().add_or_null(by, key.name);
    if (by == "agent") object.add_or_null("profile", key.profile);
    object.add("requests", row.requests)
        .add("input", row.tokens.input)
        .add("cached", row.tokens.cached)
        .add("output", row.tokens.output);
  }
  fmt::print("{}\n", json_array(objects));
}

std::string format_label(const UsageKey& key) {
  return format_agent_label(key.profile, key.name.empty() ? "-" : key.name);
}

void print_table(const Rows& rows, const std::string& by) {
  size_t width = by.size();
  for (const auto& [key, row] : rows) width = std::max(width, format_label(key).size());
  const auto print = [&](std::string_view name, auto... cells) {
    fmt::print("{:{}}  {:>8}  {:>12}  {:>12}  {:>12}\n", name, width, cells...);
  };
  print(uppered(by), "REQUESTS", "INPUT", "CACHED", "OUTPUT");
  Usage total;
  for (const auto& [key, row] : rows) {
    print(format_label(key), row.requests, row.tokens.input, row.tokens.cached, row.tokens.output);
    total.requests += row.requests;
    total.tokens += row.tokens;
  }
  print("total", total.requests, total.tokens.input, total.tokens.cached, total.tokens.output);
}

int usage(const UsageOptions& options) {
  std::vector<std::string> names = options.files;
  if (const std::string directory = get_default_audit_directory(options);
      names.empty() && std::filesystem::exists(directory))
    names.push_back(directory);
  AuditInput input(names, {.may_be_empty = options.files.empty()});
  const Rows rows = sum_usage(input, options.by);
  options.json ? print_json(rows, options.by) : print_table(rows, options.by);
  input.require_complete();
  return 0;
}

}  // namespace

void add_usage(const Flags& parent) {
  const auto [flags, options] =
      parent.add("usage", "Add up the tokens that models have read and written", usage);
  flags.list("FILE", options.files, "", kAuditPathsHelp);
  flags.text("--by", options.by, "agent|profile|model", "One row for each (default: model)")
      .one_of({"agent", "profile", "model"});
  flags.toggle("--json", options.json, "Print a JSON list");
}

}  // namespace postern::cli
