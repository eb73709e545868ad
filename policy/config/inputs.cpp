#include "policy/config/inputs.h"

namespace postern {

Result<std::string> PolicyInputs::read(Kind kind, const std::string& name) {
  const auto [note, is_new] = notes_.try_emplace(static_cast<char>(kind) + name, "-it has not been read");
  if (is_new && reader_) {
    const Result<std::string> text = reader_(kind, name);
    note->second = text ? '+' + *text : '-' + text.error().message;
  }
  if (note->second.starts_with('+')) return note->second.substr(1);
  return Error{note->second.substr(1)};
}

std::map<std::string, std::string_view> PolicyInputs::all(Kind kind) const {
  std::map<std::string, std::string_view> texts;
  for (const auto& [key, note] : notes_) {
    if (key.starts_with(static_cast<char>(kind)) && note.starts_with('+'))
      texts.emplace(key.substr(1), std::string_view(note).substr(1));
  }
  return texts;
}

}  // namespace postern
