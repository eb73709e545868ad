#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "policy/rules/pattern.h"
#include "proxy/state/store.h"

namespace postern::state {

// Held requests, their answers and the grants that those leave, as they are stored.

constexpr Table kHeld{"held"};
constexpr Table kAnswers{"answers", true};
// Restores a denial and a tombstone. A lost approval is not restored, since it may have been forgotten since.
std::optional<Entry> merge_grants(std::string_view known, std::string_view stored);
constexpr Table kGrants{"grants", true, true, merge_grants};
// The sessions of live processes. A token's has no entry, since it ends when the token does.
constexpr Table kSessions{"sessions"};
constexpr std::string_view kWithLease = "lease";

// All requests of one session with one subject, query and body are one question. Every text in it is safe to
// show.
struct Question {
  std::string id;
  std::string agent;
  std::string method;
  std::string url;
  std::string detail;  // what else the request does or could mean
  std::string reason;
  std::string subject;  // a hash of all that an answer covers
  std::string scope;
  std::string session;
  WallTime since;
  WallTime until;
  std::string grounds;  // a hash of each rule that asks, with commas between

  std::string content;  // a hash of what `once` covers besides
  // The start of each. They are for the person alone, and are kept only while the question is open.
  std::string query;
  std::string body;

  // When its session ends: a time, or kWithLease.
  std::string ends;
  std::vector<std::string> other_subjects;  // under the keys that are not the first. They are not stored

  std::string key() const { return session + " " + subject + " " + grounds + " " + content; }
  // As in `POST https://example.com/mcp (send_mail)`.
  std::string str() const;
  JsonObject json() const;
  // Without the query and the body.
  JsonObject outline() const;
  static std::optional<Question> parse(std::string_view json);
};

enum class Lasting : uint8_t { kOnce, kSession, kAlways };
std::optional<Lasting> parse_lasting(std::string_view text);

struct Answer {
  bool allows = false;
  std::string approver;
  std::string grant;  // the id of the question that it was given to, if it lasts

  static std::optional<Answer> parse(std::string_view json);
};

// An answer that outlasts its question. It may also be a no.
struct Grant {
  std::string id;
  Answer answer;
  std::string holder;  // a scope or a session
  std::string subject;
  std::optional<Pattern> pattern;  // in the subject's place
  WallTime until;
  std::string grounds;  // a yes does not hold where any other rule asks

  bool covers(const Question& question, const Request& request) const;
  static std::optional<Grant> parse(std::string_view json);
};

// The oldest first.
Result<std::vector<Question>> list_questions(Store& store);
// Those that still apply, as they are stored, by their ids.
Result<Entries> list_grants(Store& store);
// Replaces the grant with a tombstone that lasts as long as it would have, so that a rollback cannot revive
// it.
Status forget_grant(Store& store, std::string_view id);
// False if it is not waiting, or someone else has answered first.
Result<bool> answer_question(Store& store, const Question& question, const Answer& answer, Lasting lasting,
                             std::string_view pattern);

}  // namespace postern::state
