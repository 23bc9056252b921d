#include "output/text/text_view.h"

#include <fmt/core.h>

#include <unordered_map>

#include "analysis/event_kinds.h"
#include "analysis/machine.h"
#include "output/text/backtrace_text.h"
#include "output/text/calls.h"
#include "output/text/instruction_text.h"
#include "output/text/names.h"
#include "output/text/notices.h"
#include "output/text/page.h"
#include "output/text/remarks.h"
#include "output/text/stack_text.h"
#include "output/text/stack_watch.h"
#include "x86/operands.h"

namespace ripwalk::output {
namespace {

using analysis::ThreadState;

constexpr size_t offset_width = 7;
constexpr size_t detail_indent = 7;  // of explanations and backtraces, under the instruction

// Ids stand for texts, so that a step finds out by comparing numbers whether it needs a heading.
struct SiteText {
  std::string head;  // offset, bytes and assembly
  size_t head_width = 0;
  uint32_t function_id = 0;
  uint32_t source_id = 0;
  std::vector<std::string> explanation;
};

class TextIds {
 public:
  uint32_t id_of(std::string text) {
    const auto [entry, added] = ids_.try_emplace(std::move(text), texts_.size());
    if (added) texts_.push_back(&entry->first);
    return entry->second;
  }
  const std::string& operator[](uint32_t id) const { return *texts_[id]; }

 private:
  std::unordered_map<std::string, uint32_t> ids_;
  std::vector<const std::string*> texts_;
};

class TextView final : public EventSink {
 public:
  TextView(OutputFile& file, TextOptions options)
      : file_(file),
        options_(std::move(options)),
        terminal_(options_.terminal),
        page_(file, terminal_),
        remarks_(terminal_, options_.explain ? Remarks::WholeRegisters::shown
                                             : Remarks::WholeRegisters::hidden),
        shows_bytes_(terminal_.width >= 100),
        remark_column_(shows_bytes_ ? 56 : 38) {}

  void accept(const Event& event) override;
  void flush() override { file_.flush(); }

 private:
  static constexpr uint32_t none = ~uint32_t{0};

  SiteText describe(const Site& site);
  Syntax syntax() const { return machine_.header().syntax; }
  Terminal narrowed(size_t width) const { return {width, terminal_.colour}; }
  void lose_context() { function_id_ = source_id_ = none; }

  void show_step(uint64_t number, const Step& step, const ThreadState& thread);
  void show_heading(const Step& step, const SiteText& text, const ThreadState& thread);
  void append_caller(const Site& site, const ThreadState& thread);

  void show_stack(const Site* next);
  void switch_to(ThreadNumber thread);
  std::string address_registers(const Signal& signal, const ThreadState& thread) const;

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

  OutputFile& file_;
  const TextOptions options_;
  const Terminal terminal_;
  Page page_;
  Remarks remarks_;
  analysis::Machine machine_;
  StackWatch stack_watch_;
  const bool shows_bytes_;
  const size_t remark_column_;

  SiteTable<SiteText> sites_;
  TextIds texts_;
  std::unordered_map<std::string_view, const SourceLine*> sources_;

