// A set of addresses as a chunk holds it: each range by its distance from the last, and its size.
#pragma once

#include <utility>

#include "model/interval_map.h"
#include "trace/rip/bytes.h"

namespace ripwalk::analysis {

inline void write_ranges(trace::ByteWriter& out, const RangeSet& ranges) {
  out.number(ranges.range_count());
  for (Address end; const AddressRange range : ranges.all()) {
    out.number(range.start - std::exchange(end, range.end));
    out.number(range.size());
  }
}

inline RangeSet read_ranges(trace::ByteReader& in) {
  RangeSet ranges;
  Address end;
  for (size_t left = in.count(); left > 0; --left) {
    const Address start = end + in.number();
    end = start + in.number();
    ranges.add({start, end});
  }
  return ranges;
}

}  // namespace ripwalk::analysis
