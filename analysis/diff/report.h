// What a comparison of two traces found. It holds facts, which output/answers/ puts into words, and
// it points to the sources' sites. Names are the program's bytes, not yet safe to show.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/diff/value.h"
#include "model/event.h"

namespace ripwalk::analysis::diff {

// Each of the first three includes those before it.
enum class Level : uint8_t { control, address, data, calls };

// Why values differ between two runs of one program on one input. Where several meet in a value,
// the last one names it.
enum class Noise : uint8_t {
  leftover,  // in unused stack or heap, or in a register after a call
  layout,
  canary,
  pointer_guard,
  file_identity,
  system_state,
  processor,
  process_id,
  clock,
  random,
};
constexpr size_t noise_count = static_cast<size_t>(Noise::random) + 1;

// A step of one trace. For a folded call it is the step that made the call.
struct StepLocation {
  uint64_t step = 0;
  const Site* site = nullptr;  // null if the thread has no such step
  std::string loc;             // the site's, or else that of the event there
  std::string src;
};

// What one side does where the two part.
struct Action {
  // clang-format off
  enum class Kind : uint8_t {
    takes_branch, falls_through, runs_instruction, repeats, goes_on, makes_system_call,
    ends, lacks_thread, gets_signal, forks, executes, is_traced_again, is_traced_from,
    calls, returns, jumps_out, is_called_back,
  };
  // clang-format on

  Kind kind = Kind::ends;
  std::string name;     // of the function, signal, program or place
  uint64_t number = 0;  // of iterations, or the address of a place without a name
  std::vector<NamedValue> arguments;
};

// What one side did alone, between parting and meeting.
struct Detour {
  uint64_t steps = 0;
  std::vector<StepLocation> lines;   // the first few source lines that it entered
  std::vector<std::string> calls;    // the first few functions that it called
  std::optional<NamedValue> effect;  // the last value that it made
};

struct Occurrence {
  Both<uint64_t> steps{};
  std::optional<Both<uint64_t>> meeting;  // the first steps that are paired again

  // What it has in place of its Difference's members. The first occurrence leaves them empty.
  std::string call;
  std::optional<std::vector<NamedValue>> arguments;
  std::vector<ValuePair> values;
  std::optional<Both<Action>> outcomes;
};

// What made a value differ first.
struct Source {
  enum class Kind : uint8_t {
    call,
    paths,
    argv,
    environment,
    instruction,
    changed_instruction,
    initial_register,  // as it was when tracing began
    untraced_write,
  };

  Kind kind = Kind::call;
  std::string name;   // of the function, register or variable, or the instruction's assembly
  size_t number = 0;  // in argv
  Value address;      // of memory without a name
};

// Where a differing value entered the runs.
struct Origin {
  Source source;
  StepLocation at;  // in A
  std::vector<ValuePair> values;
};

// The source line at which the runs of two builds first part.
struct PartingLine {
  bool is_edited = false;
  Both<std::optional<std::string>> texts;  // none if the build lacks the line; empty if unknown
};

// All that differed in one way at one place. The details are those of the first time.
struct Difference {
  // For Level::calls: a call that only one side makes, or its arguments or result.
  Level kind = Level::control;
  ThreadNumber thread{};
  Both<StepLocation> at;
  Backtrace backtrace;  // of A
  std::string call;     // the function or system call that differs, if it is one
  std::optional<std::vector<NamedValue>> arguments;  // A's, if a traced function's result differs
  std::vector<ValuePair> values;

  // For parted paths.
  std::optional<StepLocation> comparison;  // it set the flags, and `values` are its operands
  std::optional<Both<Action>> outcomes;
  std::optional<Both<Detour>> detours;
  std::optional<Both<StepLocation>> meeting;

  std::optional<PartingLine> line;
  std::optional<Origin> origin;
  std::optional<Noise> noise;  // its cause, if that is noise
  bool follows = false;        // it only passes on a value that differed before

  uint64_t count = 0;
  std::vector<Occurrence> occurrences;  // the first ones, as far as Findings has room
};

// As exit statuses.
enum class Verdict : uint8_t {
  same,
  different,
  incomplete,  // no difference was found, but the traces can't show that there is none
};

// What keeps two traces from showing that their runs are the same.
enum class Gap : uint8_t {
  a_is_cut,
  b_is_cut,
  different_limits,
  cut_at_different_points,
  nothing_compared,
};

struct DifferingEnd {
  ProcessNumber process{};
  Both<ExitStatus> statuses;
};

struct DifferingOutput {
  ProcessNumber process{};
  uint64_t descriptor = 0;
  Both<Value> bytes;
};

// The first line that differs in a stream that diff captured.
struct DifferingLine {
  uint64_t descriptor = 0;
  uint64_t number = 0;
  bool is_kept = false;  // the streams were saved for the user
};

struct TraceSummary {
  Header header;
  std::optional<End> end;
  uint64_t steps = 0;
  uint64_t folded_calls = 0;
  int64_t untraced_children = 0;
  bool has_opaque_calls = false;    // folded calls that may read what the trace doesn't show
  std::set<std::string> build_ids;  // of all modules

  bool ends_by(End::Reason reason) const { return end && end->reason == reason; }
};

struct Report {
  Verdict verdict = Verdict::same;
  Level level = Level::data;
  Both<TraceSummary> traces;
  uint64_t compared = 0;  // pairs of steps, or of calls

  // Paths first, then addresses, then values; each in the order of their first occurrence. For
  // two builds, the line where they part comes before their calls.
  std::vector<Difference> differences;
  std::vector<DifferingEnd> endings;
  std::vector<DifferingOutput> outputs;
  uint64_t unlisted = 0;                // occurrences at places past the limit of the list
  std::optional<Level> differs_beyond;  // the first level past `level` that would find something

  std::array<uint64_t, noise_count> set_aside{};  // steps and calls, by their noise
  std::vector<Difference> noise;                  // their places

  bool was_run = false;  // diff ran the commands itself
  // The commands, the builds or some values differ for another reason than noise.
  bool inputs_differ = false;
  bool noise_reached_calls = false;  // so it may have been printed

  // Each of these is a reason why the verdict can't be `same`.
  bool folded_calls_may_differ = false;
  bool children_may_differ = false;
  bool output_is_unseen = false;  // bytes may have been written that the traces lack
  std::vector<Gap> gaps;

  // These only qualify the verdict.
  std::vector<std::string> ignored_functions;  // a compiler may have inlined or merged them
  std::vector<DifferingLine> differing_lines;
  bool may_be_unseen_noise = false;    // what untraced code handed to the scope may be noise
  bool calls_may_carry_noise = false;  // Level::calls can't follow it
  bool ran_again_with_libraries = false;
  bool ran_again_with_children = false;
};

}  // namespace ripwalk::analysis::diff