  // What the reader saw last.
  ThreadNumber thread_{1};
  uint32_t function_id_ = none;
  uint32_t source_id_ = none;
  std::string text_;
};

std::string offset_text(const Site& site) {
  if (site.function) return fmt::format("+{}", site.rip - site.function->range.start);
  const std::string_view offset = std::string_view(site.loc).substr(function_of(site.loc).size());
  return offset.empty() ? fmt::format("{:#x}", site.rip.value) : safe_text(offset);
}

SiteText TextView::describe(const Site& site) {
  constexpr size_t most_bytes = 5;
  std::string lead = padded("  " + offset_text(site) + ' ', offset_width);
  if (shows_bytes_) lead += padded(bytes_text(site.bytes.span(), most_bytes), 3 * most_bytes + 1);
  const std::string_view name = site.function ? site.function->name : function_of(site.loc);
  const bool has_arguments = site.function && !site.function->src.empty();
  SiteText text{
      .head = terminal_.paint(Style::faint, lead) + assembly_text(site, syntax(), terminal_),
      .function_id = texts_.id_of(terminal_.paint(
          Style::function, name.empty()
                               ? "unnamed code"
                               : brief_name(has_arguments ? without_parameters(name) : name,
                                            page_.least_room() * 2 / 3))),
      .source_id = texts_.id_of(source_text(site, terminal_))};
  text.head_width = display_width(text.head);
  if (options_.explain)
    text.explanation = explanation_lines(site, narrowed(page_.least_room() - detail_indent));
  return text;
}

void TextView::append_caller(const Site& site, const ThreadState& thread) {
  constexpr size_t name_width = 30;
  const Site* const last = thread.last_site;
  const auto calls = thread.calls.activations();
  const bool is_tail_call =
      last && last->flow != Flow::call && !function_of(last->loc).ends_with("@plt");
  const Site* const caller = is_tail_call ? last : calls.empty() ? nullptr : calls.back().call;
  const bool names_caller = caller && !caller->loc.empty();
  const bool names_module =
      site.function && site.function->src.empty() && !site.function->module.empty();
  if (!names_caller && !names_module && !page_.has_slid()) return;
  text_ += ' ';
  terminal_.open(text_, Style::faint);
  if (names_module) append_safe(text_.append(" in "), site.function->module);
  if (names_caller) {
    text_ += names_module ? "," : "";
    text_ += is_tail_call ? " by a jump from " : " called from ";
    text_ += brief_name(without_parameters(function_of(caller->loc)), name_width);
    if (!caller->src.empty()) text_.append(", ").append(brief_src(caller->src));
  }
  if (page_.has_slid()) {
    text_ += " (depth ";
    append_decimal(text_, thread.calls.depth());
    text_ += ')';
  }
  terminal_.close(text_);
}

// A return needs no heading, since its remark says where it leads.
void TextView::show_heading(const Step& step, const SiteText& text, const ThreadState& thread) {
  const Site& site = *step.site;
  const Site* const last = thread.last_site;
  const bool was_called = last && last->flow == Flow::call;
  const bool is_at_start = site.function && site.rip == site.function->range.start;
  const bool enters = was_called || (is_at_start && (!last || last->function != site.function));
  const bool has_returned = last && last->flow == Flow::ret && function_id_ != none;
  if (enters) {
    text_ = texts_[text.function_id];
    if (is_at_start) append_arguments(text_, *site.function, terminal_, thread);
    append_caller(site, thread);
    page_.wrapped(text_);
  } else if (text.function_id != function_id_ && !has_returned) {
    page_.line("in " + texts_[text.function_id]);
  }
  if (enters || has_returned || text.source_id != source_id_)
    if (const std::string& source = texts_[text.source_id]; !source.empty()) page_.line(source);
  function_id_ = text.function_id;
  source_id_ = text.source_id;
}

void TextView::show_stack(const Site* next) {
  const ThreadState* const thread = stack_watch_.changed_thread();
  if (!thread) return;
  const analysis::StackPicture picture =
      analysis::picture_stack(*thread, next, stack_watch_.limits());
  for (const std::string& line :
       stack_lines(picture, *thread, narrowed(page_.room()), stack_watch_.take_writes()))
    page_.line(line);
}

void TextView::show_step(uint64_t number, const Step& step, const ThreadState& thread) {
  const SiteText& text =
      sites_.get(*step.site, [this](const Site& site) { return describe(site); });
  page_.make_room_for(number);
  page_.move_to(step.depth);
  show_heading(step, text, thread);
  remarks_.write(text_, step, thread);
  page_.step(number, text.head, text.head_width, remark_column_, text_);
  if (step.detail && !step.detail->backtrace.empty())
    page_.wrapped(terminal_.paint(Style::faint, backtrace_summary(step.detail->backtrace)),
                  detail_indent);
  for (const std::string& line : text.explanation) page_.line(line, detail_indent);
}

void TextView::switch_to(ThreadNumber thread) {
  if (thread == thread_) return;
  thread_ = thread;
  page_.notice(fmt::format("thread {}", static_cast<uint32_t>(thread)), Style::notice);
  lose_context();
}

// The stack is drawn just before the next step, whose site tells which variables are alive.
void TextView::show(const Steps& steps) {
  ThreadState& thread = machine_.thread(steps.thread);
  switch_to(steps.thread);
  uint64_t number = steps.first;
  for (const Step& step : steps.steps) {
    if (options_.stack) show_stack(step.site);
    show_step(number++, step, thread);
    if (options_.stack) stack_watch_.follow(step, thread);
    machine_.advance(thread, step);
  }
}

void TextView::show(const State& state) {
  lose_context();
  remarks_.forget(state.thread);
  // An excerpt can have as many gaps as steps.
  if (state.dropped && machine_.thread(state.thread).started) {
    if (*state.dropped > 0)
      page_.notice(counted(*state.dropped, "step") + " left out", Style::faint);
    return;
  }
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

void TextView::show(const Folded& folded) {
  source_id_ = none;
  remarks_.forget(folded.thread);
  switch_to(folded.thread);
  const ThreadState& thread = machine_.thread(folded.thread);
  page_.move_to(folded.depth);
  page_.wrapped(folded_text(folded, terminal_, {&thread, thread.last_site}));
}

void TextView::show(const Syscall& syscall) {
  switch_to(syscall.thread);
  const ThreadState& thread = machine_.thread(syscall.thread);
  page_.move_to(thread.calls.depth());
  page_.wrapped(terminal_.paint(Style::faint, "system call ") +
                call_text(syscall.call, terminal_, {&thread}));
}

// "rax=0x0": the registers that the faulting instruction makes its addresses from.
std::string TextView::address_registers(const Signal& signal, const ThreadState& thread) const {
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

void TextView::show(const Signal& signal) {
  thread_ = signal.thread;
  lose_context();
  if (!signal.fatal) return page_.notice(notice(signal), Style::notice);
  const ThreadState& thread = machine_.thread(signal.thread);

  const auto source = sources_.find(signal.src);
  page_.raw('\n' + crash_text(signal, terminal_,
                              {source == sources_.end() ? "" : source->second->text,
                               address_registers(signal, thread)}));
}

void TextView::show(const ThreadStart& start) {
  if (start.thread != ThreadNumber{1}) page_.notice(notice(start), Style::notice);
}

void TextView::show(const Exec& exec) {
  lose_context();
  page_.notice(notice(exec), Style::notice);
}

// The End tells how the first process ended.
void TextView::show(const Exit& exit) {
  if (exit.thread || exit.process != ProcessNumber{1}) page_.notice(notice(exit), Style::notice);
}

void TextView::accept(const Event& event) {
  const auto* const steps = std::get_if<Steps>(&event);
  const bool comes_between =
      steps ? steps->thread != thread_
            : analysis::acting_thread(event) || std::holds_alternative<Exit>(event) ||
                  std::holds_alternative<Exec>(event) || std::holds_alternative<End>(event);
  if (comes_between) show_stack(nullptr);
  std::visit([this](const auto& alternative) { show(alternative); }, event);
  if (!steps) machine_.apply(event);
}

}  // namespace

std::unique_ptr<EventSink> make_text_view(OutputFile& file, TextOptions options) {
  return std::make_unique<TextView>(file, std::move(options));
}

}  // namespace ripwalk::output
