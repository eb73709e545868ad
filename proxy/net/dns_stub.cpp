#include "proxy/net/dns_stub.h"

#include <array>

#include "proxy/net/socket.h"

namespace postern::net {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kFirstAddress = 198U << 24 | 18U << 16 | 1;
constexpr uint32_t kLoopback = 127U << 24 | 1;

// RFC 1035 §4.1.1: ID, flags, and the counts of questions, answers, authorities and additions.
constexpr size_t kHeaderSize = 12;
enum class Code : char { kNoError = 0, kFormatError = 1, kNameError = 3 };

struct Question {
  std::string name;
  bool wants_ipv4;
  std::string_view bytes;
};

// RFC 1035 §4.1.2: QNAME, QTYPE, QCLASS. The first name of a message has nothing to point back to.
std::optional<Question> read_question(std::string_view section) {
  constexpr size_t kLongestLabel = 63;
  constexpr size_t kLongestName = 254;  // §2.3.4, less the root's zero
  std::string name;
  std::string_view rest = section;
  while (!rest.empty() && rest.front() != 0) {
    const size_t length = static_cast<unsigned char>(rest.front());
    if (length > kLongestLabel || length >= rest.size()) return std::nullopt;
    name.append(rest.substr(1, length)).append(".");
    rest.remove_prefix(1 + length);
  }
  constexpr std::string_view kEndTypeAClassIn = "\0\0\1\0\1"sv;
  if (name.size() > kLongestName || rest.size() < kEndTypeAClassIn.size()) return std::nullopt;
  return Question{name, rest.starts_with(kEndTypeAClassIn),
                  section.substr(0, section.size() - rest.size() + kEndTypeAClassIn.size())};
}

std::string reply(std::string_view query, Code code, std::string_view question,
                  const std::optional<IpAddress>& address) {
  std::string out(query.substr(0, 2));
  out += static_cast<char>(0x80 | (query[2] & 0x01));       // a response, with "recursion desired" copied
  out += static_cast<char>(0x80 | static_cast<int>(code));  // recursion available
  out += {0, static_cast<char>(question.empty() ? 0 : 1), 0, static_cast<char>(address ? 1 : 0), 0, 0, 0, 0};
  out += question;
  if (address) {
    // RFC 1035 §4.1.3: a pointer to the question's name, type A, class IN, 60 s, four bytes.
    out += "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4"sv;
    out.append(address->bytes().end() - 4, address->bytes().end());
  }
  return out;
}

}  // namespace

std::string DnsStub::answer(std::string_view query) {
  if (query.size() < kHeaderSize || (query[2] & 0x80) != 0) return "";
  const bool is_one_plain_query = (query[2] & 0x78) == 0 && query.substr(4, 2) == "\0\1"sv;
  const std::optional<Question> question = read_question(query.substr(kHeaderSize));
  if (!is_one_plain_query || !question) return reply(query, Code::kFormatError, "", std::nullopt);

  const Result<Host> host = Host::parse(question->name);
  if (!host || host->address()) return reply(query, Code::kNameError, question->bytes, std::nullopt);
  if (!question->wants_ipv4) return reply(query, Code::kNoError, question->bytes, std::nullopt);
  const bool is_local = host->is_localhost() || host->str().ends_with(".localhost");
  return reply(query, Code::kNoError, question->bytes,
               is_local ? IpAddress::v4(kLoopback) : address_of(*host));
}

Task<> DnsStub::serve(Descriptor socket) {
  std::array<char, 1500> datagram{};
  while (true) {
    co_await socket.readable();
    SocketAddress peer;
    const ssize_t size = recvfrom(socket.get(), datagram.data(), datagram.size(), 0, peer.get(), &peer.size);
    if (size <= 0) continue;
    const std::string out = answer(std::string_view(datagram.data(), size));
    if (!out.empty()) sendto(socket.get(), out.data(), out.size(), 0, peer.get(), peer.size);
  }
}

IpAddress DnsStub::address_of(const Host& host) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = slots_.emplace(host.str(), next_slot_);
  if (is_new) {
    if (next_slot_ == names_.size()) {
      names_.push_back(host);
    } else {
      slots_.erase(std::exchange(names_[next_slot_], host).str());
    }
    next_slot_ = (next_slot_ + 1) % kMostNames;
  }
  return IpAddress::v4(kFirstAddress + static_cast<uint32_t>(entry->second));
}

Host DnsStub::host_at(const IpAddress& address) const {
  const std::lock_guard lock(mutex_);
  const uint32_t slot = address.word() - kFirstAddress;
  return address.is_v4() && slot < names_.size() ? names_[slot] : Host(address);
}

}  // namespace postern::net
