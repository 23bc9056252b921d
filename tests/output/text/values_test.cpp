#include "output/text/values.h"

#include <gtest/gtest.h>

#include "analysis/machine/variable_part.h"
#include "output/text/calls.h"
#include "output/text/comparison.h"

namespace ripwalk::output {
namespace {

const Type int_type{"int", TypeKind::signed_integer, 4};
const Type char_type{"char", TypeKind::character, 1};
const Type point{"Point", TypeKind::structure, 8, {{"x", 0, int_type}, {"y", 4, int_type}}};
const Type points{"Point[3]", TypeKind::array, 24, {{"", 0, point}}};

template <typename T>
std::span<const uint8_t> bytes_of(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

template <typename T>
std::string untyped(const T& value, Lanes lanes = {}) {
  std::string text;
  append_bytes(text, bytes_of(value), lanes, {});
  return text;
}

TEST(Values, FollowTheirType) {
  EXPECT_EQ(typed_text(int_type, bytes_of(-5)), "-5");
  EXPECT_EQ(typed_text({"unsigned", TypeKind::unsigned_integer, 4}, bytes_of(-1)), "4294967295");
  EXPECT_EQ(typed_text(char_type, bytes_of('\n')), "10 '\\n'");
  EXPECT_EQ(typed_text({"bool", TypeKind::boolean, 1}, bytes_of(true)), "true");
  EXPECT_EQ(typed_text({"float", TypeKind::floating, 4}, bytes_of(0.1F)), "0.1");
  EXPECT_EQ(typed_text({"long double", TypeKind::floating, 16}, bytes_of(2.5L)), "2.5");
  EXPECT_EQ(typed_text({"char[4]", TypeKind::array, 4, {{"", 0, char_type}}}, bytes_of("a\x1b!")),
            "\"a\\x1b!\"");
}

TEST(Values, SayWhatIsUnknown) {
  EXPECT_EQ(typed_text(point, bytes_of(7)), "{x=7, y=?}");
  EXPECT_EQ(typed_text(points, bytes_of(std::array{1, 2, 3})), "{{x=1, y=2}, …}");
  EXPECT_EQ(typed_text(int_type, bytes_of('a')), "?");
}

TEST(Values, ShowVectorsByTheirElements) {
  EXPECT_EQ(untyped(std::array{1, 2, 3, -4}), "{1, 2, 3, -4}");
  EXPECT_EQ(untyped(std::array{1.5, 2.0}), "{1.5, 2}");
  EXPECT_EQ(untyped(std::array{1.5F, 2.0F, 0.1F, 4.0F}), "{1.5, 2, 0.1, 4}");
  EXPECT_EQ(untyped(std::array{7, 7, 7, 7}, {4}), "{7 ×4}");
  EXPECT_EQ(untyped(std::array{-1L, -1L}), "{ff ×16}");
  EXPECT_EQ(untyped("fifteen letters"), "\"fifteen letters\"");
}

TEST(Values, KeepPointersWhoseBytesAreLetters) {
  EXPECT_EQ(untyped(0x55555555602aUL), "0x55555555602a");
  EXPECT_EQ(untyped(0x5655602aU), "0x5655602a");
  EXPECT_EQ(untyped("hello\n\0"), "\"hello\\n\"");
}

TEST(VariableParts, AreNamedAsInTheSource) {
  EXPECT_EQ(analysis::part_of("p", points, 12, 4).name, "p[1].y");
  EXPECT_EQ(analysis::part_of("p", points, 12, 4).type->name, "int");
  EXPECT_EQ(analysis::part_of("p", points, 8, 8).type->name, "Point");
  EXPECT_EQ(analysis::part_of("p", points, 8, 16).name, "p[1..]");
  EXPECT_EQ(analysis::part_of("p", points, 13, 1).name, "p[1].y+1");
  EXPECT_EQ(analysis::part_of("p", points, 13, 1).type, nullptr);
  EXPECT_EQ(analysis::part_of("p", points, 16, 0).name, "p[2]");
}

TEST(Calls, ShowArgumentsResultAndError) {
  const Call open{"open",
                  {{1, ArgumentType::string, "a\n", true}, {0x41, ArgumentType::flags}},
                  Argument{static_cast<uint64_t>(-2), ArgumentType::int64},
                  "ENOENT"};
  EXPECT_EQ(call_text(open), "open(\"a\\n\"…, 0x41) = -2 ENOENT");
}

TEST(Reasons, ReadTheSameBitsAsSignedOrUnsigned) {
  // cmp of -1 with 1
  const Comparison comparison{Comparison::Kind::integers, 4, 0xffffffff, 1, flag::sign};
  const auto reason = [&](x86::Condition condition) {
    std::string text;
    return append_reason(text, condition, comparison, {}) ? text : "none";
  };
  EXPECT_EQ(reason(x86::Condition::greater), "-1 <= 1 (signed)");
  EXPECT_EQ(reason(x86::Condition::above), "4294967295 > 1 (unsigned)");
  EXPECT_EQ(reason(x86::Condition::equal), "-1 != 1");
  EXPECT_EQ(reason(x86::Condition::overflow), "none");
}

}  // namespace
}  // namespace ripwalk::output
