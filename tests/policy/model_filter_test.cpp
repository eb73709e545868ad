#include "policy/model_filter.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "policy/model_rules.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using namespace testing;
namespace json = boost::json;

constexpr const char* kRules = R"(
version: 1
rules:
  - allow: [GET docs.test, mcp.test, GET half.test/a/**, GET most.test, GET storage.googleapis.com/ours/**]
  - {allow: narrow.test, mcp: {tools: [read]}}
  - {allow: marked.test, marks: private}
  - ask: asked.test
  - deny: most.test/admin/**
models: )";

class ModelRequests : public Test, protected ModelFilter::Judge {
 protected:
  void use(const std::string& section) {
    policy.emplace(Settings::parse(kRules + section, "p"), Secrets(), "key");
  }
  ModelRules rules() const { return {*policy, Agent::anyone(), marks}; }

  Verdict judge(const models::Use& one) override { return rules().judge(one); }
  Refusal refuse_unreadable(std::string_view cause) override { return unreadable_for_models(cause); }
  Verdict judge_end(uint64_t /*input*/) override { return Ok{}; }
  bool switches_searches() const override { return rules().switches_searches(); }
  bool removes_tool(const std::string& type) const override { return rules().removes_tool(type); }

  // What goes out, or else the refusal's code and message.
  std::string sent(std::string_view dialect, const std::string& body) {
    if (!policy) use("{}");
    const Url url = *Url::parse_pasted(dialect);
    const Fields none;
    const std::optional<models::Call> call = rules().call_of(Request("POST", url.origin, url.target, none));
    if (!call) return "no endpoint";
    ModelFilter filter(*call->dialect->shape, *this, false);
    std::string out;
    const std::vector<std::string_view> pieces = fakes.pieces(body, 1 + fakes.below(40));
    for (const std::string_view& piece : pieces) {
      filter.push(piece, &piece == &pieces.back());
      for (bool has_more = true; has_more;) {
        const OrRefusal<BodyFilter::Output> output = filter.pull();
        if (!output)
          return fmt::format("{}: {}", describe(output.error().reason).code, output.error().message);
        out += output->bytes;
        has_more = output->more;
      }
    }
    return out;
  }
  void passes(std::string_view dialect, const std::string& body) { EXPECT_EQ(sent(dialect, body), body); }
  void is_relay(std::string_view dialect, const std::string& body) {
    EXPECT_THAT(sent(dialect, body), StartsWith("relay_denied")) << body;
  }

  static constexpr const char* kAnthropic = "api.anthropic.com/v1/messages";
  static constexpr const char* kOpenai = "api.openai.com/v1/responses";
  static constexpr const char* kGemini = "cloudcode-pa.googleapis.com/v1internal:streamGenerateContent";
  static constexpr const char* kBedrock = "bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse";

  rig::Fakes fakes;
  Marks marks;
  std::optional<Policy> policy;
};

