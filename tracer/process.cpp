#include "tracer/process.h"

#include "attach/debug_registers.h"
#include "symbols/file_role.h"
#include "tracer/burst/engine.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

Process::Process(ProcessNumber process_number, pid_t process_id, pid_t tid, CodeMap code_map,
                 Places scope_places, SiteStore& store)
    : number(process_number),
      pid(process_id),
      memory(tid),
      layout(attach::layout_of(tid)),
      code(std::move(code_map)),
      sites(*this, store),
      places(std::move(scope_places)),
      lacks_breakpoints(!attach::debug_registers_work()) {
  dispositions.learn_with_trap(tid);
}

Process::~Process() = default;

pid_t Process::live_tid() const {
  for (const Thread* thread : threads)
    if (thread->activity != Thread::Activity::dying) return thread->tracee.tid();
  return pid;
}

void Process::find_executable(const symbols::AddressSpace& files) {
  executable = files.file_at(entry);
  is_started_by_loader = executable && symbols::is_dynamic_loader(*executable);
  if (is_started_by_loader) {
    const auto program = std::ranges::find_if(
        files.files(), [](const symbols::LoadedFile* file) { return symbols::is_program(*file); });
    executable = program == files.files().end() ? nullptr : *program;
    places.set_entry_points({executable ? symbols::entry_point(*executable) : Address{}, entry});
  }
  expects_own_tracer = executable && OwnTracer::is_expected_in(*executable);
}

void Process::forget_code(AddressRange range) {
  sites.forget(range);
  if (bursts) bursts->forget_code(range);
}

bool Process::undo_changes(Thread& thread, attach::Waiter& waiter) {
  dispositions.repair(thread.tracee, memory, waiter);
  return (!bursts || bursts->withdraw(thread)) && !dispositions.needs_repair();
}

void Process::forget_all_code() {
  sites.forget_all();
  if (bursts) bursts->forget_all_code();
}

}  // namespace ripwalk::tracer
