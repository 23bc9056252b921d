#include "analysis/diff/outputs.h"

#include <unistd.h>

#include "analysis/diff/evidence.h"
#include "analysis/diff/own_path.h"

namespace ripwalk::analysis::diff {
namespace {

// One has fewer bytes, and as far as they are known those are the other's first.
bool one_may_lag(const ByteStream& a, const ByteStream& b) {
  return a.size != b.size && (a.start.starts_with(b.start) || b.start.starts_with(a.start));
}

bool only_name_programs(const ByteStream& a, const ByteStream& b, const Report& report) {
  return a.size == a.start.size() && b.size == b.start.size() &&
         differ_only_in_own_path({a.start, b.start},
                                 {&report.traces[0].header, &report.traces[1].header});
}

bool may_lack_output(const TraceCursor& trace, const Report& report) {
  const WrittenStreams& written = trace.written();
  const bool may_print_other_values = report.level == Level::calls || report.differs_beyond;
  return written.may_write_unseen_bytes() ||
         (written.spawns() && !trace.summary().header.scope.follow_forks) ||
         (written.traces_printing() && !written.is_flushed() && may_print_other_values);
}

}  // namespace

void compare_endings(const Both<const TraceCursor*>& traces, Report& report) {
  Both<std::map<ProcessNumber, ExitStatus>> exits;
  for (size_t side = 0; side < 2; ++side) {
    exits[side] = traces[side]->exits();
    const std::optional<End>& end = traces[side]->summary().end;
    if (end && (end->status.code || !end->status.signal.empty()))
      exits[side][first_process] = end->status;
  }
  for (const auto& [process, a] : exits[0])
    if (const auto b = exits[1].find(process);
        b != exits[1].end() && (a.code != b->second.code || a.signal != b->second.signal))
      report.endings.push_back({process, {a, b->second}});
}

void compare_streams(const Both<const TraceCursor*>& traces, Report& report) {
  report.output_is_unseen =
      may_lack_output(*traces[0], report) || may_lack_output(*traces[1], report);
  std::map<std::pair<ProcessNumber, uint64_t>, Both<WrittenStreams::Stream>> pairs;
  for (size_t side = 0; side < 2; ++side)
    for (const auto& [key, stream] : traces[side]->written().streams()) pairs[key][side] = stream;

  const bool are_flushed = traces[0]->written().is_flushed() && traces[1]->written().is_flushed();
  for (const auto& [key, streams] : pairs) {
    const auto [process, descriptor] = key;
    const auto& [a, b] = streams;
    const bool is_captured =
        report.was_run && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
    if (a.is_partial || b.is_partial || (!are_flushed && one_may_lag(a.bytes, b.bytes)))
      report.output_is_unseen |= !is_captured;
    else if (a.bytes != b.bytes && !only_name_programs(a.bytes, b.bytes, report))
      report.outputs.push_back({process, descriptor, stream_values({&a.bytes, &b.bytes})});
  }
}

}  // namespace ripwalk::analysis::diff
