#include "policy/config/presets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "policy/config/proxy_url.h"
#include "policy/config/sections.h"
#include "policy/content/git.h"
#include "policy/rules/target.h"

namespace postern {
namespace {

using yaml::Node;

struct Template {
  std::string_view name;
  std::span<const uint8_t> text;
};

// Defines kTemplates, in the order of the list in CMakeLists.txt.
#include "presets.inc"

constexpr uint8_t kRepositoryRules[] = {
#embed "presets/github-repo.yaml"
};

constexpr uint8_t kEditingRules[] = {
#embed "presets/github-edit.yaml"
};

// A line with the first is written for each mirror, a line with the second for those that get the credential:
// the main one, unless the tool's settings name others.
constexpr std::string_view kEachMirror = "{mirror}";
constexpr std::string_view kMainMirror = "{main}";

// An index names files that lie beside it, not below it.
std::string_view root_of(std::string_view url) {
  for (const std::string_view index : {"/simple", "/+simple", "/index"}) {
    if (url.ends_with(index) && !url.substr(0, url.size() - index.size()).ends_with('/'))
      return url.substr(0, url.size() - index.size());
  }
  return url;
}

std::string filled_in(std::string_view text, const std::vector<Mirror>& mirrors) {
  std::string filled;
  const bool names_takers = std::ranges::any_of(mirrors, &Mirror::takes_token);
  for (const std::string_view line : split(text, '\n')) {
    if (!line.contains(kEachMirror) && !line.contains(kMainMirror)) {
      filled.append(line).append("\n");
      continue;
    }
    for (const Mirror& mirror : mirrors) {
      if (line.contains(kMainMirror) && !(names_takers ? mirror.takes_token : &mirror == mirrors.data()))
        continue;
      const std::string_view root = root_of(mirror.url);
      filled.append(replaced(replaced(line, kEachMirror, root), kMainMirror, root)).append("\n");
    }
  }
  return filled;
}

// A template's `each` names lists. A line with {NAME} is written for each member of that list.
std::string with_lists_unrolled(std::string text) {
  const size_t at = text.find("\neach:");
  if (at == kNowhere) return text;
  const Node lists = Node::parse(text.substr(at), "preset");
  text.resize(at);
  for (const Node& list : lists.get("each").entries()) {
    const std::string mark = fmt::format("{{{}}}", list.key());
    std::string unrolled;
    for (const std::string_view line : split(text, '\n')) {
      for (const std::string& member : line.contains(mark) ? list.texts() : std::vector{mark})
        unrolled.append(replaced(line, mark, member)).append("\n");
    }
    text = std::move(unrolled);
  }
  return text;
}

std::vector<Mirror> read_mirrors(const Node& options, const Template& source) {
  if (!as_text(source.text).contains(kEachMirror))
    options.fail(fmt::format("`{}` takes no options", source.name));
  options.allow_keys({"registry"});
  std::vector<Mirror> mirrors;
  for (const Node& url : options.get("registry").items()) {
    if (without_logins(url.text()) != url.text())
      url.fail("leave the login out of the URL, and make it a credential");
    mirrors.push_back({.preset = std::string(source.name),
                       .url = url.checked(Mirror::clean_url(url.text())),
                       .is_new_to_tool = true});
  }
  return mirrors;
}

// `repo`, `push` and `edit`: what working on one repository needs.
std::string repository_rules(const Node& options) {
  options.allow_keys({"repo", "push", "edit"});
  std::vector<std::string> refs;
  if (const Node* push = options.find("push")) {
    for (const Node& ref : push->items()) refs.push_back(json_quoted(read_ref(ref)));
  }
  const bool may_edit = options.find("edit") != nullptr && options.get("edit").flag();
  const std::string text =
      std::string(as_text(kRepositoryRules)).append(may_edit ? as_text(kEditingRules) : "");
  std::string rules;
  for (const Node& repo : options.get("repo").items()) {
    const std::vector<std::string_view> parts = split(repo.text(), '/');
    const auto is_name = [](std::string_view part) {
      return part.find_first_not_of('.') != kNowhere && std::ranges::all_of(part, is_unreserved);
    };
    if (parts.size() != 2 || !std::ranges::all_of(parts, is_name))
      repo.fail("`repo` reads OWNER/NAME, as in acme/app");
    const std::string name =
        repo.text().substr(0, repo.text().size() - (repo.text().ends_with(".git") ? 4 : 0));
    rules += replaced(replaced(text, "{repo}", name), "{push}", fmt::format("{}", fmt::join(refs, ", ")));
  }
  return rules;
}

Preset load(std::string_view name, const Node* options, const std::string& place,
            const PresetContext& context) {
  const auto* source = std::ranges::find(kTemplates, lowered(name), &Template::name);
  if (source == kTemplates.end()) {
    const std::optional<std::string_view> likely = nearest(name, preset_names());
    throw SetupError(fmt::format("{}: unknown preset; {}", place,
                                 likely ? fmt::format("did you mean `{}`?", *likely)
                                        : fmt::format("there are {}", fmt::join(preset_names(), ", "))));
  }
  Preset preset{.name = std::string(source->name),
                .is_agents = as_text(source->text).contains("\nprovider:")};
  const bool has_options = options != nullptr && !options->is_null();
  const bool names_repository = preset.name == "github" && has_options;
  if (has_options && preset.is_agents) {
    options->allow_keys({"settings"});
    preset.carries_settings = options->find("settings") == nullptr || options->get("settings").flag();
  } else if (has_options && !names_repository) {
    preset.mirrors = read_mirrors(*options, *source);
  }
  if (preset.mirrors.empty() && context.find_mirrors) preset.mirrors = context.find_mirrors(preset.name);
  if (preset.mirrors.empty() && preset.name == "npm") {
    throw SetupError(
        fmt::format("{}: npm names no registry here; set npm_config_registry, or write `use: [{{npm: "
                    "{{registry: URL}}}}]`",
                    place));
  }
  preset.text = with_lists_unrolled(filled_in(as_text(source->text), preset.mirrors));
  if (names_repository)
    preset.text.insert(preset.text.find("\ncredentials:") + 1, repository_rules(*options));
  preset.root = Node::parse(preset.text, "preset " + preset.name);
  return preset;
}

}  // namespace

Result<std::string> Mirror::clean_url(std::string_view text) {
  const Result<Url> url = Url::parse(without_logins(trim(text.substr(0, text.find('#')))));
  if (!url) return url.error();
  // What is left has no meaning in a pattern, in YAML or in a tool's settings.
  std::string path =
      percent_encode(url->target.path(), [](char c) { return is_unreserved(c) || contains("/%@+", c); });
  path.erase(path.find_last_not_of('/') + 1);
  return fmt::format("{}://{}{}", scheme_name(url->origin.scheme), url->origin.authority(), path);
}

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(kTemplates, std::back_inserter(names), &Template::name);
  return names;
}

