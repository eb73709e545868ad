#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <fstream>

#include "base/json.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "policy/inspect/body_inspector.h"
#include "policy/inspect/layer.h"
#include "proxy/runtime/policy_file.h"
#include "proxy/sources/sources.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/project/project_folders.h"
#include "sandbox/project/repository.h"

namespace postern::cli {
namespace {

struct ScanOptions : Locations {
  std::vector<std::string> paths;
  bool json = false;
  bool git = false;  // then the paths are revisions
};

namespace fs = std::filesystem;

// Links inside a folder are not followed: an archive or a commit of the folder would not hold their targets.
void list_files(const Path& path, std::vector<Path>& files, std::vector<std::string>& errors) {
  std::error_code error;
  const Path git_folder = sandbox::git_folder_behind(path / ".git");
  const bool has_history = !git_folder.empty() && fs::exists(git_folder / "HEAD", error);
  if (has_history) files.push_back(path / ".git");
  std::vector<fs::directory_entry> entries(fs::directory_iterator(path, error), {});
  if (error) errors.push_back(fmt::format("cannot read {}: {}", printable(path.string()), error.message()));
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    const fs::file_status status = entry.symlink_status(error);
    if (error)
      errors.push_back(fmt::format("cannot read {}: {}", printable(entry.path().string()), error.message()));
    const bool is_history = fs::is_directory(status)
                                ? path.filename() == ".git" && entry.path().filename() == "objects"
                                : has_history && entry.path().filename() == ".git";
    if (is_history) continue;
    if (fs::is_directory(status)) list_files(entry.path(), files, errors);
    if (fs::is_regular_file(status)) files.push_back(entry.path());
  }
}

// For findings in the order of their offsets.
class LineCounter {
 public:
  explicit LineCounter(const Path& path) {
    if (fs::is_regular_file(path)) file_.open(path, std::ios::binary);
  }

  std::optional<uint64_t> line_at(std::optional<uint64_t> offset) {
    if (!offset || !file_.is_open()) return std::nullopt;
    for (; offset_ < *offset; ++offset_) line_ += file_.rdbuf()->sbumpc() == '\n' ? 1 : 0;
    return line_;
  }

 private:
  std::ifstream file_;
  uint64_t offset_ = 0;
  uint64_t line_ = 1;
};

class Scanner {
 public:
  Scanner(const Policy& policy, bool as_json, size_t file_count)
      : policy_(policy), as_json_(as_json), progress_(file_count) {}

  Status scan(const Path& path) {
    if (path.filename() == ".git") {
      const sandbox::Repository repository(fs::absolute(path).parent_path(),
                                           sandbox::git_folder_behind(fs::absolute(path)));
      return scan_history(path, repository, {});
    }
    const Fd file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::error_code unknown;
    const uint64_t size = fs::file_size(path, unknown);
    return scan_stream(path, file.get(), unknown ? 0 : size);
  }

  // The pack that a push of them would send goes through the same inspector, so the findings are the same.
  Status scan_history(const Path& name, const sandbox::Repository& repository,
                      const std::vector<std::string>& revisions) {
    Status read = Ok{};
    const Status packed = repository.pack(revisions, [&](int pack) { read = scan_stream(name, pack, 0); });
    if (packed) return read;
    return Error{fmt::format("cannot read the history in {}: {}", shown(name),
                             printable(split(packed.error().message, '\n').front()))};
  }

  int finish() {
    progress_.clear();
    if (as_json_) {
      fmt::print("{}\n", JsonObject()
                             .add("files", progress_.files())
                             .add("bytes", progress_.bytes())
                             .add("stopped", stopped_)
                             .add("findings", objects_)
                             .str());
    } else {
      fmt::print(stderr, "{} of {} file{} would be stopped.\n", stopped_, progress_.files(),
                 progress_.files() == 1 ? "" : "s");
      if (!fingerprints_.empty())
        fmt::print(stderr, "If these are no secrets, add to the policy:\ninspect: {{ignore: [{}]}}\n",
                   fmt::join(fingerprints_, ", "));
    }
    return stopped_ > 0 ? 1 : 0;
  }

