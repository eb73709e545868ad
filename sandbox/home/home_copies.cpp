#include "sandbox/home/home_copies.h"

#include <fmt/format.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "sandbox/linux/links.h"
#include "sandbox/linux/plain_files.h"
#include "sandbox/project/records.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHasSecrets = "masked";

// Its records read `copy PLACE GROUP SOURCE_STAMP STAMP REMARK USERS_PART` and `once WHAT`.
Path list_of_copies(const PrivateFolder& home) {
  return home.path().parent_path() / "home-copies";
}

// Changes with what has a say in masking.
std::string stamp_of_policy(const Policy& policy) {
  std::string all = stamp_of("/proc/self/exe");
  for (const std::string& placeholder : policy.keyring().placeholders()) all += placeholder;
  for (const Guarded& guarded : policy.secrets().protect) all += guarded.detector;
  for (const UserPattern& pattern : policy.settings().inspect.patterns) all += pattern.name();
  for (const yaml::Node& ignored : policy.settings().inspect.ignore) all += ignored.text();
  return to_hex(sha256(all).substr(0, 8));
}

}  // namespace

HomeCopies::HomeCopies(const Plan& plan, const Policy& policy, std::vector<Path> projects)
    : plan_(plan),
      policy_(policy),
      projects_(std::move(projects)),
      home_(plan.private_home),
      policy_stamp_(stamp_of_policy(policy)) {
  constexpr size_t kFields = 7;
  for (const Record& record : read_records(list_of_copies(home_))) {
    if (record.front() == "once") done_once_.insert(record.back());
    if (record.size() == kFields)
      copies_[record[1]] = {record[2], record[3], record[4], record[5], record[6]};
  }
  for (const auto& [path, mask] : plan.masks) {
    if (mask.kind == Mask::Kind::kEmpty || mask.kind == Mask::Kind::kContent)
      hidden_.push_back(fs::weakly_canonical(path));
  }
}

// An agent could have made a link lead to anything of the user's.
bool HomeCopies::may_show(const Path& source, const Path& real) const {
  return (source == real || !crosses_writable_link(source, plan_.writable)) && !is_within(plan_.home, real) &&
         !is_within(real, "/proc") &&
         std::ranges::none_of(hidden_, [&](const Path& hidden) { return is_within(real, hidden); });
}

void HomeCopies::copy(const std::string& group, const yaml::Node& entry, const Path& source,
                      const Path& place, const std::string& addition) {
  const Order order{group, entry, addition};
  std::error_code missing;
  const Path real = fs::canonical(source, missing);
  if (!missing && may_show(source, real))
    copy_tree(order, real, place, fs::is_symlink(source, missing) ? real : Path(), 0);
  if (!addition.empty() && !wanted_.contains(place)) copy_file(order, {}, place);
}

// A link straight under a listed folder is the user's. What it leads to may be a project or a stranger's
// plugin, so a link in there is followed only within that `tree`, or to what the sandbox sees anyway.
void HomeCopies::copy_tree(const Order& order, const Path& source, const Path& place, const Path& tree,
                           size_t depth) {
  std::error_code unreadable;
  if (!fs::is_directory(source, unreadable))
    return stamp_of(source).empty() ? void() : copy_file(order, source, place);
  if (depth == kDeepest || order.entry.find("format") != nullptr) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(source, unreadable)) {
    const Path name = entry.path().filename();
    const Path real = entry.is_symlink(unreadable) ? fs::canonical(entry.path(), unreadable) : entry.path();
    // A link to a folder above it would never end.
    if (never_copied_.has(name.string()) || real.empty() || is_within(source, real) ||
        !may_show(entry.path(), real) || wanted_.size() > kMostFiles)
      continue;
    if (tree.empty() || is_within(real, tree) || plan_.shows(real)) {
      copy_tree(order, real, place / name, tree.empty() ? real : tree, depth + 1);
    } else if (is_first_time("link " + (place / name).string())) {
      failures_.push_back(fmt::format("~/{} was left out: it is a link out of {}",
                                      printable((place / name).string()), printable(tree.string())));
    }
  }
}

