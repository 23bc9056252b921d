#include "abi/functions/prototype.h"

#include <gtest/gtest.h>

namespace ripwalk::abi {
namespace {

using enum ArgumentType;
using enum Architecture;
using enum FormatParameter::Family;
using Types = std::vector<ArgumentType>;

Prototype prototype(std::string_view name, Architecture architecture = x86_64) {
  return find_prototype(name, architecture).value();
}

TEST(Prototype, KnowsTheCLibrary) {
  EXPECT_EQ(prototype("strtol@plt").parameters, (Types{string, pointer, int32}));
  EXPECT_EQ(prototype("strtol").result, int64);
  EXPECT_EQ(prototype("strtol", x86_32).result, int32);
  EXPECT_EQ(prototype("free").result, std::nullopt);
  EXPECT_FALSE(find_prototype("frobnicate", x86_64));
}

TEST(Prototype, KnowsGlibcsVariants) {
  EXPECT_EQ(prototype("__snprintf_chk").format->index, 4U);
  EXPECT_EQ(prototype("__isoc99_sscanf").format->family, scan);
  EXPECT_EQ(prototype("__memcpy_chk").parameters, (Types{pointer, pointer, size}));
  EXPECT_EQ(prototype("__recv_chk").parameters, (Types{int32, pointer, size, size, int32}));
  EXPECT_EQ(prototype("__recvfrom_chk").parameters.at(4), int32);
  EXPECT_EQ(prototype("__fgets_unlocked_chk").parameters, (Types{pointer, size, int32, pointer}));
  EXPECT_EQ(prototype("__fread_unlocked_chk").parameters.size(), 5U);
  EXPECT_EQ(prototype("lseek64", x86_32).parameters, (Types{int32, int64, int32}));
  EXPECT_EQ(prototype("fputs_unlocked").parameters, (Types{string, pointer}));
  EXPECT_EQ(prototype("powf").parameters, (Types{float32, float32}));
  EXPECT_EQ(prototype("modf").result, float64);
  EXPECT_FALSE(find_prototype("putsf", x86_64));
}

TEST(Prototype, ReadsCxxNames) {
  EXPECT_EQ(prototype("std::ostream::operator<<(int)").parameters, (Types{pointer, int32}));
  EXPECT_EQ(prototype("std::ostream::operator<<(std::ostream& (*)(std::ostream&))").parameters,
            (Types{pointer, pointer}));
  EXPECT_EQ(prototype("std::basic_ostream<char, std::char_traits<char> >& std::operator<< "
                      "<std::char_traits<char> >(std::basic_ostream<char, std::char_traits<char> "
                      ">&, char const*)")
                .parameters,
            (Types{pointer, string}));
  EXPECT_EQ(prototype("std::istream& std::operator>><char, std::char_traits<char> >(std::istream&, "
                      "char&)")
                .parameters,
            (Types{pointer, pointer}));
  EXPECT_EQ(prototype("std::ostream& std::ostream::_M_insert<double>(double)").parameters,
            (Types{pointer, float64}));
  EXPECT_EQ(prototype("std::ostream::write(char const*, long)").parameters,
            (Types{pointer, pointer, int64}));
  EXPECT_EQ(prototype("operator new[](unsigned long)").parameters, Types{size});
  EXPECT_EQ(prototype("operator delete(void*, unsigned long)").result, std::nullopt);
  EXPECT_EQ(prototype("std::ios_base::Init::Init()").parameters, Types{pointer});
  EXPECT_EQ(prototype("std::__cxx11::basic_string<char, std::char_traits<char>, "
                      "std::allocator<char> >::size() const")
                .result,
            size);
}

TEST(Prototype, DoesNotGuessAtHiddenArguments) {
  for (const char* name :
       {"shape::area(int)", "make_name(int)", "std::string::substr(unsigned long)", "(", ")(",
        "f(,)", "operator<(int"})
    EXPECT_FALSE(find_prototype(name, x86_64)) << name;
}

TEST(Format, GivesWhatPrintfTakes) {
  EXPECT_EQ(format_arguments("%d%% %-8s %5.2f %c %m %lu %lld %p", print, x86_64),
            (Types{int32, string, float64, character, size, int64, pointer}));
  EXPECT_EQ(format_arguments("%*.*s", print, x86_64), (Types{int32, int32, pointer}));
  EXPECT_EQ(format_arguments("%ld %llu", print, x86_32), (Types{int32, int64}));
}

TEST(Format, StopsWhereItIsUnsure) {
  EXPECT_EQ(format_arguments("%d %Lf %d", print, x86_64), Types{int32});
  EXPECT_EQ(format_arguments("%2$s %1$d", print, x86_64), Types{});
  EXPECT_EQ(format_arguments("%d %l", print, x86_64), Types{int32});
}

TEST(Format, GivesWhatScanfFills) {
  EXPECT_EQ(format_arguments("%d %*s %[^]%d] %% %ms", scan, x86_64), Types(3, pointer));
}

}  // namespace
}  // namespace ripwalk::abi
