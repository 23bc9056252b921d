#include "replay/program/program.h"

#include <algorithm>

#include "analysis/moment/unfinished_folds.h"

namespace ripwalk::replay {

Program::Program(Timeline& timeline, std::vector<std::string> folders)
    : timeline_(timeline),
      stages_(stages_of(timeline.outline(), timeline.process())),
      files_(timeline.store(), std::move(folders)),
      traced_(timeline),
      has_folds_(analysis::folds_calls(timeline.outline().header().scope)) {}

const Stage& Program::stage_at(Time time) {
  const size_t events = timeline_.chunk(time.chunk)->run_at(time.index).outlined;
  return std::ranges::lower_bound(stages_.begin() + 1, stages_.end(), events, {},
                                  &Stage::first_event)[-1];
}

// The memory that other threads may already have written inside their unfinished folded calls.
const RangeSet& Program::unsettled_at(Cursor cursor) {
  if (!has_folds_) return unsettled_;
  const Time time = cursor.time;
  const Time start{time.chunk, timeline_.chunk(time.chunk)->run_at(time.index).items.first};
  if (unsettled_for_ == std::pair(start, cursor.thread)) return unsettled_;
  unsettled_for_.reset();
  unsettled_ = {};
  const auto ends_fold = [&](const Run& run) {
    if (const auto* syscall = run.event<Syscall>())
      for (const MemoryBlock& block : syscall->writes) unsettled_.add(block.range());
    if (const auto* folded = run.event<Folded>()) {
      for (const AddressRange range : folded->writes) unsettled_.add(range);
      if (folded->call.unlisted_writes) unsettled_.add(whole_address_space);
    }
    return run.has_steps() || !analysis::continues_fold(*std::get<const Event*>(run.held));
  };
  for (const ThreadNumber thread : threads_at(time))
    if (thread != cursor.thread)
      timeline_.find_run({time, timeline_.whole().end}, Direction::forward, thread, ends_fold);
  unsettled_for_ = {start, cursor.thread};
  return unsettled_;
}

void Program::settle_from_files(Time time, Address start, std::span<Byte> bytes,
                                Segments segments) {
  const size_t events = timeline_.chunk(time.chunk)->run_at(time.index).outlined;
  for (const MappedModule& mapped : stage_at(time).modules) {
    // GDB reads a function's code to set a breakpoint in it, also before its library is loaded.
    const bool is_whole = segments == Segments::read_only && mapped.is_mapped_after(events);
    if (!(is_whole ? mapped.module.range : mapped.module.code).contains(start)) continue;
    const auto& file = files_.find(mapped.module).file;
    if (!file) continue;
    const auto constant = file->read_constant({start.value - mapped.module.bias}, bytes.size());
    for (size_t i = 0; i < constant.size(); ++i)
      if (bytes[i].state != Byte::known) bytes[i] = {Byte::known, constant[i]};
  }
}

size_t Program::read_in_page(Cursor cursor, Address start, std::span<uint8_t> into) {
  const auto is_known = [](const Byte& byte) { return byte.state == Byte::known; };
  std::vector<Byte> bytes(into.size());
  traced_.recall(cursor.time, start, bytes);
  if (!std::ranges::all_of(bytes, is_known)) {
    for (Byte& byte : bytes)
      if (!is_known(byte)) byte = {};
    // GDB reads code at each stop, and steps hardly ever do.
    settle_from_files(cursor.time, start, bytes, Segments::code);
    traced_.foresee(cursor.time, start, bytes);
    settle_from_files(cursor.time, start, bytes, Segments::read_only);
  }
  size_t count = std::ranges::find_if_not(bytes, is_known) - bytes.begin();
  for (const AddressRange part : unsettled_at(cursor).parts_of(range_at(start, count)))
    count = std::min(count, part.start - start);
  std::ranges::transform(std::span(bytes).first(count), into.begin(), &Byte::value);
  return count;
}

size_t Program::MemoryAt::read(Address address, std::span<uint8_t> into) const {
  // Nothing is ever in the first page, nor in the kernel's half.
  constexpr AddressRange user_space{{page_size}, {uint64_t{1} << 63}};
  size_t done = 0;
  while (done < into.size() && user_space.contains(address + done)) {
    const Address start = address + done;
    const size_t wanted = std::min(into.size() - done, page_size - start.value % page_size);
    const size_t count = program_.read_in_page(cursor_, start, into.subspan(done, wanted));
    done += count;
    if (count < wanted) break;
  }
  return done;
}

}  // namespace ripwalk::replay
