// Turns the record of an instruction with plain operands into registers and a step. This is the
// tracer's innermost loop, so all of it is inlined.
#pragma once

#include <cstring>

#include "model/step_batch.h"
#include "tracer/burst/block.h"
#include "x86/locate.h"

namespace ripwalk::tracer::burst {

inline uint64_t word_at(const uint8_t* bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A branch out of user space faults on the spot, or calls the kernel's vsyscall page. Only a single
// step shows which.
constexpr bool is_refused(Address target) { return target.value >= uint64_t{1} << 47; }

inline bool is_refused(const TranslatedInstruction& copy, const uint8_t* record) {
  return copy.record.has_target() && is_refused({word_at(record + copy.record.target)});
}

[[gnu::always_inline]] inline Address rip_after(const TranslatedInstruction& copy,
                                                const uint8_t* record_end, bool is_taken) {
  if (copy.record.has_target()) return {word_at(record_end - log_word)};
  return direct_successor(*copy.site, is_taken);
}

// Steps are filled in place: a temporary's narrow stores would stall the wide loads that copy it.
struct RecordReader {
  // These two need the registers from before the instruction.
  [[gnu::always_inline]] void fill_read(Access& access, const x86::MemoryOperand& operand,
                                        size_t offset, AddressRange unreadable) const {
    const Address address = x86::effective_address(operand, registers);
    const uint32_t size = operand.size;
    access.address = address;
    access.size = size;
    access.value = keep(record + offset, size);
    access.has_value = !unreadable.contains(address);
    access.has_old = false;
  }
  [[gnu::always_inline]] void fill_write(Access& access) const {
    const uint32_t size = copy.operand.size;
    access.address = x86::effective_address(copy.operand, registers);
    access.size = size;
    access.old = keep(record + copy.record.written_before(), size);
    access.value = keep(record + copy.record.after, size);
    access.has_value = access.has_old = true;
  }

  [[gnu::always_inline]] void update_registers() const {
    update_registers([](auto...) {});
  }
  [[gnu::always_inline]] void update_registers(RegisterValue* values) const {
    update_registers([&](Register reg, size_t size, const uint8_t* bytes) {
      values->value = keep(bytes, size);
      values->reg = reg;
      values++->size = static_cast<uint8_t>(size);
    });
  }

  const TranslatedInstruction& copy;
  const uint8_t* record;
  Registers& registers;
  StepBatch& batch;

 private:
  // Wide values are copied as whole vectors, which is quicker than by their size.
  [[gnu::always_inline]] Datum keep(const uint8_t* bytes, size_t size) const {
    if (size <= log_word) [[likely]]
      return {.word = word_at(bytes)};
    uint8_t* const kept = batch.allocate_bytes(size);
    std::memcpy(kept, bytes, max_vector_size);
    return {.data = kept};
  }

  template <typename See>
  [[gnu::always_inline]] void update_registers(const See& see) const {
    const uint8_t* slot = record;
    const size_t word_count = copy.word_count;
    const bool has_wide = word_count != copy.register_count;
    for (size_t i = 0; i < word_count; ++i, slot += log_word) {
      const Register reg = copy.words[i];
      registers[reg] = word_at(slot);
      see(reg, log_word, slot);
    }
    if (!has_wide) [[likely]]
      return;
    for (const Register reg : std::span(copy.instruction().written).subspan(word_count)) {
      const std::span<uint8_t> value = registers.bytes(reg);
      std::memcpy(value.data(), slot, max_vector_size);
      see(reg, value.size(), slot);
      slot += slot_size(value.size());
    }
  }
};

}  // namespace ripwalk::tracer::burst
