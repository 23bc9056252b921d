#include "output/html/data/run_data.h"

#include <map>

#include "analysis/machine/machine.h"
#include "output/html/data/call_tree.h"
#include "output/html/data/crash_cause.h"
#include "output/html/data/heap_tracks.h"
#include "output/html/data/listing.h"
#include "output/html/data/notes.h"
#include "output/html/data/program_output.h"
#include "output/html/data/register_roots.h"
#include "output/html/data/register_tracks.h"
#include "output/html/data/stack_tracks.h"
#include "output/html/data/unwound_calls.h"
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
  ThreadTracks(Pool& pool, Links& links, HeapBlocks& blocks)
      : registers(pool, links), stack(pool), roots(pool, blocks) {}

  RegisterTracks registers;
  StackTracks stack;
  RegisterRoots roots;
  StepIndex last_step = never;
};

struct ListedSite {
  int32_t index;
  RemarkPlan plan;
  RegisterPointers pointers;
};

bool is_at_return(const Signal& signal) { return signal.assembly.starts_with("ret"); }

class RunData final : public EventSink {
 public:
  void accept(const Event& event) override;
  void write(trace::JsonText& json, const Recording& recording);

 private:
  StepIndex now() const { return static_cast<StepIndex>(sites_.size()); }
  ThreadTracks& tracks_of(ThreadNumber thread) {
    return threads_.try_emplace(thread, pool_, links_, blocks_).first->second;
  }
  LastWriters& writers_of(const ThreadState& thread) { return writers_[thread.process->number]; }
  void note(Kind kind, ThreadNumber thread, std::string text) {
    notes_.push_back({kind, now(), std::move(text), thread, tracks_of(thread).last_step});
  }
  void note_write(const ThreadState& thread, AddressRange range);
  void touch_off_stack(const ThreadState& thread, ThreadTracks& tracks, AddressRange range);
  void paint(const ThreadState& thread, const Site* next, const RegisterPointers& pointers);

