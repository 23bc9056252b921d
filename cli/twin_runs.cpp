#include "cli/twin_runs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include "analysis/chunks/checkpointer.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/own_path.h"
#include "cli/patience.h"
#include "model/error.h"
#include "trace/file/size_limit.h"
#include "trace/file/stored_bytes.h"
#include "trace/jsonl/jsonl_writer.h"
#include "trace/rip/rip_writer.h"
#include "tracer/tracer.h"

namespace ripwalk::cli {
namespace {

attach::LaunchOptions launch_of(const CommandWords& command) {
  return {.argv = command.argv, .extra_environment = command.assignments};
}

// What a command's path and arguments take of the first stack. The kernel rounds the table of
// argc, argv and envp to 16 bytes (create_elf_tables).
size_t stack_need(const CommandWords& command) {
  const attach::LaunchOptions launch = launch_of(command);
  const std::vector<std::string>& argv = command.argv;
  const size_t words =
      3 + argv.size() + launch.environment().size() + 1;  // with the variable that pads
  size_t size = launch.program().size() + words / 2 * 16;
  for (const std::string& argument : argv) size += argument.size() + 1;
  return size;
}

Both<std::vector<std::string>> paddings(const Both<CommandWords>& commands) {
  const Both<size_t> needs = {stack_need(commands[0]), stack_need(commands[1])};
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
  if (path.empty() || path == "/dev/null")
    return open_stream(trace::ScratchFile().path(), O_RDONLY);
  std::error_code missing;
  if (!std::filesystem::is_regular_file(path, missing) && !missing)
    throw Error(path +
                " is no regular file, so the two runs could not read it alike; save it to one");
  return open_stream(path, O_RDONLY);
}

// A trace that is kept is JSONL, for other tools to read. The store is quicker and smaller.
End trace_into(const std::string& path, bool is_kept, const attach::LaunchOptions& launch,
               tracer::TraceOptions options, std::optional<uint64_t> max_size) {
  trace::OutputFile file({.path = path,
                          .max_size = max_size.value_or(trace::OutputSettings::half_of_the_room),
                          .always_compress = is_kept});
  std::optional<trace::JsonlWriter> lines;
  std::optional<trace::RipWriter> store;
  if (is_kept) {
    lines.emplace(file);
  } else {
    store.emplace(file, analysis::make_checkpointer(), trace::RipWriter::Encoding::in_background);
    options.sites_held_by_sink = [&] { return store->release_sites(); };
  }
  trace::SizeLimit limit(lines ? static_cast<EventSink&>(*lines) : *store, file);
  const End end = tracer::trace_program(launch, options, limit).end;
  file.close();
  return end;
}

// Frees each part of the scratch file as it goes, so that the disk needn't hold it twice.
void move_contents(const trace::ScratchFile& from, trace::Destination& to) {
  trace::StoredBytes stored(from.path());
  std::vector<char> buffer(1 << 20);
  // The last write is empty, so that an empty file too replaces the old one.
  for (uint64_t position = 0, size = 1; size != 0; position += size) {
    size = stored.read(position, buffer);
    ::fallocate(from.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(position), static_cast<off_t>(size));
    to.write({buffer.data(), size}, trace::Destination::Boundary::end_of_unit);
  }
}

struct DifferingLine {
  uint64_t number = 1;
  Both<std::string> texts;  // near the first byte that differs
};

std::optional<DifferingLine> first_differing_line(const std::string& a, const std::string& b) {
  constexpr size_t context = 40;
  Both<std::ifstream> files = {std::ifstream(a), std::ifstream(b)};
  DifferingLine line;
  std::string start;
  for (int byte = 0; (byte = files[0].rdbuf()->sgetc()) == files[1].rdbuf()->sgetc();) {
    if (byte == EOF) return std::nullopt;
    for (std::ifstream& file : files) file.rdbuf()->sbumpc();
    if (start.size() == 2 * context) start.erase(0, context);
    start += static_cast<char>(byte);
    line.number += byte == '\n';
    if (byte == '\n') start.clear();
  }
  for (size_t side = 0; side < 2; ++side) {
    std::string rest(context, '\0');
    rest.resize(files[side].rdbuf()->sgetn(rest.data(), context));
    line.texts[side] = start + rest;
  }
  return line;
}

bool only_name_programs(const Both<std::string>& paths, const analysis::diff::Report& report) {
  constexpr size_t most_bytes = 16 << 20;
  Both<std::string> texts;
  for (size_t side = 0; side < 2; ++side) {
    if (std::filesystem::file_size(paths[side]) > most_bytes) return false;
    std::ifstream file(paths[side]);
    texts[side].assign(std::istreambuf_iterator(file), {});
  }
  return analysis::diff::differ_only_in_own_path(
      {texts[0], texts[1]}, {&report.traces[0].header, &report.traces[1].header});
}

}  // namespace

// Any argument may name a file that the program is to read.
std::vector<std::string> TwinOptions::files_used() const {
  std::vector<std::string> files;
  for (size_t side = 0; side < 2; ++side) {
    const CommandWords& command = commands[side];
    if (named_programs[side] != command.argv.front()) files.push_back(named_programs[side]);
    files.insert(files.end(), {launch_of(command).program(), command.input});
    files.insert(files.end(), command.argv.begin() + 1, command.argv.end());
  }
  return files;
}

bool TwinOptions::have_same_input() const {
  return commands[0].assignments == commands[1].assignments &&
         !first_differing_line(commands[0].input, commands[1].input);
}

// No run starts unless all can be written.
void TwinRuns::prepare_files(const TwinOptions& options) {
  if (!options.keep_in.empty()) std::filesystem::create_directories(options.keep_in);
  for (size_t side = 0; side < 2; ++side) {
    Run& run = runs_[side];
    for (const auto& [file, ending] :
         {std::pair{&run.trace, "jsonl.zst"}, {&run.out, "stdout"}, {&run.err, "stderr"}}) {
      file->scratch =
          options.keep_in.empty() ? trace::ScratchFile() : trace::ScratchFile(options.keep_in);
      file->path = file->scratch->path();
      if (options.keep_in.empty()) continue;
      file->kept.emplace(trace::OutputSettings{
          .path = fmt::format("{}/{}.{}", options.keep_in, "ab"[side], ending),
          .protected_paths = options.files_used(),
          .patience = patience,
          .replace_on_request = true});
    }
  }
}

void TwinRuns::keep_files(bool has_steps) {
  std::vector<File*> files;
  for (Run& run : runs_)
    if (run.trace.kept) files.insert(files.end(), {&run.trace, &run.out, &run.err});
  if (!has_steps &&
      std::ranges::any_of(files, [](const File* file) { return file->kept->keeps_old_contents(); }))
    return spdlog::warn("the files of --keep stay as they were, since there was no step to write");
  for (File* file : files) {
    file->kept->allow_replacing();
    move_contents(*file->scratch, *file->kept);
    file->path = file->kept->name();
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

  bool has_steps = false;
  bool was_interrupted = false;
  for (size_t side = 0; side < 2 && !was_interrupted; ++side) {
    const Run& run = runs_[side];
    const Descriptor out = open_stream(run.out.path, O_WRONLY);
    const Descriptor err = open_stream(run.err.path, O_WRONLY);
    attach::LaunchOptions launch = launch_of(options.commands[side]);
    launch.aslr = options.aslr;
    launch.streams = {inputs[side].get(), out.get(), err.get()};
    std::ranges::copy(padding[side], std::back_inserter(launch.extra_environment));
    const End end =
        trace_into(run.trace.path, run.trace.kept.has_value(), launch, trace, options.max_size);
    has_steps |= end.steps > 0;
    was_interrupted = end.reason == End::Reason::interrupted;
  }
  keep_files(has_steps);
  if (was_interrupted) throw Error("interrupted, so nothing was compared");
}

void TwinRuns::compare_output(analysis::diff::Report& report) const {
  for (const auto& [stream, descriptor] : {std::pair{&Run::out, 1U}, {&Run::err, 2U}}) {
    const File& a = runs_[0].*stream;
    const File& b = runs_[1].*stream;
    const auto line = first_differing_line(a.path, b.path);
    if (line && !only_name_programs({a.path, b.path}, report))
      add_captured_output({descriptor, line->number, static_cast<bool>(a.kept)},
                          {line->texts[0], line->texts[1]}, report);
  }
}

}  // namespace ripwalk::cli
