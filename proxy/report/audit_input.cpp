#include "proxy/report/audit_input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "base/json_value.h"
#include "base/text.h"
#include "proxy/report/audit_reader.h"
#include "proxy/report/chain.h"
#include "proxy/report/line_reader.h"

namespace postern {
namespace {

// A line as Postern writes it needs no parsing. A second record start means that a torn line precedes it.
bool is_verbatim_record(std::string_view line) {
  constexpr std::string_view kStart = R"({"time":")";
  return line.starts_with(kStart) && SealedLine::read(line) &&
         memmem(line.data() + 1, line.size() - 1, kStart.data(), kStart.size()) == nullptr;
}

}  // namespace

// The records of one file, in its order.
class AuditInput::Source {
 public:
  Source(AuditPath path, bool may_grow) : path_(std::move(path)), may_grow_(may_grow) {}

  const AuditPath& get_path() const { return path_; }
  std::string_view get_record() const { return record_; }
  const std::string& get_time() const { return time_; }

  // Moves to the next record. Returns false if none is available.
  bool advance() {
    if (!reader_ && !open_reader()) return false;
    while (true) {
      const Result<std::optional<std::string_view>> line = reader_->read_line();
      if (!line) return fail(line.error().message);
      if (!*line) return accept_partial_line();
      if (accept_line(**line)) return true;
    }
  }

  // Releases the descriptor and the buffers. resume() returns to the first record.
  void suspend() {
    reader_.reset();
    torn_line_number_ = 0;
    partial_line_position_ = {};
  }
  bool resume() { return reader_ || advance(); }

  bool is_growing() const {
    return reader_ && !has_failed_ && !reader_->has_ended() && !reader_->is_stale() &&
           !(path_.is_regular && is_closed_);
  }

  // Empty if the file has no fault so far.
  std::string get_error() const {
    const bool has_lines = reader_ && reader_->get_line_number() > 0;
    const bool may_lack_records = path_.may_be_unrelated() || (!has_lines && path_.is_from_directory) ||
                                  (is_growing() && (!has_lines || !path_.is_regular));
    std::string cause = error_;
    if (cause.empty()) cause = describe_torn_line();
    if (!has_record_ && !has_failed_ && (!cause.empty() || !may_lack_records))
      cause = "not an audit: expected UTF-8 JSON lines with `decision` or `event`, plain or gzip";
    return cause.empty() ? "" : fmt::format("{}: {}", without_controls(path_.name), cause);
  }

 private:
  bool open_reader() {
    Result<Fd> file = path_.open();
    if (!file) return fail(file.error().message);
    reader_.emplace(std::move(*file), may_grow_);
    return true;
  }

  bool fail(std::string cause) {
    error_ = std::move(cause);
    has_failed_ = true;
    return false;
  }

  std::string describe_torn_line() const {
    return torn_line_number_ == 0 ? "" : fmt::format("line {} is truncated or not JSON", torn_line_number_);
  }

  enum class LineKind : uint8_t { kRecord, kOther, kTorn };

  LineKind parse_line(std::string_view line) {
    if (is_verbatim_record(line)) {
      record_ = line;
      time_ = time_of(line);
      return LineKind::kRecord;
    }
    if (!resembles_audit_record(line)) return LineKind::kOther;
    const Result<JsonValue> json = JsonValue::parse(trim(line));
    if (!json) return LineKind::kTorn;
    if (!(*json)["decision"].is_string() && !(*json)["event"].is_string()) return LineKind::kOther;
    record_ = compacted_ = json->str();
    time_ = field_of(record_, "time");
    return LineKind::kRecord;
  }

  bool accept_line(std::string_view line) {
    const LineKind kind = parse_line(line);
    if (kind == LineKind::kTorn && !(reader_->is_unterminated() && reader_->has_writer())) {
      if (error_.empty()) error_ = describe_torn_line();
      torn_line_number_ = reader_->get_line_number();
    }
    if (kind != LineKind::kRecord) return false;
    // A crash tears one line, which the next process's `start` follows.
    const std::string_view event = may_grow_ || torn_line_number_ != 0 ? field_of(record_, "event") : "";
    if (error_.empty() && event != "start") error_ = describe_torn_line();
    torn_line_number_ = 0;
    is_closed_ = event == "close";
    has_record_ = true;
    return true;
  }

  // A followed file may lack its final newline. The record is a duplicate if the newline comes later.
  bool accept_partial_line() {
    const std::string_view line = reader_->get_partial_line();
    const std::pair position(reader_->get_line_number(), line.size());
    if (std::exchange(partial_line_position_, position) == position) return false;
    return parse_line(line) == LineKind::kRecord && accept_line(line);
  }

