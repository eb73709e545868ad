#include "policy/content/model_request.h"

#include <fmt/core.h>

#include <array>

namespace postern::models {
namespace {

constexpr size_t kMaxNameBytes = 256;  // of a type, a domain or a switch's value
constexpr size_t kMaxNameHashes = 4096;
constexpr size_t kMaxResultDepth = 32;
constexpr size_t kMaxPendingUses = 16;  // of one item whose type has yet to come

// Whether a lenient parser would read `text` as SCHEME://. The URL Standard skips leading controls and
// spaces, drops tabs and line breaks, and needs no slashes after http: or https:.
bool starts_like_url(std::string_view text, bool is_truncated) {
  constexpr size_t kMaxSchemeBytes = 64;
  std::array<char, kMaxSchemeBytes + 3> buffer;
  size_t length = 0;
  for (const char c : text) {
    if (c == '\t' || c == '\n' || c == '\r' || (length == 0 && static_cast<unsigned char>(c) <= ' '))
      continue;
    if (length == buffer.size() || !(is_alnum(c) || contains("+-._:/", c))) return false;
    buffer[length++] = c;
    if (c != ':' && c != '/') continue;
    const std::string_view start(buffer.data(), length);
    if (start.ends_with("://") || iequals(start, "http:") || iequals(start, "https:")) return true;
    if (start.find(':') + 2 < length || !start.contains(':')) return false;
  }
  return is_truncated;
}

bool is_file_id(std::string_view text) {
  const auto is_id_character = [](char c) { return is_alnum(c) || c == '-' || c == '_'; };
  return text.size() <= kMaxNameBytes &&
         std::ranges::all_of(text.substr(text.starts_with("files/") ? 6 : 0), is_id_character);
}

size_t hash_name(std::string_view name) {
  return std::hash<std::string>()(lowered(trim(name)));
}

}  // namespace

uint64_t RequestReader::get_final_offset() const {
  const uint64_t offset = edits_.get_final_offset(scanner().offset());
  // A longer value is refused at its end.
  const bool is_in_switch = member() != nullptr && member()->role == Role::kSwitch &&
                            scanner().is_in_token() &&
                            scanner().offset() - scanner().begin() <= kMaxNameBytes;
  return is_in_switch ? std::min(offset, scanner().begin()) : offset;
}

void RequestReader::begin_next_message() {
  restart();
  containers_.clear();
  edits_ = {};
  chosen_hashes_.clear();
}

// The root is the only member outside an object, and has no role.
RequestReader::Container& RequestReader::get_innermost_object() {
  return containers_.at(containers_.back().object_index);
}

// An item's type usually comes first, and then a tool's arguments need not be decoded.
bool RequestReader::is_inert(const Member& member) const {
  if (member.role != Role::kCallData || !containers_.back().item_index) return false;
  const Container& item = containers_[*containers_.back().item_index];
  return item.has_type && item.is_call;
}

Status RequestReader::value(const Member& member, Token token) {
  const bool is_null = token == Token::kLiteral && scanner().text() == "null";
  if (member.reach && !is_null && !is_in_list()) read_member_tool(member, token);
  if (token == Token::kString) read_string(member.role);
  switch (member.role) {
    case Role::kType:
    case Role::kSubtype:
    case Role::kDomain:
    case Role::kSwitch: return read_tool_member(member, token);
    case Role::kModel:
    case Role::kOtherModel:
    case Role::kAnyModel:
    case Role::kFallbacks: return is_null ? Ok{} : read_model(member, token);
    default: return Ok{};
  }
}

// For a member that is a tool by being there.
void RequestReader::read_member_tool(const Member& member, Token token) {
  Container& object = containers_.back();
  const bool is_scalar = token == Token::kString || token == Token::kLiteral;
  // A tool without a `type` is a protobuf message, and so never a scalar.
  const bool is_option = is_scalar || (object.has_type && object.reach == Reach::kUnknown);
  if (member.is_wildcard() && is_option) return;
  Use use{Role::kType, member.is_wildcard() ? key() : member.key, format_field(), *member.reach};
  if (use.reach == Reach::kUnknown) {
    object.item_tool = std::make_unique<UnknownTool>(std::move(use));
  } else {
    add_use(member.role, std::move(use));
  }
}

Status RequestReader::read_model(const Member& member, Token token) {
  const bool is_string = token == Token::kString;
  if (member.role == Role::kAnyModel || (member.role == Role::kFallbacks && is_string)) {
    uses_.push_back({Role::kAnyModel, "", format_field()});
  } else if (is_string) {
    if (scanner().is_text_truncated()) return Error{fmt::format("`{}` is too long", format_field())};
    uses_.push_back({member.role, scanner().text(), format_field()});
    if (Dialects::known().browses_unasked(scanner().text()))
      uses_.push_back({Role::kType, scanner().text(), format_field(), Reach::kBrowse});
  } else if (member.role == Role::kModel) {
    return Error{fmt::format("`{}` is not a string", format_field())};
  }
  return Ok{};
}

void RequestReader::read_string(Role role) {
  const std::string_view text = scanner().text();
  const uint64_t size = scanner().offset() - scanner().begin();
  switch (role) {
    case Role::kSkip:
    case Role::kText: return;
    case Role::kGet:
    case Role::kPost:
    case Role::kPage:
      if (iequals(text.substr(0, 5), "data:")) {
        media_size_ += size;
      } else if (!is_file_id(text)) {
        uses_.push_back(make_url_use(role));
      }
      return;
    case Role::kMedia:
    case Role::kDocument:
      if (!text.contains(' ')) media_size_ += size;
      if (role == Role::kDocument) return;
      break;
    case Role::kName:
      if (!is_in_list()) containers_.back().name = text.substr(0, kMaxNameBytes);
      break;
    case Role::kToolChoice:
      if (chosen_hashes_.size() < kMaxNameHashes)
        chosen_hashes_.insert(hash_name(text.substr(0, kMaxNameBytes)));
      break;
    default: break;
  }
  if (!starts_like_url(text, scanner().is_text_truncated())) return;
  add_use(role, make_url_use(Role::kGet));
}

void RequestReader::add_use(Role member_role, Use use) {
  Container& container = containers_.back();
  if (member_role == Role::kResultUrl && !is_in_list() && containers_.size() <= kMaxResultDepth)
    return container.result_urls.push_back(std::move(use));
  if (member_role != Role::kCallData || !container.item_index || *container.item_index > kMaxResultDepth)
    return uses_.push_back(std::move(use));
  std::vector<Use>& pending = containers_[*container.item_index].call_uses;
  // The last one stands for all the rest, as an empty URL, which no rule allows.
  if (pending.size() < kMaxPendingUses) pending.push_back(std::move(use));
  if (pending.size() == kMaxPendingUses) pending.back() = {Role::kGet, "", pending.back().field};
}

// A truncated URL is reported as an empty one, which no rule allows.
Use RequestReader::make_url_use(Role role) const {
  Use use{role, scanner().is_text_truncated() ? "" : scanner().text(), format_field()};
  if (use.field.contains('*')) use.spelled_field = format_field(Keys::kAsSpelled);
  return use;
}

// A provider would pass over what is spelt otherwise, and the tool would then go further than it seems to.
bool RequestReader::is_unambiguous(const Member& member, Token token) {
  if (member.role == Role::kType && !get_innermost_object().shape->is_tool) return true;
  if (scanner().offset() - scanner().begin() > kMaxNameBytes) return false;
  if (member.role == Role::kSubtype) return token != Token::kObject;
  if (!is_in_list() && key() != member.key) return false;
  if (token == Token::kArray) return member.role == Role::kDomain;
  if (token == Token::kObject) return member.role == Role::kSwitch && member.shape != nullptr;
  return member.role != Role::kType || token == Token::kString || scanner().text() == "null";
}

Status RequestReader::read_tool_member(const Member& member, Token token) {
  if (!is_unambiguous(member, token))
    return Error{fmt::format("servers could read `{}` in different ways", format_field())};
  const std::string& text = scanner().text();
  Container& object = get_innermost_object();
  if (member.role == Role::kSwitch) {
    object.has_switch = true;
    const bool is_on = token == Token::kString || (token == Token::kLiteral && text != object.shape->off);
    if (is_on && policy_.switches_searches())
      edits_.add({scanner().begin(), scanner().offset(), object.shape->off});
  } else if (token == Token::kString && member.role == Role::kDomain) {
    if (object.domains.size() == kMaxDomains)
      return Error{fmt::format("a tool lists more than {} domains", kMaxDomains)};
    object.domains.push_back(text);
  } else if (token == Token::kString) {
    read_type(member.role);
  }
  return Ok{};
}

void RequestReader::read_type(Role role) {
  const std::string& type = scanner().text();
  Container& object = get_innermost_object();
  if (role == Role::kType && !is_in_list()) {
    object.has_type = true;
    object.is_result = std::ranges::contains(object.shape->result_types, type);
    object.is_call = std::ranges::any_of(
        object.shape->call_types, [&](const std::string& glob) { return matches_wildcard(glob, type); });
  }
  const Reach reach = object.shape->get_reach(type);
  if (reach <= object.reach) return;
  object.reach = reach;
  object.type = type;
}

Status RequestReader::begin_item() {
  if (!edits_.begin_item(scanner().begin(), scanner().offset()))
    return Error{fmt::format("the value after a removed tool at `{}` is too long", format_field())};
  if (!is_in_list() && member()->is_wildcard() && member()->role != Role::kSkip &&
      starts_like_url(key(), scanner().is_text_truncated()))
    add_use(member()->role, make_url_use(Role::kGet));
  return Ok{};
}

void RequestReader::end_item() {
  Container& container = containers_.back();
  bool is_removed =
      std::exchange(container.has_empty_item, false) && edits_.can_remove_item(scanner().offset());
  if (std::unique_ptr<UnknownTool> tool = std::move(container.item_tool)) {
    if (!container.is_list && member()->is_wrapped && !container.wrapped_tool) {
      container.wrapped_tool = std::move(tool);
    } else {
      tool->use.is_removed = (container.is_list || member()->reach == Reach::kUnknown) && try_remove(*tool);
      is_removed = is_removed || tool->use.is_removed;
      uses_.push_back(std::move(tool->use));
    }
  }
  if (is_removed) {
    edits_.remove_item(scanner().offset());
  } else {
    edits_.keep_item(scanner().offset());
  }
}

bool RequestReader::try_remove(const UnknownTool& tool) {
  if (!edits_.can_remove_item(scanner().offset()) || removed_hashes_.size() >= kMaxNameHashes ||
      !policy_.removes_tool(tool.use.text))
    return false;
  removed_hashes_.insert(hash_name(tool.use.text));
  if (!tool.name.empty()) removed_hashes_.insert(hash_name(tool.name));
  return true;
}

void RequestReader::enter(const Shape* shape, bool is_list) {
  Container container{.shape = shape, .is_list = is_list, .object_index = containers_.size()};
  if (!containers_.empty()) {
    if (is_list) container.object_index = containers_.back().object_index;
    container.item_index = containers_.back().item_index;
  }
  if (!is_list && !shape->call_types.empty()) container.item_index = containers_.size();
  containers_.push_back(std::move(container));
  edits_.enter_container(scanner().offset(), shape != nullptr && shape->may_be_removed);
}

void RequestReader::leave() {
  if (!containers_.back().is_list) leave_object(containers_.back());
  containers_.pop_back();
  edits_.leave_container();
  if (containers_.empty()) check_tool_choice();
}

void RequestReader::leave_object(Container& object) {
  const Shape& shape = *object.shape;
  Container* parent = containers_.size() > 1 ? &containers_[containers_.size() - 2] : nullptr;
  if (!object.is_result) uses_.append_range(std::move(object.result_urls));
  if (!object.is_call) uses_.append_range(std::move(object.call_uses));
  if (shape.is_tool && !object.has_type) object.reach = std::max(object.reach, shape.get_reach(""));
  if (object.reach == Reach::kSwitched && !object.has_switch && policy_.switches_searches()) {
    const Member& member = *std::ranges::find(shape.members, Role::kSwitch, &Member::role);
    edits_.add({scanner().begin(), scanner().begin(),
                fmt::format(R"({}"{}":{})", edits_.has_kept_item() ? "," : "", member.key, shape.off)});
  }
  std::unique_ptr<UnknownTool> tool = std::move(object.wrapped_tool);
  if (object.reach != Reach::kLocal) {
    const bool takes_domains = std::ranges::contains(shape.members, Role::kDomain, &Member::role);
    Use use{Role::kType,  std::move(object.type), format_field(),
            object.reach, takes_domains,          std::move(object.domains)};
    if (object.reach == Reach::kUnknown && !tool) {
      tool = std::make_unique<UnknownTool>(std::move(use), std::move(object.name));
    } else {
      uses_.push_back(std::move(use));
    }
  }
  if (parent != nullptr && !parent->item_tool) {
    parent->item_tool = std::move(tool);
    parent->has_empty_item = edits_.is_emptied();
  } else if (tool) {
    uses_.push_back(std::move(tool->use));
  }
}

void RequestReader::check_tool_choice() {
  const auto is_chosen = [&](size_t hash) {
    return chosen_hashes_.size() == kMaxNameHashes || chosen_hashes_.contains(hash);
  };
  if (std::ranges::any_of(removed_hashes_, is_chosen))
    uses_.push_back({Role::kToolChoice, "", "tool_choice"});
}

}  // namespace postern::models
