#include "attach/injection.h"

#include <elf.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "attach/proc.h"
#include "attach/restart.h"

namespace ripwalk::attach {
namespace {

Injection* unfinished = nullptr;

std::optional<Address> find_opcode(SystemCallOpcode wanted, AddressRange range,
                                   const ProcessMemory& memory) {
  std::array<uint8_t, page_size> page;
  for (Address at = range.start; at < range.end; at = at + page.size()) {
    const std::span code = std::span(page).first(memory.read(at, page));
    if (const auto found = std::ranges::search(code, wanted))
      return at + (found.begin() - code.begin());
  }
  return std::nullopt;
}

// Any two such bytes will do, even inside another instruction, so no code has to be changed.
std::optional<Address> find_system_call_instruction(const Tracee& tracee,
                                                    const ProcessMemory& memory) {
  const SystemCallOpcode wanted =
      tracee.architecture() == Architecture::x86_64 ? syscall_opcode : int_0x80_opcode;
  const Address vdso = auxiliary_value(tracee.tid(), tracee.architecture(), AT_SYSINFO_EHDR);
  const auto header = memory.read_value<std::array<char, SELFMAG>>(vdso);
  if (header && std::string_view(header->data(), SELFMAG) == ELFMAG)
    if (const auto found = find_opcode(wanted, {vdso, vdso + 2 * page_size}, memory)) return found;
  for (const Mapping& mapping : memory.mappings(tracee.tid()))
    if (mapping.executable && !mapping.writable)
      if (const auto found = find_opcode(wanted, mapping.range, memory)) return found;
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
  const bool is_at_entry = tracee_.system_call_entry().has_value();
  if (is_at_entry) {
    saved_registers_.rax = std::exchange(saved_registers_.orig_rax, no_system_call);
    saved_registers_.rip -= system_call_instruction_size;
  }
  unfinished = this;
  tracee_.set_blocked_signals(~SignalSet{0});
  if (is_at_entry) postpone_call();
}

Injection::~Injection() { undo(); }

// A call can't be left at its entry, so a harmless one is made in its place.
void Injection::postpone_call() {
  tracee_.write_raw(&user_regs_struct::orig_rax, SYS_getpid);
  tracee_.resume(Resume::to_system_call);
  await_system_call_stop();
}

void Injection::undo_unfinished() {
  if (!unfinished) return;
  unfinished->catch_up();
  unfinished->undo();
}

// The crash may have come anywhere, so the kernel is asked how far the thread has got.
void Injection::catch_up() {
  if (!alive_) return;
  const std::optional<Stop> known = waiter_.recall(tracee_.tid());
  const Stop stop = known ? *known : waiter_.wait_for(tracee_.tid());
  alive_ = !stop.ends_image() && tracee_.fetch();
  if (!alive_) return;
  const bool is_at_entry = tracee_.system_call_entry().has_value();
  if (is_at_entry && !result_) return postpone_call();
  if (is_at_entry) return finish_call();
  if (result_ && Address{tracee_.raw().rip} != *instruction_)
    *result_ = result_of(tracee_.raw(), tracee_.architecture());
  result_ = nullptr;
}

void Injection::undo() {
  if (alive_) {
    if (saved_stack_) memory_.write(argument_address(), *saved_stack_);
    tracee_.write_raw(saved_registers_);
    // The kernel restarts an interrupted call only on its way out of a signal or an interrupt.
    if (will_restart(saved_registers_, tracee_.architecture())) {
      tracee_.interrupt();
      tracee_.resume(Resume::freely);
      if (const Stop stop = waiter_.wait_for(tracee_.tid()); stop.is_death())
        waiter_.put_back(stop);
      was_interrupted_ = true;
    }
    tracee_.set_blocked_signals(saved_mask_);
    if (was_interrupted_) tracee_.interrupt();
    if (had_stop_signal_) syscall(SYS_tkill, tracee_.tid(), SIGSTOP);
  }
  unfinished = nullptr;
}

int64_t Injection::call(uint64_t number, const Arguments& arguments) {
  int64_t result = 0;
  call(number, arguments, result);
  return result;
}

void Injection::call(uint64_t number, const Arguments& arguments, int64_t& result) {
  result = instruction_ ? -ESRCH : -ENOSYS;
  if (!alive_ || !instruction_) return;
  user_regs_struct registers =
      about_to_call(saved_registers_, *instruction_, {tracee_.architecture(), number, arguments});
  registers.eflags &= ~flag::trap;
  tracee_.write_raw(registers);

  result_ = &result;
  tracee_.resume(Resume::to_system_call);
  if (await_system_call_stop()) finish_call();
  result_ = nullptr;
}

// The thread is at the call's entry.
void Injection::finish_call() {
  tracee_.resume(Resume::to_system_call);
  if (await_system_call_stop() && tracee_.fetch())
    *result_ = result_of(tracee_.raw(), tracee_.architecture());
  result_ = nullptr;
}

Address Injection::argument_address() const {
  return {saved_registers_.rsp - red_zone_size - sizeof(Argument)};
}

std::optional<Address> Injection::place(const Argument& bytes) {
  if (!saved_stack_) saved_stack_ = memory_.read_value<Argument>(argument_address());
  if (!saved_stack_ || !memory_.write(argument_address(), bytes)) return std::nullopt;
  return argument_address();
}

// Stops that can't be blocked are passed over here and asked for again at the end. False if the
// thread has died, or is frozen.
bool Injection::await_system_call_stop() {
  while (true) {
    const std::optional<Stop> prompt = waiter_.wait_while_awake(tracee_.tid());
    if (!prompt) tracee_.interrupt();
    const Stop stop = prompt ? *prompt : waiter_.wait_for(tracee_.tid());
    if (stop.kind == Stop::Kind::system_call) return true;
    if (stop.ends_image()) {
      waiter_.put_back(stop);
      return alive_ = false;
    }
    had_stop_signal_ |= stop.is_signal(SIGSTOP);
    was_interrupted_ |= stop.kind == Stop::Kind::group_stop;
    is_frozen_ = !prompt;
    if (is_frozen_) return false;
    tracee_.resume(Resume::to_system_call);
  }
}

}  // namespace ripwalk::attach
