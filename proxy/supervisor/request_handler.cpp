#include "proxy/supervisor/request_handler.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proxy/sources/command.h"
#include "proxy/sources/sources.h"

namespace postern {
namespace {

net::Task<bool> write_to_reader(net::Descriptor& pipe, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = write(pipe.get(), bytes.data(), bytes.size());
    if (size < 0 && errno != EAGAIN) co_return false;
    if (size < 0) co_await pipe.writable();
    bytes.remove_prefix(std::max<ssize_t>(size, 0));
  }
  co_return true;
}

// As Host spells a name or an address. Anything else could mean more in a certificate.
Result<Host> plain_host(std::string_view text) {
  if (!std::ranges::all_of(text, [](char c) { return is_alnum(c) || contains(".:-_", c); })) return Error{};
  return Host::parse(text);
}

}  // namespace

void RequestHandler::use(std::shared_ptr<const Policy> policy) {
  const std::lock_guard lock(mutex_);
  policy_ = std::move(policy);
}

void RequestHandler::use(const ca::Root& root) {
  const std::lock_guard lock(mutex_);
  root_ = root;
}

std::shared_ptr<const Policy> RequestHandler::policy() {
  const std::lock_guard lock(mutex_);
  return policy_;
}

void RequestHandler::show_notice(const std::string& text) {
  if (!extras_.desk) return;
  commands_.start(extras_.desk->show_notification("Postern", text));
  commands_.start(extras_.desk->show_in_tmux(text));
}

Granted RequestHandler::answer(const ProxyRequest& request) {
  return std::visit([this](const auto& kind) { return grant(kind); }, request);
}

// Any host will do, since a client has to be able to read why it is refused. The key is not the proxy's
// choice, and the certificate can sign no other.
Granted RequestHandler::grant(const request::SignLeaf& request) {
  const Result<Host> host = plain_host(request.host);
  if (!host) return {};
  const std::lock_guard lock(mutex_);
  Granted granted{{ca::to_der(root_->issue(*host, leaves_key_.get(), wall_now()).get())}};
  for (const std::shared_ptr<X509>& issuer : root_->intermediates())
    granted.texts.push_back(ca::to_der(issuer.get()));
  return granted;
}

Granted RequestHandler::grant(const request::DeriveSealKeys& request) {
  return {policy()->keys().all("seal " + request.label)};
}

Granted RequestHandler::grant(const request::ReadSource& request) {
  const std::shared_ptr<const Policy> latest = policy();
  const Settings& settings = latest->settings();
  const auto credential =
      std::ranges::find(settings.credentials, request.credential, &CredentialSettings::name);
  if (credential == settings.credentials.end() || readings_ >= kMostReadings) return {};
  const std::vector<const Source*> inputs = credential->from.inputs();
  if (request.is_input ? request.input >= inputs.size() : credential->from.command.empty()) return {};
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return {};
  ++readings_;
  commands_.start(send_source(request.is_input ? *inputs[request.input] : credential->from,
                              settings.command_place, Fd(ends[1])));
  return {.file = Fd(ends[0])};
}

net::Task<> RequestHandler::send_source(Source source, CommandPlace place, Fd writer) {
  Result<std::string> text = Error{};
  if (source.command.empty()) text = read_source(source, place);
  if (!source.command.empty()) text = co_await run_command(source, place);
  const std::string message = text ? '+' + *text : '-' + text.error().message;
  net::Descriptor pipe(std::move(writer));
  co_await net::within(source.timeout, write_to_reader(pipe, message));
  --readings_;
}

Granted RequestHandler::grant(const request::ShowQuestion& request) {
  constexpr size_t kLongest = 300;
  if (!extras_.desk) return {};
  commands_.start(extras_.desk->show_notification(
      "The agent is waiting for you",
      printable(request.text).substr(0, kLongest) + "\nAnswer with: postern approvals watch"));
  commands_.start(extras_.desk->show_popup());
  return {};
}

Granted RequestHandler::grant(const request::OpenSocket& request) const {
  return {.file = extras_.socket_inside ? extras_.socket_inside(request.is_ipv6 ? AF_INET6 : AF_INET) : Fd()};
}

Granted RequestHandler::grant(const request::ListAudit& /*request*/) const {
  Granted granted;
  for (const AuditShelf::File& file :
       extras_.audit != nullptr ? extras_.audit->list() : std::vector<AuditShelf::File>())
    granted.texts.insert(granted.texts.end(), {file.name, format_time(file.modified)});
  return granted;
}

Granted RequestHandler::grant(const request::OpenAudit& request) const {
  return {.file = extras_.audit != nullptr ? extras_.audit->open(request.name) : Fd()};
}

}  // namespace postern
