#include "policy/decode/zip.h"

#include "base/byte_reader.h"
#include "base/text.h"
#include "policy/decode/compression.h"
#include "policy/decode/stored.h"

namespace postern::decode {
namespace {

// §4.4.5
enum Method : uint8_t {
  kStored = 0,
  kDeflated = 8,
  kDeflate64 = 9,
  kBzip2 = 12,
  kLzma = 14,
  kZstd = 93,
  kXz = 95,
  kPpmd = 98,
  kAes = 99
};

// §4.5.3: the original size, then the stored one.
uint64_t zip64_size(std::string_view extra) {
  for (ByteReader reader(extra); !reader.rest().empty();) {
    const uint64_t id = reader.little_endian(2);
    const uint64_t size = reader.little_endian(2);
    if (id == 1) return reader.little_endian(8);
    reader.skip(size);
  }
  return 0;
}

class ZipMember final : public Decoder {
 public:
  Traits traits() const override { return {"zip", true, inner_ && inner_->traits().is_blockwise, true}; }
  std::string part_name() const override { return name_; }
  std::string_view obstacle() const override { return inner_ ? inner_->obstacle() : obstacle_; }
  size_t memory() const override { return inner_ ? inner_->memory() : 0; }

  State step(std::string_view& input, bool last, Buffer& output) override {
    if (name_.empty()) return read_header(input, last);
    return inner_ ? inner_->step(input, last, output) : copy_stored(input, last, output, remaining_);
  }

 private:
  State read_header(std::string_view& input, bool last) {
    constexpr uint64_t kLatestVersion = 63;
    ByteReader header(input);
    const uint64_t version = header.skip(4).little_endian(1);
    const uint64_t flags = header.skip(1).little_endian(2);
    const uint64_t method = header.little_endian(2);
    const uint64_t stored_size = header.skip(8).little_endian(4);
    const size_t name_size = header.skip(4).little_endian(2);
    const size_t extra_size = header.little_endian(2);
    if (header.is_short()) return starved(last);
    if (version > kLatestVersion || name_size == 0) return State::kBroken;
    const std::string_view name = header.rest().substr(0, name_size);
    if (std::ranges::any_of(name, [](char c) { return c == '\0'; }) ||
        std::ranges::count_if(name, is_control) > 1)
      return State::kBroken;
    const std::string_view extra = header.skip(name_size).take(extra_size);
    if (header.is_short()) return starved(last);

    name_ = name;
    // If a stored member's size follows it, it is zero here, and the content is read as the archive's own.
    remaining_ = stored_size == UINT32_MAX ? zip64_size(extra) : stored_size;
    const State state = choose_method(method, (flags & 1) != 0);
    if (state != State::kBroken) input = header.rest();
    return state;
  }

  State choose_method(uint64_t method, bool is_encrypted) {
    std::optional<Coding> coding;
    switch (method) {
      case kStored: break;
      case kDeflated: coding = Coding::kRawDeflate; break;
      case kBzip2: coding = Coding::kBzip2; break;
      case kZstd: coding = Coding::kZstd; break;
      case kXz: coding = Coding::kXz; break;
      case kDeflate64:
      case kLzma:
      case kPpmd:
      case kAes: obstacle_ = "it is packed by a method that Postern does not know"; break;
      default: return State::kBroken;
    }
    if (is_encrypted) obstacle_ = "it is encrypted";
    if (!obstacle_.empty()) return State::kOpaque;
    if (coding) inner_ = make_decompressor(*coding);
    return State::kWorking;
  }

  std::string name_;
  uint64_t remaining_ = 0;
  std::unique_ptr<Decoder> inner_;
  std::string_view obstacle_;
};

}  // namespace

std::unique_ptr<Decoder> make_zip_member() {
  return std::make_unique<ZipMember>();
}

}  // namespace postern::decode
