#include "trace/rip/step_decoder.h"

#include "model/event_kinds.h"
#include "trace/rip/image_record.h"

namespace ripwalk::trace {

inline void StepDecoder::make_room(Datum& value, size_t size) {
  value.word = 0;
  if (size > sizeof value) value.data = batch_.allocate_bytes(size);
}

template <bool reads, bool writes, bool is_wide>
[[gnu::always_inline]] inline Step* StepDecoder::open(const Node& node) {
  const Operation& op = node.op;
  // Few steps write more registers than there is room for: x87 code, and vzeroupper.
  const bool has_many = is_wide && op.register_count > Operation::max_words;
  Step& step = room_.add(*node.site, has_many ? 0 : op.register_count, reads, writes);
  if (has_many) {
    step.first_register = batch_.reserve(0, op.register_count, 0).registers;
    step.register_count = op.register_count;
  }
  step.depth = static_cast<int32_t>(cpu_.depth);
  RegisterValue* value = step.first_register;
  for (size_t i = 0; i < op.word_count; ++i, ++value) {
    value->reg = op.words[i];
    value->size = sizeof(uint64_t);
  }
  for (uint64_t rest = is_wide ? op.wide_registers : 0; rest; rest &= rest - 1, ++value) {
    value->reg = Register::st0 + std::countr_zero(rest);
    value->size = register_size(value->reg, vector_size_);
    make_room(value->value, value->size);
  }
  const auto shape = [&](Access& access, uint32_t size, bool is_write) {
    access.size = size;
    access.has_value = true;
    access.has_old = is_write;
    if (is_wide) make_room(access.value, size);
    if (is_wide && is_write) make_room(access.old, size);
  };
  if (reads) shape(step.first_access[0], op.read.size, false);
  if (writes) shape(step.first_access[reads], op.write.size, true);
  return &step;
}

[[gnu::always_inline]] inline uint64_t StepDecoder::pass(uint64_t& field, uint64_t guess) {
  if (right_guesses_-- == 0) [[unlikely]]
    guess += from_zigzag(read_fix());
  return field = guess;
}

[[gnu::always_inline]] inline Label StepDecoder::pass(Access& access, Label guess) {
  if (right_guesses_-- == 0) [[unlikely]]
    guess = read_fix();
  access.var = catalog_.name(guess / 2);
  access.on_stack = guess % 2;
  return guess;
}

inline void StepDecoder::pass(std::span<uint8_t> field, uint8_t* guess) {
  if (right_guesses_-- == 0) {
    read_gap();
    in_[Section::byte_fixes].raw({guess, field.size()});
  }
  std::copy_n(guess, field.size(), field.begin());
}

inline void StepDecoder::pass_unknown(std::span<uint8_t> field, uint8_t* shadow) {
  in_[Section::first_values].raw({shadow, field.size()});
}

void StepDecoder::read_gap() {
  right_guesses_ = in_[Section::gaps].empty() ? UINT64_MAX : in_[Section::gaps].number();
}

[[gnu::noinline]] uint64_t StepDecoder::read_fix() {
  read_gap();
  return in_[Section::word_fixes].number();
}

void StepDecoder::start_chunk(size_t chunk) {
  const ChunkHeader& header = file_.chunks()[chunk];
  Predictor::start_chunk(header.vector_size);
  for (auto section = Section::script; section <= Section::image;
       section = Section(static_cast<int>(section) + 1))
    in_[section] = ByteReader(bytes_[section] = file_.section(chunk, section));
  descriptions_ = catalog_.descriptions_in(chunk);
  next_step_ = header.first_step;
  steps_left_ = header.steps;
  regular_steps_ = previous_site_ = 0;
  is_other_site_ = false;
  running_.reset();
  threads_.clear();
  read_gap();
}

[[gnu::noinline]] StepDecoder::Node& StepDecoder::introduce() {
  const uint64_t number = previous_site_ += in_[Section::sites_run].signed_number();
  if (number >= by_number_.size() || !by_number_[number]) {
    const CatalogReader::Entry& entry = catalog_.site(number);
    by_number_.resize(std::max(by_number_.size(), number + 1));
    by_number_[number] = &nodes_.emplace_back(make_node(entry.site, number, entry.operation));
  }
  make_live(*by_number_[number]);
  return *by_number_[number];
}

[[gnu::always_inline]] inline StepDecoder::Node& StepDecoder::next_node() {
  Node* const node = expected_node();
  return node ? *node : introduce();
}

void StepDecoder::count_steps(uint64_t count) {
  if (count > steps_left_ || !running_)
    throw Damage("a chunk has other steps than its header says");
  steps_left_ -= count;
}

void StepDecoder::decode_regular(uint64_t count) {
  room_ = batch_.reserve(count, count * Operation::max_words, 2 * count);
  for (Node* node = std::exchange(is_other_site_, false) ? &introduce() : &next_node();;
       node = &next_node()) {
    node->run(*this, *node);
    if (--count == 0) break;
  }
}

void StepDecoder::decode_irregular(bool taken) {
  count_steps(1);
  Node& node = std::exchange(is_other_site_, false) ? introduce() : next_node();
  ByteReader& in = in_[Section::shapes];
  const size_t registers = in.number_below(register_count + 1);
  const size_t reads = in.count();
  const size_t writes = in.count();
  uint64_t bytes = (reads + writes) * sizeof(Access);
  if (bytes > max_step_bytes) throw Damage("a step is too large");
  Step& step = batch_.add(*node.site, registers, reads, writes);
  step.depth = static_cast<int32_t>(cpu_.depth);
  step.taken = taken;
  for (RegisterValue& value : std::span(step.first_register, registers)) {
    value.reg = static_cast<Register>(in.number_below(register_count));
    value.size = in.number_below(max_vector_size + 1);
    if (value.size != register_size(value.reg, std::bit_floor(std::max<uint32_t>(value.size, 16))))
      throw Damage("a register has an impossible size");
    make_room(value.value, value.size);
  }
  for (size_t i = 0; i < reads + writes; ++i) {
    const uint64_t shape = in.number_below((uint64_t{max_valueless_size} + 1) << 2);
    Access& access = step.first_access[i] = {.size = static_cast<uint32_t>(shape >> 2),
                                             .has_value = (shape & 1) != 0,
                                             .has_old = (shape & 2) != 0 && i >= reads};
    bytes += access.size * (access.has_value + access.has_old);
    if (access.size == 0 || ((shape & 3) && access.size > max_access_size) ||
        bytes > max_step_bytes)
      throw Damage("an access has an impossible size");
    if (access.has_value) make_room(access.value, access.size);
    if (access.has_old) make_room(access.old, access.size);
  }
  const uint64_t detail = in.number_below(3);
  if (detail == 1) batch_.detail_of(step).rep = in.number();
  if (detail == 2) batch_.detail_of(step) = parser_.read_detail(in_[Section::activity].text());
  pass_irregular(node, step);
}

void StepDecoder::switch_to(ThreadNumber number, bool is_new) {
  if (running_) threads_[*running_].cpu = cpu_;
  if (number == ThreadNumber{} || (!is_new && !threads_.contains(number)))
    throw Damage("a thread is missing");
  running_ = number;
  Thread& thread = threads_[number];
  if (is_new) {
    ByteReader& script = in_[Section::script];
    thread.process = static_cast<ProcessNumber>(script.number());
    thread.image = script.number();
    thread.cpu.for_each_part([&](std::span<uint8_t> part) { script.raw(part); });
  }
  cpu_ = thread.cpu;
  image_ = thread.image;
  memory_.switch_to(thread.process);
  forget_link();
}

// True if that gives an event other than Steps.
bool StepDecoder::obey(Command command, uint64_t operand) {
  switch (command) {
    case Command::steps: count_steps(regular_steps_ = operand); break;
    case Command::irregular: decode_irregular(operand & 1); break;
    case Command::other_site: is_other_site_ = true; break;
    case Command::depth: cpu_.depth += from_zigzag(operand); break;
    case Command::thread:
    case Command::new_thread:
      switch_to(static_cast<ThreadNumber>(operand), command == Command::new_thread);
      break;
    case Command::activity:
      event_ = parser_.read_event(in_[Section::activity].text(), vector_size_);
      if (!running_ || acting_thread(event_) != running_)
        throw Damage("an event is of another thread");
      follow(event_);
      return true;
    case Command::description:
      while (!descriptions_.empty() && descriptions_[0].kind == Description::acting_thread)
        descriptions_ = descriptions_.subspan(1);
      if (descriptions_.empty()) throw Damage("a description is missing");
      event_ = catalog_.event_of(descriptions_[0]);
      descriptions_ = descriptions_.subspan(1);
      return true;
    case Command::image: event_ = read_image(in_[Section::image]); return true;
    default: throw Damage("a command is unknown");
  }
  return false;
}

const Event* StepDecoder::next() {
  batch_.clear();
  ByteReader& script = in_[Section::script];
  while (!batch_.full() && (regular_steps_ > 0 || !script.empty())) {
    if (regular_steps_ > 0) {
      const uint64_t count = std::min(regular_steps_, StepBatch::usual_size - batch_.size());
      regular_steps_ -= count;
      decode_regular(count);
      continue;
    }
    ByteReader ahead = script;
    const uint64_t entry = ahead.number();
    const auto command = static_cast<Command>(entry % (1 << command_bits));
    if (command >= Command::thread && !batch_.empty()) break;
    script = ahead;
    if (obey(command, entry >> command_bits)) return &event_;
  }
  if (batch_.empty()) {
    if (steps_left_ > 0 || !std::ranges::all_of(in_, &ByteReader::empty))
      throw Damage("a chunk's sections don't end together");
    return nullptr;
  }
  event_ = Steps{*running_, next_step_, batch_.steps(), &batch_};
  next_step_ += batch_.size();
  return &event_;
}

}  // namespace ripwalk::trace
