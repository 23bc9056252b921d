#include "attach/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstring>
#include <memory>

namespace ripwalk::attach {
namespace {

std::string proc_path(pid_t tid, std::string_view name) {
  return fmt::format("/proc/{}/{}", tid, name);
}

// Takes the text up to the next `separator` off the front.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t")));
}

uint64_t number(std::string_view text, int base = 10) {
  uint64_t value = 0;
  std::from_chars(text.begin(), text.end(), value, base);
  return value;
}

// The value in a line "key: value", which is not the first line.
std::string_view field(std::string_view text, std::string_view key) {
  const size_t line = text.find(fmt::format("\n{}", key));
  if (line == std::string_view::npos) return {};
  text.remove_prefix(line);
  take(text, ':');
  return without_indent(take(text, '\n'));
}

// Numbered as in proc(5). The name before the fields may hold anything, brackets too.
std::string_view stat_field(std::string_view stat, int position) {
  stat.remove_prefix(std::min(stat.size(), stat.rfind(") ") + 2));
  for (int i = 3; i < position; ++i) take(stat, ' ');
  return take(stat, ' ');
}

// Of a field such as NSpid, which has an id for each pid namespace, the innermost last.
pid_t innermost(std::string_view ids) {
  return static_cast<pid_t>(number(ids.substr(ids.rfind('\t') + 1)));
}

uint64_t inode_of(const std::string& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 ? file.st_ino : 0;
}

// The kernel marks a deleted file and escapes a newline, but a file may also be called just that.
std::string true_path(std::string_view shown, uint64_t inode) {
  constexpr std::string_view deleted = " (deleted)";
  constexpr std::string_view newline = "\\012";
  std::string path(shown);
  if (path.ends_with(deleted)) path.resize(path.size() - deleted.size());
  for (size_t at = 0; (at = path.find(newline, at)) != std::string::npos;)
    path.replace(at, newline.size(), 1, '\n');
  const bool is_literal = path != shown && inode && inode_of(std::string(shown)) == inode;
  return is_literal ? std::string(shown) : path;
}

std::string read_all(const Descriptor& file) {
  std::string text;
  std::array<char, 16384> block;
  for (ssize_t size = 0;
       (size = pread(file.get(), block.data(), block.size(), std::ssize(text))) > 0;)
    text.append(block.data(), size);
  return text;
}

Mapping parse_mapping(std::string_view line) {
  Mapping mapping;
  mapping.range.start = {number(take(line, '-'), 16)};
  mapping.range.end = {number(take(line, ' '), 16)};
  const std::string_view access = take(line, ' ');
  mapping.readable = access.starts_with('r');
  mapping.writable = access.find('w') != std::string_view::npos;
  mapping.executable = access.find('x') != std::string_view::npos;
  mapping.shared = access.ends_with('s');
  mapping.offset = number(take(line, ' '), 16);
  take(line, ' ');
  mapping.inode = number(take(line, ' '));
  mapping.path = true_path(without_indent(line), mapping.inode);
  return mapping;
}

}  // namespace

std::string read_text(const std::string& path) {
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
}

std::vector<Mapping> mappings_of(pid_t tid) { return mappings_in(open_maps(tid)); }

Descriptor open_maps(pid_t tid) {
  return Descriptor(open(proc_path(tid, "maps").c_str(), O_RDONLY | O_CLOEXEC));
}

std::vector<Mapping> mappings_in(const Descriptor& maps) {
  const std::string text = read_all(maps);
  std::vector<Mapping> mappings;
  for (std::string_view rest = text; !rest.empty();)
    mappings.push_back(parse_mapping(take(rest, '\n')));
  return mappings;
}

