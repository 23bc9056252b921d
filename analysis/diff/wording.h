// Places and values, put into the words of a report.
#pragma once

#include <span>
#include <string>

#include "analysis/diff/pairing/thread_cursor.h"

namespace ripwalk::analysis::diff {

StepLocation spot_of(const Site& site, uint64_t step);
// The lane's head if that is a step, else its last step.
StepLocation head_spot(const ThreadCursor& lane);
StepLocation last_spot(const ThreadCursor& lane);

// Fills in the thread, the spots and the backtrace. `site` is A's, if there is one.
void place_at(Difference& difference, const Lanes& lanes, const Site* site,
              Both<StepLocation> spots);
void place_at_heads(Difference& difference, const Lanes& lanes);

// "&table+0x40", "libc.so.6+0x1f20", "0x7ffe1230 (stack)"; empty if it points nowhere known.
std::string address_text(Address address, const ProcessState& process);
// By what it looks like: an address, a small signed number, or bits.
std::string number_text(uint64_t value, uint32_t size, const ProcessState& process);
std::string floating_text(uint64_t bits, uint32_t size);
std::string argument_text(const Argument& argument, const ProcessState& process);
Both<std::string> argument_texts(const Both<const Argument*>& arguments, const Lanes& lanes);
// Two runs of bytes, from a little before where they first differ.
Both<std::string> bytes_text(Both<std::span<const uint8_t>> bytes, const Lanes& lanes);
Both<std::string> string_text(Both<std::string_view> strings);
Both<std::string> stream_text(const Both<const ByteStream*>& streams);
std::string flags_text(uint64_t rflags, uint64_t which);  // "ZF=0 SF=1"
std::string status_text(const ExitStatus& status);
// "atoi()"; a demangled name has its parentheses already.
std::string function_text(std::string_view name);

}  // namespace ripwalk::analysis::diff
