// ripwalk replay TRACE
#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "analysis/chunks/shortcut.h"
#include "analysis/chunks/temporary_store.h"
#include "cli/command.h"
#include "cli/gdb.h"
#include "cli/questions.h"
#include "output/answers/replay_text.h"
#include "replay/protocol/server.h"

namespace ripwalk::cli {
namespace {

// Starts the path of a trace that has been converted, and whose warnings have been given.
constexpr const char* inherited = "/proc/self/fd/";

struct Options {
  std::string trace;
  std::vector<std::string> gdb_arguments;
  bool stdio = false;
  uint64_t process = 1;
  std::vector<std::string> folders;

  ProcessNumber chosen_process() const {
    return static_cast<ProcessNumber>(std::min<uint64_t>(process, UINT32_MAX));
  }
  // A trace that was copied from another machine often has its binaries beside it.
  std::vector<std::string> all_folders() const {
    std::vector<std::string> all = folders;
    all.push_back(std::filesystem::absolute(trace).parent_path());
    return all;
  }
};

trace::ScratchFile converted(trace::TraceReader& reader, const std::function<void()>& on_progress) {
  return analysis::make_temporary_store([&](EventSink& sink) {
    reader.allow_packed(sink.takes_packed());
    for (const Event* event = reader.next(); event; event = reader.next()) {
      sink.accept(*event);
      on_progress();
    }
    sink.finish();
    reader.warn_unless_whole();
  });
}

void tell_what_is_missing(replay::Debuggee& debuggee) {
  using Problem = replay::ModuleFiles::Problem;
  if (const std::string line =
          output::replay_limits(debuggee.header(), debuggee.has_memory_image());
      !line.empty())
    spdlog::info("{}", line);
  std::set<const replay::ModuleFiles::Found*> told;
  for (const replay::Stage& stage : debuggee.stages())
    for (const replay::MappedModule& mapped : stage.modules) {
      if (replay::is_vdso(mapped.module)) continue;
      const replay::ModuleFiles::Found& found = debuggee.file_of(mapped.module);
      if (found.problem == Problem::none || !told.insert(&found).second) continue;
      spdlog::warn(
          "{} {}, so GDB gets no names or lines from it; --binaries DIR finds the one that was "
          "traced",
          found.path,
          found.problem == Problem::changed ? "has changed since the trace was made"
                                            : "is missing");
    }
}

std::string answer_monitor(replay::Debuggee& debuggee, const std::string& line) {
  const size_t space = std::min(line.find(' '), line.size());
  const std::string_view name = std::string_view(line).substr(0, space);
  const std::string_view argument =
      std::string_view(line).substr(std::min(line.find_first_not_of(' ', space), line.size()));
  if (name == "when") return output::replay_moment(debuggee.step(), debuggee.is_at_end());
  if (name != "goto") throw Error("the commands are 'monitor when' and 'monitor goto STEP'");
  replay::Navigator& navigator = debuggee.navigator();
  const std::optional<uint64_t> step = argument == "start" ? 0 : parse_step(argument);
  debuggee.aim_at(argument == "start" ? navigator.start()
                  : step              ? navigator.before_step(*step)
                                      : navigator.end());
  return output::replay_aim;
}

int serve(const Options& options) {
  // GDB may leave in the middle of an answer.
  std::signal(SIGPIPE, SIG_IGN);
  std::unique_ptr<trace::TraceReader> reader = trace::open_trace(options.trace);
  replay::Server(answer_monitor).serve([&](const std::function<void()>& on_progress) {
    if (!analysis::store_of(*reader))
      reader = trace::open_trace(converted(*reader, on_progress).path());
    else if (!options.trace.starts_with(inherited))
      reader->warn_unless_whole();
    auto debuggee = std::make_unique<replay::Debuggee>(
        *analysis::store_of(*reader),
        replay::ReplayOptions{options.chosen_process(), options.all_folders()}, on_progress);
    tell_what_is_missing(*debuggee);
    return debuggee;
  });
  return 0;
}

// What is wrong with the trace is said before GDB starts.
[[noreturn]] void debug(const Options& options) {
  const std::string gdb = find_gdb();
  std::string path = options.trace;
  std::unique_ptr<trace::TraceReader> reader = trace::open_trace(path);
  if (!analysis::store_of(*reader) || !std::filesystem::is_regular_file(path)) {
    // GDB and its children inherit this descriptor.
    const int descriptor = ::fcntl(converted(*reader, [] {}).descriptor(), F_DUPFD, 3);
    if (descriptor < 0) throw_errno("can't pass the trace to gdb");
    path = inherited + std::to_string(descriptor);
    reader = trace::open_trace(path);
  }
  const replay::Debuggee trial(*analysis::store_of(*reader), {options.chosen_process()}, [] {});

  std::vector<std::string> words = {fmt::format("--process={}", options.process)};
  for (const std::string& folder : options.all_folders())
    words.push_back("--binaries=" + std::filesystem::absolute(folder).string());
  become_gdb(gdb, path, words, options.gdb_arguments);
}

}  // namespace

Action declare_replay(Command& command) {
  auto options = std::make_shared<Options>();
  command.option("TRACE", "", options->trace, "A .rip, .jsonl or .jsonl.zst trace");
  command.after_dashes("GDB_ARG", options->gdb_arguments, "After --, arguments for GDB");
  command.flag("--stdio", options->stdio,
               "Start no GDB, but speak its remote protocol on stdin and stdout");
  command.option("--process", "N", options->process,
                 "Which one, in a trace with children: 1 by default");
  command.option("--binaries", "DIR", options->folders,
                 "Look here too for the program and its libraries");
  command.examples(
      "  ripwalk replay t.rip\n"
      "  ripwalk replay t.rip -- -batch -ex continue -ex bt\n"
      "  gdb -ex 'target remote | ripwalk replay --stdio t.rip'");
  return [options] {
    if (options->trace == "-") throw Error("replay needs stdin for GDB; give the trace's path");
    if (!options->stdio) debug(*options);
    if (!options->gdb_arguments.empty())
      throw Error("--stdio starts no GDB, so it takes no arguments for one");
    return serve(*options);
  };
}

}  // namespace ripwalk::cli
