#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.h"
#include "base/files.h"
#include "base/wall_time.h"
#include "policy/rules/target.h"

namespace postern {

struct OAuth2Source;
struct GithubAppSource;

// Where a real value is kept, or how it is had.
struct Source {
  enum class Kind : uint8_t { kEnv, kFile, kDotenv, kWritten, kNone, kCommand, kOAuth2, kGithubApp, kAws };

  Kind kind = Kind::kEnv;
  std::string variable;  // in the environment, or in the .env file
  Path path;
  std::string written;  // only a URL may stand in the policy itself

  std::vector<std::string> command;  // also of kAws, which reads the environment if this is empty
  Duration ttl = std::chrono::minutes(10);
  Duration timeout = std::chrono::seconds(30);
  std::shared_ptr<const OAuth2Source> oauth2;
  std::shared_ptr<const GithubAppSource> github_app;

  std::string text;  // as in the policy, by which a reload knows it again
  std::string place;

  // Whether its value expires, and may fail to come, while Postern runs.
  bool is_fetched() const { return !command.empty() || oauth2 || github_app; }
  // The secrets with which it logs in.
  std::vector<const Source*> inputs() const;
};

struct OAuth2Source {
  Url token_url;
  std::string client_id;
  std::optional<Source> client_secret;
  std::optional<Source> refresh_token;
  Fields parameters;  // the scopes, and whatever else the provider wants
  bool logs_in_by_body = false;
};

struct GithubAppSource {
  Url token_url;
  std::string app_id;
  Source private_key;
  std::vector<std::string> repositories;
  Fields permissions;
};

// Where commands are run.
struct CommandPlace {
  Path folder;
  std::optional<std::string> search_path;  // in place of PATH
};

}  // namespace postern
