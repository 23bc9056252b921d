#include "attach/injection.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "attach/proc.h"
#include "attach/restart.h"

namespace ripwalk::attach {
namespace {

Injection* unfinished = nullptr;

// Any two such bytes will do, even inside another instruction, so no code has to be changed.
std::optional<Address> find_system_call_instruction(const Tracee& tracee,
                                                    const ProcessMemory& memory) {
  using Opcode = std::array<uint8_t, 2>;
  const Opcode wanted =
      tracee.architecture() == Architecture::x86_64 ? Opcode{0x0f, 0x05} : Opcode{0xcd, 0x80};
  std::vector<Mapping> mappings = memory.mappings(tracee.tid());
  std::ranges::partition(mappings, [](const Mapping& m) { return m.path == "[vdso]"; });
  std::array<uint8_t, page_size> page;
  for (const Mapping& mapping : mappings) {
    if (!mapping.executable || mapping.writable) continue;
    for (Address at = mapping.range.start; at < mapping.range.end; at = at + page.size()) {
      const std::span code = std::span(page).first(memory.read(at, page));
      if (const auto found = std::ranges::search(code, wanted))
        return at + (found.begin() - code.begin());
    }
  }
  return std::nullopt;
}

}  // namespace

Injection::Injection(Tracee& tracee, const ProcessMemory& memory, Waiter& waiter)
    : tracee_(tracee),
      memory_(memory),
      waiter_(waiter),
      alive_(tracee.fetch()),
      saved_registers_(tracee.raw()),
      saved_mask_(tracee.blocked_signals()),
      instruction_(find_system_call_instruction(tracee, memory)) {
  unfinished = this;
  tracee_.set_blocked_signals(~SignalSet{0});
}

Injection::~Injection() { undo(); }

void Injection::undo_unfinished() {
  if (unfinished) unfinished->undo();
}

void Injection::undo() {
  unfinished = nullptr;
  if (!alive_) return;
  memory_.write(Address{saved_registers_.rsp - red_zone_size - saved_stack_.size()}, saved_stack_);
  tracee_.write_raw(saved_registers_);
  // The kernel restarts an interrupted call only on its way out of a signal or an interrupt.
  if (will_restart(saved_registers_, tracee_.architecture())) {
    tracee_.interrupt();
    tracee_.resume(Resume::freely);
    if (const Stop stop = waiter_.wait_for(tracee_.tid()); stop.is_death()) waiter_.put_back(stop);
    was_interrupted_ = true;
  }
  tracee_.set_blocked_signals(saved_mask_);
  if (was_interrupted_) tracee_.interrupt();
  if (had_stop_signal_) syscall(SYS_tkill, tracee_.tid(), SIGSTOP);
}

int64_t Injection::call(uint64_t number, std::initializer_list<uint64_t> arguments) {
  if (!alive_) return -ESRCH;
  if (!instruction_) return -ENOSYS;
  const Architecture abi = tracee_.architecture();
  user_regs_struct registers = saved_registers_;
  registers.rip = instruction_->value;
  registers.rax = number;
  registers.orig_rax = no_system_call;
  registers.eflags &= ~flag::trap;
  for (size_t i = 0; const uint64_t argument : arguments)
    registers.*argument_registers(abi)[i++] = argument;
  tracee_.write_raw(registers);
  if (!run_to_system_call_stop() || !run_to_system_call_stop()) return -ESRCH;
  tracee_.fetch();
  return result_of(tracee_.raw(), abi);
}

Address Injection::place(std::span<const uint8_t> bytes) {
  std::vector<uint8_t> old((bytes.size() + 15) / 16 * 16);
  const Address at{saved_registers_.rsp - red_zone_size - saved_stack_.size() - old.size()};
  memory_.read(at, old);
  saved_stack_.insert(saved_stack_.begin(), old.begin(), old.end());
  memory_.write(at, bytes);
  return at;
}

// Stops that can't be blocked are passed over here and asked for again at the end.
bool Injection::run_to_system_call_stop() {
  while (true) {
    tracee_.resume(Resume::to_system_call);
    const Stop stop = waiter_.wait_for(tracee_.tid());
    if (stop.kind == Stop::Kind::system_call) return true;
    if (stop.is_death() || stop.kind == Stop::Kind::exec) {
      waiter_.put_back(stop);
      return alive_ = false;
    }
    had_stop_signal_ |= stop.is_signal(SIGSTOP);
    was_interrupted_ |= stop.kind == Stop::Kind::group_stop;
  }
}

void postpone_system_call(Tracee& tracee, Waiter& waiter) {
  user_regs_struct registers = tracee.raw();
  registers.rax = std::exchange(registers.orig_rax, SYS_getpid);
  tracee.write_raw(registers);
  tracee.resume(Resume::to_system_call);
  const Stop stop = waiter.wait_for(tracee.tid());
  if (stop.kind != Stop::Kind::system_call) return waiter.put_back(stop);
  registers.rip -= system_call_instruction_size;
  registers.orig_rax = no_system_call;
  tracee.write_raw(registers);
}

}  // namespace ripwalk::attach
