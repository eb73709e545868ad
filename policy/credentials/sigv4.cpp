#include "policy/credentials/sigv4.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
constexpr std::string_view kPayloadHeader = "X-Amz-Content-Sha256";

// S3 signs a key's name as it is. All other services resolve the path, and encode its escapes once more.
std::string canonical_path(std::string_view path, std::string_view service) {
  const bool is_s3 = service == "s3" || service.starts_with("s3-") || service == "s3express";
  std::vector<std::string> segments;
  for (const std::string_view segment : split(path.substr(1), '/')) {
    if (is_s3) {
      segments.push_back(percent_encode(percent_decode(segment)));
    } else if (segment == "..") {
      if (!segments.empty()) segments.pop_back();
    } else if (!segment.empty() && segment != ".") {
      segments.push_back(percent_encode(segment));
    }
  }
  if (!is_s3 && path.ends_with('/')) segments.emplace_back();
  return fmt::format("/{}", fmt::join(segments, "/"));
}

std::string canonical_query(std::string_view query) {
  Fields pairs = parse_form(query);
  std::ranges::sort(pairs, {}, [](const Field& pair) {
    return std::pair(percent_encode(pair.name), percent_encode(pair.value));
  });
  return to_form(pairs);
}

// By their names in small letters. One that the agent signed may since have been dropped, as `Expect` is.
std::map<std::string, std::string> headers_to_sign(const Fields& fields,
                                                   const std::vector<std::string>& asked) {
  const std::set<std::string_view> wanted(asked.begin(), asked.end());
  std::map<std::string, std::string> headers;
  for (const Field& field : fields) {
    const std::string name = lowered(field.name);
    if (name != "host" && !name.starts_with("x-amz-") && !wanted.contains(name)) continue;
    const std::string spaced = replaced(field.value, "\t", " ");
    std::vector<std::string_view> words = split(spaced, ' ');
    std::erase(words, "");
    const auto [entry, is_new] = headers.try_emplace(name);
    entry->second += fmt::format("{}{}", is_new ? "" : ",", fmt::join(words, " "));
  }
  return headers;
}

}  // namespace

std::optional<AwsAuthorization> AwsAuthorization::parse(std::string_view value) {
  if (!value.starts_with(kAlgorithm) || !value.substr(kAlgorithm.size()).starts_with(' '))
    return std::nullopt;
  std::map<std::string_view, std::string_view> parts;
  for (const std::string_view part : split_list(value.substr(kAlgorithm.size()))) {
    const size_t equals = part.find('=');
    if (equals == kNowhere || !parts.emplace(part.substr(0, equals), part.substr(equals + 1)).second)
      return std::nullopt;
  }
  const std::vector<std::string_view> scope = split(parts["Credential"], '/');
  if (scope.size() != 5 || !is_token(scope[2]) || !is_token(scope[3])) return std::nullopt;
  const std::vector<std::string_view> headers = split(parts["SignedHeaders"], ';');
  return AwsAuthorization{
      std::string(scope[0]), std::string(scope[2]), std::string(scope[3]), {headers.begin(), headers.end()}};
}

std::optional<std::string> presigner_of(const Target& target) {
  for (const Field& parameter : parse_form(replaced(target.query(), ";", "&"))) {
    if (iequals(parameter.name, "X-Amz-Credential") || iequals(parameter.name, "AWSAccessKeyId"))
      return std::string(split(parameter.value, '/').front());
  }
  return std::nullopt;
}

Refusal unsignable(std::string_view cause) {
  return {Reason::kBadRequest, fmt::format("Postern cannot sign this request for AWS: {}.", cause),
          "Sign it with SigV4 in the Authorization header, over HTTPS, with X-Amz-Content-Sha256 as a hash "
          "or UNSIGNED-PAYLOAD."};
}

Verdict check_signable(const Request& request) {
  for (const std::string_view payload : field_list(request.fields(), kPayloadHeader)) {
    if (payload.starts_with("STREAMING-AWS4"))
      return unsignable("each chunk or event of its body has a signature of its own");
  }
  return Ok{};
}

bool signs_whole_body(const Fields& fields) {
  return find_field(fields, kPayloadHeader) == nullptr;
}

bool is_payload_hash(const Field& field) {
  constexpr size_t kHashDigits = 64;
  return iequals(field.name, kPayloadHeader) && field.value.size() == kHashDigits &&
         std::ranges::all_of(field.value, [](char c) { return hex_value(c) >= 0; });
}

void set_payload_hash(Fields& fields, std::string_view body) {
  remove_fields(fields, kPayloadHeader);
  fields.push_back({std::string(kPayloadHeader), to_hex(sha256(body))});
}

void sign_again(const Holding& key, std::string_view method, const Target& target, Fields& fields,
                std::string_view body, WallTime now) {
  const AwsAuthorization asked = *AwsAuthorization::parse(find_field(fields, "Authorization")->value);
  const std::string time = replaced(replaced(format_time(now), "-", ""), ":", "");
  for (const char* name : {"Authorization", "X-Amz-Date", "X-Amz-Security-Token"})
    remove_fields(fields, name);
  fields.push_back({"X-Amz-Date", time});
  if (key.aws_session_token)
    fields.push_back({"X-Amz-Security-Token", std::string(key.aws_session_token->reveal())});

  std::string names;
  std::string headers;
  for (const auto& [name, value] : headers_to_sign(fields, asked.signed_headers)) {
    names.append(names.empty() ? "" : ";").append(name);
    headers += fmt::format("{}:{}\n", name, value);
  }
  const Field* payload = find_field(fields, kPayloadHeader);
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", method, canonical_path(target.path(), asked.service),
                  canonical_query(target.query()), headers, names,
                  payload != nullptr ? payload->value : to_hex(sha256(body)));

  const std::string scope =
      fmt::format("{}/{}/{}/aws4_request", time.substr(0, 8), asked.region, asked.service);
  std::string secret = std::string("AWS4").append(key.value->reveal());
  for (const std::string_view part : split(scope, '/')) secret = Hmac(secret).of({part});
  const std::string signature =
      Hmac(secret).of({kAlgorithm, "\n", time, "\n", scope, "\n", to_hex(sha256(canonical))});
  fields.push_back(
      {"Authorization", fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm,
                                    key.aws_key_id->reveal(), scope, names, to_hex(signature))});
}

}  // namespace postern
