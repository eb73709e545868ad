#pragma once

#include <boost/pfr/core.hpp>
#include <map>
#include <variant>
#include <vector>

#include "base/byte_reader.h"
#include "base/encoding.h"
#include "base/files.h"
#include "policy/credentials/holding.h"

// How a message is spelt: its members in order, numbers in eight bytes, and all else after its length.
namespace postern::wire {

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  const std::string& bytes() const { return bytes_; }
  // They stay the message's.
  const std::vector<int>& descriptors() const { return descriptors_; }

  void put(Number auto number) { bytes_ += to_big_endian(static_cast<uint64_t>(number), sizeof(uint64_t)); }
  void put(const std::string& text) { put_text(text); }
  void put(WallTime time) { put(time.time_since_epoch().count()); }
  void put(const std::shared_ptr<std::atomic<bool>>& flag) { put(flag != nullptr); }
  void put(const SharedSecret& secret) {
    put(secret != nullptr);
    if (secret) put_text(secret->reveal());
  }
  void put(const Fd& file) {
    put(static_cast<bool>(file));
    if (file) descriptors_.push_back(file.get());
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class T, class Less>
  void put(const std::map<std::string, T, Less>& entries) {
    put(entries.size());
    for (const auto& [key, value] : entries) {
      put(key);
      put(value);
    }
  }
  template <class... Kinds>
  void put(const std::variant<Kinds...>& message) {
    put(message.index());
    std::visit([this](const auto& kind) { this->put(kind); }, message);
  }
  template <class T>
    requires std::is_aggregate_v<T>
  void put(const T& message) {
    boost::pfr::for_each_field(message, [this](const auto& member) { this->put(member); });
  }

 private:
  void put_text(std::string_view text) {
    put(text.size());
    bytes_ += text;
  }

  std::string bytes_;
  std::vector<int> descriptors_;
};

// No count is believed: each item takes bytes, and reading stops where those end.
class Reader {
 public:
  Reader(std::string_view bytes, std::vector<Fd> descriptors)
      : bytes_(bytes), descriptors_(std::move(descriptors)) {}

  bool is_whole() const { return !is_wrong_ && !bytes_.is_short() && bytes_.rest().empty(); }

  template <Number T>
  void get(T& value) {
    value = static_cast<T>(number());
  }
  void get(std::string& text) { text = bytes_.take(number()); }
  void get(WallTime& time) { time = WallTime(WallTime::duration(number())); }
  void get(std::shared_ptr<std::atomic<bool>>& flag) {
    if (number() != 0) flag = std::make_shared<std::atomic<bool>>(false);
  }
  void get(SharedSecret& secret) {
    if (number() != 0) secret = std::make_shared<const Secret>(bytes_.take(number()));
  }
  void get(Fd& file) {
    if (number() != 0 && taken_ < descriptors_.size()) file = std::move(descriptors_[taken_++]);
  }
  template <class T>
  void get(std::vector<T>& items) {
    for (uint64_t left = number(); left > 0 && !bytes_.is_short(); --left) get(items.emplace_back());
  }
  template <class T, class Less>
  void get(std::map<std::string, T, Less>& entries) {
    for (uint64_t left = number(); left > 0 && !bytes_.is_short(); --left)
      get(entries[std::string(bytes_.take(number()))]);
  }
  template <class... Kinds>
  void get(std::variant<Kinds...>& message) {
    uint64_t index = number();
    is_wrong_ = is_wrong_ || index >= sizeof...(Kinds);
    ((index-- == 0 ? get(message.template emplace<Kinds>()) : void()), ...);
  }
  template <class T>
    requires std::is_aggregate_v<T>
  void get(T& message) {
    boost::pfr::for_each_field(message, [this](auto& member) { this->get(member); });
  }

 private:
  uint64_t number() { return bytes_.big_endian(sizeof(uint64_t)); }

  ByteReader bytes_;
  std::vector<Fd> descriptors_;
  size_t taken_ = 0;
  bool is_wrong_ = false;
};

template <class Message>
std::optional<Message> read(std::string_view bytes, std::vector<Fd> descriptors = {}) {
  Reader reader(bytes, std::move(descriptors));
  Message message{};
  reader.get(message);
  return reader.is_whole() ? std::optional(std::move(message)) : std::nullopt;
}

}  // namespace postern::wire
