#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/wall_time.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

using Clock = std::chrono::steady_clock;
using Micros = std::chrono::duration<double, std::micro>;

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

// The figures of docs/benchmarks.md. Only wrong answers fail these, never a time.
class Bench : public World {
 protected:
  Bench() {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    EXPECT_EQ(std::setvbuf(stdout, nullptr, _IOLBF, 0), 0);
    origin.keep_nothing();
    origin.handle([](Call& call) { call.reply(call.request.target() + std::string(1000, '.')); });
  }

  // Of both processes.
  double cpu_micros() const {
    double sum = 0;
    for (const pid_t process : {proxy->pid(), proxy->first_child()}) {
      clockid_t clock{};
      timespec used{};
      EXPECT_TRUE(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0);
      sum += Micros(std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec)).count();
    }
    return sum;
  }

  // A number from the proxy's /proc/PID/status.
  size_t status(const std::string& name) const {
    const std::string text = read_text(fmt::format("/proc/{}/status", proxy->first_child()));
    return std::stoul(text.substr(text.find(name + ":") + name.size() + 1));
  }

  static double millis_of(const std::function<void()>& work) {
    const Clock::time_point start = Clock::now();
    work();
    return Micros(Clock::now() - start).count() / 1000;
  }

  // The median of five rounds.
  double cost(size_t requests, const std::function<void()>& round) const {
    std::vector<double> samples(5);
    for (double& sample : samples) {
      const double before = cpu_micros();
      round();
      sample = (cpu_micros() - before) / static_cast<double>(requests);
    }
    return median(samples);
  }

  static void get(Wire& wire, const std::string& path, const Fields& fields = login()) {
    ASSERT_THAT(ask(wire, "GET " + path, fields).body, StartsWith(path + "."));
  }

  double cost_of_small_requests(size_t count = 8) const {
    constexpr size_t kEach = 1000;
    return cost(count * kEach, [&] {
      std::vector<std::jthread> clients(count);
      for (std::jthread& client : clients) {
        client = std::jthread([&] {
          Wire wire = connect();
          for (size_t i = 0; i < kEach; ++i) get(wire, "/items/" + std::to_string(i));
        });
      }
    });
  }

  // `keys` and `values` are SQL, in which n counts the rows.
  void fill_table(const std::string& table, size_t count, const std::string& keys,
                  const std::string& values) const {
    expect_success(postern("marks list"));
    const std::string sql = fmt::format(
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {}) "
        "REPLACE INTO entries SELECT '{}', {}, {}, 9e12 FROM c",
        count, table, keys, values);
    EXPECT_THAT(execute({"python3", "-c",
                         "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])",
                         state / "state.db", sql}),
                FieldsAre(0, "", ""));
  }

  void serve_with_workers(const std::string& count) {
    TearDown();
    proxy.emplace(command_line("serve", {"--workers", count, "--audit", audit_file}), environment, project);
    ASSERT_TRUE(eventually([&] { return proxy->err().contains("listening"); }));
  }
};

TEST_F(Bench, Workloads) {
  serve();
  fmt::print("small: {:.0f} µs\n", cost_of_small_requests());
  std::string prompt = repeated(R"(  if (item.size() > limit) return fail(\"too long\");\n)", 5000);
  prompt.resize(256 << 10);
  Wire wire = connect();
  const auto each = [&](const char* name, size_t count, const std::function<Message()>& send) {
    fmt::print("{}: {:.0f} µs\n", name, cost(count, [&] {
                 for (size_t i = 0; i < count; ++i) EXPECT_EQ(send().status(), 200);
               }));
  };
  each("prompt", 500, [&] { return ask(wire, "POST /", login(), prompt); });
  each("connect", 200, [&] { return ask("GET https://api.test/", login()); });
  origin.handle([file = fakes.bytes(64 << 20)](Call& call) { call.reply(file); });
  each("download", 3, [&] { return ask(wire, "GET /", login()); });
}

TEST_F(Bench, Http2) {
  serve();
  for (const char* version : {"--http1.1", "--http2"}) {
    const std::string script = fmt::format(
        R"(curl -sSfZ --parallel-max 32 {} -H "X-Api-Key: $API_KEY" 'https://api.test/[1-5000]' >/dev/null)",
        version);
    fmt::print("curl {}: {:.0f} µs a request\n", version,
               cost(5000, [&] { EXPECT_EQ(through_proxy(script).code, 0); }));
  }
}

