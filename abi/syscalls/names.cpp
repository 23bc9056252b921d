#include "abi/syscalls/names.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <span>
#include <vector>

#include "abi/functions/words.h"

namespace ripwalk::abi {
namespace {

struct Named {
  uint64_t number;
  std::string_view name;
};

constexpr Named syscalls_64[] = {
#include "generated/syscall_names_64.inc"
};
constexpr Named syscalls_32[] = {
#include "generated/syscall_names_32.inc"
};

// The build's headers may be older than the kernel. Since Linux 5.1 a new call gets the same number
// in both ABIs, and these are the calls from there up to Linux 7.3, in order.
constexpr uint64_t first_shared_number = 424;
constexpr std::string_view shared_names =
    "pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount fsopen "
    "fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 "
    "process_madvise epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset "
    "landlock_add_rule landlock_restrict_self memfd_secret process_mrelease futex_waitv "
    "set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake futex_wait "
    "futex_requeue statmount listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal "
    "setxattrat getxattrat listxattrat removexattrat open_tree_attr file_getattr file_setattr "
    "listns rseq_slice_yield fchroot";
constexpr Named later_64_bit_calls[] = {{335, "uretprobe"}, {336, "uprobe"}};

// From the kernel's include/linux/errno.h. Only a tracer sees them, so libc has no names for them.
constexpr Named restart_codes[] = {{512, "ERESTARTSYS"},
                                   {513, "ERESTARTNOINTR"},
                                   {514, "ERESTARTNOHAND"},
                                   {516, "ERESTART_RESTARTBLOCK"}};

using Names = std::vector<std::string_view>;

Names by_number(std::initializer_list<std::span<const Named>> tables) {
  Names names = words_of(shared_names);
  names.insert(names.begin(), first_shared_number, {});
  for (const std::span<const Named> table : tables) {
    for (const auto& [number, name] : table) {
      names.resize(std::max(names.size(), number + 1));
      names[number] = name;
    }
  }
  return names;
}

const Names& names_in(Architecture abi) {
  static const Names names_64 = by_number({later_64_bit_calls, syscalls_64});
  static const Names names_32 = by_number({syscalls_32});
  return abi == Architecture::x86_64 ? names_64 : names_32;
}

}  // namespace

std::string syscall_name(Architecture abi, uint64_t number) {
  const Names& names = names_in(abi);
  if (number < names.size() && !names[number].empty()) return std::string(names[number]);
  return "syscall_" + std::to_string(number);
}

std::optional<uint64_t> syscall_number(Architecture abi, std::string_view name) {
  const Names& names = names_in(abi);
  const auto found = std::ranges::find(names, name);
  if (name.empty() || found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::string errno_name(int number) {
  if (const char* name = strerrorname_np(number)) return name;
  const Named* code = std::ranges::find(restart_codes, uint64_t(number), &Named::number);
  return code != std::end(restart_codes) ? std::string(code->name) : "E" + std::to_string(number);
}

std::string signal_name(int number) {
  const std::string prefix = "SIG";
  if (const char* name = sigabbrev_np(number)) return prefix + name;
  if (number < SIGRTMIN || number > SIGRTMAX) return prefix + std::to_string(number);
  return number == SIGRTMIN ? "SIGRTMIN" : "SIGRTMIN+" + std::to_string(number - SIGRTMIN);
}

}  // namespace ripwalk::abi
