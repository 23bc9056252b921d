// A report of diff spells a value as the text view does.
#include "output/answers/diff_words.h"

#include <gtest/gtest.h>

#include "output/text/calls.h"

namespace ripwalk::output {
namespace {

using namespace analysis::diff;

TEST(DiffWords, SpellANumberByItsTypeOrElseByItsInstruction) {
  EXPECT_EQ(spelled(Number{2'000'000, 4, TypeKind::signed_integer, "mov"}), "2000000");
  EXPECT_EQ(spelled(Number{2'000'000, 4, TypeKind::unknown, "add"}), "2000000");
  EXPECT_EQ(spelled(Number{2'000'000, 4, TypeKind::unknown, "mov"}), "0x1e8480");
  EXPECT_EQ(spelled(Number{0xffffffff, 4, TypeKind::unsigned_integer, "mov"}), "4294967295");
  EXPECT_EQ(spelled(Number{0x3fc00000, 4, TypeKind::floating, "addss"}), "1.5");
  EXPECT_EQ(spelled(Number{'s', 1}), "115 's'");
}

TEST(DiffWords, AgreeWithTheTextView) {
  for (const uint64_t bits : {0UL, 200UL, 1'000'000UL, 2'000'000UL, 0xffffffffUL, 1UL << 62}) {
    for (const char* mnemonic : {"mov", "add", "xor"}) {
      std::string text;
      append_number(text, bits, 8, radix_of(mnemonic), {});
      EXPECT_EQ(spelled(Number{bits, 8, TypeKind::unknown, mnemonic}), text);
    }
    for (const ArgumentType type : {ArgumentType::int32, ArgumentType::size, ArgumentType::flags})
      EXPECT_EQ(spelled(TypedWord{bits, type}), argument_text({bits, type}));
  }
  const std::string awkward("a\t\"\x1b\0", 5);
  EXPECT_EQ(spelled(Excerpt{awkward}), argument_text({0, ArgumentType::string, awkward}));
}

}  // namespace
}  // namespace ripwalk::output
