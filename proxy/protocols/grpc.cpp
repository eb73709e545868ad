#include "proxy/protocols/grpc.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/byte_reader.h"
#include "base/encoding.h"
#include "base/text.h"
#include "policy/inspect/findings.h"

namespace postern::http {
namespace {

constexpr auto kReadableEncodings = std::to_array<std::string_view>({"identity", "gzip", "deflate"});

// The trailers that end a call with this refusal.
Fields grpc_status(const Rejection& rejection) {
  constexpr const char* kPermissionDenied = "7";
  constexpr const char* kUnavailable = "14";
  const ReasonInfo& info = describe(rejection.refusal.reason);
  const auto is_plain = [](char c) { return is_ascii(c) && !is_control(c) && c != '%'; };
  return {{"grpc-status", info.status >= 500 ? kUnavailable : kPermissionDenied},
          {"grpc-message", percent_encode(trim(replaced(rejection.text(), "\n", " ")), is_plain)},
          {"Postern-Reason", std::string(info.code)}};
}

}  // namespace

bool is_grpc(const Fields& fields) {
  const Field* type = find_field(fields, "Content-Type");
  return type != nullptr && iequals(std::string_view(type->value).substr(0, type->value.find_first_of("+; ")),
                                    "application/grpc");
}

std::unique_ptr<BodyFilter> GrpcProtocol::frame(Peer /*sender*/, const Fields& fields,
                                                const FilterMaker& make, MemoryAccount& /*memory*/) const {
  return std::make_unique<GrpcFilter>(fields, make);
}

int GrpcProtocol::refuse(Downstream& client, const Rejection& rejection) const {
  ResponseHead head{200, "OK", grpc_status(rejection), {.length = 0}};
  head.fields.insert(head.fields.begin(), {"Content-Type", "application/grpc"});
  client.send_head(head);
  client.response_body().end({});
  return head.status;
}

bool GrpcProtocol::break_off(BodySink& response, const Rejection& rejection) const {
  response.end(grpc_status(rejection));
  return true;
}

void GrpcProtocol::narrow_offers(Fields& request_fields) const {
  for (Field& field : request_fields) {
    if (!iequals(field.name, "grpc-accept-encoding")) continue;
    std::vector<std::string_view> names = split_list(field.value);
    std::erase_if(names,
                  [](std::string_view name) { return !is_any_of_ignoring_case(name, kReadableEncodings); });
    field.value = names.empty() ? "identity" : fmt::format("{}", fmt::join(names, ","));
  }
}

GrpcFilter::GrpcFilter(const Fields& fields, FilterMaker make)
    : make_(std::move(make)), plain_(make_(Payload::kPlain)) {
  const std::vector<std::string_view> names = field_list(fields, "grpc-encoding");
  can_unpack_ = names.size() == 1 && (names.front() == "gzip" || names.front() == "deflate");
}

Verdict GrpcFilter::take(std::string_view& input) {
  if (remaining_ == 0) return take_prefix(input);
  const std::string_view bytes = input.substr(0, remaining_);
  input.remove_prefix(bytes.size());
  remaining_ -= bytes.size();
  filter(packed_ ? *packed_ : *plain_, bytes, remaining_ == 0);
  return Ok{};
}

// The prefix is inspected too. A server that is not gRPC would take it for the start of a text.
Verdict GrpcFilter::take_prefix(std::string_view& input) {
  if (prefix_.size() == kPrefixSize) prefix_.clear();
  const std::string_view bytes = input.substr(0, kPrefixSize - prefix_.size());
  input.remove_prefix(bytes.size());
  if (prefix_.append(bytes).size() < kPrefixSize) return Ok{};

  const bool is_packed = prefix_.front() == 1;
  if (!is_packed && prefix_.front() != 0) return uninspectable("body", "it is not a series of gRPC messages");
  if (is_packed && !can_unpack_) return uninspectable("body", "Postern cannot undo its grpc-encoding");
  packed_ = is_packed ? make_(Payload::kPacked) : nullptr;
  remaining_ = ByteReader(prefix_).skip(1).big_endian(4);
  filter(*plain_, prefix_, is_packed || remaining_ == 0);
  return Ok{};
}

Verdict GrpcFilter::finish() {
  if (remaining_ == 0 && prefix_.size() % kPrefixSize == 0) return Ok{};
  return uninspectable("body", "it ends inside a gRPC message");
}

}  // namespace postern::http
