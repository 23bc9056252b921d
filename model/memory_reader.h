// Read access to an address space.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/address.h"

namespace ripwalk {

class MemoryReader {
 public:
  virtual ~MemoryReader() = default;

  // Reads up to the first unreadable byte and returns how many bytes that was.
  virtual size_t read(Address address, std::span<uint8_t> into) const = 0;

  template <typename T>
  std::optional<T> read_value(Address address) const {
    T value{};
    const std::span bytes(reinterpret_cast<uint8_t*>(&value), sizeof value);
    return read(address, bytes) == sizeof value ? std::optional(value) : std::nullopt;
  }

  std::optional<uint64_t> read_word(Address address, Architecture architecture) const {
    if (architecture == Architecture::x86_64) return read_value<uint64_t>(address);
    return read_value<uint32_t>(address);
  }
};

}  // namespace ripwalk
