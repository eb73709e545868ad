#include "proxy/state/approvals.h"

#include <algorithm>
#include <chrono>

#include "base/crypto.h"
#include "base/encoding.h"

namespace postern::state {
namespace {

constexpr auto kRenewal = std::chrono::seconds(1);
constexpr auto kLease = 3 * kRenewal;

std::string grant_key(std::string holder, std::string_view subject) {
  return holder.append("\n").append(subject);
}

// Until the state is closed.
void keep_session(State& state, Store& store, const std::string& session, WallTime renewed) {
  constexpr auto kSessionLease = std::chrono::seconds(9);
  if (wall_now() > renewed + kSessionLease / 3 &&
      store.put(kSessions, session, {"open", wall_now() + kSessionLease}))
    renewed = wall_now();
  state.submit_later(
      [&state, session, renewed](Store& later) { keep_session(state, later, session, renewed); });
}

}  // namespace

Approvals::~Approvals() {
  state_.submit([this](Store& /*store*/) { watches_.clear(); });
  state_.finish_jobs();
}

Approvals::Held::Held(Approvals& approvals, Question question, const Request& request, Duration timeout)
    : approvals_(approvals),
      question_(std::move(question)),
      request_(request),
      deadline_(net::Clock::now() + timeout) {}

Approvals::Held::~Held() {
  approvals_.state_.submit(
      [&approvals = approvals_, id = posted_](Store& store) { approvals.leave(store, *id); });
}

net::Task<OrRefusal<std::optional<Answer>>> Approvals::Held::await(const std::function<bool()>& is_moot) {
  constexpr auto kGlance = std::chrono::milliseconds(50);
  approvals_.state_.submit([&approvals = approvals_](Store& /*store*/) { approvals.follow(); });
  const Status current = co_await approvals_.state_.catch_up();
  if (!current) co_return unavailable(current.error());
  for (net::Time next_post;;) {
    if (is_moot()) co_return std::optional<Answer>();
    if (std::optional<Answer> given = answer()) co_return std::move(given);
    if (net::Clock::now() >= deadline_) break;
    if (net::Clock::now() >= next_post) {
      const OrRefusal<std::string> id = co_await post();
      if (!id) co_return id.error();
      question_.id = *id;
      next_post = net::Clock::now() + kRenewal;
    }
    co_await net::sleep_for(kGlance);
  }
  co_return Refusal{
      Reason::kApprovalTimeout, "The request needs a person's approval, and nobody has answered in time.",
      "Tell the user what you need it for. While it waits, they can answer with `postern approvals watch`."};
}

std::optional<Answer> Approvals::Held::answer() const {
  std::unique_lock lock(approvals_.mutex_);
  if (const auto given = approvals_.answers_.find(question_.id); given != approvals_.answers_.end())
    return Answer::parse(given->second);
  lock.unlock();
  return approvals_.grant_for(question_, request_);
}

std::optional<Answer> Approvals::grant_for(const Question& question, const Request& request) const {
  const std::lock_guard lock(mutex_);
  std::optional<Answer> lasting;
  std::vector<std::string> subjects = question.other_subjects;
  subjects.insert(subjects.end(), {question.subject, ""});
  for (const std::string& holder : {question.scope, question.session}) {
    for (const std::string& subject : subjects) {
      for (auto [entry, end] = grants_.equal_range(grant_key(holder, subject)); entry != end; ++entry) {
        const Grant& grant = entry->second;
        if (grant.covers(question, request) && (!lasting || !grant.answer.allows)) lasting = grant.answer;
      }
    }
  }
  return lasting;
}

net::Task<OrRefusal<std::string>> Approvals::Held::post() {
  return approvals_.state_.ask(
      [&approvals = approvals_, question = question_, id = posted_](Store& store) -> OrRefusal<std::string> {
        const Verdict posted = id->empty() ? approvals.join(store, question, *id)
                                           : approvals.renew(store, approvals.open_.at(*id));
        if (!posted) return posted.error();
        return *id;
      });
}

void Approvals::end_session(const std::string& session) {
  state_.submit([this, session](Store& /*store*/) {
    if (watches_.empty()) return;
    state_.submit_write("end session " + session, [session](Store& store) -> Status {
      const Result<Entries> grants = store.list(kGrants);
      if (!grants) return grants.error();
      for (const auto& [id, value] : *grants) {
        const std::optional<Grant> grant = Grant::parse(value);
        if (!grant || grant->holder != session) continue;
        if (Status forgotten = forget_grant(store, id); !forgotten) return forgotten;
      }
      return Ok{};
    });
  });
}

void Approvals::follow() {
  if (!watches_.empty()) return;
  watches_.push_back(state_.watch(kGrants, [this](const Entries& entries) {
    const std::lock_guard lock(mutex_);
    grants_.clear();
    for (const auto& [id, value] : entries) {
      if (std::optional<Grant> grant = Grant::parse(value))
        grants_.emplace(grant_key(grant->holder, grant->pattern ? "" : grant->subject), *grant);
    }
  }));
  watches_.push_back(state_.watch(kAnswers, [this](const Entries& entries) {
    const std::lock_guard lock(mutex_);
    answers_ = entries;
  }));
}

Verdict Approvals::join(Store& store, Question question, std::string& id) {
  const std::string fresh = question.id = to_hex(random_bytes(4));
  const auto is_sibling = [&](const auto& entry) {
    return entry.second.question.session == question.session && entry.second.question.key() != question.key();
  };
  if (static_cast<size_t>(std::ranges::count_if(open_, is_sibling)) >= kMostQuestions)
    return Refusal{Reason::kOverloaded, "Too many of this agent's requests are waiting for a person.",
                   "Wait for their answers."};

  if (question.ends == kWithLease && !std::exchange(keeps_session_, true))
    keep_session(state_, store, question.session, {});
  std::string joined;
  const Status posted = store.update(kHeld, question.key(), [&](const std::string& value) {
    // One that has been answered takes no more passengers.
    const std::optional<Question> waiting = Question::parse(value);
    const Result<std::string> answer = waiting ? store.get(kAnswers, waiting->id) : Error{};
    joined = answer && answer->empty() ? waiting->id : fresh;
    return joined == fresh ? std::optional(Entry{question.json().str(), wall_now() + kLease}) : std::nullopt;
  });
  if (!posted) return unavailable(posted.error());
  id = question.id = joined;
  ++open_.try_emplace(id, Open{question, 0, wall_now()}).first->second.waiters;
  if (id == fresh && asked_) asked_(question);
  return Ok{};
}

Verdict Approvals::renew(Store& store, Open& open) {
  if (wall_now() - open.renewed < kRenewal / 2.0) return Ok{};
  open.renewed = wall_now();
  const Status renewed = store.update(kHeld, open.question.key(), [&](const std::string& value) {
    const std::optional<Question> waiting = Question::parse(value);
    return !waiting || waiting->id == open.question.id
               ? std::optional(Entry{open.question.json().str(), wall_now() + kLease})
               : std::nullopt;
  });
  return renewed ? Verdict(Ok{}) : unavailable(renewed.error());
}

void Approvals::leave(Store& store, const std::string& id) {
  const auto open = open_.find(id);
  if (open == open_.end() || --open->second.waiters > 0) return;
  static_cast<void>(store.update(kHeld, open->second.question.key(), [&](const std::string& value) {
    const std::optional<Question> waiting = Question::parse(value);
    return waiting && waiting->id == id ? std::optional(Entry()) : std::nullopt;
  }));
  open_.erase(open);
}

}  // namespace postern::state
