#include "proxy/admin/admin.h"

#include <chrono>
#include <list>

#include "base/text.h"
#include "proxy/http/http1_server.h"

namespace postern {
namespace {

using net::Task;

constexpr std::string_view kText = "text/plain; charset=utf-8";
constexpr uint8_t kHtml[] = {
#embed "console/console.html"
};
constexpr uint8_t kStyle[] = {
#embed "console/console.css"
};
constexpr uint8_t kScript[] = {
#embed "console/console.js"
};

Fields fields_for(const Page& page) {
  Fields fields = {{"Content-Type", std::string(page.type)},
                   {"Cache-Control", "no-store"},
                   {"X-Content-Type-Options", "nosniff"},
                   {"Referrer-Policy", "no-referrer"},
                   {"Content-Security-Policy",
                    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
                    "data:; base-uri 'none'; "
                    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"}};
  if (page.status == 401) fields.push_back({"WWW-Authenticate", "Bearer"});
  if (page.status == 405) fields.push_back({"Allow", "GET, HEAD"});
  return fields;
}

Task<Result<std::string>> read_body(http::Downstream& client) {
  constexpr size_t kLargest = 16 << 10;
  const Verdict invited = co_await client.invite_body();
  for (std::string body; invited && body.size() <= kLargest;) {
    const OrRefusal<std::optional<http::Piece>> piece = client.request_body().next();
    if (!piece) break;
    if (*piece) body += (*piece)->bytes;
    if (*piece && (*piece)->last) co_return std::move(body);
    if (!*piece) co_await client.request_body().wait();
  }
  co_return Error{"the body is cut short, or larger than 16 KiB"};
}

Task<> give_page(net::Handoff<Page> result, std::function<JsonObject()> make) {
  result.give({200, make().str()});
  co_return;
}

}  // namespace

Task<> Admin::serve(Fd listener) {
  constexpr auto kLongestVisit = std::chrono::seconds(10);
  is_on_loopback_ = classify(net::local_endpoint(listener).address) == AddressClass::kLoopback;
  net::Descriptor port(std::move(listener));
  std::list<Task<std::optional<bool>>> visits;
  while (true) {
    net::Accepted accepted = co_await net::accept_from(port);
    visits.remove_if([](const auto& visit) { return visit.done(); });
    if (visits.size() == kMostConnections) visits.pop_front();
    visits.push_back(net::within(kLongestVisit, answer(std::move(accepted.socket))));
    visits.back().start();
  }
}

// One request a connection.
Task<bool> Admin::answer(Fd socket) {
  constexpr size_t kLongestHead = 16 << 10;
  const bool closing = true;
  net::Stream stream{net::Descriptor(std::move(socket))};
  if (parts_.tls != nullptr) {
    const Status secured = co_await stream.start_tls(parts_.tls->accept());
    if (!secured) co_return false;
  }
  http::Http1Server server(stream, kLongestHead, closing);
  const OrRefusal<http::RequestHead> request = co_await server.read_head();
  Page page{400, "bad request\n", kText};
  if (request) page = co_await route(*request, server);
  http::respond(server, page.status, fields_for(page), page.body);
  const Verdict sent = co_await server.response_body().flush();
  if (!sent) co_return false;
  co_return co_await server.finish();
}

Task<Page> Admin::route(const http::RequestHead& head, http::Downstream& client) {
  const std::string path(head.target.path());
  ApiRequest request{head.method, head.target.str()};
  const bool is_api = path.starts_with("/api/");
  if (!is_api && head.method != "GET" && head.method != "HEAD")
    co_return Page{405, "only GET and HEAD\n", kText};
  if (std::optional<Page> page = open_page(request, path)) co_return std::move(*page);
  if (!is_api && path != "/")
    co_return Page{404, "this port serves /healthz, /readyz, /metrics, /api/ and the console at /\n", kText};
  if (is_from_elsewhere(head.fields))
    co_return api_error(403, "the request comes from another site, or by another name than localhost");
  const Result<Person, Page> person = co_await identify(head.fields);
  // A browser has no token yet when it asks for the page, which holds no data, and shows it whatever the
  // status.
  if (!is_api) co_return Page{person ? 200 : 401, std::string(as_text(kHtml)), "text/html; charset=utf-8"};
  if (!person) co_return person.error();

  const Result<std::string> body = co_await read_body(client);
  if (!body) co_return api_error(400, body.error().message);
  request.body = *body;
  request.person = *person;
  request.record = [&audit = parts_.audit](const JsonObject& event) { audit.write(event); };
  request.has_profile = [policy = parts_.snapshots.latest()->policy](const std::string& profile) {
    return policy->settings().profiles.contains(profile);
  };
  request.revoke_with_retry = std::bind_front(&state::RevocationCache::revoke, &parts_.revocations);
  co_return co_await route_api(std::move(request), path);
}

Task<Page> Admin::route_api(ApiRequest request, std::string path) {
  const bool reads = request.method == "GET";
  if (reads && (path == "/api/search" || path == "/api/totals" || path == "/api/activity"))
    co_return co_await search(request, path);
  if (reads && path == "/api/agent") co_return co_await show_agent(request);
  if (reads && path == "/api/me") {
    const Person& person = request.person;
    JsonObject about = parts_.about;
    about.add_or_null("name", person.name)
        .add("role", role_name(person.role))
        .add("profiles", person.profiles);
    const Status ready = parts_.readiness(false);
    about.add_or_null("trouble", ready ? "" : ready.error().message);
    co_return Page{200, about.add("now", audit_time(wall_now())).str()};
  }
  const auto job = [request](state::Store& store) { return answer_api(store, request); };
  co_return co_await parts_.state.ask(job);
}

Task<Page> Admin::search(const ApiRequest& request, const std::string& path) {
  const Result<AuditSearch> made = AuditSearch::make(
      path == "/api/activity" ? AuditSearch::Parameters() : request.parameters(), request.person.profiles);
  if (!made) co_return api_error(400, made.error().message);
  auto ask = &AuditSearch::page;
  if (path != "/api/search") ask = path == "/api/totals" ? &AuditSearch::totals : &AuditSearch::activity;
  const net::Handoff<Page> result;
  searches_.start(give_page(result, [this, ask, search = *made] { return (search.*ask)(parts_.shelf); }));
  co_return co_await result.take();
}

Task<Page> Admin::show_agent(const ApiRequest& request) {
  auto parameters = request.parameters();
  const Agent agent = parts_.agent_named(parameters["agent"], parameters["profile"]);
  const std::shared_ptr<const Policy> policy = parts_.snapshots.latest()->policy;
  // Outside a team's file, an agent is known by its name alone, which may be another profile's.
  if (!request.person.may_see(profile_in(agent.account)))
    co_return api_error(403, "this token shows marks and budgets only for its own teams' agents");
  std::vector<Rate> budgets;
  for (const ModelSettings* section : sections_for(policy->settings().models, agent.profile)) {
    if (section->budget) budgets.push_back(*section->budget);
  }
  const auto job = [agent, budgets](state::Store& store) { return describe_agent(store, agent, budgets); };
  co_return co_await parts_.state.ask(job);
}

std::optional<Page> Admin::open_page(const ApiRequest& request, std::string_view path) const {
  if (path == "/healthz") return Page{200, "ok\n", kText};
  if (path == "/console.css") return Page{200, std::string(as_text(kStyle)), "text/css"};
  if (path == "/console.js") return Page{200, std::string(as_text(kScript)), "text/javascript"};
  if (path == "/metrics") return Page{200, parts_.metrics(), "text/plain; version=0.0.4; charset=utf-8"};
  if (path != "/readyz") return std::nullopt;
  const Status ready = parts_.readiness(request.parameters()["exclude"] != "state");
  return ready ? Page{200, "ok\n", kText} : Page{503, ready.error().message + "\n", kText};
}

// The token is never a cookie, so another site has none to ride on. This is a second line, also against a
// name that has been rebound to loopback.
bool Admin::is_from_elsewhere(const Fields& fields) const {
  const Field* host = find_field(fields, "Host");
  const Field* origin = find_field(fields, "Origin");
  const Result<Authority> named = Authority::parse(host != nullptr ? host->value : "");
  if (!named || (is_on_loopback_ && !named->host.is_localhost() && !named->host.address())) return true;
  return origin != nullptr && !iequals(origin->value, "http://" + host->value) &&
         !iequals(origin->value, "https://" + host->value);
}

Task<Result<Person, Page>> Admin::identify(const Fields& fields) {
  const Field* login = find_field(fields, "Authorization");
  if (login == nullptr || !login->value.starts_with("Bearer "))
    co_return api_error(
        401, "send admin.token, or a token from `postern admin-token`, as `Authorization: Bearer TOKEN`");
  const std::string token = login->value.substr(login->value.find(' ') + 1);
  if (parts_.is_master_token(token)) co_return Person();
  const std::optional<Person> person = read_admin_token(parts_.snapshots.latest()->policy->keys(), token);
  if (!person) co_return api_error(401, "the token is wrong");
  if (wall_now() >= person->expires) co_return api_error(401, "the token has expired");
  const std::string key = state::key_of_person(person->name);
  const auto job = [key](state::Store& store) { return state::get_revocation(store, key); };
  const Result<state::Revocation> revoked = co_await parts_.state.ask(job);
  if (!revoked)
    co_return api_error(
        503, "the state is unavailable, so no named token can be checked: " + revoked.error().message);
  // The cache also has a revocation that could not be written yet.
  if (person->issued <= std::max(revoked->time, parts_.revocations.get_revocation(key).time))
    co_return api_error(401, "the token has been revoked");
  co_return *person;
}

}  // namespace postern
