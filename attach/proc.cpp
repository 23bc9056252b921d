#include "attach/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <memory>

#include "attach/proc_file.h"

namespace ripwalk::attach {
namespace {

// Numbered as in proc(5). The name before the fields may hold anything, brackets too.
std::string_view stat_field(std::string_view stat, int position) {
  stat.remove_prefix(std::min(stat.size(), stat.rfind(") ") + 2));
  for (int i = 3; i < position; ++i) take(stat, ' ');
  return take(stat, ' ');
}

// Of a field such as NSpid, which has an id for each pid namespace, the innermost last.
pid_t innermost(std::string_view ids) {
  return static_cast<pid_t>(parse_number(ids.substr(ids.rfind('\t') + 1)));
}

std::array<char, 64> link_to(pid_t tid, int descriptor) {
  std::array<char, 64> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/{}/fd/{}", tid, descriptor);
  return path;
}

uint64_t flags_of(const ProcFile& stat) { return parse_number(stat_field(stat.text(), 9)); }

}  // namespace

std::string read_text(const std::string& path) {
  return std::string(ProcFile(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC))).text());
}

ThreadStatus status_of(pid_t tid) {
  const ProcFile status(tid, "status");
  if (status.field("State:").empty()) return {};
  const bool is_strict = status.field("Seccomp:") == "1";
  const auto decimal = [&](std::string_view key) { return parse_number(status.field(key)); };
  const auto bits = [&](std::string_view key) { return parse_number(status.field(key), 16); };
  return ThreadStatus{.process = static_cast<pid_t>(decimal("Tgid:")),
                      .is_init = innermost(status.field("NStgid:")) == 1,
                      .tracer = static_cast<pid_t>(decimal("TracerPid:")),
                      .user = static_cast<uid_t>(decimal("Uid:")),
                      .state = status.field("State:").front(),
                      .pending = bits("SigPnd:") | bits("ShdPnd:"),
                      .blocked = bits("SigBlk:"),
                      .ignored = bits("SigIgn:"),
                      .caught = bits("SigCgt:"),
                      .seccomp_filters = static_cast<int>(decimal("Seccomp_filters:")) + is_strict,
                      .capabilities = bits("CapEff:")};
}

bool has_own_filter(pid_t tid) {
  const int count = status_of(tid).seccomp_filters;
  return count > 0 && count != status_of(getpid()).seccomp_filters;
}

pid_t inner_id_of(pid_t tid) {
  const pid_t id = innermost(ProcFile(tid, "status").field("NSpid:"));
  return id ? id : tid;
}

std::string own_name_of(pid_t tid) {
  std::string name = read_text(proc_path(tid, "comm"));
  if (name.empty() || name == read_text(proc_path(status_of(tid).process, "comm"))) return {};
  name.pop_back();  // a newline
  return name;
}

char state_of(pid_t tid) {
  const ProcFile stat(tid, "stat");
  const std::string_view state = stat_field(stat.text(), 3);
  return state.empty() ? '\0' : state.front();
}

std::optional<Address> rip_of_sleeper(pid_t tid) {
  // proc(5): outside a system call the line is "-1 0xRSP 0xRIP".
  const ProcFile position(tid, "syscall");
  const std::string_view line = position.text();
  if (!line.starts_with("-1 ")) return std::nullopt;
  return Address{parse_number(line.substr(line.rfind('x') + 1), 16)};
}

bool is_kernel_thread(pid_t tid) {
  // PF_KTHREAD, PF_IO_WORKER and PF_USER_WORKER in the kernel's include/linux/sched.h.
  constexpr uint64_t kernel_thread_flags = 0x200000 | 0x10 | 0x4000;
  return flags_of(ProcFile(tid, "stat")) & kernel_thread_flags;
}

bool has_live_thread(pid_t pid) {
  constexpr uint64_t exiting_flag = 0x4;  // PF_EXITING
  const auto is_live = [](pid_t tid) {
    const ProcFile stat(tid, "stat");
    return !stat.text().empty() && !(flags_of(stat) & exiting_flag);
  };
  // An exec may give its caller the leader's id while the list is gone through.
  return std::ranges::any_of(threads_of(pid), is_live) || is_live(pid);
}