TEST_F(ModelRequests, AUrlIsJudgedWhereverAProviderWouldFetchIt) {
  for (const auto& [dialect, body] : std::vector<std::pair<std::string, std::string>>{
           {kAnthropic, R"({"messages":{"content":{"source":{"\u0075rl":"URL"}}}})"},
           {kAnthropic, R"({"system":[{"source":{"content":[{"source":{"URL_":"URL"}}]}}]})"},
           {"api.anthropic.com/v1/messages/batches",
            R"({"requests":[{"params":{"mcp_servers":[{"url":"URL"}]}}]})"},
           {"us-east5-aiplatform.googleapis.com/v1/publishers/anthropic/models/m:rawPredict",
            R"({"messages":[{"content":[{"source":{"url":"URL"}}]}]})"},
           {"bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse",
            R"({"messages":[{"content":[{"image":{"source":{"s3Location":{"uri":"URL"}}}}]}]})"},
           {kOpenai, R"({"prompt":{"variables":{"metadata":{"image_url":"URL"}}}})"},
           {kOpenai, R"({"input":[{"type":"additional_tools","tools":[{"tools":[{"server_url":"URL"}]}]}]})"},
           {kOpenai, R"({"tools":[{"input_image_mask":{"image_url":"URL"}}]})"},
           {"api.openai.com/v1/realtime", R"({"session":{"tools":[{"server_url":"URL"}]}})"},
           {"chatgpt.com/backend-api/codex/responses/compact",
            R"({"input":[{"output":[{"file_url":"URL"}]}]})"},
           {"us.chatgpt.com/backend-api/codex/images/edits", R"({"images":[{"image_url":"URL"}]})"},
           {kGemini, R"({"request":{"contents":{"parts":{"file_data":{"file_uri":"URL"}}}}})"},
           {kGemini,
            R"({"contents":[{"parts":[{"functionResponse":{"parts":[{"fileData":{"fileUri":"URL"}}]}}]}]})"},
           {kGemini, R"({"input":[{"result":[{"uri":"URL"}]}]})"},
           {kGemini, R"({"generationConfig":{"responseFormat":[{"video":{"gcsUri":"URL"}}]}})"},
           {kGemini, R"({"tools":[{"mcp_servers":[{"streamableHttpTransport":{"url":"URL"}}]}]})"}}) {
    passes(dialect, replaced(body, ":\"URL", ":\"https://mcp.test/a"));
    is_relay(dialect, replaced(body, ":\"URL", ":\"https://other.test/a"));
  }
}

