#include "tracer/syscalls/names.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <span>

namespace ripwalk::tracer {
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

// From the kernel's include/linux/errno.h. Only a tracer sees them, so libc has no names for them.
constexpr Named restart_codes[] = {{512, "ERESTARTSYS"},
                                   {513, "ERESTARTNOINTR"},
                                   {514, "ERESTARTNOHAND"},
                                   {516, "ERESTART_RESTARTBLOCK"}};

std::span<const Named> syscalls_of(Architecture abi) {
  if (abi == Architecture::x86_64) return syscalls_64;
  return syscalls_32;
}

std::string name_in(std::span<const Named> table, uint64_t number, const char* prefix) {
  const auto found = std::ranges::find(table, number, &Named::number);
  return found != table.end() ? std::string(found->name) : prefix + std::to_string(number);
}

}  // namespace

std::string syscall_name(Architecture abi, uint64_t number) {
  return name_in(syscalls_of(abi), number, "syscall_");
}

std::optional<uint64_t> syscall_number(Architecture abi, std::string_view name) {
  const auto table = syscalls_of(abi);
  const auto found = std::ranges::find(table, name, &Named::name);
  return found != table.end() ? std::optional(found->number) : std::nullopt;
}

std::string errno_name(int number) {
  const char* name = strerrorname_np(number);
  return name ? name : name_in(restart_codes, number, "E");
}

std::string signal_name(int number) {
  const std::string prefix = "SIG";
  if (const char* name = sigabbrev_np(number)) return prefix + name;
  if (number < SIGRTMIN || number > SIGRTMAX) return prefix + std::to_string(number);
  return number == SIGRTMIN ? "SIGRTMIN" : "SIGRTMIN+" + std::to_string(number - SIGRTMIN);
}

}  // namespace ripwalk::tracer
