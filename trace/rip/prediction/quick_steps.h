// The predictor's way through a step in which every guess is right and every byte is known. There
// is a handler for each common kind of step, and each jumps to that of the next. At the first doubt
// a handler leaves its step to the Predictor, so none of this is part of the format. A Side has:
//
//   bool settle(T& field, T guess)   the encoder compares, and the decoder sets the field
#pragma once

#include <unordered_map>

#include "trace/rip/prediction/predictor.h"

namespace ripwalk::trace {

template <typename Side>
class QuickSteps {
  using Base = Predictor<Side>;
  using Node = Base::Node;
  using Handler = Base::Handler;

 public:
  static Handler handler_for(const Operation& op) {
    static const Table table = all_handlers();
    const StepShape& shape = op.shape;
    const uint32_t access_size = std::max(shape.read_size, shape.write_size);
    if (shape.access_count() == 2 && shape.read_size != shape.write_size) return Base::run_in_full;
    if (!is_simple(op.read) || !is_simple(op.write)) return Base::run_in_full;
    const Form form =
        shape.is_update ? update : Form((shape.read_size != 0) + 2 * (shape.write_size != 0));
    if (is_wide(op.verb)) return wide_handler_for(shape, form, access_size);
    for (const Kind kind :
         {Kind{op.verb, form, is_plain(op) ? op.size : 0U, access_size, shape.word_count},
          Kind{op.verb, form, 0, access_size, any_count}})
      if (const auto found = table.find(kind.key()); found != table.end()) return found->second;
    return Base::run_in_full;
  }

 private:
  enum Form : uint8_t { no_access, read, write, read_and_write, update };
  static constexpr uint32_t any_count = 255;

  struct Kind {
    Verb verb;
    Form form;
    uint32_t plain_size;
    uint32_t access_size;
    uint32_t registers;

    constexpr uint64_t key() const {
      return uint64_t{static_cast<uint8_t>(verb)} << 32 | form << 24 | plain_size << 16 |
             access_size << 8 | registers;
    }
  };
  using Table = std::unordered_map<uint64_t, Handler>;

  static bool is_simple(const AddressForm& form) {
    return form.segment == slot::zero && form.unused_bits == 0;
  }

  // For the steps that make at most one vector register, or else only write memory.
  static Handler wide_handler_for(const StepShape& shape, Form form, uint32_t access_size) {
    constexpr uint64_t first_vector = uint64_t{1}
                                      << (slot_of(Register::vector0) - slot::first_wide);
    const bool makes_vector =
        std::has_single_bit(shape.wide_registers) && shape.wide_registers >= first_vector;
    if (form == write ? shape.register_total > 0 : shape.wide_registers && !makes_vector)
      return Base::run_in_full;
    if (form == no_access) return run_wide<no_access, 0>;
    Handler found = Base::run_in_full;
    [&]<uint32_t... sizes>(std::integer_sequence<uint32_t, sizes...>) {
      ((found = access_size != sizes ? found
                : form == read       ? run_wide<read, sizes>
                : form == write      ? run_wide<write, sizes>
                                     : found),
       ...);
    }(std::integer_sequence<uint32_t, 4, 8, 16, 32, 64>());
    return found;
  }

  template <Kind kind>
  static void add(Table& table) {
    table[kind.key()] = run<kind>;
  }

  template <Verb verb, Form form, uint32_t registers, uint32_t... sizes>
  static void add_sizes(Table& table) {
    (add<Kind{verb, form, sizes, form == no_access ? 0 : sizes, registers}>(table), ...);
  }

  template <Verb... verbs>
  static void add_arithmetic(Table& table) {
    (add_sizes<verbs, no_access, 2, 1, 2, 4, 8>(table), ...);
    (add_sizes<verbs, read, 2, 1, 4, 8>(table), ...);
    (add_sizes<verbs, update, 1, 1, 2, 4, 8>(table), ...);
  }

  template <Verb... verbs>
  static void add_comparisons(Table& table) {
    (add_sizes<verbs, no_access, 1, 1, 2, 4, 8>(table), ...);
    (add_sizes<verbs, read, 1, 1, 2, 4, 8>(table), ...);
  }

  template <Verb verb, uint32_t... access_sizes>
  static void add_widening(Table& table) {
    (add<Kind{verb, read, 4, access_sizes, 1}>(table), ...);
    (add<Kind{verb, read, 8, access_sizes, 1}>(table), ...);
  }

