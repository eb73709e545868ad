#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tests/fuzz/targets.h"
#include "tests/rig/process.h"

namespace postern::fuzz {

namespace {

TEST(Corpus, HoldsEveryTargetToItsProperties) {
  for (const auto& [name, target] : targets()) {
    size_t count = 0;
    for (const Path& file :
         std::filesystem::directory_iterator(rig::get_source_path("tests/fuzz/corpus") / name)) {
      std::string bytes = rig::read_text(file);
      for (const char split : {bytes.front(), '\0', '\7'}) {
        bytes.front() = split;
        target(Input(bytes));
      }
      ++count;
    }
    EXPECT_GT(count, 0U) << name;
  }
}

}  // namespace

}  // namespace postern::fuzz
