#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/audit_names.h"
#include "cli/commands.h"
#include "proxy/report/audit_paths.h"
#include "proxy/report/verifier.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

struct VerifyOptions : Locations {
  std::vector<std::string> files;
  std::string public_key;
  bool allows_unsigned_tail = false;
};

Keys keys_of_audit(const Locations& options) {
  const Path folder = StateFolder::path_for(options);
  const PolicyFile policy(options);
  if (!std::filesystem::exists(folder / "state.key") &&
      (policy.is_absent() || !policy.text().contains("keys:"))) {
    throw SetupError(fmt::format("{} has no key; name the state folder that wrote the audit with --state-dir",
                                 folder.string()));
  }
  return policy.shared_state(options).keys();
}

// The keys are read once: --public-key may name a pipe.
std::function<AuditVerifier()> make_verifier_factory(const VerifyOptions& options) {
  if (options.public_key.empty()) {
    if (options.allows_unsigned_tail) throw SetupError("--allow-unsigned-tail requires --public-key");
    return [keys = keys_of_audit(options)] { return AuditVerifier(keys); };
  }
  const Result<std::string> pem = read_file(options.public_key, 1 << 20);
  if (!pem) throw SetupError("--public-key: " + pem.error().message);
  using enum AuditVerifier::UnsignedTail;
  return [keys = AuditKey::read(as_plain_utf8(*pem)),
          tail = options.allows_unsigned_tail ? kAllow : kReject] { return AuditVerifier(keys, tail); };
}

void print_summary(const std::string& name, const AuditSummary& summary) {
  fmt::print("{}: {} lines, and the chain is intact\n", name, summary.lines);
  if (!summary.is_closed)
    fmt::print(
        "It has no closing record: Postern is still writing it, or crashed, or its end was cut off.\n");
  const auto count = [](std::string_view what, size_t number) {
    if (number > 0) fmt::print("{}: {}.\n", what, number);
  };
  count("Earlier runs in it that ended with no closing record",
        summary.unclosed_runs - std::min<size_t>(summary.unclosed_runs, summary.is_closed ? 0 : 1));
  count("Duplicate lines, which were counted once", summary.duplicate_lines);
  count("Lines that were left half written", summary.torn_lines);
  count("Lines of a log that are no part of the audit", summary.other_lines);
  count("Lines after the last checkpoint, which the public key does not cover", summary.unsigned_lines);
}

enum class FileResult : uint8_t { kUnrelated, kIntact, kAltered };

// Throws SetupError if the file cannot be read.
FileResult verify_file(const AuditPath& path, AuditVerifier verifier) {
  Result<Fd> file = path.open();
  if (!file) throw SetupError(file.error().message);
  LineReader reader(std::move(*file));
  const Result<AuditSummary> summary = verifier.verify(reader);
  if (path.may_be_unrelated() && !verifier.has_seen_record()) return FileResult::kUnrelated;
  const std::string name = without_controls(path.name);
  summary ? print_summary(name, *summary) : fmt::print("{}: {}\n", name, summary.error().message);
  return summary ? FileResult::kIntact : FileResult::kAltered;
}

int audit_verify(const VerifyOptions& options) {
  const std::vector<std::string> names =
      options.files.empty() ? std::vector{get_default_audit_directory(options)} : options.files;
  auto [files, errors] = list_audit_paths(names);
  const auto make_verifier = files.empty() ? nullptr : make_verifier_factory(options);
  FileResult worst = FileResult::kUnrelated;
  for (const AuditPath& path : files) {
    const Status read = try_setup([&] { worst = std::max(worst, verify_file(path, make_verifier())); });
    if (!read) errors.push_back(fmt::format("{}: {}", without_controls(path.name), read.error().message));
  }
  if (errors.empty() && worst == FileResult::kUnrelated)
    errors.push_back(fmt::format("no audit files in {}", fmt::join(names, ", ")));
  for (const std::string& error : errors) fmt::print(stderr, "postern: {}\n", error);
  if (worst == FileResult::kAltered) return 1;
  return errors.empty() ? 0 : 2;
}

int audit_key(const Locations& options) {
  const StateFolder state = PolicyFile(options).shared_state(options);
  state.check_whole();
  for (const std::string& seed : state.keys().all(AuditKey::kPurpose)) fmt::print("{}", AuditKey(seed).pem());
  return 0;
}

}  // namespace

void add_audit_verify(const Flags& parent) {
  const auto [flags, options] =
      parent.add("verify", "Check that an audit has not been altered", audit_verify);
  flags.list("FILE", options.files, "", kAuditPathsHelp);
  flags.text("--public-key", options.public_key, "FILE",
             "Go by the signed checkpoints, with what `audit key` has printed");
  flags.toggle("--allow-unsigned-tail", options.allows_unsigned_tail,
               "With --public-key, accept lines after the last checkpoint of a file that is being written");
  flags.footer("Exits with 1 if a file was altered or has unsigned lines, and with 2 if one cannot be read.");
  parent.add("key", "Print the public key with which anyone can verify the audit", audit_key);
}

}  // namespace postern::cli
