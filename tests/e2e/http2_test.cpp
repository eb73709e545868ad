// HTTP/2 on either side, with curl, h2load and Node.
#include <csignal>

#include "base/byte_reader.h"
#include "tests/e2e/node_world.h"

namespace postern::e2e {
namespace {

size_t occurrences(std::string_view text, std::string_view part) {
  return (text.size() - replaced(text, part, "").size()) / part.size();
}

class Http2 : public NodeWorld {
 protected:
  std::string scenario(const std::string& name, const std::string& argument = "",
                       const std::string& target = "https://rpc.test:8443") {
    return std::string(trim(client("http2_client.js", {name, target, argument}).out));
  }
};

TEST_F(Http2, AllFourPairingsCarryALargeBodyBothWays) {
  start_server("http2_server.js");
  origin.handle([](Call& call) { call.reply(call.request.body); });
  write_text(project / "sent", fakes.text(9 << 20, "abcdefgh \n"));
  const Finished done = sandboxed(R"(
    for version in 1.1 2; do for host in api.test rpc.test:8443; do
      curl -sS --http$version -w '%{http_version} ' --data-binary @sent -o got https://$host/echo && cmp sent got
    done; done)");
  EXPECT_THAT(done, FieldsAre(0, "1.1 1.1 2 2 ", ""));
}

TEST_F(Http2, HeadsAreTranslatedForAnHttp1Origin) {
  EXPECT_EQ(scenario("cookies", "", "https://api.test"), "200 0");
  EXPECT_EQ(origin.last().header("Cookie"), "a=1; b=2");
  EXPECT_EQ(origin.last().header("Host"), "api.test:443");
  EXPECT_EQ(sandboxed("curl -sS --http2 -X POST https://api.test/").out, "ok");
  EXPECT_EQ(origin.last().header("Content-Length"), "0");
}

TEST_F(Http2, ResponsesAreFramedForAnHttp1Client) {
  start_server("http2_server.js");
  serve(kRpcPolicy);
  Wire wire = connect("rpc.test:8443");
  const Fields host = {
      {"Host", "rpc.test:8443"}, {"Connection", "TE"}, {"TE", "trailers"}, {"Keep-Alive", "1"}};
  const Message empty = ask(wire, "GET /empty", host);
  EXPECT_THAT(empty.all(), AllOf(HasSubstr("204"), Not(HasSubstr("chunked"))));
  const Message head = ask(wire, "GET /head", host);
  EXPECT_THAT(head.body, AllOf(HasSubstr(R"(":authority":"rpc.test:8443")"), Not(HasSubstr("keep-alive"))));
  EXPECT_THAT(head.trailers, ElementsAre(Field{"x-seen", "none"}));
  wire.send(serialize("GET /hints HTTP/1.1", host));
  EXPECT_EQ(wire.read_head().status(), 103);
  EXPECT_EQ(wire.read_response().body, "ok");
}

TEST_F(Http2, TheKeyIsSwappedInAndMaskedInTrailers) {
  start_server("http2_server.js");
  EXPECT_EQ(scenario("login"), "200 Bearer " + std::string(key.size(), '*') + " 0");
  EXPECT_THAT(server->out(), HasSubstr("Bearer " + key));
}

TEST_F(Http2, TrailersAreInspected) {
  start_server("http2_server.js");
  EXPECT_EQ(scenario("trailer", "fine"), "200 none 0");
  EXPECT_TRUE(server_says(R"("x-note":"fine")"));
  const std::string token = fakes.github_token();
  scenario("trailer", token);
  EXPECT_EQ(decisions(2)[1]["reason"], "secret_detected");
  EXPECT_THAT(server->out(), Not(HasSubstr(token)));
}

TEST_F(Http2, ABadHeadCostsOnlyItsOwnStream) {
  EXPECT_EQ(scenario("fronted", "", "https://api.test"), "host_mismatch 0,host_mismatch 0");
  EXPECT_EQ(scenario("large_head", "", "https://api.test"), "too_large 0,200 0");
  EXPECT_THAT(origin.requests(), SizeIs(1));
}

TEST_F(Http2, CancellationGoesBothWays) {
  start_server("http2_server.js");
  EXPECT_EQ(scenario("cancel"), "200 none 0");
  EXPECT_TRUE(server_says("closed 8"));
  EXPECT_EQ(scenario("get", "/break"), "200 2");
  EXPECT_EQ(sandboxed("curl -s --http1.1 https://rpc.test:8443/break").code, 18)
      << "a cut body must not look whole";
}

TEST_F(Http2, AStalledStreamSlowsItsOriginAndNoOtherStream) {
  start_server("http2_server.js");
  EXPECT_EQ(scenario("stall"), "200 none 0");
  EXPECT_LE(occurrences(server->out(), "piece"), 12U);
  EXPECT_EQ(occurrences(server->out(), "session"), 1U);
}

TEST_F(Http2, StreamsShareAConnectionUpToTheOriginsLimit) {
  start_server("http2_server.js");
  EXPECT_EQ(scenario("many"), "200 none 0");
  EXPECT_EQ(occurrences(server->out(), "session"), 1U);
  start_server("http2_server.js", "3");
  EXPECT_EQ(scenario("many"), "200 none 0");
}

TEST_F(Http2, WhatTheOriginDidNotTakeIsSentAgain) {
  start_server("http2_server.js");
  const Finished done =
      sandboxed("for path in refuse-once last last last; do curl -sS -d x https://rpc.test:8443/$path; done");
  EXPECT_THAT(done, FieldsAre(0, "okokokok", ""));
  EXPECT_EQ(occurrences(server->out(), "/refuse-once"), 2U);
}

TEST_F(Http2, AnOriginMayAskForHttp1) {
  start_server("http2_server.js");
  EXPECT_EQ(sandboxed("curl -sS https://rpc.test:8444/old", {"--allow", "rpc.test:8444"}).out, "old");
}

TEST_F(Http2, AConnectionThatHasDiedSilentlyIsGivenUp) {
  start_server("http2_server.js");
  serve(std::string(kRpcPolicy) + "limits: {connect_timeout: 1s}");
  Wire wire = connect("rpc.test:8443");
  const Fields host = {{"Host", "rpc.test:8443"}};
  EXPECT_EQ(ask(wire, "GET /", host).body, "ok");
  server->signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  EXPECT_EQ(ask(wire, "POST /", host, "a").outcome(), "upstream_error");
  server->signal(SIGCONT);
}

TEST_F(Http2, AGrpcReplyWithALengthIsStillUnpackedForEchoes) {
  const std::string packed = gzip(repeated("filler ", 50) + key);
  origin.handle([&](Call& call) {
    call.reply("\1" + to_big_endian(packed.size(), 4) + packed, 200,
               {{"Content-Type", "application/grpc"}, {"grpc-encoding", "gzip"}});
  });
  serve();
  const Message reply = ask("GET https://api.test/", login());
  EXPECT_THAT(reply.trailers, Contains(Field{"grpc-status", "14"}));
  EXPECT_THAT(reply.body, Not(HasSubstr(packed)));
}

TEST_F(Http2, PlainHttp2ReachesAnOriginThatSpeaksIt) {
  start_server("http2_server.js");
  EXPECT_EQ(scenario("get", "/", "http://rpc.test:8080"), "200 none 0");
  EXPECT_EQ(sandboxed("curl -sS --http2 http://api.test/").out, "ok");
  EXPECT_EQ(origin.last().header("Upgrade"), "");
}

TEST_F(Http2, H2loadSeesNoErrorsAtAHundredStreams) {
  start_server("http2_server.js");
  const Finished done =
      sandboxed("for host in api.test rpc.test:8443; do h2load -n 600 -c 2 -m 100 https://$host/; done");
  EXPECT_EQ(occurrences(done.out, "600 succeeded, 0 failed, 0 errored"), 2U) << done.out << done.err;
}

TEST_F(Http2, StoppingLetsOpenStreamsFinish) {
  serve();
  const auto may_answer = std::make_shared<std::atomic<bool>>();
  origin.handle([=](Call& call) { call.reply(eventually([&] { return may_answer->load(); }) ? "ok" : ""); });
  Process curl({"sh", "-c", postern("env").out + "curl -sS --http2 https://api.test/"}, environment, project);
  ASSERT_TRUE(eventually([&] { return !origin.requests().empty(); }));
  proxy->signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return admin("/readyz").status() == 503; }));
  *may_answer = true;
  EXPECT_THAT(curl.wait(), FieldsAre(0, "ok", ""));
  EXPECT_EQ(proxy->wait().code, 0);
}

