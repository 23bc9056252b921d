// From names and lines to addresses.
#include "symbols/lookup.h"

#include <gmock/gmock.h>

#include "symbols/function_name.h"
#include "tests/symbols/sample.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;
using namespace symbols;

std::vector<std::string> found(const Sample& sample, std::string_view name) {
  std::vector<std::string> names;
  for (const FunctionMatch& match : find_functions(*sample, name)) {
    EXPECT_EQ(match.entry, sample.address_of(match.name));
    names.push_back(match.name);
  }
  return names;
}

std::vector<Address> locate(const Sample& sample, std::string_view text) {
  return find_location(*sample, parse_location(text));
}

TEST(FindFunctions, TakesNamesAsPeopleTypeThem) {
  const Sample sample("names");
  const std::string of_side = "geometry::area(int)";
  const std::string of_shape = "geometry::area(geometry::Shape const&, char const*)";
  EXPECT_THAT(found(sample, "area"), ElementsAre(of_side, of_shape));
  EXPECT_THAT(found(sample, "geometry::area"), ElementsAre(of_side, of_shape));
  EXPECT_THAT(found(sample, "area(int)"), ElementsAre(of_side));
  EXPECT_THAT(found(sample, "_ZN8geometry4areaEi"), ElementsAre(of_side));
  EXPECT_THAT(found(sample, "area(const geometry::Shape &, const char *)"), ElementsAre(of_shape));
  EXPECT_THAT(found(sample, "largest"), SizeIs(2));
  EXPECT_THAT(found(sample, "largest<int>"), ElementsAre("int geometry::largest<int>(int, int)"));
  EXPECT_THAT(found(sample, "Shape::width"), ElementsAre("geometry::Shape::width() const"));
  EXPECT_THAT(found(sample, "operator<"), SizeIs(1));
  EXPECT_THAT(found(sample, "count_calls"), SizeIs(1));
  EXPECT_THAT(found(sample, "~Owner"), SizeIs(1));
  EXPECT_THAT(found(sample, "main()"), ElementsAre("main"));
  for (const char* const other :
       {"rea", "metry::area", "::area", "area(long)", "unit", "printf", ""})
    EXPECT_THAT(found(sample, other), IsEmpty()) << other;
}

TEST(FindFunctions, MatchesAwkwardCppNames) {
  for (const auto& [typed, full] : std::initializer_list<std::pair<const char*, const char*>>{
           {"operator()", "main::{lambda(int)#1}::operator()(int) const"},
           {"std::operator<<", "std::ostream& std::operator<< <char>(std::ostream&, char)"},
           {"operator new", "operator new(unsigned long)"},
           {"A::operator->", "A::operator->() const"},
           {"A::operator bool", "A::operator bool() const"},
           {"operator<=>", "A::operator<=>(A const&) const"},
           {"std::vector::push_back", "std::vector<int, std::allocator<int> >::push_back(int&&)"},
           {"std::to_string", "std::__cxx11::to_string(int)"},
           {"name", "name[abi:cxx11](void (*)(int))"},
           {"f::Local::g", "f(int)::Local::g()"},
           {"call", "std::function<void (int)> call<int>(int)"},
           {"main.(*T).run", "main.(*T).run"}})
    EXPECT_NE(FunctionName(typed).match(FunctionName(full)), FunctionName::Match::none) << full;
  for (const auto& [typed, full] : std::initializer_list<std::pair<const char*, const char*>>{
           {"operator<", "A::operator<<(int)"},
           {"operator new", "operator new[](unsigned long)"},
           {"f", "f(int)::Local::g()"},
           {"vector", "std::vector<int>::size() const"}})
    EXPECT_EQ(FunctionName(typed).match(FunctionName(full)), FunctionName::Match::none) << full;
}

TEST(FindFunctions, CountsClonesButNotColdPieces) {
  const Sample sample("clones");
  EXPECT_THAT(found(sample, "scale"), ElementsAre("scale.constprop.0"));
  EXPECT_THAT(found(sample, "check"), ElementsAre("check"));
  EXPECT_TRUE(sample->routine_at(sample.address_of("check.cold"))->is_fragment);
}

TEST(FindFunctions, KnowsAliasesAndIfuncs) {
  const Sample sample("calls_static");
  EXPECT_EQ(find_functions(*sample, "_IO_puts").at(0).entry, sample.address_of("puts"));
  const FunctionMatch match = find_functions(*sample, "strnlen").at(0);
  EXPECT_TRUE(match.is_ifunc);
  ASSERT_THAT(match.ifunc_slots, Not(IsEmpty()));
  EXPECT_EQ(sample->name_at(match.ifunc_slots[0]), "strnlen@got");
}

TEST(FindLocation, TakesOffsetsAddressesAndLines) {
  for (const char* const name : {"names", "names_clang", "names_split"}) {
    const Sample sample(name);
    const Address main = sample.address_of("main");
    EXPECT_THAT(locate(sample, "main+0x4"), ElementsAre(main + 4));
    EXPECT_THAT(locate(sample, "main+11"), ElementsAre(main + 11));
    EXPECT_THAT(locate(sample, std::to_string(main.value)), ElementsAre(main));
    EXPECT_THAT(locate(sample, "names.cpp:45"), ElementsAre(sample.address_of("locals(int)")));
    EXPECT_THAT(locate(sample, "symbols/names.cpp:47"), SizeIs(1)) << "a loop starts once";
    EXPECT_EQ(sample.describe(locate(sample, "names.cpp:48").at(0)).src, "names.cpp:49");
    EXPECT_THAT(locate(sample, "names.cpp:27"), SizeIs(2)) << "a template has two instances";
    for (const char* const other : {"ames.cpp:45", "names.cpp:9999", "0x10", "main+0x100000"})
      EXPECT_THAT(locate(sample, other), IsEmpty()) << other;
  }
}

TEST(FindFunctions, ExplainsAMiss) {
  const Sample sample("names_O2");
  EXPECT_THAT(found(sample, "twice"), IsEmpty());
  EXPECT_TRUE(is_inlined(*sample, "geometry::twice"));
  EXPECT_FALSE(is_inlined(*sample, "thrice"));
  const LoadedFile* const files[] = {&*sample};
  EXPECT_THAT(near_names(files, "aera"), ElementsAre("geometry::area"));
  EXPECT_THAT(near_names(files, "outer"), ElementsAre("outermost"));
  EXPECT_THAT(near_names(files, "Main"), Contains("main"));
  EXPECT_THAT(near_names(files, "xylophone"), IsEmpty());
}

TEST(FindMain, ReadsAStrippedProgramsStartUpCode) {
  for (const std::string name :
       {"calls", "calls_O2", "calls_static", "calls_static_pie", "calls_lld", "calls_mold",
        "calls_musl", "calls_musl_pie", "calls_32", "calls_32_fixed", "calls_32_static"}) {
    const Sample original(name);
    const Sample stripped(name + "_stripped");
    const Address main = original.address_of("main");
    EXPECT_EQ(find_main(*original), main) << name;
    EXPECT_EQ(find_main(*stripped), main) << name;
    EXPECT_EQ(stripped->loc(main + 1), "main+0x1") << name;
    EXPECT_EQ(entry_point(*stripped), original.address_of("_start")) << name;
  }
}

}  // namespace
}  // namespace ripwalk::testing
