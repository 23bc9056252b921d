#include "analysis/moment/stack_picture.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "analysis/machine/variable_part.h"
#include "x86/instruction.h"

namespace ripwalk::analysis {
namespace {

using Role = StackSlot::Role;

constexpr uint64_t most_bytes = 256;
// An array or structure with more numbers than this is one slot.
constexpr size_t most_parts = 8;
// A frame's ends are further apart only if they lie on different stacks.
constexpr uint64_t largest_frame = 1 << 30;

// In a prologue the variables lie below rsp only because it has yet to move, and after an epilogue
// they are gone.
bool uses_red_zone(const Site& next) {
  const auto instruction = x86::decode(next.bytes.span(), next.rip, next.architecture);
  if (!instruction || next.architecture != Architecture::x86_64) return false;
  if (instruction->mnemonic == "pop" || instruction->mnemonic == "leave") return true;
  const auto writes = [&](Register reg) { return std::ranges::count(instruction->written, reg); };
  const bool is_in_prologue = next.function && next.rip - next.function->range.start < 8 &&
                              (writes(Register::rbp) || instruction->mnemonic == "endbr64");
  return !writes(Register::rsp) && !is_in_prologue;
}

std::vector<StackSlot> slots_of(const Variable& variable, AddressRange range) {
  std::vector<StackSlot> parts;
  for (Address at = range.start; at < range.end && parts.size() <= most_parts;) {
    const uint64_t offset = at - range.start;
    if (offset > most_bytes) return {{Role::variable, range, {}, variable.name, &variable.type}};
    VariablePart part;
    uint64_t size = 16;
    for (; size > 0; size /= 2) {
      part = part_of(variable.name, variable.type, offset, size);
      if (part.type && part.type->fields.empty()) break;
    }
    if (size > 0) parts.push_back({Role::variable, {at, at + size}, {}, part.name, part.type});
    at = at + std::max<uint64_t>(size, 1);
  }
  const bool is_text = !parts.empty() && parts.front().type->kind == TypeKind::character &&
                       variable.type.kind == TypeKind::array;
  if (parts.empty() || parts.size() > most_parts || is_text)
    return {{Role::variable, range, {}, variable.name, &variable.type}};
  return parts;
}

class Painter {
 public:
  Painter(const ThreadState& thread, const Site* next, StackLimits limits)
      : thread_(thread),
        process_(*thread.process),
        next_(next),
        limits_(limits),
        word_(word_size(process_.architecture)),
        rsp_(thread.registers.values.rsp()) {}

  StackPicture paint();

 private:
  void mark(StackSlot slot);
  void mark_variables(const FramePosition& position, Address lowest);
  void mark_saved_rbps(const Backtrace& frames);
  std::optional<uint64_t> word_at(Address address) const {
    return process_.memory.read_word(address, process_.architecture);
  }
  StackSlot filled(StackSlot slot) const;
  void add_unnamed(AddressRange gap, std::vector<StackSlot>& slots) const;
  std::vector<StackSlot> slots_in(AddressRange range) const;
  Address bottom() const;

