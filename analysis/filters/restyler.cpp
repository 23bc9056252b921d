#include "analysis/filters/restyler.h"

#include "x86/format.h"

namespace ripwalk::analysis {

void Restyler::accept(const Event& event) {
  if (changes_nothing()) return out_.accept(event);
  if (const auto* steps = std::get_if<Steps>(&event)) return pass(*steps);
  machine_.apply(event);
  Event restyled = event;
  if (auto* header = std::get_if<Header>(&restyled))
    header->syntax = styling_.syntax.value_or(header->syntax);
  if (auto* signal = std::get_if<Signal>(&restyled))
    reword(signal->assembly, signal->bytes, signal->rip,
           machine_.thread(signal->thread).process->architecture);
  out_.accept(restyled);
}

void Restyler::reword(std::string& assembly, const InstructionBytes& bytes, Address rip,
                      Architecture architecture) const {
  if (!styling_.syntax) return;
  if (const auto instruction = x86::decode(bytes.span(), rip, architecture))
    assembly = x86::format(*instruction, *styling_.syntax);
}

void Restyler::pass(const Steps& steps) {
  constexpr size_t most_frames = 1024;
  ThreadState& thread = machine_.thread(steps.thread);
  uint64_t number = steps.first;
  for (Step step : steps.steps) {
    step.site = &sites_.get(*step.site, [&](Site site) {
      reword(site.assembly, site.bytes, site.rip, site.architecture);
      return site;
    });
    StepDetail detail;
    if (styling_.backtraces && (!step.detail || step.detail->backtrace.empty())) {
      if (step.detail) detail = *step.detail;
      detail.backtrace = thread.backtrace(frame_at(*step.site), most_frames);
      step.detail = &detail;
    }
    out_.accept(Steps{steps.thread, number++, {&step, 1}});
    machine_.advance(thread, step);
  }
}

}  // namespace ripwalk::analysis
