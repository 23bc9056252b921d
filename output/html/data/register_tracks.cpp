#include "output/html/data/register_tracks.h"

#include <algorithm>

#include "output/text/values.h"
#include "x86/flags.h"

namespace ripwalk::output::html {
namespace {

using analysis::ThreadState;

// The part that the instruction names, such as eax, or else the whole register.
x86::RegisterPart written_part(Register reg, const RemarkPlan* plan, const ThreadState& thread) {
  if (plan)
    for (const ShownRegister& shown : plan->registers)
      if (shown.part.reg == reg) return shown.part;
  if (is_general(reg)) return x86::general_part(reg, word_size(thread.process->architecture));
  return {.reg = reg, .size = static_cast<uint8_t>(thread.registers.values.bytes(reg).size())};
}

std::string value_text(const x86::RegisterPart& part, const RemarkPlan* plan,
                       const ThreadState& thread) {
  const auto whole = thread.registers.values.bytes(part.reg);
  const auto bytes = whole.subspan(part.offset, std::min<size_t>(part.size, whole.size()));
  std::string text;
  append_register(text, part.reg, bytes, plan ? plan->radix : Radix::by_size,
                  plan ? plan->lanes : Lanes{}, {&thread});
  return text;
}

void write_parts(trace::JsonText& json, Register reg) {
  std::vector<x86::RegisterPart> parts;
  for (uint32_t size = 8; size > 0; size /= 2) parts.push_back(x86::general_part(reg, size));
  if (reg <= Register::rbx)
    parts.push_back(*x86::find_register_part(std::string{parts.back().name.front(), 'h'}));
  json.key("parts").array(parts, [&](const x86::RegisterPart& part) {
    json.object([&] {
      json.key("name").string(part.name);
      json.key("offset").number(part.offset);
      json.key("size").number(part.size);
    });
  });
}

}  // namespace

void RegisterTracks::follow(StepIndex from, const ThreadState& thread, const Step& step,
                            const RemarkPlan& plan) {
  undefined_flags_ = (undefined_flags_ & ~plan.flags_written) | plan.flags_undefined;
  for (const RegisterValue& value : step.registers()) add(from, thread, {value.reg, &plan});
}

void RegisterTracks::follow(StepIndex from, const ThreadState& thread, const Folded& folded) {
  undefined_flags_ = 0;
  const RegisterSet made = folded.registers.present | analysis::registers_made_by(folded);
  for (Register reg = Register::rax; reg < Register::end; reg = reg + 1)
    if (made[index_of(reg)] && is_shown(reg, thread)) add(from, thread, {reg});
}

void RegisterTracks::follow(StepIndex from, const ThreadState& thread, const State& state) {
  undefined_flags_ = 0;
  for (Register reg = Register::rax; reg < Register::end; reg = reg + 1)
    if (is_shown(reg, thread)) add(from, thread, {reg, nullptr, state.reason});
}

// Other registers are shown once traced code has written them.
bool RegisterTracks::is_shown(Register reg, const ThreadState& thread) const {
  if (!tracks_[index_of(reg)].empty()) return true;
  const bool is_wide = thread.process->architecture == Architecture::x86_64;
  return reg <= (is_wide ? Register::r15 : Register::rdi) || reg == Register::rflags;
}

void RegisterTracks::write_flags(trace::JsonText& json, uint64_t rflags,
                                 const Change& change) const {
  json.key("flags").array(x86::named_flags, [&](const x86::NamedFlag& flag) {
    json.object([&] {
      json.key("name").string(flag.name);
      json.key("value").string(undefined_flags_ & flag.bit ? "?" : rflags & flag.bit ? "1" : "0");
      json.flag_if_set("written", !change.plan || change.plan->flags_written & flag.bit);
    });
  });
}

void RegisterTracks::add(StepIndex from, const ThreadState& thread, const Change& change) {
  word_size_.add_if_new(from, word_size(thread.process->architecture));
  vector_size_ = thread.registers.values.vector_size;
  Track& track = tracks_[index_of(change.reg)];
  if (!thread.registers.present[index_of(change.reg)]) return track.add(from, 0);
  const x86::RegisterPart part = written_part(change.reg, change.plan, thread);
  const uint64_t mask = change.reg != Register::rflags ? analysis::mask_of(part)
                        : change.plan                  ? change.plan->flags_written
                                                       : ~uint64_t{0};
  links_.note(from, thread, change.reg, change.given == State::Reason::start ? 0 : mask);
  track.add(from, pool_.add([&](trace::JsonText& json) {
    json.object([&] {
      json.flag_if_set("given", change.given.has_value());
      if (change.reg == Register::rflags)
        return write_flags(json, thread.registers.values[change.reg], change);
      json.key("bits").value(thread.registers.values.bytes(change.reg));
      json.key("part").string(part.name);
      json.key("text").string(value_text(part, change.plan, thread));
    });
  }));
}

void RegisterTracks::write(trace::JsonText& json) const {
  word_size_.write(json.key("wordSize"));
  json.key("flagsIndex").number(index_of(Register::rflags));
  tracks_[index_of(Register::rflags)].write(json.key("flags"));
  json.key("registers").open('[');
  for (Register reg = Register::rax; reg < Register::end; reg = reg + 1) {
    if (reg == Register::rflags || tracks_[index_of(reg)].empty()) continue;
    json.object([&] {
      json.key("name").string(register_name(reg, vector_size_));
      json.key("index").number(index_of(reg));
      if (is_general(reg)) write_parts(json, reg);
      tracks_[index_of(reg)].write(json.key("track"));
    });
  }
  json.close(']');
}

}  // namespace ripwalk::output::html
