#include "tracer/syscalls/names.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <span>
#include <vector>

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

std::vector<std::string_view> by_number(std::span<const Named> table) {
  std::vector<std::string_view> names(std::ranges::max(table, {}, &Named::number).number + 1);
  for (const Named& each : table) names[each.number] = each.name;
  return names;
}

}  // namespace

std::string syscall_name(Architecture abi, uint64_t number) {
  static const std::vector names_64 = by_number(syscalls_64);
  static const std::vector names_32 = by_number(syscalls_32);
  const auto& names = abi == Architecture::x86_64 ? names_64 : names_32;
  if (number < names.size() && !names[number].empty()) return std::string(names[number]);
  return "syscall_" + std::to_string(number);
}

std::optional<uint64_t> syscall_number(Architecture abi, std::string_view name) {
  const auto table = syscalls_of(abi);
  const auto found = std::ranges::find(table, name, &Named::name);
  return found != table.end() ? std::optional(found->number) : std::nullopt;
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

}  // namespace ripwalk::tracer
