// What a comparison of two traces found. It owns all its data; names and texts are the program's
// bytes, not yet safe for a terminal or a page.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/event.h"

namespace ripwalk::analysis::diff {

// Something of trace A, and of trace B.
template <typename T>
using Both = std::array<T, 2>;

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

std::string_view name_of(Level level);
std::string_view name_of(Noise noise);         // "process_id"
std::string_view description_of(Noise noise);  // "process and thread ids"

// A step of one trace. For a folded call it is the step that made the call.
struct StepLocation {
  uint64_t step = 0;
  std::string loc;
  std::string src;
  std::string source;  // the line's text
  std::string assembly;
  std::string target;  // where a direct branch goes, as a name or `loc`
};

struct NamedValues {
  std::string name;
  Both<std::string> values;
};

// What one side did alone, between parting and meeting.
struct Detour {
  uint64_t steps = 0;
  std::vector<StepLocation> lines;  // the first few source lines that it entered
  std::vector<std::string> calls;   // the first few functions that it called
  std::string effect;               // the last value that it made: "eax=14"
};

struct Occurrence {
  Both<uint64_t> steps{};
  std::optional<Both<uint64_t>> meeting;  // the first steps that are paired again
};

// Where a differing value entered the runs.
struct Origin {
  std::string what;   // "atoi()", "argv[1]"
  StepLocation spot;  // in A
  std::vector<NamedValues> values;
};

// All that differed in one way at one place. The details are those of the first time.
struct Difference {
  // For Level::calls: a call that only one side makes, or its arguments or result.
  Level kind = Level::control;
  ThreadNumber thread{};
  Both<StepLocation> at;
  Backtrace backtrace;  // of A
  std::string call;     // the function or system call that differs, if it is one
  std::vector<NamedValues> values;

  // For parted paths.
  std::optional<StepLocation> comparison;  // it set the flags, and `values` are its operands
  Both<std::string> outcomes;              // "taken", "SIGSEGV"
  std::optional<Both<Detour>> detours;
  std::optional<Both<StepLocation>> meeting;

  std::optional<Origin> origin;
  std::optional<Noise> noise;  // its cause, if that is noise
  bool follows = false;        // it only passes on a value that differed before

  uint64_t count = 0;
  std::vector<Occurrence> occurrences;  // the first 1,000 of parted paths, else the first 10
};

// As exit statuses.
enum class Verdict : uint8_t {
  same,
  different,
  incomplete,  // no difference was found, but the traces can't show that there is none
};
std::string_view name_of(Verdict verdict);

struct TraceSummary {
  Header header;
  std::optional<End> end;
  uint64_t steps = 0;
  uint64_t folded_calls = 0;
  bool has_opaque_calls = false;    // folded calls that may read what the trace doesn't show
  std::set<std::string> build_ids;  // of all modules
};

struct Report {
  Verdict verdict = Verdict::same;
  Level level = Level::data;
  Both<TraceSummary> traces;
  uint64_t compared = 0;  // pairs of steps, or of calls

  // Paths first, then addresses, then values; each in the order of their first occurrence.
  std::vector<Difference> differences;
  std::vector<NamedValues> endings;     // of the processes that ended differently
  std::vector<NamedValues> outputs;     // the files and streams that got different bytes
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
  bool output_is_unseen = false;  // bytes may have been written that the traces lack
  std::vector<std::string> gaps;

  std::vector<std::string> notes;  // what else limits it
};

}  // namespace ripwalk::analysis::diff
