// From text to Node, by way of yaml-cpp's events: its own tree takes repeated keys and cyclic aliases.
#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <optional>
#include <sstream>

#include "base/invisible_characters.h"
#include "base/text.h"
#include "base/yaml.h"

namespace postern::yaml {
namespace {

constexpr size_t kDeepest = 32;
constexpr size_t kHeaviest = 64 << 20;  // bytes of tree, which aliases can multiply

// Whether a line starts a quoted value and does not end it.
bool leaves_quote_open(std::string_view line) {
  char quote = 0;
  char last_visible = ':';
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == '"' && c == '\\') {
      ++at;
    } else if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '#' && (at == 0 || line[at - 1] == ' ')) {
      break;
    } else if ((c == '"' || c == '\'') && (contains(":-[{,", last_visible) || last_visible == c)) {
      quote = c;
    }
    if (c != ' ') last_visible = c;
  }
  return quote != 0;
}

// The line of the first bracket that stays open, or else the last line.
size_t line_of_open_bracket(std::span<const std::string_view> lines) {
  std::vector<size_t> open;
  for (size_t number = 1; number <= lines.size(); ++number) {
    for (const char c : lines[number - 1]) {
      if (c == '[' || c == '{') open.push_back(number);
      if ((c == ']' || c == '}') && !open.empty()) open.pop_back();
    }
  }
  return open.empty() ? lines.size() : open.front();
}

struct Diagnosis {
  size_t line;
  std::string cause;
};

// yaml-cpp says where it gave up, which is often below the mistake, and in its own terms.
Diagnosis diagnose(std::string_view text, size_t gave_up_at, const std::string& complaint) {
  const std::vector<std::string_view> lines = split(text.substr(0, text.find_last_not_of('\n') + 1), '\n');
  gave_up_at = std::clamp<size_t>(gave_up_at, 1, lines.size());
  for (size_t number = gave_up_at; number > 0; --number) {
    const std::string_view line = lines[number - 1];
    const Status visible = check_no_invisible_characters(line.substr(0, line.find('#')));
    if (!visible) return {number, visible.error().message};
  }
  for (size_t number = 1; number <= gave_up_at; ++number) {
    const std::string_view line = lines[number - 1];
    if (leaves_quote_open(line)) return {number, "this quote is never closed"};
    if (line.substr(0, line.find_first_not_of(" \t")).contains('\t') && !trim(line).empty()) {
      return {number, "indent with spaces: YAML does not take tabs"};
    }
  }
  if (complaint.contains("anchor") || complaint.contains("alias")) {
    return {gave_up_at, R"(a value that starts with * needs quotes, as in "*.example.com")"};
  }
  if (complaint.contains("flow")) {
    return {line_of_open_bracket(std::span(lines).first(gave_up_at)),
            "a [ or { is not closed, or something inside it needs quotes"};
  }
  return {gave_up_at, fmt::format("not valid YAML ({}); check the indentation, and quote values that hold "
                                  "punctuation",
                                  printable(complaint))};
}

}  // namespace

class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(std::string file) { root_.file_ = std::make_shared<const std::string>(std::move(file)); }

  Node build(const std::string& text) {
    // At the end of its input yaml-cpp closes an open quote in silence; at a document marker it objects.
    std::istringstream input(text + "\n...\n");
    try {
      YAML::Parser parser(input);
      parser.HandleNextDocument(*this);
      Node document = root_;
      if (parser.HandleNextDocument(*this) && !root_.is_null()) {
        root_.fail("a second document starts here; check the indentation, or remove the ---");
      }
      // Text that yaml-cpp cannot place, such as a stray comma, comes as empty documents without end.
      if (parser.HandleNextDocument(*this)) throw YAML::ParserException(document_start_, "stray text");
      return document;
    } catch (const YAML::Exception& error) {
      const Diagnosis diagnosis = diagnose(text, error.mark.line + 1, error.msg);
      root_.line_ = diagnosis.line;
      root_.fail(diagnosis.cause);
    }
  }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    size_t weight_before;
    std::optional<Node> key;
    StringMap<size_t> key_lines;
  };
  struct Anchored {
    Node node;
    size_t weight;
  };

  void OnDocumentStart(const YAML::Mark& mark) override { document_start_ = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(Node::Kind::kNull, mark, "", anchor);
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    open(Node::Kind::kText, mark, tag, anchor);
    Node& node = open_.back().node;
    node.text_ = value;
    // yaml-cpp tags an unquoted scalar with "?". A `reason` is prose, where any character may be meant.
    if (tag == "?" && node.key_ != "reason") node.checked(check_no_invisible_characters(value));
    weight_ += value.size();
    close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(Node::Kind::kNull, mark, "", YAML::NullAnchor);
    Node& node = open_.back().node;
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) node.fail("this alias stands inside what it names");
    node.kind_ = found->second.node.kind_;
    node.text_ = found->second.node.text_;
    node.children_ = found->second.node.children_;
    weight_ += found->second.weight;
    close();
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kList, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kMap, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void open(Node::Kind kind, const YAML::Mark& mark, std::string_view tag, YAML::anchor_t anchor) {
    Node node;
    node.kind_ = kind;
    node.file_ = root_.file_;
    node.line_ = mark.line + 1;
    if (!open_.empty()) {
      const Open& parent = open_.back();
      node.key_ = parent.key ? parent.key->text_ : parent.node.key_;
      if (parent.key) node.line_ = parent.key->line_;
    }
    if (tag.size() > 1) node.fail("a value that starts with ! needs quotes");
    if (open_.size() == kDeepest) node.fail(fmt::format("nested more than {} deep", kDeepest));
    open_.push_back({std::move(node), anchor, weight_});
    weight_ += sizeof(Node) + open_.back().node.key_.size();
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.anchor != YAML::NullAnchor) {
      const size_t weight = weight_ - closed.weight_before;
      anchored_[closed.anchor] = {closed.node, weight};
      weight_ += weight;
    }
    if (weight_ > kHeaviest) closed.node.fail("too large, once its aliases are written out");
    if (open_.empty()) {
      root_ = std::move(closed.node);
    } else {
      attach(open_.back(), std::move(closed.node));
    }
  }

  static void attach(Open& parent, Node node) {
    if (!parent.node.is_map() || parent.key) {
      parent.node.children_.push_back(std::move(node));
      parent.key.reset();
      return;
    }
    if (node.kind_ != Node::Kind::kText) node.fail("a key must be plain text");
    if (const auto [first, is_new] = parent.key_lines.emplace(node.text_, node.line_); !is_new) {
      node.fail(fmt::format("the key `{}` is repeated; merge it with the one on line {}",
                            printable(node.text_), first->second));
    }
    parent.key = std::move(node);
  }

  Node root_;
  YAML::Mark document_start_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchored_;
  size_t weight_ = 0;
};

Node Node::parse(std::string_view saved, std::string file) {
  const std::string text = as_plain_utf8(saved);
  // yaml-cpp takes NUL for a sign of UTF-16 and 0x04 for the end of its input.
  const auto odd = std::ranges::find_if(text, [](char c) { return is_control(c) && c != '\n' && c != '\t'; });
  if (odd != text.end()) {
    throw SetupError(fmt::format("{}:{}: a control character; save the file as UTF-8 text", file,
                                 1 + std::count(text.begin(), odd, '\n')));
  }
  return Builder(std::move(file)).build(text);
}

}  // namespace postern::yaml
