#include "tracer/control/births.h"

#include <sched.h>
#include <spdlog/spdlog.h>

namespace ripwalk::tracer {
namespace {

using attach::Stop;

// A parent reports its child within microseconds, if it ever does.
constexpr uint32_t most_ticks_for_parent = 50;

bool shares_memory(const Thread& parent) {
  if (!parent.call) return true;
  const SyscallRequest& request = parent.call->request;
  const std::string& name = parent.call->name();
  if (name == "clone3")
    return parent.process->memory.read_value<uint64_t>({request.args[0]}).value_or(0) & CLONE_VM;
  return name == "vfork" || (name == "clone" && (request.args[0] & CLONE_VM));
}

}  // namespace

std::optional<Stop> Births::follow_clone(Thread& parent) {
  const pid_t tid = parent.tracee.event_tid();
  if (tid == 0) return std::nullopt;
  const auto early = early_.extract(tid);
  const Stop first = early ? early.mapped().stop : waiter_.wait_for(tid);
  if (first.is_death()) return std::nullopt;

  const bool is_thread = attach::status_of(tid).process == parent.process->pid;
  if (options_.scope.one_thread || (!is_thread && !follows_child(tid))) {
    parent.mask.impose_on(attach::Tracee(tid));
    release_child(attach::Tracee(tid));
    return std::nullopt;
  }
  Thread& child =
      is_thread ? thread_table_.add_thread(thread_table_.next_thread_number(), *parent.process, tid)
                : adopt_child(parent, tid);
  child.mask = parent.mask.inherited();
  child.learn_state();
  if (is_thread) child.first_rsp = child.registers.rsp();
  scope_.begin_thread(child, determinism_.shown_id(child.tracee.tid()));
  if (!is_thread) {
    child.load_extended_registers();
    scope_.inherit(child, parent);
  }
  return first;
}

bool Births::follows_child(pid_t pid) {
  if (!options_.scope.follow_forks || emitter_.ending()) return false;
  if (attach::ProcessMemory(pid).is_open()) return true;
  spdlog::warn(
      "can't read the memory of child {}, so it isn't traced; if the program is not dumpable, run "
      "ripwalk with sudo",
      pid);
  has_missed_child_ = true;
  return false;
}

Thread& Births::adopt_child(Thread& parent, pid_t pid) {
  const Process& model = *parent.process;
  Process& process = thread_table_.processes().emplace_back(
      thread_table_.next_process_number(), pid, pid, model.code, model.places, sites_);
  process.architecture = model.architecture;
  process.executable = model.executable;
  for (const attach::Mapping& mapping : process.code.mappings().all())
    process.memory.absent_pages().note_mapping(pid, mapping);
  if (model.memory.absent_pages().has_userfaultfd())
    process.memory.absent_pages().note_userfaultfd(pid);
  process.expects_own_tracer = model.expects_own_tracer;
  process.window = model.window;
  process.random_bytes = model.random_bytes;
  process.reported_mappings = model.reported_mappings;
  process.has_unreported_mappings = model.has_unreported_mappings;
  process.shares_memory = shares_memory(parent);
  imager_.inherit(process, model);
  emitter_.emit(Fork{parent.number, model.number, process.number, determinism_.shown_id(pid)});
  return thread_table_.add_thread(thread_table_.next_thread_number(), process, pid);
}

void Births::release_child(attach::Tracee child) {
  if (launched_.turned_aslr_off) attach::restore_aslr(child, waiter_);
  child.detach();
}

void Births::follow_stranger(const Stop& stop) {
  // A dead child's id may be given to another.
  if (stop.is_death())
    early_.erase(stop.tid);
  else
    early_[stop.tid] = {stop};
}

void Births::tick() {
  std::vector<pid_t> orphans;
  for (auto& [tid, early] : early_)
    if (++early.ticks >= most_ticks_for_parent && attach::status_of(tid).process == tid)
      orphans.push_back(tid);
  for (const pid_t pid : orphans) {
    early_.erase(pid);
    has_missed_child_ |= options_.scope.follow_forks;
    release_child(attach::Tracee(pid));
  }
}

void Births::release_early() {
  for (const auto& [tid, early] : std::exchange(early_, {})) release_child(attach::Tracee(tid));
}

}  // namespace ripwalk::tracer
