#include "analysis/moment/stack_picture.h"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <utility>

#include "analysis/machine/number_in.h"
#include "analysis/values/containers.h"
#include "x86/instruction.h"

namespace ripwalk::analysis {
namespace {

using Role = StackSlot::Role;

constexpr uint64_t most_bytes = 256;
// An array or structure with more numbers than this is one slot.
constexpr size_t most_parts = 8;
constexpr size_t usual_slots = 12;  // of a frame
// A frame's ends are further apart only if they lie on different stacks.
constexpr uint64_t largest_frame = 1 << 30;

// In a prologue the variables lie below rsp only because it has yet to move, and after an epilogue
// they are gone.
bool has_variables_below_rsp(const Site& next) {
  const auto instruction = x86::decode(next.bytes.span(), next.rip, next.architecture);
  if (!instruction || next.architecture != Architecture::x86_64) return false;
  if (instruction->mnemonic == "pop" || instruction->mnemonic == "leave") return true;
  const auto writes = [&](Register reg) { return std::ranges::count(instruction->written, reg); };
  const bool is_in_prologue = next.function && next.rip - next.function->range.start < 8 &&
                              (writes(Register::rbp) || instruction->mnemonic == "endbr64");
  return !writes(Register::rsp) && !is_in_prologue;
}

}  // namespace

std::vector<StackPainter::Piece> StackPainter::split(const Variable& variable) const {
  const Piece whole{0, variable.type.size, {variable.name, &variable.type}};
  const std::vector<Value> leaves =
      leaves_of(Value::in_memory(variable.name, variable.type, {}), most_parts + 1, containers_);
  std::vector<Piece> pieces;
  for (uint64_t offset = 0; offset < whole.size;) {
    if (offset > most_bytes || pieces.size() > most_parts) return {whole};
    const auto leaf = std::ranges::find(leaves, Address{offset}, &Value::address);
    if (leaf != leaves.end() && is_container(*leaf->type)) {
      pieces.push_back({offset, leaf->type->size, {leaf->name, leaf->type}});
      offset += leaf->type->size;
      continue;
    }
    VariablePart part;
    uint64_t size = 16;
    for (; size > 0; size /= 2) {
      part = part_of(variable.name, variable.type, offset, size);
      if (part.type && part.type->fields.empty()) break;
    }
    if (size > 0) pieces.push_back({offset, size, std::move(part)});
    offset += std::max<uint64_t>(size, 1);
  }
  const bool is_text = !pieces.empty() && pieces.front().part.type->kind == TypeKind::character &&
                       variable.type.kind == TypeKind::array;
  if (pieces.empty() || pieces.size() > most_parts || is_text) return {whole};
  return pieces;
}

const std::vector<StackPainter::Piece>& StackPainter::pieces_of(const Variable& variable) {
  const auto [entry, added] = pieces_.try_emplace(&variable);
  if (added) entry->second = split(variable);
  return entry->second;
}

bool StackPainter::uses_red_zone(const Site& next) {
  const auto [entry, added] = red_zone_users_.try_emplace(&next);
  if (added) entry->second = has_variables_below_rsp(next);
  return entry->second;
}

// The making of one picture.
class StackPainter::Painting {
 public:
  Painting(StackPainter& painter, const ThreadState& thread, const Site* next, StackLimits limits)
      : painter_(painter),
        thread_(thread),
        process_(*thread.process),
        next_(thread.unfinished_call.empty() ? next : nullptr),
        limits_(limits),
        word_(word_size(process_.architecture)),
        rsp_(thread.registers.values.rsp()) {}

  StackPicture paint();

 private:
  void mark(StackSlot slot);
  void mark_variables(const FramePosition& position, Address lowest);
  void mark_return_addresses(const Backtrace& frames);
  void mark_saved_rbps(const Backtrace& frames);
  std::optional<uint64_t> word_at(Address address) const {
    return process_.memory.read_word(address, process_.architecture);
  }
  StackSlot filled(StackSlot slot) const;
  StackSlot unnamed_slot(AddressRange word) const;
  void add_unnamed(AddressRange gap, std::vector<StackSlot>& slots) const;
  std::vector<StackSlot> slots_in(AddressRange range) const;
  Address bottom() const;
  Frame innermost_frame() const;

  StackPainter& painter_;
  const ThreadState& thread_;
  const ProcessState& process_;
  const Site* next_;
  StackLimits limits_;
  uint64_t word_;
  Address rsp_;
  std::array<std::byte, 8192> room_;  // enough for the marks of a few frames
  std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size()};
  std::pmr::map<Address, StackSlot> marked_{&arena_};  // by their start; none overlap
};

void StackPainter::Painting::mark(StackSlot slot) {
  const auto after = marked_.lower_bound(slot.range.end);
  if (after != marked_.begin() && std::prev(after)->second.range.overlaps(slot.range)) return;
  if (slot.range.start < slot.range.end) marked_.emplace(slot.range.start, std::move(slot));
}

void StackPainter::Painting::mark_variables(const FramePosition& position, Address lowest) {
  if (!position.site || !position.site->function) return;
  for (const Variable& variable : position.site->function->variables) {
    const AddressRange range = position.range_of(variable);
    const bool is_placed = position.cfa.value != 0 || variable.base != FrameBase::cfa;
    // Until its prologue has set rbp, a variable based on it seems to lie in the caller's frame.
    const bool is_misplaced = variable.base == FrameBase::rbp && position.cfa.value != 0 &&
                              !(position.rsp <= position.rbp && position.rbp < position.cfa);
    if (!is_placed || is_misplaced || !position.is_live(variable) || range.start < lowest) continue;
    for (const auto& [offset, size, part] : painter_.pieces_of(variable))
      mark({Role::variable, {range.start + offset, range.start + offset + size}, &part});
  }
}

