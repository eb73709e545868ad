#pragma once

#include "proxy/confine/wire.h"

namespace postern {

// One end of a socket pair that carries messages, each after its length. It blocks, and serves one thread at
// a time.
class Channel {
 public:
  static constexpr size_t kMostDescriptors = 8;

  Channel() = default;
  // Descriptors that are sent to an end which does not take them are dropped unopened.
  Channel(Fd socket, bool takes_descriptors)
      : socket_(std::move(socket)), takes_descriptors_(takes_descriptors) {}

  const Fd& socket() const { return socket_; }

  template <class Message>
  bool send(const Message& message) const {
    wire::Writer writer;
    writer.put(message);
    return send_frame(writer);
  }

  // Nothing if the other end has gone, or has sent what is malformed or longer than `most`.
  template <class Message>
  std::optional<Message> receive(size_t most = UINT32_MAX) const {
    std::vector<Fd> descriptors;
    const std::optional<std::string> bytes = receive_frame(most, descriptors);
    return bytes ? wire::read<Message>(*bytes, std::move(descriptors)) : std::nullopt;
  }

 private:
  bool send_frame(const wire::Writer& message) const;
  std::optional<std::string> receive_frame(size_t most, std::vector<Fd>& descriptors) const;
  bool receive_all(std::string& bytes, std::vector<Fd>& descriptors) const;

  Fd socket_;
  bool takes_descriptors_ = false;
};

// Throws SetupError.
std::pair<Fd, Fd> make_socket_pair(int type);

// One sendmsg().
ssize_t send_with(const Fd& socket, std::string_view bytes, const std::vector<int>& descriptors);

}  // namespace postern