// Frames by hand, for what no real client sends.
class Http2Frames : public World {
 protected:
  enum Type : uint8_t { kData = 0, kHeaders = 1, kReset = 3, kSettings = 4, kGoAway = 7, kContinuation = 9 };
  static constexpr int kEndStream = 1;
  static constexpr int kEndHeaders = 4;

  static std::string frame(Type type, int flags, int stream, const std::string& payload) {
    return to_big_endian(payload.size(), 3) + to_big_endian(type, 1) + to_big_endian(flags, 1) +
           to_big_endian(stream, 4) + payload;
  }

  std::string request(int stream, int flags, Fields fields, const std::string& path = "/") const {
    fields.insert(fields.begin(), {{":method", "POST"},
                                   {":scheme", is_secure ? "https" : "http"},
                                   {":authority", "api.test"},
                                   {":path", path}});
    std::string block;
    for (const auto& [name, value] : fields) {
      block.append(to_big_endian(name.size(), 2))
          .append(name)
          .append(to_big_endian(value.size(), 1))
          .append(value);
    }
    return frame(kHeaders, flags, stream, block);
  }

  Wire open(const std::string& frames) const {
    Wire wire = tunnel(is_secure ? "api.test:443" : "api.test:80");
    EXPECT_TRUE(!is_secure || wire.connect_tls(state / "ca.pem", "api.test", true));
    wire.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(kSettings, 0, 0, "") + frames);
    return wire;
  }

  // Reads until the connection ends.
  static bool goes_away(Wire& wire) {
    bool has_said_so = false;
    for (std::string head; (head = wire.read(9)).size() == 9; wire.read(ByteReader(head).big_endian(3))) {
      has_said_so = has_said_so || head[3] == kGoAway;
    }
    return has_said_so;
  }

  bool is_secure = false;
};

