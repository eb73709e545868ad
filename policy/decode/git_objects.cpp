#include "policy/decode/git_objects.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/result.h"

namespace postern::decode {
namespace {

constexpr size_t kSha256Size = 32;
// About what an entry costs beside its content.
constexpr size_t kOverhead = 256;

std::string_view type_name(GitType type) {
  return std::array{"object", "commit", "tree", "blob", "tag"}.at(static_cast<size_t>(type));
}

}  // namespace

GitObjectBuilder::GitObjectBuilder(GitType type, uint64_t offset, uint64_t size, size_t id_size)
    : object_{type, offset}, size_(size), hash_(EVP_MD_CTX_new()) {
  const std::string header = fmt::format("{} {}", type_name(type), size);
  invariant(
      hash_ &&
          EVP_DigestInit_ex(hash_.get(), id_size == kSha256Size ? EVP_sha256() : EVP_sha1(), nullptr) == 1 &&
          EVP_DigestUpdate(hash_.get(), header.c_str(), header.size() + 1) == 1,
      "OpenSSL hashes");
}

void GitObjectBuilder::add(std::string_view bytes) {
  EVP_DigestUpdate(hash_.get(), bytes.data(), bytes.size());
  added_ += bytes.size();
  if (std::max(size_, added_) <= kLargestKept) object_.content += bytes;
}

GitObject GitObjectBuilder::finish() {
  object_.id.resize(EVP_MD_CTX_get_size(hash_.get()));
  EVP_DigestFinal_ex(hash_.get(), unsigned_bytes(object_.id.data()), nullptr);
  return std::move(object_);
}

void GitObjects::add(GitObject object) {
  constexpr std::string_view kFirstWord = "tree ";
  if (object.type == GitType::kCommit && object.content.find('\n') == kFirstWord.size() + 2 * kSha256Size)
    id_size_ = kSha256Size;
  if (object.type == GitType::kTree) read_tree(object);
  if (const auto name = names_.find(object.id); name != names_.end()) name->second.is_missing_file = false;
  if (object.content.empty()) return;

  bytes_ += object.content.size() + kOverhead;
  offsets_[object.id] = object.offset;
  const auto place = recent_.insert(recent_.end(), std::make_shared<const GitObject>(std::move(object)));
  by_offset_[(*place)->offset] = place;
  for (; bytes_ > kMostBytes; recent_.pop_front()) {
    const GitObject& oldest = *recent_.front();
    bytes_ -= oldest.content.size() + kOverhead;
    by_offset_.erase(oldest.offset);
    offsets_.erase(oldest.id);
  }
}

// Each entry reads "MODE NAME\0ID". The latest commit's trees come first, so the first name stays.
void GitObjects::read_tree(const GitObject& tree) {
  constexpr size_t kLongestName = 255;
  for (std::string_view rest = tree.content; names_.size() < kMostNames;) {
    const size_t space = rest.find(' ');
    const size_t zero = rest.find('\0');
    if (space >= zero || zero == kNowhere || zero + id_size_ >= rest.size()) return;
    if (const std::string_view id = rest.substr(zero + 1, id_size_); !names_.contains(id)) {
      const std::string_view name = rest.substr(space + 1, std::min(zero - space - 1, kLongestName));
      names_.emplace(id, Name{std::string(name), tree.id, rest.starts_with("100")});
    }
    rest.remove_prefix(zero + 1 + id_size_);
  }
}

GitObjects::Base GitObjects::at(uint64_t offset) {
  const auto found = by_offset_.find(offset);
  return found != by_offset_.end() ? use(found->second) : nullptr;
}

GitObjects::Base GitObjects::with_id(const std::string& id) {
  const auto found = offsets_.find(id);
  return found != offsets_.end() ? at(found->second) : nullptr;
}

GitObjects::Base GitObjects::use(Recent::iterator place) {
  recent_.splice(recent_.end(), recent_, place);
  return *place;
}

std::string GitObjects::path_of(const std::string& id) const {
  constexpr size_t kLongest = 4096;
  std::string path;
  for (auto name = names_.find(id); name != names_.end() && path.size() < kLongest;
       name = names_.find(name->second.folder_id)) {
    path.insert(0, name->second.text + (path.empty() ? "" : "/"));
  }
  return path;
}

std::string GitObjects::describe(GitType type, const std::string& id) const {
  constexpr size_t kShownBytes = 6;
  const std::string path = type == GitType::kBlob ? path_of(id) : "";
  return !path.empty() ? path : fmt::format("{} {}", type_name(type), to_hex(id.substr(0, kShownBytes)));
}

std::string GitObjects::describe_missing() const {
  constexpr size_t kMost = 4;
  constexpr size_t kMostSearched = 1000;
  if (names_.size() > kMostSearched) return "";
  std::set<std::string> paths;
  for (const auto& [id, name] : names_) {
    if (name.is_missing_file) paths.insert(path_of(id));
    if (paths.size() > kMost) return "";
  }
  return fmt::format("{}", fmt::join(paths, " or "));
}

size_t GitObjects::memory() const {
  return bytes_ + names_.size() * kOverhead;
}

}  // namespace postern::decode
