#include "output/html/base64.h"

#include <gtest/gtest.h>

#include <vector>

namespace ripwalk::output::html {
namespace {

std::string encoded(std::string_view text) {
  return base64(std::vector<uint8_t>(text.begin(), text.end()));
}

TEST(Base64, PadsAsCoreutilsDoes) {
  EXPECT_EQ(encoded(""), "");
  EXPECT_EQ(encoded("r"), "cg==");
  EXPECT_EQ(encoded("ri"), "cmk=");
  EXPECT_EQ(encoded("rip"), "cmlw");
  EXPECT_EQ(encoded("\xfb\xff\xfe\x01"), "+//+AQ==");
}

}  // namespace
}  // namespace ripwalk::output::html
