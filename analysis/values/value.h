// A variable, or a part of one, at one moment: where its bytes are, and what they hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/moment/place.h"
#include "model/memory_reader.h"
#include "model/program.h"

namespace ripwalk::analysis {

// A register or some memory that a value is taken from.
struct Source {
  Place place;
  std::optional<uint64_t> step;  // before which it was there, unless that is the moment itself
};

struct Value {
  struct Part {
    Storage::Kind kind = Storage::Kind::optimised_out;
    uint64_t size = 0;
    Address address;             // of one in memory
    std::vector<uint8_t> bytes;  // of one in a register, or from a formula
    std::vector<Source> sources;
  };

  static Value in_memory(std::string name, const Type& type, Address address);

  Value slice(std::string part_name, const Type& part_type, uint64_t offset) const;
  Value member(const Field& field) const;

  // Where it is, if all of it lies in one run of memory.
  std::optional<Address> address() const;
  bool is_optimised_out() const;

  // Up to the first byte that is unknown.
  std::vector<uint8_t> read(const MemoryReader& memory, uint64_t most = UINT64_MAX) const;
  // Nothing unless it has 8 bytes at most, and all are known.
  std::optional<uint64_t> number(const MemoryReader& memory) const;

  std::vector<Source> sources() const;

  std::string name;
  const Type* type = nullptr;
  std::vector<Part> parts;  // in the order of its bytes; any bytes after them are optimised out
};

// Whether a std::vector or a std::string is taken apart into its members.
enum class Containers : uint8_t { split, whole };

// The numbers, pointers and character arrays that it is made of, in order.
std::vector<Value> leaves_of(const Value& value, size_t most,
                             Containers containers = Containers::split);

}  // namespace ripwalk::analysis
