#include "output/text/text_view.h"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "analysis/machine/held_sites.h"
#include "model/event_kinds.h"
#include "output/text/backtrace_text.h"
#include "output/text/callee_first.h"
#include "output/text/calls.h"
#include "output/text/column_layout.h"
#include "output/text/headings.h"
#include "output/text/instruction_text.h"
#include "output/text/names.h"
#include "output/text/notices.h"
#include "output/text/remarks.h"
#include "output/text/stack_text.h"
#include "output/text/stack_watch.h"
#include "output/text/wait_text.h"
#include "x86/operands.h"

namespace ripwalk::output {
namespace {

using analysis::ThreadState;
using Arrival = Headings::Arrival;

constexpr size_t detail_indent = 7;  // of explanations and backtraces, under the instruction

struct SiteText {
  std::string head;  // offset, bytes and assembly
  size_t head_width = 0;
  Headings::SiteTexts place;
  RemarkPlan plan;
  std::map<std::string, std::string> explanations;  // whole lines, by their margin
};

// "rax=0x0": the registers that the faulting instruction makes its addresses from.
std::string address_registers(const Signal& signal, const ThreadState& thread) {
  const auto instruction =
      x86::decode(signal.bytes.span(), signal.rip, thread.process->architecture);
  std::string text;
  if (!instruction || !signal.fault_address || thread.next_frame().rip != signal.rip) return text;
  for (const x86::RegisterPart& part : x86::describe(*instruction).address_inputs)
    if (is_word(part.reg) && thread.value_of(part.reg))
      text += fmt::format("{}{}={:#x}", text.empty() ? "" : " ", part.name,
                          part.value_in(thread.registers.values));
  return text;
}

class View final : public TextView {
 public:
  View(trace::OutputFile& file, TextOptions options)
      : file_(file),
        options_(options),
        terminal_(options_.terminal),
        page_(file, terminal_),
        headings_(page_, terminal_),
        remarks_(terminal_, options_.explain ? Remarks::WholeRegisters::shown
                                             : Remarks::WholeRegisters::hidden),
        stack_(terminal_),
        remark_column_(has_room_for_bytes(terminal_) ? 56 : 38) {}

  void accept(const Event& event) override;
  void flush() override { file_.flush(); }
  std::unordered_set<const Site*> release_sites() override;

 private:
  SiteText describe(const Site& site, analysis::Image& image);

  void show_step(uint64_t number, const Step& step, const ThreadState& thread);
  void show_explanation(const Site& site, SiteText& text);
  void show_stack(const Site* next);
  void switch_to(ThreadNumber thread);
  void show_wait(ThreadNumber thread);
  void show_switch(StackNumber& shown, const ThreadState& thread);

  void show(const Header& header) { page_.notice(notice(header), Style::bold); }
  void show(const SourceLine* line) { sources_[line->src] = line; }
  void show(const Steps& steps);
  void show(const State& state);
  void show(const Folded& folded);
  void show(const Syscall& syscall);
  void show(const Signal& signal);
  void show(const ThreadStart& start);
  void show(const Fork& fork) { page_.notice(notice(fork), Style::notice); }
  void show(const Exec& exec);
  void show(const Exit& exit);
  void show(const End& end) { page_.notice(notice(end), Style::bold); }
  void show(const auto& /*description*/) {}

  trace::OutputFile& file_;
  const TextOptions options_;
  const Terminal terminal_;
  ColumnLayout page_;
  Headings headings_;
  Remarks remarks_;
  analysis::Machine machine_;
  analysis::LiveHeaps heaps_{machine_};
  const analysis::LiveHeap* heap_ = nullptr;  // of the thread that steps
  StackWatch stack_watch_;
  StackText stack_;
  const size_t remark_column_;

  SiteTable<SiteText> sites_;
  std::unordered_map<std::string_view, const SourceLine*> sources_;

