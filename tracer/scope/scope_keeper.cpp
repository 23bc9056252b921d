#include "tracer/scope/scope_keeper.h"

#include <algorithm>

#include "attach/proc.h"

namespace ripwalk::tracer {
namespace {

constexpr CallLevel no_floor = ThreadScope::no_floor;

// For a thread that stands at a function's first instruction.
Address cfa_at_entry(const Thread& thread) {
  return thread.registers.rsp() + word_size(thread.process->architecture);
}

// The calls that were made before tracing began, outermost first.
std::vector<Activation> activations_in(const Backtrace& frames) {
  std::vector<Activation> activations;
  for (const Frame& frame : frames) {
    if (!frame.cfa.value) break;
    activations.push_back({frame.cfa});
  }
  std::ranges::reverse(activations);
  return activations;
}

}  // namespace

void ScopeKeeper::begin_image(Process& process) {
  mappings_.refresh(process);
  const bool waits = !scope_.from.empty() || process.places.ends_with_main();
  set_window(process, waits ? Window::ahead : Window::open);
}

void ScopeKeeper::begin_thread(Thread& thread, pid_t tid) {
  if (is_live(*thread.process))
    emitter_.emit(ThreadStart{thread.number, thread.process->number, tid,
                              thread.is_new ? attach::own_name_of(thread.tracee.tid()) : ""});
  retune(thread);
}

void ScopeKeeper::inherit(Thread& child, const Thread& parent) {
  child.process->stacks = parent.process->stacks;
  child.calls = parent.calls;
  child.calls.move_to_process(child.process->stacks);
  child.scope = parent.scope;
  child.scope.was_busy = false;
  child.fold.inherit_calls(parent.fold);
  if (!child.calls.home().empty())
    emitter_.emit(
        Region{child.process->number, Region::Kind::stack, child.calls.home(), child.number});
  if (child.scope.showing != Showing::nothing) {
    child.scope.showing = Showing::steps;
    report_move(child, State::Reason::start);
  }
  retune(child);
}

bool ScopeKeeper::is_tracing(const Process& process) const {
  return is_live(process) && (process.busy_threads > 0 || process.lingers ||
                              (process.window == Window::open && scope_.functions.empty()));
}

std::vector<Address> ScopeKeeper::places_to_watch(const Process& process) const {
  if (!is_live(process)) return {};
  return process.places.marked(
      trait::resolver |
      (process.window == Window::ahead ? trait::opens : trait::enters | trait::closes));
}

void ScopeKeeper::retune(Thread& thread) {
  ThreadScope& scope = thread.scope;
  Process& process = *thread.process;
  process.busy_threads += scope.is_busy() - std::exchange(scope.was_busy, scope.is_busy());
  scope.floor = std::max({scope.main_floor, scope.function_floor, scope.skip_floor,
                          scope.allocator_floor, scope.resolver_floor});
  if (scope.function_floor == no_floor && scope.resolver_floor == no_floor)
    scope.stack_limit = ThreadScope{}.stack_limit;

  scope.alert = 0;
  if (!is_live(process)) return;
  if (scope.resolver_floor == no_floor) scope.alert |= trait::resolver;
  scope.alert |= process.window == Window::ahead ? trait::opens : trait::closes;
  const bool is_skipping = scope.skip_floor != no_floor;
  if (scope.showing == Showing::nothing) {
    if (process.window == Window::open) scope.alert |= trait::enters;
  } else if (scope.showing == Showing::steps) {
    scope.alert |= trait::hidden | trait::unnamed | (is_skipping ? trait::shown : 0);
  } else if (!is_skipping) {
    scope.alert |= trait::shown | trait::skipped;
  }
  if (scope.showing == Showing::folded && scope.allocator_floor == no_floor)
    scope.alert |= trait::allocator;
  if (scope.showing != Showing::nothing && scope.main_floor == no_floor) scope.alert |= trait::main;
}

void ScopeKeeper::set_window(Process& process, Window window) {
  process.window = window;
  if (window == Window::closed) stop_showing(process);
  for (Thread* thread : process.threads) retune(*thread);
}

void ScopeKeeper::arrive(Thread& thread, const KnownSite* site) {
  if (site && (site->traits & thread.scope.alert)) notice(thread, *site);
  if (thread.scope.showing == Showing::nothing && scope_.functions.empty() &&
      thread.process->window == Window::open && !emitter_.ending())
    start(thread);
}

void ScopeKeeper::notice(Thread& thread, const KnownSite& site) {
  ThreadScope& scope = thread.scope;
  const auto is_due = [&](Traits trait) { return (site.traits & scope.alert & trait) != 0; };
  // A --to at the very place where tracing starts means the next time there.
  const bool has_just_started = scope.showing != Showing::nothing && !scope.last_site;
  if (is_due(trait::closes) && !has_just_started) {
    has_reached_to_ = true;
    set_window(*thread.process, Window::closed);
  }
  if (is_due(trait::opens)) {
    set_window(*thread.process, Window::open);
    if (scope_.functions.empty()) start(thread);
  }
  if (is_due(trait::enters)) {
    start(thread);
    thread.calls.enter({cfa_at_entry(thread)});
    thread.calls.set_depth(0);
    scope.function_floor = thread.calls.level();
    scope.stack_limit = cfa_at_entry(thread);
    retune(thread);
  }
  if (is_due(trait::main)) {
    scope.main_floor = thread.calls.level();
    retune(thread);
  }
  if (is_due(trait::resolver)) follow_resolver(thread, site.rip);
}

void ScopeKeeper::start(Thread& thread) {
  ThreadScope& scope = thread.scope;
  Process& process = *thread.process;
  if (process.has_unreported_mappings || thread.calls.home().empty()) mappings_.refresh(process);
  reporter_.report_regions(thread);
  Backtrace frames = reporter_.backtrace(thread);
  thread.calls.restart(activations_in(frames), 0);
  if (!scope_.functions.empty()) thread.calls.forget_other_stacks();
  thread.fold.forget_calls();
  scope = {.showing = Showing::steps, .was_busy = scope.was_busy};
  if (process.places.ends_with_main())
    for (int32_t depth = 0; const Frame& frame : frames) {
      // A return address may lie just past its function.
      if (process.places.is_main(frame.rip - (depth < 0)))
        scope.main_floor = {thread.calls.stack(), depth};
      --depth;
    }
  reporter_.report_state(thread, State::Reason::start, std::move(frames));
  retune(thread);
}

// Its result is the function that was asked for by the IFUNC's name.
void ScopeKeeper::follow_resolver(Thread& thread, Address resolver) {
  ThreadScope& scope = thread.scope;
  if (scope.showing == Showing::nothing) {
    thread.calls.restart({{cfa_at_entry(thread)}}, 0);
    scope.stack_limit = cfa_at_entry(thread);
  }
  scope.resolver = resolver;
  scope.resolver_floor = thread.calls.level();
  retune(thread);
}

void ScopeKeeper::cross(Thread& thread, KnownSite& site) {
  notice(thread, site);
  ThreadScope& scope = thread.scope;
  if (scope.showing == Showing::nothing) return;
  if ((site.traits & trait::skipped) && scope.skip_floor == no_floor)
    scope.skip_floor = thread.calls.level();
  const bool is_hidden = (site.traits & trait::hidden) || scope.skip_floor != no_floor;
  if (is_hidden && scope.showing == Showing::steps) folds_.begin(thread, site);
  if (!is_hidden && scope.showing == Showing::folded) folds_.end(thread);
  if (!is_hidden && (site.traits & trait::unnamed)) namer_.name(site, *thread.process);
  if (is_hidden && (site.traits & trait::allocator) && scope.allocator_floor == no_floor) {
    thread.fold.heap().begin_call(AllocatorCall::begin(site.file->allocator_at(site.rip),
                                                       site.architecture, thread.registers,
                                                       thread.process->memory));
    scope.allocator_floor = thread.calls.level();
  }
  scope.showing = is_hidden ? Showing::folded : Showing::steps;
  retune(thread);
}

void ScopeKeeper::pass_floor(Thread& thread) {
  ThreadScope& scope = thread.scope;
  Process& process = *thread.process;
  const auto take_if_passed = [&](CallLevel& floor) {
    return thread.calls.stack() == floor.stack && thread.calls.level() < floor &&
           std::exchange(floor, no_floor) != no_floor;
  };
  // A skipped call that yields to an older stack must not hide the rest of the program.
  if (thread.calls.level() < scope.skip_floor) scope.skip_floor = no_floor;
  if (take_if_passed(scope.allocator_floor))
    thread.fold.heap().end_call(scope.last_flow == Flow::ret ? &thread.registers : nullptr);
  if (take_if_passed(scope.resolver_floor)) {
    process.places.choose(scope.resolver, {thread.registers[Register::rax]});
    mappings_.update_places(process);
  }
  // A main that is unwound, as by pthread_exit, never returns.
  const bool has_main_returned = take_if_passed(scope.main_floor) && scope.last_flow == Flow::ret;
  if (take_if_passed(scope.function_floor) || has_main_returned) {
    if (scope.showing == Showing::folded) folds_.end(thread);
    scope.showing = Showing::nothing;
    stop_showing(thread);
  }
  if (has_main_returned) set_window(process, Window::closed);
  retune(thread);
}

void ScopeKeeper::interrupt_fold(Thread& thread, Folded::Ending ending) {
  if (thread.scope.showing != Showing::folded) return;
  folds_.end(thread, ending);
  thread.scope.showing = Showing::steps;
  retune(thread);
}

void ScopeKeeper::report_move(Thread& thread, State::Reason reason) {
  thread.scope.last_site = nullptr;
  thread.scope.last_flow = reason == State::Reason::signal_handler ? Flow::call : Flow::ret;
  thread.scope.set_registers = 0;
  reporter_.report_state(thread, reason, reporter_.backtrace(thread));
}

void ScopeKeeper::stop_showing(Thread& thread) {
  interrupt_fold(thread, Folded::Ending::cut);
  thread.scope = {.was_busy = thread.scope.was_busy};
  thread.fold.heap() = {};
  retune(thread);
}

void ScopeKeeper::stop_showing(Process& process) {
  for (Thread* thread : process.threads) stop_showing(*thread);
}

void ScopeKeeper::stop_showing_all() {
  for (Process& process : thread_table_.processes()) stop_showing(process);
}

}  // namespace ripwalk::tracer