void HomeCopies::copy_file(const Order& order, const Path& source, const Path& place) {
  if (!wanted_.insert(place).second) return;
  const Copy last = copies_[place];
  Copy copy{order.group, fmt::format("{} {}", stamp_of(source), policy_stamp_),
            stamp_of(home_.path() / place)};
  if (order.entry.find("format") != nullptr)
    copy.source_stamp += to_hex(sha256(order.addition + projects_.front().string()).substr(0, 8));
  if (copy.source_stamp == last.source_stamp && copy.stamp == last.stamp) return;

  std::optional<FileContent> content = source.empty() ? FileContent{.mode = 0600} : read_plainly(source);
  bytes_ += content ? content->bytes.size() : 0;
  Result<std::string> text = Error{"it cannot be read, or is larger than 16 MiB"};
  if (wanted_.size() > kMostFiles || bytes_ > kMostBytes) {
    text = Error{"there are more than 50,000 such files, or 512 MiB of them"};
  } else if (content && !content->is_link) {
    text = text_for(order, place, std::move(content->bytes), copy);
  }
  if (text && (copy.stamp.empty() || *text != text_of(home_.path() / place)))
    home_.write(place, {*text, false, (content->mode & 0100) | 0600});
  if (!text) copy = {order.group, copy.source_stamp, "", text.error().message, last.users_part};
  copy.stamp = stamp_of(home_.path() / place);
  if (copy.remark != last.remark && copy.remark == kHasSecrets) masked_.push_back(place);
  if (copy.remark != last.remark && !text)
    failures_.push_back(fmt::format("~/{} was left out: {}", printable(place.string()), copy.remark));
  has_changed_ = true;
  copies_[place] = std::move(copy);
}

Result<std::string> HomeCopies::text_for(const Order& order, const Path& place, std::string saved,
                                         Copy& copy) const {
  SecretMask mask(policy_);
  Result<std::string> text = std::string();
  if (order.entry.find("format") == nullptr) {
    // No secret would be found in UTF-16.
    if (saved.starts_with("\xff\xfe") || saved.starts_with("\xfe\xff")) saved = as_plain_utf8(saved);
    text = files_of_settings_.has(place.filename().string()) ? mask.settings(std::move(saved))
                                                             : mask.text(std::move(saved));
  } else {
    const SettingsFile file(order.entry, projects_);
    text = file.copy_of(saved, order.addition, plan_.environment, mask);
    if (text && order.entry.find("merges") != nullptr) {
      copy.users_part = *text;
      text =
          merged(place, file.syntax().value_or(Syntax::kJson), copies_.at(place).users_part, copy.users_part);
    }
  }
  if (mask.has_taken_any()) copy.remark = kHasSecrets;
  return text;
}

std::string HomeCopies::merged(const Path& place, Syntax syntax, const std::string& last,
                               const std::string& fresh) const {
  const std::string agents_text = text_of(home_.path() / place);
  const Result<Document> agents = parse_document(agents_text, syntax);
  const Result<Document> before = parse_document(last, syntax);
  const Result<Document> now = parse_document(fresh, syntax);
  if (agents_text.empty() || !agents || !before || !now) return fresh;
  Document document = *agents;
  merge(document, *before, *now);
  return document == *agents ? agents_text : write_document(document, syntax);
}

void HomeCopies::remove_others(const std::set<std::string>& groups) {
  has_changed_ |=
      0 < std::erase_if(copies_, [&](const auto& entry) {
        const auto& [place, copy] = entry;
        if (!groups.contains(copy.group) || wanted_.contains(place)) return false;
        if (!copy.users_part.empty()) {
          home_.write(place, {merged(place, place.extension() == ".toml" ? Syntax::kToml : Syntax::kJson,
                                     copy.users_part, "")});
        } else if (copy.remark.empty() || copy.remark == kHasSecrets) {
          for (Path path = home_.path() / place; path != home_.path() && remove_plainly(path);)
            path = path.parent_path();
        }
        return true;
      });
}

bool HomeCopies::is_first_time(const std::string& what) {
  const bool is_new = done_once_.insert(what).second;
  has_changed_ = has_changed_ || is_new;
  return is_new;
}

// If it is lost, all is copied and told again.
void HomeCopies::save() const {
  if (!has_changed_) return;
  std::vector<Record> records;
  records.reserve(copies_.size() + done_once_.size());
  for (const auto& [place, copy] : copies_)
    records.push_back(
        {"copy", place, copy.group, copy.source_stamp, copy.stamp, copy.remark, copy.users_part});
  for (const std::string& what : done_once_) records.push_back({"once", what});
  const Path file = list_of_copies(home_);
  require(replace_plainly(file, {as_records_file(records), false, 0600}), "cannot write " + file.string());
}

}  // namespace postern::sandbox
