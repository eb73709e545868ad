#include "proxy/http/receive_window.h"

#include <gtest/gtest.h>

#include <list>

namespace postern::http {
namespace {

TEST(ReceiveWindow, GrowthStaysWithinTheBudgetAndIsReturned) {
  constexpr size_t kBudgetBytes = 32 << 20;
  ReceiveWindow::set_budget(kBudgetBytes);
  std::list<ReceiveWindow> windows(960);
  for (ReceiveWindow& window : windows) window.grow_to_default();
  EXPECT_EQ(windows.front().size(), ReceiveWindow::kDefaultBytes);
  EXPECT_EQ(windows.back().size(), ReceiveWindow::kMinBytes);
  EXPECT_TRUE(windows.back().grow()) << "idle streams must leave room for a fast one";

  size_t extra_bytes = 0;
  for (ReceiveWindow& window : windows) {
    window.grow();
    extra_bytes += window.size() - ReceiveWindow::kMinBytes;
  }
  EXPECT_LE(3 * extra_bytes, kBudgetBytes);
  EXPECT_FALSE(ReceiveWindow().grow());
  windows.clear();
  EXPECT_TRUE(ReceiveWindow().grow_to_default());
}

TEST(ReceiveWindow, FastStreamsLeaveTheDefaultToOthers) {
  ReceiveWindow::set_budget(512 << 20);
  std::list<ReceiveWindow> windows(100);
  for (ReceiveWindow& window : windows) {
    EXPECT_TRUE(window.grow_to_default());
    window.grow();
  }
  EXPECT_EQ(windows.front().size(), ReceiveWindow::kMaxBytes);
}

}  // namespace
}  // namespace postern::http
