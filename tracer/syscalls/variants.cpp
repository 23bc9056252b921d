#include "tracer/syscalls/variants.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <ctime>

namespace ripwalk::tracer::syscalls {
namespace {

struct Variant {
  Signature& signature;
  const SyscallRequest& request;
  const MemoryReader& memory;

  uint64_t arg(size_t index) const { return request.args[index]; }
  uint32_t int_arg(size_t index) const { return static_cast<uint32_t>(arg(index)); }
  void keep(size_t count) const { signature.parameters.resize(count); }
  void set(size_t index, const Parameter& parameter) const {
    signature.parameters[index] = parameter;
  }
  // The parameters from `first` on are these, and the call writes nothing else.
  void end_with(size_t first, std::initializer_list<Parameter> rest) const {
    keep(first);
    signature.parameters.insert(signature.parameters.end(), rest);
    signature.writes = Writes::listed;
  }
};

void drop_unused_mode(const Variant& call) {
  const size_t mode = call.signature.parameters.size() - 1;
  const uint32_t open_flags = call.int_arg(mode - 1);
  if (!(open_flags & O_CREAT) && (open_flags & O_TMPFILE) != O_TMPFILE) call.keep(mode);
}

void resolve_ioctl(const Variant& call) {
  constexpr uint32_t termios_size = 36;  // the kernel's, which is smaller than libc's
  const uint32_t command = call.int_arg(1);
  // clang-format off
  switch (command) {
    case TCGETS: return call.end_with(2, {out(termios_size)});
    case TCSETS: case TCSETSW: case TCSETSF: return call.end_with(2, {in(termios_size)});
    case TIOCGWINSZ: return call.end_with(2, {out(sizeof(winsize))});
    case TIOCSWINSZ: return call.end_with(2, {in(sizeof(winsize))});
    case TIOCGPGRP: case TIOCGSID: case TIOCOUTQ: case TIOCMGET: case TIOCGETD: case FIONREAD:
      return call.end_with(2, {out(4)});
    case TIOCSPGRP: case FIONBIO: case FIOASYNC: return call.end_with(2, {in(4)});
    case TCSBRK: case TCXONC: case TCFLSH: case TIOCSCTTY: return call.end_with(2, {integer});
    case FIOCLEX: case FIONCLEX: case TIOCNOTTY: return call.end_with(2, {});
    default: break;
  }
  // clang-format on
  // Newer commands encode their argument's size, but that argument may point to further buffers.
  if (_IOC_DIR(command) & _IOC_READ) call.set(2, out(_IOC_SIZE(command)));
  if (_IOC_DIR(command) == _IOC_READ && _IOC_TYPE(command) == 'T')
    call.signature.writes = Writes::listed;
}

void resolve_fcntl(const Variant& call) {
  enum : uint8_t { getlk64 = 12, setlk64, setlkw64 };  // of the 32-bit ABI
  // clang-format off
  switch (call.int_arg(1)) {
    case F_GETFD: case F_GETFL: case F_GETOWN: case F_GETSIG: case F_GETLEASE: case F_GETPIPE_SZ:
    case F_GET_SEALS: return call.keep(2);
    case F_DUPFD: case F_DUPFD_CLOEXEC: case F_SETOWN: case F_SETSIG: case F_SETLEASE:
    case F_SETPIPE_SZ: return call.set(2, integer);
    case F_SETFD: case F_SETFL: case F_ADD_SEALS: case F_NOTIFY: return call.set(2, flags);
    case F_GETLK: return call.set(2, out({32, 16}));
    case getlk64: case F_OFD_GETLK: return call.set(2, out({32, 24}));
    case F_GETOWN_EX: case F_GET_RW_HINT: case F_GET_FILE_RW_HINT: return call.set(2, out(8));
    case F_SETLK: case F_SETLKW: case setlk64: case setlkw64: case F_OFD_SETLK: case F_OFD_SETLKW:
    case F_SETOWN_EX: case F_SET_RW_HINT: case F_SET_FILE_RW_HINT: return call.set(2, pointer);
    default: call.signature.writes = Writes::unlisted;
  }
  // clang-format on
}

void resolve_prctl(const Variant& call) {
  // clang-format off
  switch (call.int_arg(0)) {
    case PR_SET_NAME: return call.end_with(1, {text});
    case PR_GET_NAME: return call.end_with(1, {out(16)});
    case PR_GET_PDEATHSIG: case PR_GET_CHILD_SUBREAPER: case PR_GET_TSC:
      return call.end_with(1, {out(4)});
    case PR_GET_TID_ADDRESS: return call.end_with(1, {out(8)});
    case PR_GET_DUMPABLE: case PR_GET_KEEPCAPS: case PR_GET_SECCOMP: case PR_GET_SECUREBITS:
    case PR_GET_TIMERSLACK: case PR_GET_NO_NEW_PRIVS: case PR_GET_THP_DISABLE:
      return call.end_with(1, {});
    case PR_SET_PDEATHSIG: case PR_SET_DUMPABLE: case PR_SET_KEEPCAPS: case PR_SET_SECUREBITS:
    case PR_SET_TIMERSLACK: case PR_SET_NO_NEW_PRIVS: case PR_SET_THP_DISABLE: case PR_SET_TSC:
    case PR_SET_CHILD_SUBREAPER: case PR_SET_PTRACER: case PR_CAPBSET_READ: case PR_CAPBSET_DROP:
      return call.end_with(1, {integer});
    case PR_SET_SECCOMP: return call.end_with(1, {integer, pointer});
    case PR_SET_VMA: return call.end_with(1, {integer, pointer, length, text});
    default: return;
  }
  // clang-format on
}

void resolve_arch_prctl(const Variant& call) {
  // clang-format off
  switch (call.int_arg(0)) {
    case ARCH_GET_FS: case ARCH_GET_GS: case ARCH_GET_XCOMP_SUPP: case ARCH_GET_XCOMP_PERM:
      return call.end_with(1, {out(8)});
    case ARCH_SET_FS: case ARCH_SET_GS: case ARCH_GET_CPUID: case ARCH_SET_CPUID:
    case ARCH_REQ_XCOMP_PERM: return call.end_with(1, {pointer});
    default: return;
  }
  // clang-format on
}

void resolve_futex(const Variant& call) {
  // The kernel changes a priority-inheriting lock's word itself.
  const Parameter lock = out(4);
  switch (call.int_arg(1) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT: return call.keep(4);
    case FUTEX_WAKE: return call.keep(3);
    case FUTEX_REQUEUE: return call.end_with(3, {integer, pointer});
    case FUTEX_CMP_REQUEUE: return call.set(3, integer);
    case FUTEX_WAKE_OP:
    case FUTEX_CMP_REQUEUE_PI: return call.end_with(3, {integer, lock, flags});
    case FUTEX_WAIT_REQUEUE_PI: return call.end_with(4, {lock});
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2: return call.end_with(0, {lock, flags, integer, pointer});
    case FUTEX_TRYLOCK_PI:
    case FUTEX_UNLOCK_PI: return call.end_with(0, {lock, flags});
    default: return;
  }
}

void add_clone_effects(const Variant& call, const clone_args& args) {
  const auto add = [&](uint64_t flag, uint64_t address, When when) {
    if (args.flags & flag) call.signature.indirect.push_back({{address}, out(4, when)});
  };
  add(CLONE_PIDFD, args.pidfd, When::positive);
  add(CLONE_PARENT_SETTID, args.parent_tid, When::positive);
  add(CLONE_CHILD_SETTID, args.child_tid, When::zero);
  if ((args.flags & CLONE_VFORK) && (args.flags & CLONE_VM))
    call.signature.writes = Writes::unlisted;
}

void resolve_clone(const Variant& call) {
  const uint64_t child_tid = call.arg(call.request.abi == Architecture::x86_64 ? 3 : 4);
  add_clone_effects(call, {call.arg(0), call.arg(2), child_tid, call.arg(2)});
}

void resolve_clone3(const Variant& call) {
  // Only the first fields matter, and all versions of the structure have them.
  if (const auto head = call.memory.read_value<std::array<uint64_t, 4>>({call.arg(0)}))
    add_clone_effects(call, {(*head)[0], (*head)[1], (*head)[2], (*head)[3]});
}

void resolve_mremap(const Variant& call) {
  if (!(call.arg(3) & MREMAP_FIXED)) call.keep(4);
}

void resolve_mincore(const Variant& call) {
  call.set(2, out(static_cast<uint32_t>(round_up_to_pages(call.arg(1)) / page_size)));
}

void resolve_clock_nanosleep(const Variant& call) {
  if (call.arg(1) & TIMER_ABSTIME) call.set(3, pointer);
}

// The header is written only to say which version the kernel prefers to an unknown one.
void resolve_capget(const Variant& call) {
  constexpr uint32_t data_size = sizeof(__user_cap_data_struct);
  switch (call.memory.read_value<uint32_t>({call.arg(0)}).value_or(0)) {
    case _LINUX_CAPABILITY_VERSION_1: return call.set(1, out(data_size));
    case _LINUX_CAPABILITY_VERSION_2:
    case _LINUX_CAPABILITY_VERSION_3: return call.set(1, out(2 * data_size));
    default: return call.set(0, out(sizeof(uint32_t), When::always));
  }
}

// The kernel stores one bit fewer than it is told, so callers such as libnuma add one.
void resolve_get_mempolicy(const Variant& call) {
  const uint64_t nodes = std::clamp<uint64_t>(call.arg(2), 1, 8 * page_size + 1) - 1;
  call.set(1, out(static_cast<uint32_t>((nodes + 63) / 64 * 8)));
}

void resolve_set_thread_area(const Variant& call) {
  const bool asks_for_entry = call.memory.read_value<int32_t>({call.arg(0)}) == -1;
  if (asks_for_entry) call.set(0, out(sizeof(int32_t)));
}

void resolve_seccomp(const Variant& call) {
  if (call.int_arg(0) != SECCOMP_GET_NOTIF_SIZES) call.signature.writes = Writes::listed;
}

struct Resolver {
  std::string_view name;
  void (*resolve)(const Variant&);
};

constexpr Resolver resolvers[] = {
    {"open", drop_unused_mode},
    {"openat", drop_unused_mode},
    {"ioctl", resolve_ioctl},
    {"fcntl", resolve_fcntl},
    {"fcntl64", resolve_fcntl},
    {"prctl", resolve_prctl},
    {"arch_prctl", resolve_arch_prctl},
    {"futex", resolve_futex},
    {"futex_time64", resolve_futex},
    {"clone", resolve_clone},
    {"clone3", resolve_clone3},
    {"mremap", resolve_mremap},
    {"mincore", resolve_mincore},
    {"clock_nanosleep", resolve_clock_nanosleep},
    {"clock_nanosleep_time64", resolve_clock_nanosleep},
    {"capget", resolve_capget},
    {"get_mempolicy", resolve_get_mempolicy},
    {"set_thread_area", resolve_set_thread_area},
    {"seccomp", resolve_seccomp},
};

}  // namespace

Signature resolve(std::string_view name, const SyscallRequest& request,
                  const MemoryReader& memory) {
  Signature signature = find_signature(name, request.abi);
  const auto* resolver = std::ranges::find(resolvers, name, &Resolver::name);
  if (resolver != std::end(resolvers)) resolver->resolve({signature, request, memory});
  return signature;
}

}  // namespace ripwalk::tracer::syscalls