std::optional<ThreadStatus> status_of(pid_t tid) {
  const std::string text = read_text(proc_path(tid, "status"));
  if (field(text, "State:").empty()) return std::nullopt;
  const bool is_strict = field(text, "Seccomp:") == "1";
  const auto signals = [&](std::string_view key) { return number(field(text, key), 16); };
  return ThreadStatus{
      .process = static_cast<pid_t>(number(field(text, "Tgid:"))),
      .is_init = innermost(field(text, "NStgid:")) == 1,
      .tracer = static_cast<pid_t>(number(field(text, "TracerPid:"))),
      .user = static_cast<uid_t>(number(field(text, "Uid:"))),
      .state = field(text, "State:").front(),
      .due = (signals("SigPnd:") | signals("ShdPnd:")) & ~signals("SigBlk:"),
      .ignored = signals("SigIgn:"),
      .caught = signals("SigCgt:"),
      .seccomp_filters = static_cast<int>(number(field(text, "Seccomp_filters:"))) + is_strict,
      .capabilities = number(field(text, "CapEff:"), 16)};
}

bool has_own_filter(pid_t tid) {
  const auto filters = [](pid_t whose) {
    return status_of(whose).value_or(ThreadStatus{}).seccomp_filters;
  };
  const int count = filters(tid);
  return count > 0 && count != filters(getpid());
}

pid_t inner_id_of(pid_t tid) {
  const pid_t id = innermost(field(read_text(proc_path(tid, "status")), "NSpid:"));
  return id ? id : tid;
}

char state_of(pid_t tid) {
  // The process's own stat file would add up the times of all its threads.
  const std::string stat = read_text(fmt::format("/proc/{0}/task/{0}/stat", tid));
  const std::string_view state = stat_field(stat, 3);
  return state.empty() ? '\0' : state.front();
}

bool is_kernel_thread(pid_t tid) {
  constexpr uint64_t kernel_thread_flag = 0x200000;  // PF_KTHREAD
  return number(stat_field(read_text(proc_path(tid, "stat")), 9)) & kernel_thread_flag;
}

bool has_live_thread(pid_t pid) {
  constexpr uint64_t exiting_flag = 0x4;  // PF_EXITING
  const auto is_live = [](pid_t tid) {
    const std::string stat = read_text(proc_path(tid, "stat"));
    return !stat.empty() && !(number(stat_field(stat, 9)) & exiting_flag);
  };
  // An exec may give its caller the leader's id while the list is gone through.
  return std::ranges::any_of(threads_of(pid), is_live) || is_live(pid);
}

ImageLayout layout_of(pid_t tid) {
  const std::string stat = read_text(proc_path(tid, "stat"));
  const auto address = [&](int position) { return Address{number(stat_field(stat, position))}; };
  return {address(28), address(47), {address(48), address(49)}, {address(50), address(51)}};
}

std::vector<pid_t> threads_of(pid_t pid) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(proc_path(pid, "task").c_str()),
                                                   closedir);
  std::vector<pid_t> tids;
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr)
    if (const uint64_t tid = number(entry->d_name)) tids.push_back(static_cast<pid_t>(tid));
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
  std::array<char, PATH_MAX> path;
  const size_t size = std::max<ssize_t>(0, readlink(link.c_str(), path.data(), path.size()));
  return true_path({path.data(), size}, inode_of(link));
}

Address auxiliary_value(pid_t tid, Architecture architecture, uint64_t type) {
  const std::string vector = read_text(proc_path(tid, "auxv"));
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

uint64_t personality_of(pid_t tid) { return number(read_text(proc_path(tid, "personality")), 16); }

bool has_aslr(pid_t tid) { return !(personality_of(tid) & ADDR_NO_RANDOMIZE); }

uint64_t stack_limit_of(pid_t tid) {
  rlimit limit{};
  return prlimit(tid, RLIMIT_STACK, nullptr, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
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

Descriptor open_mapped_file(pid_t tid, const Mapping& mapping) {
  // map_files always finds it, but takes a capability that few users have.
  const std::string exact = proc_path(
      tid, fmt::format("map_files/{:x}-{:x}", mapping.range.start.value, mapping.range.end.value));
  for (const std::string& path :
       {exact, proc_path(tid, "root") + mapping.path, mapping.path, proc_path(tid, "exe")}) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    if (path != exact && file.st_ino != mapping.inode) continue;
    if (Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC)); opened) return opened;
  }
  return {};
}

}  // namespace ripwalk::attach
