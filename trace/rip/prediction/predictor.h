// The interpreter that the writer and the reader of a chunk both run. It guesses each value of a
// step and passes the guess to its Side, which knows the truth: the encoder from the step, noting
// where the guess was wrong, and the decoder from those notes. A Side has:
//
//   uint64_t pass(uint64_t& field, uint64_t guess)                gives the truth
//   AccessLabel pass(AccessLabel& field, AccessLabel guess)       likewise
//   void pass(std::span<uint8_t> field, uint8_t* guess)           makes the guess true
//   void pass_unknown(std::span<uint8_t> field, uint8_t* shadow)  where there is no guess
//   clear(uint64_t& field), place(Access&, PackedAccess)          only the decoder acts on these
//
// This file defines the guesses and their order. quick_steps.h has a shorter way to the same end
// for the steps in which all guesses are right.
#pragma once

#include <algorithm>
#include <utility>

#include "model/event.h"
#include "model/step.h"
#include "trace/rip/prediction/integer.h"
#include "trace/rip/prediction/live_nodes.h"
#include "trace/rip/prediction/shadow_memory.h"
#include "trace/rip/prediction/vector.h"

namespace ripwalk::trace {

template <typename Side>
class QuickSteps;

template <typename Side>
class Predictor {
 public:
  struct Node;
  // Runs `count` packed steps that lie side by side. The last is the one before `end_step_`.
  using Handler = void (*)(Predictor&, Node*, uint64_t* words, PackedAccess*, size_t count);

  // A site, ready to run.
  struct alignas(64) Node {
    // Whether a regular step of it can go that way.
    bool can_be(bool taken) const { return !taken || op.verb == Verb::jump_if; }
    // Whether the step after it can belong to the same block.
    bool falls_through() const {
      return site->flow == Flow::next && !site->loads_rsp && !is_branch(op.verb) && next_rip > rip;
    }

    Handler run = nullptr;
    Node* next = nullptr;                 // in its block
    std::array<AccessLabel, 2> locals{};  // what its read and its write last named on the stack
    Operation op;
    const Site* site = nullptr;
    uint64_t rip = 0;
    uint64_t next_rip = 0;
    uint32_t number = 0;
  };

  const ShadowMemory& memory() const { return memory_; }

 protected:
  // A guess's step in the chunk, and in the low half its place among the guesses of that step.
  using Position = uint64_t;
  static constexpr Position position_of(uint64_t step) { return step << 32; }

  static Node make_node(const Site& site, uint32_t number, const Operation& op) {
    return {.run = QuickSteps<Side>::handler_for(op),
            .op = op,
            .site = &site,
            .rip = site.rip.value,
            .next_rip = site.next_rip().value,
            .number = number};
  }

  // Nothing that earlier chunks have taught may affect a guess.
  void start_chunk() {
    ++epoch_;
    end_step_ = 0;
    habits_ = {};
    memory_.clear();
    live_.clear();
  }

  void enter(ProcessNumber process, uint32_t image) {
    epoch_ += std::exchange(image_, image) != image;
    memory_.switch_to(process);
  }

  // The node that ran at the address earlier in this chunk, or null.
  Node* live_at(uint64_t rip) { return live_.find(image_, rip); }
  void make_live(Node& node) {
    if (live_at(node.rip) != &node) epoch_ += live_.put(image_, node) != nullptr;
    node.locals.fill({nullptr, true});
  }

  // The nodes of a block are linked, and `taken_` is set.
  [[gnu::always_inline]] void run_block(Node& first, size_t count, uint64_t next_rip,
                                        uint64_t* words, PackedAccess* accesses) {
    cpu_.rip = next_rip;
    end_step_ += count;
    first.run(*this, &first, words, accesses, count);
  }

