#include "x86/conditions.h"

namespace ripwalk::x86 {

void append_flags(std::string& out, uint64_t rflags, uint64_t which) {
  std::array<char, 5 * named_flags.size()> text;
  char* end = text.data();
  for (const auto& [bit, name] : named_flags)
    if (which & bit)
      for (const char c : {name[0], name[1], '=', rflags & bit ? '1' : '0', ' '}) *end++ = c;
  if (end != text.data()) out.append(text.data(), end - text.data() - 1);
}

std::string_view meaning_of(Condition condition) {
  constexpr std::array<std::string_view, 20> meanings = {
      "the last result overflowed as a signed number (OF=1)",
      "the last result didn't overflow as a signed number (OF=0)",
      "the last comparison gave below, unsigned (CF=1)",
      "the last comparison gave above or equal, unsigned (CF=0)",
      "the last comparison gave equal, or the last result was zero (ZF=1)",
      "the last comparison gave not equal, or the last result wasn't zero (ZF=0)",
      "the last comparison gave below or equal, unsigned (CF=1 or ZF=1)",
      "the last comparison gave above, unsigned (CF=0 and ZF=0)",
      "the last result was negative (SF=1)",
      "the last result wasn't negative (SF=0)",
      "a NaN was compared, or the last result had even parity (PF=1)",
      "no NaN was compared, or the last result had odd parity (PF=0)",
      "the last comparison gave less, signed (SF≠OF)",
      "the last comparison gave greater or equal, signed (SF=OF)",
      "the last comparison gave less or equal, signed (ZF=1 or SF≠OF)",
      "the last comparison gave greater, signed (ZF=0 and SF=OF)",
      "the count in rcx is zero",
      "the count in rcx, less one, isn't zero",
      "the count in rcx, less one, isn't zero and ZF=1",
      "the count in rcx, less one, isn't zero and ZF=0"};
  return meanings[static_cast<size_t>(condition)];
}

}  // namespace ripwalk::x86
