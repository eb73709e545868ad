#include "proxy/sources/sources.h"

#include <fmt/core.h>

#include "policy/config/dotenv.h"
#include "policy/credentials/jwt.h"
#include "policy/inspect/binary_secrets.h"
#include "policy/inspect/dotenv_secrets.h"
#include "proxy/io/handoff.h"
#include "proxy/sources/command.h"
#include "proxy/sources/issuers.h"

namespace postern {
namespace {

// The last assignment counts, as in a shell.
Result<std::string> pick_from_dotenv(std::string_view text, const Source& source) {
  Result<std::string> value = Error{fmt::format("{} does not set {}", source.path.string(), source.variable)};
  for (const DotenvEntry& entry : parse_dotenv(text)) {
    if (entry.name != source.variable) continue;
    value = entry.value;
    if (!entry.doubt.empty()) {
      value = Error{fmt::format("{}:{}: {}", source.path.string(),
                                1 + std::ranges::count(text.substr(0, entry.begin), '\n'), entry.doubt)};
    }
  }
  return value;
}

void add_protected(std::vector<Guarded>& guarded, std::string_view name,
                   const std::vector<std::string>& values) {
  for (const std::string& value : values)
    guarded.push_back({"protected:" + printable(name), std::make_shared<const Secret>(value)});
}

Status read_protected(const Source& source, const CommandPlace& place, std::vector<Guarded>& guarded) {
  constexpr size_t kShortest = 6;
  Source whole = source;
  if (source.kind == Source::Kind::kDotenv) whole.kind = Source::Kind::kFile;
  const Result<std::string> text = read_source(whole, place);
  if (!text) return text.error();
  if (source.kind == Source::Kind::kDotenv) {
    for (const DotenvSecret& secret : secrets_in_dotenv(*text))
      add_protected(guarded, secret.name, secret.readings);
    return Ok{};
  }
  if (trim(*text).size() < kShortest)
    return Error{"its value has fewer than 6 characters, so ordinary text would be taken for it"};
  add_protected(
      guarded,
      source.kind == Source::Kind::kEnv
          ? source.variable
          : Path(source.command.empty() ? source.path.string() : source.command.front()).filename().string(),
      is_binary(*text) ? secrets_in_binary(*text) : secrets_in_value(trim(*text)));
  return Ok{};
}

SharedSecret fetch_webhook(const Settings& settings) {
  const std::optional<Source>& webhook = settings.approvals.webhook;
  if (!webhook) return nullptr;
  const Result<SharedSecret> text = fetch(*webhook, settings.command_place);
  const Result<Url> url = text ? Url::parse((*text)->reveal()) : text.error();
  if (!url) throw SetupError(fmt::format("{}: webhook: {}", webhook->place, url.error().message));
  return *text;
}

// Whether the parent, the webhook and all that is protected come from the same files and variables.
bool has_same_shared_sources(const Settings& a, const Settings& b) {
  const auto is_same = [](const Source& one, const Source& other) {
    return one.kind == other.kind && one.path == other.path && one.variable == other.variable &&
           one.written == other.written && one.command.empty();
  };
  const auto are_same = [&](const std::optional<Source>& one, const std::optional<Source>& other) {
    return one && other ? is_same(*one, *other) : !one && !other;
  };
  return are_same(a.upstream.proxy, b.upstream.proxy) && are_same(a.approvals.webhook, b.approvals.webhook) &&
         std::ranges::equal(a.inspect.protect, b.inspect.protect, is_same, &ProtectedSource::source,
                            &ProtectedSource::source);
}

}  // namespace

Result<std::string> read_source(const Source& source, const CommandPlace& place) {
  if (source.kind == Source::Kind::kCommand) return net::block_on([&] { return run_command(source, place); });
  if (source.kind == Source::Kind::kWritten) return source.written;
  if (source.kind == Source::Kind::kEnv) {
    if (const auto value = environment_variable(source.variable)) return *value;
    return Error{fmt::format("the variable {} is not set; export it, or name another source under `from`",
                             source.variable)};
  }
  const Result<std::string> saved = read_file(source.path, kLargestSourceFile);
  if (!saved) return saved.error();
  const std::string text = as_plain_utf8(*saved);
  if (source.kind == Source::Kind::kFile && is_binary(text)) return *saved;
  return source.kind == Source::Kind::kDotenv ? pick_from_dotenv(text, source) : text;
}

Result<SharedSecret> as_value(const Result<std::string>& text) {
  constexpr size_t kLongest = 8 << 10;
  if (!text) return text.error();
  const std::string_view value = trim(*text);
  if (value.empty()) return Error{"its value is empty"};
  if (value.size() > kLongest)
    return Error{"its value is longer than 8 KiB, more than servers take in a header"};
  return std::make_shared<const Secret>(value);
}

Result<SharedSecret> fetch(const Source& source, const CommandPlace& place) {
  return as_value(read_source(source, place));
}

Result<Holding> fetch_at_hand(const CredentialSettings& credential, const CommandPlace& place) {
  const Source& source = credential.from;
  Holding held;
  for (const Source* input : source.inputs()) {
    // A command waits until the token is needed.
    const Result<SharedSecret> secret = input->is_fetched() ? Error{} : fetch(*input, place);
    if (secret) held.inputs.push_back(*secret);
    if (!secret && credential.is_optional && !input->is_fetched()) return secret.error();
  }
  if (source.is_fetched() || source.kind == Source::Kind::kNone) return held;
  if (credential.signs()) return aws_key_from_environment();
  const Result<SharedSecret> value = fetch(source, place);
  if (!value) return value.error();
  return Holding{*value};
}

Result<Holding> fetch_usable(const CredentialSettings& credential, const CommandPlace& place) {
  Result<Holding> held = fetch_at_hand(credential, place);
  const Status usable =
      held && held->value ? check_value(held->value->reveal(), credential.placeholder) : Ok{};
  return usable ? held : usable.error();
}

Holding without_file() {
  return {.failure = "its file is missing, or holds nothing usable"};
}

Result<Holding> as_holding(const CredentialSettings& credential, const Result<std::string>& output) {
  const Result<SharedSecret> value = as_value(output);
  if (!value) return value.error();
  Result<Holding> held = credential.signs() ? aws_key_from_json(*output) : Holding{*value};
  if (!held) return held;
  if (const Status usable = check_value(held->value->reveal(), credential.placeholder); !usable)
    return usable.error();
  held->until = std::min(held->until, wall_now() + credential.from.ttl);
  return held;
}

std::vector<std::string> fetch_jwks(const Settings& settings) {
  std::vector<std::string> all;
  for (const IssuerSettings& issuer : settings.issuers) {
    const Result<std::string> text =
        issuer.jwks ? read_source(*issuer.jwks, settings.command_place) : std::string();
    const bool has_keys = issuer.jwks && issuer.jwks->kind != Source::Kind::kWritten;
    const Result<KeySet> keys = text ? KeySet::parse(*text) : text.error();
    if (has_keys && !keys)
      throw SetupError(fmt::format("{}: jwks: {}", issuer.jwks->place, keys.error().message));
    all.emplace_back(trim(*text));
  }
  return all;
}

std::vector<Guarded> fetch_protected(const Settings& settings) {
  std::vector<Guarded> guarded;
  for (const auto& [source, place] : settings.inspect.protect) {
    if (const Status read = read_protected(source, settings.command_place, guarded); !read)
      throw SetupError(fmt::format("{}: protect: {}", place, read.error().message));
    size_t size = 0;
    for (const Guarded& entry : guarded) size += entry.value->reveal().size();
    if (size > kMostProtected)
      throw SetupError(fmt::format("{}: protect: these sources hold more than {} KiB of secrets", place,
                                   kMostProtected >> 10));
  }
  return guarded;
}

std::optional<ParentProxy> fetch_parent(const Settings& settings) {
  if (!settings.upstream.proxy) return std::nullopt;
  const Result<SharedSecret> url = fetch(*settings.upstream.proxy, settings.command_place);
  const Result<ParentProxy> parent = url ? ParentProxy::from_url(**url) : url.error();
  if (!parent)
    throw SetupError(fmt::format("{}: proxy: {}", settings.upstream.proxy_place, parent.error().message));
  return *parent;
}

Secrets fetch_all(Settings& settings, const Policy* before) {
  Secrets secrets;
  const auto fetch_shared = [&] {
    secrets.parent = fetch_parent(settings);
    secrets.protect = fetch_protected(settings);
    secrets.webhook = fetch_webhook(settings);
  };
  if (before != nullptr && has_same_shared_sources(settings, before->settings())) {
    secrets = {.parent = before->parent(),
               .webhook = before->secrets().webhook,
               .protect = before->secrets().protect};
    // FileWatch tries the others again, and the next reload the webhook.
    static_cast<void>(try_setup(fetch_shared));
  } else {
    fetch_shared();
  }
  secrets.jwks = fetch_jwks(settings);
  for (CredentialSettings& credential : std::exchange(settings.credentials, {})) {
    const bool may_fail = before != nullptr && !credential.from.path.empty();
    Result<Holding> held = (may_fail ? fetch_usable : fetch_at_hand)(credential, settings.command_place);
    if (!held && credential.is_optional) continue;
    if (may_fail && !held) held = without_file();
    if (!held)
      throw SetupError(fmt::format("{}: {}: {}", credential.place, credential.name, held.error().message));
    secrets.credentials.push_back(std::move(*held));
    settings.credentials.push_back(std::move(credential));
  }
  return secrets;
}

}  // namespace postern
