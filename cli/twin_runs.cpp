#include "cli/twin_runs.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include "attach/find_program.h"
#include "model/error.h"
#include "output/jsonl/jsonl_writer.h"
#include "tracer/tracer.h"

namespace ripwalk::cli {
namespace {

// What a command's path and arguments take of the first stack. The kernel rounds the table of
// argc, argv and envp to 16 bytes (create_elf_tables).
size_t stack_need(const std::vector<std::string>& argv) {
  size_t words = 3 + argv.size() + 1;  // with the variable that pads
  for (char** variable = environ; *variable; ++variable) ++words;
  size_t size = attach::find_program(argv.front()).size() + words / 2 * 16;
  for (const std::string& argument : argv) size += argument.size() + 1;
  return size;
}

Both<std::vector<std::string>> paddings(const Both<CommandWords>& commands) {
  const Both<size_t> needs = {stack_need(commands[0].argv), stack_need(commands[1].argv)};
  if (needs[0] == needs[1]) return {};
  const auto padding = [&](size_t side) {
    return std::vector{"RIPWALK_PADDING=" +
                       std::string(std::ranges::max(needs) - needs[side], '.')};
  };
  return {padding(0), padding(1)};
}

Descriptor open_stream(const std::string& path, int flags) {
  Descriptor stream(::open(path.c_str(), flags | O_CLOEXEC));
  if (!stream) throw_errno("can't open " + path);
  return stream;
}

Descriptor open_input(const std::string& path) {
  if (path.empty() || path == "/dev/null") return open_stream(ScratchFile().path(), O_RDONLY);
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing) && !missing)
    throw Error(path +
                " is no regular file, so the two runs could not read it alike; save it to one");
  return open_stream(path, O_RDONLY);
}

void trace_into(const std::string& path, const attach::LaunchOptions& launch,
                const tracer::TraceOptions& options) {
  output::OutputFile file({.path = path, .always_compress = true});
  output::JsonlWriter writer(file);
  const End end = tracer::trace_program(launch, options, writer).end;
  file.close();
  if (end.reason == End::Reason::interrupted) throw Error("interrupted, so nothing was compared");
}

// The number of the first line that differs.
std::optional<uint64_t> first_differing_line(const std::string& a, const std::string& b) {
  Both<std::ifstream> files = {std::ifstream(a), std::ifstream(b)};
  for (uint64_t line = 1;;) {
    const int byte = files[0].rdbuf()->sbumpc();
    if (byte != files[1].rdbuf()->sbumpc()) return line;
    if (byte == EOF) return std::nullopt;
    line += byte == '\n';
  }
}

}  // namespace

// Any argument may name a file that the program is to read.
std::vector<std::string> TwinOptions::files_used() const {
  std::vector<std::string> files;
  for (const CommandWords& command : commands) {
    files.insert(files.end(), {attach::find_program(command.argv.front()), command.input});
    files.insert(files.end(), command.argv.begin() + 1, command.argv.end());
  }
  return files;
}

// Names and empties them first, so that no run starts unless all can be written.
void TwinRuns::prepare_files(const TwinOptions& options) {
  if (!options.keep_in.empty()) std::filesystem::create_directories(options.keep_in);
  for (size_t side = 0; side < 2; ++side) {
    Run& run = runs_[side];
    for (const auto& [file, ending] :
         {std::pair{&run.trace, "jsonl.zst"}, {&run.out, "stdout"}, {&run.err, "stderr"}}) {
      file->path = options.keep_in.empty()
                       ? file->scratch.emplace().path()
                       : fmt::format("{}/{}.{}", options.keep_in, "ab"[side], ending);
      output::OutputFile({.path = file->path, .protected_paths = options.files_used()}).close();
    }
  }
}

TwinRuns::TwinRuns(const TwinOptions& options) {
  const Both<std::vector<std::string>> padding = paddings(options.commands);
  const Both<Descriptor> inputs = {open_input(options.commands[0].input),
                                   open_input(options.commands[1].input)};
  tracer::TraceOptions trace = options.trace;
  std::random_device entropy;
  if (!trace.deterministic) trace.random_seed = uint64_t{entropy()} << 32 | entropy();
  prepare_files(options);

  for (size_t side = 0; side < 2; ++side) {
    const Run& run = runs_[side];
    const Descriptor out = open_stream(run.out.path, O_WRONLY);
    const Descriptor err = open_stream(run.err.path, O_WRONLY);
    trace_into(run.trace.path,
               {options.commands[side].argv,
                options.aslr,
                {inputs[side].get(), out.get(), err.get()},
                padding[side]},
               trace);
  }
}

std::vector<std::string> TwinRuns::remarks_on_output() const {
  std::vector<std::string> remarks;
  for (const auto& [stream, name] : {std::pair{&Run::out, "output"}, {&Run::err, "error"}}) {
    const File& a = runs_[0].*stream;
    if (const auto line = first_differing_line(a.path, (runs_[1].*stream).path))
      remarks.push_back(fmt::format("The standard {} of the two runs differs from line {} on{}.",
                                    name, *line, a.scratch ? "; --keep FOLDER saves it" : ""));
  }
  return remarks;
}

}  // namespace ripwalk::cli
