#include "output/html/data/crash_cause.h"

#include <fmt/format.h>

#include "analysis/chunks/temporary_store.h"
#include "analysis/origins/blame.h"
#include "analysis/origins/suspect.h"
#include "model/error.h"
#include "output/answers/fault_text.h"
#include "output/answers/origins_report.h"
#include "output/text/heap_text.h"
#include "trace/trace_reader.h"

namespace ripwalk::output::html {
namespace {

using analysis::Explanation;
using analysis::Link;

std::string blame_text(const Link& link) {
  return fmt::format("{} is to blame. It was set {}.", place_value_text(link.made, page_terminal),
                     call_place_text(*(link.caller.site ? link.caller.site : link.site)));
}

CrashCause cause_in(const Explanation& crash, StepIndex end, Links& links) {
  CrashCause cause{.subject = place_value_text(crash.subject, page_terminal)};
  const auto add_note = [&](std::string text, uint64_t step) {
    cause.notes.push_back({Note::Kind::crash, end, std::move(text), crash.at->thread().number,
                           never, static_cast<StepIndex>(step)});
  };
  if (crash.fault) {
    add_note(fault_text(*crash.fault, page_terminal), crash.fault->culprit.step);
    cause.addresses.push_back(crash.fault->reach.range.start);
  }
  if (crash.at->position.at_end) cause.reg = crash.subject.place.reg;
  if (!crash.subject.place.memory.empty())
    cause.addresses.push_back(crash.subject.place.memory.start);
  if (const Link* const link = blamed_link(crash);
      link && !(crash.fault && crash.fault->is_on_stack())) {
    add_note(blame_text(*link), link->step);
    if (!link->made.place.memory.empty()) cause.addresses.push_back(link->made.place.memory.start);
  }
  for (const Link& link : crash.chain.links) cause.links.push_back(links.graph.add(&link, {}));
  return cause;
}

}  // namespace

void CrashCause::write(trace::JsonText& json) const {
  json.object([&] {
    json.key("subject").string(subject);
    if (reg) json.key("register").number(index_of(*reg));
    json.key("addresses").array(addresses, [&](Address address) { json.hex(address); });
    write_numbers(json.key("links"), links);
  });
}

std::optional<CrashCause> find_crash_cause(const Recording& recording, StepIndex end,
                                           Links& links) {
  const trace::ScratchFile store = analysis::make_temporary_store([&](EventSink& sink) {
    recording.replay(sink, Recording::Numbers::moments);
    sink.finish();
  });
  const auto reader = trace::open_trace(store.path());
  try {
    return cause_in(
        analysis::find_origins(*reader, {.place = std::string(analysis::faulting_operand)}), end,
        links);
  } catch (const Error&) {
    return std::nullopt;  // `why` has no answer, as for a full stack
  }
}

}  // namespace ripwalk::output::html
