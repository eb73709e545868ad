#pragma once

#include <memory>

#include "base/memory.h"
#include "policy/decode/compression.h"
#include "policy/inspect/body_filter.h"

namespace postern {

// Gives `second` what `first` lets through.
std::unique_ptr<BodyFilter> chained(std::unique_ptr<BodyFilter> first, std::unique_ptr<BodyFilter> second);

// Gives `inner` a body's text in place of its bytes.
std::unique_ptr<BodyFilter> unpacking(const decode::Codings& codings, std::unique_ptr<BodyFilter> inner,
                                      MemoryAccount* memory);

// Lets bytes through as they are, once `side` has worked them off. Its refusal ends the body.
std::unique_ptr<BodyFilter> watched_by(std::unique_ptr<BodyFilter> side);

}  // namespace postern
