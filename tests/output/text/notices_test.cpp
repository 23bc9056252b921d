#include "output/text/notices.h"

#include <gtest/gtest.h>

namespace ripwalk::output {
namespace {

TEST(Notices, LeaveOutThePaddingAfterAServersTitle) {
  Header header;
  header.argv = {"server", "", "idle", "", ""};
  EXPECT_EQ(notice(header), R"(server "" idle "" "")");
  header.attached = true;
  EXPECT_EQ(notice(header), R"(attached to server "" idle)");
}

}  // namespace
}  // namespace ripwalk::output
