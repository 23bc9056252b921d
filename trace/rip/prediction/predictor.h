// The interpreter that the writer and the reader of a chunk both run. It guesses each value of a
// step and passes the guess to its Side, which knows the truth: the encoder from the step, noting
// where the guess was wrong, and the decoder from those notes. A Side has:
//
//   Step* open(const Node&)                       the step, or null if it hasn't the node's shape
//   uint64_t pass(uint64_t& field, uint64_t guess)                gives the truth
//   void pass(std::span<uint8_t> field, uint8_t* guess)           makes the guess true
//   void pass_unknown(std::span<uint8_t> field, uint8_t* shadow)  where there is no guess
//   Label pass(Access&, Label guess)
//   set_taken(Step&, bool) and clear(uint64_t& field)             only the decoder acts on these
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "model/event.h"
#include "model/step.h"
#include "trace/rip/prediction/integer.h"
#include "trace/rip/prediction/live_nodes.h"
#include "trace/rip/prediction/shadow_memory.h"
#include "trace/rip/prediction/vector.h"

namespace ripwalk::trace {

template <typename Side>
class Predictor {
 public:
  // A site, ready to run.
  struct Node {
    // False if the step is irregular, and then nothing has changed.
    bool (*run)(Side&, Node&) = nullptr;
    const Site* site = nullptr;
    std::array<Node*, 2> next{};  // what came after it last, if it wasn't taken and if it was
    uint64_t rip = 0;
    uint32_t chunk = 0;  // the one that it is live in, counted from 1
    uint32_t number = 0;
    std::array<Label, 2> locals{};  // what its read and its write last named on the stack
    uint8_t length = 0;
    Operation op;
  };

  const ShadowMemory& memory() const { return memory_; }

 protected:
  Node make_node(const Site& site, uint32_t number, const Operation& op) {
    const size_t verb = std::min(static_cast<size_t>(op.verb), verb_count - 1);
    const size_t form = (op.read.size != 0) + 2 * (op.write.size != 0);
    return {.run = (is_plain(op, 8)   ? handlers<8>()
                    : is_plain(op, 4) ? handlers<4>()
                                      : handlers<0>())[verb * 4 + form],
            .site = &site,
            .next = {&nobody_, &nobody_},
            .rip = site.rip.value,
            .number = number,
            .length = site.bytes.size,
            .op = op};
  }

  // Nothing that earlier chunks have taught may affect a guess.
  void start_chunk(uint32_t vector_size) {
    ++chunk_;
    vector_size_ = vector_size;
    habits_ = {};
    memory_.clear();
    live_.clear();
    forget_link();
  }
  void forget_link() {
    link_ = &nobody_.next[0];
    *link_ = &nobody_;
  }

  // The node that ran at cpu_.rip earlier in this chunk, or null.
  [[gnu::always_inline]] Node* expected_node() {
    Node* node = *link_;
    if (node->rip == cpu_.rip && node->chunk == chunk_) [[likely]]
      return node;
    node = live_.find(image_, cpu_.rip);
    if (node) *link_ = node;
    return node;
  }
  void make_live(Node& node) {
    if (Node* const replaced = live_.put(image_, node)) replaced->chunk = 0;
    node.chunk = chunk_;
    node.locals = {1, 1};
    *link_ = &node;
  }

  // For a step whose shape both sides know by now.
  void pass_irregular(Node& node, Step& step);
  // For an event of the running thread, or of none.
  void follow(const Event& event) {
    if (const auto* folded = std::get_if<Folded>(&event)) {
      take(folded->registers);
      cpu_.depth = folded->depth + (folded->ending == Folded::Ending::callback ? 1 : -1);
    } else if (const auto* state = std::get_if<State>(&event)) {
      take(state->registers);
      cpu_.rip = state->registers.values.rip.value;
      cpu_.depth = state->depth;
    }
  }

  Cpu cpu_;
  ShadowMemory memory_;
  uint32_t image_ = 0;  // of the running thread's process; each exec makes a new one
  uint32_t vector_size_ = 16;

 private:
  friend Side;
  Predictor() = default;

  // All wide verbs share the last handlers.
  static constexpr size_t verb_count = static_cast<size_t>(Verb::none_wide) + 1;

  // Only these are worth handlers for each plain size.
  static constexpr bool is_common(Verb verb) {
    using enum Verb;
    return verb == move || verb == address || verb == add || verb == subtract || verb == move_if ||
           (verb >= bit_and && verb <= shift_right_signed) || (verb >= push && verb <= jump);
  }
  using Handler = bool (*)(Side&, Node&);
  template <size_t index, uint32_t size>
  static constexpr Handler handler() {
    constexpr auto verb = static_cast<Verb>(index / 4);
    constexpr uint32_t plain_size = is_common(verb) ? size : 0;
    return run < verb, index % 2 == 1, index / 2 % 2 == 1, plain_size > ;
  }
  // Each verb has four: without an access, with a read, with a write, and with both.
  template <uint32_t size>
  static const std::array<Handler, verb_count * 4>& handlers() {
    static constexpr auto table = []<size_t... index>(std::index_sequence<index...>) {
      return std::array{handler<index, size>()...};
    }(std::make_index_sequence<verb_count * 4>());
    return table;
  }
  template <Verb verb, bool reads, bool writes, uint32_t plain_size>
  static bool run(Side& side, Node& node) {
    Step* const step = side.template open<reads, writes, is_wide(verb)>(node);
    if (step)
      static_cast<Predictor&>(side).pass_regular<verb, reads, writes, plain_size>(node, *step);
    return step != nullptr;
  }