  void switch_to(ThreadNumber thread);
  void add_step(const Step& step, ThreadState& thread, ThreadTracks& tracks);
  Ref arguments_at(const Site& site, const ThreadState& thread);
  void add_last_moment(const Recording& recording);
  void write_steps(trace::JsonText& json, Ref links, const trace::JsonText& heap) const;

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
  analysis::Machine machine_{analysis::Follow::all_memory};
  Links links_{pool_, machine_};
  HeapBlocks blocks_{machine_};
  HeapTracks heap_{pool_, blocks_};
  Remarks remarks_{page_terminal};
  Listing listing_{pool_};
  CallTree calls_{pool_};
  std::vector<Note> notes_;
  ProgramOutput output_;
  SiteTable<ListedSite> listed_;
  std::map<ThreadNumber, ThreadTracks> threads_;
  std::map<ProcessNumber, LastWriters> writers_;
  ThreadNumber thread_{1};
  bool has_crashed_ = false;
  std::optional<Site> crash_site_;
  std::optional<CrashCause> crash_cause_;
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
  if (std::holds_alternative<Steps>(event)) return;
  links_.graph.follow(event);
  machine_.apply(event);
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

void RunData::paint(const ThreadState& thread, const Site* next, const RegisterPointers& pointers) {
  const MemoryView memory(thread, writers_of(thread), links_, blocks_);
  ThreadTracks& tracks = tracks_of(thread.number);
  tracks.stack.paint(now(), memory, next);
  tracks.roots.paint(now(), thread, pointers);
  heap_.paint(now(), memory);
}

void RunData::touch_off_stack(const ThreadState& thread, ThreadTracks& tracks, AddressRange range) {
  tracks.stack.touch_contents(range);
  heap_.touch(*thread.process, range);
}

void RunData::add_step(const Step& step, ThreadState& thread, ThreadTracks& tracks) {
  const ListedSite& listed = listed_.get(*step.site, [&](const Site& site) {
    const x86::DecodedSite decoded(site);
    return ListedSite{listing_.add(decoded, machine_.header().syntax), RemarkPlan::of(decoded),
                      register_pointers_at(site)};
  });
  LastWriters& writers = writers_of(thread);
  paint(thread, step.site, listed.pointers);
  tracks.last_step = now();
  arguments_.push_back(arguments_at(*step.site, thread));
  remarks_.write(text_, listed.plan, step, thread, blocks_.live.of(thread.process->number));
  step_remarks_.push_back(pool_.add_text(text_));
  sites_.push_back(listed.index);

  for (const Access& write : step.writes()) {
    writers.insert({write.range(), tracks.last_step});
    if (!write.on_stack) touch_off_stack(thread, tracks, write.range());
  }
  // A read can show what a cell holds.
  for (const Access& read : step.reads())
    if (!read.on_stack && !thread.process->memory.read_value<uint8_t>(read.address))
      touch_off_stack(thread, tracks, read.range());
  links_.graph.follow(thread, step);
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
  touch_off_stack(thread, tracks, range);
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
  for (const MemoryBlock& block : syscall.writes) note_write(thread, block.range());
}

void RunData::on(const Signal& signal) {
  if (!signal.fatal) return note(Kind::signal, signal.thread, notice(signal));
  const ThreadState& thread = machine_.thread(signal.thread);
  note(Kind::crash, signal.thread, crash_text(signal, page_terminal));
  const analysis::ProcessState& process = *thread.process;
  if (process.number != first_process) return;
  has_crashed_ = true;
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
  if (start.thread != first_thread) note(Kind::notice, start.thread, notice(start));
}

// The End tells how the first process ended.
void RunData::on(const Exit& exit) {
  if (exit.thread || exit.process != first_process)
    notes_.push_back({Kind::notice, now(), notice(exit)});
}

void RunData::add_last_moment(const Recording& recording) {
  switch_to(thread_);
  const ThreadState& thread = machine_.thread(thread_);
  paint(thread, last_drawn_at_,
        crash_site_ ? register_pointers_at(*crash_site_) : RegisterPointers());
  if (has_crashed_) crash_cause_ = find_crash_cause(recording, now(), links_);
  if (crash_cause_)
    notes_.insert(
        std::ranges::find(notes_.rbegin(), notes_.rend(), Kind::crash, &Note::kind).base() - 1,
        crash_cause_->notes.begin(), crash_cause_->notes.end());
  notes_.push_back({Kind::end, now(), ending_});
  sites_.push_back(crash_site_ ? listing_.find_or_add(*crash_site_, machine_.header().syntax) : -1);
}

void RunData::write_steps(trace::JsonText& json, Ref links, const trace::JsonText& heap) const {
  json.key("links").number(links);
  json.key("heap").raw(heap.text());
  if (crash_cause_) crash_cause_->write(json.key("blame"));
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
      entry.second.roots.write(json);
      json.key("process").number(
          static_cast<uint32_t>(machine_.threads().at(entry.first).process->number));
    });
  });
}

void RunData::write(trace::JsonText& json, const Recording& recording) {
  calls_.finish();
  add_last_moment(recording);
  const Ref links = pool_.add([&](trace::JsonText& text) { links_.write(text); });
  trace::JsonText heap;
  heap.object([&] { heap_.write(heap); });
  json.object([&] {
    json.key("command").string(notice(machine_.header()));
    json.key("drawnFrames").number(drawn_frames);
    listing_.write(json);
    json.key("steps").number(pool_.add(
        [&](trace::JsonText& steps) { steps.object([&] { write_steps(steps, links, heap); }); }));
    json.key("pool").string(pool_.packed());
  });
}

}  // namespace

void write_run(trace::JsonText& json, const Recording& recording) {
  RunData data;
  CalleeFirst ordered(data);
  recording.replay(ordered);
  ordered.finish();
  data.write(json, recording);
}

}  // namespace ripwalk::output::html