 private:
  Status scan_stream(const Path& path, int file, uint64_t declared_size) {
    constexpr size_t kMostFindings = 1000;
    Findings findings(kMostFindings);
    const auto budget = std::make_shared<Budget>(policy_.limits());
    budget->expect(declared_size);
    BodyInspector inspector(policy_.detector(), {.on_secret = OnSecret::kWarn, .passes_opaque = true}, budget,
                            findings);
    for (ssize_t count = 1; count > 0;) {
      count = file >= 0 ? read(file, piece_.data(), piece_.size()) : -1;
      if (count < 0) return Error{fmt::format("cannot read {}: {}", shown(path), last_system_error())};
      inspector.push({piece_.data(), static_cast<size_t>(count)}, count == 0);
      while (inspector.pull()->more) progress_.tick();
      progress_.add_bytes(count);
    }
    progress_.add_file();
    report(path, findings.all());
    return Ok{};
  }

  std::string shown(const Path& path) const {
    return search_at_once(policy_.detector(), path.string()).empty() ? printable(path.string())
                                                                     : "[redacted]";
  }

  std::string_view action_for(const Finding& finding) const {
    const InspectSettings& settings = policy_.settings().inspect;
    if (finding.kind == Match::Kind::kOpaque) return settings.passes_opaque ? "warn" : "block";
    if (finding.kind == Match::Kind::kGuess || settings.on_secret == OnSecret::kWarn) return "warn";
    return settings.on_secret == OnSecret::kRedact && finding.offset ? "redact" : "block";
  }

  void report(const Path& path, std::vector<Finding> findings) {
    if (findings.empty()) return;
    progress_.clear();
    std::ranges::stable_sort(findings, {}, &Finding::offset);
    for (const Finding& finding : findings) {
      if (finding.kind == Match::Kind::kSecret && action_for(finding) != "warn" &&
          !std::ranges::contains(fingerprints_, finding.fingerprint))
        fingerprints_.push_back(finding.fingerprint);
    }
    stopped_ +=
        std::ranges::any_of(findings, [&](const Finding& finding) { return action_for(finding) != "warn"; })
            ? 1
            : 0;
    LineCounter lines(path);
    const std::string name = shown(path);
    for (const Finding& finding : findings) report(name, finding, lines.line_at(finding.offset));
  }

  void report(const std::string& path, const Finding& finding, std::optional<uint64_t> line) {
    const size_t colon = finding.where.find(": ");
    const std::string inside = colon != kNowhere ? finding.where.substr(colon + 2) : "";
    const bool is_opaque = finding.kind == Match::Kind::kOpaque;
    if (!as_json_) {
      fmt::print("{}{}{}: {}: {}{} ({})\n", path, line && !is_opaque ? fmt::format(":{}", *line) : "",
                 inside.empty() ? "" : " > " + inside, action_for(finding), finding.detector,
                 finding.encoding == "plain" ? "" : " under " + finding.encoding,
                 is_opaque ? finding.obstacle : finding.fingerprint);
      return;
    }
    JsonObject& object = objects_.emplace_back();
    object.add("path", path).add_or_null("where", inside).add("action", action_for(finding));
    object.add("detector", finding.detector).add("encoding", finding.encoding);
    object.add(is_opaque ? "cause" : "fingerprint", is_opaque ? finding.obstacle : finding.fingerprint);
    if (line && !is_opaque) object.add("line", *line);
  }