  // The Handler for any step of the usual shape.
  [[gnu::noinline]] static void run_in_full(Predictor& self, Node* node, uint64_t* words,
                                            PackedAccess* accesses, size_t count) {
    self.position_ = position_of(self.end_step_ - count);
    self.pass_inputs(*node, words, accesses);
    self.cpu_.words[slot::immediate] = node->op.immediate;
    if (is_wide(node->op.verb))
      run_vector_verb(self.cpu_, node->op);
    else
      run_integer_verb(self.cpu_, node->op, self.habits_of(node->op.verb));
    finish_in_full(self, node, words, accesses, count);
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
  uint64_t taken_ = 0;     // by the last step of the block at hand
  uint64_t end_step_ = 0;  // in the chunk, after that block
  Position position_ = 0;  // of the next guess
  // The links between nodes hold until this changes.
  uint64_t epoch_ = 0;
  ShadowMemory memory_;
  uint32_t image_ = 0;  // of the running thread's process; each exec makes a new one

 private:
  friend Side;
  friend QuickSteps<Side>;
  Predictor() = default;

  // The inputs of a step take fewer guesses than this.
  static constexpr Position first_output = 16;

  Side& side() { return static_cast<Side&>(*this); }
  FlagHabits& habits_of(Verb verb) { return habits_[static_cast<size_t>(verb)]; }

  void take(const RegisterSubset& registers) {
    for (Register reg = Register::rax; reg != Register::end; reg = reg + 1)
      if (registers.present[index_of(reg)])
        std::ranges::copy(registers.values.bytes(reg), bytes_of(reg));
  }

  uint8_t* bytes_of(Register reg) {
    return is_word(reg) ? reinterpret_cast<uint8_t*>(&cpu_[reg]) : cpu_.vector(slot_of(reg)).data();
  }
  static std::span<uint8_t> bytes_of(Datum& datum, size_t size) {
    return {const_cast<uint8_t*>(datum.bytes(size).data()), size};
  }
  // The rest of the last word is zero.
  std::span<uint8_t> bytes_at(uint64_t* words, size_t size) {
    side().clear(words[words_for(size) - 1]);
    return {reinterpret_cast<uint8_t*>(words), size};
  }

  void pass_inputs(Node& node, uint64_t* words, PackedAccess* access) {
    const Operation& op = node.op;
    const StepShape& shape = op.shape;
    if (shape.read_size) {
      pass_place(*access, cpu_.address_of(op.read), node.locals[0]);
      const std::span<uint8_t> value = bytes_at(words + shape.read_at, shape.read_size);
      pass_known(access++->address.value, value);
      if (is_wide(op.verb))
        std::ranges::copy(value, (cpu_.vector(slot::memory) = {}).begin());
      else
        cpu_.words[slot::memory] = x86::truncate(words[shape.read_at], shape.read_size);
    }
    if (shape.write_size) {
      pass_place(*access, cpu_.address_of(op.write), node.locals[!shape.is_update]);
      if (!shape.is_update)
        pass_known(access->address.value, bytes_at(words + shape.old_at, shape.write_size));
    }
  }

  // The rest of run_in_full(), once the verb has run.
  [[gnu::noinline]] static void finish_in_full(Predictor& self, Node* node, uint64_t* words,
                                               PackedAccess* accesses, size_t count) {
    self.position_ = position_of(self.end_step_ - count) + first_output;
    const StepShape& shape = node->op.shape;
    self.pass_registers(node->op, words);
    accesses += shape.access_count();
    if (shape.write_size)
      self.pass_written(node->op, accesses[-1].address, words + shape.written_at);
    if (--count > 0) node->next->run(self, node->next, words + shape.size, accesses, count);
  }

  void pass_registers(const Operation& op, uint64_t* words) {
    if (op.verb == Verb::jump_if && (side().pass(taken_, condition_holds(cpu_, op)) & 1))
      cpu_.rip = op.immediate;
    const uint64_t guessed_flags = cpu_[Register::rflags];
    op.shape.for_each_register([&](Register reg, size_t size, size_t at) {
      if (is_word(reg))
        cpu_[reg] = side().pass(words[at], cpu_[reg]);
      else
        side().pass(bytes_at(words + at, size), bytes_of(reg));
    });
    if (leaves_flags_undefined(op.verb))
      habits_of(op.verb).correct((guessed_flags ^ cpu_[Register::rflags]) & op.undefined_flags);
  }

  void pass_written(const Operation& op, Address address, uint64_t* words) {
    const size_t size = op.shape.write_size;
    if (is_wide(op.verb))
      side().pass(bytes_at(words, size), cpu_.vector(slot::memory).data());
    else
      side().pass(*words, x86::truncate(cpu_.words[slot::memory], size));
    put(address.value, {reinterpret_cast<uint8_t*>(words), size});
  }

  // Its address and its label.
  void pass_place(PackedAccess& access, uint64_t guess, AccessLabel& local) {
    const uint64_t address = side().pass(access.address.value, guess);
    ShadowPage& page = memory_.page_at(address, cpu_[Register::rsp]);
    const AccessLabel by_address = page.label_at(address % page_size);
    const AccessLabel guessed = by_address.on_stack() ? local : by_address;
    const AccessLabel label = side().pass(access.label, guessed);
    if (label == guessed) return;
    if (label.on_stack()) local = label;
    if (!label.on_stack() || !by_address.on_stack())
      memory_.correct_label(page, address % page_size, label);
  }

  // Calls visit(page, offset, part) for each part of the bytes that lies in one page.
  void for_each_part(uint64_t address, std::span<uint8_t> bytes, const auto& visit) {
    for (size_t size = 0; !bytes.empty(); address += size, bytes = bytes.subspan(size)) {
      size = std::min(bytes.size(), page_size - address % page_size);
      visit(memory_.page_at(address, cpu_[Register::rsp]), address % page_size, bytes.first(size));
    }
  }

  // For bytes that were in memory before the step.
  void pass_known(uint64_t address, std::span<uint8_t> bytes) {
    for_each_part(address, bytes, [&](ShadowPage& page, size_t offset, std::span<uint8_t> part) {
      page.learn(offset, part.size(), [&](size_t first, size_t count) {
        side().pass_unknown(part.subspan(first - offset, count), &page.bytes[first]);
      });
      side().pass(part, &page.bytes[offset]);
    });
  }

  void put(uint64_t address, std::span<uint8_t> bytes) {
    for_each_part(address, bytes, [](ShadowPage& page, size_t offset, std::span<uint8_t> part) {
      page.write(offset, part);
    });
  }

  std::array<FlagHabits, static_cast<size_t>(Verb::none_wide)> habits_;
  LiveNodes<Node> live_;
};

// Most of these are `rep` instructions, so a write is guessed to copy a read or to repeat rax.
template <typename Side>
void Predictor<Side>::pass_irregular(Node& node, Step& step) {
  position_ = position_of(end_step_++);
  uint64_t next = 0;
  for (uint32_t i = 0; i < step.read_count + step.write_count; ++i) {
    Access& access = step.first_access[i];
    const bool is_write = i >= step.read_count;
    if (i == 0 || i == step.read_count)
      next = cpu_.address_of(is_write ? node.op.write : node.op.read);
    PackedAccess place{access.address, {access.var, access.on_stack}};
    pass_place(place, next, node.locals[is_write]);
    side().place(access, place);
    next = access.range().end.value;
    if (!access.has_value) memory_.add_unvalued(access.range(), is_write);
    if (is_write ? access.has_old : access.has_value)
      pass_known(access.address.value, bytes_of(is_write ? access.old : access.value, access.size));
    if (!is_write || !access.has_value) continue;

    std::array<uint64_t, max_access_size / 8> guess;
    const Access& source = step.first_access[i - step.read_count];
    const uint32_t width = std::clamp<uint32_t>(node.op.shape.write_size, 1, 8);
    if (i < 2 * step.read_count && source.has_value && source.size == access.size)
      std::memcpy(guess.data(), source.bytes().data(), access.size);
    else
      std::fill_n(
          guess.begin(), words_for(access.size),
          x86::truncate(cpu_[Register::rax], width) * (~uint64_t{0} / x86::low_bits(8 * width)));
    side().pass(bytes_of(access.value, access.size), reinterpret_cast<uint8_t*>(guess.data()));
    put(access.address.value, bytes_of(access.value, access.size));
  }
  for (RegisterValue& value : std::span(step.first_register, step.register_count)) {
    if (is_word(value.reg))
      cpu_[value.reg] = side().pass(value.value.word, cpu_[value.reg]);
    else
      side().pass(bytes_of(value.value, value.size), bytes_of(value.reg));
  }
  cpu_.rip = node.next_rip;
}

}  // namespace ripwalk::trace
