#include "analysis/diff/outputs.h"

#include <fmt/format.h>
#include <unistd.h>

#include "analysis/diff/wording.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr ProcessNumber first_process{1};

std::string process_text(ProcessNumber process) {
  return process == first_process ? "the program"
                                  : fmt::format("process {}", static_cast<uint32_t>(process));
}

std::string stream_name(ProcessNumber process, uint64_t descriptor) {
  const std::string name = descriptor == STDOUT_FILENO   ? "standard output"
                           : descriptor == STDERR_FILENO ? "standard error"
                                                         : fmt::format("descriptor {}", descriptor);
  return process == first_process ? name : name + " of " + process_text(process);
}

// One has fewer bytes, and as far as they are known those are the other's first.
bool one_may_lag(const ByteStream& a, const ByteStream& b) {
  return a.size != b.size && (a.start.starts_with(b.start) || b.start.starts_with(a.start));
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
        b != exits[1].end() && status_text(a) != status_text(b->second))
      report.endings.push_back({process_text(process), {status_text(a), status_text(b->second)}});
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
    else if (a.bytes != b.bytes)
      report.outputs.push_back(
          {stream_name(process, descriptor), stream_text({&a.bytes, &b.bytes})});
  }
}

}  // namespace ripwalk::analysis::diff
