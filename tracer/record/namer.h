// Gives sites and accesses their names, and sends each description before its first use.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "symbols/binary_cache.h"
#include "tracer/record/emitter.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

class Namer {
 public:
  Namer(Emitter& emitter, symbols::BinaryCache& binaries, Syntax syntax)
      : emitter_(emitter), binaries_(binaries), syntax_(syntax) {}

  void name(KnownSite& site, const Process& process);

  // Sets `on_stack` and `var`. The step is in the emitter's batch and has just run.
  [[gnu::always_inline]] void label(Access& access, const Step& step, KnownSite& site,
                                    const Thread& thread) {
    access.var = nullptr;
    access.on_stack = site.is_stack_operation || is_on_stack(access.address, thread);
    if (access.on_stack) {
      if (!site.is_stack_operation && site.function)
        access.var = local_at(access.address, site, thread);
    } else {
      if (!site.hint.global_range.contains(access.address)) [[unlikely]]
        find_global(access.address, step, site, thread);
      access.var = site.hint.global;
    }
  }

 private:
  static bool is_on_stack(Address address, const Thread& thread) {
    const CallStack& calls = thread.calls;
    if (calls.home().contains(address)) return true;
    return !calls.home().contains(thread.registers.rsp()) && is_on_other_stack(address, thread);
  }
  static bool is_on_other_stack(Address address, const Thread& thread);

  const Name* local_at(Address address, KnownSite& site, const Thread& thread);
  void find_global(Address address, const Step& step, KnownSite& site, const Thread& thread);
  bool find_thread_local(Address address, KnownSite& site, const Thread& thread);
  bool is_new(const void* description) {
    return description && described_.insert(description).second;
  }
  const Name* name_of(const void* variable, const std::string& text);

  Emitter& emitter_;
  symbols::BinaryCache& binaries_;
  Syntax syntax_;
  std::unordered_set<const void*> described_;
  std::unordered_map<const void*, const Name*> names_;  // by Variable or Global
};

}  // namespace ripwalk::tracer
