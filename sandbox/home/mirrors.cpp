#include "sandbox/home/mirrors.h"

#include <unistd.h>

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "base/files.h"
#include "base/ini.h"
#include "base/text.h"
#include "policy/config/proxy_url.h"
#include "sandbox/home/ask_registry.h"
#include "sandbox/home/document.h"
#include "sandbox/home/known_tools.h"

namespace postern {
namespace {

using Text = std::optional<std::string>;
using sandbox::Document;
using sandbox::users_path;
using Entries = std::vector<IniEntry>;

constexpr size_t kLargestSettings = 1 << 20;

// As the tool has it: perhaps several URLs, and words that are none.
struct NamedMirror {
  Text urls;
  bool takes_token = false;
  bool is_new_to_tool = false;
};

Text variable(const std::string& name) {
  const Text value = environment_variable(name);
  return value && !value->empty() ? value : std::nullopt;
}

Text first_of(std::initializer_list<Text> choices) {
  const auto* const found = std::ranges::find_if(choices, &Text::has_value);
  return found != choices.end() ? *found : std::nullopt;
}

std::string text_in(const Path& file) {
  Result<std::string> text = file.is_absolute() ? read_file(file, kLargestSettings) : Error{};
  return text ? std::move(*text) : "";
}

// One that cannot be read has no mirrors. The user hears of it when it is to be copied.
Document toml_in(const Path& file) {
  Result<Document> document = sandbox::parse_document(text_in(file), sandbox::Syntax::kToml);
  return document ? std::move(*document) : Document();
}

// At each step, an array stands for all its items.
void add_texts(const boost::json::value& value, std::span<const std::string_view> path,
               std::vector<std::string>& texts) {
  if (value.is_string() && path.empty()) texts.emplace_back(value.get_string());
  if (value.is_array()) {
    for (const boost::json::value& item : value.get_array()) add_texts(item, path, texts);
  } else if (value.is_object() && !path.empty() && value.get_object().contains(path.front())) {
    add_texts(value.at(path.front()), path.subspan(1), texts);
  }
}

std::vector<std::string> texts_at(const Document& document, const std::vector<std::string_view>& path) {
  std::vector<std::string> texts;
  add_texts(document, path, texts);
  return texts;
}

// The last counts.
Text setting(const Entries& entries, std::string_view key) {
  Text value;
  for (const IniEntry& entry : entries) {
    if (entry.key == key) value = entry.value;
  }
  return value;
}

// npm reads its variables in any letter case, and lower case wins.
Text npm_variable(const std::string& key) {
  const std::string name = "npm_config_" + key;
  Text value;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string other(split(*entry, '=').front());
    if (iequals(other, name)) value = variable(other);
  }
  return first_of({variable(name), value});
}

// `place` is how .npmrc names a registry before a login: //HOST/PATH/
void send_token_to(std::string_view place, std::vector<NamedMirror>& registries) {
  bool is_known = false;
  for (NamedMirror& registry : registries) {
    const std::string url = *registry.urls + "/";
    if (!url.substr(std::min(url.find("//"), url.size())).starts_with(place)) continue;
    is_known = registry.takes_token = true;
  }
  if (!is_known) registries.push_back({std::string("https:").append(place), true});
}

std::vector<NamedMirror> npm(const Path& state) {
  const Entries entries = parse_ini(text_in(users_path(".npmrc")), "=");
  Text main = first_of({npm_variable("registry"), setting(entries, "registry")});
  // npm itself fills in ${NAME}, and reads files that a sandbox may not have.
  const bool is_npms_word = !main || main->contains("${");
  if (is_npms_word) main = ask_npm_for_registry(main ? Path() : state);
  if (!main) return {};
  std::vector<NamedMirror> named = {{.urls = main, .is_new_to_tool = is_npms_word}};
  for (const IniEntry& entry : entries) {
    if (entry.key.starts_with('@') && entry.key.ends_with(":registry")) named.push_back({entry.value});
  }
  for (const IniEntry& entry : entries) {
    if (entry.key.starts_with("//") && entry.key.ends_with(":_authToken") && entry.value == "${NPM_TOKEN}")
      send_token_to(entry.key.substr(0, entry.key.rfind(':')), named);
  }
  for (const char* file : {".yarnrc", ".yarnrc.yml"}) {
    for (const IniEntry& entry : parse_ini(text_in(users_path(file)), " ")) {
      if (entry.key.ends_with("registry") || entry.key == "npmRegistryServer:")
        named.push_back({entry.value});
    }
  }
  named.push_back({variable("YARN_REGISTRY")});
  named.push_back({ask_yarn_for_own_registry(state)});
  return named;
}

// By pip's "Configuration" and uv's "Settings". The tools' own settings go inside, so only the URLs matter
// here.
std::vector<NamedMirror> pypi() {
  std::vector<NamedMirror> named;
  for (const char* name :
       {"PIP_INDEX_URL", "PIP_PYPI_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "UV_DEFAULT_INDEX",
        "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"})
    named.push_back({variable(name)});
  for (const Path& file : {Path("/etc/pip.conf"), Path("/etc/xdg/pip/pip.conf"), users_path(".pip/pip.conf"),
                           users_path(".config/pip/pip.conf")}) {
    for (const IniEntry& entry :
         variable("PIP_CONFIG_FILE") == "/dev/null" ? Entries() : parse_ini(text_in(file), "=:")) {
      const std::string key = replaced(lowered(entry.key), "_", "-");
      if (key.ends_with("index-url") || key.ends_with("pypi-url") || key.ends_with("find-links"))
        named.push_back({entry.value});
    }
  }
  for (const Path& file :
       {Path("/etc/uv/uv.toml"), Path("/etc/xdg/uv/uv.toml"), users_path(".config/uv/uv.toml")}) {
    const Document uv = toml_in(file);
    for (const char* path : {"index.url", "index-url", "extra-index-url", "find-links", "pip.index-url",
                             "pip.extra-index-url", "pip.find-links"}) {
      for (std::string& url : texts_at(uv, split(path, '.'))) named.push_back({std::move(url)});
    }
  }
  return named;
}

std::vector<NamedMirror> cargo() {
  constexpr std::string_view kSparse = "sparse+";
  const Document config =
      toml_in(users_path(is_there(users_path(".cargo/config")) ? ".cargo/config" : ".cargo/config.toml"));
  std::vector<NamedMirror> named;
  for (const std::string& name : texts_at(config, {"source", "crates-io", "replace-with"})) {
    std::vector<std::string> urls = texts_at(config, {"source", name, "registry"});
    if (urls.empty()) urls = texts_at(config, {"registries", name, "index"});
    // Any other index is a git repository, which needs rules of its own.
    if (!urls.empty() && urls.front().starts_with(kSparse))
      named.push_back({urls.front().substr(kSparse.size())});
  }
  return named;
}

std::vector<NamedMirror> go() {
  return {{first_of(
      {variable("GOPROXY"), setting(parse_ini(text_in(users_path(".config/go/env")), "="), "GOPROXY")})}};
}

std::vector<NamedMirror> maven() {
  namespace xml = boost::property_tree;
  std::istringstream input(as_plain_utf8(text_in(users_path(".m2/settings.xml"))));
  std::vector<NamedMirror> named;
  try {
    xml::ptree tree;
    xml::read_xml(input, tree, xml::xml_parser::no_comments | xml::xml_parser::trim_whitespace);
    for (const auto& [tag, mirror] : tree.get_child("settings.mirrors")) {
      if (mirror.get("blocked", "") != "true") named.push_back({mirror.get("url", "")});
    }
  } catch (const xml::ptree_error&) {
    return {};  // it has no mirrors, or Maven could not read it either
  }
  return named;
}

std::vector<NamedMirror> named_for(std::string_view preset, const Path& state) {
  if (preset == "npm") return npm(state);
  if (preset == "pypi") return pypi();
  if (preset == "cargo") return cargo();
  if (preset == "go") return go();
  if (preset == "maven") return maven();
  if (preset == "huggingface") return {{variable("HF_ENDPOINT")}};
  return {};
}

}  // namespace

std::vector<Mirror> find_mirrors(std::string_view preset, const Path& state) {
  std::vector<Mirror> mirrors;
  for (const NamedMirror& named : named_for(preset, state)) {
    std::string list = without_logins(named.urls.value_or(""));
    std::ranges::replace_if(list, [](char c) { return contains(" \t\n|", c); }, ',');
    for (std::string_view word : split_list(list)) {
      // uv may put NAME= before a URL.
      if (word.find('=') < word.find("://")) word.remove_prefix(word.find('=') + 1);
      const Result<std::string> url = Mirror::clean_url(word);
      if (!url) continue;
      auto known = std::ranges::find(mirrors, *url, &Mirror::url);
      if (known == mirrors.end())
        known = mirrors.insert(
            known, {.preset = std::string(preset), .url = *url, .is_new_to_tool = named.is_new_to_tool});
      known->takes_token = known->takes_token || named.takes_token;
    }
  }
  return mirrors;
}

}  // namespace postern