ImageLayout layout_of(pid_t tid) {
  const std::string stat = read_text(proc_path(tid, "stat"));
  const auto address = [&](int position) {
    return Address{parse_number(stat_field(stat, position))};
  };
  return {address(28), address(47), {address(48), address(49)}, {address(50), address(51)}};
}

std::vector<pid_t> threads_of(pid_t pid) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(proc_path(pid, "task").c_str()),
                                                   closedir);
  std::vector<pid_t> tids;
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr)
    if (const uint64_t tid = parse_number(entry->d_name)) tids.push_back(static_cast<pid_t>(tid));
  return tids;
}

std::vector<std::string> arguments_of(pid_t tid) {
  const std::string text = read_text(proc_path(tid, "cmdline"));
  std::vector<std::string> arguments;
  for (std::string_view rest = text; !rest.empty();) arguments.emplace_back(take(rest, '\0'));
  return arguments;
}

std::string executable_of(pid_t tid) {
  const std::string link = proc_path(tid, "exe");
  return true_path(read_link(link), inode_of(link));
}

bool has_userfaultfd(pid_t tid) {
  std::error_code gone;
  for (std::filesystem::directory_iterator link(proc_path(tid, "fd"), gone), end; link != end;
       link.increment(gone))
    if (read_link(link->path()) == "anon_inode:[userfaultfd]") return true;
  return false;
}

bool is_endless_device(pid_t tid, int descriptor) {
  struct statx file{};
  statx(AT_FDCWD, link_to(tid, descriptor).data(), AT_STATX_DONT_SYNC, STATX_TYPE, &file);
  const uint32_t number = file.stx_rdev_minor;
  return S_ISCHR(file.stx_mode) && file.stx_rdev_major == 1 &&
         (number == 5 || number == 8 || number == 9);
}

bool is_stream_socket(pid_t tid, int descriptor) {
  std::array<char, 64> name{};
  getxattr(link_to(tid, descriptor).data(), "system.sockprotoname", name.data(), name.size() - 1);
  const std::string_view protocol = name.data();
  return protocol.find("TCP") != std::string_view::npos || protocol == "UNIX-STREAM";
}

Address auxiliary_value(pid_t tid, Architecture architecture, uint64_t type) {
  const ProcFile file(tid, "auxv");
  const std::string_view vector = file.text();
  const size_t size = word_size(architecture);
  const auto word = [&](size_t at) {
    uint64_t value = 0;
    std::memcpy(&value, &vector[at], size);
    return value;
  };
  for (size_t at = 0; at + 2 * size <= vector.size(); at += 2 * size)
    if (word(at) == type) return {word(at + size)};
  return {};
}

Architecture architecture_of(pid_t tid) {
  // Only a 32-bit process has its first stack that low.
  return layout_of(tid).initial_rsp.value <= UINT32_MAX ? Architecture::x86_32
                                                        : Architecture::x86_64;
}

uint64_t personality_of(pid_t tid) {
  return parse_number(read_text(proc_path(tid, "personality")), 16);
}

bool has_aslr(pid_t tid) { return !(personality_of(tid) & ADDR_NO_RANDOMIZE); }

uint64_t limit_of(pid_t tid, int resource) {
  rlimit limit{};
  return prlimit(tid, static_cast<__rlimit_resource>(resource), nullptr, &limit) == 0
             ? limit.rlim_cur
             : RLIM_INFINITY;
}

std::string foreign_root_of(pid_t tid) {
  const auto is_ours = [&](const char* name) {
    struct stat theirs{};
    struct stat ours{};
    return stat(proc_path(tid, name).c_str(), &theirs) == 0 &&
           stat(proc_path(getpid(), name).c_str(), &ours) == 0 && theirs.st_dev == ours.st_dev &&
           theirs.st_ino == ours.st_ino;
  };
  return is_ours("root") && is_ours("ns/mnt") ? "" : proc_path(tid, "root");
}

}  // namespace ripwalk::attach
