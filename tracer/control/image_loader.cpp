#include "tracer/control/image_loader.h"

#include <elf.h>
#include <fmt/format.h>

#include <filesystem>

#include "attach/seize.h"
#include "model/error.h"
#include "symbols/module_file.h"
#include "x86/cpu.h"

namespace ripwalk::tracer {
namespace {

using attach::Stop;

// ld.so(8): of the options with which it goes on to run a program, all but one take a value.
std::string program_among(const std::vector<std::string>& loader_argv) {
  size_t index = 1;
  while (index < loader_argv.size() && loader_argv[index].starts_with("--"))
    index += loader_argv[index] == "--inhibit-cache" || loader_argv[index] == "--" ? 1 : 2;
  return index < loader_argv.size() ? loader_argv[index] : "";
}

void name_loaded_program(Header& header, const Process& process) {
  if (process.executable) {
    header.program = process.executable->module().path;
    return;
  }
  // At a launch the header is due before the loader has mapped the program.
  std::error_code missing;
  const std::string path =
      std::filesystem::canonical(program_among(attach::arguments_of(process.pid)), missing);
  if (const auto file = symbols::ModuleFile::open(path)) {
    header.program = path;
    header.build_id = file->build_id();
  }
}

}  // namespace

Process& ImageLoader::new_image(ProcessNumber number, pid_t pid, pid_t tid,
                                Architecture architecture) {
  const Scope& scope = options_.scope;
  const auto auxiliary = [&](uint64_t type) {
    return attach::auxiliary_value(tid, architecture, type);
  };
  const auto use = scope.reach == Scope::Reach::executable ? symbols::DebugInfoUse::executable
                                                           : symbols::DebugInfoUse::everywhere;
  Process& process = thread_table_.processes().emplace_back(
      number, pid, tid, CodeMap(binaries_, use, auxiliary(AT_ENTRY)),
      Places(scope, names_, {auxiliary(AT_ENTRY), auxiliary(AT_BASE)}), sites_);
  process.architecture = architecture;
  if (const Address random = auxiliary(AT_RANDOM); random.value)
    process.random_bytes = {random, random + 16};
  // Use a copy, so that the process still reports these files as new afterwards.
  CodeMap files = process.code;
  files.refresh(tid, process.memory);
  process.entry = auxiliary(AT_ENTRY);
  process.find_executable(files.names());
  imager_.begin(process);
  return process;
}

void ImageLoader::send_header(Header header, const Process& process, pid_t tid) {
  if (process.executable) header.build_id = process.executable->module().build_id;
  header.architecture = process.architecture;
  header.program = attach::executable_of(tid);
  if (process.is_started_by_loader) name_loaded_program(header, process);
  header.scope = options_.scope;
  header.cpu = x86::this_cpu().model;
  header.vector_size = x86::this_cpu().vector_size;
  header.syntax = options_.syntax;
  header.deterministic = options_.deterministic;
  emitter_.emit(header);
}

// At Stop::Kind::exec the thread is still inside execve.
Stop ImageLoader::leave_exec(attach::Tracee& tracee) {
  tracee.resume(attach::Resume::to_system_call);
  const Stop stop = waiter_.wait_for(tracee.tid());
  tracee.fetch();
  return stop.is_death() ? stop : Stop{stop.tid, Stop::Kind::interrupt};
}

Thread& ImageLoader::start_image(ProcessNumber number, ThreadNumber thread_number,
                                 attach::Tracee& tracee) {
  Process& process = new_image(number, tracee.tid(), tracee.tid(), tracee.architecture());
  Thread& thread = thread_table_.add_thread(thread_number, process, tracee.tid());
  thread.learn_state();
  thread.mask.learn(thread.tracee);
  // The kernel keeps a program that its user may run but not read from being looked into.
  if (!process.memory.is_open()) process.window = Window::closed;
  return thread;
}

Stop ImageLoader::adopt_launched(const attach::Launched& launched, Header header) {
  header.aslr = launched.aslr;
  const pid_t pid = launched.pid;
  attach::Tracee tracee(pid);
  const Stop stop = leave_exec(tracee);
  Thread& thread =
      start_image(thread_table_.next_process_number(), thread_table_.next_thread_number(), tracee);
  Process& process = *thread.process;
  if (!stop.is_death() && !process.memory.is_open())
    throw Error(
        fmt::format("can't read the memory of {}; make the file readable, or run ripwalk with sudo",
                    header.argv.front()));
  send_header(std::move(header), process, pid);
  scope_.begin_thread(thread, determinism_.shown_id(thread.tracee.tid()));
  scope_.begin_image(process);
  determinism_.prepare_image(thread);
  return stop;
}

ThreadTable ImageLoader::stand_ins_for(pid_t pid) {
  ThreadTable thread_table;
  Process& process =
      thread_table.processes().emplace_back(ProcessNumber{}, pid, pid, CodeMap(binaries_, {}),
                                            Places(options_.scope, names_, {}), sites_);
  for (const pid_t tid : attach::threads_of(pid))
    thread_table.add_thread(thread_table.next_thread_number(), process, tid);
  return thread_table;
}

void ImageLoader::adopt_running(pid_t pid, const std::vector<pid_t>& threads, Header header) {
  Process& process = new_image(thread_table_.next_process_number(), pid, threads.front(),
                               attach::architecture_of(threads.front()));
  header.argv = attach::arguments_of(threads.front());
  header.aslr = attach::has_aslr(threads.front());
  send_header(std::move(header), process, threads.front());
  if (attach::has_userfaultfd(threads.front()))
    process.memory.absent_pages().note_userfaultfd(threads.front());
  add_running(process, threads);
  scope_.begin_image(process);
}

bool ImageLoader::adopt_missed_threads(pid_t pid) {
  const auto process = std::ranges::find(thread_table_.processes(), pid, &Process::pid);
  if (process == thread_table_.processes().end()) return false;
  const std::vector<pid_t> missed = attach::seize_threads(pid, std::nullopt);
  add_running(*process, missed);
  return !missed.empty();
}

void ImageLoader::add_running(Process& process, const std::vector<pid_t>& threads) {
  for (const pid_t tid : threads) {
    Thread& thread = thread_table_.add_thread(thread_table_.next_thread_number(), process, tid);
    thread.is_new = thread.runs_freely = true;
    scope_.begin_thread(thread, determinism_.shown_id(thread.tracee.tid()));
  }
}

Stop ImageLoader::follow_exec(pid_t pid) {
  attach::Tracee tracee(pid);
  Thread* caller = thread_table_.find(tracee.event_tid());
  if (!caller) caller = thread_table_.find(pid);
  require(caller, "an exec comes from a traced thread");
  Process& old = *caller->process;
  const ThreadNumber thread_number = caller->number;
  const ProcessNumber number = old.number;
  system_calls_.record_unfinished(*caller);
  scope_.stop_showing(old);
  while (!old.threads.empty()) thread_table_.remove(*old.threads.back());
  thread_table_.remove(old);

  const Stop stop = leave_exec(tracee);
  Thread& thread = start_image(number, thread_number, tracee);
  if (scope_.is_live(*thread.process)) {
    emitter_.emit(Exec{thread_number, number, thread.process->architecture,
                       attach::executable_of(pid), attach::arguments_of(pid)});
    scope_.begin_image(*thread.process);
    determinism_.prepare_image(thread);
  }
  return stop;
}

}  // namespace ripwalk::tracer
