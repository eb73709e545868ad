#include "sandbox/home/sign_ins.h"

#include "base/json.h"
#include "sandbox/linux/plain_files.h"

namespace postern::sandbox {
namespace {

// All that a home's files say of a sign-in.
std::string sign_in_text(const yaml::Node& group, const Path& home) {
  std::string text;
  for (const yaml::Node& entry : items_under(group, "sign_in")) {
    for (const std::string& path : entry.get("path").texts()) text += text_of(home / path);
  }
  return text;
}

bool has_login(std::string_view text, std::string_view login, const std::vector<Captured>& tokens) {
  return std::ranges::any_of(tokens, [&](const Captured& token) {
    return token.login == login && std::ranges::any_of(token.placeholders, [&](const std::string& one) {
             return text.contains(one);
           });
  });
}

// Another project's agent wrote these, so only the keys of the sign-in are taken.
void take_from(const Path& other, const yaml::Node& group, const PrivateFolder& home) {
  for (const yaml::Node& entry : items_under(group, "sign_in")) {
    const SettingsFile file(entry, {});
    for (const std::string& path : entry.get("path").texts()) {
      Result<Document> theirs = parse_document(text_of(other / path), Syntax::kJson);
      const Result<Document> own = parse_document(text_of(home.path() / path), Syntax::kJson);
      if (!theirs || !own) continue;
      // A file that is all about the sign-in keeps nothing of the last.
      Document last = entry.find("but") == nullptr ? *own : Document();
      file.leave_out(last);
      file.leave_out(*theirs);
      Document merged = *own;
      merge(merged, last, *theirs);
      if (merged != *own) home.write(path, {write_document(merged, Syntax::kJson)});
    }
  }
}

}  // namespace

void take_sign_in(const yaml::Node& group, const std::vector<Captured>& tokens, HomeCopies& copies) {
  if (tokens.empty() || group.find("sign_in") == nullptr) return;
  const std::string own = sign_in_text(group, copies.home().path());
  const auto is_this_projects = [&](const Captured& token) {
    return token.account != Captured::kEveryProject && has_login(own, token.login, tokens);
  };
  if (std::ranges::any_of(tokens, is_this_projects)) return;
  std::set<std::string> seen;
  // A credential's latest sign-in comes first.
  for (const Captured& token : tokens) {
    if (token.account != Captured::kEveryProject || !seen.insert(token.credential).second) continue;
    if (!copies.is_first_time(group.key() + " " + token.login) || has_login(own, token.login, tokens))
      continue;
    for (const auto& project :
         std::filesystem::directory_iterator(copies.home().path().parent_path().parent_path())) {
      if (!has_login(sign_in_text(group, project.path() / "home"), token.login, tokens)) continue;
      take_from(project.path() / "home", group, copies.home());
      break;
    }
  }
}

void write_api_key(const yaml::Node& group, const Plan& plan, HomeCopies& copies) {
  constexpr size_t kLargest = 1 << 20;
  const yaml::Node* known = group.find("api_key");
  const auto key =
      known != nullptr ? plan.environment.find(known->get("variable").text()) : plan.environment.end();
  if (key == plan.environment.end()) return;
  const Path path = known->get("path").text();
  // Someone who uses a plan outside is not to be billed by the token inside.
  const Result<std::string> users = read_file(users_path(path), kLargest);
  if (is_there(copies.home().path() / path) ||
      (users && users->contains(known->get("unless_users_has").text())))
    return;
  if (copies.is_first_time(group.key() + " key"))
    copies.home().write(path, {replaced(known->get("text").text(), "{key}", json_escaped(key->second))});
}

}  // namespace postern::sandbox
