#include "proxy/report/audit_search.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/json_value.h"
#include "tests/rig/process.h"

namespace postern {
namespace {

using namespace testing;

TEST(AuditSearch, PagesGiveEachMatchOnceAcrossFilesAndOnlyOfTheProfiles) {
  const rig::Scratch folder;
  std::mt19937 random(22);  // NOLINT(bugprone-random-generator-seed)
  std::array<std::string, 3> files;
  std::vector<std::string> wanted;
  WallTime time = wall_now() - std::chrono::hours(1);
  for (int id = 0; id < 6000; ++id) {
    time += std::chrono::milliseconds(random() % 3 == 0 ? 400 : 0);
    const bool is_agent = random() % 5 == 0;
    const bool is_team = random() % 2 == 0;
    JsonObject line;
    line.add("time", audit_time(time)).add("id", std::to_string(id)).add("agent", is_agent ? "c1" : "c11");
    line.add("profile", is_team ? "search" : "billing")
        .add("path", R"(/"agent":"c1","profile":"search")")
        .add("decision", "allow");
    files.at(random() % files.size()) += line.add("chain", fmt::format("{:032}", id)).str() + "\n";
    if (is_agent && is_team) wanted.push_back(std::to_string(id));
  }
  std::vector<AuditShelf::File> listed;
  for (const std::string& text : files)
    rig::write_text(listed.emplace_back(AuditShelf::File{folder / std::to_string(listed.size()), time}).name,
                    text);
  const AuditShelf shelf{
      [&] { return listed; },
      [](const std::string& name) { return Fd(open(name.c_str(), O_RDONLY | O_CLOEXEC)); }};

  std::vector<std::string> found;
  AuditSearch::Parameters parameters = {{"agent", "c1"}, {"limit", "37"}};
  do {
    const JsonValue page = *JsonValue::parse(AuditSearch::make(parameters, {"search"})->page(shelf).str());
    for (const JsonValue& line : page["lines"].children()) found.push_back(line["id"].text());
    parameters["next"] = page["next"].is_string() ? page["next"].text() : "";
  } while (!parameters["next"].empty());
  EXPECT_THAT(found, UnorderedElementsAreArray(wanted));
}

}  // namespace
}  // namespace postern
