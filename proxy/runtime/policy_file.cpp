#include "proxy/runtime/policy_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <glob.h>
#include <iostream>

#include "sandbox/home/base_urls.h"
#include "sandbox/home/mirrors.h"

namespace postern {
namespace {

using InputKind = PolicyInputs::Kind;

std::string paths_matching(const std::string& pattern) {
  glob_t found{};
  std::string listing;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
      if (!path.contains('\n')) listing.append(path).push_back('\n');
    }
  }
  globfree(&found);
  return listing;
}

std::string stamp_of_input(InputKind kind, const std::string& name) {
  return kind == InputKind::kListing ? paths_matching(name) : stamp_of(name);
}

// A line for each: whether it takes the token, whether it is new to the tool, and its URL.
std::string as_lines(const std::vector<Mirror>& mirrors) {
  std::string lines;
  for (const Mirror& mirror : mirrors)
    lines += fmt::format("{:d}{:d}{}\n", mirror.takes_token, mirror.is_new_to_tool, mirror.url);
  return lines;
}

Result<std::string> read_input(InputKind kind, const std::string& name, const Path& state_folder) {
  if (kind == InputKind::kListing) return paths_matching(name);
  if (kind == InputKind::kMirrors) return as_lines(find_mirrors(name, state_folder));
  if (kind == InputKind::kLastGood)
    return read_file(StateFolder::last_good_file(state_folder, name), Settings::kLargestFile);
  std::error_code error;
  if (kind == InputKind::kOptionalFile &&
      std::filesystem::symlink_status(name, error).type() == std::filesystem::file_type::not_found)
    return std::string();
  Result<std::string> text = read_file(name, Settings::kLargestFile);
  if (kind == InputKind::kOptionalFile && text && text->empty()) return Error{name + " is empty"};
  return text;
}

SetupError not_accepted() {
  return SetupError(
      "postern.yaml is new or has changed, and may not be your work; read it, then run `postern trust`");
}

bool person_accepts(const Path& path, std::string_view text, const Settings& settings) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return false;
  fmt::print(stderr,
             "{} is new or has changed. It decides where an agent may connect and where your keys go:\n\n",
             path.string());
  const std::string plain = as_plain_utf8(text);
  for (const std::string_view line : split(trim(plain), '\n'))
    fmt::print(stderr, "  | {}\n", printable(line));
  for (const auto& [file, content] : settings.inputs->all(InputKind::kFile))
    fmt::print(stderr, "It takes in {}, so read that too.\n", printable(file));
  fmt::print(stderr, "\nAccept it? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return iequals(trim(answer), "y") || iequals(trim(answer), "yes");
}

}  // namespace

PolicyFile::PolicyFile(const Locations& locations, BaseUrls base_urls)
    : path_(locations.policy.empty() ? "postern.yaml" : locations.policy),
      is_named_(!locations.policy.empty()),
      use_(locations.use),
      state_folder_(StateFolder::path_for(locations)),
      base_urls_(base_urls) {}

bool PolicyFile::is_absent() const {
  return !is_named_ && !std::filesystem::exists(std::filesystem::symlink_status(path_));
}

std::string PolicyFile::text() const {
  if (is_absent())
    throw SetupError(
        "there is no postern.yaml in this folder; write one with `postern init`, or name a policy with "
        "--policy");
  own_stamp_ = stamp_of(path_);
  Result<std::string> content = read_file(path_, Settings::kLargestFile);
  if (!content) throw SetupError(content.error().message);
  return std::move(*content);
}

std::string PolicyFile::stamp(const StateFolder& state) const {
  std::string stamp = stamp_of(path_) + stamp_of(state.acceptance_file(path_));
  for (const auto& [input, before] : stamps_) stamp += stamp_of_input(input.first, input.second);
  return stamp;
}

std::string PolicyFile::stamp_as_read(const StateFolder& state) const {
  std::string stamp = own_stamp_ + stamp_of(state.acceptance_file(path_));
  for (const auto& [input, before] : stamps_) stamp += before;
  return stamp;
}

std::shared_ptr<PolicyInputs> PolicyFile::inputs_with(std::string_view text) const {
  stamps_.clear();
  return std::make_shared<PolicyInputs>(
      [this, text = std::string(text)](InputKind kind, const std::string& name) -> Result<std::string> {
        if (kind == InputKind::kPolicy) return text;
        if (kind == InputKind::kBaseUrls) {
          if (!base_url_lines_) base_url_lines_ = sandbox::find_base_urls(std::filesystem::current_path());
          return *base_url_lines_;
        }
        if (kind != InputKind::kMirrors && kind != InputKind::kLastGood)
          stamps_[{kind, name}] = stamp_of_input(kind, name);
        return read_input(kind, name, state_folder_);
      });
}

PresetContext PolicyFile::context_for(const std::shared_ptr<PolicyInputs>& inputs) const {
  const auto mirrors_of = [inputs](std::string_view preset) {
    const Result<std::string> lines = inputs->read(InputKind::kMirrors, std::string(preset));
    std::vector<Mirror> mirrors;
    for (const std::string_view line : split(lines ? std::string_view(*lines) : "", '\n')) {
      if (!line.empty())
        mirrors.push_back({std::string(preset), std::string(line.substr(2)), line[0] == '1', line[1] == '1'});
    }
    return mirrors;
  };
  return {use_, mirrors_of, inputs};
}

Settings PolicyFile::parse_from(const std::shared_ptr<PolicyInputs>& inputs) const {
  Settings settings = Settings::parse(*inputs->read(InputKind::kPolicy, ""), path_, context_for(inputs));
  if (base_urls_ == BaseUrls::kModelEndpoints)
    settings.model_gateways = parse_gateways(*inputs->read(InputKind::kBaseUrls, ""));
  return settings;
}

Settings PolicyFile::parse(std::string_view text) const {
  return parse_from(inputs_with(text));
}

std::string PolicyFile::expanded() const {
  return Settings::expand(text(), path_, context_for(inputs_with("")));
}

Settings PolicyFile::from_flags() const {
  Settings settings = parse("version: 1");
  settings.file.clear();
  return settings;
}

Settings PolicyFile::read_accepted(const StateFolder& state, Asking asking) const {
  const std::string content = text();
  Settings settings = parse(content);
  if (is_named_ || state.is_accepted(path_, content, settings)) return settings;
  if (asking == Asking::kNever || !person_accepts(path_, content, settings)) {
    throw not_accepted();
  }
  state.accept(path_, content, settings);
  return settings;
}

void refuse_restart_keys(const Settings& fresh, const Settings& before) {
  if (fresh.shared.text != before.shared.text)
    throw SetupError("a change to `state`, `keys`, `ca`, `listen_tls` or `admin_tls` takes a restart");
}

StateFolder PolicyFile::shared_state(const Locations& locations) const {
  StateFolder state(locations);
  if (is_absent()) return state;
  const std::string content = text();
  const Path folder = std::filesystem::absolute(path_).lexically_normal().parent_path();
  const SharedSettings shared = SharedSettings::read(yaml::Node::parse(content, path_.string()), folder);
  if (!shared.text.empty() && !is_named_ && !state.is_accepted(path_, content)) throw not_accepted();
  state.share(shared, {folder});
  return state;
}

}  // namespace postern