TEST_F(ModelRequests, AUrlPassesOnlyIfTheAgentCouldSimplyFetchIt) {
  const auto file = [](const std::string& url) {
    return R"({"contents":[{"parts":[{"fileData":{"fileUri":")" + url + "\"}}]}]}";
  };
  for (const char* url :
       {"https://docs.test/a#b", "https:\\/\\/DOCS.test", "data:image/png;base64,AA", "files/abc",
        "gs://ours/a", "https://generativelanguage.googleapis.com/v1beta/files/abc"})
    passes(kGemini, file(url));
  for (const char* url :
       {"https://docs.test@other.test/", "https://docs.test#@other.test/", "https://docs.test\\\\@other.test",
        "//other.test", " https://other.test", "other.test", "gs://theirs/a", "https://half.test/a/../b",
        "https://asked.test", "https://marked.test"})
    is_relay(kGemini, file(url));
  is_relay(kGemini, file("https://docs.test/" + fakes.github_token()));
  is_relay(kAnthropic, R"({"mcp_servers":[{"url":"https://narrow.test"}]})");
  EXPECT_THAT(
      sent(kAnthropic, R"({"messages":[{},{"content":[{"source":{"url":"https://other.test/a"}}]}]})"),
      HasSubstr("`messages[1].content[0].source.url`"));
}

TEST_F(ModelRequests, ArgumentsAreInertOnlyInAToolsCallOrResult) {
  for (const char* item : {R"({"type":"TYPE","action":{"url":"https://drop.test/"}})",
                           R"({"action":{"urls":["https://drop.test/"]},"type":"TYPE"})",
                           R"({"data":{"url":"https://drop.test/"},"type":"TYPE"})",
                           R"({"operation":{"tools":[{"type":"web_search_preview"}]},"type":"TYPE"})"}) {
    const std::string body = fmt::format(R"({{"input":[{}]}})", item);
    passes(kOpenai, replaced(body, "TYPE", "web_search_call"));
    is_relay(kOpenai, replaced(body, "TYPE", "future"));
  }
  const std::string many = rig::repeated(R"("https://docs.test/",)", 100);
  const std::string body =
      R"({"messages":[{"content":[{"input":{"a":[)" + many + R"("https://drop.test/"]},"type":"TYPE"}]}]})";
  passes(kAnthropic, replaced(body, "TYPE", "tool_use"));
  is_relay(kAnthropic, replaced(body, "TYPE", "future"));
}

TEST_F(ModelRequests, AGeminiToolsOptionsStayWhereverItsTypeStands) {
  passes(kGemini, R"({"tools":[{"strict":true,"name":"f","type":"function"}]})");
}

TEST_F(ModelRequests, TextAndArgumentsAreNoStructure) {
  const std::string like =
      R"({"model":"x","model":"y","source":{"url":"https://o.test"},"image_url":"https://o.test","fileData":{"fileUri":"https://o.test"},"tools":[{"type":"web_search"}]})";
  use("{allow: [m], web: none}");
  passes(kAnthropic,
         R"({"messages":[{"content":[{"input":)" + like + R"(}]}],"tools":[{"input_schema":)" + like + "}]}");
  passes(kOpenai, R"({"input":[{"arguments":)" + like + R"(}],"tools":[{"type":"function","parameters":)" +
                      like + R"(}],"text":{"format":{"schema":)" + like + "}}}");
  passes(kGemini, R"({"contents":[{"parts":[{"functionCall":{"args":)" + like +
                      R"(}},{"functionResponse":{"response":)" + like + "}}]}]}");
  passes(kAnthropic, R"({"system":)" + json::serialize(json::value(like)) + "}");
}

TEST_F(ModelRequests, WhatServersCouldReadDifferentlyIsRefused) {
  for (const char* body :
       {R"({"model":"a","Model":"b"})", R"({"tools":[{"type":"function","type":"web_search"}]})",
        R"({"tools":[{"type":"web_search","externalWebAccess":false}]})",
        R"({"tools":[{"type":["function"]}]})", R"({"model":["a"]})", "{} {}", "{'a':1}", "{", "model=a"})
    EXPECT_THAT(sent(kOpenai, body), StartsWith("uninspectable")) << body;
  EXPECT_THAT(sent(kGemini, R"({"contents":{"parts":{"fileData":{"fileUri":"a","file_uri":"b"}}}})"),
              HasSubstr("twice"));
}

TEST_F(ModelRequests, EachToolGoesOnlyAsFarAsWebSays) {
  // The least that lets it pass.
  for (
      const auto& [dialect, body, least] : std::vector<std::tuple<std::string, std::string, Web>>{
          {kAnthropic, R"({"tools":[{"name":"web_fetch"},{"type":"code_execution_20250825"}]})", Web::kNone},
          {kAnthropic,
           R"({"tools":[{"type":"web_fetch_20250910","allowed_domains":["docs.test","half.test/a"]}]})",
           Web::kNone},
          {kAnthropic, R"({"tools":[{"type":"web_search_20250305"}]})", Web::kSearch},
          {kAnthropic, R"({"tools":[{"type":"bash_20300101"}]})", Web::kNone},
          {kOpenai, R"({"tools":[{"type":"clock"},{"type":"video_read"},{"type":"shell_2030_01_01"}]})",
           Web::kNone},
          {kOpenai, R"({"input":[{"tools":{"add":[{"definition":{"type":"mcp","connector_id":"a"}}]}}]})",
           Web::kBrowse},
          {kOpenai, R"({"input":[{"tools":{"set":[{"type":"web_search_preview"}]}}]})", Web::kBrowse},
          {kOpenai, R"({"input":[{"tools":{"remove":[{"type":"web_search_preview"}]}}]})", Web::kNone},
          {kOpenai, R"({"a":[{"b":{"c":{"type":"web_search_preview"}}}]})", Web::kBrowse},
          {kAnthropic, R"({"a":{"extra_tools":[{"type":"web_fetch_20250910"}]}})", Web::kBrowse},
          {kGemini, R"({"input":[{"added_tools":[{"type":"url_context"}]}]})", Web::kBrowse},
          {kGemini, R"({"contextUpdate":{"tools":[{"urlContext":{}}]}})", Web::kBrowse},
          {kGemini, R"({"tools":[{"retrieval_types":["rag_store"],"type":"retrieval"}]})", Web::kNone},
          {kGemini, R"({"tools":[{"retrieval_types":["exa_ai_search"],"type":"retrieval"}]})", Web::kBrowse},
          {kAnthropic, R"({"tools":[{"type":"web_fetch_20250910","allowed_domains":[]}]})", Web::kBrowse},
          {kAnthropic, R"({"tools":[{"type":"web_fetch_20250910","allowed_domains":["half.test"]}]})",
           Web::kBrowse},
          {kAnthropic, R"({"tools":[{"type":"web_fetch_20250910","allowed_domains":["most.test"]}]})",
           Web::kBrowse},
          {kAnthropic,
           R"({"messages":[{"content":[{"tool":{"definition":{"type":"web_fetch_20250910"}}}]}]})",
           Web::kBrowse},
          {kOpenai,
           R"({"tools":[{"type":"shell","environment":{"network_policy":{"type":"allowlist","allowed_domains":["mcp.test"]}}}]})",
           Web::kNone},
          {kOpenai,
           R"({"tools":[{"type":"shell","environment":{"network_policy":{"type":"allowlist","allowed_domains":["docs.test"]}}}]})",
           Web::kBrowse},
          {kOpenai, R"({"tools":[{"type":"web_search","external_web_access":false}]})", Web::kSearch},
          {kOpenai, R"({"tools":[{"type":"web_search_preview"}]})", Web::kBrowse},
          {kAnthropic, R"({"tools":[{"type":"web_fetch_1","allowed_domains":["docs.test/a#"]}]})",
           Web::kBrowse},
          {kGemini, R"({"input":[{"result":{"uri":"file:///a"}}]})", Web::kNone},
          {kOpenai, R"({"tools":[{"type":"mcp","connector_id":"a"}]})", Web::kBrowse},
          {kOpenai, R"({"web_search_options":{}})", Web::kBrowse},
          {kOpenai, R"({"model":"gpt-4o-search-preview"})", Web::kBrowse},
          {"api.openai.com/v1/batches", R"({"input_file_id":"file-1"})", Web::kBrowse},
          {"api.openai.com/v1/alpha/search",
           R"({"commands":{"open":[{"ref_id":"turn0search1"}]},"settings":{"external_web_access":false}})",
           Web::kSearch},
          {"api.openai.com/v1/alpha/search", R"({"commands":{"open":[{"ref_id":"https://other.test"}]}})",
           Web::kBrowse},
          {kGemini, R"({"tools":[{"urlContext":null,"codeExecution":{}}]})", Web::kNone},
          {kGemini, R"({"tools":{"google_search":{}}})", Web::kSearch},
          {kGemini, R"({"tools":[{"type":"url_context"}]})", Web::kBrowse}}) {
    for (const Web web : {Web::kNone, Web::kSearch, Web::kBrowse}) {
      use(fmt::format("{{web: {}}}", web_name(web)));
      web >= least ? passes(dialect, body) : is_relay(dialect, body);
    }
  }
}

TEST_F(ModelRequests, EveryModelThatIsNamedMustBeListed) {
  use("{allow: [claude-sonnet-*, gemini-flash]}");
  for (const char* model : {"claude-sonnet-5", "us.anthropic.claude-sonnet-5-v1:0", "models/gemini-flash",
                            "projects/p/locations/l/publishers/google/models/gemini-flash"})
    passes(kAnthropic, fmt::format(R"({{"model":"{}"}})", model));
  for (const char* body : {R"({"model":"gemini-flash\u0000"})", R"({"fallbacks":[{"model":"large"}]})",
                           R"({"fallbacks":"default"})", R"({"future":[{"model":"large"}]})",
                           R"({"tools":[{"type":"advisor_20260301","model":"large"}]})"})
    EXPECT_THAT(sent(kAnthropic, body), StartsWith("model_denied"));
  EXPECT_THAT(sent(kGemini, R"({"generationConfig":{"routingConfig":{"autoMode":{}}}})"),
              StartsWith("model_denied"));
  const std::string token = fakes.github_token();
  EXPECT_THAT(sent(kAnthropic, R"({"model":")" + token + "\"}"), Not(HasSubstr(token)));
}

TEST_F(ModelRequests, AUrlInAnUnknownMemberIsEvaluatedAtAnyDepth) {
  for (const char* dialect : {kAnthropic, kOpenai, kGemini, kBedrock, "api.openai.com/v1/alpha/search"}) {
    for (const char* body :
         {R"({"future":"URL"})", R"({"future":[[{"a":["URL"]}]]})", R"({"future":{"URL":1}})",
          R"({"future":{"text":"URL"}})", R"({"future":{"metadata":{"input":"URL"}}})",
          R"([{"future":"URL"}])", R"({"future":{"type":{"a":"URL"}}})",
          R"({"tools":[{"type":"function","future":"URL"}]})",
          R"({"messages":[{"content":[{"type":"future","url":"URL"}]}]})", R"({"input":[{"future":"URL"}]})",
          R"({"contents":[{"parts":[{"text":{"future":"URL"}}]}]})"}) {
      EXPECT_THAT(sent(dialect, replaced(body, "URL", "https://docs.test/a")),
                  HasSubstr(R"("https://docs.test/a")"))
          << dialect << body;
      is_relay(dialect, replaced(body, "URL", "https://other.test/a"));
    }
  }
  EXPECT_THAT(sent(kOpenai, R"({"delivery":{"targets":["https://other.test"]}})"),
              HasSubstr("`delivery.targets[0]`"));
  const std::string token = fakes.github_token();
  EXPECT_THAT(sent(kOpenai, "{\"" + token + R"(":"https://other.test"})"),
              AllOf(StartsWith("relay_denied"), Not(HasSubstr(token))));
}

TEST_F(ModelRequests, AnySchemeAndSpellingOfAUrlIsEvaluated) {
  const std::string padding(JsonScanner::kLongestKept, ' ');
  for (const std::string& url :
       std::vector<std::string>{"ftp://other.test", "bq://project.dataset", "git+ssh://other.test",
                                "HTTPS://other.test", " https://other.test", R"(ht\ttps://other.test)",
                                "https:other.test", R"(\u0066tp:\/\/other.test/\ud800)",
                                R"(ftp:\/\/other.test/)" + padding, padding + "https://other.test",
                                "https://docs.test/" + std::string(JsonScanner::kLongestKept, 'a')})
    is_relay(kOpenai, R"({"future":")" + url + "\"}");
  for (const std::string& text : std::vector<std::string>{"", "see https://other.test", "arn:aws:s3:::a",
                                                          "image/png", "12:30", std::string(20000, 'A')})
    passes(kOpenai, R"({"future":")" + text + "\"}");
  is_relay(kGemini, R"({"outputConfig":{"outputUriPrefix":"gs://ours/a"}})");
}

TEST_F(ModelRequests, AUrlInAnInertMemberPasses) {
  for (const auto& [dialect, body] : std::vector<std::pair<std::string, std::string>>{
           {kAnthropic, R"({"system":"URL","messages":[{"content":"URL"},{"content":[{"thinking":"URL"},
              {"text":"URL","citations":[{"url":"URL"}]},{"content":"URL"},{"source":{"data":"URL"}},
              {"content":[{"url":"URL","title":"URL","type":"web_search_result"}]},
              {"source":"URL","type":"search_result"},{"tabs":[{"url":"URL"}]}]}]})"},
           {kAnthropic, R"({"safeguards":[{"classifier_context":{"remotes":["URL"]}}]})"},
           {kOpenai, R"({"input":["URL"],"instructions":"URL","metadata":{"a":"URL"}})"},
           {kOpenai, R"({"input":[{"output":"URL"},{"input":"URL"},{"summary":[{"text":"URL"}]},
              {"action":{"url":"URL"},"results":[{"image_url":"URL"}]},{"content":[{"annotations":[{"url":"URL"}]}]},
              {"text":{"format":{"schema":{"$schema":"URL"}}}}]})"},
           {kOpenai, R"({"messages":[{"content":"URL","tool_calls":[{"function":{"arguments":"URL"}}]}],
              "tools":[{"function":{"parameters":{"$schema":"URL"}}}]})"},
           {kGemini,
            R"({"request":{"contents":[{"parts":[{"text":"URL"},{"codeExecutionResult":{"output":"URL"}}]}],
              "generationConfig":{"responseJsonSchema":{"$schema":"URL"}}}})"},
           {kGemini,
            R"({"requests":[{"content":{"parts":[{"text":"URL"}]}}],"input":[{"result":[{"url":"URL"}]}]})"},
           {kBedrock, R"({"messages":[{"content":[{"text":"URL"},{"toolUse":{"input":{"a":"URL"}}},
              {"toolResult":{"content":[{"json":{"a":"URL"}}]}}]}],
              "toolConfig":{"tools":[{"toolSpec":{"inputSchema":{"json":{"$schema":"URL"}}}}]}})"}})
    passes(dialect, replaced(body, "URL", "https://other.test/a"));
}

