#include "proxy/runtime/notifier.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <memory>
#include <utility>

#include "base/encoding.h"
#include "proxy/upstream/call.h"

namespace postern {

using net::Task;

namespace {

// A chat tool would ping whoever the text names, and fetch a URL in it for a preview, which would be a way
// out.
std::string inert_in_chat(std::string_view text) {
  return "`" + replaced(percent_encode(text, [](char c) { return !contains("`<>&@", c); }), "://", "[:]//") +
         "`";
}

}  // namespace

Task<> Notifier::tell(state::Question question) {
  spdlog::info("{} is waiting for an answer to {}: {}", question.agent, question.id, question.str());
  JsonObject body = question.outline();
  body.add("event", "held")
      .add("text", fmt::format("{} asks for {}. {}{}Answer with `postern approvals allow {}`.",
                               question.agent, inert_in_chat(question.str()), question.reason,
                               question.reason.empty() ? "" : " ", question.id));
  return call_webhook(std::move(body), question.until);
}

Task<> Notifier::tell(const state::Notice& notice) {
  JsonObject body;
  body.add("event", "notice").add("agent", notice.agent).add("since", format_time(notice.since));
  body.add("text", "Postern: " + inert_in_chat(replaced(notice.text, "`", "'")));
  return call_webhook(std::move(body), notice.since);
}

Task<> Notifier::call_webhook(JsonObject body, WallTime until) {
  constexpr size_t kMostAtOnce = 8;
  constexpr auto kPatience = std::chrono::seconds(10);
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.latest();
  const SharedSecret& address = snapshot->policy->secrets().webhook;
  if (!address) co_return;
  while (webhook_calls_ == kMostAtOnce && wall_now() < until) co_await net::sleep_for(kPatience / 100);
  if (webhook_calls_ == kMostAtOnce) co_return;

  body.add_raw("unfurl_links", "false");
  Call request{"POST", *Url::parse(address->reveal()), {{"Content-Type", "application/json"}}, body.str()};
  ++webhook_calls_;
  const std::optional<Result<Answer>> answer =
      co_await net::within(kPatience, call(*snapshot->connector, std::move(request)));
  --webhook_calls_;
  if (!answer || !*answer) {
    spdlog::info("approvals.webhook has failed: {}", answer ? answer->error().message : "it took too long");
  } else if (!(*answer)->is_ok()) {
    spdlog::info("approvals.webhook has answered with status {}", (*answer)->status);
  }
}

}  // namespace postern
