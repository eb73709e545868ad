#include <fmt/core.h>

#include "policy/config/lint.h"
#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern::sections {
namespace {

// No label or counter of the policy's has a colon, so the policy can neither give these marks nor share these
// limits.
void keep_apart(Rule& rule, const std::string& prefix) {
  rule.is_of_ceiling = true;
  for (Marks* labels : {&rule.marks, &rule.when}) {
    for (std::string& label : *labels) label.insert(0, prefix);
  }
  for (std::optional<Rate>* rate : {&rule.requests, &rule.upload}) {
    if (*rate) (*rate)->counter.insert(0, prefix);
  }
}

Settings parse_ceiling(std::string_view text, const Path& file, const PresetContext& context) {
  const yaml::Node root = yaml::Node::parse(text, file.string());
  root.allow_keys(keys_of("ceiling"));
  if (root.find("version") == nullptr)
    root.fail("the key `version` is missing; start the file with `version: 1`");
  expect(root.find("version"), "1");
  Settings ceiling{.file = file};
  read_grants(root, "", context, ceiling);
  if (const yaml::Node* inspect = root.find("inspect"))
    ceiling.inspect = InspectSettings::read(*inspect, file.parent_path());
  check_tunnels(ceiling);
  return ceiling;
}

// Rules are asked apart. The rest is one set of settings, which becomes the stricter of the two.
void lower_to(Settings ceiling, Settings& settings) {
  const std::string prefix = ceiling.file == Settings::kSystemCeiling ? "machine:" : "ceiling:";
  for (Rule& rule : ceiling.rules) keep_apart(rule, prefix);
  for (const ModelSettings* given : sections_for(ceiling.models, "")) {
    ModelSettings& section = settings.models.emplace_back(*given);
    section.is_of_ceiling = true;
    if (section.budget) section.budget->counter.insert(0, prefix);
  }
  settings.logins.append_range(ceiling.logins);

  InspectSettings& own = settings.inspect;
  const InspectSettings& theirs = ceiling.inspect;
  own.passes_opaque = own.passes_opaque && theirs.passes_opaque;
  own.protect.append_range(theirs.protect);
  own.patterns.append_range(theirs.patterns);
  std::erase_if(own.ignore, [&](const yaml::Node& name) {
    return !std::ranges::contains(theirs.ignore, name.text(), &yaml::Node::text);
  });
  settings.ceilings.push_back(std::make_shared<const Settings>(std::move(ceiling)));
}

}  // namespace

void read_ceilings(const yaml::Node* node, PresetContext context, Settings& settings) {
  using Kind = PolicyInputs::Kind;
  if (!context.inputs) {
    if (node != nullptr) node->fail("no file can be read here");
    return;
  }
  // The user's own settings have no say in it.
  context = {.inputs = context.inputs};
  const Result<std::string> machines = context.inputs->read(Kind::kOptionalFile, Settings::kSystemCeiling);
  if (!machines) throw SetupError("the machine's ceiling: " + machines.error().message);
  if (!machines->empty()) {
    lower_to(parse_ceiling(*machines, Settings::kSystemCeiling, context), settings);
    settings.hash = short_hash(settings.hash + *machines);
  }
  const Path file = node != nullptr ? read_path(*node, settings.file.parent_path()) : "";
  if (node != nullptr && (file != Settings::kSystemCeiling || machines->empty()))
    lower_to(parse_ceiling(node->checked(context.inputs->read(Kind::kFile, file)), file, context), settings);
}

}  // namespace postern::sections