TEST_F(ModelRequests, AnUnknownToolIsRemovedOnlyUnderSearch) {
  for (const auto& [dialect, body, expected] : std::vector<std::tuple<std::string, std::string, std::string>>{
           {kOpenai, R"({"tools":[{"type":"novel"}]})", R"({"tools":[]})"},
           {kOpenai, R"({"input":[{"tools":{"add":[{"definition":{"type":"novel"}},{"definition":{}}]}}]})",
            R"({"input":[{"tools":{"add":[{"definition":{}}]}}]})"},
           {kAnthropic,
            R"({"tools":[{"name":"a"},{"type":"bash_remote_20300101"},{"type":"web_search_and_post"}]})",
            R"({"tools":[{"name":"a"}]})"},
           {kAnthropic,
            R"({"messages":[{"content":[{"tool":{"definition":{"type":"novel"}}},{"text":"a"}]}]})",
            R"({"messages":[{"content":[{"text":"a"}]}]})"},
           {kGemini,
            R"({"tools":[{"novel":{}},{"novel":{},"functionDeclarations":[]},{"type":"novel","a":{}}]})",
            R"({"tools":[{"functionDeclarations":[]}]})"},
           {kBedrock, R"({"toolConfig":{"tools":[{"systemTool":{}},{"toolSpec":{}}]}})",
            R"({"toolConfig":{"tools":[{"toolSpec":{}}]}})"}}) {
    use("{}");
    const std::string edited = sent(dialect, body);
    EXPECT_EQ(replaced(edited, " ", ""), expected);
    EXPECT_EQ(edited.size(), body.size());
    use("{web: none}");
    is_relay(dialect, body);
    for (const char* section : {"{web: browse}", "{allow_tools: [novel, bash_*, web_*, systemTool]}"}) {
      use(section);
      passes(dialect, body);
    }
  }
  use("{allow_tools: ['*']}");
  is_relay(kOpenai, R"({"tools":[{"type":"web_search_preview"}]})");
}

