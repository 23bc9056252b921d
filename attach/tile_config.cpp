#include "attach/tile_config.h"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>

#include "attach/xsave_area.h"

namespace ripwalk::attach {
namespace {

// In an xsave area, or 0 on a CPU without AMX.
uint32_t ask_offset() {
  constexpr unsigned component = 17;
  unsigned offset = 0;
  unsigned unused = 0;
  __get_cpuid_count(0xd, component, &unused, &offset, &unused, &unused);
  return offset;
}

}  // namespace

std::array<uint8_t, 64> tile_config_of(const Tracee& tracee) {
  static const uint32_t offset = ask_offset();
  std::array<uint8_t, 64> config{};
  const size_t end = offset + config.size();
  XsaveArea area;
  iovec buffer{area.bytes.data(), end};
  if (offset != 0 && ptrace(PTRACE_GETREGSET, tracee.tid(), NT_X86_XSTATE, &buffer) == 0 &&
      buffer.iov_len == end)
    std::copy_n(&area.bytes[offset], config.size(), config.begin());
  return config;
}

}  // namespace ripwalk::attach
