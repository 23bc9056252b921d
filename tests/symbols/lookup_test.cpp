// From names and lines to addresses.
#include "symbols/lookup.h"

#include <gmock/gmock.h>

#include "abi/names/function_name.h"
#include "symbols/demangle.h"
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

abi::Match match(const char* typed, const char* full,
                 Architecture architecture = Architecture::x86_64) {
  return abi::FunctionName(typed).match(abi::FunctionName(full), architecture);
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
    EXPECT_NE(match(typed, full), abi::Match::none) << full;
  for (const auto& [typed, full] : std::initializer_list<std::pair<const char*, const char*>>{
           {"operator<", "A::operator<<(int)"},
           {"operator new", "operator new[](unsigned long)"},
           {"f", "f(int)::Local::g()"},
           {"vector", "std::vector<int>::size() const"}})
    EXPECT_EQ(match(typed, full), abi::Match::none) << full;
}

TEST(FindFunctions, MatchesRustsPaths) {
  const char* const method = "<app::Square<u8> as app::Shape>::area";
  for (const auto& [typed, full] : std::initializer_list<std::pair<const char*, const char*>>{
           {"largest", "app::largest::<i32>"},
           {"largest::<i32>", "app::largest::<i32>"},
           {"app::apply", "app::apply::<fn(i32) -> app::Square>"},
           {"Square::new", "<app::Square>::new"},
           {"area", method},
           {"app::Square::area", method},
           {method, method}})
    EXPECT_NE(match(typed, full), abi::Match::none) << typed;
  EXPECT_EQ(match("largest::<u8>", "app::largest::<i32>"), abi::Match::none);
  EXPECT_EQ(match("<app::Square<u8> as app::Field>::area", method), abi::Match::none);
  EXPECT_EQ(match("classify", "app::classify::{closure#0}"), abi::Match::none);
}

TEST(FindFunctions, TakesTypesAsTheSourceSpellsThem) {
  using Pairs = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [typed, full] :
       Pairs{{"f(unsigned, long int, signed)", "f(unsigned int, long, int)"},
             {"f(std::size_t, uint8_t, int64_t)", "f(unsigned long, unsigned char, long)"},
             {"f(const int n, const char *const text)", "f(int, char const*)"},
             {"f(struct S *s, FILE *)", "f((anonymous namespace)::S*, _IO_FILE*)"},
             {"f(int (*)(const void *))", "f(int (*)(void const*))"},
             {"f(std::array<int, 3>)", "f(std::array<int, 3ul>)"},
             {"f(ostream&)", "f(std::ostream&)"},
             {"std::string::size",
              "std::__cxx11::basic_string<char, std::char_traits<char> >::size() const"}})
    EXPECT_EQ(match(typed, full), abi::Match::exact) << typed;
  for (const auto& [typed, full] :
       Pairs{{"f(const std::string&)",
              "f(std::__cxx11::basic_string<char, std::char_traits<char> > const&)"},
             {"f(const vector<int> &v, int)",
              "f(std::vector<int, std::allocator<int> > const&, int)"},
             {"f(Shape, Inner)", "f(geometry::Shape, Outer<int>::Inner)"},
             {"f(vector&)", "f(std::vector<int, std::allocator<int> >&)"},
             {"std::vector<int>::size", "std::vector<int, std::allocator<int> >::size() const"}})
    EXPECT_EQ(match(typed, full), abi::Match::partial) << typed;
  for (const auto& [typed, full] :
       Pairs{{"f(int)", "f(int, int)"},
             {"f()", "f(int)"},
             {"f(int)", "f()"},
             {"f(char)", "f(signed char)"},
             {"f(long)", "f(long long)"},
             {"f(double)", "f(long double)"},
             {"f(char*)", "f(char const*)"},
             {"f(const char**)", "f(char* const*)"},
             {"f(size_t)", "f(unsigned int)"},
             {"f(Outer)", "f(Outer::Inner)"},
             {"f(vector<int>)", "f(std::vector<long, std::allocator<long> >)"},
             {"std::string::size", "std::basic_string<wchar_t>::size() const"},
             {"f(<<, >)", "f(int)"}})
    EXPECT_EQ(match(typed, full), abi::Match::none) << typed;
  EXPECT_EQ(match("f(size_t)", "f(unsigned int)", Architecture::x86_32), abi::Match::exact);
}

TEST(MatchesGlob, LooksAtTheNameAndNotAtTheTypesAroundIt) {
  const Sample sample("names");
  const auto matches = [&](const char* symbol, const char* glob) {
    return matches_glob(*sample, {.name = demangle(symbol), .symbol = symbol}, glob);
  };
  const char* const takes_vector = "_Z4mineiRSt6vectorIiSaIiEE";
  const char* const makes_vector = "_Z4makeIiESt6vectorIT_SaIS1_EES1_";
  const char* const std_move = "_ZSt4moveIRiEONSt16remove_referenceIT_E4typeEOS2_";
  EXPECT_FALSE(matches(takes_vector, "std::*"));
  EXPECT_FALSE(matches(takes_vector, "*vector*"));
  EXPECT_FALSE(matches(makes_vector, "std::*"));
  EXPECT_TRUE(matches(takes_vector, "*(int, std::*"));
  for (const char* const glob : {"make", "ma?e", "make<*>", "make<int>(int)", "m*(int)"})
    EXPECT_TRUE(matches(makes_vector, glob)) << glob;
  for (const char* const glob : {"std::*", "std::move", "*::move", "move"})
    EXPECT_TRUE(matches(std_move, glob)) << glob;
  EXPECT_TRUE(matches("_Z2nmB5cxx11v", "n?"));
  EXPECT_TRUE(matches("_Z1fi.cold", "f"));
  for (const char* const glob : {"scale", "s*e", "*.constprop.*"})
    EXPECT_TRUE(matches("scale.constprop.0", glob)) << glob;
  EXPECT_FALSE(matches("scaled", "scale"));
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
    EXPECT_THAT(locate(sample, "main + 11"), ElementsAre(main + 11));
    EXPECT_THAT(locate(sample, '*' + std::to_string(main.value)), ElementsAre(main));
    EXPECT_THAT(locate(sample, "names.cpp:45:6"), ElementsAre(sample.address_of("locals(int)")));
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
  EXPECT_THAT(near_names(files, "main@plt"), Contains("main"));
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
  }
}

}  // namespace
}  // namespace ripwalk::testing
