#include "proxy/report/audit_reader.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "proxy/report/chain.h"

namespace postern {
namespace {

// Threads take the time before they take their turn, so lines stand only nearly in order.
constexpr auto kDisorder = std::chrono::milliseconds(250);
constexpr size_t kTimeSize = 24;

std::string_view first_time_in(std::string_view lines) {
  const size_t at = lines.find(R"({"time":")");
  return at == kNowhere ? "" : time_of(lines.substr(at));
}

}  // namespace

std::string audit_time(WallTime time) {
  const std::string seconds = format_time(time);
  return fmt::format("{}.{:03}Z", seconds.substr(0, seconds.size() - 1), to_millis(time) % 1000);
}

std::string_view time_of(std::string_view line) {
  constexpr std::string_view kStart = R"({"time":")";
  return line.starts_with(kStart) ? line.substr(kStart.size(), kTimeSize) : "";
}

WallTime parse_audit_time(std::string_view text) {
  const size_t dot = text.find('.');
  const std::optional<WallTime> seconds =
      parse_time(dot == kNowhere ? std::string(text) : std::string(text.substr(0, dot)) + "Z");
  return seconds.value_or(WallTime()) +
         Duration(dot == kNowhere ? 0 : parse_decimal(text.substr(dot + 1, 3)).value_or(0));
}

AuditReader::AuditReader(const AuditShelf& shelf, WallTime before)
    : shelf_(shelf), before_(audit_time(before + kDisorder)) {
  for (const AuditShelf::File& file : shelf.list())
    places_.push_back({std::min(before_, audit_time(file.modified + kDisorder)), file.name});
  std::make_heap(places_.begin(), places_.end());
}

std::string AuditReader::frontier() const {
  return places_.empty() ? "" : audit_time(parse_audit_time(places_.front().time) + kDisorder);
}

std::string_view AuditReader::next_block() {
  constexpr uint64_t kBlock = 256 << 10;
  std::pop_heap(places_.begin(), places_.end());
  Place& place = places_.back();
  if (!place.file) {
    place.file = shelf_.open(place.name);
    place.end = place.file ? find_end(place.file) : 0;
  }
  std::string_view lines;
  uint64_t begin = 0;
  for (const uint64_t size : {kBlock, 2 * uint64_t{SealedLine::kLongest}}) {
    begin = place.end - std::min(place.end, size);
    lines = read(place.file, begin, place.end);
    const size_t cut = begin == 0 ? 0 : lines.find('\n') + 1;
    if (cut == lines.size() || (cut == 0 && begin > 0)) continue;
    lines.remove_prefix(cut);
    begin += cut;
    break;
  }
  place.end = begin;
  if (const std::string_view time = first_time_in(lines); !time.empty()) place.time = time;
  if (begin == 0) {
    places_.pop_back();
  } else {
    std::push_heap(places_.begin(), places_.end());
  }
  // The last may be half written.
  return lines.substr(0, lines.rfind('\n') + 1);
}

std::string_view AuditReader::read(const Fd& file, uint64_t begin, uint64_t end) {
  block_.resize(std::max<size_t>(block_.size(), end - begin));
  const ssize_t size = pread(file.get(), block_.data(), end - begin, static_cast<off_t>(begin));
  has_failed_ = has_failed_ || size < 0;
  return {block_.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

uint64_t AuditReader::find_end(const Fd& file) {
  constexpr uint64_t kSample = 16 << 10;
  uint64_t low = 0;
  uint64_t high = std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0);
  while (high - low > 2 * kSample) {
    const uint64_t middle = low + (high - low) / 2;
    const std::string_view sample = read(file, middle, middle + kSample);
    const size_t start = sample.find('\n') + 1;
    if (first_time_in(sample.substr(start)) > before_) {
      high = middle + start;
    } else {
      low = middle;
    }
  }
  return high;
}

}  // namespace postern
