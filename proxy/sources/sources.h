#pragma once

#include <memory>
#include <vector>

#include "policy/policy.h"

namespace postern {

constexpr size_t kLargestSourceFile = 1 << 20;
// The scanner takes about a second to learn this much.
constexpr size_t kMostProtected = 64 << 10;

// These block, and may run a command. An error names the source and never shows its content.

// The value, trimmed.
Result<SharedSecret> fetch(const Source& source, const CommandPlace& place);
// The value, unless the refresher has to fetch that. Then only what its source logs in with.
Result<Holding> fetch_at_hand(const CredentialSettings& credential, const CommandPlace& place);
// The same, if a header could carry the value.
Result<Holding> fetch_usable(const CredentialSettings& credential, const CommandPlace& place);
// For a credential whose file has gone bad while Postern runs.
Holding without_file();

// What is worth protecting in the sources that `inspect.protect` names. Throws SetupError.
std::vector<Guarded> fetch_protected(const Settings& settings);
// Throws SetupError.
std::optional<ParentProxy> fetch_parent(const Settings& settings);

// Takes the optional credentials that have no value out of `settings`. Throws SetupError if another is
// missing, unless it is fetched.
//
// At a reload, a file that has gone bad does not hold the rules back. Its credential alone fails, and if it
// is protected or names the parent, what it had under the policy `before` stays.
Secrets fetch_all(Settings& settings, const Policy* before = nullptr);

// What a source's file or variable holds, or its command writes.
Result<std::string> read_source(const Source& source, const CommandPlace& place);
// For each of the policy's issuers. Throws SetupError.
std::vector<std::string> fetch_jwks(const Settings& settings);

// These do not block.

// From what read_source() has given.
Result<SharedSecret> as_value(const Result<std::string>& text);
// The same for a credential whose source is a command.
Result<Holding> as_holding(const CredentialSettings& credential, const Result<std::string>& output);

}  // namespace postern