  Side& side() { return static_cast<Side&>(*this); }
  void take(const RegisterSubset& registers) {
    for (Register reg = Register::rax; reg != Register::end; reg = reg + 1)
      if (registers.present[index_of(reg)])
        std::ranges::copy(registers.values.bytes(reg), bytes_of(slot_of(reg)));
  }
  uint8_t* bytes_of(Slot place) {
    return place < slot::first_wide ? reinterpret_cast<uint8_t*>(&cpu_.words[place])
                                    : cpu_.vector(place).data();
  }
  static std::span<uint8_t> bytes_of(Datum& datum, size_t size) {
    return {const_cast<uint8_t*>(datum.bytes(size).data()), size};
  }

  template <Verb verb, bool reads, bool writes, uint32_t plain_size>
  [[gnu::always_inline]] void pass_regular(Node& node, Step& step) {
    const Operation& op = node.op;
    const uint32_t read_size = plain_size ? plain_size : op.read.size;
    const uint32_t write_size = plain_size ? plain_size : op.write.size;
    Access* const read = step.first_access;
    Access* const write = read + reads;
    ShadowPage* written_page = nullptr;
    if constexpr (reads) {
      ShadowPage& page = pass_place(*read, cpu_.address_of(op.read), node.locals[0]);
      if constexpr (is_wide(verb)) {
        pass_known(read->address.value, bytes_of(read->value, read_size));
        Vector& loaded = cpu_.vector(slot::memory) = {};
        std::ranges::copy(read->bytes(), loaded.begin());
      } else {
        cpu_.words[slot::memory] = pass_word(page, read->address.value, read_size, read->value);
      }
    }
    if constexpr (writes) {
      written_page = &pass_place(*write, cpu_.address_of(op.write), node.locals[1]);
      if constexpr (is_wide(verb))
        pass_known(write->address.value, bytes_of(write->old, write_size));
      else
        pass_word(*written_page, write->address.value, write_size, write->old);
    }

    cpu_.rip = node.rip + node.length;
    cpu_.words[slot::immediate] = op.immediate;
    link_ = &node.next[0];
    IntegerUnit<plain_size> unit(cpu_, op, habits_[static_cast<size_t>(verb)]);
    if constexpr (is_wide(verb)) {
      run_vector_verb(cpu_, op);
    } else if constexpr (verb == Verb::jump_if) {
      uint64_t taken = step.taken;
      side().pass(taken, unit.condition_holds());
      side().set_taken(step, taken &= 1);
      cpu_.rip = taken ? op.immediate : cpu_.rip;
      link_ = &node.next[taken];
    } else {
      unit.template run<verb>();
    }

    const uint64_t guessed_flags = cpu_[Register::rflags];
    for (size_t i = 0; i < op.word_count; ++i) {
      uint64_t& word = cpu_[op.words[i]];
      word = side().pass(step.first_register[i].value.word, word);
    }
    if constexpr (leaves_flags_undefined(verb))
      if (const uint64_t wrong = guessed_flags ^ cpu_[Register::rflags]) [[unlikely]]
        habits_[static_cast<size_t>(verb)].correct(wrong & op.undefined_flags);
    if constexpr (is_wide(verb)) {
      for (size_t i = op.word_count; i < op.register_count; ++i)
        pass_register(step.first_register[i]);
      if constexpr (writes) pass_written(*write, cpu_.vector(slot::memory).data());
    } else if constexpr (writes) {
      const uint64_t guess = x86::truncate(cpu_.words[slot::memory], write_size);
      put_word(*written_page, write->address.value, write_size,
               side().pass(write->value.word, guess));
    }
  }

  // Its address and its label.
  [[gnu::always_inline]] ShadowPage& pass_place(Access& access, uint64_t guess, Label& local) {
    const uint64_t address = side().pass(access.address.value, guess);
    ShadowPage& page = memory_.page_at(address, cpu_[Register::rsp]);
    const Label by_address = page.label_at(address % page_size);
    const Label guessed = by_address & 1 ? local : by_address;
    const Label label = side().pass(access, guessed);
    if (label == guessed) [[likely]]
      return page;
    if (label & 1) local = label;
    if (!(label & by_address & 1))
      memory_.correct_label(page, address % page_size, label & 1 ? 1 : label);
    return page;
  }

