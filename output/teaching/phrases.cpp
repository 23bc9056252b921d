#include "output/teaching/phrases.h"

#include <algorithm>
#include <array>
#include <span>

namespace ripwalk::output {
namespace {

struct Phrase {
  std::string_view mnemonics;  // with a space after each
  std::string_view text;
};

// clang-format off
constexpr Phrase whole_phrases[] = {
    {"mov movabs movd movq movaps movapd movups movupd movdqa movdqu movdqa32 movdqa64 movdqu8 "
     "movdqu16 movdqu32 movdqu64 lddqu kmovb kmovw kmovd kmovq ", "Copies {1} to {0}"},
    {"movntdq movntps movntpd movnti ", "Copies {1} to {0}, past the caches"},
    {"movss ", "Copies a float from {b} to {0}"},
    {"movsd ", "Copies a double from {b} to {0}"},
    {"movzx ", "Copies {1} to {0}, filling the upper bits with zeros"},
    {"movsx movsxd ", "Copies {1} to {0}, filling the upper bits with its sign"},
    {"movbe ", "Copies {1} to {0}, reversing its bytes"},
    {"lea ", "Works out {1} and puts that number in {0}; it reads no memory"},
    {"xchg ", "Swaps {0} and {1}"},
    {"xadd ", "Adds {1} to {0}, whose old value goes to {1}"},
    {"cmpxchg ", "If {0} equals {ax}, stores {1} there; if not, loads it into {ax}"},
    {"push ", "Lowers {sp} by {word} and stores {0} at the new top of the stack"},
    {"pop ", "Loads the top of the stack into {0} and raises {sp} by {word}"},
    {"pushf ", "Pushes the flags"},
    {"popf ", "Pops the flags"},
    {"call ", "Pushes the return address {next}, which is that of the next instruction, and jumps to {target}"},
    {"ret ", "Pops the return address off the stack and jumps to it"},
    {"jmp ", "Jumps to {target}"},
    {"enter ", "Makes a frame: pushes {bp}, points it there, and lowers {sp} by {0}"},
    {"leave ", "Drops the frame: copies {bp} to {sp}, then pops the caller's {bp}"},
    {"add ", "Adds {1} to {0}"},
    {"adc adcx ", "Adds {1} and the carry flag to {0}"},
    {"sub ", "Subtracts {1} from {0}"},
    {"sbb ", "Subtracts {1} and the carry flag from {0}"},
    {"inc ", "Adds 1 to {0}"},
    {"dec ", "Subtracts 1 from {0}"},
    {"neg ", "Changes the sign of {0}"},
    {"imul ", "Multiplies {a} by {b}, into {0}"},
    {"mul ", "Multiplies {ax} by {0}, unsigned, into {dx} (the high half) and {ax}"},
    {"div ", "Divides {dx}:{ax} by {0}, unsigned: the quotient goes to {ax} and the remainder to {dx}"},
    {"idiv ", "Divides {dx}:{ax} by {0}, signed: the quotient goes to {ax} and the remainder to {dx}"},
    {"cmp ", "Compares {0} with {1} by subtracting, and keeps only the flags"},
    {"test ", "Takes the bitwise AND of {0} and {1}, and keeps only the flags"},
    {"and pand pandd pandq andps andpd ", "Puts the bitwise AND of {a} and {b} in {0}"},
    {"andn pandn pandnd pandnq andnps andnpd ", "Puts the bits of {b} that {a} lacks in {0}"},
    {"or por pord porq orps orpd ", "Puts the bitwise OR of {a} and {b} in {0}"},
    {"xor pxor pxord pxorq xorps xorpd ", "Puts the bitwise exclusive OR of {a} and {b} in {0}"},
    {"not ", "Flips every bit of {0}"},
    {"shl shlx ", "Shifts {a} left by {b}; each place doubles it"},
    {"shr shrx ", "Shifts {a} right by {b}, bringing in zeros; each place halves an unsigned number"},
    {"sar sarx ", "Shifts {a} right by {b}, keeping its sign; each place halves it, rounding down"},
    {"rol ", "Rotates the bits of {a} left by {b}"},
    {"ror rorx ", "Rotates the bits of {a} right by {b}"},
    {"bswap ", "Reverses the bytes of {0}"},
    {"bt ", "Copies bit {1} of {0} to the carry flag"},
    {"bts ", "Copies bit {1} of {0} to the carry flag, then sets it"},
    {"btr ", "Copies bit {1} of {0} to the carry flag, then clears it"},
    {"btc ", "Copies bit {1} of {0} to the carry flag, then flips it"},
    {"bsf tzcnt ", "Puts the position of the lowest set bit of {1} in {0}"},
    {"bsr ", "Puts the position of the highest set bit of {1} in {0}"},
    {"lzcnt ", "Counts the leading zero bits of {1}, into {0}"},
    {"popcnt ", "Counts the set bits of {1}, into {0}"},
    {"cbw ", "Extends al to ax with its sign"},
    {"cwde ", "Extends ax to eax with its sign"},
    {"cdqe ", "Extends eax to rax with its sign"},
    {"cwd cdq cqo ", "Fills {dx} with the sign of {ax}, as a signed division needs"},
    {"movs ", "Copies {1} to {0} and moves both pointers on"},
    {"stos ", "Stores {1} in {0} and moves the pointer on"},
    {"lods ", "Loads {1} into {0} and moves the pointer on"},
    {"scas cmps ", "Compares {0} with {1} and moves on"},
    {"cld ", "Makes string instructions go up through memory"},
    {"std ", "Makes string instructions go down through memory"},
    {"nop ", "Does nothing: compilers use it as padding"},
    {"endbr64 endbr32 ", "Marks a place where an indirect jump or call may land, and does nothing else"},
    {"pause ", "Tells the CPU that this loop is waiting for another thread"},
    {"lfence sfence mfence ", "Lets earlier memory accesses finish before later ones"},
    {"prefetcht0 prefetcht1 prefetcht2 prefetchnta prefetchw ", "Asks the cache to fetch {0} early"},
    {"syscall sysenter int ", "Enters the kernel: a system call's number is in {ax}, and so is its result"},
    {"int3 ", "Stops at a breakpoint, with SIGTRAP"},
    {"ud2 ", "Is illegal on purpose, and raises SIGILL"},
    {"hlt ", "Would halt the CPU, which only the kernel may do"},
    {"cpuid ", "Asks the CPU about itself: the question is in eax, the answer in eax, ebx, ecx and edx"},
    {"rdtsc rdtscp ", "Reads the CPU's time-stamp counter into edx:eax"},
    {"rdrand rdseed ", "Puts a random number in {0}"},
    {"xsave xsavec xsaveopt fxsave ", "Saves the vector and floating-point registers to memory"},
    {"xrstor fxrstor ", "Restores the vector and floating-point registers from memory"},
    {"zeroupper ", "Clears all but the low 16 bytes of the vector registers, to keep SSE code fast"},
    {"ucomiss ucomisd comiss comisd fcomi fcomip fucomi fucomip ",
     "Compares {0} with {1} as floating-point numbers; the flags read as if unsigned, and PF=1 means NaN"},
    {"cvtsi2ss ", "Converts the integer in {b} to a float in {0}"},
    {"cvtsi2sd ", "Converts the integer in {b} to a double in {0}"},
    {"cvtss2sd ", "Converts the float in {b} to a double in {0}"},
    {"cvtsd2ss ", "Rounds the double in {b} to a float in {0}"},
    {"cvttss2si cvttsd2si ", "Converts {1} to an integer in {0}, dropping the fraction"},
    {"cvtss2si cvtsd2si ", "Rounds {1} to an integer in {0}"},
    {"pmovmskb movmskps movmskpd ", "Gathers the top bit of each element of {1} into {0}"},
    {"pshufb ", "Picks bytes of {a} by the indices in {b}, into {0}"},
    {"pbroadcastb pbroadcastw pbroadcastd pbroadcastq broadcastss broadcastsd ",
     "Fills every element of {0} with the first of {1}"},
    {"kortestb kortestw kortestd kortestq ", "Tests whether {0} and {1} together have no bit set, or all"},
    {"fld ", "Pushes {0} on the x87 stack"},
    {"fild ", "Pushes the integer in {0} on the x87 stack"},
    {"fld1 ", "Pushes 1 on the x87 stack"},
    {"fldz ", "Pushes 0 on the x87 stack"},
    {"fst ", "Stores the top of the x87 stack in {0}"},
    {"fstp ", "Pops the top of the x87 stack into {0}"},
    {"fistp fisttp ", "Pops the top of the x87 stack into {0}, as an integer"},
    {"fxch ", "Swaps the top of the x87 stack with {0}"},
};

// These take a suffix that says what the elements are.
constexpr Phrase element_phrases[] = {
    {"add padd ", "Adds {a} and {b}, into {0}"},
    {"sub psub ", "Subtracts {b} from {a}, into {0}"},
    {"mul pmull ", "Multiplies {a} by {b}, into {0}"},
    {"div ", "Divides {a} by {b}, into {0}"},
    {"sqrt ", "Puts the square root of {b} in {0}"},
    {"min pmins pminu ", "Puts the smaller of {a} and {b} in {0}"},
    {"max pmaxs pmaxu ", "Puts the larger of {a} and {b} in {0}"},
    {"pcmpeq cmpeq ", "Marks in {0} where {a} equals {b}"},
    {"pcmpneq cmpneq ", "Marks in {0} where {a} differs from {b}"},
    {"pcmpgt ", "Marks in {0} where {a} is greater than {b}"},
    {"psll ", "Shifts {a} left by {b}"},
    {"psrl psra ", "Shifts {a} right by {b}"},
    {"fmadd132 ", "Multiplies {0} by {2} and adds {1}, rounding once"},
    {"fmadd213 ", "Multiplies {0} by {1} and adds {2}, rounding once"},
    {"fmadd231 ", "Adds the product of {1} and {2} to {0}, rounding once"},
};

constexpr Phrase suffixes[] = {
    {"ss", "as floats"}, {"sd", "as doubles"}, {"ps", "float by float"}, {"pd", "double by double"},
    {"b", "byte by byte"}, {"w", "for each 2-byte integer"}, {"d", "for each 4-byte integer"},
    {"q", "for each 8-byte integer"},
};
// clang-format on

std::string_view find_in(std::span<const Phrase> phrases, std::string_view mnemonic) {
  const std::string word = ' ' + std::string(mnemonic) + ' ';
  const auto found = std::ranges::find_if(phrases, [&](const Phrase& phrase) {
    return phrase.mnemonics.starts_with(std::string_view(word).substr(1)) ||
           phrase.mnemonics.find(word) != std::string_view::npos;
  });
  return found == phrases.end() ? "" : found->text;
}

}  // namespace

std::string phrase_for(std::string_view mnemonic, size_t operand_count) {
  if (mnemonic == "imul" && operand_count == 1)
    return "Multiplies {ax} by {0}, signed, into {dx} (the high half) and {ax}";
  // An AVX instruction does what its SSE namesake does.
  if (mnemonic.starts_with('v')) mnemonic.remove_prefix(1);
  if (const std::string_view text = find_in(whole_phrases, mnemonic); !text.empty())
    return std::string(text);
  for (const auto& [suffix, manner] : suffixes) {
    if (!mnemonic.ends_with(suffix) || mnemonic.starts_with('p') != (suffix.size() == 1)) continue;
    const std::string_view stem = mnemonic.substr(0, mnemonic.size() - suffix.size());
    if (const std::string_view text = find_in(element_phrases, stem); !text.empty())
      return std::string(text).append(", ").append(manner);
  }
  return {};
}

std::string_view meaning_of(x86::Condition condition) {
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

}  // namespace ripwalk::output
