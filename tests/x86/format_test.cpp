#include "x86/format.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "tests/x86/samples.h"
#include "x86/operands.h"

namespace ripwalk::x86 {
namespace {

struct Listed {
  Address rip;
  std::vector<uint8_t> bytes;
  std::string text;
};

// "  401106:\te8 ec ff ff ff \tcall   401106 <f>" becomes "call 0x401106".
std::optional<Listed> parse_listing(const std::string& line) {
  const size_t bytes_at = line.find(":\t");
  const size_t text_at = line.find('\t', bytes_at + 2);
  if (bytes_at == std::string::npos || text_at == std::string::npos) return std::nullopt;
  Listed listed{{std::stoull(line, nullptr, 16)}};
  for (size_t i = bytes_at + 2; i < text_at && line[i] != ' '; i += 3)
    listed.bytes.push_back(std::stoul(line.substr(i, 2), nullptr, 16));
  const size_t end = line.find_first_of("#<");
  for (const char c : line.substr(text_at + 1, end - text_at - 1))
    if (c != ' ' || !listed.text.ends_with(' ')) listed.text += c;
  if (listed.text.ends_with(' ')) listed.text.pop_back();
  if (end != std::string::npos && line[end] == '<')
    listed.text.insert(listed.text.rfind(' ') + 1, "0x");
  // Since 2.42, objdump spells out the count of a shift by one in AT&T syntax.
  if (const size_t one = listed.text.find(" $1,"); one != std::string::npos)
    listed.text.erase(one + 1, 3);
  return listed;
}

struct Agreement {
  size_t total = 0;
  size_t same = 0;
  std::map<std::string_view, std::string> examples;  // one difference for each mnemonic

  double share() const { return static_cast<double>(same) / static_cast<double>(total); }
  std::string differences() const {
    std::string all;
    for (const auto& [mnemonic, example] : examples) all += example;
    return all;
  }
};

Agreement compare_with_objdump(const std::string& input, Architecture architecture, Syntax syntax) {
  std::istringstream listing(output_of(fmt::format(
      "objdump --insn-width=15 -M {} {}", syntax == Syntax::intel ? "intel" : "att", input)));
  Agreement agreement;
  for (std::string line; std::getline(listing, line);) {
    const std::optional<Listed> listed = parse_listing(line);
    // objdump joins fwait to the next instruction; the CPU runs them one by one.
    if (!listed || (listed->bytes[0] == 0x9b && listed->bytes.size() > 1)) continue;
    const std::optional<Instruction> ours = decode(listed->bytes, listed->rip, architecture);
    const std::string text = ours ? format(*ours, syntax) : "(bad)";
    ++agreement.total;
    if (text == listed->text)
      ++agreement.same;
    else
      agreement.examples.emplace(ours ? ours->mnemonic : "",
                                 fmt::format("{}  ours: {}\n", line, text));
  }
  fmt::print("{} of {} as objdump has them\n", agreement.same, agreement.total);
  return agreement;
}

class FormatTest : public testing::TestWithParam<Syntax> {};

TEST_P(FormatTest, SpellsTheSystemLibrariesAsObjdumpDoes) {
  for (const auto& [option, architecture] :
       {std::pair("-m64", Architecture::x86_64), std::pair("-m32", Architecture::x86_32)}) {
    const Agreement agreement =
        compare_with_objdump(fmt::format("-d $(for l in libc.so.6 libm.so.6 libstdc++.so.6; do gcc "
                                         "{} -print-file-name=$l; done)",
                                         option),
                             architecture, GetParam());
    EXPECT_GT(agreement.total, 100'000U);
    EXPECT_EQ(agreement.same, agreement.total) << agreement.differences();
  }
}

// Prefixes that do nothing are left out. What still differs is mostly privileged or undocumented.
TEST_P(FormatTest, SpellsRandomInstructionsAsObjdumpDoes) {
  const std::string path = fmt::format("{}/random-{}.bin", testing::TempDir(), getpid());
  for (const auto& [machine, architecture] :
       {std::pair("i386:x86-64", Architecture::x86_64), std::pair("i386", Architecture::x86_32)}) {
    std::mt19937_64 random(1);
    std::ofstream file(path);
    for (int i = 0; i < 40'000; ++i) {
      const Instruction instruction = random_instruction(random, architecture, {});
      // objdump takes AMD's view that a 66 prefix shortens a branch, and then loses its place.
      if (instruction.flow != Flow::next && std::ranges::count(instruction.bytes.span(), 0x66))
        continue;
      for (const uint8_t byte : instruction.bytes.span()) file.put(static_cast<char>(byte));
    }
    file.close();
    const Agreement agreement = compare_with_objdump(
        fmt::format("-D -b binary -m {} {} | grep -vE 'rex|data16|addr16|addr32|repn?z|evex'",
                    machine, path),
        architecture, GetParam());
    EXPECT_GT(agreement.share(), 0.98) << agreement.differences();
  }
  std::filesystem::remove(path);
}

INSTANTIATE_TEST_SUITE_P(Syntaxes, FormatTest, testing::Values(Syntax::intel, Syntax::att),
                         [](const auto& test) { return test.index == 0 ? "Intel" : "Att"; });

TEST(Format, PutsTheSegmentOfLeaInItsOperand) {
  const Instruction padding = assemble(".byte 0x2e,0x8d,0x74,0x26,0", Architecture::x86_32);
  EXPECT_EQ(format(padding, Syntax::intel), "lea esi,cs:[esi+eiz*1+0x0]");
  EXPECT_EQ(format(assemble(".byte 0x64,0x8d,0x06"), Syntax::att), "lea %fs:(%rsi),%eax");
  EXPECT_EQ(format(assemble(".byte 0x2e,0x8d,0x06"), Syntax::att), "cs lea (%rsi),%eax");
}

TEST(FormatPieces, FollowTheOrderOfTheSyntax) {
  const Instruction add = assemble("lock add DWORD PTR [rbp-8],5");
  EXPECT_EQ(format_pieces(add, Syntax::intel).mnemonic, "lock add");
  EXPECT_THAT(format_pieces(add, Syntax::intel).operands,
              testing::ElementsAre("DWORD PTR [rbp-0x8]", "0x5"));
  EXPECT_EQ(format_pieces(add, Syntax::att).mnemonic, "lock addl");
  EXPECT_THAT(format_pieces(add, Syntax::att).operands, testing::ElementsAre("$0x5", "-0x8(%rbp)"));
}

}  // namespace
}  // namespace ripwalk::x86
