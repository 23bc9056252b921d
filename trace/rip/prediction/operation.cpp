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
  visit(operation.word_count, Operation::max_words + 1);
  for (size_t i = 0; i < operation.word_count; ++i) visit(operation.words[i], slot::first_wide);
  visit(operation.wide_registers, uint64_t{1} << (register_count - slot::first_wide));
  visit(operation.immediate, 0);
  for (auto* form : {&operation.read, &operation.write}) {
    visit(form->displacement, 0);
    for (auto* place : {&form->base, &form->index, &form->segment}) visit(*place, slot::end);
    visit(form->scale, 9);
    visit(form->unused_bits, 64);
    visit(form->size, max_vector_size + 1);
  }
}

bool has_sound_sizes(const Operation& op) {
  if (op.size == 0 || op.source_size == 0) return false;
  if (is_wide(op.verb))
    return std::max(op.destination_offset, op.second_offset) + op.source_size <=
           int{max_vector_size};
  return std::max({op.size, op.source_size, op.read.size, op.write.size}) <= 8 &&
         std::max({op.destination_offset, op.first_offset, op.second_offset}) <= 1 &&
         op.wide_registers == 0;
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
  operation.register_count = operation.word_count + std::popcount(operation.wide_registers);
  return operation;
}

}  // namespace ripwalk::trace
