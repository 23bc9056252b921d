#include "tests/symbols/stepped_program.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <sstream>

#include "symbols/lookup.h"
#include "tests/support/files.h"

namespace ripwalk::testing {

SteppedProgram::SteppedProgram(const std::string& path) : path_(std::filesystem::canonical(path)) {
  pid_ = ::fork();
  if (pid_ == 0) {
    ::ptrace(PTRACE_TRACEME, 0, 0, 0);
    ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
    ::alarm(120);
    ::execl(path.c_str(), path.c_str(), nullptr);
    ::_exit(127);
  }
  wait();
  ::ptrace(PTRACE_SETOPTIONS, pid_, 0, PTRACE_O_EXITKILL);
  load_files();

  const uint64_t main = symbols::find_main(*executable_).value().value;
  const long code = ::ptrace(PTRACE_PEEKTEXT, pid_, main, 0);
  ::ptrace(PTRACE_POKETEXT, pid_, main, (code & ~0xffL) | 0xcc);
  ::ptrace(PTRACE_CONT, pid_, 0, 0);
  wait();
  ::ptrace(PTRACE_POKETEXT, pid_, main, code);
  ::ptrace(PTRACE_POKEUSER, pid_, offsetof(user_regs_struct, rip), main);
  registers_.rip = {main};
  load_files();
}

SteppedProgram::~SteppedProgram() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  wait();
}

SteppedProgram::Stop SteppedProgram::step() {
  const int delivered = signal_ == SIGTRAP ? 0 : signal_;
  ::ptrace(PTRACE_SINGLESTEP, pid_, 0, delivered);
  signal_ = wait();
  if (signal_ == 0) return Stop::ended;
  return delivered ? Stop::entered_handler : signal_ == SIGTRAP ? Stop::stepped : Stop::signalled;
}

// The signal that it stopped with, or 0 at its end.
int SteppedProgram::wait() {
  int status = 0;
  ::waitpid(pid_, &status, 0);
  if (!WIFSTOPPED(status)) return pid_ = 0;
  user_regs_struct now{};
  ::ptrace(PTRACE_GETREGS, pid_, 0, &now);
  registers_.rip = {now.rip};
  size_t index = 0;
  for (const uint64_t value :
       {now.rax, now.rcx, now.rdx, now.rbx, now.rsp, now.rbp, now.rsi, now.rdi, now.r8, now.r9,
        now.r10, now.r11, now.r12, now.r13, now.r14, now.r15})
    registers_[Register::rax + index++] = value;
  return WSTOPSIG(status);
}

size_t SteppedProgram::read(Address address, std::span<uint8_t> into) const {
  const iovec local{into.data(), into.size()};
  const iovec remote{reinterpret_cast<void*>(address.value), into.size()};
  return std::max<ssize_t>(::process_vm_readv(pid_, &local, 1, &remote, 1, 0), 0);
}

void SteppedProgram::load_files() {
  for (const std::string& line : lines_of(read_file("/proc/" + std::to_string(pid_) + "/maps"))) {
    Address start, end;
    uint64_t offset = 0;
    char dash = 0;
    std::string access, device, inode, path;
    std::istringstream fields(line);
    fields >> std::hex >> start.value >> dash >> end.value >> access >> offset >> device >> inode;
    std::getline(fields >> std::ws, path);
    if (access[2] != 'x') continue;
    std::vector<uint8_t> image(path == "[vdso]" ? end - start : 0);
    read(start, image);
    const symbols::LoadedFile* const file =
        image.empty() ? library_.load({Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), path,
                                       start, offset})
                      : library_.load(path, image, start);
    if (file) space_.add(*file);
    if (path == path_) space_.use_debug_info(*(executable_ = file));
  }
}

}  // namespace ripwalk::testing