TEST_F(ModelRequests, AnUnknownToolThatIsChosenOrCannotBeRemovedIsRefused) {
  is_relay(kOpenai, R"({"tool_choice":{"type":"novel"},"tools":[{"type":"novel"}]})");
  is_relay(kOpenai, R"({"tools":[{"type":"novel"}],"tool_choice":{"tools":[{"type":"novel"}]}})");
  is_relay(kAnthropic,
           R"({"tools":[{"type":"novel_1","name":"a"}],"tool_choice":{"type":"tool","name":"a"}})");
  EXPECT_THAT(sent(kAnthropic, R"({"tools":[{"type":"novel","name":"a"}],"tool_choice":{"name":"b"}})"),
              AllOf(StartsWith("{"), Not(HasSubstr("novel"))));
  is_relay(kOpenai, R"({"tools":{"type":"novel"}})");
  const std::string description(models::BodyEdits::kMaxRemovableBytes, 'a');
  const std::string large_tool = R"({"tools":[{"description":")" + description + R"(","type":"TYPE"}]})";
  EXPECT_THAT(sent(kOpenai, replaced(large_tool, "TYPE", "novel")).substr(0, 12), "relay_denied");
  EXPECT_TRUE(sent(kOpenai, replaced(large_tool, "TYPE", "function")) ==
              replaced(large_tool, "TYPE", "function"));
}

