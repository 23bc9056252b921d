// An address space that holds only what a test puts in it.
#pragma once

#include <map>
#include <string_view>

#include "model/memory_reader.h"

namespace ripwalk::testing {

class FakeMemory : public MemoryReader {
 public:
  void put_bytes(uint64_t address, std::string_view bytes) {
    for (const char byte : bytes) bytes_[address++] = byte;
  }
  template <typename T>
  void put(uint64_t address, const T& value) {
    put_bytes(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  size_t read(Address address, std::span<uint8_t> into) const override {
    size_t count = 0;
    for (; count < into.size() && bytes_.contains(address.value + count); ++count)
      into[count] = bytes_.at(address.value + count);
    return count;
  }

 private:
  std::map<uint64_t, uint8_t> bytes_;
};

}  // namespace ripwalk::testing
