#include "output/html/data/run_data.h"

#include <map>

#include "analysis/machine/machine.h"
#include "output/html/data/call_tree.h"
#include "output/html/data/listing.h"
#include "output/html/data/lost_returns.h"
#include "output/html/data/notes.h"
#include "output/html/data/program_output.h"
#include "output/html/data/register_tracks.h"
#include "output/html/data/stack_tracks.h"
#include "output/text/backtrace_text.h"
#include "output/text/callee_first.h"
#include "output/text/calls.h"
#include "output/text/notices.h"
#include "output/text/remarks.h"

namespace ripwalk::output::html {
namespace {

using analysis::ThreadState;
using Kind = Note::Kind;

struct ThreadTracks {
  explicit ThreadTracks(Pool& pool) : registers(pool), stack(pool) {}

  RegisterTracks registers;
  StackTracks stack;
  StepIndex last_step = never;
  StepIndex spoiled_return = never;  // what overwrote the address that the last step returned to
};

struct ListedSite {
  int32_t index;
  RemarkPlan plan;
};

bool is_at_return(const Signal& signal) { return signal.assembly.starts_with("ret"); }

class RunData final : public EventSink {
 public:
  void accept(const Event& event) override;
  void write(trace::JsonText& json);

 private:
  StepIndex now() const { return static_cast<StepIndex>(sites_.size()); }
  ThreadTracks& tracks_of(ThreadNumber thread) {
    return threads_.try_emplace(thread, pool_).first->second;
  }
  LastWriters& writers_of(const ThreadState& thread) { return writers_[thread.process->number]; }
  void note(Kind kind, ThreadNumber thread, std::string text) {
    notes_.push_back({kind, now(), std::move(text), thread, tracks_of(thread).last_step});
  }
  void note_write(const ThreadState& thread, AddressRange range);
  StepIndex spoiler_of_return(const ThreadState& thread);
  void note_crash(const Signal& signal, const ThreadState& thread);

  void switch_to(ThreadNumber thread);
  void add_step(const Step& step, ThreadState& thread, ThreadTracks& tracks);
  Ref arguments_at(const Site& site, const ThreadState& thread);
  void add_last_moment();
  void write_steps(trace::JsonText& json) const;

  // Each sees the machine as it is before the event.
  void on(const SourceLine* line) { listing_.add(*line); }
  void on(const Global* global) { output_.add(*global); }
  void on(const Steps& steps);
  void on(const State& state);
  void on(const Folded& folded);
  void on(const Syscall& syscall);
  void on(const Signal& signal);
  void on(const ThreadStart& start);
  void on(const Fork& fork) { note(Kind::notice, fork.thread, notice(fork)); }
  void on(const Exec& exec) { note(Kind::notice, exec.thread, notice(exec)); }
  void on(const Exit& exit);
  void on(const End& end) { ending_ = notice(end); }
  void on(const auto& /*description*/) {}

  Pool pool_;
  analysis::Machine machine_;
  analysis::LiveHeaps heaps_{machine_};
  Remarks remarks_{page_terminal};
  Listing listing_{pool_};
  CallTree calls_{pool_};
  std::vector<Note> notes_;
  ProgramOutput output_;
  SiteTable<ListedSite> listed_;
  std::map<ThreadNumber, ThreadTracks> threads_;
  std::map<ProcessNumber, LastWriters> writers_;
  ThreadNumber thread_{1};
  std::optional<Site> crash_site_;
  const Site* last_drawn_at_ = nullptr;  // where the stack of the last moment is pictured
  std::string ending_ = "the trace was cut short";
  std::string text_;

