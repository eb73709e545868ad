#include "policy/content/json_body.h"

#include "base/text.h"

namespace postern {

Result<std::string> sole_media_type(const Request& request) {
  size_t count = 0;
  for (const Field& field : request.fields()) {
    if (!reads_as(field.name, "Content-Type")) continue;
    if (++count > 1 || field.value.contains(',')) return Error{"the body has more than one type"};
    for (const std::string_view parameter : split(field.value, ';')) {
      const std::string text = lowered(replaced(trim(parameter), "\"", ""));
      if (text.starts_with("charset") && text != "charset=utf-8" && text != "charset=utf8")
        return Error{"the body is not in UTF-8"};
    }
  }
  return media_type(request.fields());
}

Result<JsonValue> read_json_body(const Request& request, std::string_view body) {
  const Result<std::string> type = sole_media_type(request);
  if (!type) return type.error();
  // `curl -d` calls everything a form. As one, this would be a single field with a name that means nothing.
  const bool is_no_form = (type->empty() || *type == kFormType || *type == "text/plain") &&
                          body.starts_with('{') && body.find_first_of("&;") == kNowhere;
  if (*type != "application/json" && !type->ends_with("+json") && !is_no_form)
    return Error{"the body's type is not application/json"};
  Result<JsonValue> value = JsonValue::parse(body);
  if (!value) return Error{"the body cannot be judged, since " + value.error().message};
  return value;
}

}  // namespace postern
