#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "proxy/state/questions.h"
#include "proxy/state/state.h"

namespace postern::state {

// This process's side of asking. Any thread may use it.
class Approvals : Pinned {
 public:
  // Of one session in one process. No person would get through more.
  static constexpr size_t kMostQuestions = 256;

  // `asked` is called on the state's thread for each new question.
  Approvals(State& state, std::function<void(const Question&)> asked)
      : state_(state), asked_(std::move(asked)) {}
  ~Approvals();

  // One request's wait. The question is withdrawn with the last of these, or soon after its process has died.
  class Held : Pinned {
   public:
    Held(Approvals& approvals, Question question, const Request& request, Duration timeout);
    ~Held();

    const Question& question() const { return question_; }
    // Gives no answer once `is_moot` says so, and may then be awaited again.
    net::Task<OrRefusal<std::optional<Answer>>> await(const std::function<bool()>& is_moot);

   private:
    std::optional<Answer> answer() const;
    net::Task<OrRefusal<std::string>> post();

    Approvals& approvals_;
    Question question_;
    const Request& request_;
    net::Time deadline_;
    std::shared_ptr<std::string> posted_ = std::make_shared<std::string>();  // its id, for the state's thread
  };

  // As this process last heard. A no beats a yes.
  std::optional<Answer> grant_for(const Question& question, const Request& request) const;
  // Forgets its grants.
  void end_session(const std::string& session);

 private:
  struct Open {
    Question question;
    size_t waiters = 0;
    WallTime renewed;
  };

  // These run on the state's thread.
  void follow();
  Verdict join(Store& store, Question question, std::string& id);
  Verdict renew(Store& store, Open& open);
  void leave(Store& store, const std::string& id);

  State& state_;
  std::function<void(const Question&)> asked_;
  std::map<std::string, Open> open_;
  std::vector<std::shared_ptr<void>> watches_;
  bool keeps_session_ = false;

  mutable std::mutex mutex_;
  Entries answers_;
  std::multimap<std::string, Grant> grants_;  // by holder and subject, or holder alone for a pattern
};

}  // namespace postern::state