  // For each moment.
  std::vector<int32_t> sites_;
  std::vector<Ref> step_remarks_;
  std::vector<Ref> arguments_;
  Track thread_track_;
  Track skipped_;  // a moment plus this is its step number
};

void RunData::accept(const Event& event) {
  calls_.accept(event);
  std::visit([this](const auto& alternative) { on(alternative); }, event);
  if (!std::holds_alternative<Steps>(event)) machine_.apply(event);
  const auto follow_registers = [&](const auto* change) {
    if (change)
      tracks_of(change->thread).registers.follow(now(), machine_.thread(change->thread), *change);
  };
  follow_registers(std::get_if<State>(&event));
  follow_registers(std::get_if<Folded>(&event));
}

// Other threads may have written to its stack.
void RunData::switch_to(ThreadNumber thread) {
  if (std::exchange(thread_, thread) != thread) tracks_of(thread).stack.touch_all();
  thread_track_.add_if_new(now(), static_cast<uint32_t>(thread));
}

void RunData::on(const Steps& steps) {
  switch_to(steps.thread);
  skipped_.add_if_new(now(), steps.first - now());
  ThreadState& thread = machine_.thread(steps.thread);
  ThreadTracks& tracks = tracks_of(steps.thread);
  for (const Step& step : steps.steps) add_step(step, thread, tracks);
}

Ref RunData::arguments_at(const Site& site, const ThreadState& thread) {
  if (!site.function || site.rip != site.function->range.start) return 0;
  text_.clear();
  append_arguments(text_, *site.function, page_terminal, thread);
  return pool_.add_text(text_);
}

void RunData::add_step(const Step& step, ThreadState& thread, ThreadTracks& tracks) {
  const ListedSite& listed = listed_.get(*step.site, [&](const Site& site) {
    const x86::DecodedSite decoded(site);
    return ListedSite{listing_.add(decoded, machine_.header().syntax), RemarkPlan::of(decoded)};
  });
  LastWriters& writers = writers_of(thread);
  tracks.stack.paint(now(), thread, step.site, writers);
  tracks.last_step = now();
  tracks.spoiled_return = step.site->flow == Flow::ret ? spoiler_of_return(thread) : never;
  arguments_.push_back(arguments_at(*step.site, thread));
  remarks_.write(text_, listed.plan, step, thread, heaps_.of(thread.process->number));
  step_remarks_.push_back(pool_.add_text(text_));
  sites_.push_back(listed.index);

  for (const Access& write : step.writes()) writers.insert({write.range(), tracks.last_step});
  output_.add(now(), step);
  tracks.stack.follow(step, thread);
  machine_.advance(thread, step);
  tracks.registers.follow(now(), thread, step, listed.plan);
}

void RunData::on(const State& state) {
  const ThreadState& thread = machine_.thread(state.thread);
  ThreadTracks& tracks = tracks_of(state.thread);
  remarks_.forget(state.thread);
  tracks.stack.touch_all();
  if (machine_.ran_unseen_before(thread, state)) writers_of(thread) = {};
  if (state.reason == State::Reason::start) tracks.stack.restart();
  if (state.reason == State::Reason::signal_handler)
    writers_of(thread).erase(thread.signal_frame(state));
  if (now() > 0 || state.dropped.value_or(0) > 0) note(Kind::notice, state.thread, notice(state));
}

// What a folded call writes counts as written by the step that made the call.
void RunData::note_write(const ThreadState& thread, AddressRange range) {
  ThreadTracks& tracks = tracks_of(thread.number);
  writers_of(thread).insert({range, tracks.last_step});
  tracks.stack.touch(range);
}

void RunData::on(const Folded& folded) {
  const ThreadState& thread = machine_.thread(folded.thread);
  note(Kind::call, folded.thread, folded_text(folded, page_terminal, {&thread, thread.last_site}));
  if (std::string unwound = unwound_text(folded, thread); !unwound.empty())
    note(Kind::notice, folded.thread, std::move(unwound));
  output_.add(now(), folded, thread);
  remarks_.forget(folded.thread);
  writers_of(thread).erase(thread.stack_below(folded.cfa));
  for (const AddressRange range : folded.writes) note_write(thread, range);
  if (folded.call.unlisted_writes) tracks_of(folded.thread).stack.touch_all();
}

void RunData::on(const Syscall& syscall) {
  const ThreadState& thread = machine_.thread(syscall.thread);
  note(Kind::call, syscall.thread,
       page_terminal.paint(Style::faint, "system call ") +
           call_text(syscall.call, page_terminal, {&thread}));
  output_.add(now(), syscall);
  for (const MemoryBlock& block : syscall.writes)
    note_write(thread, range_at(block.address, block.bytes.size()));
}

StepIndex RunData::spoiler_of_return(const ThreadState& thread) {
  const std::optional<AddressRange> slot = overwritten_return_slot(thread);
  return slot ? last_writer(writers_of(thread), *slot) : never;
}

// A `ret` faults itself if the address is impossible, and otherwise the fault comes just after it.
void RunData::note_crash(const Signal& signal, const ThreadState& thread) {
  const StepIndex spoiler =
      is_at_return(signal) ? spoiler_of_return(thread) : tracks_of(signal.thread).spoiled_return;
  if (spoiler != never) {
    note(Kind::crash, signal.thread, "The return address was overwritten.");
    notes_.back().leads_to = spoiler;
  }
  note(Kind::crash, signal.thread, crash_text(signal, page_terminal));
}

void RunData::on(const Signal& signal) {
  if (!signal.fatal) return note(Kind::signal, signal.thread, notice(signal));
  const ThreadState& thread = machine_.thread(signal.thread);
  note_crash(signal, thread);
  const analysis::ProcessState& process = *thread.process;
  if (process.number != ProcessNumber{1}) return;
  switch_to(signal.thread);
  // Inside a folded call, the frames and registers at the fault aren't known.
  if (signal.bytes.size == 0 || thread.next_frame().rip != signal.rip) return;
  crash_site_ = Site{.architecture = process.architecture,
                     .rip = signal.rip,
                     .function = process.function_at(signal.rip),
                     .bytes = signal.bytes,
                     .assembly = signal.assembly,
                     .loc = signal.loc,
                     .src = signal.src};
  // At a `ret` the variables are gone, but one of them may be what ran over the return address.
  last_drawn_at_ = is_at_return(signal) && thread.last_site ? thread.last_site : &*crash_site_;
}

void RunData::on(const ThreadStart& start) {
  if (start.thread != ThreadNumber{1}) note(Kind::notice, start.thread, notice(start));
}

// The End tells how the first process ended.
void RunData::on(const Exit& exit) {
  if (exit.thread || exit.process != ProcessNumber{1})
    notes_.push_back({Kind::notice, now(), notice(exit)});
}

void RunData::add_last_moment() {
  switch_to(thread_);
  const ThreadState& thread = machine_.thread(thread_);
  tracks_of(thread_).stack.paint(now(), thread, last_drawn_at_, writers_of(thread));
  notes_.push_back({Kind::end, now(), ending_});
  sites_.push_back(
      crash_site_ ? listing_.add(x86::DecodedSite(*crash_site_), machine_.header().syntax) : -1);
}

void RunData::write_steps(trace::JsonText& json) const {
  write_numbers(json.key("site"), sites_);
  write_numbers(json.key("remark"), step_remarks_);
  write_numbers(json.key("arguments"), arguments_);
  thread_track_.write(json.key("thread"));
  skipped_.write(json.key("skipped"));
  calls_.write(json);
  write_notes(json, notes_);
  output_.write(json);
  json.key("threads").array(threads_, [&](const auto& entry) {
    json.object([&] {
      json.key("number").number(static_cast<uint32_t>(entry.first));
      entry.second.registers.write(json);
      entry.second.stack.write(json);
    });
  });
}

void RunData::write(trace::JsonText& json) {
  calls_.finish();
  add_last_moment();
  json.object([&] {
    json.key("command").string(notice(machine_.header()));
    json.key("drawnFrames").number(drawn_frames);
    listing_.write(json);
    json.key("steps").number(
        pool_.add([&](trace::JsonText& steps) { steps.object([&] { write_steps(steps); }); }));
    json.key("pool").string(pool_.packed());
  });
}

}  // namespace

void write_run(trace::JsonText& json, const Recording& recording) {
  RunData data;
  CalleeFirst ordered(data);
  recording.replay(ordered);
  ordered.finish();
  data.write(json);
}

}  // namespace ripwalk::output::html
