#include "tracer/record/namer.h"

#include "tracer/process.h"
#include "x86/format.h"

namespace ripwalk::tracer {

void Namer::name(KnownSite& site, const Process& process) {
  const symbols::AddressSpace& names = process.code.names();
  symbols::CodeLocation place = names.describe(site.rip);
  site.traits &= ~trait::unnamed;
  site.assembly = x86::format(site.instruction, syntax_);
  site.loc = std::move(place.loc);
  site.src = std::move(place.src);
  site.function = place.function;
  site.source = place.source;
  if (!place.inlined.empty()) site.inlined = std::move(place.inlined.front().function);
  const std::optional<Address> target = site.instruction.target;
  const bool is_local = target && site.function && site.function->range.contains(*target);
  if (target && (!is_local || site.flow == Flow::call)) site.target = names.name_at(*target);
  // A global whose address is taken may be touched only in folded calls.
  if (target && site.instruction.mnemonic == "lea") describe_global_at(*target, site.rip, process);
  if (is_new(site.function)) {
    names.file_at(site.rip)->add_pointees(*site.function);
    emitter_.emit(site.function);
  }
  if (!is_new(site.source)) return;
  // Lines that didn't run, such as a branch not taken, let a reader make sense of those that did.
  for (const SourceLine* line : names.file_at(site.rip)->lines_leading_to(site.rip))
    if (is_new(line)) emitter_.emit(line);
  emitter_.emit(site.source);
}

const Global* Namer::describe_global_at(Address address, Address user, const Process& process) {
  const symbols::AddressSpace& names = process.code.names();
  const Global* const global = names.global_at(address, user).global;
  if (is_new(global)) {
    names.file_at(address)->add_pointees(*global);
    emitter_.emit(global);
  }
  return global;
}

// A signal stack, or the part of a coroutine's stack that the calls on it have used.
bool Namer::is_on_other_stack(Address address, Address rsp, const Thread& thread) {
  constexpr uint64_t largest_frame = 1 << 20;
  if (thread.calls.signal_stack().contains(address)) return true;
  Address top = rsp + 2 * word_size(thread.process->architecture);
  const auto calls = thread.calls.activations();
  for (auto call = calls.rbegin(); call != calls.rend() && address >= top; ++call) {
    if (call->cfa - rsp >= largest_frame) break;
    top = call->cfa;
  }
  return AddressRange{rsp - red_zone_size, top}.contains(address);
}

const Name* Namer::name_of(const void* variable, const std::string& text) {
  const Name*& name = names_[variable];
  if (!name) name = &binaries_.name(text);
  return name;
}

const Name* Namer::find_local(Address address, KnownSite& site, const FramePosition& frame,
                              const Thread& thread) {
  VariableHint& hint = site.hint;

  if (const PlacedVariable own = frame.variable_at(address)) {
    hint.local = own.variable;
    return hint.local_name = name_of(own.variable, own.variable->name);
  }
  if (address < frame.cfa) {
    hint.nameless_offset = address - frame.cfa;
    return nullptr;
  }
  const PlacedVariable outer = thread.calls.variable_at(address, frame);
  return outer ? name_of(outer.variable, outer.variable->name) : nullptr;
}

bool Namer::find_thread_local(Address address, KnownSite& site, const Thread& thread) {
  const std::vector<x86::MemoryOperand>& operands = site.instruction.memory;
  const symbols::LoadedFile* executable = thread.process->places.executable();
  if (!executable || operands.size() != 1 || !operands[0].segment_base) return false;
  const auto variable =
      executable->thread_local_at(address, {thread.registers[*operands[0].segment_base]});
  if (!variable) return false;
  site.hint.global_range = variable->range;
  site.hint.global = &binaries_.name(variable->name);
  return true;
}

void Namer::find_global(Address address, KnownSite& site, const Thread& thread) {
  if (find_thread_local(address, site, thread)) return;
  const auto [global, range] = thread.process->code.names().global_at(address, site.rip);
  const bool is_described = !global || described_.contains(global);
  if (!is_described) {
    new_global_ = global;
    thread.process->code.names().file_at(address)->add_pointees(*global);
  }
  site.hint.global_range = is_described ? range : AddressRange{};
  site.hint.global = global ? name_of(global, global->name) : nullptr;
}

void Namer::describe_new_global(const Step& step) {
  described_.insert(new_global_);
  emitter_.emit_before(step, std::exchange(new_global_, nullptr));
}

}  // namespace ripwalk::tracer
