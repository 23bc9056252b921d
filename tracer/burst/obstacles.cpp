#include "tracer/burst/obstacles.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "attach/mappings.h"
#include "attach/proc.h"
#include "attach/proc_file.h"
#include "attach/tracee.h"
#include "attach/trial.h"
#include "tracer/burst/shared_area.h"
#include "x86/cpu.h"

namespace ripwalk::tracer::burst {
namespace {

constexpr uint64_t arch_shstk_enable = 0x5001;

// Reading a device's memory can have effects, so the logging code must not read it again.
bool is_device(std::string_view path) {
  return (path.starts_with("/dev/") || path.starts_with("/sys/")) &&
         !path.starts_with("/dev/zero") && !path.starts_with("/dev/shm/") &&
         !path.starts_with("/dev/hugepages/");
}

bool lists_mappings(std::string_view path) {
  return path.starts_with("/proc/") && (path.ends_with("maps") || path.ends_with("/map_files"));
}

std::string path_of(pid_t tid, uint64_t descriptor) {
  return attach::read_link(attach::descriptor_path(tid, static_cast<int>(descriptor)));
}

// A filter may answer a call by killing the process, so the calls are first tried on a child of
// ripwalk's. That takes root, who can read the filters, or a container in which ripwalk has them
// too.
bool has_risky_filter(pid_t tid) {
  if (attach::status_of(tid).seccomp_filters == 0) return false;
  if (const auto filters = attach::Tracee(tid).seccomp_filters(); !filters.empty())
    return !std::ranges::all_of(filters, [](const auto& filter) {
      return attach::succeeds_under_filter(filter, rehearse_injected_calls);
    });
  std::error_code unknown;
  if (attach::has_own_filter(tid) ||
      !std::filesystem::equivalent(fmt::format("/proc/{}/root", tid), "/", unknown))
    return true;
  static const bool own_filters_allow_them = attach::succeeds_in_child(rehearse_injected_calls);
  return !own_filters_allow_them;
}

}  // namespace

std::optional<std::string> find_obstacle(pid_t tid) {
  if (x86::this_cpu().vector_size == max_vector_size && !__builtin_cpu_supports("avx512bw"))
    return "this CPU's mask registers are too narrow";
  if (has_risky_filter(tid)) return "the program's seccomp filter might refuse to set them up";
  if (attach::limit_of(tid, RLIMIT_AS) != RLIM_INFINITY)
    return "they would count against the program's address-space limit";
  if (attach::limit_of(0, RLIMIT_FSIZE) < layout::least_size)
    return "the file-size limit is too low for them";
  if (attach::ProcFile(tid, "status").field("x86_Thread_features:").starts_with("shstk"))
    return "the program uses a shadow stack";
  for (const attach::Mapping& mapping : attach::mappings_of(tid))
    if (is_device(mapping.path)) return fmt::format("the program has mapped {}", mapping.path);
  return std::nullopt;
}

bool concerns_area(pid_t tid, const SyscallRequest& request, AddressRange area) {
  if (request.abi != Architecture::x86_64) return false;
  const auto& args = request.args;
  const auto touches = [&](uint64_t start, uint64_t size) {
    return area.overlaps({{start}, {start + std::min(size, ~start)}});
  };
  constexpr uint64_t sys_mseal = 462;
  switch (request.number) {
    case SYS_mmap:
      return (args[0] != 0 && touches(args[0], args[1])) ||
             (!(args[3] & MAP_ANONYMOUS) && is_device(path_of(tid, args[4])));
    case SYS_mremap:
      return touches(args[0], std::max(args[1], args[2])) ||
             ((args[3] & MREMAP_FIXED) && touches(args[4], args[2]));
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_madvise:
    case SYS_mincore:
    case SYS_msync:
    case SYS_mlock:
    case sys_mseal: return touches(args[0], args[1]);
    case SYS_shmat: return args[1] != 0;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_getdents64: return lists_mappings(path_of(tid, args[0]));
    case SYS_setrlimit: return args[0] == RLIMIT_AS;
    case SYS_prlimit64: return args[1] == RLIMIT_AS && args[2] != 0;
    case SYS_prctl: return args[0] == PR_SET_SECCOMP || intercepts_system_calls(request);
    case SYS_arch_prctl: return args[0] == arch_shstk_enable;
    case SYS_seccomp:
    case SYS_mlockall: return true;
    default: return false;
  }
}

bool intercepts_system_calls(const SyscallRequest& request) {
  return request.abi == Architecture::x86_64 && request.number == SYS_prctl &&
         request.args[0] == PR_SET_SYSCALL_USER_DISPATCH;
}

}  // namespace ripwalk::tracer::burst
