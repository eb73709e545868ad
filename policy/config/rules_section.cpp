#include <fmt/core.h>

#include <memory>
#include <vector>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/config/pattern_list.h"
#include "policy/config/schema.h"
#include "policy/config/sections.h"
#include "policy/content/git.h"
#include "policy/content/rights.h"

namespace postern::sections {
namespace {

using yaml::Node;

// The one `allow`, `ask` or `deny` of a rule or a test.
std::pair<Action, const Node&> read_action(const Node& entry) {
  std::optional<Action> found;
  for (const Action action : {Action::kAllow, Action::kAsk, Action::kDeny}) {
    const Node* given = entry.find(action_name(action));
    if (given != nullptr && found)
      given->fail(fmt::format("one entry cannot both {} and {}; start a new one with -", action_name(*found),
                              action_name(action)));
    if (given != nullptr) found = action;
  }
  if (!found) entry.fail("this entry lacks the key `allow`, `ask` or `deny`");
  const Node& given = entry.get(action_name(*found));
  if (given.items().empty()) given.fail(fmt::format("`{}` needs a value, such as example.com", given.key()));
  return {*found, given};
}

Marks read_labels(const Node* node) {
  if (node == nullptr) return {};
  if (node->items().empty()) node->fail(fmt::format("`{}` needs a label, such as private", node->key()));
  for (const Node& label : node->items()) {
    if (!is_plain_name(label.text())) label.fail(kPlainName);
  }
  return node->texts();
}

void read_conditions(const Node& entry, Rule& rule, std::string_view owner) {
  rule.marks = read_labels(entry.find("marks"));
  rule.when = read_labels(entry.find("when"));
  if (const Node* expires = entry.find("expires")) {
    const std::string& text = expires->text();
    const std::optional<WallTime> time = parse_time(text.contains(':') ? text : text + "T24:00:00Z");
    if (!time) expires->fail("expected a date, as in 2027-01-31, or a time, as in 2027-01-31T18:00:00Z");
    rule.expires = *time;
  }
  const Node* limit = entry.find("limit");
  if (limit == nullptr) return;
  limit->allow_keys(keys_of("limit"));
  if (rule.action == Action::kDeny || limit->entries().empty())
    limit->fail("`limit` takes `requests` or `upload`, on an `allow` or an `ask`");
  rule.requests = read_rate(limit->find("requests"), owner, parse_count);
  rule.upload = read_rate(limit->find("upload"), owner, parse_size);
}

bool read_foreign(const Node& entry, Action action) {
  const Node* foreign = entry.find("foreign");
  if (foreign == nullptr) return false;
  if (foreign->text() != "allow" || action == Action::kDeny) {
    foreign->fail("the only form is `foreign: allow`, on an `allow` rule");
  }
  return true;
}

bool read_passthrough(const Node& entry, const Rule& rule) {
  const Node* passthrough = entry.find("passthrough");
  if (passthrough == nullptr || !passthrough->flag())
    return rule.action != Action::kDeny && rule.pattern.scheme == Scheme::kTcp;
  if (rule.action == Action::kDeny) passthrough->fail("`passthrough` belongs on an `allow` rule");
  if (rule.pattern.looks_inside() || rule.pattern.scheme == Scheme::kHttp) {
    passthrough->fail("`passthrough` leaves TLS unopened, so its pattern is a host and perhaps a port");
  }
  return true;
}

Quiet read_quiet(const Node& entry, Action action) {
  const Node* quiet = entry.find("quiet");
  if (quiet == nullptr) return Quiet::kNo;
  if (action != Action::kDeny) quiet->fail("`quiet` belongs on a `deny` rule");
  if (quiet->text() != "unless-allowed") return quiet->flag() ? Quiet::kYes : Quiet::kNo;
  if (entry.find("marks") != nullptr)
    quiet->fail("with `quiet: unless-allowed` the rule forbids nothing, so it takes no `marks`");
  return Quiet::kUnlessAllowed;
}

void read_rights(const Node& entry, Rule& rule) {
  for (const ContentKind* kind : content_kinds()) {
    const Node* given = entry.find(kind->key);
    if (given == nullptr) continue;
    if (rule.rights)
      given->fail(fmt::format("a rule takes one of `{}` and `{}`", rule.rights->kind.key, kind->key));
    if (rule.action == Action::kDeny || rule.opens_tunnel)
      given->fail(fmt::format("`{}` narrows an `allow` rule whose requests are inspected", kind->key));
    rule.rights = std::make_shared<const Rights>(*kind, *given);
  }
  if (const Node* git = entry.find("git")) {
    rule.endpoints = git_endpoints(rule.pattern);
    if (!rule.pattern.methods.empty() || rule.endpoints.empty())
      git->fail("with `git`, the pattern is a repository's URL, without methods");
  }
}

Rule read_rule(const Node& entry, Action action, const Node& pattern, std::string_view owner) {
  Rule rule{.action = action,
            .pattern = read_pattern(pattern),
            .quiet = read_quiet(entry, action),
            .allows_foreign = read_foreign(entry, action),
            .place = pattern.place()};
  rule.opens_tunnel = read_passthrough(entry, rule);
  if (const Node* reason = entry.find("reason")) rule.reason = trim(reason->text());
  if (const Node* on_secret = entry.find("on_secret")) {
    if (action == Action::kDeny || rule.opens_tunnel)
      on_secret->fail("`on_secret` belongs on an `allow` rule whose requests are inspected");
    rule.on_secret = read_on_secret(*on_secret);
  }
  read_rights(entry, rule);
  read_conditions(entry, rule, owner);
  return rule;
}

std::vector<Node> read_list(const Node& node, Action action, const Path& folder, PolicyInputs* inputs) {
  node.allow_keys(keys_of("list"));
  if (inputs == nullptr) node.fail("a team's file cannot name another; write the patterns here");
  const auto file = std::make_shared<const std::string>(read_path(node.get("file"), folder));
  const std::string text = as_plain_utf8(node.checked(inputs->read(PolicyInputs::Kind::kFile, *file)));
  std::vector<Node> patterns;
  size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    Result<std::vector<std::string>> parsed = parse_list_line(line, action);
    ++number;
    if (!parsed) node.with_text("", file, number).fail(parsed.error().message);
    for (std::string& pattern : *parsed) patterns.push_back(node.with_text(std::move(pattern), file, number));
  }
  return patterns;
}

}  // namespace

