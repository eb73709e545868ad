#include <filesystem>
#include <string>
#include <vector>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

constexpr size_t kMiB = 1 << 20;

// Each limit at its edge and past it. ASan ends the proxy if it outgrows its cap, which fails the test.
class AtTheEdge : public World {
 protected:
  void serve_with(const std::string& limits) {
    environment["ASAN_OPTIONS"] = "hard_rss_limit_mb=400:quarantine_size_mb=16";
    serve(R"(
rules: [allow: [api.test, paste.test], {allow: graph.test, graphql: query}]
credentials: {API_KEY: {hosts: api.test, placeholder: stand-in-0123456789, in: [body]}}
limits: {)" +
          limits + "}");
  }

  Message post_gzip(const std::string& host, const std::string& packed) const {
    return ask("POST https://" + host + "/", {{"Content-Encoding", "gzip"}}, packed);
  }

  static void expect_refusal(const Message& answer, const std::string& code, const std::string& words) {
    EXPECT_EQ(answer.outcome(), code);
    EXPECT_THAT(answer.body, HasSubstr(words));
  }
};

TEST_F(AtTheEdge, HeadSize) {
  serve_with("head_size: 2KiB");
  EXPECT_EQ(ask("GET https://paste.test/", {{"A", std::string(1900, '.')}}).outcome(), "200");
  EXPECT_EQ(ask("GET https://paste.test/", {{"A", std::string(2048, '.')}}).outcome(), "too_large");
  origin.handle([](Call& call) { call.reply("", 200, {{"A", std::string(2048, '.')}}); });
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "upstream_error");
}

TEST_F(AtTheEdge, WholeBody) {
  serve_with("whole_body: 2MiB");
  const std::string body = std::string(2 * kMiB - 40, ' ') + fakes.github_token();
  EXPECT_EQ(ask("POST https://paste.test/", {}, body).outcome(), "secret_detected");
  EXPECT_THAT(origin.requests(), IsEmpty());
  EXPECT_EQ(ask("POST https://paste.test/", {}, " " + body).outcome(), "secret_detected");
  ASSERT_TRUE(eventually([&] { return origin.requests().size() == 1; }));
  EXPECT_FALSE(origin.last().is_complete);
  EXPECT_FALSE(origin.last().body.contains("ghp_"));
}

TEST_F(AtTheEdge, HeldBody) {
  serve_with("held_body: 2MiB");
  EXPECT_EQ(post_gzip("api.test", gzip(std::string(2 * kMiB, ' '))).outcome(), "200");
  expect_refusal(post_gzip("api.test", gzip(std::string(2 * kMiB + 1, ' '))), "uninspectable",
                 "2 MiB (limits.held_body)");
}

TEST_F(AtTheEdge, ParsedBody) {
  serve_with("parsed_body: 1KB");
  const auto query = [&](size_t size) {
    std::string body = R"({"query": "{a}"})";
    body.resize(size, ' ');
    return ask("POST https://graph.test/", {{"Content-Type", "application/json"}}, body);
  };
  EXPECT_EQ(query(1000).outcome(), "200");
  expect_refusal(query(1001), "denied_by_rule", "limits.parsed_body");
}

TEST_F(AtTheEdge, HeldBack) {
  serve_with("held_back: 1MiB");
  // The start of a token, and then blocks that unpack to nothing.
  const auto padded = [](size_t size) {
    std::string packed = gzip("ghp_0123", 0);
    packed[10] = 0;
    return packed.insert(packed.size() - 8,
                         repeated({"\0\0\0\xff\xff", 5}, size / 5).append("\1\0\0\xff\xff", 5));
  };
  EXPECT_EQ(post_gzip("paste.test", padded(kMiB - 100)).outcome(), "200");
  expect_refusal(post_gzip("paste.test", padded(2 * kMiB)), "uninspectable", "limits.held_back");
}

TEST_F(AtTheEdge, Nesting) {
  const auto nested = [](int depth) {
    std::string packed = repeated("some words ", 100);
    while (depth-- > 0) packed = gzip(packed);
    return packed;
  };
  serve_with("nesting: 3");
  EXPECT_EQ(post_gzip("paste.test", nested(3)).outcome(), "200");
  expect_refusal(post_gzip("paste.test", nested(4)), "uninspectable", "limits.nesting");
  serve_with("nesting: 64");
  EXPECT_EQ(post_gzip("paste.test", nested(64)).outcome(), "200");
}

TEST_F(AtTheEdge, DecoderMemory) {
  serve_with("decoder_memory: 64MiB");
  const auto with_window = [&](const std::string& bits) {
    return ask("POST https://paste.test/", {{"Content-Encoding", "zstd"}},
               execute({"sh", "-c", "seq 100000 | zstd --long=" + bits}).out);
  };
  EXPECT_EQ(with_window("24").outcome(), "200");
  expect_refusal(with_window("26"), "uninspectable", "limits.decoder_memory");
}

TEST_F(AtTheEdge, Expansion) {
  serve_with("expansion: 2, inspection_time: 3m");
  const std::string member = gzip(std::string(kMiB, '\0'));
  expect_refusal(post_gzip("paste.test", repeated(member, 1000)), "uninspectable", "2 times its size");
}

TEST_F(AtTheEdge, PoolSize) {
  serve("rules: [allow: '*.test']\nlimits: {pool_size: 2}");
  for (const char* host : {"a", "b", "c", "d"})
    EXPECT_EQ(ask(std::string("GET https://") + host + ".test/").outcome(), "200");
  EXPECT_TRUE(eventually([&] { return origin.open_connections() == 2; }));
}

TEST_F(AtTheEdge, DrainDelay) {
  serve_with("drain_delay: 3s");
  proxy->signal(SIGTERM);
  ASSERT_TRUE(eventually([] { return admin("/readyz").status() == 503; }));
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "200");
  EXPECT_TRUE(eventually([&] { return !proxy->is_running(); }));
}

TEST_F(AtTheEdge, AuditFileSize) {
  write_policy("limits: {audit_file_size: 2KiB}");
  proxy.emplace(command_line("serve"), environment, project);
  ASSERT_TRUE(eventually([&] { return proxy->err().contains("listening"); }));
  EXPECT_TRUE(eventually([&] {
    ask("GET http://none.test/");
    return std::ranges::distance(std::filesystem::directory_iterator(state / "audit")) >= 3;
  }));
}

}  // namespace
}  // namespace postern::e2e
