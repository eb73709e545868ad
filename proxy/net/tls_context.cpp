#include "proxy/net/tls_context.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <span>

#include "base/crypto.h"

namespace postern::net {
namespace {

// RFC 7301 §3.1: names, each after its length.
constexpr std::string_view kProtocols = "\x02h2\x08http/1.1";
constexpr std::string_view kHttp1Only = kProtocols.substr(3);

// Ciphers and groups are left to the system's OpenSSL settings.
SslContext make_context(const SSL_METHOD* method) {
  SslContext context(SSL_CTX_new(method));
  if (!context) throw SetupError("cannot set up TLS: " + take_openssl_error());
  if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  }
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

Ssl make_ssl(const SslContext& context) {
  Ssl ssl(SSL_new(context.get()));
  invariant(ssl != nullptr, "OpenSSL has memory");
  return ssl;
}

Host get_requested_host(const SSL* ssl) {
  const char* server_name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  const Result<Host> host = Host::parse(server_name != nullptr ? server_name : "");
  return host ? *host : *static_cast<const Host*>(SSL_get_app_data(ssl));
}

int choose_leaf(SSL* ssl, void* argument) {
  constexpr int kSuspendHandshake = -1;
  auto& leaves = *static_cast<ca::Leaves*>(argument);
  const std::shared_ptr<const ca::Leaf> leaf = leaves.find_cached(get_requested_host(ssl));
  if (!leaf) return kSuspendHandshake;
  const auto add_issuer = [&](const std::shared_ptr<X509>& issuer) {
    return SSL_add1_chain_cert(ssl, issuer.get()) == 1;
  };
  return SSL_use_cert_and_key(ssl, leaf->certificate.get(), leaves.key(), nullptr, 1) == 1 &&
                 std::ranges::all_of(leaf->chain, add_issuer)
             ? 1
             : 0;
}

int choose_protocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* size,
                    const unsigned char* offered, unsigned offered_size, void* own) {
  const std::string_view protocols = *static_cast<const std::string_view*>(own);
  unsigned char* common = nullptr;
  if (SSL_select_next_proto(&common, size, unsigned_bytes(protocols.data()),
                            static_cast<unsigned>(protocols.size()), offered,
                            offered_size) != OPENSSL_NPN_NEGOTIATED) {
    return SSL_TLSEXT_ERR_NOACK;
  }
  *chosen = common;
  return SSL_TLSEXT_ERR_OK;
}

// Borrows both.
SslContext make_server_context(ca::Leaves& leaves, const std::string_view& protocols) {
  SslContext context = make_context(TLS_server_method());
  // Tickets cost more to make than resuming saves at this distance.
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_cert_cb(context.get(), choose_leaf, &leaves);
  SSL_CTX_set_alpn_select_cb(context.get(), choose_protocol, const_cast<std::string_view*>(&protocols));
  return context;
}

}  // namespace

ServerTls::ServerTls(ca::Leaves& leaves)
    : leaves_(leaves),
      any_(make_server_context(leaves, kProtocols)),
      http1_only_(make_server_context(leaves, kHttp1Only)) {}

Task<Status> ServerTls::handshake(Stream& stream, Host default_host, bool offers_http2) const {
  Ssl ssl = make_ssl(offers_http2 ? any_ : http1_only_);
  SSL_set_app_data(ssl.get(), &default_host);
  SSL_set_accept_state(ssl.get());
  const auto issue_leaf = [this, connection = ssl.get()] -> Task<Status> {
    const auto leaf = co_await issuer_thread_.run(
        [this, host = get_requested_host(connection)] { return leaves_.for_host(host); });
    if (!leaf) co_return Error{"too many handshakes are waiting for a certificate"};
    if (!*leaf) co_return Error{"no certificate can be issued for the host"};
    co_return Ok{};
  };
  co_return co_await stream.start_tls(std::move(ssl), issue_leaf);
}

void ListenerTls::load(std::string_view pem) {
  SslContext context = make_context(TLS_server_method());
  SSL_CTX_set_num_tickets(context.get(), 0);
  const std::vector<ca::Certificate> chain = ca::parse_certificates(pem, "the chain");
  if (SSL_CTX_use_cert_and_key(context.get(), chain.front().get(), ca::parse_key(pem, "the chain").get(),
                               nullptr, 1) != 1)
    throw SetupError("a listener's certificate cannot be used: " + take_openssl_error());
  for (const ca::Certificate& issuer : std::span(chain).subspan(1))
    SSL_CTX_add1_chain_cert(context.get(), issuer.get());
  const std::lock_guard lock(mutex_);
  context_ = std::move(context);
}

Ssl ListenerTls::accept() const {
  const std::lock_guard lock(mutex_);
  Ssl ssl = make_ssl(context_);
  SSL_set_accept_state(ssl.get());
  return ssl;
}

ClientTls::ClientTls(const std::vector<Path>& ca_files) : context_(make_context(TLS_client_method())) {
  SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
  // Servers do so to ask for a client's certificate. Theirs is verified again.
  SSL_CTX_clear_options(context_.get(), SSL_OP_NO_RENEGOTIATION);

  X509_STORE* store = SSL_CTX_get_cert_store(context_.get());
  // Companies hand out their intermediate as often as their root.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (const Path& file : ca_files) {
    for (const ca::Certificate& certificate : ca::read_certificates(file))
      X509_STORE_add_cert(store, certificate.get());
  }
}

Task<Ssl> ClientTls::connect(const Host& host, bool offers_http2) const {
  constexpr auto kPollInterval = std::chrono::milliseconds(1);
  std::call_once(once_, [this] {
    system_roots_ =
        std::async(std::launch::async, [this] { SSL_CTX_set_default_verify_paths(context_.get()); });
  });
  const std::shared_future<void> loaded = system_roots_;
  while (loaded.wait_for(Clock::duration::zero()) != std::future_status::ready)
    co_await sleep_for(kPollInterval);

  Ssl ssl = make_ssl(context_);
  SSL_set_connect_state(ssl.get());
  const std::string_view offered = offers_http2 ? kProtocols : kHttp1Only;
  SSL_set_alpn_protos(ssl.get(), unsigned_bytes(offered.data()), static_cast<unsigned>(offered.size()));
  SSL_set_hostflags(ssl.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  std::string name = host.str();
  // SSL_set1_host tells an address from a name. RFC 6066 §3 keeps addresses out of SNI.
  invariant(SSL_set1_host(ssl.get(), name.c_str()) == 1 &&
                (host.address() || SSL_set_tlsext_host_name(ssl.get(), name.data()) == 1),
            "OpenSSL takes a host's name");
  co_return ssl;
}

}  // namespace postern::net
