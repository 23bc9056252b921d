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

  // For a global that no step need touch. Gives it, or null if there is none at the address.
  const Global* describe_global_at(Address address, Address user, const Process& process);

  // Sets `on_stack` and `var`. The step is in the emitter's batch and has just run.
  [[gnu::always_inline]] void label(Access& access, const Step& step, KnownSite& site,
                                    const Thread& thread) {
    const AccessLabel found = site.is_stack_operation
                                  ? AccessLabel(nullptr, true)
                                  : label(access.address, site, thread,
                                          [&](Register reg) { return thread.registers[reg]; });
    access.var = found.var();
    access.on_stack = found.on_stack();
    if (new_global_) [[unlikely]]
      describe_new_global(step);
  }

  // The same for any but a stack operation. `after` gives rsp or rbp as the instruction leaves it.
  [[gnu::always_inline]] AccessLabel label(Address address, KnownSite& site, const Thread& thread,
                                           const auto& after) {
    const AddressRange home = thread.calls.home();
    const Address rsp{after(Register::rsp)};
    if (home.contains(address) ||
        (!home.contains(rsp) && is_on_other_stack(address, rsp, thread))) {
      if (!site.function) return {nullptr, true};
      const FramePosition frame{&site, thread.calls.innermost_cfa(), rsp, {after(Register::rbp)}};
      return {local_at(address, site, frame, thread), true};
    }
    if (!site.hint.global_range.contains(address)) [[unlikely]]
      find_global(address, site, thread);
    return {site.hint.global, false};
  }
  // True if a label named a global that hasn't been described. Its step must be labelled again.
  bool drop_new_global() { return new_global_ && std::exchange(new_global_, nullptr); }

 private:
  static bool is_on_other_stack(Address address, Address rsp, const Thread& thread);

  [[gnu::always_inline]] const Name* local_at(Address address, KnownSite& site,
                                              const FramePosition& frame, const Thread& thread) {
    const VariableHint& hint = site.hint;
    if (hint.local && frame.range_of(*hint.local).contains(address)) return hint.local_name;
    if (address - frame.cfa == hint.nameless_offset) return nullptr;
    return find_local(address, site, frame, thread);
  }
  const Name* find_local(Address address, KnownSite& site, const FramePosition& frame,
                         const Thread& thread);
  void find_global(Address address, KnownSite& site, const Thread& thread);
  void describe_new_global(const Step& step);
  bool find_thread_local(Address address, KnownSite& site, const Thread& thread);
  bool is_new(const void* description) {
    return description && described_.insert(description).second;
  }
  const Name* name_of(const void* variable, const std::string& text);

  Emitter& emitter_;
  symbols::BinaryCache& binaries_;
  Syntax syntax_;
  const Global* new_global_ = nullptr;
  std::unordered_set<const void*> described_;
  std::unordered_map<const void*, const Name*> names_;  // by Variable or Global
};

}  // namespace ripwalk::tracer
