#include <array>

#include "base/json_value.h"
#include "policy/content/model_answer.h"
#include "policy/model_filter.h"
#include "tests/fuzz/targets.h"

namespace postern::fuzz {
namespace {

struct Reading final : ModelFilter::Judge {
  Reading(const models::Shape& shape, const std::vector<std::string_view>& pieces) {
    ModelFilter filter(shape, *this, false);
    for (const std::string_view& piece : pieces) {
      filter.push(piece, &piece == &pieces.back());
      for (bool has_more = true; has_more;) {
        const OrRefusal<BodyFilter::Output> output = filter.pull();
        if (!output) return;
        sent += output->bytes;
        has_more = output->more;
      }
    }
    has_passed = true;
  }

  Verdict judge(const models::Use& use) override {
    uses += use.field + " " + use.text + "\n";
    return Ok{};
  }
  Refusal refuse_unreadable(std::string_view /*cause*/) override { return {}; }
  Verdict judge_end(uint64_t /*input*/) override { return Ok{}; }
  bool switches_searches() const override { return true; }
  bool removes_tool(const std::string& /*type*/) const override { return true; }

  std::string uses;
  std::string sent;
  bool has_passed = false;
};

}  // namespace

void model(const Input& input) {
  constexpr std::array kDialects = {"openai", "anthropic", "gemini"};
  const models::Shape& shape =
      *models::Dialects::known().named(kDialects.at(input.variant() % kDialects.size()))->shape;
  const Reading whole(shape, {input.text()});
  const Reading cut(shape, input.pieces());
  invariant(whole.has_passed == cut.has_passed && whole.uses == cut.uses, "the cuts change no judgement");
  if (whole.has_passed) {
    const Reading again(shape, {whole.sent});
    invariant(cut.sent == whole.sent && again.has_passed && again.sent == whole.sent,
              "what is sent needs no more edits");
    invariant(!JsonValue::parse(input.text()) || JsonValue::parse(whole.sent), "an edit leaves JSON");
  }
  for (const char* type : {"", "application/vnd.amazon.eventstream"}) {
    models::AnswerReader answer(type);
    for (const std::string_view piece : input.pieces()) answer.push(piece);
    invariant(answer.reported().cached <= answer.reported().input, "no answer gives tokens back");
  }
}

}  // namespace postern::fuzz
