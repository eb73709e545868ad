#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/encoding.h"
#include "base/json_value.h"
#include "policy/config/dotenv.h"
#include "policy/config/lint.h"
#include "policy/config/settings.h"
#include "policy/content/git.h"
#include "policy/content/graphql.h"
#include "policy/content/mcp.h"
#include "policy/inspect/body_inspector.h"
#include "policy/inspect/detector.h"
#include "policy/inspect/dotenv_secrets.h"
#include "policy/rules/pattern.h"
#include "proxy/http/http1_body.h"
#include "proxy/net/dns_stub.h"
#include "proxy/protocols/grpc.h"
#include "proxy/protocols/websocket.h"
#include "tests/fuzz/targets.h"
#include "tests/policy/filtering.h"
#include "tests/rig/fakes.h"

namespace postern::fuzz {

namespace {

// What is released must be the input's start, and never the secret that follows it.
void inspect(std::vector<std::string_view> pieces, const BodyInspector::Terms& terms = {}) {
  static const std::string kSecret = rig::Fakes().text(40);
  static const Detector kDetector({{"secret", kSecret}}, {}, "key");
  const Limits limits;
  Findings findings;
  BodyInspector inspector(kDetector, terms, std::make_shared<Budget>(limits, 1 << 20), findings);
  pieces.emplace_back(kSecret);
  std::string whole;
  for (const std::string_view piece : pieces) whole += piece;
  const Filtered result = run_filter(inspector, pieces);
  invariant(terms.on_secret == OnSecret::kRedact ||
                (result.reason != Reason::kAllowed && whole.starts_with(result.released)),
            "the body is stopped, and no byte of it is changed");
  invariant(!result.released.contains(kSecret.substr(0, SecretFragments::kLength)),
            "nothing that comes first hides a secret");
}

Request post(const Url& url, const Fields& fields) {
  return {"POST", url.origin, url.target, fields};
}

}  // namespace

// An origin's side. The agent's is in promise().
void http1(const Input& input) {
  http::HeadFinder finder;
  std::string so_far;
  size_t length = 0;
  for (const std::string_view piece : input.pieces()) {
    if (length == 0) length = finder.find(so_far += piece);
  }
  invariant(length == http::HeadFinder().find(input.text()),
            "a head ends where it ends, however it is split");
  const Result<http::Http1Response> response = http::parse_response(input.text().substr(0, length), false);
  if (!response) return;
  std::string head = "HTTP/1.1 200 OK\r\n";
  http::append_fields(head, response->head.fields, response->head.body.length, false);
  invariant(static_cast<bool>(http::parse_response(head + "\r\n", false)),
            "a head that is written afresh can be read");

  http::BodyDecoder decoder(response->head.body, response->is_chunked, 2048);
  Buffer body;
  body.append(input.text().substr(length));
  for (auto piece = decoder.next(body); piece && *piece && !(*piece)->last;) piece = decoder.next(body);
}

// And gRPC, which shares its filter.
void websocket(const Input& input) {
  const FilterMaker pass = [](Payload /*payload*/) { return std::make_unique<PassFilter>(); };
  for (const http::Peer sender : {http::Peer::kAgent, http::Peer::kOrigin}) {
    http::WebSocketFilter first(sender, pass);
    http::WebSocketFilter second(sender, pass);
    const Filtered framed = run_filter(first, input.pieces());
    const Filtered again = run_filter(second, {framed.released});
    invariant(again.reason == Reason::kAllowed && again.released.size() == framed.released.size(),
              "what comes out is whole frames");
  }
  http::GrpcFilter grpc({{"grpc-encoding", "gzip"}}, pass);
  invariant(input.text().starts_with(run_filter(grpc, input.pieces()).released), "gRPC keeps its bytes");
}

void dns(const Input& input) {
  const std::string answer = net::DnsStub().answer(input.text());
  invariant(answer.empty() || (answer.size() <= 512 && answer.starts_with(input.text().substr(0, 2))),
            "an answer is short, and has its question's id");
}

// A pattern, a line break and a URL.
void patterns(const Input& input) {
  const std::vector<std::string_view> lines = split(input.text(), '\n');
  const Result<Pattern> pattern = Pattern::parse(lines.front());
  const Result<Url> url = Url::parse_pasted(lines.back());
  if (!url) return;
  const Result<Authority> again = Authority::parse(url->origin.authority());
  invariant(again && again->host == url->origin.host, "a host has one spelling");
  const Fields none;
  const Request request = post(*url, none);
  invariant(!pattern || !pattern->holds_for(request) || pattern->touches(request),
            "a deny fires wherever the same allow holds");
}

void policy(const Input& input) {
  try {
    lint(Settings::parse(input.text(), "/policy.yaml"));
  } catch (const SetupError& error) {
    invariant(!std::string_view(error.what()).contains('\x1b'), "an error is safe for a terminal");
  }
}

void dotenv(const Input& input) {
  size_t reached = 0;
  for (const DotenvEntry& entry : parse_dotenv(input.text())) {
    invariant(reached <= entry.begin && entry.begin <= entry.end && entry.end <= input.text().size(),
              "values lie in order within the text");
    reached = entry.end;
  }
  reached = 0;
  for (const DotenvSecret& secret : secrets_in_dotenv(input.text())) {
    invariant(reached <= secret.begin && secret.begin < secret.end && secret.end <= input.text().size(),
              "secrets lie in order within the text");
    reached = secret.end;
  }
}

void decoders(const Input& input) {
  switch (input.variant()) {
    case 5: return inspect(input.pieces(), {.declared = {decode::Coding::kAwsChunked}});
    case 6: return inspect(input.pieces(), {.declared = {decode::Coding::kGzip}});
    case 7: return inspect(input.pieces(), {.on_secret = OnSecret::kRedact});
    default: return inspect(input.pieces());
  }
}

void git(const Input& input) {
  static const Url kUrl = *Url::parse("https://a.test/app.git/git-receive-pack");
  const Fields fields = {{"Content-Type", "application/x-git-receive-pack-request"}};
  const Permits branches = [](std::string_view ref) { return ref.starts_with("refs/heads/agent/"); };
  const Permits any = [](std::string_view /*ref*/) { return true; };
  invariant(!check_push(branches, post(kUrl, fields), input.text()) ||
                check_push(any, post(kUrl, fields), input.text()),
            "wider rights refuse no more");
  inspect(input.pieces());
}

// And MCP, which shares its JSON.
void graphql(const Input& input) {
  static const Url kUrl = *Url::parse("https://a.test/graphql");
  const Fields json = {{"Content-Type", "application/json"}};
  const Fields bare = {{"Content-Type", "application/graphql"}};
  const Permits reads = [](std::string_view name) { return name == "query"; };
  invariant(!check_graphql(reads, post(kUrl, bare), input.text()) || !JsonValue::parse(input.text()) ||
                !input.text().contains('"'),
            "no document is also a request in JSON");
  static_cast<void>(check_graphql(reads, post(kUrl, json), input.text()));
  static_cast<void>(check_mcp(reads, post(kUrl, json), input.text()));
  const auto listing = without_other_tools(reads, input.text());
  if (!listing || !*listing) return;
  const auto again = without_other_tools(reads, **listing);
  invariant(again && !*again, "a narrowed listing has no other tool");
}

}  // namespace postern::fuzz