void StackPainter::Painting::mark_return_addresses(const Backtrace& frames) {
  const auto calls = thread_.calls.activations();
  for (size_t i = 0; i < std::min(frames.size(), calls.size()); ++i) {
    const Site* const call = calls[calls.size() - 1 - i].call;
    const Address cfa = frames[i].cfa;
    // Nothing called a thread's first function.
    const bool was_called = call || i + 1 < calls.size();
    if (was_called && cfa > rsp_ && cfa - rsp_ >= word_)
      mark({.role = Role::return_address, .range = {cfa - word_, cfa}, .call = call});
  }
}

// A slot is a saved rbp if the chain from rbp leads to it and a return address lies above it.
void StackPainter::Painting::mark_saved_rbps(const Backtrace& frames) {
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

StackSlot StackPainter::Painting::filled(StackSlot slot) const {
  slot.in_red_zone = slot.range.start < rsp_;
  if (slot.role == Role::left_out) return slot;
  std::array<uint8_t, most_bytes> bytes;
  slot.known = process_.memory.read(
      slot.range.start, std::span(bytes).first(std::min(slot.range.size(), most_bytes)));
  slot.word = number_in(std::span(bytes).first(slot.known));
  if (slot.known > 8) slot.long_bytes.assign(bytes.begin(), bytes.begin() + slot.known);
  const bool may_point = !slot.variable || slot.variable->type->kind == TypeKind::pointer;
  if (may_point && slot.range.size() == word_ && slot.value())
    slot.points_to = thread_.calls.home().contains({slot.word}) ? AddressKind::stack
                                                                : process_.kind_of({slot.word});
  return slot;
}

// Only the upper half of a word of which half is known, since most variables have 4 bytes.
StackSlot StackPainter::Painting::unnamed_slot(AddressRange word) const {
  StackSlot whole = filled({Role::unnamed, word});
  if (word.size() != 8 || whole.known == 8) return whole;
  StackSlot upper = filled({Role::unnamed, {word.start + 4, word.end}});
  return (whole.known >= 4) != (upper.known == 4) ? upper : whole;
}

void StackPainter::Painting::add_unnamed(AddressRange gap, std::vector<StackSlot>& slots) const {
  const size_t first = slots.size();
  const uint64_t kept = std::max<size_t>(limits_.unnamed_words / 2, 1) * word_;
  for (Address top = gap.end; top > gap.start;) {
    if (gap.end - top >= kept && top - gap.start > kept + 2 * word_) {
      const Address resume{(gap.start.value + kept) / word_ * word_};
      slots.push_back(filled({Role::left_out, {resume, top}}));
      top = resume;
    }
    StackSlot slot = unnamed_slot({std::max(gap.start, Address{(top.value - 1) & -word_}), top});
    top = slot.range.start;
    if (slots.size() > first && slot.known == 0 && slots.back().role == Role::unnamed &&
        slots.back().known == 0)
      slots.back().range.start = top;
    else
      slots.push_back(std::move(slot));
  }
}

std::vector<StackSlot> StackPainter::Painting::slots_in(AddressRange range) const {
  std::vector<StackSlot> slots;
  slots.reserve(usual_slots);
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

Address StackPainter::Painting::bottom() const {
  const bool has_red_zone = process_.architecture == Architecture::x86_64;
  const uint64_t below = has_red_zone ? std::min(limits_.red_zone_bytes, red_zone_size) : 0;
  const Address lowest = rsp_ - std::min(below, rsp_.value);
  return marked_.empty() ? lowest : std::min(lowest, marked_.begin()->first);
}

// A folded call is one frame, wherever inside it the thread stands.
Frame StackPainter::Painting::innermost_frame() const {
  if (!thread_.unfinished_call.empty()) return {.loc = thread_.unfinished_call};
  return next_ ? frame_at(*next_) : thread_.next_frame();
}

StackPicture StackPainter::Painting::paint() {
  StackPicture picture;
  if (!thread_.value_of(Register::rsp)) return picture;
  picture.rsp = rsp_;
  if (const auto rbp = thread_.value_of(Register::rbp)) picture.rbp = Address{*rbp};

  const CallStack& calls = thread_.calls;
  Backtrace frames = thread_.backtrace(innermost_frame(), std::max<size_t>(limits_.frames, 1));
  if (frames.size() > 1 && frames.back().cfa.value == 0) frames.pop_back();
  picture.outer_frames = calls.size() - std::min(calls.size(), frames.size());

  mark_return_addresses(frames);
  mark_saved_rbps(frames);
  if (next_)
    mark_variables(calls.innermost(*next_, thread_.registers.values),
                   painter_.uses_red_zone(*next_) ? rsp_ - red_zone_size : rsp_);
  for (size_t i = 1; i < std::min(frames.size(), calls.size()); ++i)
    mark_variables(calls.outer(calls.size() - 1 - i), frames[i - 1].cfa);

  Address low = bottom();
  picture.frames.reserve(frames.size());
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

StackPicture StackPainter::paint(const ThreadState& thread, const Site* next, StackLimits limits) {
  return Painting(*this, thread, next, limits).paint();
}

}  // namespace ripwalk::analysis