  // Nearly all accesses lie within one aligned word.
  [[gnu::always_inline]] uint64_t pass_word(ShadowPage& page, uint64_t address, uint32_t size,
                                            Datum& datum) {
    const size_t index = address % page_size / 8;
    const uint32_t bits = ((1U << size) - 1) << address % 8;
    if ((page.known[index] & bits) != bits) [[unlikely]] {
      side().clear(datum.word);
      pass_known(address, bytes_of(datum, size));
      return datum.word;
    }
    const uint32_t unused = 64 - 8 * size;
    const uint64_t guess = page.words[index] >> address % 8 * 8 << unused >> unused;
    const uint64_t value = side().pass(datum.word, guess);
    if (value != guess) [[unlikely]]
      std::memcpy(page.bytes() + address % page_size, &datum.word, size);
    return value;
  }
  [[gnu::always_inline]] void put_word(ShadowPage& page, uint64_t address, uint32_t size,
                                       uint64_t value) {
    const size_t index = address % page_size / 8;
    const uint32_t bits = ((1U << size) - 1) << address % 8;
    if (bits > 0xff) [[unlikely]]
      return put(address, {reinterpret_cast<uint8_t*>(&value), size});
    const uint64_t mask = ~uint64_t{0} >> (64 - 8 * size) << address % 8 * 8;
    page.words[index] ^= (page.words[index] ^ value << address % 8 * 8) & mask;
    page.written[index] |= bits;
  }

  // Calls visit(page, offset, part) for each part of the bytes that lies in one page.
  void for_each_part(uint64_t address, std::span<uint8_t> bytes, const auto& visit) {
    for (size_t size = 0; !bytes.empty(); address += size, bytes = bytes.subspan(size)) {
      size = std::min(bytes.size(), page_size - address % page_size);
      visit(memory_.page_at(address, cpu_[Register::rsp]), address % page_size, bytes.first(size));
    }
  }
  // For bytes that were in memory before the step.
  [[gnu::noinline]] void pass_known(uint64_t address, std::span<uint8_t> bytes) {
    for_each_part(address, bytes, [&](ShadowPage& page, size_t offset, std::span<uint8_t> part) {
      page.known.set(offset, part.size(), [&](size_t first, size_t count) {
        side().pass_unknown(part.subspan(first - offset, count), page.bytes() + first);
      });
      side().pass(part, page.bytes() + offset);
    });
  }
  [[gnu::noinline]] void put(uint64_t address, std::span<uint8_t> bytes) {
    for_each_part(address, bytes, [&](ShadowPage& page, size_t offset, std::span<uint8_t> part) {
      std::ranges::copy(part, page.bytes() + offset);
      page.known.set(offset, part.size());
      page.written.set(offset, part.size());
    });
  }
  void pass_written(Access& write, uint8_t* guess) {
    side().pass(bytes_of(write.value, write.size), guess);
    put(write.address.value, bytes_of(write.value, write.size));
  }
  void pass_register(RegisterValue& value) {
    uint64_t& word = cpu_.words[slot_of(value.reg)];
    if (is_word(value.reg))
      word = side().pass(value.value.word, word);
    else
      side().pass(bytes_of(value.value, value.size), bytes_of(slot_of(value.reg)));
  }

  uint32_t chunk_ = 0;
  Node nobody_;
  Node** link_ = &nobody_.next[0];
  std::array<FlagHabits, verb_count> habits_;
  LiveNodes<Node> live_;
};

// Most of these are `rep` instructions, so a write is guessed to copy a read or to repeat rax.
template <typename Side>
void Predictor<Side>::pass_irregular(Node& node, Step& step) {
  uint64_t next = 0;
  for (uint32_t i = 0; i < step.read_count + step.write_count; ++i) {
    Access& access = step.first_access[i];
    const bool is_write = i >= step.read_count;
    if (i == 0 || i == step.read_count)
      next = cpu_.address_of(is_write ? node.op.write : node.op.read);
    pass_place(access, next, node.locals[is_write]);
    next = access.range().end.value;
    if (!access.has_value) memory_.add_unvalued(access.range(), is_write);
    if (is_write ? access.has_old : access.has_value)
      pass_known(access.address.value, bytes_of(is_write ? access.old : access.value, access.size));
    if (!is_write || !access.has_value) continue;
    std::array<uint64_t, max_access_size / 8> guess;
    const Access& source = step.first_access[i - step.read_count];
    const uint32_t width = std::clamp<uint32_t>(node.op.write.size, 1, 8);
    if (i < 2 * step.read_count && source.has_value && source.size == access.size)
      std::memcpy(guess.data(), source.bytes().data(), access.size);
    else
      std::fill_n(
          guess.begin(), (access.size + 7) / 8,
          x86::truncate(cpu_[Register::rax], width) * (~uint64_t{0} / x86::low_bits(8 * width)));
    pass_written(access, reinterpret_cast<uint8_t*>(guess.data()));
  }
  for (size_t i = 0; i < step.register_count; ++i) pass_register(step.first_register[i]);
  cpu_.rip = node.rip + node.length;
  link_ = &node.next[0];
}

}  // namespace ripwalk::trace
