// The registers as GDB names and numbers them, and the target description that tells it so. The
// features are those of "i386 Features" in GDB's manual.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "replay/timeline_names.h"

namespace ripwalk::replay {

class RegisterFile {
 public:
  RegisterFile(Architecture architecture, uint32_t vector_size);

  std::string description() const;
  size_t size() const { return slots_.size(); }
  size_t number_of(std::string_view name) const;

  // Empty if the value is unknown.
  std::span<const uint8_t> bytes(size_t number, const KnownRegisters& registers) const;
  // With an x for each digit that is unknown.
  std::string hex(size_t number, const KnownRegisters& registers) const;

 private:
  struct Slot {
    std::string name;
    uint32_t size;
    std::string_view type;
    std::optional<Register> source;  // none for rip, and for what no trace has
    uint32_t offset = 0;             // in its source
    std::string_view group;
    std::string_view feature;
  };

  void add(std::string name, uint32_t size, std::string_view type, std::optional<Register> source,
           std::string_view group = {});
  void add_vectors(const char* name, size_t first, size_t end, uint32_t offset, uint32_t size,
                   std::string_view type);
  void add_core();

  bool is_64_bit_;
  std::string_view feature_;  // of the slots that are being added
  std::vector<Slot> slots_;
};

}  // namespace ripwalk::replay
