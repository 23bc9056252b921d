// Globals, locals, parameters and their types.
#include <gmock/gmock.h>

#include "tests/symbols/sample.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;
using symbols::Detail;

// "a:rdi" or "i:cfa+0" for each parameter.
std::vector<std::string> places(const std::vector<Parameter>& parameters) {
  std::vector<std::string> found;
  found.reserve(parameters.size());
  for (const Parameter& each : parameters)
    found.push_back(each.name + ':' +
                    (each.reg          ? std::string(register_name(*each.reg, 16))
                     : each.cfa_offset ? "cfa+" + std::to_string(*each.cfa_offset)
                                       : "?"));
  return found;
}

const Variable& variable(const Function& function, std::string_view name) {
  const auto found = std::ranges::find(function.variables, name, &Variable::name);
  if (found == function.variables.end())
    throw std::runtime_error("no variable " + std::string(name));
  return *found;
}

class Variables : public TestWithParam<const char*> {
 protected:
  const Global& global(Address address) const {
    const auto span = sample->global_at(address, sample.address_of("main"), Detail::full);
    if (!span.global) throw std::runtime_error("no global there");
    return *span.global;
  }

  const Sample sample{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Symbols, Variables,
                         Values("names", "names_O2", "names_dwarf4", "names_split", "names_clang",
                                "names_clang_O2"));

TEST_P(Variables, ScalarArgumentsFillRegistersAndThenTheStack) {
  const Function& function =
      sample.function("scalars(char, double, long, float, int*, int, int, int, int)");
  EXPECT_THAT(places(function.parameters),
              ElementsAre("a:rdi", "b:xmm0", "c:rsi", "d:xmm1", "e:rdx", "f:rcx", "g:r8", "h:r9",
                          "i:cfa+0"));
  EXPECT_EQ(function.result.kind, TypeKind::signed_integer);
  EXPECT_EQ(function.parameters[0].type.kind, TypeKind::character);
  EXPECT_THAT(function.parameters[4].type, FieldsAre("int *", TypeKind::pointer, 8, IsEmpty(),
                                                     ::testing::StartsWith("int#"), 0, false));
}

TEST_P(Variables, StructuresAreClassifiedByTheirMembers) {
  const Function& function = sample.function("records(geometry::Point, Mixed, Large, Owner, int)");
  EXPECT_THAT(places(function.parameters),
              ElementsAre("point:rsi", "mixed:?", "large:cfa+0", "owner:?", "last:r8"));
}

TEST_P(Variables, AGlobalHasItsNestedType) {
  const Address start = sample.address_of("geometry::unit");
  const Global& unit = global(start + 5);
  EXPECT_EQ(unit.name, "geometry::unit");
  EXPECT_EQ(unit.address, start);
  EXPECT_EQ(sample->name_at(start + 8), "geometry::unit+0x8");
  ASSERT_THAT(unit.type, FieldsAre("Shape", TypeKind::structure, 24, SizeIs(2), "", 0, false));
  EXPECT_THAT(unit.type.fields[1],
              FieldsAre("label", 16, ::testing::Field(&Type::name, "const char *")));
  const Type& corners = unit.type.fields[0].type;
  ASSERT_THAT(corners, FieldsAre("Point[2]", TypeKind::array, 16, SizeIs(1), "", 0, false));
  EXPECT_THAT(corners.fields[0].type.fields,
              ElementsAre(FieldsAre("x", 0, _), FieldsAre("y", 4, _)));

  const Type& grid = global(sample.address_of("geometry::grid")).type;
  ASSERT_THAT(grid, FieldsAre(EndsWith("[2][3]"), TypeKind::array, 12, SizeIs(1), "", 0, false));
  EXPECT_THAT(grid.fields[0].type,
              FieldsAre(EndsWith("[3]"), TypeKind::array, 6, SizeIs(1), "", 0, false));
}

TEST_P(Variables, AStaticLocalHasItsPlainName) {
  const Global& calls = global(sample.address_of("(anonymous namespace)::count_calls()::calls"));
  EXPECT_EQ(calls.name, "calls");
  EXPECT_EQ(calls.type.name, "volatile int");
}

TEST_P(Variables, LocalsAreRelativeToTheCfaAndLiveInTheirBlock) {
  const Function& function = sample.function("locals(int)");
  const Variable& a = variable(function, "a");
  const Variable& i = variable(function, "i");
  EXPECT_EQ(a.base, FrameBase::cfa);
  EXPECT_EQ(i.base, FrameBase::cfa);
  EXPECT_LT(a.offset, -8);
  EXPECT_EQ(std::abs(a.offset - i.offset), 4);
  EXPECT_LT(a.live_from, i.live_from);
}

TEST(SharedSlot, GoesByTheInnermostVariable) {
  const Sample sample("slots");
  const Function& function = sample.function("share");
  const Variable& outer = variable(function, "outer");
  for (const char* const name : {"in_block", "in_callee"}) {
    const Variable& inner = variable(function, name);
    EXPECT_EQ(inner.offset, outer.offset);
    EXPECT_LE(outer.live_from, inner.live_from);
    EXPECT_LT(&inner, &outer) << "the first live variable gives the name";
  }
}

TEST(GlobalSpans, TileTheModule) {
  const Sample sample("names");
  const AddressRange module = sample->module().range;
  size_t globals = 0;
  for (Address at = module.start; at < module.end;) {
    const symbols::GlobalSpan span = sample->global_at(at, {}, Detail::names);
    ASSERT_EQ(span.range.start, at);
    ASSERT_TRUE(span.range.contains(at));
    EXPECT_EQ(sample->global_at(span.range.end - 1, {}, Detail::names).global, span.global);
    globals += span.global != nullptr;
    at = span.range.end;
  }
  EXPECT_GE(globals, 4);
  EXPECT_EQ(sample->name_at(sample.address_of("std::cout")), "std::cout");
}

TEST(Parameters, AreOnTheStackIn32BitCode) {
  EXPECT_THAT(places(Sample("calls_32").function("compare").parameters),
              ElementsAre("a:cfa+0", "b:cfa+4"));
}

TEST(Parameters, OfUnusualTypesFollowThePsAbi) {
  const Sample sample("arguments");
  const auto in = [&](const char* name) { return places(sample.function(name).parameters); };
  EXPECT_THAT(in("aligned"), ElementsAre("three:cfa+0", "aligned:cfa+32", "last:rdi"));
  EXPECT_THAT(in("extended"), ElementsAre("real:cfa+0", "other:xmm0", "last:rdi"));
  EXPECT_THAT(in("decimal"), ElementsAre("real:xmm0", "last:rdi"));
  EXPECT_THAT(in("quadruple"), ElementsAre("first:rdi", "real:xmm0", "last:rsi"));
  EXPECT_THAT(in("wrapped"), ElementsAre("wrapped:?", "other:?", "last:?"));
  EXPECT_THAT(in("gives_complex"), ElementsAre("last:rdi"));
  EXPECT_THAT(in("gives_complex_extended"), ElementsAre("last:rdi"));
  EXPECT_THAT(in("gives_complex_quadruple"), ElementsAre("last:rsi"));
  EXPECT_THAT(in("bits"), ElementsAre("bits:?", "last:rdx"));
  EXPECT_THAT(in("lanes"), ElementsAre("lanes:?", "other:xmm1", "last:rsi"));
  EXPECT_THAT(in("gives_half"), ElementsAre("last:rsi"));
}

TEST(Parameters, FollowTheAddressOfAResultThatCannotBeCopied) {
  const Sample sample("pinned");
  EXPECT_THAT(places(sample.function("pinned(int)").parameters), ElementsAre("last:rsi"));
  EXPECT_THAT(places(sample.function("movable(int)").parameters), ElementsAre("last:rdi"));
}

// The compiler leaves a 32-bit argument where it arrived, and says where that is.
TEST(Parameters, OfUnusualTypesAreWhereTheCompilerFindsThemIn32BitCode) {
  const Sample sample("arguments_32");
  for (const char* const name : {"aligned", "extended", "decimal", "quadruple", "gives_complex",
                                 "gives_complex_extended", "gives_complex_quadruple"}) {
    const Function& function = sample.function(name);
    EXPECT_EQ(function.parameters.back().cfa_offset, variable(function, "last").offset) << name;
  }
  EXPECT_THAT(places(sample.function("wrapped").parameters).back(), "last:?");
}

TEST(Types, OfOneByteAreNumbersUnlessTheyAreChars) {
  const Sample sample("arguments");
  std::vector<TypeKind> kinds;
  for (const Parameter& each : sample.function("small").parameters) kinds.push_back(each.type.kind);
  using enum TypeKind;
  EXPECT_THAT(kinds, ElementsAre(unsigned_integer, unsigned_integer, unsigned_integer,
                                 signed_integer, character));
}

TEST(Parameters, OfACloneComeFromTheDebugInformation) {
  EXPECT_THAT(places(Sample("clones").function("scale.constprop.0").parameters),
              ElementsAre("factor:?", "value:rdi"));
}

TEST(Parameters, OfADeclaredFunctionAreKnown) {
  const Sample sample("names");
  const symbols::Signature* const found = sample->declaration("printf", sample.address_of("main"));
  ASSERT_NE(found, nullptr);
  EXPECT_EQ(found->result.name, "int");
  EXPECT_THAT(places(found->parameters), ElementsAre(":rdi"));
  EXPECT_EQ(sample->declaration("no_such_function", sample.address_of("main")), nullptr);
}

}  // namespace
}  // namespace ripwalk::testing
