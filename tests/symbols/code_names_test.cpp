// What code addresses are called, against binutils.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "symbols/demangle.h"
#include "symbols/program_file.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/symbols/sample.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;
using symbols::Detail;

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

class EachBuild : public TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Symbols, EachBuild,
                         Values("names", "names_O2", "names_dwarf4", "names_split", "names_clang",
                                "names_clang_O2", "calls_O2", "calls_ibt", "calls_lld", "calls_32",
                                "calls_32_fixed", "calls_dwarf2", "calls_dwarf64", "clones"));

TEST_P(EachBuild, FunctionsAndStubsAreNamedAsObjdumpNamesThem) {
  const Sample sample(GetParam());
  size_t compared = 0;
  for (const auto& [address, label] : sample.labels()) {
    if (label.starts_with('.') || label.find("@plt-") != std::string::npos) continue;
    if (label == "__wrap_main") continue;  // it lies inside _start, and so starts no function
    EXPECT_EQ(sample->loc(address), label + "+0x0");
    EXPECT_EQ(sample->name_at(address), label);
    EXPECT_EQ(sample->routine_at(address)->is_plt, label.ends_with("@plt"));
    ++compared;
  }
  EXPECT_GT(compared, 10);
}

// The line table as readelf decodes it; addr2line can't read all of these builds.
TEST_P(EachBuild, LinesAgreeWithReadelf) {
  const Sample sample(GetParam());
  std::map<Address, std::string> rows;
  Address previous;
  for (const std::string& line : lines_of(run({"readelf", "-wLN", "-W", sample.path()}).out)) {
    std::string file, number, address;
    std::istringstream(line) >> file >> number >> address;
    if (!address.starts_with("0x")) continue;
    const Address at{Sample::bias + std::stoull(address, nullptr, 16)};
    // The end of a sequence cancels its own last row, but not another's first.
    if (number != "-")
      rows[at] = number == "0" ? "" : fmt::format("{}:{}", file, number);
    else if (at == previous || !rows.contains(at))
      rows[at] = "";
    previous = at;
  }
  size_t with_line = 0;
  for (const Address address : sample.instructions()) {
    const auto after = rows.upper_bound(address);
    const symbols::CodeLocation place = sample.describe(address);
    if (!place.function) continue;  // padding
    EXPECT_EQ(base_name(place.src), after == rows.begin() ? "" : std::prev(after)->second)
        << place.loc;
    with_line += !place.src.empty();
  }
  EXPECT_GT(with_line, 20);
}

class EachNamesBuild : public TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Symbols, EachNamesBuild,
                         Values("names", "names_O2", "names_dwarf4", "names_split", "names_clang",
                                "names_clang_O2"));

TEST_P(EachNamesBuild, InlinedCallsAreListedInnermostFirst) {
  const Sample sample(GetParam());
  const Function& function = sample.function("outermost(int)");
  EXPECT_EQ(function.src, "names.cpp:43");
  symbols::CodeLocation deepest;
  for (Address at = function.range.start; at < function.range.end; at = at + 1)
    if (sample.describe(at).inlined.size() == 2) deepest = sample.describe(at);
  EXPECT_THAT(deepest.inlined, ElementsAre(FieldsAre("innermost(int)", "names.cpp:42"),
                                           FieldsAre("middle(int)", "names.cpp:43")));
  ASSERT_EQ(deepest.src, "names.cpp:41");
  EXPECT_THAT(deepest.source->text, HasSubstr("int innermost(int value)"));
}

TEST(CodeNames, LinesOfCodeThatTheLinkerDiscardedAreIgnored) {
  const Sample sample("discarded");
  const AddressRange main = sample.function("main").range;
  std::vector<std::string> lines;
  for (Address at = main.start; at < main.end; at = at + 1)
    if (const std::string src = sample.describe(at).src; lines.empty() || src != lines.back())
      lines.push_back(src);
  EXPECT_THAT(lines,
              ElementsAre("discarded.c:8", "discarded.c:9", "discarded.c:10", "discarded.c:11"));
}

TEST(CodeNames, AHeaderIsShownAsItWasIncluded) {
  const Sample sample("names");
  EXPECT_EQ(sample.function("geometry::twice(int)").src, "shapes.h:10");
}

