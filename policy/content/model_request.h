#pragma once

#include <memory>
#include <set>

#include "policy/content/body_edits.h"
#include "policy/content/shape_reader.h"

namespace postern::models {

// Something that a request asks of the provider. Only `field` is safe to show.
struct Use {
  Role role = Role::kNone;  // a model's or a URL's; kType for a tool; kToolChoice if a removed tool is chosen
  std::string text;
  std::string field;
  Reach reach = Reach::kLocal;
  bool takes_domains = false;
  std::vector<std::string> domains;  // to which a tool is held, if any
  bool is_removed = false;           // a tool that the provider does not get
  std::string spelled_field;         // of a URL: `field` with the request's own keys
};

// Decides which edits are made to a request.
class EditPolicy {
 public:
  virtual ~EditPolicy() = default;
  virtual bool switches_searches() const = 0;
  virtual bool removes_tool(const std::string& type) const = 0;
};

// Finds the models, URLs and tools in a request, and the edits that switch its searches off and remove its
// unknown tools.
class RequestReader final : public ShapeReader {
 public:
  static constexpr size_t kMaxDomains = 256;

  RequestReader(const Shape& shape, const EditPolicy& policy)
      : ShapeReader(shape, Direction::kRequest), policy_(policy) {}

  std::vector<Use> take_uses() { return std::exchange(uses_, {}); }
  // Returns the offset before which no further edit begins.
  uint64_t get_final_offset() const;
  std::vector<Edit> extract_edits() { return edits_.extract_edits(get_final_offset()); }
  // The size of the files that it carries, which take far fewer tokens than text.
  uint64_t take_media_size() { return std::exchange(media_size_, 0); }
  // For the next message. The tools that have been removed are remembered.
  void begin_next_message();

 private:
  struct UnknownTool {
    Use use;
    std::string name;
  };

  // An object or a list that is open.
  struct Container {
    const Shape* shape = nullptr;
    bool is_list = false;
    size_t object_index = 0;           // of the innermost object, which may be this one
    std::optional<size_t> item_index;  // of the innermost object whose shape has call_types
    bool has_type = false;
    bool has_switch = false;
    bool is_result = false;       // its type is one of Shape::result_types
    bool is_call = true;          // it has no type, or one of Shape::call_types
    bool has_empty_item = false;  // the current item is a tool that has lost all its members
    Reach reach = Reach::kLocal;
    std::string type;  // unless `reach` is kLocal
    std::string name;
    std::vector<std::string> domains;
    std::vector<Use> result_urls;               // pending until the type is known
    std::vector<Use> call_uses;                 // likewise
    std::unique_ptr<UnknownTool> item_tool;     // the current item is this tool
    std::unique_ptr<UnknownTool> wrapped_tool;  // this object is removed with it
  };

  Status value(const Member& member, Token token) override;
  bool is_inert(const Member& member) const override;
  Status begin_item() override;
  void end_item() override;
  void enter(const Shape* shape, bool is_list) override;
  void leave() override;

  Container& get_innermost_object();
  void read_member_tool(const Member& member, Token token);
  Status read_model(const Member& member, Token token);
  void read_string(Role role);
  Use make_url_use(Role role) const;
  // `member_role` is that of the member in which `use` was found.
  void add_use(Role member_role, Use use);
  void read_type(Role role);
  bool is_unambiguous(const Member& member, Token token);
  Status read_tool_member(const Member& member, Token token);
  void leave_object(Container& object);
  bool try_remove(const UnknownTool& tool);
  void check_tool_choice();

  const EditPolicy& policy_;
  std::vector<Container> containers_;
  BodyEdits edits_;
  std::vector<Use> uses_;
  uint64_t media_size_ = 0;
  std::set<size_t> chosen_hashes_;   // of the strings in `tool_choice`
  std::set<size_t> removed_hashes_;  // of the removed tools' types and names
};

}  // namespace postern::models
