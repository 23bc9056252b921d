#include "tracer/burst/engine.h"

#include "model/error.h"
#include "tracer/burst/obstacles.h"
#include "tracer/process.h"
#include "x86/cpu.h"

namespace ripwalk::tracer::burst {
namespace {

// The logging code would trap under these, where the program wouldn't.
constexpr uint64_t alignment_check_flag = 1 << 18;
constexpr uint64_t hostile_flags = flag::trap | alignment_check_flag;

bool can_start(const Thread& thread) {
  // The end of an IFUNC resolver may change what the code after it means for the scope.
  return !(thread.registers[Register::rflags] & hostile_flags) &&
         thread.tracee.architecture() == Architecture::x86_64 &&
         thread.scope.resolver_floor == ThreadScope::no_floor;
}

}  // namespace

Engine::Engine(Process& process, attach::Waiter& waiter, Recorder& recorder,
               Nondeterminism nondeterminism)
    : process_(process),
      waiter_(waiter),
      recorder_(recorder),
      nondeterminism_(nondeterminism),
      cache_(area_.view(), x86::this_cpu().vector_size,
             [this](Address rip) { return site_to_copy(rip); }) {}

KnownSite* Engine::site_to_copy(Address rip) const {
  KnownSite* const site = process_.sites.last_seen_at(rip, Architecture::x86_64);
  if (!site) return nullptr;
  const x86::Quirk quirk = site->instruction.quirk;
  const bool is_nondeterministic = quirk == x86::Quirk::timestamp ||
                                   quirk == x86::Quirk::cpu_number || quirk == x86::Quirk::random;
  if (is_nondeterministic && nondeterminism_ == Nondeterminism::stepped) return nullptr;
  // A copy begins by reading the original, which would fault in execute-only memory.
  return site->is_readable ? site : nullptr;
}

Progress Engine::run(Thread& thread, uint64_t budget) {
  const Address rip = thread.registers.rip;
  if (std::exchange(refused_, std::nullopt) == rip || burst_ || !obstacle_.empty() ||
      !can_start(thread))
    return {};
  const Block* const first = cache_.block_at(rip);
  if (!first || (!area_.is_installed() && !install(thread))) return {};

  burst_.emplace(thread, area_, cache_).start(*first, budget);
  if (const auto stop = waiter_.wait_while_awake(thread.tracee.tid())) return finish(*stop);

  // It is woken, and sleeps again in a single step, so that the other threads can have bursts.
  thread.tracee.interrupt();
  const auto stop = waiter_.wait_while_awake(thread.tracee.tid());
  if (!stop) return {.instructions = burst_->record_up_to_sleep(recorder_), .is_asleep = true};
  const Progress progress = finish(*stop);
  refused_ = thread.registers.rip;
  return progress;
}

Progress Engine::finish(const attach::Stop& stop) {
  const Progress progress = burst_->finish(stop, recorder_);
  if (burst_->must_step()) refused_ = burst_->thread().registers.rip;
  burst_.reset();
  return progress;
}

void Engine::abandon(const attach::Stop& stop) {
  burst_->abandon(stop);
  burst_.reset();
}

void Engine::forget_all_code() {
  if (burst_) return cache_.forget({{}, {UINT64_MAX}});
  cache_.restart();
  area_.shrink(cache_.code_size());
}

bool Engine::install(Thread& thread) {
  try {
    obstacle_ = find_obstacle(thread.tracee.tid()).value_or("");
    if (!obstacle_.empty()) return false;
    attach::Injection injection(thread.tracee, process_.memory, waiter_);
    area_.install(injection, thread.tracee.tid(), cache_.code_size());
  } catch (const Error& error) {
    obstacle_ = error.what();
  }
  return obstacle_.empty();
}

bool Engine::make_way(Thread& thread, const SyscallRequest& request) {
  if (intercepts_system_calls(request)) obstacle_ = "the program intercepts its own system calls";
  if (!area_.is_installed() || burst_ || is_stuck_ ||
      !concerns_area(thread.tracee.tid(), request, area_.range()))
    return false;
  withdraw(thread);
  is_stuck_ = area_.is_installed();
  return true;
}

bool Engine::withdraw(Thread& thread) {
  if (!area_.is_installed() || burst_) return true;
  attach::Injection injection(thread.tracee, process_.memory, waiter_);
  area_.withdraw(injection);
  return !injection.is_frozen();
}

}  // namespace ripwalk::tracer::burst
