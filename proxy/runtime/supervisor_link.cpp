#include "proxy/runtime/supervisor_link.h"

#include <unistd.h>

#include <array>
#include <cerrno>

#include "proxy/io/loop.h"

namespace postern {

// The supervisor never breaks off, so it has died, and this process is about to be killed.
Granted SupervisorLink::ask(const ProxyRequest& request) {
  const std::lock_guard lock(mutex_);
  std::optional<Granted> granted =
      link_.requests.send(request) ? link_.requests.receive<Granted>() : std::nullopt;
  if (!granted) _exit(1);
  return std::move(*granted);
}

bool SupervisorLink::post(ProxyRequest request) {
  return sender_thread_.submit([this, request = std::move(request)] { ask(request); });
}

ca::Leaf SupervisorLink::sign_leaf(const Host& host, WallTime now) {
  ca::Leaf leaf{.minted = now};
  for (const std::string& der : ask(request::SignLeaf{host.str()}).texts) {
    leaf.certificate ? leaf.chain.push_back(ca::from_der(der)) : void(leaf.certificate = ca::from_der(der));
  }
  return leaf;
}

Keys SupervisorLink::keys_from(Keys::Derived given) {
  return {std::move(given), [this](std::string_view purpose) {
            constexpr std::string_view kSeal = "seal ";
            invariant(purpose.starts_with(kSeal), "the proxy has been given every other key that it needs");
            return ask(request::DeriveSealKeys{std::string(purpose.substr(kSeal.size()))}).texts;
          }};
}

net::Task<Result<std::string>> SupervisorLink::read_source(std::string credential,
                                                           std::optional<size_t> input) {
  net::Descriptor pipe(
      ask(request::ReadSource{std::move(credential), input.has_value(), input.value_or(0)}).file);
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(pipe.get(), block.data(), block.size())) != 0;) {
    if (size < 0 && errno != EAGAIN) break;
    if (size < 0) co_await pipe.readable();
    text.append(block.data(), std::max<ssize_t>(size, 0));
  }
  if (text.starts_with('+')) co_return text.substr(1);
  co_return Error{text.empty() ? "its source cannot be read just now" : text.substr(1)};
}

AuditShelf SupervisorLink::audit_shelf() {
  return {[this] {
            const std::vector<std::string> texts = ask(request::ListAudit{}).texts;
            std::vector<AuditShelf::File> files;
            for (size_t at = 0; at + 1 < texts.size(); at += 2)
              files.push_back({texts[at], parse_audit_time(texts[at + 1])});
            return files;
          },
          [this](const std::string& name) { return ask(request::OpenAudit{name}).file; }};
}

Audit::Receipt SupervisorLink::write_audit(const std::string& lines) const {
  const std::optional<Audit::Receipt> receipt =
      link_.audit.send(lines) ? link_.audit.receive<Audit::Receipt>() : std::nullopt;
  return receipt.value_or(Audit::Receipt{false, "the supervisor has gone"});
}

}  // namespace postern
