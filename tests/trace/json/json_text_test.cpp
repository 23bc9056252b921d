#include "trace/json/json_text.h"

#include <gtest/gtest.h>

#include <random>

#include "tests/support/json.h"

namespace ripwalk::trace {
namespace {

std::string as_json(std::string_view bytes) {
  JsonText json;
  json.string(bytes);
  return json.text();
}

TEST(JsonText, PutsCommasBetweenValuesOnly) {
  JsonText json;
  json.object([&] {
    json.key("a").array(std::array{1, -2}, [&](int n) { json.number(n); });
    json.clear();
    json.any_key("b\"").object([] {});
    json.key("c").null();
  });
  EXPECT_EQ(json.text(), R"(,"b\"":{},"c":null})");
}

TEST(JsonText, WritesValuesByTheirSize) {
  const std::array<uint8_t, 8> bytes = {0x2a, 0, 0x0f, 0, 0, 0, 0, 0xf0};
  JsonText json;
  for (const size_t size : {1, 3, 4, 8}) json.value(std::span(bytes).first(size));
  json.hex(0);
  EXPECT_EQ(json.text(), R"("0x2a","2a000f","0xf002a","0xf0000000000f002a","0x0")");
}

TEST(JsonText, EscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(as_json("é\x1b[0m\x7f\xc2\x9b\xff"), R"("é\u001b[0m\u007f\u009b\uefff")");
}

TEST(JsonText, AnyBytesComeBackThroughAnotherParser) {
  const std::string alphabet("a\0\"\\\n\x80\xbe\xbf\xc0\xc3\xed\xa0\xee\xf0\xf4\x90\xff", 17);
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes;
    while (random() % 8 != 0) bytes += alphabet[random() % alphabet.size()];
    ASSERT_EQ(restore_bytes(testing::Json::parse(as_json(bytes)).text()), bytes);
  }
}

}  // namespace
}  // namespace ripwalk::trace
