#include "trace/rip/prediction/operation.h"

#include <algorithm>
#include <bit>

namespace ripwalk::trace {

namespace {

// Calls visit(field, limit) for each field that is stored. A limit of 0 allows any word.
void for_each_field(auto& operation, const auto& visit) {
  visit(operation.verb, static_cast<uint64_t>(Verb::end));
  for (auto* place :
       {&operation.destination, &operation.first, &operation.second, &operation.third})
    visit(*place, slot::end);
  for (auto* bytes : {&operation.size, &operation.source_size, &operation.destination_offset,
                      &operation.first_offset, &operation.second_offset})
    visit(*bytes, max_vector_size + 1);
  visit(operation.variant, 256);
  visit(operation.keeps_upper, 2);
  visit(operation.defined_flags, 1 << 16);
  visit(operation.undefined_flags, 1 << 16);
  auto& shape = operation.shape;
  visit(shape.word_count, StepShape::max_word_registers + 1);
  for (size_t i = 0; i < shape.word_count; ++i) visit(shape.words[i], slot::first_wide);
  visit(shape.wide_registers, uint64_t{1} << (register_count - slot::first_wide));
  for (auto* bytes : {&shape.vector_size, &shape.read_size, &shape.write_size})
    visit(*bytes, max_vector_size + 1);
  visit(shape.is_update, 2);
  visit(operation.immediate, 0);
  for (auto* form : {&operation.read, &operation.write}) {
    visit(form->displacement, 0);
    for (auto* place : {&form->base, &form->index, &form->segment}) visit(*place, slot::end);
    visit(form->scale, 9);
    visit(form->unused_bits, 64);
  }
}

bool has_sound_sizes(const Operation& op) {
  const StepShape& shape = op.shape;
  if (op.size == 0 || op.source_size == 0 || shape.vector_size < 16 ||
      !std::has_single_bit(shape.vector_size))
    return false;
  if (shape.is_update &&
      (shape.read_size == 0 || shape.read_size != shape.write_size || op.read != op.write))
    return false;
  if (is_wide(op.verb))
    return std::max(op.destination_offset, op.second_offset) + op.source_size <=
           int{max_vector_size};
  return std::max({op.size, op.source_size, shape.read_size, shape.write_size}) <= 8 &&
         std::max({op.destination_offset, op.first_offset, op.second_offset}) <= 1 &&
         shape.wide_registers == 0;
}

}  // namespace

void write_operation(ByteWriter& out, const Operation& operation) {
  for_each_field(operation, [&](auto field, uint64_t limit) {
    const auto value = static_cast<uint64_t>(field);
    out.number(limit ? value : zigzag(static_cast<int64_t>(value)));
  });
}

Operation read_operation(ByteReader& in) {
  Operation operation;
  for_each_field(operation, [&]<typename T>(T& field, uint64_t limit) {
    field = static_cast<T>(limit ? in.number_below(limit) : in.signed_number());
  });
  if (!has_sound_sizes(operation)) throw Damage("an operation has impossible sizes");
  operation.shape.lay_out();
  return operation;
}

}  // namespace ripwalk::trace
