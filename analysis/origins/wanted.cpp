#include "analysis/origins/wanted.h"

#include <algorithm>
#include <bit>

namespace ripwalk::analysis {

void WantedRegisters::add(const WantedRegisters& other) {
  for (size_t i = 0; i < register_count; ++i) add(Register::rax + i, other.masks_[i]);
}

WantedRegisters WantedRegisters::take(const RegisterSet& registers) {
  WantedRegisters taken;
  for (size_t i = 0; i < register_count; ++i) {
    if (!registers[i]) continue;
    taken.set(Register::rax + i, masks_[i]);
    set(Register::rax + i, 0);
  }
  return taken;
}

uint64_t mask_of(const Port& port, Piece piece) {
  const uint64_t first = std::countr_zero(port.mask) + std::min<uint64_t>(piece.offset, 64);
  return first >= 64 ? 0 : port.mask & x86::low_bits(std::min<uint64_t>(piece.size, 64)) << first;
}

void Wanted::find(const Port& port, std::span<const AddressRange> ranges,
                  std::vector<Piece>& into) const {
  into.clear();
  if (port.kind == Port::Kind::memory) {
    for (const AddressRange range : ranges)
      for (const AddressRange part : memory.parts_of(range))
        into.push_back({part.start - ranges[0].start, part.size()});
    return;
  }
  for (uint64_t rest = registers[port.reg] & port.mask; rest != 0;) {
    const int first = std::countr_zero(rest);
    const int count = std::countr_one(rest >> first);
    into.push_back(
        {static_cast<uint64_t>(first - std::countr_zero(port.mask)), static_cast<uint64_t>(count)});
    rest &= ~x86::low_bits(first + count);
  }
}

void Wanted::remove(const Port& port, std::span<const AddressRange> ranges) const {
  if (port.kind == Port::Kind::reg) return registers.remove(port.reg, port.mask);
  for (const AddressRange range : ranges) memory.remove(range);
}

bool Wanted::add(const Port& port, std::span<const AddressRange> ranges, Piece piece) const {
  if (port.kind == Port::Kind::reg) {
    registers.add(port.reg, mask_of(port, piece));
    return mask_of(port, piece) != 0;
  }
  // Only a copy asks for a piece, and it has one range unless a mask has split it.
  if (ranges.size() != 1) {
    for (const AddressRange range : ranges) memory.add(range);
    return !ranges.empty();
  }
  if (piece.offset >= ranges[0].size()) return false;
  const Address start = ranges[0].start + piece.offset;
  memory.add({start, start + std::min(piece.size, ranges[0].end - start)});
  return true;
}

}  // namespace ripwalk::analysis
