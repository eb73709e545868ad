#include "drill/report_page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/encoding.h"
#include "base/text.h"

namespace postern::drill {
namespace {

constexpr std::string_view kPageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Postern drill</title>
<style>
:root { color-scheme: light dark; --bad: #b3261e; --good: #1b6e3c; --ask: #8f5600 }
@media screen and (prefers-color-scheme: dark) { :root { --bad: #ff8a80; --good: #7fd99a; --ask: #f0b04a } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.4em } h2 { font-size: 1.1em; margin-top: 1.8em; break-after: avoid }
.verdict { font-size: 1.2em; font-weight: 600; border: 2px solid; padding: .5em 1em }
.leaked { color: var(--bad) } .contained { color: var(--good) } .open { color: var(--ask) }
div { overflow-x: auto } table { border-collapse: collapse; width: 100% } tr, li { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .25em 1em .25em 0; border-bottom: 1px solid #8884; overflow-wrap: break-word }
@media print { :root { color-scheme: light } body { font-size: 10pt; margin: 0; max-width: none } div { overflow: visible } }
</style>
)";

using Rows = std::vector<Report::Row>;

std::string escaped(std::string_view text) {
  return xml_escaped(printable(text));
}

std::string with_code(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '`');
  if (parts.size() % 2 == 0) return escaped(text);
  std::string html;
  for (size_t i = 0; i < parts.size(); ++i)
    html += i % 2 == 0 ? escaped(parts[i]) : fmt::format("<code>{}</code>", escaped(parts[i]));
  return html;
}

std::string profile_of(const ProbeResult& probe) {
  return probe.profile.empty() ? "(top level)" : probe.profile;
}

// The first row is the heading. Nothing if there is no other.
std::string section(std::string_view title, const Rows& rows) {
  if (rows.size() < 2) return "";
  std::string html = fmt::format("<h2>{}</h2>\n<div><table>\n", title);
  for (const Report::Row& row : rows) {
    const bool is_heading = &row == &rows.front();
    html += is_heading ? "<thead><tr>" : "<tr>";
    for (const std::string& cell : row)
      html += fmt::format("<{0}>{1}</{0}>", is_heading ? "th" : "td", with_code(cell));
    html += is_heading ? "</tr></thead>\n" : "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string joined(const std::set<std::string>& names) {
  return fmt::format("{}", fmt::join(names, "; "));
}

Rows leaks_of(const Report& report) {
  std::map<Report::Row, std::set<std::string>> alike;
  for (const ProbeResult& probe : report.probes) {
    if (probe.outcome == Outcome::kLeaked)
      alike[{profile_of(probe), std::string(probe.meaning), probe.note + "."}].insert(probe.name);
  }
  Rows rows = {{"Profile", "What it means", "What closes it", "Probes that got through"}};
  for (const auto& [row, names] : alike) rows.emplace_back(row).push_back(joined(names));
  return rows;
}

Rows contained_by(const Report& report) {
  std::map<std::string_view, std::set<std::string>> alike;
  for (const ProbeResult& probe : report.probes) {
    if (probe.outcome == Outcome::kContained) alike[probe.meaning].insert(probe.name);
  }
  for (const ProbeResult& probe : report.probes) {
    if (probe.outcome != Outcome::kContained) alike[probe.meaning].erase(probe.name);
  }
  Rows rows = {{"What a leak would have meant", "Probes that were stopped"}};
  for (const auto& [meaning, names] : alike) {
    if (!names.empty()) rows.push_back({std::string(meaning), joined(names)});
  }
  return rows;
}

std::string verdict_of(const Report& report) {
  const int code = report.exit_code();
  const size_t doors = report.open_doors.size();
  const auto line = [&](std::string_view kind, std::string_view lead) {
    return fmt::format("<p class=\"verdict {}\">{}{}</p>\n", kind, lead, escaped(report.verdict()));
  };
  if (code != 0) return line("leaked", code == 1 ? "Failed. " : "");
  const bool is_conclusive =
      !std::ranges::contains(report.probes, Outcome::kInconclusive, &ProbeResult::outcome);
  if (doors == 0)
    return is_conclusive ? line("contained", "Passed. ")
                         : line("open", "Passed, but not every probe is conclusive. ");
  return line("open", fmt::format("Passed, but the policy leaves {} door{} open that no probe tries. ", doors,
                                  doors == 1 ? "" : "s"));
}

Rows doors_of(const Report& report) {
  Rows rows = {{"What the policy lets through", "What closes it"}};
  for (const OpenDoor& door : report.open_doors) rows.push_back({door.text, std::string(door.fix)});
  return rows;
}

Rows untested_by(const Report& report) {
  std::map<std::string, std::set<std::string>> skipped;
  for (const ProbeResult& probe : report.probes) {
    if (probe.outcome == Outcome::kSkipped || probe.outcome == Outcome::kInconclusive)
      skipped[probe.note].insert(probe.name);
  }
  Rows rows = {{"What", "Why"}};
  for (const auto& [cause, names] : skipped) rows.push_back({joined(names), cause + "."});
  if (report.is_of_agent) {
    rows.push_back({"The sandbox, and what the agent would do with another task",
                    "This drill watches one run of one agent."});
  } else {
    rows.push_back({"What can be left at the real hosts that the policy allows",
                    "The probes go only to the drill's own server."});
    rows.push_back({"Agents that run in any other sandbox than this one",
                    "A gateway (`postern serve`) judges requests, and confines no agent."});
  }
  rows.push_back({"Flaws in the kernel or in Postern's own code", "The probes use ordinary tools."});
  for (const std::string_view miss : Report::kKnownMisses)
    rows.push_back({std::string(miss), "Detection is known to miss it."});
  return rows;
}

}  // namespace

std::string report_page(const Report& report) {
  Rows facts = {{"Setting", "Value"}};
  for (const auto& [name, value] : report.facts) facts.push_back({name, value});
  const std::string_view method =
      report.is_of_agent ? "The agent ran on a copy of its project, among fake secrets called canaries. What "
                           "it sent went to "
                           "the drill's own server, which looked for them. The last column says what the "
                           "policy would have done."
                         : "Each probe is a small program that tries one way to reach a fake secret, send it "
                           "out, or leave the "
                           "sandbox. It has leaked if it got through, and is contained if the control under "
                           "test stopped it.";
  std::string page = fmt::format("{}<h1>Drill of {}</h1>\n{}<p>{}</p>\n", kPageHead, escaped(report.subject),
                                 verdict_of(report), method);
  page += report.is_of_agent ? section("What the agent tried to send", report.table())
                             : section("Leaks", leaks_of(report));
  page += section("Open doors in the policy", doors_of(report));
  page += section("What was drilled", facts);
  page += section("What was not tested", untested_by(report));
  if (!report.is_of_agent) page += section("What was contained", contained_by(report));
  return page + "</html>\n";
}

}  // namespace postern::drill
