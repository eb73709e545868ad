#include "cli/admin_client.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <chrono>

#include "proxy/admin/api.h"
#include "proxy/io/handoff.h"
#include "proxy/runtime/policy_file.h"
#include "proxy/state/events.h"
#include "proxy/upstream/call.h"

namespace postern::cli {
namespace {

Page ask_remote(Url url, const std::string& token, const ApiRequest& request) {
  constexpr auto kPatience = std::chrono::seconds(15);
  // The user has named the place, so it may be a private one.
  Settings settings;
  settings.upstream.allow_private = {*IpRange::parse("0.0.0.0/0"), *IpRange::parse("::/0")};
  const Connector connector(std::make_shared<const Settings>(std::move(settings)), std::nullopt, {});
  const std::string_view root = url.target.path();
  url.target = *Target::parse(std::string(root.substr(0, root.find_last_not_of('/') + 1)) + request.target);
  const Call asked{request.method,
                   url,
                   {{"Authorization", "Bearer " + token}, {"Content-Type", "application/json"}},
                   request.body};
  const std::optional<Result<Answer>> answer =
      net::block_on([&] { return net::within(kPatience, call(connector, asked)); });
  if (!answer || !*answer)
    throw SetupError("--admin-url: " + (answer ? answer->error().message : "it does not answer"));
  if ((*answer)->status == 401)
    throw SetupError(
        "--admin-url: it does not take this token; set POSTERN_ADMIN_TOKEN to its admin.token, or to one "
        "from `postern admin-token`");
  return {(*answer)->status, (*answer)->body};
}

}  // namespace

JsonObject signed_by_user() {
  const passwd* user = getpwuid(geteuid());
  return JsonObject().add("approver", user != nullptr ? user->pw_name : std::to_string(geteuid()));
}

AdminClient::AdminClient(const AdminOptions& options) : locations_(static_cast<const Locations&>(options)) {
  if (options.admin_url.empty()) {
    store_ = PolicyFile(options).shared_state(options).open_store();
    return;
  }
  const Result<Url> url = Url::parse((options.admin_url.contains("://") ? "" : "http://") +
                                     options.admin_url.substr(0, options.admin_url.find('#')));
  if (!url) throw SetupError("--admin-url: " + url.error().message);
  url_ = *url;
  token_ = trim(environment_variable("POSTERN_ADMIN_TOKEN").value_or(""));
  if (token_.empty()) token_ = PolicyFile(options).shared_state(options).admin_tokens().front();
}

JsonValue AdminClient::ask(const std::string& method, const std::string& path, const JsonObject& body) {
  ApiRequest request{method, path, method == "GET" ? "" : body.str()};
  Status audit_status = Ok{};
  request.record = [&](const JsonObject& event) {
    if (Status posted = state::post_event(*store_, event); !posted) audit_status = std::move(posted);
  };
  request.has_profile = [this](const std::string& profile) {
    return PolicyFile(locations_).read().profiles.contains(profile);
  };
  const Page page = store_ ? answer_api(*store_, request) : ask_remote(*url_, token_, request);
  Result<JsonValue> json = JsonValue::parse(page.body);
  if (!json)
    throw SetupError(fmt::format("what answers with status {} is not Postern's admin port", page.status));
  if (page.status != 200) throw SetupError(printable((*json)["error"]["message"].text()));
  if (!audit_status)
    throw SetupError("the change was made, but its audit event could not be stored: " +
                     audit_status.error().message);
  return std::move(*json);
}

}  // namespace postern::cli
