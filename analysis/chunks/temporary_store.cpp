#include "analysis/chunks/temporary_store.h"

#include <set>

#include "analysis/chunks/checkpointer.h"
#include "analysis/moment/unfinished_folds.h"
#include "model/event_kinds.h"
#include "trace/rip/rip_writer.h"

namespace ripwalk::analysis {

trace::ScratchFile make_temporary_store(const std::function<void(EventSink&)>& fill) {
  trace::ScratchFile store;
  trace::OutputFile file({.path = store.path()});
  trace::RipWriter writer(file, make_checkpointer(), trace::RipWriter::Encoding::in_background);
  fill(writer);
  file.close();
  return store;
}

std::unique_ptr<trace::RipReader> store_up_to(EventSource& source, std::optional<uint64_t> step) {
  const trace::ScratchFile store = make_temporary_store([&](EventSink& sink) {
    std::set<ThreadNumber> may_be_folded;
    bool folds = false;
    bool is_past = false;
    while (const Event* event = source.next()) {
      sink.accept(*event);
      if (const auto* header = std::get_if<Header>(event)) folds = folds_calls(header->scope);
      const auto* const steps = std::get_if<Steps>(event);
      is_past |= step && steps && *step < steps->first + steps->steps.size();
      const std::optional<ThreadNumber> thread = acting_thread(*event);
      if (thread && folds && !is_past) may_be_folded.insert(*thread);
      if (thread && is_past && (steps || std::holds_alternative<Folded>(*event)))
        may_be_folded.erase(*thread);
      if (is_past && may_be_folded.empty()) break;
    }
    sink.finish();
  });
  return std::make_unique<trace::RipReader>(
      std::make_unique<trace::InputFile>(store.path(), trace::Passes::one));
}

}  // namespace ripwalk::analysis
