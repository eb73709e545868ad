#include "proxy/sources/file_watch.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "proxy/sources/sources.h"

namespace postern {
namespace {

// Reads the files that have changed into `secrets`. What is only protected, and the parent, stay if they
// cannot be read.
struct Rereading {
  const std::set<Path>& changed;
  const Settings& settings;
  Secrets secrets;
  bool is_news = false;
  std::map<Path, Error> failures;

  void read_credential(const CredentialSettings& credential, Holding& held) {
    if (!changed.contains(credential.from.path)) return;
    Result<Holding> fresh = fetch_usable(credential, settings.command_place);
    if (!fresh) {
      failures[credential.from.path] = {credential.name + ": " + fresh.error().message};
      fresh = without_file();
    }
    is_news = is_news || !is_same_value(fresh->value, held.value);
    held = std::move(*fresh);
  }

  // Those with which a fetched credential logs in.
  void read_inputs(const CredentialSettings& credential, Holding& held) {
    const auto is_known = [&](const SharedSecret& input) {
      return std::ranges::any_of(held.inputs,
                                 [&](const SharedSecret& known) { return is_same_value(input, known); });
    };
    for (const Source* input : credential.from.inputs()) {
      if (!changed.contains(input->path)) continue;
      const Result<SharedSecret> value = fetch(*input, settings.command_place);
      if (!value) failures[input->path] = {credential.name + ": " + value.error().message};
      if (!value || is_known(*value)) continue;
      Result<Holding> fresh = fetch_at_hand(credential, settings.command_place);
      if (fresh) held = std::move(*fresh);
      is_news = is_news || fresh;
    }
  }

  void read_protected() {
    std::vector<Path> files;
    for (const ProtectedSource& entry : settings.inspect.protect) {
      if (changed.contains(entry.source.path)) files.push_back(entry.source.path);
    }
    if (files.empty()) return;
    const Status read = try_setup([&] {
      std::vector<Guarded> fresh = fetch_protected(settings);
      is_news = is_news ||
                !std::ranges::equal(fresh, secrets.protect, is_same_value, &Guarded::value, &Guarded::value);
      secrets.protect = std::move(fresh);
    });
    for (const Path& file : files) {
      if (!read) failures[file] = read.error();
    }
  }

  void read_jwks() {
    for (const IssuerSettings& issuer : settings.issuers) {
      if (!issuer.jwks || !changed.contains(issuer.jwks->path)) continue;
      const Status read = try_setup([&] {
        const std::vector<std::string> fresh = fetch_jwks(settings);
        is_news = std::exchange(secrets.jwks, fresh) != fresh || is_news;
      });
      if (!read) failures[issuer.jwks->path] = read.error();
    }
  }

  void read_parent() {
    if (!settings.upstream.proxy || !changed.contains(settings.upstream.proxy->path)) return;
    const Status read = try_setup([&] { secrets.parent = fetch_parent(settings); });
    if (!read) failures[settings.upstream.proxy->path] = read.error();
    is_news = is_news || read;
  }
};

}  // namespace

void FileWatch::look(const std::function<std::shared_ptr<const Policy>()>& latest, const Apply& apply) {
  // A reload may have read a file just before it changed.
  if (std::exchange(settings_, latest()->shared_settings()) != latest()->shared_settings()) files_.clear();
  std::set<Path> changed;
  for (const Source* source : settings_->sources()) {
    if (!source->path.empty()) changed.insert(source->path);
  }
  std::erase_if(changed, [&](const Path& path) {
    return !files_.try_emplace(path, failing_).first->second.is_due(stamp_of(path));
  });
  // A new parent takes a new connector, whose failure must not hold the other values back.
  if (const auto& parent = settings_->upstream.proxy; parent && changed.erase(parent->path) > 0)
    take({parent->path}, *latest(), apply);
  if (!changed.empty()) take(changed, *latest(), apply);
}

void FileWatch::take(const std::set<Path>& changed, const Policy& policy, const Apply& apply) {
  Rereading fresh{changed, *settings_, policy.secrets()};
  for (size_t i = 0; i < settings_->credentials.size(); ++i) {
    fresh.read_inputs(settings_->credentials[i], fresh.secrets.credentials[i]);
    fresh.read_credential(settings_->credentials[i], fresh.secrets.credentials[i]);
  }
  fresh.read_protected();
  fresh.read_parent();
  fresh.read_jwks();
  const Status applied = fresh.is_news ? apply(std::move(fresh.secrets)) : Ok{};
  for (const Path& path : changed) {
    const Status outcome = fresh.failures.contains(path) ? fresh.failures[path] : applied;
    if (files_.at(path).settle(outcome) && !outcome)
      spdlog::info("{} cannot be applied, and will be tried again: {}", path.string(),
                   outcome.error().message);
  }
}

}  // namespace postern
