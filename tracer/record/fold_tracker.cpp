#include "tracer/record/fold_tracker.h"

#include "tracer/process.h"

namespace ripwalk::tracer {

void FoldTracker::begin(Thread& thread, const KnownSite& site) {
  const CallStack& calls = thread.calls;
  const bool is_call = thread.scope.last_flow != Flow::ret;
  OpenCall* open = is_call ? nullptr : thread.fold.innermost(calls.level());
  if (!open) open = &thread.fold.open(calls.level());
  if (open->call.name.empty()) {
    open->cfa = thread.registers.rsp() + (is_call ? word_size(site.architecture) : 0);
    if (is_call) {
      open->entry = site.rip;
      reader_.read_call(*open, site, thread);
    } else {
      open->call.name = CallReader::function_at(site);
    }
  }
  thread.fold.begin(thread.registers, calls.is_at_home() ? calls.home() : AddressRange{}, !is_call);
}

void FoldTracker::end(Thread& thread) {
  using enum Folded::Ending;
  const Flow flow = thread.scope.last_site ? thread.scope.last_flow : Flow::jump;
  const int32_t above = thread.fold.call().depth - thread.calls.depth();
  if (flow == Flow::ret)
    end(thread, above > 0 ? returned : jumped);
  else
    end(thread, flow == Flow::call || above <= 0 ? callback : jumped);
}

// A call may end in another file than its function's, by a tail call or a throw. By then the loader
// has filled in the GOT slot, unless the call was cut short.
const symbols::LoadedFile* FoldTracker::file_called_at(Address entry, const Process& process,
                                                       Folded::Ending ending) {
  const symbols::AddressSpace& names = process.code.names();
  const symbols::LoadedFile* entered = names.file_at(entry);
  const symbols::Routine* stub = entered ? entered->routine_at(entry) : nullptr;
  if (!stub || !stub->is_plt) return entered;
  if (const auto bound = bound_stubs_.find(stub); bound != bound_stubs_.end()) return bound->second;
  if (ending == Folded::Ending::cut) return nullptr;
  const std::optional<Address> slot = entered->slot_of(*stub);
  const symbols::LoadedFile* file =
      slot ? names.file_at({process.memory.read_word(*slot, process.architecture).value_or(0)})
           : nullptr;
  return bound_stubs_[stub] = file == entered ? nullptr : file;
}

void FoldTracker::end(Thread& thread, Folded::Ending ending) {
  if (thread.calls.stack() != thread.fold.stack() && ending != Folded::Ending::cut)
    ending = Folded::Ending::jumped;
  OpenCall& open = thread.fold.call();
  if (open.module.empty()) {
    const symbols::LoadedFile* file =
        open.entry ? file_called_at(*open.entry, *thread.process, ending) : nullptr;
    if (!file && thread.scope.last_site) file = thread.scope.last_site->file;
    if (file) open.module = file->name();
  }
  std::optional<Argument> result;
  if (ending == Folded::Ending::returned && open.result_type)
    result = CallReader::read_result(open, thread);
  const bool is_empty = thread.fold.is_empty();
  const Event& folded = thread.fold.end(thread.number, ending, thread.registers, result);
  if (!is_empty) emitter_.emit(folded);
  thread.scope.set_registers = 0;
}

}  // namespace ripwalk::tracer