std::vector<Preset> load_presets(const Node* use, const PresetContext& context) {
  std::vector<Preset> presets;
  const auto is_loaded = [&](std::string_view name) {
    return std::ranges::contains(presets, lowered(name), &Preset::name);
  };
  const auto add_list = [&](std::string_view list, const std::string& place) {
    for (const std::string_view name : split_list(list)) {
      if (!is_loaded(name)) presets.push_back(load(name, nullptr, place, context));
    }
  };
  for (const Node& item : use != nullptr ? use->items() : std::span<const Node>()) {
    if (!item.is_map()) {
      add_list(item.text(), item.place());
      continue;
    }
    for (const Node& entry : item.entries()) {
      if (is_loaded(entry.key())) entry.fail("this preset is repeated; list it once, with its options");
      presets.push_back(load(entry.key(), &entry, entry.place(), context));
    }
  }
  for (const std::string& list : context.flagged) add_list(list, "--use");
  for (size_t i = 0; i < presets.size(); ++i) {
    if (presets[i].root.find("provider") == nullptr) continue;
    const std::string provider = presets[i].root.get("provider").text();
    add_list(provider, "preset");
    std::ranges::find(presets, provider, &Preset::name)->is_agents = true;
  }
  return presets;
}

std::vector<PresetCredential> credentials_of(const std::vector<Preset>& presets) {
  std::vector<PresetCredential> credentials;
  std::map<std::string, std::vector<std::string>> hosts;
  for (const Preset& preset : presets) {
    if (preset.root.find("credentials") == nullptr) continue;
    for (const Node& entry : preset.root.get("credentials").entries()) {
      for (const Node& host : entry.get("hosts").items()) hosts[entry.key()].push_back(host.one_line());
      auto known = std::ranges::find(credentials, entry.key(), &PresetCredential::name);
      if (known == credentials.end()) known = credentials.insert(known, {entry.key()});
      known->is_agents = known->is_agents || preset.is_agents;
      // An entry with nothing but hosts only adds to its provider's.
      if (!known->preset.empty() || entry.entries().size() == 1) continue;
      known->preset = preset.name;
      for (const Node& member : entry.entries()) {
        if (member.key() != "hosts") known->line += fmt::format(", {}: {}", member.key(), member.one_line());
      }
    }
  }
  for (PresetCredential& credential : credentials) {
    credential.line = fmt::format("{}: {{hosts: [{}]{}}}", credential.name,
                                  fmt::join(hosts[credential.name], ", "), credential.line);
  }
  return credentials;
}

}  // namespace postern
