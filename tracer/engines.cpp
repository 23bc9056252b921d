#include "tracer/engines.h"

#include "tracer/burst/engine.h"
#include "tracer/process.h"

namespace ripwalk::tracer {
namespace {

// Going native and back costs as much as running a few thousand instructions with the output off.
constexpr uint64_t lingering_budget = 2000;

bool stands_at_start(const Thread& thread) {
  const KnownSite* site = thread.process->sites.at(thread.registers.rip, Architecture::x86_64);
  return site && (site->traits & thread.scope.alert & trait::starting);
}

// Empty if there is none.
std::string_view standing_obstacle(const TraceOptions& options, const Process& process) {
  if (options.backtrace) return "--backtrace looks at the live stack at each instruction";
  if (options.scope.one_thread) return "under --thread the other threads could change the mappings";
  if (process.architecture != Architecture::x86_64) return "they need 64-bit code";
  return process.bursts ? process.bursts->obstacle() : std::string_view();
}

}  // namespace

Progress Engines::run(Thread& thread, KnownSite* site, uint64_t budget) {
  Process& process = *thread.process;
  core_.pin(thread.tracee.tid());
  if (std::exchange(process.lingers, false) && process.busy_threads == 0)
    budget = std::min(budget, lingering_budget);
  if (site && budget > 1 && wants_bursts()) {
    const bool was_in_scope = thread.scope.showing != Showing::nothing;
    const Progress progress = run_burst(thread, budget);
    in_bursts_ += progress.instructions;
    if (progress.instructions > 0) {
      thread.clock_reads = 0;
      process.lingers = process.busy_threads == 0 && !options_.scope.functions.empty() &&
                        (was_in_scope || stands_at_start(thread));
    }
    if (progress.instructions > 0 || progress.stop || progress.is_asleep) return progress;
  }
  const Progress progress = step_.step(thread, site);
  stepped_ += progress.instructions;
  return progress;
}

Progress Engines::finish_after_sleep(Thread& thread, const attach::Stop& stop) {
  const bool was_stepped = thread.step.has_value();
  const Progress progress =
      was_stepped ? step_.finish_after_sleep(thread, stop) : thread.process->bursts->finish(stop);
  (was_stepped ? stepped_ : in_bursts_) += progress.instructions;
  return progress;
}

bool Engines::wants_bursts() const {
  return options_.engine == Engine::burst ||
         (options_.engine == Engine::automatic && stepped_ >= steps_before_bursts_);
}

Progress Engines::run_burst(Thread& thread, uint64_t budget) {
  Process& process = *thread.process;
  // What a vfork child mapped would stay behind in its parent. It is about to exec anyway.
  if (process.shares_memory) return {};
  if (const std::string_view obstacle = standing_obstacle(options_, process); !obstacle.empty()) {
    if (why_no_bursts_.empty()) why_no_bursts_ = obstacle;
    return {};
  }
  if (!process.bursts)
    process.bursts = std::make_unique<burst::Engine>(
        process, waiter_, recorder_,
        options_.deterministic ? burst::Nondeterminism::stepped : burst::Nondeterminism::copied);
  return process.bursts->run(thread, budget);
}

bool Engines::postpones(Thread& thread, const SyscallRequest& request) {
  return thread.process->bursts && !thread.call &&
         thread.process->bursts->make_way(thread, request);
}

void Engines::summarize(TraceResult& result) const {
  result.executed = stepped_ + in_bursts_;
  result.stepped = stepped_;
  result.why_no_bursts = why_no_bursts_;
}

}  // namespace ripwalk::tracer