  static Table all_handlers() {
    using enum Verb;
    Table table;
    add_arithmetic<Verb::add, subtract, bit_and, bit_or, bit_xor>(table);
    add_comparisons<subtract, bit_and, move>(table);
    add_sizes<move, write, 0, 1, 2, 4, 8>(table);
    add_widening<move, 1, 2>(table);
    add_widening<move_signed, 1, 2, 4>(table);
    add_sizes<move_signed, no_access, 1, 4, 8>(table);
    add_sizes<address, no_access, 1, 4, 8>(table);
    add_sizes<move_if, no_access, 1, 4, 8>(table);
    add_sizes<move_if, read, 1, 4, 8>(table);
    add_sizes<set_if, no_access, 1, 1>(table);
    add_sizes<set_if, write, 0, 1>(table);
    add_sizes<shift_left, no_access, 2, 4, 8>(table);
    add_sizes<shift_right, no_access, 2, 4, 8>(table);
    add_sizes<shift_right_signed, no_access, 2, 4, 8>(table);
    add_sizes<rotate_left, no_access, 2, 4, 8>(table);
    add_sizes<rotate_right, no_access, 2, 4, 8>(table);
    add_sizes<multiply, no_access, 2, 4, 8>(table);
    add_sizes<multiply, read, 2, 4, 8>(table);
    add_sizes<push, write, 1, 8>(table);
    add_sizes<push, read_and_write, 1, 8>(table);
    add_sizes<pop, read, 2, 8>(table);
    add_sizes<leave, read, 2, 8>(table);
    add_sizes<call, write, 1, 8>(table);
    add_sizes<call, read_and_write, 1, 8>(table);
    add_sizes<ret, read, 1, 8>(table);
    add_sizes<jump, no_access, 0, 8>(table);
    add_sizes<jump, read, 0, 8>(table);
    add_sizes<jump_if, no_access, 0, 8>(table);
    add_sizes<none, no_access, 0, 8>(table);
    [&]<size_t... verbs>(std::index_sequence<verbs...>) {
      (QuickSteps::add<Kind{Verb(verbs), no_access, 0, 0, any_count}>(table), ...);
    }(std::make_index_sequence<static_cast<size_t>(push)>());
    return table;
  }

  // Settles an access and the value that it finds. Gives the byte's page, or null.
  template <uint32_t size>
  [[gnu::always_inline]] static ShadowPage* recall(Base& self, const AddressForm& form,
                                                   AccessLabel local, PackedAccess& access,
                                                   uint64_t& value) {
    const uint64_t address = self.cpu_.sum_of(form);
    if (!Side::settle(access.address.value, address)) [[unlikely]]
      return nullptr;
    const uint64_t offset = address % page_size;
    ShadowPage* const page = self.memory_.recent_page_at(address);
    if (!page || !page->knows<size>(offset)) [[unlikely]]
      return nullptr;
    const AccessLabel by_address = page->label_at(offset);
    const bool is_right = Side::settle(access.label, by_address.on_stack() ? local : by_address) &&
                          Side::settle(value, page->load<size>(offset));
    return is_right ? page : nullptr;
  }

  // Settles whole words with the bytes that they are guessed to hold.
  [[gnu::always_inline]] static bool settle_all(uint64_t* words, const uint8_t* guess,
                                                size_t count) {
    bool is_right = true;
    for (size_t i = 0; i < count; ++i) {
      uint64_t word = 0;
      std::memcpy(&word, guess + i * sizeof word, sizeof word);
      is_right &= Side::settle(words[i], word);
    }
    return is_right;
  }

