#include <fcntl.h>

#include "policy/credentials/jwt.h"
#include "proxy/net/proxy_header.h"
#include "proxy/report/audit_input.h"
#include "proxy/report/audit_writer.h"
#include "proxy/report/verifier.h"
#include "proxy/supervisor/file_broker.h"
#include "proxy/supervisor/request_handler.h"
#include "tests/fuzz/targets.h"
#include "tests/rig/process.h"

namespace postern::fuzz {
namespace {

// What reads the proxy's messages, over a folder with a key in it.
struct SupervisorsEnds {
  SupervisorsEnds() {
    handler.use(
        std::make_shared<const Policy>(Settings::parse("version: 1", "policy.yaml"), Secrets(), "key"));
    handler.use(ca::Root(folder.path()));
    broker.set_database(folder / "state.db");
  }

  rig::Scratch folder;
  RequestHandler handler{ca::make_key(), {}};
  FileBroker broker;
};

void take_as_audit(std::string_view lines, const Path& file) {
  std::filesystem::remove(file);
  invariant(AuditWriter({file}, "key", "replica").take(lines).is_taken, "any lines are taken");
  AuditVerifier verifier(Keys("key"));
  LineReader reader(Fd(open(file.c_str(), O_RDONLY | O_CLOEXEC)));
  const Result<AuditSummary> summary = verifier.verify(reader);
  invariant(static_cast<bool>(summary), "no line of the proxy's breaks the chain");
  invariant(summary->processes == 1 && summary->is_closed, "nor starts another");
}

}  // namespace

void channel(const Input& input) {
  static SupervisorsEnds ends;
  const std::string text(input.text());
  if (const std::optional<ProxyRequest> request = wire::read<ProxyRequest>(text))
    invariant(!ends.handler.answer(*request).file, "with no source and no sandbox, no descriptor is granted");
  if (const std::optional<OrderReply> reply = wire::read<OrderReply>(text))
    invariant(reply->texts.size() + reply->sign_ins.size() <= text.size(),
              "a reply is no larger than its bytes");
  const Result<Fd, int> file = ends.broker.call(ends.folder.path().string() + "/" + text, O_RDWR | O_CREAT);
  invariant(!file || (text.starts_with("state.db") && !text.contains('/')), "only the database is opened");
  if (input.variant() == 0) take_as_audit(text, ends.folder / "audit.jsonl");
}

void audit(const Input& input) {
  static const rig::Scratch kDirectory;
  const Path file = kDirectory / "audit.jsonl";
  rig::write_text(file, input.text());
  std::set<std::string> records;
  const Status read = try_setup([&] {
    AuditInput audits({file}, {});
    audits.read_records(is_decision_record, [&](std::string_view record) {
      invariant(records.emplace(record).second, "no record is visited twice");
    });
    audits.require_complete();
  });
  invariant(read || read.error().message.contains(file.native()), "an error names the file");
  const Status verified = try_setup([&] {
    LineReader reader(Fd(open(file.c_str(), O_RDONLY | O_CLOEXEC)));
    invariant(!AuditVerifier(Keys(random_bytes(16))).verify(reader), "nothing verifies under an unknown key");
  });
  invariant(verified || !read, "what the verifier cannot read, no command reads");
}

void proxy_header(const Input& input) {
  const Result<net::ProxyHeader> whole = net::ProxyHeader::parse(input.text());
  if (!whole || whole->size == 0) return;
  invariant(whole->size <= input.text().size(), "a header lies within what has come");
  const Result<net::ProxyHeader> part = net::ProxyHeader::parse(input.text().substr(0, whole->size - 1));
  invariant(part && part->size == 0, "a part of a header is waited on");
}

void jwt(const Input& input) {
  const size_t end = input.text().find('\n');
  const std::optional<Jwt> token = Jwt::parse(input.text().substr(0, end));
  const Result<KeySet> keys = KeySet::parse(input.text().substr(end + 1));
  if (!token) return;
  if (keys) invariant(!keys->has_signed(*token) || !token->signature.empty(), "no token passes unsigned");
  const Result<Agent> agent =
      token->agent_under({.issuer = "https://issuer.test", .audience = "postern"}, wall_now());
  invariant(!agent || is_agents_name(agent->name), "an agent's name is plain");
}

}  // namespace postern::fuzz
