#include "analysis/chunks/temporary_store.h"

#include "analysis/chunks/checkpointer.h"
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
    while (const Event* event = source.next()) {
      const auto* const steps = std::get_if<Steps>(event);
      const bool is_last = step && steps && *step < steps->first + steps->steps.size();
      sink.accept(*event);
      if (is_last) break;
    }
    sink.finish();
  });
  return std::make_unique<trace::RipReader>(
      std::make_unique<trace::InputFile>(store.path(), trace::Passes::one));
}

}  // namespace ripwalk::analysis
