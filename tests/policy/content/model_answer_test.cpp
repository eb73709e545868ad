#include "policy/content/model_answer.h"

#include <gmock/gmock.h>

#include "tests/rig/fakes.h"

namespace postern::models {
namespace {

using namespace testing;

Tokens reported(std::string_view answer, std::string_view type = "") {
  AnswerReader whole(type);
  whole.push(answer);
  rig::Fakes fakes;
  AnswerReader cut(type);
  for (const std::string_view piece : fakes.pieces(answer, 3)) cut.push(piece);
  EXPECT_EQ(cut.reported(), whole.reported());
  return whole.reported();
}

std::string aws_message(const std::string& payload) {
  return to_big_endian(payload.size() + 19, 4) + to_big_endian(3, 4) + "crc.abc" + payload + "crc.";
}

TEST(Answers, EachDialectIsCounted) {
  const std::string events =
      "event: message_start\n"
      R"(data: {"message":{"usage":{"input_tokens":5,"cache_read_input_tokens":80,"cache_creation_input_tokens":15,"output_tokens":1}}})"
      "\n\n: ping\n\ndata:{\"usage\":\ndata: {\"output_tokens\":9}}\n\ndata: [DONE]\n\n";
  for (const char* line_end : {"\n", "\r\n", "\r"})
    EXPECT_THAT(reported(replaced(events, "\n", line_end)), FieldsAre(100, 80, 9));
  EXPECT_THAT(
      reported(
          R"({"response":{"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":80},"output_tokens":9}}})"),
      FieldsAre(100, 80, 9));
  EXPECT_THAT(
      reported(
          R"({"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":80},"cache_read_input_tokens":80,"completion_tokens":9}})"),
      FieldsAre(100, 80, 9));
  EXPECT_THAT(reported(R"([{"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":1}},
    {"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":80,"candidatesTokenCount":4,"thoughtsTokenCount":5}}])"),
              FieldsAre(100, 80, 9));
  EXPECT_THAT(reported(aws_message(R"({"bytes":")" +
                                   to_base64(R"({"message":{"usage":{"input_tokens":100}}})") + "\"}") +
                           aws_message(R"({"usage":{"outputTokens":9}})"),
                       "application/vnd.amazon.eventstream"),
              FieldsAre(100, 0, 9));
}

TEST(Answers, PassesThatTheTotalsLeaveOutAreCounted) {
  EXPECT_THAT(reported(R"({"usage":{"input_tokens":10,"output_tokens":1,"iterations":[
    {"input_tokens":10,"cache_read_input_tokens":80,"output_tokens":8},{"input_tokens":10,"output_tokens":1}]}})"),
              FieldsAre(100, 80, 9));
}

TEST(Answers, ImageToolTokensAreAddedToTheTotals) {
  EXPECT_THAT(reported(R"({"response":{"usage":{"input_tokens":10,"output_tokens":5},
    "tool_usage":{"image_gen":{"input_tokens":100,"cached_tokens":20,"output_tokens":4000}}}})"),
              FieldsAre(110, 20, 4005));
}

TEST(Answers, ADecimalCountIsReadAndANullIsNoReport) {
  EXPECT_THAT(reported(R"({"usage":{"input_tokens":10.0,"output_tokens":5.0}})"), FieldsAre(10, 0, 5));
  AnswerReader reader("");
  reader.push(R"({"usage":{"input_tokens":null}})");
  EXPECT_FALSE(reader.is_settled());
}

TEST(Answers, TheImageToolsCountsAloneDoNotReplaceTheEstimate) {
  AnswerReader reader("application/json");
  reader.push(
      R"({"response":{"usage":null,"tool_usage":{"image_gen":{"input_tokens":0,"output_tokens":0}}}})");
  EXPECT_FALSE(reader.is_settled());
}

TEST(Answers, WhatTheModelWritesIsNoReport) {
  EXPECT_THAT(
      reported(
          R"({"content":[{"input":{"text":"","Text":"","usage":{"cache_read_input_tokens":7}}}],"usage":{"input_tokens":3}})"),
      FieldsAre(3, 0, 0));
}

TEST(Answers, OnlyTextSinceTheLastReportIsLeftToEstimate) {
  AnswerReader reader("");
  reader.push("data: {\"delta\":{\"text\":\"12345678\"}}\n\n");
  EXPECT_EQ(reader.unreported_size(), 8);
  reader.push("data: {\"usage\":{\"output_tokens\":2}}\n\ndata: {\"delta\":\"1234\"}\n\n");
  EXPECT_EQ(reader.unreported_size(), 4);
}

}  // namespace
}  // namespace postern::models
