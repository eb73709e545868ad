#include "sandbox/home/package_tools.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <climits>

#include "base/encoding.h"
#include "sandbox/home/known_tools.h"
#include "sandbox/linux/plain_files.h"

namespace postern::sandbox {
namespace {

using Additions = std::map<Path, std::string>;

void name_mirrors(std::string_view preset, const std::vector<std::string>& urls, Plan& plan,
                  Additions& additions) {
  const std::string& main = urls.front();
  auto& variables = plan.environment;
  if (preset == "npm") {
    std::erase_if(variables,
                  [](const auto& variable) { return iequals(variable.first, "npm_config_registry"); });
    additions[".npmrc"] = fmt::format("registry={}/\n", main);
  } else if (preset == "pypi") {
    variables["PIP_INDEX_URL"] = variables["UV_DEFAULT_INDEX"] = main;
    if (urls.size() > 1)
      variables["PIP_EXTRA_INDEX_URL"] = variables["UV_INDEX"] =
          fmt::format("{}", fmt::join(urls.begin() + 1, urls.end(), " "));
  } else if (preset == "cargo") {
    // Cargo prefers the older name.
    additions[is_there(users_path(".cargo/config")) ? ".cargo/config" : ".cargo/config.toml"] = fmt::format(
        "source.crates-io.replace-with = 'postern'\nsource.postern.registry = 'sparse+{}/'\n", main);
  } else if (preset == "go") {
    variables["GOPROXY"] = fmt::format("{}", fmt::join(urls, ","));
  } else if (preset == "maven") {
    additions[".m2/settings.xml"] = fmt::format(
        "<settings><mirrors><mirror><id>postern</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors></"
        "settings>",
        xml_escaped(main));
  } else if (preset == "huggingface") {
    variables["HF_ENDPOINT"] = main;
  }
}

// pnpm refuses to add to a node_modules that was made from another store than its own. Since the home is a
// mount of its own, it would start one in the project.
Path pnpm_store(const Plan& plan) {
  constexpr std::string_view kKey = "storeDir";
  const std::string text = text_of(plan.working_folder / "node_modules/.modules.yaml");
  const size_t at = text.find(kKey);
  const size_t begin = at != kNowhere ? text.find('/', at) : kNowhere;
  if (begin == kNowhere) return users_path(".local/share/pnpm/store");
  // It ends in the store's version.
  return Path(text.substr(begin, text.find_first_of("\"'\r\n", begin) - begin)).parent_path();
}

}  // namespace

Additions direct_package_tools(Plan& plan, const Policy& policy) {
  std::map<std::string, std::vector<std::string>> unknown_to_tool;
  for (const Mirror& mirror : policy.settings().mirrors) {
    if (mirror.is_new_to_tool) unknown_to_tool[mirror.preset].push_back(mirror.url);
  }
  Additions additions;
  for (const auto& [preset, urls] : unknown_to_tool) name_mirrors(preset, urls, plan, additions);
  // Up to pnpm 10, and from 11 on.
  const std::string store = pnpm_store(plan);
  if (store.size() < PATH_MAX && std::ranges::none_of(store, is_control)) {
    additions[".config/pnpm/rc"] = fmt::format("store-dir={}\n", store);
    plan.environment["pnpm_config_store_dir"] = store;
  }
  return additions;
}

}  // namespace postern::sandbox
