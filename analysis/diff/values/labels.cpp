#include "analysis/diff/values/labels.h"

#include <algorithm>
#include <utility>

namespace ripwalk::analysis::diff {
namespace {

// Smaller pairs of values turn up by chance.
bool is_distinctive(Both<uint64_t> values) { return std::min(values[0], values[1]) > 0xffffff; }

// The System V psABIs pass nothing to a function in these. In 32-bit code, compilers use three
// registers for a function that other files don't see.
bool is_unset_at_entry(Register reg, const State& entry, Architecture architecture) {
  using enum Register;
  if (reg == rsp || reg == fs_base || reg == gs_base) return false;
  if (is_vector(reg)) return reg >= vector0 + 8;
  if (architecture == Architecture::x86_32)
    return function_of(entry.backtrace[0].loc) == "main" ||
           (reg != rax && reg != rdx && reg != rcx);
  return reg != rdi && reg != rsi && reg != rdx && reg != rcx && reg != r8 && reg != r9;
}

// The kernel aligns a signal frame to 64 bytes, so it doesn't move just as the stack does.
bool is_placed_by_system(Register reg, State::Reason reason) {
  using enum Register;
  return reg == fs_base || reg == gs_base ||
         (reason == State::Reason::signal_handler && (reg == rsp || reg == rsi || reg == rdx));
}

// Before main, glibc draws a key for malloc, and stores pointers that it has mangled.
bool is_secret_of_libc(Both<uint64_t> values, Address address, const Site& reader,
                       const ProcessState& process) {
  if (std::min(values[0], values[1]) >> (8 * word_size(reader.architecture) - 16) == 0)
    return false;
  const Module* const module = process.module_at(address);
  return (module && module->path.ends_with("/libc.so.6") &&
          reader.architecture == Architecture::x86_64) ||
         abi::traits_of(function_of(reader.loc)).has(abi::CallTraits::uses_malloc_key);
}

bool is_at_entry(const State& state) {
  return !state.backtrace.empty() && state.backtrace[0].loc.ends_with("+0x0");
}

}  // namespace

uint64_t differing_bytes(std::span<const uint8_t> a, std::span<const uint8_t> b) {
  uint64_t mask = 0;
  for (size_t i = 0; i < std::min<size_t>({a.size(), b.size(), 64}); ++i)
    mask |= uint64_t{a[i] != b[i]} << i;
  return mask;
}

bool is_in_vdso(const Site& site) {
  return site.function ? site.function->module == "[vdso]" : site.loc.starts_with("[vdso]");
}

RunLabels::RunLabels(const Both<Header>& headers)
    : launches_{{{headers[0].program, headers[0].argv}, {headers[1].program, headers[1].argv}}} {}

ProcessLabels& RunLabels::process(ProcessNumber number) {
  const auto [entry, added] = processes_.try_emplace(number, pages_left_);
  if (added) entry->second.layout.restart(launches_);
  return entry->second;
}

ProcessLabels& ThreadLabels::process() {
  if (!process_) process_ = &run_.process(lanes_[0]->process().number);
  return *process_;
}

Layout& ThreadLabels::layout() {
  ProcessLabels& shared = process();
  const uint64_t version = lanes_[0]->layout_version() + lanes_[1]->layout_version();
  if (std::exchange(layout_version_, version) != version || shared.layout_is_stale) {
    shared.layout.update({&lanes_[0]->process(), &lanes_[1]->process()});
    shared.layout_is_stale = false;
  }
  return shared.layout;
}

uint64_t ThreadLabels::differing_bytes(Register reg) const {
  const Registers& a = lanes_[0]->registers();
  const Registers& b = lanes_[1]->registers();
  return is_word(reg) && a[reg] == b[reg] ? 0 : diff::differing_bytes(a.bytes(reg), b.bytes(reg));
}

std::optional<Label> ThreadLabels::of_register(Register reg, uint64_t bytes) {
  return differing_bytes(reg) & bytes ? std::optional((*this)[reg]) : std::nullopt;
}

Label ThreadLabels::recognise(Both<uint64_t> values) {
  if (are_same_pointer(values)) return moved;
  if (run_.are_ids(values)) return label_of(Noise::process_id);
  const Label known = run_.recall(values);
  if (is_real(known) || (is_explained(known) && is_distinctive(values))) return known;
  if (is_distinctive(values) && layout().are_made_from_pointer(values)) return moved;
  // Mappings move by whole pages, and those that libraries make for themselves aren't paired.
  const auto is_in_mapping = [&](size_t side) {
    return lanes_[side]->process().kind_of({values[side]}) == AddressKind::mapping;
  };
  const bool moved_by_pages = (values[0] - values[1]) % page_size == 0;
  return moved_by_pages && is_in_mapping(0) && is_in_mapping(1) ? moved : Label::unseen;
}

// One aligned word at a time, since a wide read may mix pointers, noise and data.
Label ThreadLabels::of_read(const Both<const Access*>& reads, const Site& site) {
  const Both<std::span<const uint8_t>> bytes = {reads[0]->bytes(), reads[1]->bytes()};
  const Address address = reads[0]->address;
  const size_t word = word_size(site.architecture);
  if (const Label guard = of_place(*reads[0], site); is_explained(guard)) return guard;
  Cause cause;
  for (size_t from = 0, size = 0; from < bytes[0].size(); from += size) {
    size = bytes[0].size() <= word
               ? bytes[0].size()
               : std::min(word - (address + from).value % word, bytes[0].size() - from);
    std::optional<Label> by_value;
    for (size_t i = from; i < from + size; ++i) {
      if (bytes[0][i] == bytes[1][i]) continue;
      Label label = process().memory.at(address + i);
      const bool is_unset =
          label == Label::unseen && reads[0]->on_stack && address + i < first_rsp_;
      if (!is_explained(label)) {
        if (!by_value) by_value = of_unlabelled(reads, from, size, site);
        label = is_unset && !is_explained(*by_value) ? leftover : *by_value;
      }
      cause.add(label);
    }
  }
  return cause.label();
}

// glibc keeps its two secrets in the thread control block (tcbhead_t).
Label ThreadLabels::of_place(const Access& read, const Site& site) const {
  const bool is_64 = site.architecture == Architecture::x86_64;
  const uint64_t offset =
      read.address.value - lanes_[0]->registers()[is_64 ? Register::fs_base : Register::gs_base];
  if (offset == (is_64 ? 0x28 : 0x14)) return label_of(Noise::canary);
  if (offset == (is_64 ? 0x30 : 0x18)) return label_of(Noise::pointer_guard);
  return Label::unseen;
}

Label ThreadLabels::of_unlabelled(const Both<const Access*>& reads, size_t from, size_t size,
                                  const Site& site) {
  const Address address = reads[0]->address + from;
  const Both<uint64_t> values = {number_in(reads[0]->bytes().subspan(from, size)),
                                 number_in(reads[1]->bytes().subspan(from, size))};
  if (const Label known = size >= 4 ? recognise(values) : Label::unseen; is_explained(known))
    return known;
  const size_t word = word_size(site.architecture);
  if (size >= 4 && size < word && layout().corresponds_in_part(values, address.value % word, size))
    return moved;

  // An int that is stored over an old pointer leaves its upper half.
  const Both<uint64_t> upper = {values[0] >> 32, values[1] >> 32};
  if (size == 8 && static_cast<uint32_t>(values[0] ^ values[1]) == 0 && upper[0] >> 12 != 0 &&
      layout().corresponds_in_part(upper, 4, 4))
    return leftover;

  if (is_secret_of_libc(values, address, site, lanes_[0]->process()))
    return label_of(Noise::random);
  const Region* const region = lanes_[0]->process().region_at(address);
  if (region && region->kind == Region::Kind::random) return label_of(Noise::random);

  return Label::unseen;
}

// The vDSO reads the time from a page that a tracer can't.
Label ThreadLabels::of_unrecorded(const Access& read, const Site& site) {
  return is_in_vdso(site) ? label_of(Noise::clock) : process().memory.highest(read.range());
}

void ThreadLabels::note_write(AddressRange range, Label label) {
  const bool on_stack = lanes_[0]->thread().calls.home().overlaps(range);
  if (on_stack) lowest_written_ = std::min(lowest_written_, range.start);
  if (on_stack || is_explained(label))
    process().memory.set(range, label);
  else
    process().memory.overwrite(range, label);
}

void ThreadLabels::note_allocation(Both<Address> starts, const Call& allocator) {
  const uint64_t size = abi::allocated_size(allocator);
  layout().pair_allocation(starts, size);
  if (abi::traits_of(allocator.name).has(abi::CallTraits::maps))
    process().memory.overwrite(range_at(starts[0], size), Label::unseen);
}

void ThreadLabels::note_copy(const Copy& copy) {
  const auto [from, to] = copy;
  ShadowMemory& memory = process().memory;
  const auto runs = memory.explained_runs(from);
  note_write(range_at(to, from.size()), Label::written);
  for (const auto& [run, label] : runs)
    note_write(range_at(to + (run.start - from.start), run.size()), label);
}

void ThreadLabels::forget_stack_below(Address cfa) {
  const AddressRange home = lanes_[0]->thread().calls.home();
  if (!home.contains(cfa - 1) || lowest_written_ >= cfa) return;
  process().memory.overwrite({std::max(lowest_written_, home.start), cfa}, Label::unseen);
  lowest_written_ = cfa;
}

// The trace may have a gap where the vDSO's getrandom fills its buffer.
void ThreadLabels::follow_entry(const Site& site) {
  if (!site.function || site.rip != site.function->range.start || !is_in_vdso(site) ||
      !abi::traits_of(site.function->name).has(abi::CallTraits::fills_buffer))
    return;
  const Registers& registers = lanes_[0]->registers();
  note_write(range_at({registers[Register::rdi]}, registers[Register::rsi]),
             label_of(Noise::random));
}

void ThreadLabels::follow_states() {
  const Both<const State*> states = {lanes_[0]->event<State>(), lanes_[1]->event<State>()};
  const Both<Address> rsp = {states[0]->registers.values.rsp(), states[1]->registers.values.rsp()};
  if (states[0]->reason == State::Reason::start) {
    const ThreadState& thread = lanes_[0]->thread();
    const bool has_red_zone = !is_at_entry(*states[0]);
    first_rsp_ = rsp[0] - (has_red_zone ? red_zone_size : 0);
    forget_stack_below(first_rsp_);
    process().layout.anchor_stack(thread.number, thread.calls.home(), rsp);
    process().layout_is_stale = true;
    run_.remember_ids(
        {static_cast<uint64_t>(lanes_[0]->tid()), static_cast<uint64_t>(lanes_[1]->tid())});
  } else if (states[0]->reason == State::Reason::signal_handler) {
    forget_stack_below(lanes_[0]->thread().signal_frame(*states[0]).end);
  }
  label_registers(states);
}

void ThreadLabels::label_registers(const Both<const State*>& states) {
  const bool starts = states[0]->reason == State::Reason::start;
  for (Register reg = Register::rax; reg != Register::end; reg = reg + 1) {
    const Both<uint64_t> values = {number_in(states[0]->registers.values.bytes(reg)),
                                   number_in(states[1]->registers.values.bytes(reg))};
    const bool is_unset = !starts || reg == Register::rflags ||
                          (is_at_entry(*states[0]) &&
                           is_unset_at_entry(reg, *states[0], lanes_[0]->process().architecture));
    Label label = starts ? Label::unseen : run_.recall(values);
    if (values[0] != values[1] && !is_explained(label)) label = recognise(values);
    if (is_placed_by_system(reg, states[0]->reason)) label = moved;
    (*this)[reg] = !is_explained(label) && (is_unset || values[0] == values[1]) ? leftover : label;
  }
}

void ThreadLabels::follow_forks() {
  const Both<const Fork*> forks = {lanes_[0]->event<Fork>(), lanes_[1]->event<Fork>()};
  run_.remember_ids({static_cast<uint64_t>(forks[0]->pid), static_cast<uint64_t>(forks[1]->pid)});
  ProcessLabels& child = run_.process(forks[0]->process);
  child.memory.copy_all(process().memory);
  child.layout = layout();
}

void ThreadLabels::follow_execs() {
  const Both<const Exec*> execs = {lanes_[0]->event<Exec>(), lanes_[1]->event<Exec>()};
  process().memory.clear();
  process().layout.restart(
      {{{execs[0]->program, execs[0]->argv}, {execs[1]->program, execs[1]->argv}}});
}

void ThreadLabels::follow_alone(size_t side, Label label) {
  const auto in_a = [&](AddressRange range) {
    return side == 0 ? range : range_at(layout().in_a(range.start), range.size());
  };
  if (const Step* step = lanes_[side]->step()) {
    for (const RegisterValue& value : step->registers()) (*this)[value.reg] = label;
    for (const Access& write : step->writes()) note_write(in_a(write.range()), label);
  } else if (const auto* folded = lanes_[side]->event<Folded>()) {
    for (size_t i = 0; i < register_count; ++i)
      if (folded->registers.present[i]) registers_[i] = label;
    for (const AddressRange range : folded->writes) note_write(in_a(range), label);
  } else if (lanes_[side]->event<State>()) {
    registers_.fill(label);
  }
}

}  // namespace ripwalk::analysis::diff
