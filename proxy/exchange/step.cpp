#include "proxy/exchange/step.h"

#include "proxy/exchange/recording.h"

namespace postern {

ExchangeState::ExchangeState(const SnapshotReader& snapshots, const Client& its_client,
                             http::RequestHead its_head, Context* context)
    : services(context != nullptr ? &context->services : nullptr),
      clean_starts(context != nullptr ? &context->clean_starts : nullptr),
      client(its_client),
      policy(snapshots),
      memory(context != nullptr ? &services->memory : nullptr,
             context != nullptr ? &context->changed : nullptr),
      record(begin_record(client, policy.judging())),
      head(std::move(its_head)),
      protocol(http::protocol_of(head)),
      traits(protocol.traits()),
      refuses_by(&protocol) {}

Verdict ExchangeState::open() {
  OrRefusal<Origin> meant = destination_of(head, client);
  if (!meant) return meant.error();
  origin = std::move(*meant);
  if (find_field(head.fields, "Host") == nullptr)
    head.fields.insert(head.fields.begin(), {"Host", origin->authority()});
  request.emplace(head.method, *origin, head.target, head.fields, client.agent, &marks);
  return Ok{};
}

void ExchangeState::judge_head() {
  policy.renew();
  record.policy = policy.judging().settings().hash;
  judgement = policy.judging().judge(*request, std::move(judgement.findings));
  refuses_by = &protocol;
  acts.clear();
  lookups.clear();
  swapped.reset();
}

bool ExchangeState::update_marks() {
  const Marks before = std::exchange(marks, services->marks.marks_of(client.agent));
  for (const std::string& label : own_marks) std::erase(marks, label);
  return before != marks;
}

}  // namespace postern
