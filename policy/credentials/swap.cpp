#include "policy/credentials/swap.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/encoding.h"

namespace postern {

void Swap::apply(Fields& fields) const {
  for (const Rewrite& rewrite : rewrites_) {
    std::string value;
    for (const Piece& piece : rewrite.pieces) {
      value += piece.text;
      if (piece.credential != nullptr) value += piece.credential->held.value->reveal();
    }
    const auto field = std::ranges::find(fields, rewrite.field);
    if (field != fields.end())
      field->value = rewrite.is_basic ? "Basic " + to_base64(value) : std::move(value);
  }
}

void Swap::apply(Target& target) const {
  if (target_.empty()) return;
  // RFC 3986 §3.3 lets a path have these, and a bot token in Telegram's URLs has to keep its colon.
  const auto suits_path = [](char c) { return is_unreserved(c) || contains(":@", c); };
  std::string text;
  for (const Piece& piece : target_) {
    text += piece.text;
    if (piece.credential == nullptr) continue;
    text += percent_encode(piece.credential->held.value->reveal(),
                           text.contains('?') ? is_unreserved : +suits_path);
  }
  target = *Target::parse(text);
}

void Swap::visit_credentials(const std::function<void(const Credential*&)>& visit) {
  const auto visit_if_set = [&](const Credential*& credential) {
    if (credential != nullptr) visit(credential);
  };
  for (Rewrite& rewrite : rewrites_) std::ranges::for_each(rewrite.pieces, visit_if_set, &Piece::credential);
  std::ranges::for_each(target_, visit_if_set, &Piece::credential);
  for (Credentials* credentials : {&in_head_, &in_body_, &in_messages_})
    std::ranges::for_each(*credentials, visit);
  visit_if_set(signer_);
  visit_if_set(capturer_);
}

void Swap::note(const Credential* credential) {
  if (credential != nullptr && !std::ranges::contains(in_head_, credential)) in_head_.push_back(credential);
}

Refusal unavailable(const Credential& credential) {
  const std::string& failure = credential.held.failure;
  return {Reason::kCredentialUnavailable,
          fmt::format("The credential {} has no value: {}.", credential.settings.name,
                      failure.empty() ? "it has expired" : failure),
          "Postern keeps trying, so try again later. If this lasts, ask the user to look at its source."};
}

}  // namespace postern
