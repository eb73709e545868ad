#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/owned.h"
#include "base/text.h"
#include "base/yaml.h"

// The members of the providers' JSON bodies, and their meaning.
namespace postern::models {

// The meaning of a member's value. In a request, a string that is a URL is evaluated as a fetch unless its
// role is kSkip, kText or kDocument.
enum class Role : uint8_t {
  kNone,
  kSkip,  // inert, with everything below it
  kText,  // inert if it is a string. In a response: generated text
  kModel,
  kOtherModel,  // a model beside the one that answers: a fallback's or a tool's
  kAnyModel,    // its presence lets the provider choose the model
  kFallbacks,   // as a string, the same as kAnyModel
  kGet,         // a URL that the provider fetches
  kPost,        // a URL that it sends to
  kPage,        // a URL that a search opens, or the id of a result
  kResultUrl,   // inert in an object whose type is one of Shape::result_types
  kCallData,    // inert, with everything below it, in an item whose type is one of Shape::call_types
  kMedia,
  kDocument,    // media, or plain text
  kToolChoice,  // a type or a name in `tool_choice`
  // Of the enclosing tool.
  kType,
  kSubtype,  // another type, which counts if it reaches further
  kName,
  kDomain,
  kSwitch,
  // In a response.
  kEvent,  // another answer, in base64
  kError,
  kInput,
  kCached,  // a part of the input. The next three come on top of it
  kCacheRead,
  kCacheWrite,
  kToolInput,
  kOutput,
  kThoughts,  // on top of the output
  // Of the image tool, in addition to the totals above.
  kImageInput,
  kImageCached,
  kImageOutput,
  // Of one pass of a model. These add up, and their sum may be more than the totals above.
  kPassInput,
  kPassCached,
  kPassOutput,
};
constexpr size_t kRoleCount = static_cast<size_t>(Role::kPassOutput) + 1;

// How far a tool lets the provider go.
enum class Reach : uint8_t {
  kLocal,
  kSearch,
  kSwitched,  // only a search, once its switch is off
  kUnknown,
  kBrowse,   // it reads pages of the agent's choice
  kNetwork,  // it may send, too
  kUnseen,   // the requests are in a file that the provider has
};

struct Shape;

struct Member {
  std::string key;
  std::string folded;
  Role role = Role::kNone;
  std::optional<Reach> reach;         // if the member is a tool by being there
  const Shape* shape = nullptr;       // of an object; null skips it
  const Shape* item_shape = nullptr;  // of an object in a list
  bool is_wrapped = false;            // removing this tool removes the enclosing object

  bool is_wildcard() const { return key.starts_with('*'); }
};

struct Shape {
  static constexpr size_t kMaxMembers = 128;

  std::vector<Member> members;  // by folded key; then the wildcards, the longest first
  std::vector<std::pair<std::string, Reach>> types;
  std::vector<std::string> result_types;
  std::vector<std::string> call_types;  // globs
  std::string off;
  bool is_tool = false;         // a type that is not in `types` is unknown; otherwise it is local
  bool may_be_removed = false;  // it is a tool, or wraps one

  // Matches any spelling that some parser would accept for a key, then "*SUFFIX", then "*". May be null.
  const Member* find(std::string_view key) const;
  Reach get_reach(std::string_view type) const;
};

// The shapes of shapes.yaml, by name.
class ShapeTable : Pinned {
 public:
  ShapeTable();

  const Shape& get(const std::string& name) const { return *by_name_.at(name); }

 private:
  // `group_default` is the shape of the group's unknown members. It may be null.
  void read_shape(const yaml::Node& node, Shape& shape, const Shape* group_default);
  void read_attribute(const yaml::Node& node, Member& member, const Shape* group_default);
  void read_types(const yaml::Node& node);
  void resolve_inheritance();

  std::deque<Shape> shapes_;
  StringMap<Shape*> by_name_;
  std::map<const Shape*, const Shape*> bases_;
};

// Whether some parser would read `key` as `folded`, which has only small letters and digits.
bool is_spelling_of(std::string_view key, std::string_view folded);

}  // namespace postern::models