TEST_F(Http2Frames, MalformedRequestsAreRecordedAndGoNowhere) {
  serve();
  const int whole = kEndStream | kEndHeaders;
  const std::vector<std::string> requests = {
      request(1, whole, {{"x-note", "a\r\nx-other: b"}}),
      request(1, whole, {{"transfer-encoding", "chunked"}}),
      request(1, whole, {{"Capital", "a"}}),
      request(1, whole, {{"content_length", "5"}}),
      request(1, whole, {{"content-length", "5"}}),
      request(1, whole, {}, "/a\\b"),
      request(1, whole, {}, "/a HTTP/1.1"),
      request(1, kEndHeaders, {{"content-length", "1"}}) + frame(kData, kEndStream, 1, "too long"),
      request(1, kEndHeaders, {{"content-length", "50"}}) + frame(kData, kEndStream, 1, "too short")};
  for (size_t i = 0; i < requests.size(); ++i) {
    const Wire wire = open(requests[i]);
    EXPECT_EQ(decisions(i + 1)[i]["reason"], "bad_request") << i;
  }
  EXPECT_EQ(origin.connections(), 0U);
}

TEST_F(Http2Frames, FloodsEndTheConnection) {
  serve("rules: []");
  std::string resets;
  for (int stream = 1; stream < 3000; stream += 2)
    resets += request(stream, kEndHeaders, {}) + frame(kReset, 0, stream, to_big_endian(8, 4));
  Wire resetting = open(resets);
  EXPECT_TRUE(goes_away(resetting));
  Wire continuing = open(request(1, 0, {}) + repeated(frame(kContinuation, 0, 1, ""), 100));
  goes_away(continuing);
  EXPECT_TRUE(eventually([&] { return read_text(audit_file).contains("bad_request"); }));
}

TEST_F(Http2Frames, AStreamThatStallsOrIsResetEndsAlone) {
  serve(std::string(kUsualPolicy) + "limits: {stream_timeout: 1s}");
  is_secure = true;
  const auto begun = [&](int stream) {
    return request(stream, kEndHeaders, {}) + frame(kData, 0, stream, "half ");
  };
  Wire wire = open(begun(1));
  EXPECT_EQ(decisions(1)[0]["reason"], "client_timeout");
  wire.send(begun(3));
  ASSERT_TRUE(eventually([&] { return origin.requests().size() == 2; }));
  wire.send(frame(kReset, 0, 3, to_big_endian(8, 4)));
  EXPECT_EQ(decisions(2)[1]["reason"], "client_closed");
  wire.send(begun(5) + frame(kData, kEndStream, 5, "and half"));
  EXPECT_EQ(decisions(3)[2]["reason"], "allowed");
  EXPECT_EQ(std::ranges::count(origin.requests(), true, &Message::is_complete), 1);
}

TEST_F(Http2Frames, WhatIsRecordedAsMalformedNeverReachesTheOriginWhole) {
  serve(std::string(kUsualPolicy) + "limits: {whole_body: 1}");
  is_secure = true;
  Wire wire = open(request(1, kEndHeaders, {{"content-length", "4"}}) + frame(kData, 0, 1, ". . "));
  ASSERT_TRUE(eventually([&] { return origin.requests().size() == 1; }));
  wire.send(frame(kData, kEndStream, 1, "more"));
  EXPECT_EQ(decisions(1)[0]["reason"], "bad_request");
  EXPECT_FALSE(origin.last().is_complete);
}

TEST_F(Http2Frames, AConnectionWithoutRequestsIsClosed) {
  serve("limits: {head_timeout: 300ms}");
  Wire wire = open(request(1, 0, {}));
  EXPECT_TRUE(goes_away(wire));
  EXPECT_TRUE(eventually([&] { return admin("/metrics").body.contains("postern_connections 0"); }));
}

}  // namespace
}  // namespace postern::e2e
