#include "analysis/chunks/chunk_changes.h"

#include <utility>

namespace ripwalk::analysis {

namespace {

void write_ranges(trace::ByteWriter& out, const RangeSet& ranges) {
  out.number(ranges.range_count());
  for (Address end; const AddressRange range : ranges.all()) {
    out.number(range.start - std::exchange(end, range.end));
    out.number(range.size());
  }
}

RangeSet read_ranges(trace::ByteReader& in) {
  RangeSet ranges;
  Address end;
  for (size_t left = in.count(); left > 0; --left) {
    const Address start = end + in.number();
    end = start + in.number();
    ranges.add({start, end});
  }
  return ranges;
}

}  // namespace

void ChunkChanges::write(trace::ByteWriter& out) const {
  out.number(has_crash);
  out.number(threads.size());
  for (const ThreadNumber thread : threads) out.number(static_cast<uint64_t>(thread));
  out.number(children.size());
  for (const auto& [child, parent] : children) {
    out.number(static_cast<uint64_t>(child));
    out.number(static_cast<uint64_t>(parent));
  }
  for (const auto& [process, changed] : memory) {
    out.number(static_cast<uint64_t>(process));
    write_ranges(out, changed.shown);
    write_ranges(out, changed.forgotten);
  }
}

ChunkChanges ChunkChanges::read(std::string_view bytes) {
  trace::ByteReader in(bytes);
  ChunkChanges changes{.has_crash = in.number() != 0};
  const auto process = [&] { return static_cast<ProcessNumber>(in.number()); };
  for (size_t left = in.count(); left > 0; --left)
    changes.threads.insert(static_cast<ThreadNumber>(in.number()));
  for (size_t left = in.count(); left > 0; --left) changes.children.insert({process(), process()});
  while (!in.empty()) changes.memory.insert({process(), {read_ranges(in), read_ranges(in)}});
  return changes;
}

}  // namespace ripwalk::analysis