  const ThreadState& thread_;
  const ProcessState& process_;
  const Site* next_;
  StackLimits limits_;
  uint64_t word_;
  Address rsp_;
  std::map<Address, StackSlot> marked_;  // by their start; none overlap
};

void Painter::mark(StackSlot slot) {
  const auto after = marked_.lower_bound(slot.range.end);
  if (after != marked_.begin() && std::prev(after)->second.range.overlaps(slot.range)) return;
  if (slot.range.start < slot.range.end) marked_.emplace(slot.range.start, std::move(slot));
}

void Painter::mark_variables(const FramePosition& position, Address lowest) {
  if (!position.site || !position.site->function) return;
  for (const Variable& variable : position.site->function->variables) {
    const AddressRange range = position.range_of(variable);
    const bool is_placed = position.cfa.value != 0 || variable.base != FrameBase::cfa;
    // Until its prologue has set rbp, a variable based on it seems to lie in the caller's frame.
    const bool is_misplaced = variable.base == FrameBase::rbp && position.cfa.value != 0 &&
                              !(position.rsp <= position.rbp && position.rbp < position.cfa);
    if (is_placed && !is_misplaced && position.is_live(variable) && range.start >= lowest)
      for (StackSlot& slot : slots_of(variable, range)) mark(std::move(slot));
  }
}

// A slot is a saved rbp if the chain from rbp leads to it and a return address lies above it.
void Painter::mark_saved_rbps(const Backtrace& frames) {
  std::optional<uint64_t> link = thread_.value_of(Register::rbp);
  Address low = rsp_;
  for (const Frame& frame : frames) {
    if (!link || frame.cfa.value == 0) return;
    const Address usual = frame.cfa - 2 * word_;
    const Address linked{*link};
    const bool is_in_frame = linked >= low && linked <= usual;
    // A function that aligns its stack first copies the return address.
    if (is_in_frame && (linked == usual || (word_at(linked + word_) &&
                                            word_at(linked + word_) == word_at(usual + word_)))) {
      mark({Role::saved_rbp, {linked, linked + word_}});
      link = word_at(linked);
    } else if (usual == rsp_ && word_at(usual) == link) {  // between push rbp and mov rbp,rsp
      mark({Role::saved_rbp, {usual, usual + word_}});
    }
    low = frame.cfa;
  }
}

StackSlot Painter::filled(StackSlot slot) const {
  slot.in_red_zone = slot.range.start < rsp_;
  if (slot.role == Role::left_out) return slot;
  slot.bytes.resize(std::min(slot.range.size(), most_bytes));
  slot.bytes.resize(process_.memory.read(slot.range.start, slot.bytes));
  const bool may_point = !slot.type || slot.type->kind == TypeKind::pointer;
  if (may_point && slot.range.size() == word_ && slot.value())
    slot.points_to = process_.kind_of({*slot.value()});
  return slot;
}

void Painter::add_unnamed(AddressRange gap, std::vector<StackSlot>& slots) const {
  const size_t first = slots.size();
  const uint64_t kept = std::max<size_t>(limits_.unnamed_words / 2, 1) * word_;
  for (Address top = gap.end; top > gap.start;) {
    if (gap.end - top >= kept && top - gap.start > kept + 2 * word_) {
      const Address resume{(gap.start.value + kept) / word_ * word_};
      slots.push_back(filled({Role::left_out, {resume, top}}));
      top = resume;
    }
    Address start = std::max(gap.start, Address{(top.value - 1) / word_ * word_});
    // Half a word may be known, since most variables have 4 bytes.
    const Address middle = top - 4;
    const auto is_known = [&](Address half) {
      return process_.memory.read_value<uint32_t>(half).has_value();
    };
    if (top - start == 8 && is_known(start) != is_known(middle)) start = middle;
    StackSlot slot = filled({Role::unnamed, {start, top}});
    if (slots.size() > first && slot.bytes.empty() && slots.back().role == Role::unnamed &&
        slots.back().bytes.empty())
      slots.back().range.start = start;
    else
      slots.push_back(std::move(slot));
    top = start;
  }
}

std::vector<StackSlot> Painter::slots_in(AddressRange range) const {
  std::vector<StackSlot> slots;
  Address top = range.end;
  const auto fill_down_to = [&](Address low) {
    if (low < rsp_ && rsp_ < top) add_unnamed({rsp_, std::exchange(top, rsp_)}, slots);
    add_unnamed({low, top}, slots);
  };
  for (auto above = marked_.lower_bound(top); above != marked_.begin();) {
    const StackSlot& slot = (--above)->second;
    if (slot.range.start < range.start) break;
    fill_down_to(slot.range.end);
    slots.push_back(filled(slot));
    top = slot.range.start;
  }
  fill_down_to(range.start);
  return slots;
}

Address Painter::bottom() const {
  const bool has_red_zone = process_.architecture == Architecture::x86_64;
  const uint64_t below = has_red_zone ? std::min(limits_.red_zone_bytes, red_zone_size) : 0;
  const Address lowest = rsp_ - std::min(below, rsp_.value);
  return marked_.empty() ? lowest : std::min(lowest, marked_.begin()->first);
}

StackPicture Painter::paint() {
  StackPicture picture;
  if (!thread_.value_of(Register::rsp)) return picture;
  picture.rsp = rsp_;
  if (const auto rbp = thread_.value_of(Register::rbp)) picture.rbp = Address{*rbp};

  const CallStack& calls = thread_.calls;
  Backtrace frames = thread_.backtrace(next_ ? frame_at(*next_) : thread_.next_frame(),
                                       std::max<size_t>(limits_.frames, 1));
  if (frames.size() > 1 && frames.back().cfa.value == 0) frames.pop_back();
  picture.outer_frames = calls.size() - std::min(calls.size(), frames.size());

  for (const Frame& frame : frames) {
    // Nothing called a thread's first function.
    const bool was_called = &frame != &frames.back() || picture.outer_frames > 0 ||
                            (!calls.activations().empty() && calls.activations().front().call);
    if (was_called && frame.cfa > rsp_ && frame.cfa - rsp_ >= word_)
      mark({Role::return_address, {frame.cfa - word_, frame.cfa}});
  }
  mark_saved_rbps(frames);
  if (next_)
    mark_variables(calls.innermost(*next_, thread_.registers.values),
                   uses_red_zone(*next_) ? rsp_ - red_zone_size : rsp_);
  for (size_t i = 1; i < std::min(frames.size(), calls.size()); ++i)
    mark_variables(calls.outer(calls.size() - 1 - i), frames[i - 1].cfa);

  Address low = bottom();
  for (Frame& frame : frames) {
    const bool has_top = frame.cfa >= low && frame.cfa - low < largest_frame;
    const Address top =
        has_top ? frame.cfa : range_at(std::max(low, rsp_), limits_.unnamed_words * word_).end;
    picture.frames.push_back({std::move(frame), slots_in({low, top})});
    if (!has_top) break;
    low = top;
  }
  std::ranges::reverse(picture.frames);
  return picture;
}

}  // namespace

std::optional<uint64_t> StackSlot::value() const {
  if (bytes.empty() || bytes.size() > 8 || bytes.size() != range.size()) return std::nullopt;
  uint64_t number = 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

StackPicture picture_stack(const ThreadState& thread, const Site* next, StackLimits limits) {
  return Painter(thread, next, limits).paint();
}

}  // namespace ripwalk::analysis
