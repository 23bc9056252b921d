#include "analysis/values/frame_view.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "analysis/machine/number_in.h"
#include "analysis/values/formula.h"
#include "analysis/words.h"
#include "x86/bits.h"

namespace ripwalk::analysis {
namespace {

using Kind = Storage::Kind;

std::vector<uint8_t> bytes_of(uint64_t word) {
  const Datum datum{word};
  return {datum.bytes(8).begin(), datum.bytes(8).end()};
}

// The x87 holds a float or a double in its own format.
std::vector<uint8_t> from_x87(std::vector<uint8_t> bytes, uint64_t size) {
  const long double value = x87_number_in(bytes);
  if (size == 4) return bytes_of(std::bit_cast<uint32_t>(static_cast<float>(value)));
  if (size == 8) return bytes_of(std::bit_cast<uint64_t>(static_cast<double>(value)));
  bytes.resize(sizeof value);
  return bytes;
}

}  // namespace

bool is_own(const Global& global, const ProcessState& process) {
  const Module* const executable = process.executable();
  // The executable has its own copy of these.
  const bool is_borrowed =
      global.name.starts_with("std::") || is_any(global.name, {"stdin", "stdout", "stderr"});
  return executable && executable->range.contains(global.address) && !is_borrowed &&
         global.type.kind != TypeKind::unknown;
}

std::vector<Value> own_globals(const ProcessState& process) {
  std::vector<Value> found;
  for (const auto& [address, global] : process.image->globals())
    if (is_own(*global, process))
      found.push_back(Value::in_memory(global->name, global->type, address));
  return found;
}

FrameView::FrameView(const ThreadState& thread, const Site& next, const MemoryReader& memory)
    : thread_(&thread),
      memory_(&memory),
      position_(thread.calls.innermost(next, thread.registers.values)),
      entry_(thread.entries.of(thread.calls, thread.calls.size() - 1)) {}

std::vector<FrameView> FrameView::all_of(const ThreadState& thread, const Site& next,
                                         const MemoryReader& memory, size_t most) {
  std::vector<FrameView> frames = {{thread, next, memory}};
  // The registers of a thread that ended in a folded call are those of some function inside it.
  if (!thread.unfinished_call.empty()) frames[0].position_.site = nullptr;
  for (size_t count = thread.calls.size(); count > 1 && frames.size() < most; --count) {
    FrameView outer = frames.back();
    outer.position_ = thread.calls.outer(count - 2);
    outer.is_innermost_ = false;
    outer.callee_ = std::exchange(outer.entry_, thread.entries.of(thread.calls, count - 2));
    frames.push_back(outer);
  }
  return frames;
}

FrameView::Held FrameView::held_in(Register reg) const {
  if (is_innermost_) {
    if (!thread_->registers.present[index_of(reg)]) return {};
    const std::span<const uint8_t> bytes = thread_->registers.values.bytes(reg);
    return {{bytes.begin(), bytes.end()}};
  }
  if (reg == Register::rsp) return {bytes_of(position_.rsp.value)};
  const std::optional<uint64_t> kept = callee_ ? callee_->value_of(reg) : std::nullopt;
  return kept ? Held{bytes_of(*kept), callee_->call.step} : Held{};
}

Value::Part FrameView::part_of(const Storage& piece) const {
  if (piece.kind == Kind::memory || piece.kind == Kind::value) return computed_part_of(piece);
  if (piece.kind != Kind::reg) return {piece.kind, piece.size};
  Held held = held_in(piece.reg);
  const bool is_x87 = held.bytes.size() == x87_size;
  if (is_x87) held.bytes = from_x87(held.bytes, piece.size);
  if (held.bytes.size() < std::max<uint64_t>(piece.size, 1)) return {Kind::unknown, piece.size};
  held.bytes.resize(piece.size);
  const Source source{register_place(piece.reg, x86::low_bits(is_x87 ? x87_size : piece.size)),
                      held.step};
  return {Kind::reg, piece.size, {}, std::move(held.bytes), {source}};
}

Value::Part FrameView::computed_part_of(const Storage& piece) const {
  const uint32_t word = word_size(thread_->process->architecture);
  Value::Part part{piece.kind, piece.size};
  bool lacks_argument = false;

  const auto named = [&](std::string_view name) -> std::optional<uint64_t> {
    if (name == "cfa")
      return position_.cfa.value ? std::optional(position_.cfa.value) : std::nullopt;
    const std::optional<Register> reg = find_register(name.substr(0, name.find('@')));
    if (!reg) return std::nullopt;
    Held held;
    if (!name.ends_with("@entry"))
      held = held_in(*reg);
    else if (entry_ && !entry_->is_passed_on && entry_->value_of(*reg))
      held = {bytes_of(*entry_->value_of(*reg)), entry_->call.step};
    else
      lacks_argument = true;
    if (held.bytes.empty()) return std::nullopt;
    if (*reg != Register::rsp)
      part.sources.push_back(
          {register_place(*reg, x86::low_bits(std::min<uint64_t>(piece.size, word))), held.step});
    return number_in(held.bytes);
  };
  const auto load = [&](Address address, size_t size) -> std::optional<uint64_t> {
    const AddressRange range = range_at({x86::truncate(address.value, word)}, size);
    std::array<uint8_t, 8> bytes{};
    part.sources.push_back({{.memory = range}});
    if (memory_->read(range.start, std::span(bytes).first(size)) < size) return std::nullopt;
    return number_in(bytes);
  };

  const std::optional<uint64_t> result = evaluate(piece.formula, {named, load});
  if (!result || (piece.kind == Kind::value && piece.size > 8))
    return {lacks_argument ? Kind::optimised_out : Kind::unknown, piece.size};
  if (piece.kind == Kind::memory) return {Kind::memory, piece.size, {x86::truncate(*result, word)}};
  part.bytes = bytes_of(*result);
  part.bytes.resize(piece.size);
  return part;
}

Value FrameView::value_of(std::string name, const Type& type,
                          std::span<const Storage> pieces) const {
  Value value{std::move(name), &type};
  for (const Storage& piece : pieces) value.parts.push_back(part_of(piece));
  return value;
}

std::vector<LocalValue> FrameView::frame_variables() const {
  const Function& function = *site()->function;
  std::vector<LocalValue> found;
  for (const Variable& variable : function.variables)
    if (position_.is_live(variable))
      found.push_back(
          {Value::in_memory(variable.name, variable.type, position_.range_of(variable).start),
           function.name,
           std::ranges::count(function.parameters, variable.name, &Parameter::name) > 0,
           function.is_system});

  // Of two with one name, the inner one is listed later.
  for (size_t outer = 0; outer < found.size(); ++outer)
    for (size_t inner = outer + 1; inner < found.size(); ++inner)
      if (found[inner].value.name == found[outer].value.name) std::swap(found[outer], found[inner]);
  return found;
}

std::vector<LocalValue> FrameView::locals() const {
  if (!site() || !site()->function) return {};
  const Function& function = *site()->function;
  if (function.blocks.empty()) return frame_variables();

  // A caller stands inside its call, where the registers that the call may change are no homes.
  const uint64_t offset =
      (is_innermost_ ? site()->rip : site()->next_rip() - 1) - function.range.start;
  std::vector<LocalValue> found;
  LocalValue owner{.function = function.name, .is_system = function.is_system};
  for (const LexicalBlock& block : function.blocks) {
    if (!block.contains(offset)) continue;
    if (!block.inlined.function.empty())
      owner = {.function = block.inlined.function, .is_system = block.is_system};
    for (const Local& local : std::views::reverse(block.locals)) {
      const auto home = std::ranges::find_if(
          local.homes, [&](const Local::Home& one) { return one.span.contains(offset); });
      const auto pieces = home == local.homes.end() ? std::span<const Storage>() : home->pieces;
      found.push_back({value_of(local.name, local.type, pieces), owner.function, local.is_parameter,
                       owner.is_system});
    }
  }
  std::ranges::reverse(found);
  return found;
}

}  // namespace ripwalk::analysis
