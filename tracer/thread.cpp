#include "tracer/thread.h"

#include "attach/restart.h"
#include "tracer/process.h"
#include "x86/cpu.h"

namespace ripwalk::tracer {

Thread::Thread(ThreadNumber thread_number, Process& owner, pid_t tid)
    : number(thread_number), process(&owner), tracee(tid), calls(owner.stacks) {
  registers.vector_size = x86::this_cpu().vector_size;
}

void Thread::learn_state() {
  tracee.fetch();
  trap_flag.learn(tracee);
  rseq.learn(tracee);
  load_registers();
}

void Thread::copy_registers(Registers& into) const {
  tracee.copy_registers(into);
  into[Register::rflags] = trap_flag.as_program_sees(into[Register::rflags]);
}

void Thread::load_registers() {
  copy_registers(registers);
  if (!call) return;
  registers.rip = registers.rip - attach::system_call_instruction_size;
  registers[Register::rax] = call->request.number;
}

void Thread::resume(attach::Resume how, int signal) {
  if (how != attach::Resume::step) trap_flag.restore(tracee);
  tracee.resume(how, signal);
  is_at_tracer_trap = false;
}

void Thread::claim_trap() {
  is_at_tracer_trap = true;
  process->dispositions.note_tracer_trap();
}

}  // namespace ripwalk::tracer
