#include "tracer/record/reporter.h"

#include <sys/resource.h>

#include <algorithm>

#include "abi/syscalls/names.h"
#include "attach/proc.h"
#include "tracer/process.h"
#include "x86/cpu.h"
#include "x86/format.h"

namespace ripwalk::tracer {
namespace {

constexpr uint64_t reported_stack_size = 1024;

// The first stack grows on demand, down to its limit or to the mapping below.
AddressRange first_stack(const Process& process, const attach::Mapping& mapping) {
  constexpr uint64_t unlimited = uint64_t{1} << 32;
  const Address below = process.code.mappings().end_before(mapping.range.start);
  const uint64_t room = std::min(
      {attach::limit_of(process.live_tid(), RLIMIT_STACK), unlimited, mapping.range.end - below});
  return {std::min(mapping.range.start, mapping.range.end - room), mapping.range.end};
}

AddressRange stack_of(const Thread& thread) {
  const Process& process = *thread.process;
  const Address rsp = thread.first_rsp.value ? thread.first_rsp : thread.registers.rsp();
  const attach::Mapping* first = process.code.mappings().at(process.layout.initial_rsp);
  const attach::Mapping* mapping = process.code.mappings().at(rsp - 1);
  const bool is_first_thread = thread.tracee.tid() == process.pid && !thread.first_rsp.value;
  if (first && (mapping == first || is_first_thread)) return first_stack(process, *first);
  if (!mapping) return {};
  // The C library keeps a thread's own data in the same mapping, above its stack.
  const Address own_data{thread.registers[Register::fs_base]};
  const Address top = thread.first_rsp.value ? rsp + 16
                      : own_data > rsp       ? own_data
                                             : mapping->range.end;
  return {mapping->range.start, std::min(top, mapping->range.end)};
}

// It ends with argv: the environment is none of a trace's business.
MemoryBlock top_of_stack(const Thread& thread) {
  const Process& process = *thread.process;
  const Address rsp = thread.registers.rsp();
  const Address initial = process.layout.initial_rsp;
  Address end = rsp + reported_stack_size;
  if (thread.calls.home().contains(rsp)) end = std::min(end, thread.calls.home().end);
  if (rsp <= initial && initial < end) {
    const uint64_t argc = process.memory.read_value<uint32_t>(initial).value_or(0);
    end = std::min(end, initial + (argc + 2) * word_size(process.architecture));
  }
  MemoryBlock block{rsp - (process.architecture == Architecture::x86_64 ? red_zone_size : 0)};
  block.bytes.resize(end - block.address);
  block.bytes.resize(process.memory.read(block.address, block.bytes));
  return block;
}

}  // namespace

Backtrace Reporter::backtrace(const Thread& thread) {
  const Process& process = *thread.process;
  return unwinder_.backtrace(process.code.names(), thread.registers, process.memory,
                             thread.tracee.architecture());
}

void Reporter::report_state(const Thread& thread, State::Reason reason, Backtrace frames) {
  State state{.thread = thread.number,
              .reason = reason,
              .depth = thread.calls.depth(),
              .registers = {thread.registers, x86::registers_of(thread.tracee.architecture())},
              .backtrace = std::move(frames),
              .wait = thread.wait};
  if (MemoryBlock top = top_of_stack(thread); !top.bytes.empty()) state.stack = {std::move(top)};
  emitter_.emit(state);
}

void Reporter::report_mappings(Process& process) {
  using enum Region::Kind;
  std::vector<AddressRange> present;
  const auto report = [&](Region::Kind kind, AddressRange range) {
    present.push_back(range);
    const auto& old = process.reported_mappings;
    const auto found = std::ranges::lower_bound(old, range.start, {}, &AddressRange::start);
    if (!range.empty() && (found == old.end() || *found != range))
      emitter_.emit(Region{process.number, kind, range});
  };
  report(arguments, process.layout.arguments);
  report(environment, process.layout.environment);
  if (!process.random_bytes.empty()) report(random, process.random_bytes);
  const auto is_a_stack = [&](AddressRange range) {
    return range.contains(process.layout.initial_rsp) ||
           std::ranges::any_of(process.threads, [&](const Thread* thread) {
             return range.contains(thread->registers.rsp() - 1);
           });
  };
  for (const attach::Mapping& other : process.code.mappings().all()) {
    const bool is_in_file = process.code.names().file_at(other.range.end - 1);
    if (other.path == "[heap]")
      report(heap, other.range);
    else if (other.readable && !is_in_file && !is_a_stack(other.range))
      report(mapping, other.range);
  }
  std::ranges::sort(present, {}, &AddressRange::start);
  process.reported_mappings = std::move(present);
}

void Reporter::report_regions(Thread& thread) {
  Process& process = *thread.process;
  if (std::exchange(process.has_unreported_mappings, false)) report_mappings(process);
  if (!thread.calls.home().empty()) return;
  thread.calls.set_home(stack_of(thread));
  emitter_.emit(Region{process.number, Region::Kind::stack, thread.calls.home(), thread.number});
}

Signal Reporter::describe_signal(Thread& thread, const siginfo_t& info) const {
  constexpr attach::SignalSet faults = attach::signal_set(SIGSEGV, SIGBUS, SIGILL, SIGFPE);
  Process& process = *thread.process;
  symbols::CodeLocation place = process.code.names().describe(thread.registers.rip);
  Signal signal{.thread = thread.number,
                .number = info.si_signo,
                .name = abi::signal_name(info.si_signo),
                .code = info.si_code,
                .rip = thread.registers.rip,
                .loc = std::move(place.loc),
                .src = std::move(place.src)};
  // A general protection fault comes as SI_KERNEL, with no address.
  if ((attach::signal_set(info.si_signo) & faults) && info.si_code > 0 && info.si_code != SI_KERNEL)
    signal.fault_address = {reinterpret_cast<uintptr_t>(info.si_addr)};
  if (const KnownSite* site = process.sites.at(signal.rip, thread.tracee.architecture())) {
    signal.bytes = site->bytes;
    signal.assembly = x86::format(site->instruction, syntax_);
  }
  return signal;
}

}  // namespace ripwalk::tracer
