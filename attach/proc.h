// What /proc says about a thread and its process. A thread that is gone gives empty answers.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "attach/signal_set.h"
#include "model/address.h"

namespace ripwalk::attach {

struct ThreadStatus {
  pid_t process = 0;
  bool is_init = false;  // its process is pid 1 of a namespace
  pid_t tracer = 0;
  uid_t user = 0;
  char state = 0;         // R, S, D, T, t, Z...; 0 if it is gone
  SignalSet pending = 0;  // for it or its process
  SignalSet blocked = 0;
  SignalSet ignored = 0;
  SignalSet caught = 0;
  int seccomp_filters = 0;  // strict mode counts as one
  uint64_t capabilities = 0;
};

// Where the kernel put things at exec.
struct ImageLayout {
  Address initial_rsp;
  Address heap_start;
  AddressRange arguments;
  AddressRange environment;
};

// The whole of a small file; empty if it can't be read.
std::string read_text(const std::string& path);

ThreadStatus status_of(pid_t tid);
// A seccomp filter that ripwalk doesn't share, and that might kill it for an injected call.
bool has_own_filter(pid_t tid);
// Only ThreadStatus::state, which is quicker; 0 if the thread is gone.
char state_of(pid_t tid);
// The id that the thread knows itself by, in its own pid namespace.
pid_t inner_id_of(pid_t tid);
// What a thread has named itself; empty if it has the name of its process's first thread.
std::string own_name_of(pid_t tid);

// Where a thread that sleeps in a page fault is going to go on.
std::optional<Address> rip_of_sleeper(pid_t tid);
// A thread that never runs user code: one of the kernel's own, or a worker that io_uring or vhost
// has put into a process.
bool is_kernel_thread(pid_t tid);
// Whether any thread of the process has yet to begin its exit.
bool has_live_thread(pid_t pid);
ImageLayout layout_of(pid_t tid);
std::vector<pid_t> threads_of(pid_t pid);
std::vector<std::string> arguments_of(pid_t tid);
std::string executable_of(pid_t tid);
bool has_userfaultfd(pid_t tid);
bool is_stream_socket(pid_t tid, int descriptor);
// /dev/zero, /dev/random or /dev/urandom.
bool is_endless_device(pid_t tid, int descriptor);
// An entry of the auxiliary vector, such as AT_ENTRY.
Address auxiliary_value(pid_t tid, Architecture architecture, uint64_t type);
Architecture architecture_of(pid_t tid);
uint64_t personality_of(pid_t tid);
bool has_aslr(pid_t tid);
// The soft limit, such as RLIMIT_STACK. A `tid` of 0 is ripwalk itself.
uint64_t limit_of(pid_t tid, int resource);
// The directory that is / for a thread in a chroot or another mount namespace; else empty.
std::string foreign_root_of(pid_t tid);
}  // namespace ripwalk::attach
