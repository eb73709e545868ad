#include "proxy/confine/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/owned.h"

namespace postern {
namespace {

constexpr size_t kLengthSize = 4;

// A message with room for SCM_RIGHTS.
struct Parcel : Pinned {
  Parcel(char* bytes, size_t size) : part{bytes, size} {}

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(Channel::kMostDescriptors * sizeof(int))> control{};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data()};
};

}  // namespace

std::pair<Fd, Fd> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) == 0, "cannot make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

ssize_t send_with(const Fd& socket, std::string_view bytes, const std::vector<int>& descriptors) {
  invariant(descriptors.size() <= Channel::kMostDescriptors, "a message has few descriptors");
  Parcel parcel(const_cast<char*>(bytes.data()), bytes.size());
  if (const size_t size = descriptors.size() * sizeof(int); size > 0) {
    parcel.header.msg_controllen = CMSG_SPACE(size);
    const cmsghdr rights{CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(parcel.control.data(), &rights, sizeof rights);
    std::memcpy(&parcel.control.at(CMSG_LEN(0)), descriptors.data(), size);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &parcel.header, MSG_NOSIGNAL));
}

bool Channel::send_frame(const wire::Writer& message) const {
  if (send_with(socket_, to_big_endian(message.bytes().size(), kLengthSize), message.descriptors()) !=
      kLengthSize)
    return false;
  for (std::string_view rest = message.bytes(); !rest.empty();) {
    const ssize_t sent = send_with(socket_, rest, {});
    if (sent <= 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> Channel::receive_frame(size_t most, std::vector<Fd>& descriptors) const {
  std::string bytes(kLengthSize, '\0');
  if (!receive_all(bytes, descriptors)) return std::nullopt;
  const uint64_t size = ByteReader(bytes).big_endian(kLengthSize);
  if (size > most) return std::nullopt;
  bytes.resize(size);
  return receive_all(bytes, descriptors) ? std::optional(std::move(bytes)) : std::nullopt;
}

bool Channel::receive_all(std::string& bytes, std::vector<Fd>& descriptors) const {
  for (size_t at = 0; at < bytes.size();) {
    Parcel parcel(&bytes[at], bytes.size() - at);
    if (takes_descriptors_) parcel.header.msg_controllen = parcel.control.size();
    const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket_.get(), &parcel.header, MSG_CMSG_CLOEXEC));
    if (size <= 0) return false;
    at += size;
    const cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
    for (size_t offset = CMSG_LEN(0); rights != nullptr && offset < rights->cmsg_len; offset += sizeof(int)) {
      int descriptor = -1;
      std::memcpy(&descriptor, &parcel.control.at(offset), sizeof descriptor);
      descriptors.emplace_back(descriptor);
    }
  }
  return true;
}

}  // namespace postern
