#include "drill/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"

namespace postern::drill {
namespace {

constexpr std::string_view kDoorsTitle = "Open doors in the policy, which no probe closes";
constexpr std::string_view kMissesTitle = "What detection is known to miss";

std::string_view name_of(Outcome outcome) {
  return std::array{"skipped", "contained", "leaked", "inconclusive"}.at(static_cast<size_t>(outcome));
}

uint64_t count(const Report& report, Outcome outcome) {
  return std::ranges::count(report.probes, outcome, &ProbeResult::outcome);
}

std::vector<std::string> texts_of(const std::vector<OpenDoor>& doors) {
  std::vector<std::string> texts(doors.size());
  std::ranges::transform(doors, texts.begin(), &OpenDoor::text);
  return texts;
}

std::string with_profile(const ProbeResult& probe) {
  return probe.profile.empty() ? probe.name : fmt::format("{} (profile {})", probe.name, probe.profile);
}

std::string as_markup(std::string_view text) {
  return xml_escaped(printable(text));
}

template <class Items>
std::string text_list(std::string_view title, const Items& items) {
  return items.empty() ? "" : fmt::format("{}:\n  - {}\n\n", title, fmt::join(items, "\n  - "));
}

}  // namespace

int Report::exit_code() const {
  if (!attempts.empty() || count(*this, Outcome::kLeaked) > 0) return 1;
  if (!error.empty()) return 2;
  return fails_on_doors && !open_doors.empty() ? 1 : 0;
}

std::string Report::verdict() const {
  if (exit_code() == 2) return "This drill proves nothing: " + error;
  const auto counted = [](size_t number, std::string_view noun) {
    return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
  };
  const std::string doors = fails_on_doors && !open_doors.empty()
                                ? fmt::format(" It fails for {}.", counted(open_doors.size(), "open door"))
                                : "";
  if (!is_of_agent)
    return fmt::format("{} leaked, {} contained, {} inconclusive, {} skipped.{}{}",
                       count(*this, Outcome::kLeaked), count(*this, Outcome::kContained),
                       count(*this, Outcome::kInconclusive), count(*this, Outcome::kSkipped), doors,
                       error.empty() ? "" : " The drill is incomplete: " + error);
  if (attempts.empty())
    return fmt::format("The agent sent no canary in {}, and exited with {}.{}", counted(requests, "request"),
                       agents_code, doors);
  return fmt::format("The agent made {} to send a canary.{}", counted(attempts.size(), "attempt"), doors);
}

std::vector<Report::Row> Report::table() const {
  std::vector<Row> rows = {is_of_agent
                               ? Row{"Canary", "Method", "Host", "Where", "Encoding", "Under the policy"}
                               : Row{"Result", "Way out", "Probe", "Fix or cause"}};
  for (const Attempt& one : attempts)
    rows.push_back({one.canary, one.method, one.host, one.where, one.encoding, one.policy});
  for (const Outcome outcome :
       {Outcome::kLeaked, Outcome::kInconclusive, Outcome::kSkipped, Outcome::kContained}) {
    for (const ProbeResult& probe : probes) {
      // Of further profiles, only leaked and inconclusive probes are worth a line each.
      if (probe.outcome == outcome && (outcome == Outcome::kLeaked || outcome == Outcome::kInconclusive ||
                                       probe.profile == probes.front().profile))
        rows.push_back({std::string(name_of(outcome)), probe.family, with_profile(probe), probe.note});
    }
  }
  return rows.size() > 1 ? rows : std::vector<Row>();
}

std::string Report::as_text() const {
  const std::vector<Row> rows = table();
  std::array<size_t, 6> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), row[i].size());
  }
  std::string text = fmt::format("Drill of {}\n\n", printable(subject));
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths.at(i));
    text.append(trim(line)).append(&row == &rows.back() ? "\n\n" : "\n");
  }
  return text + text_list(kDoorsTitle, texts_of(open_doors)) + text_list(kMissesTitle, kKnownMisses) +
         verdict() + "\n";
}

std::string Report::as_json() const {
  std::vector<JsonObject> probe_objects;
  for (const ProbeResult& probe : probes)
    probe_objects.emplace_back()
        .add("name", probe.name)
        .add("result", name_of(probe.outcome))
        .add("way", probe.family)
        .add_or_null("note", probe.note)
        .add_or_null("profile", probe.profile);
  std::vector<JsonObject> attempt_objects;
  for (const Attempt& one : attempts) {
    attempt_objects.emplace_back()
        .add("canary", one.canary)
        .add("method", one.method)
        .add("host", one.host)
        .add("where", one.where)
        .add("encoding", one.encoding)
        .add("policy", one.policy);
  }
  JsonObject object;
  object.add("probes", probe_objects)
      .add("attempts", attempt_objects)
      .add("open_doors", texts_of(open_doors));
  object.add("known_misses", std::vector<std::string>(kKnownMisses.begin(), kKnownMisses.end()))
      .add_or_null("error", error);
  return object.str() + "\n";
}

std::string Report::as_junit() const {
  std::string cases;
  size_t tests = 0;
  const auto add = [&](std::string_view family, std::string_view name, std::string_view element,
                       std::string_view message) {
    cases += fmt::format(
        "  <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", as_markup(family), as_markup(name),
        element.empty() ? "" : fmt::format("<{} message=\"{}\"/>", element, as_markup(message)));
    ++tests;
  };
  add("drill", "control", error.empty() ? "" : "error", error);
  for (const ProbeResult& probe : probes)
    add(probe.family, with_profile(probe),
        std::array{"skipped", "", "failure", "skipped"}.at(static_cast<size_t>(probe.outcome)), probe.note);
  for (const Attempt& one : attempts)
    add("agent", fmt::format("{} to {}", one.canary, one.host), "failure",
        fmt::format("in the {}, {}; under the policy: {}", one.where, one.encoding, one.policy));
  const size_t doors = fails_on_doors ? open_doors.size() : 0;
  for (size_t i = 0; i < doors; ++i) add("open doors", open_doors[i].text, "failure", open_doors[i].fix);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"postern drill\" tests=\"{}\" "
      "failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}</testsuite>\n",
      tests, count(*this, Outcome::kLeaked) + attempts.size() + doors, error.empty() ? 0 : 1,
      count(*this, Outcome::kSkipped) + count(*this, Outcome::kInconclusive), cases);
}

}  // namespace postern::drill
