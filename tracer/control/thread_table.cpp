#include "tracer/control/thread_table.h"

#include <algorithm>

namespace ripwalk::tracer {

Thread& ThreadTable::add_thread(ThreadNumber number, Process& process, pid_t tid) {
  Thread& thread = threads_.try_emplace(number, number, process, tid).first->second;
  process.threads.push_back(&thread);
  by_tid_[tid] = &thread;
  return thread;
}

void ThreadTable::remove(Thread& thread) {
  std::erase(thread.process->threads, &thread);
  by_tid_.erase(thread.tracee.tid());
  threads_.erase(thread.number);
}

void ThreadTable::remove(const Process& process) {
  processes_.remove_if([&](const Process& other) { return &other == &process; });
}

bool ThreadTable::holds_live_thread() const {
  return std::ranges::any_of(
      threads_, [](const auto& entry) { return entry.second.activity != Thread::Activity::dying; });
}

Thread* ThreadTable::find(pid_t tid) {
  const auto found = by_tid_.find(tid);
  return found == by_tid_.end() ? nullptr : found->second;
}

Thread* ThreadTable::find(ThreadNumber number) {
  const auto found = threads_.find(number);
  return found == threads_.end() ? nullptr : &found->second;
}

}  // namespace ripwalk::tracer
