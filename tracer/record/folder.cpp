#include "tracer/record/folder.h"

#include "tracer/process.h"

namespace ripwalk::tracer {

void Folder::begin(Thread& thread, const KnownSite& site) {
  const CallStack& calls = thread.calls;
  const KnownSite* from = thread.scope.last_site;
  const bool is_call = from ? from->flow != Flow::ret : thread.scope.is_at_entry;
  OpenCall* open = is_call ? nullptr : thread.fold.innermost(calls.depth());
  if (!open) open = &thread.fold.open(calls.depth());
  if (open->call.name.empty()) {
    open->cfa = thread.registers.rsp() + (is_call ? word_size(site.architecture) : 0);
    if (is_call)
      reader_.read_call(*open, site, thread);
    else
      open->call.name = CallReader::function_at(site);
  }
  thread.fold.begin(thread.registers, calls.home(), !is_call);
}

void Folder::end(Thread& thread) {
  using enum Folded::Ending;
  const KnownSite* last = thread.scope.last_site;
  const Flow flow = last ? last->flow : Flow::jump;
  const int32_t above = thread.fold.call().depth - thread.calls.depth();
  if (flow == Flow::ret)
    end(thread, above > 0 ? returned : jumped);
  else
    end(thread, flow == Flow::call || above <= 0 ? callback : jumped);
}

void Folder::end(Thread& thread, Folded::Ending ending) {
  OpenCall& open = thread.fold.call();
  // A call starts in the PLT, and may pass through the loader: its end tells where it went.
  const KnownSite* last = thread.scope.last_site;
  if (open.module.empty() && last && last->file) open.module = last->file->name();
  std::optional<Argument> result;
  if (ending == Folded::Ending::returned && open.result_type)
    result = CallReader::read_result(open, thread);
  const bool is_empty = thread.fold.is_empty();
  const Event& folded = thread.fold.end(thread.number, ending, thread.registers, result);
  if (!is_empty) emitter_.emit(folded);
  thread.scope.set_registers = 0;
}

}  // namespace ripwalk::tracer
