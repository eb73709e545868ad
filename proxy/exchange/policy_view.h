#pragma once

#include <memory>
#include "proxy/sources/snapshots.h"

namespace postern {

// All that an exchange knows of the policy.
//
// Until the request is sent, a new snapshot makes its judgement stale, and every step runs again. From then
// on the judgement stands, and the steps are only told of the change. Secrets are always sought and masked by
// the latest.
class PolicyView : Pinned {
 public:
  explicit PolicyView(const SnapshotReader& snapshots)
      : snapshots_(snapshots), judged_by_(snapshots.latest()), told_of_(judged_by_->version) {}

  // The one that the judgement points into, or after release_replaced() a later one.
  const Policy& judging() const { return *judged_by_->policy; }
  // Good until the next call on this view.
  const Snapshot& latest() const { return *snapshots_.latest(); }

  bool is_stale() const { return is_expired_ || holds_replaced(); }
  // For a new judgement.
  void renew();
  // Something else that the rules go by has changed.
  void expire();

  bool holds_replaced() const { return judged_by_->version != latest().version; }
  // Drops the reference to a replaced snapshot. Nothing may point into it any more.
  void release_replaced();

  // Whether the steps have yet to be told of a change.
  bool has_news() const { return told_of_ != latest().version; }
  std::shared_ptr<const Snapshot> take_news();

  const Finder& secrets() const { return secrets_; }
  // It finds nothing until could_echo() has said yes.
  const Finder& echoes() const { return echoes_; }
  // Whether a real value may be sent to the origin, under any snapshot since this was first asked.
  bool could_echo(const Origin& origin);

 private:
  class LatestSecrets final : public Finder {
   public:
    explicit LatestSecrets(const PolicyView& view) : view_(view) {}
    Scan scan(std::string_view text, Edges edges) const override;

   private:
    const PolicyView& view_;
  };

  class LatestEchoes final : public Finder {
   public:
    explicit LatestEchoes(PolicyView& view) : view_(view) {}
    Scan scan(std::string_view text, Edges edges) const override;

   private:
    PolicyView& view_;
  };

  const SnapshotReader& snapshots_;
  std::shared_ptr<const Snapshot> judged_by_;
  std::optional<uint64_t> told_of_;
  bool is_expired_ = false;

  const Origin* origin_ = nullptr;
  std::optional<uint64_t> echo_asked_at_;
  bool could_echo_ = false;
  LatestSecrets secrets_{*this};
  LatestEchoes echoes_{*this};
};

}  // namespace postern
