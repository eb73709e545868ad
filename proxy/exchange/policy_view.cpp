#include "proxy/exchange/policy_view.h"

namespace postern {

void PolicyView::renew() {
  judged_by_ = take_news();
  is_expired_ = false;
}

void PolicyView::release_replaced() {
  judged_by_ = snapshots_.latest();
  is_expired_ = true;
}

void PolicyView::expire() {
  is_expired_ = true;
  told_of_.reset();
}

std::shared_ptr<const Snapshot> PolicyView::take_news() {
  std::shared_ptr<const Snapshot> snapshot = snapshots_.latest();
  told_of_ = snapshot->version;
  return snapshot;
}

bool PolicyView::could_echo(const Origin& origin) {
  origin_ = &origin;
  const Snapshot& snapshot = latest();
  if (!could_echo_ && std::exchange(echo_asked_at_, snapshot.version) != snapshot.version)
    could_echo_ = snapshot.policy->could_echo(origin) ||
                  (snapshot.version != judged_by_->version && judging().could_echo(origin));
  return could_echo_;
}

Scan PolicyView::LatestSecrets::scan(std::string_view text, Edges edges) const {
  return view_.latest().policy->detector().scan(text, edges);
}

Scan PolicyView::LatestEchoes::scan(std::string_view text, Edges edges) const {
  if (view_.origin_ == nullptr || !view_.could_echo(*view_.origin_)) return {.settled = text.size()};
  return view_.latest().policy->echoes().scan(text, edges);
}

}  // namespace postern
