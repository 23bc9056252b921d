// Takes what a report shows out of the two runs, as they are at that moment: places and values.
#pragma once

#include <span>

#include "analysis/diff/pairing/thread_cursor.h"

namespace ripwalk::analysis::diff {

inline StepLocation location_of(const Site& site, uint64_t step) {
  return {step, &site, site.loc, site.src};
}
// The lane's head if that is a step, else its last step.
StepLocation head_location(const ThreadCursor& lane);
StepLocation last_location(const ThreadCursor& lane);

// Fills in the thread, the locations and the backtrace. `site` is A's, if there is one.
void place_at(Difference& difference, const Lanes& lanes, const Site* site,
              Both<StepLocation> locations);
void place_at_heads(Difference& difference, const Lanes& lanes);

// What the lane does at its head, or that it has ended.
Action next_action(const ThreadCursor& lane);

// That of the variable that the lane's step at `site` touches, if it is just one number.
TypeKind type_of(const Access& access, const Site& site, const ThreadCursor& lane);

Value address_value(Address address, const ProcessState& process);
// The number, or the address that it seems to be.
Value number_value(const Number& number, const ProcessState& process);
Value argument_value(const Argument& argument, const ProcessState& process);
Both<Value> argument_values(const Both<const Argument*>& arguments, const Lanes& lanes);

// Up to 8 bytes are numbers with the type and mnemonic of `form`. More bytes, and the next two, are
// excerpts that start a little before where the sides first differ.
Both<Value> byte_values(Both<std::span<const uint8_t>> bytes, const Lanes& lanes, Number form = {});
Both<Value> string_values(Both<std::string_view> strings);
Both<Value> stream_values(const Both<const ByteStream*>& streams);

}  // namespace ripwalk::analysis::diff
