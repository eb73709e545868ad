#include "policy/content/shapes.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/encoding.h"

namespace postern::models {
namespace {

constexpr uint8_t kShapesFile[] = {
#embed "shapes.yaml"
};

constexpr auto kRoleNames = std::to_array<std::string_view>(
    {"plain",    "skip",        "text",         "model",        "other_model", "any_model",   "fallbacks",
     "get",      "post",        "page",         "result_url",   "call_data",   "media",       "document",
     "choice",   "type",        "subtype",      "name",         "domain",      "switch",      "event",
     "error",    "input",       "cached",       "cache_read",   "cache_write", "tool_input",  "output",
     "thoughts", "image_input", "image_cached", "image_output", "pass_input",  "pass_cached", "pass_output"});
static_assert(kRoleNames.size() == kRoleCount);
constexpr auto kReachNames = std::to_array<std::string_view>(
    {"local", "search", "switched", "unknown", "browse", "network", "unseen"});

template <class Enum>
std::optional<Enum> find_by_name(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

// Longer than any key in shapes.yaml, so a truncated key matches only a wildcard.
using KeyBuffer = std::array<char, 64>;

// Protobuf takes snake_case for camelCase. Go ignores letter case, even of the Kelvin sign and the long s.
std::string_view fold_key(std::string_view key, KeyBuffer& buffer) {
  size_t length = 0;
  for (size_t index = 0; index < key.size() && length < buffer.size(); ++index) {
    if (is_alnum(key[index])) buffer[length++] = to_lower(key[index]);
    if (is_ascii(key[index])) continue;
    if (key.substr(index).starts_with("\u212a")) buffer[length++] = 'k';
    if (key.substr(index).starts_with("\u017f")) buffer[length++] = 's';
  }
  return {buffer.data(), length};
}

std::string_view remove_date_suffix(std::string_view type) {
  const auto matches = [](char pattern, char c) { return pattern == '0' ? is_digit(c) : pattern == c; };
  for (const std::string_view suffix : {"_00000000", "_0000_00_00"}) {
    const size_t length = type.size() - std::min(suffix.size(), type.size());
    if (length > 0 && std::ranges::equal(suffix, type.substr(length), matches)) return type.substr(0, length);
  }
  return type;
}

}  // namespace

bool is_spelling_of(std::string_view key, std::string_view folded) {
  KeyBuffer buffer;
  return fold_key(key, buffer) == folded;
}

const Member* Shape::find(std::string_view key) const {
  KeyBuffer buffer;
  const std::string_view folded = fold_key(key, buffer);
  const auto wildcards = std::ranges::partition_point(members, std::not_fn(&Member::is_wildcard));
  auto found = std::ranges::lower_bound(members.begin(), wildcards, folded, std::less(), &Member::folded);
  if (found != wildcards && found->folded == folded) return &*found;
  found = std::ranges::find_if(wildcards, members.end(),
                               [&](const Member& member) { return folded.ends_with(member.folded); });
  return found != members.end() ? &*found : nullptr;
}

Reach Shape::get_reach(std::string_view type) const {
  const std::string_view undated = remove_date_suffix(trim(type));
  for (const auto& [pattern, reach] : types) {
    const bool is_prefix = pattern.ends_with('*');
    const std::string_view literal =
        std::string_view(pattern).substr(0, pattern.size() - (is_prefix ? 1 : 0));
    if (iequals(is_prefix ? undated.substr(0, literal.size()) : undated, literal)) return reach;
  }
  return is_tool ? Reach::kUnknown : Reach::kLocal;
}

ShapeTable::ShapeTable() {
  const yaml::Node root = yaml::Node::parse(as_text(kShapesFile), "shapes.yaml");
  for (const yaml::Node& group : root.get("shapes").entries()) {
    for (const yaml::Node& node : group.entries()) by_name_[node.key()] = &shapes_.emplace_back();
  }
  for (const yaml::Node& group : root.get("shapes").entries()) {
    const auto found = by_name_.find(group.key() + "_other");
    const Shape* group_default = found != by_name_.end() ? found->second : nullptr;
    for (const yaml::Node& node : group.entries()) read_shape(node, *by_name_.at(node.key()), group_default);
  }
  for (const yaml::Node& node : root.get("types").entries()) read_types(node);
  resolve_inheritance();
}

void ShapeTable::read_shape(const yaml::Node& node, Shape& shape, const Shape* group_default) {
  const Shape* base = &shape != group_default ? group_default : nullptr;
  for (const yaml::Node& entry : node.entries()) {
    if (entry.key() == "+") {
      base = entry.text() == "none" ? nullptr : &get(entry.text());
      continue;
    }
    // One entry may list several keys.
    Member member;
    for (const yaml::Node& attribute : entry.items()) read_attribute(attribute, member, group_default);
    if (member.shape == nullptr && member.role != Role::kSkip && member.role != Role::kSwitch)
      member.shape = group_default;
    if (member.item_shape == nullptr) member.item_shape = member.shape;
    for (const std::string_view key : split(entry.key(), ' ')) {
      KeyBuffer buffer;
      member.key = key;
      member.folded = fold_key(key, buffer);
      shape.members.push_back(member);
    }
  }
  bases_[&shape] = base;
}

void ShapeTable::read_attribute(const yaml::Node& node, Member& member, const Shape* group_default) {
  constexpr std::string_view kItemPrefix = "each:";
  if (node.is_map()) {
    Shape& inner = shapes_.emplace_back();
    read_shape(node, inner, group_default);
    member.shape = &inner;
  } else if (node.text() == "wrapped") {
    member.is_wrapped = true;
  } else if (node.text().starts_with(kItemPrefix)) {
    member.item_shape = &get(node.text().substr(kItemPrefix.size()));
  } else if (const std::optional<Role> role = find_by_name<Role>(kRoleNames, node.text())) {
    member.role = *role;
  } else if (const std::optional<Reach> reach = find_by_name<Reach>(kReachNames, node.text())) {
    member.reach = reach;
  } else {
    member.shape = &get(node.text());
  }
}

void ShapeTable::read_types(const yaml::Node& node) {
  Shape& shape = *by_name_.at(node.key());
  for (const yaml::Node& entry : node.entries()) {
    if (entry.key() == "off") {
      shape.off = entry.text();
    } else if (entry.key() == "is_tool") {
      shape.is_tool = entry.flag();
    } else if (entry.key() == "results") {
      shape.result_types = entry.texts();
    } else if (entry.key() == "calls") {
      shape.call_types = entry.texts();
    } else {
      const std::optional<Reach> reach = find_by_name<Reach>(kReachNames, entry.key());
      if (!reach) entry.fail("expected a reach, `off`, `is_tool`, `results` or `calls`");
      for (const std::string& type : entry.texts()) shape.types.emplace_back(type, *reach);
    }
  }
}

// The nearest definition of a member, or of the types, holds.
void ShapeTable::resolve_inheritance() {
  for (Shape& shape : shapes_) {
    for (const Shape* base = bases_.at(&shape); base != nullptr; base = bases_.at(base)) {
      for (const Member& member : base->members) {
        if (!std::ranges::contains(shape.members, member.key, &Member::key)) shape.members.push_back(member);
      }
      if (shape.result_types.empty()) shape.result_types = base->result_types;
      if (shape.call_types.empty()) shape.call_types = base->call_types;
      if (!shape.types.empty()) continue;
      shape.types = base->types;
      shape.off = base->off;
      shape.is_tool = base->is_tool;
    }
    invariant(shape.members.size() <= Shape::kMaxMembers, "a shape in shapes.yaml has at most 128 members");
    std::ranges::stable_sort(shape.members, {}, [](const Member& member) {
      return std::pair(member.is_wildcard() ? SIZE_MAX - member.folded.size() : 0,
                       std::string_view(member.folded));
    });
    shape.may_be_removed = shape.is_tool || std::ranges::any_of(shape.members, &Member::is_wrapped);
  }
}

}  // namespace postern::models
