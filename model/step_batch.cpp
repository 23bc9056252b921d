#include "model/step_batch.h"

#include <algorithm>

namespace ripwalk {

Step& StepBatch::add_copy(const Step& step) {
  Step& copy = add(*step.site, step.register_count, step.read_count, step.write_count);
  copy.depth = step.depth;
  copy.taken = step.taken;
  if (step.detail) detail_of(copy) = *step.detail;
  std::ranges::transform(step.registers(), copy.first_register, [&](RegisterValue value) {
    if (value.size > 8) value.value = store(value.bytes());
    return value;
  });
  std::ranges::transform(step.accesses(), copy.first_access, [&](Access access) {
    if (access.size > 8 && access.has_value) access.value = store(access.bytes());
    if (access.size > 8 && access.has_old) access.old = store(access.old_bytes());
    return access;
  });
  return copy;
}

StepDetail& StepBatch::detail_of(Step& step) {
  if (!step.detail) step.detail = &details_.emplace_back();
  return *step.detail;
}

Datum StepBatch::store(std::span<const uint8_t> bytes) {
  Datum datum{.word = 0};
  auto* into = reinterpret_cast<uint8_t*>(&datum.word);
  if (bytes.size() > 8) datum.data = into = allocate_bytes(bytes.size());
  std::copy(bytes.begin(), bytes.end(), into);
  return datum;
}

size_t StepBatch::footprint() const {
  size_t total = sizeof *this + steps_.capacity() * sizeof(Step) + registers_.footprint() +
                 accesses_.footprint() + bytes_.footprint();
  for (const StepDetail& detail : details_) total += sizeof detail + footprint_of(detail.backtrace);
  return total;
}

void StepBatch::grow() { steps_.resize(size_); }

void StepBatch::clear() {
  size_ = 0;
  registers_.clear();
  accesses_.clear();
  bytes_.clear();
  stored_bytes_ = 0;
  details_.clear();
}

}  // namespace ripwalk
