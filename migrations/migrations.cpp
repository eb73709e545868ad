#include "migrations/migrations.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/json_value.h"
#include "base/text.h"
#include "policy/rules/agent.h"

namespace postern::migrations {

Path decode_set_aside_path(const Path& entry) {
  std::string name = entry.filename();
  // Release 0.1.0 named a run TIME-PID. Later names are hexadecimal.
  if (!entry.parent_path().filename().string().contains('-')) return name;
  const size_t suffix = name.rfind(" (");
  if (suffix != std::string::npos && name.ends_with(')') &&
      parse_decimal(name.substr(suffix + 2, name.size() - suffix - 3)))
    name.erase(suffix);
  return replaced(name, "|", "/");
}

Path get_git_config_copy_path(const Path& sandbox_home, const Path& config_file,
                              std::string_view config_text) {
  const std::string digest = sha256((config_file.string() + '\0').append(config_text));
  return sandbox_home / ".config/git/repositories" / to_hex(digest.substr(0, 8));
}

std::string upgrade_grant(std::string json) {
  const Result<JsonValue> grant = JsonValue::parse(json);
  if (!grant || (*grant)["profile"].is_string()) return json;
  JsonObject upgraded;
  for (const JsonValue& member : grant->children()) upgraded.add_raw(member.key(), member.str());
  return upgraded.add("profile", profile_in((*grant)["holder"].text())).str();
}

bool is_marks_epoch_key(std::string_view key) {
  return key == "epoch";
}

}  // namespace postern::migrations
