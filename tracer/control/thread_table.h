// The threads and processes that are being traced.
#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "tracer/process.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

class ThreadTable {
 public:
  ProcessNumber next_process_number() { return ProcessNumber{++process_count_}; }
  ThreadNumber next_thread_number() { return ThreadNumber{++thread_count_}; }
  Thread& add_thread(ThreadNumber number, Process& process, pid_t tid);
  void remove(Thread& thread);
  // Once it has no threads.
  void remove(const Process& process);

  bool holds_live_thread() const;
  Thread* find(pid_t tid);
  Thread* find(ThreadNumber number);
  std::list<Process>& processes() { return processes_; }
  std::map<ThreadNumber, Thread>& threads() { return threads_; }

 private:
  std::list<Process> processes_;
  std::map<ThreadNumber, Thread> threads_;
  std::unordered_map<pid_t, Thread*> by_tid_;
  uint32_t process_count_ = 0;
  uint32_t thread_count_ = 0;
};

}  // namespace ripwalk::tracer
