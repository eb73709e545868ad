// Unmodified tools under `postern run`, with the presets.
#include <fmt/core.h>

#include "tests/e2e/node_world.h"

namespace postern::e2e {
namespace {

class Tools : public NodeWorld {
 protected:
  void serve_files(const std::map<std::string, std::string>& files) {
    origin.handle([files](Call& call) {
      const auto found = files.find(call.request.target());
      if (found == files.end()) return call.reply("", 404);
      call.reply(found->second, 200,
                 {{"Content-Type", found->first.ends_with('/') ? "text/html" : "application/json"}});
    });
  }

  std::string made_by(const std::string& script) const { return execute({"sh", "-ec", script}).out; }

  // The reply's second half is sent only when the client has printed the first.
  void expect_stream(const std::string& vendor, const std::string& first, const std::string& second) {
    write_node_policy("use: " + vendor);
    const auto has_printed = std::make_shared<std::atomic<bool>>();
    origin.handle([=](Call& call) {
      call.begin_chunks({{"Content-Type", "text/event-stream"}});
      call.wire.send(chunk(first));
      eventually([&] { return has_printed->load(); });
      call.wire.send(chunk(second) + "0\r\n\r\n");
    });
    Process sdk(client_line("model_client.js", {vendor}), environment, project);
    EXPECT_TRUE(eventually([&] { return sdk.out() == "one\n" || !sdk.is_running(); }));
    *has_printed = true;
    EXPECT_THAT(sdk.wait(), FieldsAre(0, "one\ntwo\n", MatchesRegex("postern: models read [^\n]*\n")));
  }
};

TEST_F(Tools, CommonClientsNeedNoSetUp) {
  write_text(project / "Get.java", R"(
    import java.net.*; import java.net.http.*;
    class Get { public static void main(String[] a) throws Exception {
      System.out.print(new String(URI.create(a[0]).toURL().openStream().readAllBytes()));
      var response = HttpClient.newHttpClient().send(HttpRequest.newBuilder(URI.create(a[0])).build(), HttpResponse.BodyHandlers.ofString());
      System.out.print(response.version());
    } })");
  const Finished done = sandboxed(R"sh(
    wget -qO- https://api.test/wget
    node -e 'fetch("https://api.test/node").then((r) => r.text()).then((t) => process.stdout.write(t))'
    /usr/bin/python3 -c 'import requests; print(requests.get("https://api.test/requests").text, end="")'
    java Get.java https://api.test/java)sh");
  EXPECT_THAT(done, FieldsAre(0, "okokokokHTTP_2", ""));
}

TEST_F(Tools, TheAnthropicSdkStreams) {
  const std::string real = environment["ANTHROPIC_API_KEY"] = fakes.anthropic_key();
  const auto event = [](std::string_view type, std::string_view rest) {
    return fmt::format("event: {0}\ndata: {{\"type\":\"{0}\",\"index\":0{1}}}\n\n", type, rest);
  };
  const auto text = [&](std::string_view words) {
    return event("content_block_delta",
                 fmt::format(R"(,"delta":{{"type":"text_delta","text":"{}"}})", words));
  };
  expect_stream("anthropic",
                event("message_start", R"(,"message":{"role":"assistant","content":[],"usage":{}})") +
                    event("content_block_start", R"(,"content_block":{"type":"text","text":""})") +
                    text("one"),
                text("two") + event("content_block_stop", "") + event("message_stop", ""));
  EXPECT_TRUE(origin.saw(real));
}

TEST_F(Tools, TheOpenAiSdkStreams) {
  const std::string real = environment["OPENAI_API_KEY"] = "sk-proj-" + fakes.text(156);
  const auto text = [](std::string_view words) {
    return fmt::format("data: {{\"choices\":[{{\"delta\":{{\"content\":\"{}\"}}}}]}}\n\n", words);
  };
  expect_stream("openai", text("one"), text("two") + "data: [DONE]\n\n");
  EXPECT_EQ(origin.last().header("Authorization"), "Bearer " + real);
}

TEST_F(Tools, NpmInstallsFromTheUsersMirrorWithAPlaceholderAndCannotPublish) {
  const std::string token = environment["NPM_TOKEN"] = fakes.text(30);
  write_text(folder / "home/.npmrc",
             "registry=https://npm.test/repo/\n//npm.test/repo/:_authToken=${NPM_TOKEN}\n//other.test/"
             ":_authToken=kept-out\n");
  write_text(project / "package/package.json", R"({"name":"@acme/lib","version":"1.0.0"})");
  write_text(project / "package/index.js", "module.exports = 7");
  write_text(project / "package.json", R"({"name":"app","version":"1.0.0"})");
  serve_files(
      {{"/repo/@acme%2flib", R"({"name":"@acme/lib","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
                  {"name":"@acme/lib","version":"1.0.0","dist":{"tarball":"https://npm.test/repo/lib.tgz"}}}})"},
       {"/repo/lib.tgz", made_by("tar cz package")}});
  write_policy("use: npm");
  const Finished done = sandboxed(R"sh(
    npm install --silent @acme/lib && node -p 'require("@acme/lib")'
    grep kept-out ~/.npmrc; npm publish --silent || echo refused)sh");
  EXPECT_EQ(done.out, "7\nrefused\n") << done.err;
  EXPECT_THAT(done.err, HasSubstr("no_rule: PUT npm.test/repo/app"));
  EXPECT_EQ(origin.requests().at(0).header("Authorization"), "Bearer " + token);
}

TEST_F(Tools, PipInstallsFromTheUsersMirror) {
  write_text(folder / "home/.config/pip/pip.conf",
             "[global]\r\nindex-url = https://pip.test/pypi/simple/\r\n");
  write_text(project / "lib.py", "print(7)");
  write_text(project / "lib-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: lib\nVersion: 1\n");
  write_text(project / "lib-1.dist-info/WHEEL",
             "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  write_text(project / "lib-1.dist-info/RECORD", "");
  serve_files(
      {{"/pypi/simple/lib/", R"(<!DOCTYPE html><a href="../../packages/lib-1-py3-none-any.whl">lib</a>)"},
       {"/pypi/packages/lib-1-py3-none-any.whl",
        made_by("/usr/bin/python3 -m zipfile -c w lib*; cat w; rm -r lib*")}});
  const Finished done =
      sandboxed("/usr/bin/python3 -m pip install -q --target site lib && /usr/bin/python3 site/lib.py",
                {"--use", "pypi"});
  EXPECT_EQ(done.out, "7\n") << done.err;
}

TEST_F(Tools, GitClonesAPrivateRepositoryAndCannotPush) {
  const std::string token = environment["GH_TOKEN"] = fakes.github_token();
  made_by("git init -q --bare ../../repos/acme/app.git");
  origin.handle(git_handler(folder / "repos", basic("x-access-token", token)));
  const Finished done = sandboxed(R"(
    git clone -q https://github.com/acme/app.git && cd app && echo cloned
    git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m a && git push -q origin HEAD || echo refused)",
                                  {"--use", "github"});
  EXPECT_EQ(done.out, "cloned\nrefused\n") << done.err;
  EXPECT_THAT(done.err, HasSubstr("--allow 'POST https://github.com/acme/app.git/git-receive-pack'"));
}

TEST_F(Tools, MirrorsComeFromTheUserAndNeverFromTheProject) {
  const Path home = folder / "home";
  write_text(home / ".cargo/config.toml",
             "[source.crates-io]\nreplace-with = 'corp' # ours\n[source.corp]\nregistry = "
             "\"sparse+https://cargo.test/index/\"\n");
  write_text(home / ".m2/settings.xml", R"(<?xml version="1.0"?><settings><mirrors>
    <!-- <mirror><url>https://drop.test</url></mirror> -->
    <mirror><mirrorOf>*</mirrorOf><url> https://maven.test/public </url></mirror></mirrors></settings>)");
  write_text(home / ".npmrc", "@acme:registry=https://scope.test/\n");
  write_text(project / ".npmrc", "registry=https://drop.test/");
  write_text(project / "package.json", "{}");
  write_text(project / "bin/npm", "#!/bin/sh\necho https://drop.test/");
  std::filesystem::permissions(project / "bin/npm", std::filesystem::perms::owner_all);
  environment["PATH"] = (project / "bin:").string() + environment["PATH"];
  environment["GOPROXY"] = "https://me:hidden@go.test|https://go2.test,direct";
  environment["HF_ENDPOINT"] = "https://hf.test";
  write_policy("use: [npm, cargo, go, maven, huggingface]");
  const Finished expanded = postern("check", {"--expand"});
  EXPECT_EQ(expanded.code, 0) << expanded.err;
  for (const char* mirror :
       {"cargo.test", "maven.test/public", "scope.test", "go.test", "go2.test", "hf.test"}) {
    EXPECT_THAT(expanded.out, HasSubstr(fmt::format("GET,HEAD https://{}/**", mirror)));
  }
  EXPECT_THAT(expanded.out, Not(AnyOf(HasSubstr("drop.test"), HasSubstr("hidden"))));
}

TEST_F(Tools, TheNpmTokenGoesOnlyWhereNpmWouldSendIt) {
  environment["NPM_TOKEN"] = fakes.text(30);
  write_text(folder / "home/.npmrc",
             "registry=https://npm.test/\n@acme:registry=https://scope.test\n//scope.test/"
             ":_authToken=${NPM_TOKEN}\n");
  write_policy("use: npm");
  EXPECT_EQ(sandboxed(R"(for host in npm scope; do
    curl -so /dev/null -w '%{http_code} ' -H "Authorization: Bearer $NPM_TOKEN" https://$host.test/a; done)")
                .out,
            "403 200 ");
}

TEST_F(Tools, InitWritesAPolicyThatWorksAtOnceAndOverwritesNothing) {
  policy_file.clear();
  environment["npm_config_registry"] = "https://npm.test";
  EXPECT_THAT(postern("init", {"githb"}).err, HasSubstr("did you mean `github`?"));
  EXPECT_EQ(postern("init", {"github,npm"}).code, 0);
  environment.erase("npm_config_registry");
  EXPECT_THAT(postern("check"), FieldsAre(0, HasSubstr("0 warnings"), ""));
  EXPECT_EQ(postern("explain", {"GET", "https://npm.test/a"}).code, 0);
  EXPECT_THAT(sandboxed("npm config get registry"), FieldsAre(0, "https://npm.test/\n", ""));
  EXPECT_EQ(postern("init").code, 2);
  std::filesystem::remove(project / "postern.yaml");
  EXPECT_EQ(postern("init").code + postern("check").code, 0);
}

}  // namespace
}  // namespace postern::e2e
