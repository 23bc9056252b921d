#include "tests/support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>

#include "model/error.h"
#include "tests/support/files.h"

namespace ripwalk::testing {
namespace {

// RIPWALK_PATIENCE=10 makes every time-out ten times as long.
double patience() {
  const char* const factor = std::getenv("RIPWALK_PATIENCE");
  return factor ? std::stod(factor) : 1;
}

// Output goes to files in memory, so that a process never blocks on it. They append, since several
// processes may write at once.
Descriptor memory_file() {
  Descriptor file(memfd_create("stream", MFD_CLOEXEC));
  if (!file || fcntl(file.get(), F_SETFL, O_APPEND) != 0) throw_errno("memfd_create");
  return file;
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// The command starts alike however the tests were started, and doesn't outlive them.
void isolate_child() {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_PTRACER, getppid());  // under Yama, lets the test's other commands attach
  close_range(3, ~0U, 0);
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
}

[[noreturn]] void execute(const Words& command, const RunOptions& options) {
  const Words environment = options.environment.value_or(Words{});
  if (options.folder.empty() || chdir(options.folder.c_str()) == 0) {
    execvpe(command[0].c_str(), pointers_to(command).data(),
            options.environment ? pointers_to(environment).data() : environ);
  }
  perror(command[0].c_str());
  _exit(127);
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Words& command, const RunOptions& options)
    : timeout_(options.timeout * patience()), out_(memory_file()), err_(memory_file()) {
  for (const std::string& word : command) name_ += word + ' ';
  Descriptor input = memory_file();
  write_file(path_of(input), options.input);
  if (options.piped_input) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw_errno("pipe");
    input = Descriptor(ends[0]);
    input_ = Descriptor(ends[1]);
  }
  pid_ = fork();
  if (pid_ < 0) throw_errno("fork");
  if (pid_ == 0) {
    dup2(input.get(), STDIN_FILENO);
    dup2(out_.get(), STDOUT_FILENO);
    dup2(err_.get(), STDERR_FILENO);
    isolate_child();
    execute(command, options);
  }
  setpgid(pid_, pid_);
}

// Only here is the process reaped, so its id can't have passed to another.
Process::~Process() {
  signal(SIGKILL);
  signal_group(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<int> Process::exit_status() const {
  siginfo_t info{};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) throw_errno("waitid");
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

bool Process::running() const { return !exit_status(); }
char Process::state() const {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid_));
  return stat.at(stat.rfind(')') + 2);
}

std::string Process::out() const { return read_file(path_of(out_)); }
std::string Process::err() const { return read_file(path_of(err_)); }
void Process::signal(int number) const { kill(pid_, number); }
void Process::signal_group(int number) const { killpg(pid_, number); }

void Process::send(std::string_view input) const {
  std::signal(SIGPIPE, SIG_IGN);
  if (write(input_.get(), input.data(), input.size()) < 0) throw_errno("writing to " + name_);
}

void Process::wait_until(std::string_view what, const std::function<bool()>& condition) const {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(timeout_);
  for (;; usleep(2000)) {
    const bool ended = !running();
    if (condition()) return;
    if (ended || Clock::now() > deadline) {
      throw Error(fmt::format("{}{} before {}\nstdout: {:.2000}\nstderr: {:.2000}", name_,
                              ended ? fmt::format("ended with {}", *exit_status()) : "timed out",
                              what, out(), err()));
    }
  }
}

void Process::wait_for_out(std::string_view text) const {
  wait_until(fmt::format("it printed {}", text), [&] { return out().find(text) != text.npos; });
}

void Process::wait_for_err(std::string_view text) const {
  wait_until(fmt::format("it said {}", text), [&] { return err().find(text) != text.npos; });
}

Outcome Process::wait() const {
  wait_until("its end", [&] { return !running(); });
  return {*exit_status(), out(), err()};
}

Outcome run(const Words& command, const RunOptions& options) {
  return Process(command, options).wait();
}

Outcome run_ripwalk(const Words& arguments, const RunOptions& options) {
  return run(Words{ripwalk_path()} + arguments, options);
}

Outcome run_shell(const std::string& line, const RunOptions& options) {
  return run({"bash", "-o", "pipefail", "-c", "PATH=$0:$PATH; " + line, build_path("")}, options);
}

}  // namespace ripwalk::testing