TEST(CodeNames, NamesAloneLeaveOutTheDebugInformation) {
  const Sample sample("names");
  const symbols::CodeLocation place =
      sample->describe(sample.address_of("main") + 4, Detail::names);
  EXPECT_EQ(place.loc, "main+0x4");
  EXPECT_EQ(place.src, "");
  EXPECT_THAT(place.function->parameters, IsEmpty());
}

TEST(CodeNames, AReturnAddressPastTheEndBelongsToTheCaller) {
  const Sample sample("calls");
  const AddressRange range = sample.function("ends_in_call").range;
  EXPECT_EQ(sample->loc(range.end), "main+0x0");
  const symbols::CodeLocation place = sample->describe(range.end, range.end - 1, Detail::full);
  EXPECT_EQ(place.loc, fmt::format("ends_in_call+{:#x}", range.size()));
  EXPECT_EQ(place.src, "calls.c:49");
}

TEST(CodeNames, StrippedCodeHasAModuleOffsetAndBounds) {
  const Function known = Sample("calls").function("recurse");
  const Sample sample("calls_stripped");
  const Address inside = known.range.start + 4;
  EXPECT_EQ(sample->loc(inside), fmt::format("calls_stripped+{:#x}", inside.value - Sample::bias));
  EXPECT_EQ(sample->routine_at(inside)->range, known.range);
  EXPECT_EQ(sample.describe(inside).function, nullptr);
}

TEST(CodeNames, StubsOfEveryLinkerAreFound) {
  for (const auto& [name, stub] : {std::pair{"calls_mold_stripped", "qsort@plt"},
                                   {"calls_32_mold", "qsort@plt"},
                                   {"calls_retpoline", "qsort@plt"},
                                   {"calls_static", "strnlen@plt"},
                                   {"calls_32_static", "strnlen@plt"}})
    EXPECT_THAT(symbols::read_code(Sample(name).path()).functions,
                Contains(::testing::Field(&symbols::CodeFunction::name, stub)))
        << name;
}

TEST(CodeNames, ThePublicAliasIsPreferred) {
  const Sample sample("calls_static");
  for (const std::string name : {"puts", "malloc", "free", "raise", "strchr", "signal"})
    EXPECT_EQ(sample->name_at(sample.address_of(name)), name);
}

TEST(CodeNames, TheBoundsOfSectionsAreNoVariables) {
  const Sample sample("calls");
  for (const char* const name : {"data_start", "__dso_handle", "_DYNAMIC", "__GNU_EH_FRAME_HDR"})
    EXPECT_EQ(sample->global_at(sample.address_of(name), {}, Detail::names).global, nullptr)
        << name;
}

TEST(Demangle, TakesRustsV0Scheme) {
  EXPECT_EQ(symbols::demangle("_RINvCs1234_3app7largestlEB2_"), "app::largest::<i32>");
  EXPECT_EQ(symbols::demangle("_RNvCs1234_3app4work.llvm.42"), "app::work [clone .llvm.42]");
  EXPECT_EQ(symbols::demangle("_Restore"), "_Restore");
}

TEST(Demangle, GivesUpOnANameThatKeepsDoubling) {
  // Each tuple holds the next one and a reference back to it, by its offset in one base-62 digit.
  const auto nested_tuples = [](size_t depth) {
    constexpr std::string_view digits =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::string path = "IC1f" + std::string(depth, 'T') + 'u';
    for (size_t inner = path.size() - 1; depth-- > 0; --inner)
      path += fmt::format("B{}_E", digits[inner - 1]);
    return "_R" + path + 'E';
  };
  EXPECT_EQ(symbols::demangle(nested_tuples(2)), "f::<(((), ()), ((), ()))>");
  EXPECT_EQ(symbols::demangle(nested_tuples(50)), nested_tuples(50));
}

TEST(Demangle, LeavesOtherNamesAlone) {
  EXPECT_EQ(symbols::demangle("_Z11return_zerov"), "return_zero()");
  EXPECT_EQ(symbols::demangle("i"), "i");
  EXPECT_EQ(symbols::demangle("_ZN3app4work17h0123456789abcdefE.llvm.42"),
            "app::work [clone .llvm.42]");
  EXPECT_EQ(symbols::demangle("_Zbroken"), "_Zbroken");
  EXPECT_EQ(symbols::demangle("_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE"),
            "core::ptr::drop<T>");
}

}  // namespace
}  // namespace ripwalk::testing