  template <Form form, uint32_t size>
  static void run_wide(Base& self, Node* node, uint64_t* words, PackedAccess* accesses,
                       size_t count) {
    constexpr uint32_t piece = std::min<uint32_t>(size, sizeof *words);
    constexpr size_t operand_words = words_for(size);
    const Operation& op = node->op;
    Cpu& cpu = self.cpu_;
    Vector& operand = cpu.vector(slot::memory);
    uint64_t* const found = words + (form == read ? op.shape.read_at : 0);
    ShadowPage* page = nullptr;
    size_t offset = 0;
    if constexpr (form != no_access) {
      page = recall<piece>(self, form == read ? op.read : op.write,
                           node->locals[1 - (form == read)], accesses[0], found[0]);
      offset = accesses[0].address.value % page_size;
      for (size_t i = 1; i < operand_words && page; ++i)
        if (!page->knows<piece>(offset + i * piece) ||
            !Side::settle(found[i], page->load<piece>(offset + i * piece)))
          page = nullptr;
      if (!page) [[unlikely]]
        return Base::run_in_full(self, node, words, accesses, count);
    }
    if constexpr (form == read) std::memcpy((operand = {}).data(), found, size);
    cpu.words[slot::immediate] = op.immediate;
    run_vector_verb(cpu, op);

    bool is_right = true;
    if constexpr (form == write) {
      std::array<uint64_t, operand_words> value{};
      std::memcpy(value.data(), operand.data(), size);
      is_right = settle_all(found + operand_words, reinterpret_cast<const uint8_t*>(value.data()),
                            operand_words);
      for (size_t i = 0; i < operand_words && is_right; ++i)
        page->store<piece>(offset + i * piece, value[i]);
    } else {
      const StepShape& shape = op.shape;
      for (size_t i = 0; i < shape.word_count; ++i)
        is_right &= Side::settle(words[i], cpu[shape.words[i]]);
      if (shape.wide_registers) {
        const Slot made = slot::first_wide + std::countr_zero(shape.wide_registers);
        is_right &= settle_all(words + shape.word_count, cpu.vector(made).data(),
                               words_for(shape.vector_size));
      }
    }
    if (!is_right) [[unlikely]]
      return Base::finish_in_full(self, node, words, accesses, count);
    if (--count > 0)
      node->next->run(self, node->next, words + op.shape.size, accesses + (form != no_access),
                      count);
  }

  template <Kind kind>
  static void run(Base& self, Node* node, uint64_t* words, PackedAccess* accesses, size_t count) {
    constexpr uint32_t size = kind.access_size;
    constexpr bool reads = kind.form != no_access && kind.form != write;
    constexpr bool writes = kind.form >= write;
    constexpr size_t operand_words = reads + writes + (writes && kind.form != update);
    const Operation& op = node->op;
    Cpu& cpu = self.cpu_;
    const size_t registers = kind.registers == any_count ? op.shape.word_count : kind.registers;

    ShadowPage* page = nullptr;
    if constexpr (reads) {
      page = recall<size>(self, op.read, node->locals[0], accesses[0], words[registers]);
      if (!page) [[unlikely]]
        return Base::run_in_full(self, node, words, accesses, count);
    }
    if constexpr (kind.form == update) {
      if (!Side::settle(accesses[1].address, accesses[0].address) ||
          !Side::settle(accesses[1].label, accesses[0].label)) [[unlikely]]
        return Base::run_in_full(self, node, words, accesses, count);
    } else if constexpr (writes) {
      page =
          recall<size>(self, op.write, node->locals[1], accesses[reads], words[registers + reads]);
      if (!page) [[unlikely]]
        return Base::run_in_full(self, node, words, accesses, count);
    }
    if constexpr (reads) cpu.words[slot::memory] = words[registers];

    cpu.words[slot::immediate] = op.immediate;
    IntegerUnit<kind.plain_size>(cpu, op, self.habits_of(kind.verb)).template run<kind.verb>();

    bool is_right = true;
    if constexpr (kind.verb == Verb::jump_if) {
      const uint64_t taken = condition_holds(cpu, op);
      if (!Side::settle(self.taken_, taken)) [[unlikely]]
        return Base::finish_in_full(self, node, words, accesses, count);
      cpu.rip = taken ? op.immediate : cpu.rip;
    }
    for (size_t i = 0; i < registers; ++i)
      is_right = is_right && Side::settle(words[i], cpu[op.shape.words[i]]);
    if constexpr (writes) {
      const uint64_t value = x86::truncate(cpu.words[slot::memory], size);
      is_right = is_right && Side::settle(words[registers + operand_words - 1], value);
      if (is_right) page->store<size>(accesses[reads].address.value % page_size, value);
    }
    if (!is_right) [[unlikely]]
      return Base::finish_in_full(self, node, words, accesses, count);
    if (is_branch(kind.verb) || --count == 0) return;
    node->next->run(self, node->next, words + registers + operand_words, accesses + reads + writes,
                    count);
  }
};

}  // namespace ripwalk::trace
