#include "base/json_scanner.h"

#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/text.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using Token = JsonScanner::Token;

void write_token(Token token, const std::string& word, std::string& text, std::string& closers) {
  if (token != Token::kClose && !text.empty() && !contains("{[:", text.back())) text += ',';
  if (token == Token::kObject || token == Token::kArray) {
    text += token == Token::kObject ? '{' : '[';
    closers += token == Token::kObject ? '}' : ']';
  } else if (token == Token::kClose) {
    text += closers.back();
    closers.pop_back();
  } else {
    text += token == Token::kLiteral ? word : boost::json::serialize(boost::json::value(word));
    if (token == Token::kKey) text += ':';
  }
}

// The document, written again from its tokens.
std::optional<std::string> rewritten(const std::vector<std::string_view>& pieces) {
  JsonScanner scanner;
  std::string text;
  std::string closers;
  for (std::string_view piece : pieces) {
    for (Token token{}; (token = scanner.next(piece, true)) != Token::kHungry;) {
      if (token == Token::kInvalid) return std::nullopt;
      write_token(token, scanner.text(), text, closers);
    }
  }
  return scanner.has_ended() ? std::optional(text) : std::nullopt;
}

std::string some_value(rig::Fakes& fakes, size_t depth) {
  const auto string = [&] {
    return '"' +
           fakes.mixture({"a", "a long stretch of plain text", "\\\"", "\\\\", "\\n", "\\u0041", "\u00e9",
                          "\U0001f600", "}", "\\/"},
                         6) +
           '"';
  };
  const size_t kind = depth == 0 ? fakes.below(2) : fakes.below(depth < 4 ? 5 : 2) + (depth < 4 ? 0 : 2);
  if (kind == 2)
    return std::vector<std::string>{"true", "false", "null", "0", "-1.5e+3", "12"}[fakes.below(6)];
  if (kind > 2) return string();
  std::string text = kind == 0 ? "{" : "[ ";
  for (size_t left = fakes.below(4); left-- > 0;)
    text += (kind == 0 ? string() + " :" : "") + some_value(fakes, depth + 1) + (left > 0 ? ",\r\n" : "");
  return text + (kind == 0 ? "}" : "]");
}

TEST(JsonScanners, ReadWhatAWholeDocumentsParserReadsAndNothingElse) {
  rig::Fakes fakes;
  size_t valid = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string text = some_value(fakes, 0);
    if (round % 2 == 1)
      text.replace(1 + fakes.below(text.size() - 1), fakes.below(2),
                   fakes.text(fakes.below(2), "\"\\,:{}[]u0.-\n\xc0\xe0\xa2"));
    boost::system::error_code error;
    const boost::json::value whole = boost::json::parse(text, error);
    const std::optional<std::string> scanned = rewritten(fakes.pieces(text, round % 3 == 0 ? 3 : 100));
    ASSERT_EQ(scanned.has_value(), !error) << text;
    if (error) continue;
    ASSERT_EQ(boost::json::parse(*scanned), whole) << text;
    ++valid;
  }
  EXPECT_THAT(valid, testing::AllOf(testing::Gt(2000), testing::Lt(3500)));
}

TEST(JsonScanners, TakeWhatRealClientsSendAndBoundTheDepth) {
  EXPECT_TRUE(rewritten({R"(["cut \ud83d"])"}));
  EXPECT_TRUE(rewritten({"\xef\xbb\xbf{}"}));
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(rewritten({nested(JsonScanner::kDeepest)}));
  EXPECT_FALSE(rewritten({nested(JsonScanner::kDeepest + 1)}));
}

TEST(JsonScanners, DecodeEscapesBesideAnUnpairedSurrogateAndInATruncatedString) {
  const auto scan_string = [](const std::string& content) {
    const std::string document = "[\"" + content + "\"]";
    std::string_view input = document;
    JsonScanner scanner;
    scanner.next(input, true);
    EXPECT_EQ(scanner.next(input, true), Token::kString);
    return std::pair(scanner.text(), scanner.is_text_truncated());
  };
  EXPECT_THAT(scan_string(R"(\u0061\ud83d\ude00\ud83d\/\udc00)"),
              testing::Pair("a\U0001f600\ufffd/\ufffd", false));
  for (size_t padding = 0; padding < 6; ++padding) {
    const std::string content =
        std::string(padding, 'a') + rig::repeated(R"(\u0061)", JsonScanner::kLongestKept);
    EXPECT_THAT(scan_string(content), testing::Pair(testing::StartsWith(std::string(2000, 'a')), true));
  }
}

}  // namespace
}  // namespace postern
