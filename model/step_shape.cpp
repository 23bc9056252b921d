#include "model/step_shape.h"

#include <cstring>

#include "model/step_batch.h"

namespace ripwalk {

namespace {

void put(uint64_t* words, const Datum& value, size_t size) {
  if (size <= sizeof *words) {
    *words = value.word << (64 - 8 * size) >> (64 - 8 * size);
  } else {
    words[words_for(size) - 1] = 0;
    std::memcpy(words, value.data, size);
  }
}

}  // namespace

bool StepShape::add_register(Register reg) {
  if (is_word(reg) && word_count == max_word_registers) return false;
  if (is_word(reg))
    words[word_count++] = reg;
  else
    wide_registers |= uint64_t{1} << (index_of(reg) - index_of(Register::st0));
  return true;
}

void StepShape::lay_out() {
  register_total = word_count + std::popcount(wide_registers);
  read_at = 0;
  for_each_register([&](Register, size_t bytes, size_t) { read_at += words_for(bytes); });
  old_at = read_at + (is_update ? 0 : words_for(read_size));
  written_at = old_at + words_for(write_size);
  size = written_at + words_for(write_size);
}

bool StepShape::pack(const Step& step, uint64_t* values, PackedAccess* accesses) const {
  if (step.detail || step.register_count != register_total || step.read_count != (read_size != 0) ||
      step.write_count != (write_size != 0))
    return false;
  bool fits = true;
  const RegisterValue* value = step.first_register;
  for_each_register([&](Register reg, size_t bytes, size_t at) {
    fits = fits && value->reg == reg && value->size == bytes;
    if (fits) put(values + at, value++->value, bytes);
  });
  for (const Access& read : step.reads()) {
    if (read.size != read_size || !read.has_value) return false;
    put(values + read_at, read.value, read_size);
  }
  for (const Access& write : step.writes()) {
    if (write.size != write_size || !write.has_value || !write.has_old ||
        (is_update && std::memcmp(values + read_at, write.old_bytes().data(), write_size) != 0))
      return false;
    put(values + old_at, write.old, write_size);
    put(values + written_at, write.value, write_size);
  }
  for (const Access& access : step.accesses())
    *accesses++ = {access.address, {access.var, access.on_stack}};
  return fits;
}

Step& StepShape::unpack(const Site& site, const uint64_t* values, const PackedAccess* accesses,
                        StepBatch& into) const {
  const auto kept = [&](size_t at, size_t bytes) {
    const Datum value = datum_at(values + at, bytes);
    return bytes <= sizeof value ? value : into.store(value.bytes(bytes));
  };
  Step& step = into.add(site, register_total, read_size != 0, write_size != 0);
  RegisterValue* value = step.first_register;
  for_each_register([&](Register reg, size_t bytes, size_t at) {
    value->reg = reg;
    value->size = bytes;
    value++->value = kept(at, bytes);
  });
  Access* access = step.first_access;
  const auto add_access = [&](size_t at, uint32_t bytes, bool is_write) {
    access->address = accesses->address;
    access->value = kept(at, bytes);
    if (is_write) access->old = kept(old_at, bytes);
    access->var = accesses->label.var();
    access->size = bytes;
    access->has_value = true;
    access->has_old = is_write;
    access++->on_stack = accesses++->label.on_stack();
  };
  if (read_size) add_access(read_at, read_size, false);
  if (write_size) add_access(written_at, write_size, true);
  return step;
}

}  // namespace ripwalk
