#include "policy/config/inspect_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern {

UserPattern::UserPattern(const yaml::Node& node) : name_(node.key()) {
  constexpr size_t kLongestName = 64;
  if (name_.empty() || name_.size() > kLongestName ||
      !std::ranges::all_of(name_, [](char c) { return is_alnum(c) || contains("_-.", c); }))
    node.fail("a pattern's name is up to 64 letters, digits, dots, dashes and underscores");
  RE2::Options options(RE2::Quiet);
  options.set_never_nl(true);
  regex_ = std::make_shared<const RE2>("(?m)" + node.text(), options);
  // RE2's message goes on to quote the pattern, which may spell a secret.
  if (!regex_->ok())
    node.fail(fmt::format("`{}` is not a regular expression in RE2's syntax: {}", name_,
                          split(regex_->error(), ':').front()));
  if (RE2::PartialMatch("", *regex_))
    node.fail(fmt::format("`{}` matches the empty text, and so every request", name_));
}

std::optional<std::string_view> UserPattern::find(std::string_view text, size_t from) const {
  re2::StringPiece found;
  for (; from < text.size() &&
         regex_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &found, 1);
       from = found.data() + 1 - text.data()) {
    if (!found.empty()) return std::string_view(found.data(), found.size());
  }
  return std::nullopt;
}

InspectSettings InspectSettings::read(const yaml::Node& node, const Path& folder) {
  node.allow_keys(keys_of("inspect"));
  InspectSettings settings;
  if (const yaml::Node* given = node.find("on_secret")) settings.on_secret = sections::read_on_secret(*given);
  if (const yaml::Node* given = node.find("on_opaque")) {
    settings.passes_opaque = given->text() == "warn";
    if (!settings.passes_opaque && given->text() != "block") given->fail("`on_opaque` is `block` or `warn`");
  }
  if (const yaml::Node* given = node.find("protect")) {
    for (const yaml::Node& item : given->items())
      settings.protect.push_back({sections::read_source(item, "", folder), item.place()});
  }
  if (const yaml::Node* given = node.find("patterns")) {
    for (const yaml::Node& entry : given->entries()) settings.patterns.emplace_back(entry);
  }
  if (const yaml::Node* given = node.find("ignore"))
    settings.ignore.assign(given->items().begin(), given->items().end());
  return settings;
}

}  // namespace postern
