// Keeps the tracer's traps out of the signal contexts that the program gets.
#pragma once

#include <sys/ucontext.h>

#include <csignal>
#include <cstddef>

#include "attach/process_memory.h"
#include "attach/signal_set.h"

namespace ripwalk::tracer {

// Every context tells of the thread's latest CPU exception, whichever signal it is for. Natively
// that is the program's own latest, not a step, an int3 or a fault in logging code.
class FaultRecord {
 public:
  // For a 64-bit handler's ucontext_t, which the kernel has just written.
  void correct(const attach::ProcessMemory& memory, Address context, const siginfo_t& info) {
    const bool is_exception = attach::is_exception(info);
    const auto keep = [&](int slot, uint64_t& own, bool is_news) {
      const Address at = context + offsetof(ucontext_t, uc_mcontext.gregs) + slot * sizeof(greg_t);
      if (is_news)
        own = memory.read_value<uint64_t>(at).value_or(0);
      else
        memory.write_value(at, own);
    };
    keep(REG_TRAPNO, number_, is_exception);
    keep(REG_ERR, error_code_, is_exception);
    keep(REG_CR2, address_, is_exception && number_ == page_fault);
  }

 private:
  static constexpr uint64_t page_fault = 14;

  uint64_t number_ = 0;
  uint64_t error_code_ = 0;
  uint64_t address_ = 0;
};

}  // namespace ripwalk::tracer
