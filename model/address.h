// Addresses in a running process and in an ELF file, as types that can't be mixed up.
#pragma once

#include <compare>
#include <cstdint>

namespace ripwalk {

template <typename Space>
struct BasicAddress {
  uint64_t value = 0;

  friend constexpr auto operator<=>(BasicAddress, BasicAddress) = default;
  constexpr BasicAddress operator+(uint64_t bytes) const { return {value + bytes}; }
  constexpr BasicAddress operator-(uint64_t bytes) const { return {value - bytes}; }
  constexpr uint64_t operator-(BasicAddress other) const { return value - other.value; }
};

using Address = BasicAddress<struct RuntimeSpace>;
using ElfAddress = BasicAddress<struct ElfSpace>;

// The half-open range [start, end).
struct AddressRange {
  Address start;
  Address end;

  friend constexpr bool operator==(AddressRange, AddressRange) = default;
  constexpr uint64_t size() const { return end - start; }
  constexpr bool empty() const { return start == end; }
  constexpr bool contains(Address address) const { return address - start < size(); }
  constexpr bool overlaps(AddressRange other) const {
    return start < other.end && other.start < end;
  }
};

// x86 maps memory in pages of this size. Nothing is ever in the first, which null points to.
constexpr uint64_t page_size = 4096;

constexpr uint64_t round_up_to_pages(uint64_t size) { return size + -size % page_size; }

// Threads and processes count from 1 in order of appearance, so that two runs number them alike.
enum class ThreadNumber : uint32_t {};
enum class ProcessNumber : uint32_t {};
constexpr ThreadNumber first_thread{1};
constexpr ProcessNumber first_process{1};

enum class Architecture : uint8_t { x86_64, x86_32 };

constexpr uint32_t word_size(Architecture architecture) {
  return architecture == Architecture::x86_64 ? 8 : 4;
}

// How far below rsp a function may keep data (System V x86-64 psABI, "The Stack Frame").
constexpr uint64_t red_zone_size = 128;

// The range of `size` bytes at `start`, cut off at the end of the address space.
constexpr AddressRange range_at(Address start, uint64_t size) {
  return {start, start + size < start ? Address{~uint64_t{0}} : start + size};
}

constexpr AddressRange whole_address_space = {{0}, {~uint64_t{0}}};

}  // namespace ripwalk
