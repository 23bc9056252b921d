// The ptrace requests for one thread. Any of them can find the thread killed; it then does nothing,
// and the next wait reports the death.
#pragma once

#include <linux/filter.h>
#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "attach/restart.h"
#include "attach/signal_set.h"
#include "model/registers.h"
#include "model/syscall_request.h"

namespace ripwalk::attach {

enum class Resume : uint8_t { step, to_system_call, freely };

class Tracee {
 public:
  static constexpr size_t max_breakpoints = 4;

  explicit Tracee(pid_t tid) : tid_(tid) {}
  pid_t tid() const { return tid_; }

  void resume(Resume how, int signal = 0) const;
  void interrupt() const;
  // Whether interrupt() has been called since this was last asked.
  bool take_interrupt() { return std::exchange(was_interrupted_, false); }
  // Leaves it in its group stop, to report again when that ends.
  void listen() const;
  bool detach(int signal = 0) const;

  // Rip, the general registers, rflags and the segments. fetch() must come first at each stop.
  bool fetch();
  void copy_registers(Registers& into) const;
  void write_registers(const Registers& from);
  const user_regs_struct& raw() const { return raw_; }
  void write_raw(const user_regs_struct& registers);
  void write_raw(RawRegister reg, uint64_t value);
  Architecture architecture() const;
  // The x87, vector and mask registers, and mxcsr.
  void read_extended_registers(Registers& into) const;
  // Whether the CPU still counts them as in use otherwise depends on interrupts and scheduling.
  void mark_zeroed_registers_unused() const;
  // The shapes of the AMX tiles, in the form that ldtilecfg takes. All zeros if there are none.
  std::array<uint8_t, 64> tile_config() const;
  user_fpregs_struct x87_state() const;
  void set_x87_state(const user_fpregs_struct& state) const;

  siginfo_t signal_info() const;
  void set_signal_info(const siginfo_t& info) const;
  // Whether a trap or fault that the thread has raised is still to be reported.
  bool has_queued_fault() const;
  SignalSet blocked_signals() const;
  void set_blocked_signals(SignalSet signals) const;

  // The new thread's id at Stop::Kind::clone, and the former id at Stop::Kind::exec.
  pid_t event_tid() const;
  // Nothing at a system call's exit.
  std::optional<SyscallRequest> system_call_entry() const;
  // The call that the thread is on its way out of, as its registers still show it.
  std::optional<SyscallRequest> interrupted_system_call() const;
  // Its seccomp filters. None if it has none, or if ripwalk lacks CAP_SYS_ADMIN to read them.
  std::vector<std::vector<sock_filter>> seccomp_filters() const;

  // The thread's struct rseq; 0 if it has none.
  Address rseq_area() const;

  // Execute breakpoints in the debug registers, which the program can't see. False if refused.
  bool set_breakpoints(std::span<const Address> addresses);
  void clear_breakpoints() { set_breakpoints({}); }
  bool has_breakpoints() const { return debug_control_ != 0; }

 private:
  pid_t tid_;
  user_regs_struct raw_{};
  std::array<Address, max_breakpoints> breakpoints_{};
  uint64_t debug_control_ = 0;
  mutable bool was_interrupted_ = false;
};

}  // namespace ripwalk::attach