  const Policy& policy_;
  bool as_json_;
  Progress progress_;
  std::string piece_ = std::string(256 << 10, '\0');
  uint64_t stopped_ = 0;
  std::vector<std::string> fingerprints_;  // of what is stopped
  std::vector<JsonObject> objects_;
};

// A credential that is not at hand cannot be looked for, which is no reason to look for nothing.
Secrets secrets_at_hand(const Settings& settings, std::vector<std::string>& errors) {
  Secrets secrets{.protect = fetch_protected(settings)};
  for (const CredentialSettings& credential : settings.credentials) {
    const Result<Holding> value = fetch_at_hand(credential, settings.command_place);
    secrets.credentials.push_back(value ? *value : Holding());
    if (!value && !credential.is_optional)
      errors.push_back(
          fmt::format("cannot search for credential {}: {}", credential.name, value.error().message));
  }
  return secrets;
}

// Those that a run here would protect, and those in the folders to be scanned.
void add_dotenvs(const Settings& settings, const ScanOptions& options, const StateFolder& state,
                 Secrets& secrets, std::vector<std::string>& errors) {
  const sandbox::ProjectState project = state.project_state(fs::current_path());
  sandbox::Plan plan{.readable = settings.sandbox.read};
  for (const Path& path : settings.sandbox.hide) plan.masks[path] = {sandbox::Mask::Kind::kEmpty};
  for (const Path& path : {state.path(), StateFolder::default_path()})
    plan.masks[path] = {sandbox::Mask::Kind::kEmpty};
  if (sandbox::can_be_project(project.project, home_folder())) {
    plan.working_folder = project.project;
    for (const Path& path : settings.sandbox.write) plan.readable.push_back(fs::absolute(path));
  }
  for (const std::string& path : options.paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) plan.readable.push_back(fs::absolute(path));
  }
  const sandbox::ProjectFolders folders(plan, project);
  sandbox::Survey survey;
  folders.survey(survey);
  sandbox::MaskedFiles files = folders.masked_files(settings, {});
  files.add(survey);
  files.read_again();
  files.put_secrets_in(secrets);
  if (const Status fits = files.check_limits(); !fits)
    errors.push_back("cannot search for all secrets: " + fits.error().message);
}

constexpr int kIncomplete = 2;

int scan_revisions(const Policy& policy, const ScanOptions& options, std::vector<std::string>& errors) {
  sandbox::Repositories repositories;
  const sandbox::Repository* repository = repositories.nearest(fs::current_path() / ".git");
  if (repository == nullptr) throw SetupError("--git: this folder is in no git repository");
  Scanner scanner(policy, options.json, 1);
  if (const Status read = scanner.scan_history(".git", *repository, options.paths); !read) {
    errors.push_back(read.error().message);
    return kIncomplete;
  }
  return scanner.finish();
}

int scan_paths(const Policy& policy, const ScanOptions& options, std::vector<std::string>& errors) {
  std::vector<Path> files;
  for (const std::string& path : options.paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      list_files(path, files, errors);
    } else {
      files.emplace_back(path);
    }
  }
  Scanner scanner(policy, options.json, files.size());
  for (const Path& path : files) {
    if (const Status read = scanner.scan(path); !read) errors.push_back(read.error().message);
  }
  return scanner.finish();
}

int scan(const ScanOptions& options) {
  // So that in a log the findings stand before the summary.
  require(std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ) == 0, "cannot write to stdout");
  StateFolder state(options);
  const PolicyFile file(options);
  const Settings settings =
      file.is_absent() ? file.from_flags() : file.read_accepted(state, PolicyFile::Asking::kAtTerminal);
  // So that its fingerprints are the proxy's.
  state.share({.keys = settings.shared.keys}, settings.command_place);
  std::vector<std::string> errors;
  Secrets secrets = secrets_at_hand(settings, errors);
  add_dotenvs(settings, options, state, secrets, errors);
  const Policy policy(settings, std::move(secrets), state.keys());

  const int code =
      options.git ? scan_revisions(policy, options, errors) : scan_paths(policy, options, errors);
  for (const std::string& error : errors) fmt::print(stderr, "postern: {}\n", error);
  return errors.empty() ? code : kIncomplete;
}

}  // namespace

void add_scan(const Flags& parent) {
  const auto [flags, options] =
      parent.add("scan", "Show what inspection would stop in these files and folders", scan);
  flags.list("PATH", options.paths, "", "Files or folders; - is standard input").required();
  flags.toggle(
      "--git", options.git,
      "Take revisions in place of paths, such as origin/main..main, and scan what a push of them would send");
  flags.toggle("--json", options.json, "Print one JSON object");
  flags.footer("Exits with 1 if something would be blocked or redacted, 2 if the search is incomplete.");
}

}  // namespace postern::cli
