#include "policy/inspect/literals.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using Places = std::vector<std::pair<size_t, size_t>>;  // an end, and a literal

Places by_plain_search(const std::vector<std::string>& literals, std::string text,
                       Literals::Case letter_case) {
  const bool folds = letter_case == Literals::Case::kAny;
  if (folds) text = lowered(text);
  Places places;
  for (size_t i = 0; i < literals.size(); ++i) {
    const std::string literal = folds ? lowered(literals[i]) : literals[i];
    for (size_t at = text.find(literal); at != kNowhere; at = text.find(literal, at + 1))
      places.emplace_back(at + literal.size(), i);
  }
  std::ranges::sort(places);
  return places;
}

// The shortest literal decides how the text is sampled. Each text starts and ends with a literal.
TEST(LiteralsProperty, EachIsFoundOnceWhereAPlainSearchFindsIt) {
  using namespace std::string_view_literals;
  rig::Fakes fakes;
  for (size_t round = 0; round < 400; ++round) {
    const std::string_view alphabet = round % 3 == 0 ? "abAB@`\xe1\0"sv : "abcXYZ019_-./ \n\xff"sv;
    const auto letter_case = round % 2 == 0 ? Literals::Case::kExact : Literals::Case::kAny;
    std::vector<std::string> literals(round % 100 == 0 ? 3000 : 1 + fakes.below(40));
    const size_t shortest = 1 + fakes.below(9);
    for (std::string& literal : literals)
      literal = fakes.text(shortest + fakes.below(round % 7 == 0 ? 40 : 4), alphabet);
    std::string text = literals.front();
    for (const size_t size = fakes.below(round % 20 == 1 ? 10'000 : 200); text.size() < size;)
      text += fakes.text(fakes.below(9), alphabet) + literals[fakes.below(literals.size())];

    Places found;
    for (const Literals::Hit& hit : Literals(literals, letter_case).find(text)) {
      ASSERT_EQ(hit.end - hit.begin, literals[hit.literal].size());
      found.emplace_back(hit.end, hit.literal);
    }
    ASSERT_EQ(found, by_plain_search(literals, text, letter_case)) << round;
  }
}

}  // namespace
}  // namespace postern