TEST_F(Bench, StreamedEvents) {
  serve();
  origin.handle([](Call& call) {
    call.begin_chunks({{"Content-Type", "text/event-stream"}});
    for (int i = 0; i < 2000; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      call.wire.send(chunk(fmt::format("data: {}\n\n", Clock::now().time_since_epoch().count())));
    }
    call.wire.send(chunk(""));
  });
  const auto delay = [](Wire wire) {
    wire.send(serialize("GET / HTTP/1.1", {{"Host", "api.test"}, login().front()}));
    EXPECT_EQ(wire.read_head().status(), 200);
    std::vector<double> delays;
    for (std::string event; !(event = wire.read_chunk()).empty();)
      delays.push_back(
          Micros(Clock::now().time_since_epoch() - Clock::duration(std::stoll(event.substr(6)))).count());
    return median(delays);
  };
  Wire direct = Wire::to(443);
  ASSERT_TRUE(direct.connect_tls(folder / "origin/ca.pem", "api.test"));
  const double alone = delay(std::move(direct));
  fmt::print("an event takes {:.0f} µs directly, and {:.0f} µs through the proxy\n", alone, delay(connect()));
}

TEST_F(Bench, FirstSeenHosts) {
  serve("rules: [allow: '*.test']");
  size_t seen = 0;
  const auto visit = [&](size_t step) {
    return cost(200, [&] {
      for (int i = 0; i < 200; ++i)
        EXPECT_EQ(ask(fmt::format("GET https://h{}.test/", seen += step)).status(), 200);
    });
  };
  const double first_seen = visit(1);
  fmt::print("a first-seen host: {:.0f} µs; a known one: {:.0f} µs\n", first_seen, visit(0));
}

TEST_F(Bench, Workers) {
  for (const size_t clients : {8, 32}) {
    // They take turns, since the machine's speed drifts.
    std::vector<double> ratios(3);
    for (double& ratio : ratios) {
      serve_with_workers("1");
      const double one = cost_of_small_requests(clients);
      serve_with_workers("2");
      ratio = cost_of_small_requests(clients) / one;
    }
    fmt::print("with {} clients, a request costs two workers {:.2f} times what it costs one\n", clients,
               median(ratios));
  }
}

