// Walks the request types of the installed SDKs along shapes.yaml, and fails on what is not classified.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <set>

#include "base/files.h"
#include "policy/content/shapes.h"

namespace postern::models {
namespace {

using namespace testing;
namespace json = boost::json;

// "PARENT.KEY" for a member, and "PARENT.KEY=TYPE" for a tool type.
using Names = std::set<std::string>;

const yaml::Node& get_manifest() {
  static const yaml::Node kManifest =
      yaml::Node::parse(*read_file(POSTERN_TESTS_DIRECTORY "/sdk/sdks.yaml", 1 << 20), "sdks.yaml");
  return kManifest;
}

// Returns the output of sdk_types.js for the roots of `sdk`.
json::value load_type_graph(const yaml::Node& sdk) {
  std::string command = "node " + shell_quoted(POSTERN_TESTS_DIRECTORY "/clients/sdk_types.js");
  for (const yaml::Node& file : sdk.get("roots").entries()) {
    for (const std::string& type : file.texts()) command += " " + shell_quoted(file.key() + "#" + type);
  }
  FILE* pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (pipe == nullptr) throw std::runtime_error("popen() failed: " + command);
  const Result<std::string> output = read_all(fileno(pipe), 64 << 20);
  if (pclose(pipe) != 0 || !output) throw std::runtime_error("command failed: " + command);
  return json::parse(*output);
}

// Collects the members that only a shape's "*" matches, and the tool types of unknown reach.
class TypeWalker {
 public:
  TypeWalker(const json::value& graph, const yaml::Node& sdk)
      : objects_(graph.at("objects").as_array()), client_options_(sdk.get("client_options").texts()) {
    static const ShapeTable kShapes;
    for (const json::value& root : graph.at("roots").as_array())
      walk_objects(root, kShapes.get(sdk.get("shape").text()), "request");
  }

  const Names& get_unmatched() const { return unmatched_; }

 private:
  void walk_objects(const json::value& type, const Shape& shape, const std::string& parent) {
    for (const json::value& index : type.at("objects").as_array()) {
      if (!visited_.emplace(index.as_int64(), &shape, parent).second) continue;
      for (const auto& member : objects_.at(index.as_int64()).at("members").as_object())
        walk_member(member.value(), shape, parent, member.key());
    }
  }

  void walk_member(const json::value& type, const Shape& shape, const std::string& parent,
                   const std::string& key) {
    if (std::ranges::contains(client_options_, key)) return;
    const Member& member = *shape.find(key);
    const std::string name = parent + "." + key;
    // A "*" classifies every key if it has a role, or if it is the shape's only member.
    const bool is_catch_all = member.key == "*" && member.role == Role::kNone && shape.members.size() > 1;
    if (is_catch_all) unmatched_.insert(member.reach ? name + "=unknown" : name);
    for (const json::value& literal : type.at("literals").as_array()) {
      const bool is_type = member.role == Role::kType || member.role == Role::kSubtype;
      if (is_type && shape.get_reach(literal.as_string()) == Reach::kUnknown)
        unmatched_.insert(name + "=" + std::string(literal.as_string()));
    }
    const Shape* inner = type.at("is_list").as_bool() ? member.item_shape : member.shape;
    if (inner != nullptr) walk_objects(type, *inner, key == "*" ? parent + "*" : key);
  }

  const json::array& objects_;
  std::vector<std::string> client_options_;
  std::set<std::tuple<int64_t, const Shape*, std::string>> visited_;
  Names unmatched_;
};

Names get_plain_members(const yaml::Node& sdk) {
  Names names;
  for (const yaml::Node& parents : sdk.get("plain").entries()) {
    for (const std::string_view parent : split(parents.key(), ' ')) {
      for (const std::string& key : parents.texts()) names.insert(fmt::format("{}.{}", parent, key));
    }
  }
  return names;
}

std::string format_difference(const Names& names, const Names& excluded) {
  std::vector<std::string> difference;
  std::ranges::set_difference(names, excluded, std::back_inserter(difference));
  return fmt::format("{}", fmt::join(difference, " "));
}

class SdkRequestTypes : public TestWithParam<const char*> {
 protected:
  const yaml::Node& sdk = get_manifest().get(GetParam());
  json::value graph = load_type_graph(sdk);
};

TEST_P(SdkRequestTypes, EveryMemberAndToolTypeIsClassified) {
  const Names unmatched = TypeWalker(graph, sdk).get_unmatched();
  const Names plain = get_plain_members(sdk);
  EXPECT_EQ(format_difference(unmatched, plain), "")
      << "Classify these in policy/content/shapes.yaml, or under `plain` in tests/sdk/sdks.yaml.";
  EXPECT_EQ(format_difference(plain, unmatched), "") << "Remove these from `plain` in tests/sdk/sdks.yaml.";
  EXPECT_THAT(plain, Each(Not(ContainsRegex("=|[uU]r[il]s?$")))) << "A tool or a URL is never plain.";
}

TEST_P(SdkRequestTypes, ANewMemberOrToolTypeIsReported) {
  const Names before = TypeWalker(graph, sdk).get_unmatched();
  json::array& objects = graph.at("objects").as_array();
  json::object& request =
      objects.at(graph.at_pointer("/roots/0/objects/0").as_int64()).at("members").as_object();
  request["future"] = json::parse(R"({"objects":[],"literals":[],"is_list":false})");
  for (json::value& object : objects) {
    json::value* type = object.at("members").as_object().if_contains("type");
    if (type != nullptr) type->at("literals").as_array().emplace_back("future");
  }
  EXPECT_THAT(format_difference(TypeWalker(graph, sdk).get_unmatched(), before),
              AllOf(HasSubstr("request.future"), HasSubstr("tools.type=future")));
}

INSTANTIATE_TEST_SUITE_P(Installed, SdkRequestTypes, Values("anthropic", "openai", "gemini"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace postern::models
