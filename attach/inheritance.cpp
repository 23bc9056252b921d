#include "attach/inheritance.h"

#include <sys/personality.h>
#include <sys/syscall.h>

#include "attach/injection.h"
#include "attach/proc.h"

namespace ripwalk::attach {

void restore_aslr(Tracee& child, Waiter& waiter) {
  constexpr uint64_t personality_32 = 136;
  if (has_own_filter(child.tid())) return;
  const ProcessMemory memory(child.tid());
  Injection injection(child, memory, waiter);
  injection.call(child.architecture() == Architecture::x86_64 ? SYS_personality : personality_32,
                 {personality_of(child.tid()) & ~uint64_t{ADDR_NO_RANDOMIZE}});
}

}  // namespace ripwalk::attach
