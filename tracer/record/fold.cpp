#include "tracer/record/fold.h"

#include <algorithm>
#include <cstring>

#include "abi/syscalls/address_space.h"

namespace ripwalk::tracer {
namespace {

// This is much of a short call's cost. Sizes that are constants spare it a memcmp a register.
template <size_t size>
void add_changed(Register first, Register end, const Registers& before, const Registers& after,
                 RegisterSet& changed) {
  for (Register reg = first; reg != end; reg = reg + 1)
    if (std::memcmp(before.bytes(reg).data(), after.bytes(reg).data(), size) != 0)
      changed[index_of(reg)] = true;
}

RegisterSet changed_registers(const Registers& before, const Registers& after) {
  using enum Register;
  uint64_t words = 0;
  for (Register reg = rax; reg != st0; reg = reg + 1)
    words |= uint64_t{before[reg] != after[reg]} << index_of(reg);
  RegisterSet changed(words);
  add_changed<x87_size>(st0, vector0, before, after, changed);
  switch (after.vector_size) {
    case 16: add_changed<16>(vector0, end, before, after, changed); break;
    case 32: add_changed<32>(vector0, end, before, after, changed); break;
    default: add_changed<max_vector_size>(vector0, end, before, after, changed);
  }
  return changed;
}

}  // namespace

OpenCall& Fold::open(CallLevel level) {
  return calls_.return_to({level.stack, level.depth - 1})
      .emplace_back(OpenCall{.depth = level.depth});
}

OpenCall* Fold::innermost(CallLevel level) {
  return calls_.return_to(level).empty() ? nullptr : &call();
}

void Fold::enter_signal_handler(CallLevel interrupted) {
  // A handler that left by longjmp has not closed its own.
  const OpenCall* stale = innermost(interrupted);
  if (stale && stale->is_signal_return && stale->depth == interrupted.depth)
    calls_.running().pop_back();
  calls_.running().push_back({.depth = interrupted.depth, .is_signal_return = true});
}

void Fold::leave_signal_handler() {
  std::vector<OpenCall>& calls = calls_.running();
  const auto latest =
      std::ranges::find(calls.rbegin(), calls.rend(), true, &OpenCall::is_signal_return);
  if (latest != calls.rend()) calls.erase(std::prev(latest.base()), calls.end());
}

void Fold::begin(const Registers& registers, AddressRange stack, bool resumed) {
  auto& folded = std::get<Folded>(event_);
  folded.registers.values = registers;
  folded.resumed = resumed;
  count_ = 0;
  const Address cfa = call().cfa;
  own_frames_ = stack.contains(cfa - 1) ? AddressRange{stack.start, cfa} : AddressRange{};
}

void Fold::watch(const Step& step) {
  std::erase_if(watches_, [&](StringWatch& watch) {
    const bool is_done = watch.see(step);
    if (is_done) watch.fill(call().call.args[watch.argument()]);
    return is_done;
  });
}

void Fold::add_system_call(const Call& system_call) {
  for (const AddressRange range : abi::unlisted_changes(system_call)) writes_.forget_values(range);

  // A path goes to the kernel without the library reading it.
  for (const Argument& passed : system_call.args)
    for (const StringWatch& watch : watches_)
      if (passed.text && passed.value == watch.start().value)
        call().call.args[watch.argument()] = passed;
  std::erase_if(watches_, [&](const StringWatch& watch) {
    return call().call.args[watch.argument()].text.has_value();
  });
}

const Event& Fold::end(ThreadNumber thread, Folded::Ending ending, const Registers& registers,
                       const std::optional<Argument>& result) {
  OpenCall& open = call();
  for (const StringWatch& watch : watches_) watch.fill(open.call.args[watch.argument()]);
  watches_.clear();

  auto& folded = std::get<Folded>(event_);
  folded.thread = thread;
  folded.depth = open.depth;
  folded.call = open.call;
  folded.call.result = result;
  folded.module = open.module;
  folded.ending = ending;
  folded.count = count_;
  folded.cfa = open.cfa;
  writes_.take(folded);
  heap_.take(folded);
  folded.registers.present = changed_registers(folded.registers.values, registers);
  folded.registers.values = registers;
  return event_;
}

}  // namespace ripwalk::tracer
