#include "trace/rip/step_decoder.h"

#include "model/event_kinds.h"
#include "trace/rip/image_record.h"
#include "trace/rip/prediction/quick_steps.h"

namespace ripwalk::trace {

inline void StepDecoder::make_room(Datum& value, size_t size) {
  value.word = 0;
  if (size > sizeof value) value.data = batch_.allocate_bytes(size);
}

// Takes the next guess.
inline bool StepDecoder::is_wrong() {
  if (position_++ != wrong_guess_) return false;
  read_gap();
  return true;
}

void StepDecoder::read_gap() {
  ByteReader& gaps = in_[Section::gaps];
  if (gaps.empty()) {
    wrong_guess_ = never;
    return;
  }
  const uint64_t step = (wrong_guess_ >> 32) + gaps.number_below(max_chunk_steps);
  wrong_guess_ = position_of(step) + gaps.number_below(UINT32_MAX);
}

inline uint64_t StepDecoder::pass(uint64_t& field, uint64_t guess) {
  return field = guess + (is_wrong() ? in_[Section::word_fixes].signed_number() : 0);
}

inline AccessLabel StepDecoder::pass(AccessLabel& field, AccessLabel guess) {
  if (!is_wrong()) return field = guess;
  const uint64_t number = in_[Section::word_fixes].number();
  return field = {catalog_.name(number / 2), number % 2 == 1};
}

inline void StepDecoder::pass(std::span<uint8_t> field, uint8_t* guess) {
  if (is_wrong()) in_[Section::byte_fixes].raw({guess, field.size()});
  std::copy_n(guess, field.size(), field.begin());
}

inline void StepDecoder::pass_unknown(std::span<uint8_t> field, uint8_t* shadow) {
  in_[Section::first_values].raw({shadow, field.size()});
}

inline void StepDecoder::place(Access& access, const PackedAccess& place) {
  access.address = place.address;
  access.var = place.label.var();
  access.on_stack = place.label.on_stack();
}

void StepDecoder::forget_sites() {
  nodes_.clear();
  chains_.clear();
  by_number_.clear();
  no_chain_.next.fill(&no_chain_);
  link_ = no_chain_.next.data();
}

void StepDecoder::start_chunk(size_t chunk) {
  const ChunkHeader& header = file_.chunks()[chunk];
  Predictor::start_chunk();
  if (nodes_.size() > most_nodes) forget_sites();
  vector_size_ = header.vector_size;
  for (auto section = Section::script; section <= Section::image;
       section = Section(static_cast<int>(section) + 1))
    in_[section] = ByteReader(bytes_[section] = file_.section(chunk, section));
  descriptions_ = catalog_.descriptions_in(chunk);
  next_step_ = header.first_step;
  steps_left_ = header.steps;
  regular_steps_ = irregular_bytes_ = previous_site_ = 0;
  is_other_site_ = false;
  running_.reset();
  threads_.clear();
  wrong_guess_ = 0;
  // A damaged chunk may have left some behind.
  if (packed_.steps() > 0) packed_.take({}, 0);
  read_gap();
}

StepDecoder::Node& StepDecoder::introduce() {
  const uint64_t number = previous_site_ += in_[Section::sites_run].signed_number();
  if (number >= by_number_.size() || !by_number_[number].node) {
    const CatalogReader::Entry& entry = catalog_.site(number);
    by_number_.resize(std::max(by_number_.size(), number + 1));
    by_number_[number].node = &nodes_.emplace_back(make_node(entry.site, number, entry.operation));
  }
  Node& node = *by_number_[number].node;
  make_live(node);
  return node;
}

StepDecoder::Node& StepDecoder::node_at(uint64_t rip) {
  if (Node* const live = live_at(rip)) return *live;
  Node& node = introduce();
  if (node.rip != rip) throw Damage("a step's site lies elsewhere");
  return node;
}

StepDecoder::Node& StepDecoder::next_node() {
  return std::exchange(is_other_site_, false) ? introduce() : node_at(cpu_.rip);
}

// Its later steps are certain to run, so their sites can be read ahead.
void StepDecoder::link(Node& first, Chain& chain) {
  members_.assign({{first.site, first.op.shape}});
  Node* last = &first;
  chain.is_whole = true;
  while (last->falls_through() && members_.size() < PackedBatch::max_block_steps) {
    chain.is_whole = members_.size() < regular_steps_;
    if (!chain.is_whole) break;
    Node& next = node_at(last->next_rip);
    if (next.site->loads_rsp) break;
    last = last->next = &next;
    members_.push_back({next.site, next.op.shape});
  }
  chain.epoch = epoch_;
  chain.rip = first.rip;
  chain.next_rip = last->next_rip;
  chain.first = &first;
  if (!chain.shape || !chain.shape->has(members_)) chain.shape = &catalog_.shape_of(members_);
  chain.step_count = members_.size();
}

[[gnu::noinline]] StepDecoder::Chain& StepDecoder::find_chain() {
  Node& first = next_node();
  Chain*& known = by_number_[first.number].chain;
  Chain& chain = *(known = known ? known : &chains_.emplace_back(no_chain_));
  if (chain.epoch != epoch_ || chain.step_count > regular_steps_ ||
      (!chain.is_whole && chain.step_count < regular_steps_))
    link(first, chain);
  return *(*link_ = &chain);
}

// The quick handlers take every guess to be right, so they don't get the steps that have wrong
// ones.
[[gnu::noinline]] void StepDecoder::run_singly(const Chain& chain, uint64_t* words,
                                               PackedAccess* accesses) {
  cpu_.rip = chain.next_rip;
  Node* node = chain.first;
  for (size_t left = chain.step_count; left > 0; --left, node = node->next) {
    const bool has_wrong_guess = wrong_guess_ < position_of(++end_step_);
    (has_wrong_guess ? run_in_full : node->run)(*this, node, words, accesses, 1);
    words += node->op.shape.size;
    accesses += node->op.shape.access_count();
  }
}

void StepDecoder::count_steps(uint64_t count) {
  if (count > steps_left_ || !running_)
    throw Damage("a chunk has other steps than its header says");
  steps_left_ -= count;
}

PackedSteps StepDecoder::decode_regular() {
  uint64_t* words = words_.data();
  const uint64_t* const enough = words + words_.size() / 2;
  const size_t most_steps = gives_packed_ ? PackedBatch::usual_steps : StepBatch::usual_size / 4;
  Chain* chain = is_other_site_ ? &no_chain_ : *link_;
  while (regular_steps_ > 0 && packed_.steps() < most_steps && words < enough) {
    if (chain->rip != cpu_.rip || chain->epoch != epoch_ || !chain->is_whole ||
        chain->step_count > regular_steps_) [[unlikely]]
      chain = &find_chain();
    const auto depth = static_cast<int32_t>(cpu_.depth);
    taken_ = 0;
    if (wrong_guess_ < position_of(end_step_ + chain->step_count)) [[unlikely]]
      run_singly(*chain, words, packed_.next_accesses());
    else
      run_block(*chain->first, chain->step_count, chain->next_rip, words, packed_.next_accesses());
    const bool taken = taken_ & 1;
    packed_.add(*chain->shape, words, depth, taken);
    words += chain->shape->word_count;
    regular_steps_ -= chain->step_count;
    link_ = &chain->next[taken];
    chain = *link_;
  }
  return packed_.take(*running_, next_step_);
}

void StepDecoder::decode_irregular(bool taken) {
  count_steps(1);
  Node& node = next_node();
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
  irregular_bytes_ += bytes;
  if (irregular_bytes_ > max_irregular_bytes) throw Damage("a chunk's steps are too large");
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
  enter(thread.process, thread.image);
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
      if (gives_packed_ && !batch_.empty()) break;
      const PackedSteps steps = decode_regular();
      if (gives_packed_) {
        next_step_ += steps.count;
        return &(event_ = steps);
      }
      for (const PackedBlock& block : steps.blocks) unpack(block, batch_);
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
    if (steps_left_ > 0 || wrong_guess_ != never || !std::ranges::all_of(in_, &ByteReader::empty))
      throw Damage("a chunk's sections don't end together");
    return nullptr;
  }
  event_ = Steps{*running_, next_step_, batch_.steps(), &batch_};
  next_step_ += batch_.size();
  return &event_;
}

}  // namespace ripwalk::trace