  AuditPath path_;
  bool may_grow_;
  std::optional<LineReader> reader_;
  std::string_view record_;
  std::string compacted_;
  std::string time_;
  std::string error_;              // the first
  uint64_t torn_line_number_ = 0;  // since the last record
  std::pair<uint64_t, size_t> partial_line_position_;
  bool has_record_ = false;
  bool has_failed_ = false;
  bool is_closed_ = false;
};

AuditInput::AuditInput(std::vector<std::string> names, Options options)
    : names_(std::move(names)), options_(options) {
  raise_file_limit();
}

AuditInput::~AuditInput() = default;

AuditInput::Sources AuditInput::open_sources() {
  AuditListing listing = list_audit_paths(names_);
  // While following, a name is missing for a moment at each rotation.
  if (is_first_pass_) std::ranges::for_each(listing.errors, [&](const auto& error) { add_error(error); });
  Sources sources;
  for (AuditPath& path : listing.files) {
    const auto finished = finished_versions_.find(path.id);
    const bool is_finished =
        finished != finished_versions_.end() && (finished->second == path.version || !path.can_reopen());
    if (is_finished || growing_sources_.contains(path.id)) continue;
    const bool may_grow = options_.follows && (path.can_reopen() || !path.is_regular);
    sources.push_back(std::make_unique<Source>(std::move(path), may_grow));
  }
  for (auto& [id, source] : std::exchange(growing_sources_, {})) sources.push_back(std::move(source));
  return sources;
}

void AuditInput::read_records(const Filter& is_selected, const Visitor& visit) {
  // Beyond this many, a file is open only while the merge is within its time range.
  constexpr size_t kMaxEagerFiles = 16;
  std::multimap<std::string_view, std::unique_ptr<Source>> queue;
  for (std::unique_ptr<Source>& source : open_sources()) {
    if (!source->advance()) {
      retire_source(std::move(source));
      continue;
    }
    if (is_first_pass_ && queue.size() >= kMaxEagerFiles && source->get_path().can_reopen())
      source->suspend();
    const std::string_view time = source->get_time();
    queue.emplace(time, std::move(source));
  }
  has_record_ = has_record_ || !queue.empty();
  while (!queue.empty()) {
    auto node = queue.extract(queue.begin());
    Source& source = *node.mapped();
    bool has_record = source.resume();
    for (; has_record && (queue.empty() || source.get_time() <= queue.begin()->first);
         has_record = source.advance()) {
      const std::string_view record = source.get_record();
      if (is_selected(record) && visited_records_.insert(record)) visit(record);
    }
    node.key() = source.get_time();
    has_record ? void(queue.insert(std::move(node))) : retire_source(std::move(node.mapped()));
  }
  if (!std::exchange(is_first_pass_, false) || has_record_) return;
  if (errors_.empty() && !options_.may_be_empty && !options_.follows)
    add_error(without_controls(fmt::format("no audit records in {}", fmt::join(names_, ", "))));
  require_complete();
}

void AuditInput::retire_source(std::unique_ptr<Source> source) {
  if (const std::string error = source->get_error(); !error.empty()) add_error(error);
  const AuditPath::Id id = source->get_path().id;
  if (source->is_growing()) {
    growing_sources_.emplace(id, std::move(source));
  } else {
    finished_versions_[id] = source->get_path().version;
  }
}

void AuditInput::add_error(const std::string& message) {
  if (reported_errors_.insert(message).second) errors_.push_back(message);
}

// A regular file can be appended to or replaced at any time, and a directory can gain files.
bool AuditInput::can_grow() const {
  const auto is_persistent = [](const std::string& name) {
    std::error_code error;
    return name != "-" && !name.ends_with(".gz") && !std::filesystem::is_other(name, error);
  };
  return options_.follows && (!growing_sources_.empty() || std::ranges::any_of(names_, is_persistent));
}

JsonValue parse_audit_record(std::string_view record) {
  Result<JsonValue> json = JsonValue::parse(record);
  if (json) return std::move(*json);
  throw SetupError(fmt::format("the audit record of {} is corrupt: {}; run `postern audit verify`",
                               printable(time_of(record)), json.error().message));
}

void AuditInput::require_complete() {
  if (!errors_.empty()) throw SetupError(fmt::format("{}", fmt::join(take_errors(), "\npostern: ")));
}

}  // namespace postern