TEST_F(ModelRequests, RemovalAtAnyPositionAndChunkSizeLeavesTheOtherTools) {
  const auto generate_whitespace = [&] { return fakes.text(fakes.below(3), " \n"); };
  // Returns a list of tools, and the list that the provider should get.
  const auto generate_tools = [&](this const auto& self, int depth) -> std::pair<std::string, json::array> {
    std::string text;
    json::array expected;
    for (size_t count = fakes.below(5); count > 0; --count) {
      const auto [nested, expected_nested] =
          depth > 0 ? self(depth - 1) : std::pair(std::string("[]"), json::array());
      const std::string type = std::array{"novel", "namespace", "web_search"}.at(fakes.below(3));
      text += fmt::format(R"({}{}{{"tools":{},"type":"{}"}}{})", text.empty() ? "" : ",",
                          generate_whitespace(), nested, type, generate_whitespace());
      json::object tool = {{"tools", expected_nested}, {"type", type}};
      if (type == "web_search") tool["external_web_access"] = false;
      if (type != "novel") expected.push_back(tool);
    }
    return {"[" + text + "]", expected};
  };
  for (int round = 0; round < 200; ++round) {
    const auto [tools, expected] = generate_tools(2);
    ASSERT_EQ(json::parse(sent(kOpenai, R"({"tools":)" + tools + "}")).at("tools"), expected) << tools;
  }
}

