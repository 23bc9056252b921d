#include "abi/syscalls/variants.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <ctime>

#include "abi/syscalls/ioctls.h"

namespace ripwalk::abi::syscalls {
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
  call.signature = ioctl_signature(call.int_arg(1), {call.arg(2)}, call.memory);
}

void resolve_fcntl(const Variant& call) {
  enum : uint8_t { getlk64 = 12, setlk64, setlkw64 };     // of the 32-bit ABI
  enum : uint16_t { dupfd_query = 1027, created_query };  // of Linux 6.10 and 6.12
  // clang-format off
  switch (call.int_arg(1)) {
    case F_GETFD: case F_GETFL: case F_GETOWN: case F_GETSIG: case F_GETLEASE: case F_GETPIPE_SZ:
    case F_GET_SEALS: case created_query: return call.keep(2);
    case F_DUPFD: case F_DUPFD_CLOEXEC: case F_SETOWN: case F_SETSIG: case F_SETLEASE:
    case F_SETPIPE_SZ: case dupfd_query: return call.set(2, integer);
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
  // Debian 12's headers lack these.
  enum : uint8_t { set_mdwe = 65, get_mdwe, set_memory_merge, get_memory_merge, futex_hash = 78 };
  constexpr uint32_t get_auxv = 0x41555856;
  // clang-format off
  switch (call.int_arg(0)) {
    case PR_SET_NAME: return call.end_with(1, {text});
    case PR_GET_NAME: return call.end_with(1, {out(16)});
    case PR_GET_PDEATHSIG: case PR_GET_CHILD_SUBREAPER: case PR_GET_TSC:
      return call.end_with(1, {out(4)});
    case PR_GET_TID_ADDRESS: return call.end_with(1, {out(8)});
    case PR_GET_DUMPABLE: case PR_GET_KEEPCAPS: case PR_GET_SECCOMP: case PR_GET_SECUREBITS:
    case PR_GET_TIMERSLACK: case PR_GET_NO_NEW_PRIVS: case PR_GET_THP_DISABLE:
    case PR_MCE_KILL_GET: case PR_GET_IO_FLUSHER: case PR_TASK_PERF_EVENTS_DISABLE:
    case PR_TASK_PERF_EVENTS_ENABLE: case get_mdwe: case get_memory_merge:
      return call.end_with(1, {});
    case PR_SET_PDEATHSIG: case PR_SET_DUMPABLE: case PR_SET_KEEPCAPS: case PR_SET_SECUREBITS:
    case PR_SET_TIMERSLACK: case PR_SET_NO_NEW_PRIVS: case PR_SET_THP_DISABLE: case PR_SET_TSC:
    case PR_SET_CHILD_SUBREAPER: case PR_SET_PTRACER: case PR_CAPBSET_READ: case PR_CAPBSET_DROP:
    case PR_GET_SPECULATION_CTRL: case PR_SET_IO_FLUSHER: case set_mdwe: case set_memory_merge:
      return call.end_with(1, {integer});
    case PR_CAP_AMBIENT: case PR_SET_SPECULATION_CTRL: case PR_MCE_KILL: case futex_hash:
      return call.end_with(1, {integer, integer});
    case get_auxv: return call.end_with(1, {out(Shape::stream, 2), length});
    case PR_SET_SECCOMP: return call.end_with(1, {integer, pointer});
    case PR_SET_VMA: return call.end_with(1, {integer, pointer, length, text});
    default: return;
  }
  // clang-format on
}

void resolve_arch_prctl(const Variant& call) {
  // Debian 12's headers lack these.
  enum : uint16_t { get_untag_mask = 0x4001, enable_tagged_addr, get_max_tag_bits };
  enum : uint16_t { shstk_enable = 0x5001, shstk_disable, shstk_lock, shstk_status = 0x5005 };
  // clang-format off
  switch (call.int_arg(0)) {
    case ARCH_GET_FS: case ARCH_GET_GS: case ARCH_GET_XCOMP_SUPP: case ARCH_GET_XCOMP_PERM:
    case get_untag_mask: case get_max_tag_bits: case shstk_status:
      return call.end_with(1, {out(8)});
    case enable_tagged_addr: case shstk_enable: case shstk_disable: case shstk_lock:
      return call.end_with(1, {word});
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

// The value's address and size are the first fields of a struct xattr_args.
void add_xattr_value(const Variant& call, Parameter (*parameter)(uint32_t size)) {
  const Address args{call.arg(4)};
  const auto value = call.memory.read_value<Address>(args);
  const auto size = call.memory.read_value<uint32_t>(args + sizeof(uint64_t));
  if (value && size) call.signature.indirect.push_back({*value, parameter(*size)});
}

void resolve_getxattrat(const Variant& call) {
  add_xattr_value(call, [](uint32_t size) { return out(Shape::prefix, 0, size); });
}

void resolve_setxattrat(const Variant& call) {
  add_xattr_value(call, [](uint32_t size) { return in(size); });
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
    {"getxattrat", resolve_getxattrat},
    {"setxattrat", resolve_setxattrat},
};

}  // namespace

Signature resolve(std::string_view name, const SyscallRequest& request,
                  const MemoryReader& memory) {
  Signature signature = find_signature(name, request.abi);
  const auto* resolver = std::ranges::find(resolvers, name, &Resolver::name);
  if (resolver != std::end(resolvers)) resolver->resolve({signature, request, memory});
  return signature;
}

}  // namespace ripwalk::abi::syscalls