TEST_F(Bench, LargePolicy) {
  const auto policy = [&](size_t rules, size_t credentials, bool is_one_host) {
    std::string text = "rules:\n- allow: api.test/items/*\n";
    for (size_t i = 1; i < rules; ++i)
      text += is_one_host ? fmt::format("- allow: GET api.test/repos/r{}/**\n", i)
                          : fmt::format("- allow: GET h{}.test/a/**\n", i);
    text += "credentials:\n  API_KEY: {hosts: api.test, placeholder: stand-in-0123456789}\n";
    for (size_t i = 1; i < credentials; ++i) {
      environment["KEY_" + std::to_string(i)] = fakes.text(40);
      text += fmt::format("  KEY_{0}: {{hosts: h{0}.test}}\n", i);
    }
    return text;
  };
  for (const bool is_one_host : {false, true}) {
    // They take turns, since the machine's speed drifts by more than they differ.
    std::vector<double> ratios(5);
    double start = 0;
    for (double& ratio : ratios) {
      serve(policy(10, 10, is_one_host));
      const double small = cost_of_small_requests();
      serve(policy(10'000, 1000, is_one_host));
      start = cpu_micros() / 1000;
      ratio = cost_of_small_requests() / small;
    }
    fmt::print(
        "10,000 rules{} and 1,000 credentials: {:.0f} ms to start; a request costs {:.2f} times as much\n",
        is_one_host ? " at one host" : "", start, median(ratios));
  }
}

TEST_F(Bench, Renewals) {
  constexpr int kRenewals = 3;
  for (const size_t count : {10, 100, 1000}) {
    std::string text =
        "rules: [allow: api.test]\ncredentials:\n"
        "  API_KEY: {hosts: api.test, placeholder: stand-in-0123456789, from: {file: key}}\n";
    for (size_t i = 1; i < count; ++i) {
      environment["KEY_" + std::to_string(i)] = fakes.text(100);
      text += fmt::format("  KEY_{0}: {{hosts: h{0}.test}}\n", i);
    }
    write_text(folder / "key", fakes.text(100));
    serve(text);
    Wire wire = Wire::to(kProxyPort);
    const auto renew = [&] {
      const std::string value = fakes.text(100);
      origin.handle([value](Call& call) {
        call.reply("", call.request.header("Authorization").ends_with(value) ? 200 : 401);
      });
      write_text(folder / "key", value);
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      EXPECT_TRUE(eventually([&] { return ask(wire, "GET https://api.test/", login()).status() == 200; }));
    };
    fmt::print("a new value for one of {} credentials: {:.1f} ms of CPU\n", count, cost(kRenewals, [&] {
                                                                                     for (int i = 0;
                                                                                          i < kRenewals; ++i)
                                                                                       renew();
                                                                                   }) / 1000);
  }
}

TEST_F(Bench, WildcardRules) {
  for (const size_t count : {1000, 10'000, 100'000}) {
    std::string text = "rules:\n- allow: api.test/items/*\n";
    for (size_t i = 1; i < count; ++i) text += fmt::format("- allow: api.test/*/x{}/**\n", i);
    serve(text);
    fmt::print("{} rules like host/*/x/**: {:.0f} µs a request, and {:.0f} ms for `check`\n", count,
               cost_of_small_requests(), millis_of([&] { EXPECT_EQ(postern("check").code, 0); }));
  }
}

TEST_F(Bench, ManyTeams) {
  const auto cost_under = [&](size_t teams, size_t each) {
    std::filesystem::remove_all(folder / "teams");
    for (size_t team = 0; team < teams; ++team) {
      std::string text = "rules:\n- allow: api.test/items/*\n";
      for (size_t i = 1; i < each; ++i) text += fmt::format("- allow: GET h{}.test/t{}/**\n", i, team);
      write_text(folder / fmt::format("teams/t{}.yaml", team), text);
    }
    const double start = millis_of([&] { serve("agents: {auth: token, profiles_from: teams/*.yaml}"); });
    const Fields fields = {
        {"Host", "api.test"},
        {"Proxy-Authorization", basic("a", trim(postern("token", {"a", "--profile", "t0"}).out))}};
    Wire wire = Wire::to(kProxyPort);
    const double request = cost(4000, [&] {
      for (int i = 0; i < 4000; ++i)
        EXPECT_EQ(ask(wire, "GET https://api.test/items/1", fields).status(), 200);
    });
    fmt::print("{} teams, {} rules: {:.0f} ms to start, {:.0f} ms for `check`, {:.0f} µs a request\n", teams,
               teams * each, start, millis_of([&] { EXPECT_EQ(postern("check").code, 0); }), request);
  };
  for (int round = 0; round < 2; ++round) {
    cost_under(1, 10);
    cost_under(300, 167);
  }
}

TEST_F(Bench, SearchingAMillionLines) {
  serve();
  Wire wire = connect();
  get(wire, "/");
  decisions(1);
  const std::string text = read_text(audit_file);
  const std::string line = text.substr(text.rfind('\n', text.size() - 2) + 1);
  expect_success(stop());
  constexpr int kLines = 1'000'000;
  const std::string rest = line.substr(line.find("\","));
  const WallTime now = wall_now();
  std::string lines;
  for (int age = kLines; age > 0; --age) {
    lines.append(R"({"time":")").append(format_time(now - std::chrono::milliseconds(50) * age));
    lines += age == kLines ? replaced(rest, "api.test", "rare.test") : rest;
  }
  write_text(audit_file, lines);
  serve();
  const Fields fields = {{"Host", "localhost"},
                         {"Authorization", "Bearer " + std::string(trim(read_text(state / "admin.token")))}};
  for (const std::string host : {"api.test", "rare.test"}) {
    Json page;
    size_t pages = 0;
    const double taken = millis_of([&] {
      do {
        Wire admin = Wire::to(kAdminPort);
        const std::string next = pages++ == 0 ? "" : "&next=" + page["next"];
        page = parse_json(ask(admin, fmt::format("GET /api/search?host={}{}", host, next), fields).body);
      } while (!page.contains("lines.0.host") && pages < 20);
    });
    EXPECT_EQ(page["lines.0.host"], host);
    fmt::print("{}: its first line comes after {:.0f} ms, on page {}\n", host, taken, pages);
  }
  std::filesystem::remove(audit_file);
}

TEST_F(Bench, MarkingAnAgent) {
  for (const size_t count : {10'000, 100'000}) {
    serve(
        "rules: [{allow: api.test, marks: private}, {deny: paste.test, when: private}]\nagents: {auth: "
        "token}");
    fill_table("marks", count, "'agent a' || n", "'private'");
    std::vector<std::string> logins(51);
    for (std::string& login : logins) login = basic("a", trim(postern("token", {fakes.text(12)}).out));
    const auto mark = [&] {
      Wire wire = Wire::to(kProxyPort);
      EXPECT_EQ(
          ask(wire, "GET https://api.test/", {{"Host", "api.test"}, {"Proxy-Authorization", logins.back()}})
              .status(),
          200);
      logins.pop_back();
    };
    mark();
    fmt::print("marking an agent beside {}: {:.0f} µs\n", count, cost(10, [&] {
                 for (int i = 0; i < 10; ++i) mark();
               }));
  }
}

TEST_F(Bench, HeldRequests) {
  for (const size_t count : {100, 1000}) {
    serve("rules: [ask: api.test]");
    fill_table(
        "grants", 10'000, "n",
        R"(json_object('id', n || '', 'decision', 'allow', 'holder', 'profile -', 'subject', 's' || n))");
    std::vector<Wire> waiting;
    while (waiting.size() < count)
      waiting.emplace_back(Wire::to(kProxyPort))
          .send(serialize(fmt::format("GET http://api.test/{} HTTP/1.1", waiting.size() % 10),
                          {{"Host", "api.test"}}));
    held(10);
    std::this_thread::sleep_for(std::chrono::seconds(2));
    const double before = cpu_micros();
    std::this_thread::sleep_for(std::chrono::seconds(3));
    fmt::print("{} held requests beside 10,000 grants: {:.1f}% of a core\n", count,
               (cpu_micros() - before) / 3e4);
  }
}

TEST_F(Bench, Learning) {
  serve("mode: observe");
  Wire wire = connect();
  get(wire, "/PATH", {{"Host", "api.test"}});
  decisions(1);
  const std::string text = read_text(audit_file);
  const std::string line = text.substr(text.rfind('\n', text.size() - 2) + 1);
  for (const size_t count : {10'000, 100'000}) {
    std::string lines;
    for (size_t i = 0; i < count; ++i)
      lines += replaced(replaced(line, "PATH", fmt::format("v{}/{}", i % 7, fakes.text(8))), "api.test",
                        fmt::format("h{}.test", i % 300));
    write_text(folder / "many.jsonl", lines);
    fmt::print("learning from {} lines: {:.0f} ms\n", count,
               millis_of([&] { EXPECT_EQ(postern("learn", {folder / "many.jsonl"}).code, 0); }));
  }
}

TEST_F(Bench, LatencyBesideCompressedUploads) {
  serve_with_workers("1");
  std::string log;
  while (log.size() < 8 << 20)
    log += fmt::format("{{\"at\":{},\"user\":\"u{}\",\"did\":\"read\"}}\n", log.size(), fakes.below(1000));
  const std::string packed = gzip(log);
  for (const size_t count : {0, 2, 20}) {
    Wire wire = connect();
    std::vector<std::jthread> uploads(count);
    for (std::jthread& upload : uploads) {
      upload = std::jthread([&](const std::stop_token& stop) {
        for (Wire own = connect(); !stop.stop_requested();)
          EXPECT_EQ(ask(own, "POST /", login(), packed).status(), 200);
      });
    }
    std::this_thread::sleep_for(std::chrono::seconds(1));
    std::vector<double> samples(201);
    for (double& sample : samples) sample = millis_of([&] { get(wire, "/small"); });
    fmt::print("a small request beside {} compressed uploads: {:.2f} ms\n", count, median(samples));
    for (std::jthread& upload : uploads) upload.request_stop();
  }
}

TEST_F(Bench, Idle) {
  serve();
  const double before = cpu_micros();
  std::this_thread::sleep_for(std::chrono::seconds(5));
  fmt::print("idle: {:.2f}% of a core\n", (cpu_micros() - before) / 5e4);
}

TEST_F(Bench, StartingARun) {
  const auto measure = [&](const char* what) {
    std::vector<double> samples(5);
    for (double& sample : samples) {
      const Clock::time_point start = Clock::now();
      EXPECT_EQ(sandboxed("true").code, 0);
      sample = Micros(Clock::now() - start).count() / 1000;
    }
    fmt::print("a run with {}: {:.0f} ms\n", what, median(samples));
  };
  const auto add_dotenvs = [&](size_t count) {
    for (size_t i = 0; i < count; ++i)
      write_text(project / fmt::format("packages/p{}/.env", i),
                 fmt::format("API_SECRET={}\nDB_PASSWORD={}\n", fakes.text(32), fakes.text(20)));
  };
  expect_success(execute({"git", "init", "-q"}));
  measure("an empty repository");
  for (size_t i = 0; i < 200'000; ++i)
    write_text(project / fmt::format("packages/p{}/src/c{}/file{}.ts", i % 200, i % 4000, i), "");
  ASSERT_EQ(execute({"git", "add", "-A"}).code, 0);
  add_dotenvs(200);
  measure("200,000 tracked files and 200 .env files");
  expect_success(execute({"sh", "-c", "rm -rf packages .git/index"}));
  add_dotenvs(190);
  measure("190 .env files");
  add_dotenvs(1900);
  measure("1,900 .env files");
}

TEST_F(Bench, OpenConnections) {
  constexpr size_t kCount = 10'000;
  serve();
  const double alone = cost_of_small_requests();
  const size_t before = status("VmRSS");
  std::vector<Wire> idle;
  while (idle.size() < kCount) get(idle.emplace_back(connect()), "/");
  fmt::print("{} open: {:.1f} KiB each; ", kCount, static_cast<double>(status("VmRSS") - before) / kCount);
  fmt::print("{:.0f} µs a request beside them, {:.0f} alone\n", cost_of_small_requests(), alone);
}

// Ten minutes of mixed traffic, with reloads. It runs only if it is asked for.
class Soak : public Bench {
 protected:
  void one_of_many(Fakes& random, Wire& wire, const std::string& path) const {
    switch (random.below(12)) {
      case 0: wire = connect(); return get(wire, path);
      case 1: return expect("GET https://none.test/", "", "no_rule");
      case 2: return expect("POST https://paste.test/", gzip(random.github_token()), "secret_detected");
      case 3:
        return expect("POST https://paste.test/", repeated("some words ", random.below(200'000)), "200");
      case 4: return expect("GET http://count.test/", "", "200");
      case 5: return expect_over_http2(path);
      default: return get(wire, path);
    }
  }

  void expect_over_http2(const std::string& path) const {
    EXPECT_THAT(execute({"curl", "-sS", "--http2", "-x", "127.0.0.1:3128", "--cacert", state / "ca.pem",
                         "https://api.test" + path})
                    .out,
                StartsWith(path + "."));
  }

  void expect(const std::string& request, const std::string& body, const std::string& outcome) const {
    EXPECT_EQ(ask(request, {}, body).outcome(), outcome);
  }
};

TEST_F(Soak, DISABLED_TenMinutes) {
  write_policy(replaced(kUsualPolicy, "rules: [",
                        "rules: [{allow: count.test, marks: seen, limit: {requests: 1000000/h}}, "));
  serve_with_workers("2");
  std::atomic<size_t> sent = 0;
  std::vector<std::jthread> clients;
  clients.reserve(8);
  for (unsigned seed = 0; seed < 8; ++seed) {
    clients.emplace_back([&, seed](const std::stop_token& stop) {
      Fakes random(seed);
      for (Wire wire = connect(); !stop.stop_requested() && !HasFailure();
           std::this_thread::sleep_for(std::chrono::milliseconds(30)))
        one_of_many(random, wire, "/" + std::to_string(++sent));
    });
  }
  std::vector<size_t> memory;
  std::vector<ptrdiff_t> open;
  for (int minute = 1; minute <= 10; ++minute) {
    reload();
    std::this_thread::sleep_for(std::chrono::minutes(1));
    const auto descriptors = std::ranges::distance(
        std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", proxy->first_child())));
    fmt::print("minute {}: {} requests, {} KiB, {} descriptors\n", minute, sent.load(),
               memory.emplace_back(status("VmRSS")), descriptors);
    open.push_back(descriptors);
  }
  clients.clear();
  EXPECT_LT(memory.back(), memory[2] + memory[2] / 4);
  EXPECT_LT(open.back(), open[2] + open[2] / 2);
  TearDown();
  EXPECT_EQ(execute({"grep", "-c", "\"decision\":", audit_file}).out, std::to_string(sent) + "\n");
  EXPECT_EQ(postern("audit verify", {audit_file}).code, 0);
}

}  // namespace
}  // namespace postern::e2e
