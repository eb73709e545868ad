#include "tests/proxy/exchange/transcript.h"

namespace postern {

using net::Task;

OrRefusal<std::optional<http::Piece>> Transcript::Side::next() {
  if (pieces.empty()) return std::optional<http::Piece>();
  const bool is_last = pieces.front().second;
  lent = std::move(pieces.front().first);
  pieces.pop_front();
  return std::optional(http::Piece{lent, is_last});
}

Task<Verdict> Transcript::Side::flush() {
  while (is_deaf) co_await spoke.wait();
  co_return Ok{};
}

class Transcript::ClientEnd final : public http::Downstream {
 public:
  explicit ClientEnd(Transcript& transcript) : transcript_(transcript) {}

  Task<Verdict> invite_body() override { co_return Ok{}; }
  http::BodySource& request_body() override { return transcript_.client; }
  void send_head(const http::ResponseHead& head) override { transcript_.client_head_ = head; }
  http::BodySink& response_body() override { return transcript_.client; }
  Task<Refusal> abandoned() override {
    co_await net::sleep_until(net::kNever);
    co_return http::client_closed();
  }

 private:
  Transcript& transcript_;
};

class Transcript::OriginEnd final : public http::Upstream {
 public:
  explicit OriginEnd(Transcript& transcript) : transcript_(transcript) {}

  void send_head(const http::RequestHead& head) override { transcript_.origin_head = head; }
  http::BodySink& request_body() override { return transcript_.origin; }
  Task<OrRefusal<http::ResponseHead>> read_head() override {
    while (!transcript_.origins_answer_) co_await transcript_.origin.spoke.wait();
    co_return *transcript_.origins_answer_;
  }
  http::BodySource& response_body() override { return transcript_.origin; }
  http::Retry retry() const override { return http::Retry::kNever; }

 private:
  Transcript& transcript_;
};

Transcript::Transcript(unsigned seed, const std::string& policy, const std::vector<std::string>& values)
    : fakes_(seed),
      proxy_(policy, values),
      asker_{.connect = [this] { return connect(); }},
      closer_(nullptr, [this](const void* /*none*/) {
        play([this] {
          running_ = {};
          exchange_.reset();
        });
        proxy_.state().finish_jobs();
      }) {}

Task<OrRefusal<Lease>> Transcript::connect() {
  Lease lease{std::make_unique<OriginEnd>(*this)};
  co_return std::move(lease);
}

void Transcript::play(const std::function<void()>& line) {
  const auto scene = [](const std::function<void()>& first) -> Task<> {
    // Each turn is worth a slice of a body at least.
    constexpr int kTurns = 100;
    first();
    for (int turn = 0; turn < kTurns; ++turn) co_await net::yield();
  };
  loop_.run(scene(line));
}

bool Transcript::play_until(const std::function<bool()>& condition) {
  return rig::eventually([&] {
    play();
    return condition();
  });
}

void Transcript::request(std::string_view line, Fields fields, std::optional<uint64_t> length) {
  const Url url = *Url::parse(split(line, ' ')[1]);
  const std::string method(split(line, ' ')[0]);
  downstream_ = std::make_unique<ClientEnd>(*this);
  play([&] {
    exchange_.emplace(
        *context_, asker_, *downstream_,
        http::RequestHead{method, url.origin, url.target, std::move(fields), {method == "POST", length}});
    running_ = exchange_->run();
    running_.start();
  });
}

void Transcript::say(Side& side, std::string_view bytes, End end) {
  constexpr size_t kMostPieces = 20;
  for (const std::string_view piece : fakes_.pieces(bytes, std::max<size_t>(7, bytes.size() / kMostPieces))) {
    side.pieces.emplace_back(piece, false);
    play([&] { side.spoke.notify(); });
  }
  if (end == End::kYes) side.pieces.emplace_back("", true);
  play([&] { side.spoke.notify(); });
}

void Transcript::response(int status, Fields fields) {
  origins_answer_ = {status, "", std::move(fields), {.follows = true}};
  play([&] { origin.spoke.notify(); });
}

void Transcript::origin_reads_on() {
  origin.is_deaf = false;
  play([&] { origin.spoke.notify(); });
}

void Transcript::reload(const std::string& policy, const std::vector<std::string>& values) {
  proxy_.reload(policy, values);
  play([&] { context_->changed.notify(); });
}

state::Question Transcript::question(const std::string& old) {
  std::vector<state::Question> waiting;
  play_until([&] {
    proxy_.state().submit([&](state::Store& store) { waiting = *state::list_questions(store); });
    proxy_.state().finish_jobs();
    return waiting.size() == 1 && waiting.front().id != old;
  });
  return waiting.at(0);
}

void Transcript::allow(const state::Question& question) {
  proxy_.state().submit([&](state::Store& store) {
    static_cast<void>(state::answer_question(store, question, {true, "a tester"}, state::Lasting::kOnce, ""));
  });
  proxy_.state().finish_jobs();
}

std::string Transcript::finish_and_get_secret_field() {
  play([this] {
    running_ = {};
    exchange_.reset();
  });
  if (!play_until([&] { return read_audit().contains(R"("decision":)"); })) return "no decision line";
  const std::string audit = read_audit();
  return std::string(field_of(std::string_view(audit).substr(audit.find(R"("decision":)")), "secret"));
}

std::string Transcript::outcome() const {
  if (!client_head_) return "";
  const Field* reason = find_field(client_head_->fields, "Postern-Reason");
  return reason != nullptr ? reason->value : std::to_string(client_head_->status);
}

}  // namespace postern
