// Traces two commands under equal conditions, for `diff --run`.
#pragma once

#include <string>

#include "analysis/diff/report.h"
#include "cli/command_words.h"
#include "trace/file/destination.h"
#include "trace/file/scratch_file.h"
#include "tracer/options.h"

namespace ripwalk::cli {

using analysis::diff::Both;

struct TwinOptions {
  Both<CommandWords> commands;
  Both<std::string> named_programs;  // the sources, where the programs were built from those
  tracer::TraceOptions trace;
  std::optional<uint64_t> max_size;  // of each trace
  bool aslr = false;
  std::string keep_in;  // a folder for the traces and outputs; without it they are temporary

  // The programs and their inputs, which no output may replace.
  std::vector<std::string> files_used() const;
  bool have_same_input() const;
};

// Both have the same stack position and random seed, and regular files for their streams.
class TwinRuns {
 public:
  explicit TwinRuns(const TwinOptions& options);

  const std::string& trace_path(size_t side) const { return runs_[side].trace.path; }
  // Adds what the captured streams show, which a scope that ends with main may miss.
  void compare_output(analysis::diff::Report& report) const;

 private:
  // What is to be kept replaces an older file only once both runs are over.
  struct File {
    std::optional<trace::ScratchFile> scratch;
    std::optional<trace::Destination> kept;
    std::string path;  // where the contents are now
  };

  struct Run {
    File trace;
    File out;
    File err;
  };

  void prepare_files(const TwinOptions& options);
  void keep_files(bool has_steps);

  Both<Run> runs_;
};

}  // namespace ripwalk::cli
