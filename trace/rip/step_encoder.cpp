#include "trace/rip/step_encoder.h"

#include "model/event_kinds.h"
#include "trace/jsonl/part_writing.h"
#include "trace/rip/prediction/quick_steps.h"

namespace ripwalk::trace {

// Takes the outcome of one guess, and gives it back.
inline bool StepEncoder::note(bool is_right) {
  const Position position = position_++;
  if (is_right) return true;
  out_[Section::gaps].number((position >> 32) - (std::exchange(last_wrong_guess_, position) >> 32));
  out_[Section::gaps].number(static_cast<uint32_t>(position));
  return false;
}

inline uint64_t StepEncoder::pass(const uint64_t& field, uint64_t guess) {
  if (!note(field == guess))
    out_[Section::word_fixes].signed_number(static_cast<int64_t>(field - guess));
  return field;
}

inline AccessLabel StepEncoder::pass(const AccessLabel& field, AccessLabel guess) {
  if (note(field == guess)) return field;
  out_[Section::word_fixes].number(uint64_t{2} * catalog_.number_of(field.var()) +
                                   field.on_stack());
  // A chunk can't guess a name that it hasn't met.
  if (field.var()) accessed_names_.insert(field.var());
  return field;
}

inline void StepEncoder::pass(std::span<uint8_t> field, uint8_t* guess) {
  if (note(std::memcmp(field.data(), guess, field.size()) == 0)) return;
  out_[Section::byte_fixes].raw(field);
  std::ranges::copy(field, guess);
}

inline void StepEncoder::pass_unknown(std::span<uint8_t> field, uint8_t* shadow) {
  out_[Section::first_values].raw(field);
  std::ranges::copy(field, shadow);
}

void StepEncoder::end_run() {
  if (regular_steps_ > 0)
    out_[Section::script].number(std::exchange(regular_steps_, 0) << command_bits);
}

void StepEncoder::command(Command command, uint64_t operand) {
  end_run();
  out_[Section::script].number(operand << command_bits | static_cast<uint64_t>(command));
}

void StepEncoder::start_chunk(uint32_t vector_size) {
  Predictor::start_chunk();
  vector_size_ = vector_size;
  if (running_) threads_[*running_].cpu = cpu_;
  running_.reset();
  for (auto& [number, thread] : threads_) thread.is_met = false;
  last_wrong_guess_ = irregular_bytes_ = previous_site_ = 0;
  accessed_names_.clear();
}

void StepEncoder::end_chunk() { end_run(); }

void StepEncoder::switch_to(ThreadNumber number) {
  if (running_ == number) return;
  if (running_) threads_[*running_].cpu = cpu_;
  running_ = number;
  Thread& thread = threads_[number];
  cpu_ = thread.cpu;
  const bool is_new = !std::exchange(thread.is_met, true);
  if (is_new) thread.image = images_[thread.process];
  enter(thread.process, thread.image);
  command(is_new ? Command::new_thread : Command::thread, static_cast<uint64_t>(number));
  if (!is_new) return;
  ByteWriter& script = out_[Section::script];
  script.number(static_cast<uint64_t>(thread.process));
  script.number(image_);
  cpu_.for_each_part([&](std::span<uint8_t> part) { script.raw(part); });
}

StepEncoder::Node& StepEncoder::node_for(const Site& site, uint32_t image) {
  constexpr uint32_t most_dense_ids = 1 << 22;
  const bool is_dense = image == 0 && site.id < most_dense_ids;
  if (is_dense && site.id >= by_site_id_.size()) by_site_id_.resize(site.id + 1);
  Node*& node = is_dense ? by_site_id_[site.id] : later_images_[uint64_t{image} << 32 | site.id];
  if (node) return *node;
  Operation operation = recognise_(site, vector_size_);
  const uint32_t number = catalog_.add(site, image, operation);
  return *(node = &nodes_.emplace_back(make_node(site, number, operation)));
}

uint32_t StepEncoder::number_of(const Site& site, ThreadNumber thread) {
  return node_for(site, images_[threads_[thread].process]).number;
}

void StepEncoder::keep_only(const std::unordered_set<const Site*>& sites) {
  std::erase_if(later_images_,
                [&](const auto& entry) { return !sites.contains(entry.second->site); });
  std::deque<Node> kept;
  const auto keep = [&](Node*& node) {
    node = node && sites.contains(node->site)
               ? &kept.emplace_back(make_node(*node->site, node->number, node->op))
               : nullptr;
  };
  std::ranges::for_each(by_site_id_, keep);
  for (auto& [key, node] : later_images_) keep(node);
  nodes_ = std::move(kept);
  chains_ = {};
}

// Tells the reader whatever it can't guess of which step comes next.
StepEncoder::Node& StepEncoder::arrive_at(const Site& site, int32_t depth) {
  if (static_cast<uint32_t>(depth) != cpu_.depth) {
    command(Command::depth, zigzag(static_cast<int32_t>(depth - cpu_.depth)));
    cpu_.depth = depth;
  }
  Node* const expected = live_at(cpu_.rip);
  if (expected && expected->site == &site) return *expected;
  if (expected || site.rip.value != cpu_.rip) command(Command::other_site);
  Node& node = node_for(site, image_);
  out_[Section::sites_run].signed_number(int64_t{node.number} -
                                         std::exchange(previous_site_, node.number));
  make_live(node);
  return node;
}

void StepEncoder::write_shape(const Step& step) {
  command(Command::irregular, step.taken);
  ByteWriter& out = out_[Section::shapes];
  for (const uint32_t count : {uint32_t{step.register_count}, step.read_count, step.write_count})
    out.number(count);
  for (const RegisterValue& value : step.registers()) {
    out.number(index_of(value.reg));
    out.number(value.size);
  }
  for (const Access& access : step.reads())
    out.number(uint64_t{access.size} << 2 | access.has_value);
  for (const Access& access : step.writes())
    out.number(uint64_t{access.size} << 2 | access.has_old << 1 | access.has_value);

  // The commonest detail needs no JSON.
  const StepDetail none;
  const StepDetail& detail = step.detail ? *step.detail : none;
  const bool has_more = detail.partial || detail.syscall || !detail.backtrace.empty();
  out.number(has_more ? 2 : detail.rep.has_value());
  if (has_more) {
    JsonText json;
    json.object([&] { write_detail_members(json, detail); });
    out_[Section::activity].text(json.text());
  } else if (detail.rep) {
    out.number(*detail.rep);
  }
}

// This side only reads what it passes to the predictor.
void StepEncoder::encode_irregular(Node& node, const Step& step) {
  write_shape(step);
  for (const Access& access : step.accesses())
    irregular_bytes_ += sizeof access + access.size * (access.has_value + access.has_old);
  pass_irregular(node, const_cast<Step&>(step));
}

void StepEncoder::encode_regular(Node& node, const uint64_t* words, const PackedAccess* accesses,
                                 bool taken) {
  taken_ = taken;
  ++regular_steps_;
  run_block(node, 1, node.next_rip, const_cast<uint64_t*>(words),
            const_cast<PackedAccess*>(accesses));
}

void StepEncoder::encode(ThreadNumber thread, std::span<const Step> steps) {
  switch_to(thread);
  std::array<uint64_t, StepShape::max_words> words;
  std::array<PackedAccess, 2> accesses;
  for (const Step& step : steps) {
    Node& node = arrive_at(*step.site, step.depth);
    if (node.can_be(step.taken) && node.op.shape.pack(step, words.data(), accesses.data()))
      encode_regular(node, words.data(), accesses.data(), step.taken);
    else
      encode_irregular(node, step);
  }
}

// False unless all of the block's sites have run in this chunk, and are regular.
bool StepEncoder::link(const BlockShape& shape, Chain& chain) {
  Node* previous = nullptr;
  for (const auto& [site, step_shape] : shape.members) {
    Node* const node = live_at(site->rip.value);
    if (!node || node->site != site || node->op.shape != step_shape ||
        !node->can_be(site->flow == Flow::conditional) || (previous && !previous->falls_through()))
      return false;
    (previous ? previous->next : chain.first) = node;
    previous = node;
  }
  chain = {epoch_, chain.first->rip, previous->next_rip, chain.first};
  return true;
}

void StepEncoder::encode_singly(const PackedBlock& block) {
  const uint64_t* words = block.words;
  const PackedAccess* accesses = block.accesses;
  for (const auto& [site, shape] : block.shape->members) {
    const bool taken = block.taken && site == block.shape->last;
    Node& node = arrive_at(*site, block.depth);
    if (node.can_be(taken) && node.op.shape == shape) {
      encode_regular(node, words, accesses, taken);
    } else {
      unpacked_.clear();
      Step& step = shape.unpack(*site, words, accesses, unpacked_);
      step.taken = taken;
      encode_irregular(node, step);
    }
    words += shape.size;
    accesses += shape.access_count();
  }
}

void StepEncoder::encode(const PackedSteps& steps) {
  switch_to(steps.thread);
  for (const PackedBlock& block : steps.blocks) {
    // A large program's shapes and nodes don't fit in the CPU's nearer caches.
    if (&steps.blocks.back() - &block >= 12) {
      __builtin_prefetch((&block)[12].shape);
      __builtin_prefetch(&chains_[*(&block)[8].shape]);
      if (const auto* node = reinterpret_cast<const char*>(chains_[*(&block)[3].shape].first))
        for (const size_t offset : {size_t{0}, size_t{64}, sizeof(Node), sizeof(Node) + 64})
          __builtin_prefetch(node + offset);
    }
    const BlockShape& shape = *block.shape;
    Chain& chain = chains_[shape];
    if ((chain.epoch != epoch_ && !link(shape, chain)) || chain.rip != cpu_.rip ||
        static_cast<uint32_t>(block.depth) != cpu_.depth) [[unlikely]] {
      encode_singly(block);
      continue;
    }
    taken_ = block.taken;
    regular_steps_ += shape.step_count;
    run_block(*chain.first, shape.step_count, chain.next_rip, const_cast<uint64_t*>(block.words),
              const_cast<PackedAccess*>(block.accesses));
  }
}

void StepEncoder::follow(const Event& event) {
  const auto rehouse = [&](ThreadNumber number, ProcessNumber process) {
    if (running_ == number) running_.reset();
    threads_[number] = {process};
  };
  if (const auto* start = std::get_if<ThreadStart>(&event)) rehouse(start->thread, start->process);
  if (const auto* fork = std::get_if<Fork>(&event)) images_[fork->process] = images_[fork->parent];
  if (const auto* exec = std::get_if<Exec>(&event)) {
    images_[exec->process] = ++execs_;
    rehouse(exec->thread, exec->process);
  }
  const std::optional<ThreadNumber> thread = acting_thread(event);
  if (thread) switch_to(*thread);
  command(thread                                       ? Command::activity
          : std::holds_alternative<MemoryImage>(event) ? Command::image
                                                       : Command::description);
  Predictor::follow(event);
}

}  // namespace ripwalk::trace
