#include "proxy/http/message.h"

#include <fmt/core.h>

#include <array>
#include <set>

#include "base/text.h"

namespace postern::http {

bool is_idempotent(std::string_view method) {
  constexpr auto kMethods =
      std::to_array<std::string_view>({"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"});
  return std::ranges::contains(kMethods, method);
}

void remove_hop_fields(Fields& fields) {
  constexpr auto kAlways = std::to_array<std::string_view>({"Connection", "Proxy-Connection", "Keep-Alive",
                                                            "Transfer-Encoding", "Upgrade", "HTTP2-Settings",
                                                            "Proxy-Authorization", "Proxy-Authenticate"});
  std::set<std::string> named;
  for (const std::string_view name : field_list(fields, "Connection")) {
    // Naming these must not change where a message goes or how it is read.
    constexpr auto kVital = std::to_array<std::string_view>({"Host", "Content-Length", "Content-Encoding"});
    if (!is_any_of_ignoring_case(name, kVital) && !is_any_of_ignoring_case(name, kAlways))
      named.insert(lowered(name));
  }
  std::erase_if(fields, [&](const Field& field) {
    return reads_as_any(field.name, kAlways) || (!named.empty() && named.contains(lowered(field.name)));
  });
}

void clean_trailers(Fields& trailers) {
  remove_hop_fields(trailers);
  std::erase_if(trailers, [](const Field& field) { return reads_as(field.name, "Content-Length"); });
}

bool take_expectation(Fields& fields) {
  const Field* expect = find_field(fields, "Expect");
  if (expect == nullptr || !iequals(expect->value, "100-continue")) return false;
  remove_fields(fields, "Expect");
  return true;
}

Refusal head_too_large(size_t limit) {
  return {Reason::kTooLarge, fmt::format("The request's head is larger than {} bytes.", limit),
          "Send fewer or shorter headers, or have limits.head_size raised in the policy."};
}

Refusal bad_request(std::string_view cause) {
  return {Reason::kBadRequest, fmt::format("The request is malformed or ambiguous: {}.", cause),
          "Send a request that every server reads in the same way."};
}

Refusal bad_response(std::string_view cause) {
  return {Reason::kUpstreamError, fmt::format("The origin's response is unusable: {}.", cause),
          "Try again later."};
}

Refusal client_closed() {
  return {Reason::kClientClosed};
}

void respond(Downstream& client, int status, Fields fields, std::string_view body) {
  client.send_head({status,
                    std::string(status_phrase(status)),
                    std::move(fields),
                    {.follows = true, .length = body.size()}});
  client.response_body().write(body);
  client.response_body().end({});
}

}  // namespace postern::http