  ThreadNumber thread_{1};                      // that of the last line
  std::map<ThreadNumber, StackNumber> stacks_;  // that each was last shown on
  std::string remark_;
};

SiteText View::describe(const Site& site, analysis::Image& image) {
  const x86::DecodedSite decoded(site);
  if (site.flow == Flow::next && !site.target.empty() && decoded.instruction.target)
    image.label(*decoded.instruction.target, site.target);
  std::string head = head_text(decoded, machine_.header().syntax, terminal_);
  const size_t width = display_width(head);
  return {std::move(head), width, headings_.place_of(site), RemarkPlan::of(decoded)};
}

void View::show_stack(const Site* next) {
  const ThreadState* const thread = stack_watch_.changed_thread();
  if (!thread) return;
  const std::vector<AddressRange> writes = stack_watch_.take_writes();
  if (!next && stack_watch_.has_left()) return;
  page_.raw(
      stack_.draw(*thread, next, {stack_watch_.limits(), page_.room(), page_.margin(), writes}));
}

void View::show_step(uint64_t number, const Step& step, const ThreadState& thread) {
  const Site& site = *step.site;
  SiteText& text =
      sites_.get(site, [&](const Site&) { return describe(site, *thread.process->image); });
  page_.make_room_for(number);
  page_.move_to(step.depth);
  remarks_.write(remark_, text.plan, step, thread, *heap_);
  headings_.show(site, text.place, thread, remark_, std::max(remark_column_, text.head_width + 2));
  page_.step(number, text.head, text.head_width, remark_column_, remark_);
  if (step.detail && !step.detail->backtrace.empty())
    page_.wrapped(terminal_.paint(Style::faint, backtrace_summary(step.detail->backtrace)),
                  detail_indent);
  if (options_.explain) show_explanation(site, text);
}

void View::show_explanation(const Site& site, SiteText& text) {
  const auto [entry, added] = text.explanations.try_emplace(page_.margin());
  if (added)
    entry->second =
        explanation_text(x86::DecodedSite(site), {page_.room() - detail_indent, terminal_.colour},
                         page_.margin() + std::string(detail_indent, ' '));
  page_.raw(entry->second);
}

void View::switch_to(ThreadNumber thread) {
  if (thread == thread_) return;
  thread_ = thread;
  page_.notice(thread_text(machine_, thread), Style::notice);
  headings_.forget();
}

void View::show_switch(StackNumber& shown, const ThreadState& thread) {
  shown = thread.calls.stack();
  page_.notice(fmt::format("stack {}", static_cast<uint32_t>(shown)), Style::notice);
  headings_.forget();
}

// The stack is drawn just before the next step, whose site tells which variables are alive.
void View::show(const Steps& steps) {
  ThreadState& thread = machine_.thread(steps.thread);
  switch_to(steps.thread);
  StackNumber& stack = stacks_.try_emplace(steps.thread, thread.calls.stack()).first->second;
  heap_ = &heaps_.of(thread.process->number);
  uint64_t number = steps.first;
  for (const Step& step : steps.steps) {
    thread.arrive_at(step);
    if (stack != thread.calls.stack()) show_switch(stack, thread);
    if (options_.stack) show_stack(step.site);
    show_step(number++, step, thread);
    if (options_.stack) stack_watch_.follow(step, thread);
    machine_.advance(thread, step);
  }
}

void View::show(const State& state) {
  remarks_.forget(state.thread);
  headings_.interrupt(state.reason == State::Reason::signal_handler ? Arrival::by_signal
                                                                    : Arrival::otherwise);
  // An excerpt can have as many gaps as steps.
  if (state.dropped && machine_.thread(state.thread).started) {
    if (*state.dropped > 0)
      page_.notice(counted(*state.dropped, "step") + " left out", Style::faint);
    return;
  }
  headings_.forget();
  if (state.reason != State::Reason::start) {
    switch_to(state.thread);
    return page_.notice(notice(state), Style::notice);
  }
  constexpr size_t most_frames = 16;
  thread_ = state.thread;
  page_.notice(notice(state), Style::notice);
  if (state.backtrace.size() > 1)
    page_.raw(backtrace_text(state.backtrace, terminal_, "      ", most_frames));
}

void View::show_wait(ThreadNumber thread) {
  page_.notice(wait_text(machine_, thread), Style::notice);
  if (const std::string cycle = deadlock_text(machine_, thread); !cycle.empty())
    page_.notice(cycle, Style::bad);
}

void View::show(const Folded& folded) {
  remarks_.forget(folded.thread);
  headings_.interrupt(folded.ending == Folded::Ending::returned ? Arrival::by_return
                                                                : Arrival::otherwise);
  switch_to(folded.thread);
  const ThreadState& thread = machine_.thread(folded.thread);
  page_.move_to(folded.depth);
  page_.wrapped(folded_text(folded, terminal_, {&thread, thread.last_site}));
}

void View::show(const Syscall& syscall) {
  switch_to(syscall.thread);
  const ThreadState& thread = machine_.thread(syscall.thread);
  page_.move_to(thread.calls.depth());
  page_.wrapped(terminal_.paint(Style::faint,
                                "system call " + call_text(with_buffers(syscall), {}, {&thread})));
}

void View::show(const Signal& signal) {
  thread_ = signal.thread;
  headings_.forget();
  if (!signal.fatal) return page_.notice(notice(signal), Style::notice);
  const ThreadState& thread = machine_.thread(signal.thread);
  const auto source = sources_.find(signal.src);
  page_.raw('\n' + crash_text(signal, terminal_,
                              {source == sources_.end() ? "" : source->second->text,
                               address_registers(signal, thread)}));
}

void View::show(const ThreadStart& start) {
  if (start.thread != first_thread) page_.notice(notice(start), Style::notice);
}

void View::show(const Exec& exec) {
  headings_.forget();
  page_.notice(notice(exec), Style::notice);
}

// The End tells how the first process ended.
void View::show(const Exit& exit) {
  if (exit.thread || exit.process != first_process) page_.notice(notice(exit), Style::notice);
}

std::unordered_set<const Site*> View::release_sites() {
  sites_ = {};
  headings_.release_sites();
  remarks_.release_sites();
  stack_ = StackText(terminal_);
  std::unordered_set<const Site*> held = analysis::sites_held_by(machine_);
  heaps_.add_held_sites(held);
  return held;
}

void View::accept(const Event& event) {
  const auto* const steps = std::get_if<Steps>(&event);
  const bool comes_between = steps ? steps->thread != thread_
                                   : acting_thread(event) || std::holds_alternative<Exit>(event) ||
                                         std::holds_alternative<Exec>(event) ||
                                         std::holds_alternative<End>(event);
  if (comes_between) show_stack(nullptr);
  if (const auto* exec = std::get_if<Exec>(&event)) stacks_.erase(exec->thread);
  std::visit([this](const auto& alternative) { show(alternative); }, event);
  if (!steps) machine_.apply(event);
  if (const auto* state = std::get_if<State>(&event); state && state->wait)
    show_wait(state->thread);
}

class CalleeFirstView final : public TextView {
 public:
  CalleeFirstView(trace::OutputFile& file, TextOptions options) : view_(file, options) {}

  void accept(const Event& event) override { order_.accept(event); }
  void flush() override { order_.flush(); }
  void finish() override { order_.finish(); }
  std::unordered_set<const Site*> release_sites() override {
    std::unordered_set<const Site*> held = view_.release_sites();
    held.insert(order_.held_site());
    return held;
  }

 private:
  View view_;
  CalleeFirst order_{view_};
};

}  // namespace

std::unique_ptr<TextView> make_text_view(trace::OutputFile& file, TextOptions options) {
  return std::make_unique<CalleeFirstView>(file, options);
}

}  // namespace ripwalk::output
