#include "policy/config/source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern {
namespace {

using yaml::Node;

Duration read_time(const Node* node, Duration usual) {
  return node != nullptr ? node->checked(parse_duration(node->text())) : usual;
}

void read_command(const Node& node, const Path& folder, Source& source) {
  const Node& command = node.get("command");
  if (command.items().empty() || (command.is_text() && command.text().contains(' ')))
    command.fail(
        "`command` is a list of words, as in [gh, auth, token]; for a shell, write [sh, -c, 'SCRIPT']");
  source.command = command.texts();
  // It may have to start in another folder.
  for (std::string& word : source.command) {
    if (word.starts_with("./") || word.starts_with("../")) word = (folder / word).string();
  }
  source.ttl = read_time(node.find("ttl"), source.ttl);
  source.timeout = read_time(node.find("timeout"), source.timeout);
}

Fields read_pairs(const Node* node) {
  Fields pairs;
  if (node == nullptr) return pairs;
  for (const Node& entry : node->entries()) pairs.push_back({entry.key(), entry.text()});
  return pairs;
}

std::shared_ptr<const OAuth2Source> read_oauth2(const Node& node, const Path& folder) {
  node.allow_keys(keys_of("oauth2"));
  OAuth2Source oauth2{.token_url = sections::read_secure_url(node.get("token_url")),
                      .client_id = node.get("client_id").text(),
                      .parameters = read_pairs(node.find("params"))};
  if (const Node* secret = node.find("client_secret"))
    oauth2.client_secret = sections::read_source(*secret, "CLIENT_SECRET", folder);
  if (const Node* token = node.find("refresh_token"))
    oauth2.refresh_token = sections::read_source(*token, "REFRESH_TOKEN", folder);
  if (!oauth2.client_secret && !oauth2.refresh_token)
    node.fail("`oauth2` needs a `client_secret`, a `refresh_token`, or both");
  if (const Node* scopes = node.find("scopes"))
    oauth2.parameters.push_back({"scope", fmt::format("{}", fmt::join(scopes->texts(), " "))});
  if (const Node* way = node.find("client_auth")) {
    oauth2.logs_in_by_body = way->text() == "body";
    if (!oauth2.logs_in_by_body && way->text() != "basic") way->fail("`client_auth` is `basic` or `body`");
  }
  return std::make_shared<const OAuth2Source>(std::move(oauth2));
}

std::shared_ptr<const GithubAppSource> read_github_app(const Node& node, const Path& folder) {
  node.allow_keys(keys_of("github_app"));
  const Node& installation = node.get("installation_id");
  if (!parse_decimal(installation.text()))
    installation.fail("`installation_id` is the number at the end of the installation's URL");
  const Node* given = node.find("api_url");
  Url api = given != nullptr ? sections::read_secure_url(*given) : *Url::parse("https://api.github.com");
  const std::string_view root = api.target.path();
  api.target =
      *Target::parse(fmt::format("{}/app/installations/{}/access_tokens",
                                 root.substr(0, root.find_last_not_of('/') + 1), installation.text()));

  GithubAppSource app{api, node.get("app_id").text(),
                      sections::read_source(node.get("private_key"), "PRIVATE_KEY", folder)};
  // GitHub reads an empty list as no narrowing at all.
  for (const char* key : {"repositories", "permissions"}) {
    const Node* list = node.find(key);
    if (list != nullptr && (list->is_map() ? list->entries().empty() : list->items().empty()))
      list->fail(fmt::format(
          "an empty `{}` would grant all that the installation has; name some, or leave it out", key));
  }
  if (const Node* repositories = node.find("repositories")) {
    for (const std::string& name : repositories->texts())
      app.repositories.emplace_back(split(name, '/').back());
  }
  app.permissions = read_pairs(node.find("permissions"));
  return std::make_shared<const GithubAppSource>(std::move(app));
}

Source read_any(const Node& node, const std::string& name, const Path& folder) {
  using Kind = Source::Kind;
  constexpr std::string_view kForms =
      "a source is one of {env: NAME}, {file: PATH}, {dotenv: PATH}, {command: [WORDS]} and the like";
  if (!node.is_map()) node.fail(kForms);
  Source source;
  if (node.find("command") != nullptr) {
    node.allow_keys(keys_of("command"));
    source.kind = Kind::kCommand;
    read_command(node, folder, source);
    return source;
  }
  node.allow_keys(keys_of("source"));
  if (node.entries().size() != 1) node.fail(kForms);
  const Node& given = node.entries().front();
  if (given.key() == "oauth2") {
    source = {.kind = Kind::kOAuth2, .oauth2 = read_oauth2(given, folder)};
    source.timeout = read_time(given.find("timeout"), source.timeout);
    return source;
  }
  if (given.key() == "github_app")
    return {.kind = Kind::kGithubApp, .github_app = read_github_app(given, folder)};
  if (given.key() == "aws") {
    given.allow_keys(keys_of("command"));
    source.kind = Kind::kAws;
    if (!given.entries().empty()) read_command(given, folder, source);
    return source;
  }
  if (given.key() == "env") {
    given.checked(sections::check_variable_name(given.text()));
    return {Kind::kEnv, given.text()};
  }
  if (sections::looks_like_value(given.text()))
    given.fail("this looks like a secret's value; if it is a file, put ./ before it");
  return {given.key() == "file" ? Kind::kFile : Kind::kDotenv, name, sections::read_path(given, folder)};
}

}  // namespace

std::vector<const Source*> Source::inputs() const {
  std::vector<const Source*> all;
  if (oauth2 && oauth2->client_secret) all.push_back(&*oauth2->client_secret);
  if (oauth2 && oauth2->refresh_token) all.push_back(&*oauth2->refresh_token);
  if (github_app) all.push_back(&github_app->private_key);
  return all;
}

Source sections::read_credential_source(const Node& node, const std::string& name, const Path& folder) {
  Source source = read_any(node, name, folder);
  source.text = node.one_line();
  source.place = node.place();
  return source;
}

Source sections::read_source(const Node& node, const std::string& name, const Path& folder) {
  Source source = read_credential_source(node, name, folder);
  if (source.kind > Source::Kind::kCommand)
    node.fail("here a source is `env`, `file`, `dotenv` or `command`");
  return source;
}

Url sections::read_secure_url(const Node& node) {
  Url url = node.checked(Url::parse(trim(node.text())));
  const Host& host = url.origin.host;
  const bool is_here =
      host.is_localhost() || (host.address() && classify(*host.address()) == AddressClass::kLoopback);
  if (url.origin.scheme != Scheme::kHttps && !is_here)
    node.fail("secrets go to this URL, so it must start with https://");
  return url;
}

Source sections::read_url_source(const Node& node, const std::string& name, const Path& folder) {
  if (node.is_map()) return read_source(node, name, folder);
  return {.kind = Source::Kind::kWritten, .written = node.text(), .place = node.place()};
}

}  // namespace postern