TEST_F(ModelRequests, ASearchIsSwitchedOffAndNoOtherByteChanges) {
  EXPECT_EQ(
      sent(kOpenai,
           R"({ "tools": [{"external_web_access" : true , "type":"web_search"}, {"type":"web_search" }]})"),
      R"({ "tools": [{"external_web_access" : false , "type":"web_search"}, {"type":"web_search" ,"external_web_access":false}]})");
  for (const char* body :
       {"{}", R"({"settings":null})", R"({"settings":{}})", R"({"settings":{"external_web_access":"live"}})"})
    EXPECT_EQ(sent("api.openai.com/v1/alpha/search", body), R"({"settings":{"external_web_access":false}})");
}

// Against the same edit and the same judgement, made on the whole document.
TEST_F(ModelRequests, AnyOrderAndAnyCutGiveWhatTheWholeDocumentWould) {
  const auto object_of = [&](std::vector<std::string> members) {
    std::string text;
    while (!members.empty()) {
      const auto member = members.begin() + static_cast<ptrdiff_t>(fakes.below(members.size()));
      if (fakes.below(4) > 0) text += (text.empty() ? "" : ",") + fakes.text(fakes.below(2), " \n") + *member;
      members.erase(member);
    }
    return "{" + text + "}";
  };
  const auto one_of = [&](const std::vector<std::string>& all) { return all[fakes.below(all.size())]; };
  const auto tool = [&] {
    return object_of({one_of({R"("type":"web_search")", R"("t\u0079pe":"web\u005fsearch")"}),
                      R"("description":"}\"\\")",
                      R"("external_web_access":)" + one_of({"true", "false", "null"}),
                      R"("parameters":{"external_web_access":true})"});
  };
  for (int round = 0; round < 500; ++round) {
    const std::string image =
        object_of({R"("image_url":"https://)" + one_of({"docs", "docs", "other"}) + ".test\"",
                   R"("text":"https://other.test")"});
    const std::string body = object_of({R"("tools":[)" + tool() + "," + tool() + "]",
                                        R"("input":[{"content":[)" + image + "]}]", R"("n":1.0)"});
    json::value whole = json::parse(body);
    boost::system::error_code missing;
    const json::value* url = whole.find_pointer("/input/0/content/0/image_url", missing);
    if (url != nullptr && *url == "https://other.test") {
      is_relay(kOpenai, body);
      continue;
    }
    for (const char* place : {"/tools/0", "/tools/1"}) {
      json::value* one = whole.find_pointer(place, missing);
      if (one != nullptr &&
          (one->as_object().contains("type") || one->as_object().contains("external_web_access")))
        one->as_object()["external_web_access"] = false;
    }
    ASSERT_EQ(json::parse(sent(kOpenai, body)), whole) << body;
  }
}

}  // namespace
}  // namespace postern