std::optional<Rate> read_rate(const Node* node, std::string_view owner,
                              Result<size_t> (*parse_amount)(std::string_view)) {
  if (node == nullptr) return std::nullopt;
  const std::vector<std::string_view> parts = split(node->text(), '/');
  if (parts.size() != 2 || trim(parts[1]).empty())
    node->fail("expected an amount and a period, as in 100/m or 64KiB/h");
  const std::string period(trim(parts[1]));
  Rate rate{node->checked(parse_amount(trim(parts[0]))),
            node->checked(parse_duration(is_digit(period.front()) ? period : "1" + period)), node->text()};
  rate.counter =
      to_hex(sha256(fmt::format("{} {} {}", node->key(), rate.period.count(), owner)).substr(0, 8));
  return rate;
}

std::vector<Rule> read_rules(const Node& node, const Path& folder, PolicyInputs* inputs) {
  const std::vector<std::string_view> keys = keys_of("rule");
  std::vector<Rule> rules;
  for (const Node& entry : node.items()) {
    require_map(entry, "allow: example.com");
    entry.allow_keys(keys);
    const auto [action, patterns] = read_action(entry);
    // All of an entry's patterns share its limits.
    const std::string owner = entry.find("limit") != nullptr ? patterns.one_line() : "";
    for (const Node& item : patterns.items()) {
      if (!item.is_map() || item.find("file") == nullptr) {
        rules.push_back(read_rule(entry, action, item, owner));
        continue;
      }
      for (const Node& pattern : read_list(item, action, folder, inputs))
        rules.push_back(read_rule(entry, action, pattern, owner));
    }
  }
  return rules;
}

std::vector<PolicyTest> read_tests(const Node& node) {
  std::vector<PolicyTest> tests;
  for (const Node& entry : node.items()) {
    require_map(entry, "deny: POST https://example.com/path");

    entry.allow_keys(keys_of("test"));
    const auto [action, requests] = read_action(entry);
    const Node* profile = entry.find("profile");
    for (const Node& request : requests.items()) {
      const std::string_view text = trim(request.text());
      const size_t space = text.find_first_of(" \t");
      const std::string method = space == kNowhere ? "GET" : uppered(text.substr(0, space));
      if (!is_token(method)) request.fail("a test is one method and one URL");
      const Url url = request.checked(Url::parse_pasted(text.substr(space == kNowhere ? 0 : space)));
      tests.push_back({action, method, url, std::string(text), request.place(),
                       profile != nullptr ? profile->text() : ""});
    }
  }
  return tests;
}

}  // namespace postern::sections
