#include "output/text/terminal.h"

#include <gmock/gmock.h>

#include <random>

#include "output/text/names.h"
#include "tests/support/files.h"

namespace ripwalk::output {
namespace {

TEST(SafeText, LeavesNothingThatSteersATerminal) {
  EXPECT_EQ(safe_text("a\x1b[31m\r\n\x7f"), "a\\x1b[31m\\x0d\\x0a\\x7f");
  EXPECT_EQ(safe_text("\xc2\x9b \x9b"), "\\u009b \\x9b");
  EXPECT_EQ(safe_text("\xe2\x80\xae\xe2\x80\xac \xe2\x80\x8f"), "\\u202e\\u202c \\u200f");
  EXPECT_EQ(safe_text("\xc0\x9b \xe2\x82"), "\\xc0\\x9b \\xe2\\x82");
  EXPECT_EQ(safe_text("größe\t= 値"), "größe = 値");
  EXPECT_EQ(output::quoted(std::string_view("a\"\n\0\\\x1b", 6)), R"("a\"\n\0\\\x1b")");
}

TEST(SafeText, IsSafeAlreadyWhenItComesOut) {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 12, ' ');
    for (char& byte : bytes) byte = static_cast<char>(random() % 3 ? random() | 0x80 : random());
    const std::string text = safe_text(bytes);
    EXPECT_EQ(safe_text(text), text);
    EXPECT_TRUE(std::ranges::none_of(text, [](uint8_t c) { return c < ' ' || c == 0x7f; })) << text;
  }
}

TEST(Columns, CountWideCharactersAndNoColours) {
  const Terminal colourful{.colour = true};
  EXPECT_EQ(display_width("値 → é…"), 7U);
  EXPECT_EQ(display_width(colourful.paint(Style::bad, "abc")), 3U);
  EXPECT_EQ(shortened("値値値", 4), "値…");
  EXPECT_EQ(shortened("abcd", 4), "abcd");
  EXPECT_EQ(shortened(colourful.paint(Style::bad, "abcdef"), 4),
            colourful.paint(Style::bad, "abc…"));
}

TEST(Columns, WrapBetweenItemsFirst) {
  std::string text;
  append_wrapped(text, "eax: 1 → 2  x is 5 or so  0123456789abcdefgh", 14, "> ");
  EXPECT_THAT(testing::lines_of(text),
              ::testing::ElementsAre("eax: 1 → 2", "> x is 5 or so", "> 0123456789abcd", "> efgh"));
}

TEST(Columns, LeaveNoSpaceAtABreak) {
  std::string text;
  append_wrapped(text, "read: A=1   edx: A=1", 14, "");
  EXPECT_EQ(text, "read: A=1\nedx: A=1");
}

TEST(Columns, CutBetweenCharacters) {
  EXPECT_EQ(first_characters("a€b", 9), "a€b");
  EXPECT_EQ(first_characters("a€b", 4), "a€");
  EXPECT_EQ(first_characters("a€b", 3), "a");
  EXPECT_EQ(first_characters("\x80\x80\x80\x80\x80\x80", 5), "\x80\x80\x80\x80\x80");
}

TEST(Columns, GroupDigits) {
  EXPECT_EQ(grouped(999), "999");
  EXPECT_EQ(counted(1234567, "step"), "1,234,567 steps");
  EXPECT_EQ(counted(1, "step"), "1 step");
}

TEST(Names, LoseTheirLeastTellingPartsFirst) {
  const std::string name = "std::vector<int, std::allocator<int> >::push_back(int const&)";
  EXPECT_EQ(brief_name(name, 80), name);
  EXPECT_EQ(brief_name(name, 40), "std::vector<…>::push_back(int const&)");
  EXPECT_EQ(brief_name(name, 30), "std::vector<…>::push_back(…)");
  EXPECT_EQ(brief_name(name, 20), "…::push_back(…)");
  EXPECT_EQ(brief_name("std::operator<< <std::char_traits<char> >(int)", 30),
            "std::operator<< <…>(int)");
}

TEST(Names, KeepParenthesesThatAreNoParameters) {
  EXPECT_EQ(without_parameters("a::operator()(int (*)(char)) const"), "a::operator()");
  EXPECT_EQ(without_parameters("operator()"), "operator()");
  EXPECT_EQ(without_parameters("(anonymous namespace)::f"), "(anonymous namespace)::f");
  EXPECT_EQ(without_parameters("f()::{lambda()#1}"), "f()::{lambda()#1}");
  EXPECT_EQ(brief_loc("main+0xe", 20), "main+14");
  EXPECT_EQ(brief_loc("libc.so.6+0x2724a", 40), "libc.so.6+0x2724a");
}

}  // namespace
}  // namespace ripwalk::output
