#include "trace/rip/step_encoder.h"

#include "model/event_kinds.h"
#include "trace/jsonl/record_writing.h"

namespace ripwalk::trace {

template <bool reads, bool writes, bool is_wide>
[[gnu::always_inline]] inline Step* StepEncoder::open(const Node& node) const {
  const Step& step = *step_;
  const Operation& op = node.op;
  if (step.detail || step.read_count != reads || step.write_count != writes ||
      step.register_count != op.register_count || (step.taken && op.verb != Verb::jump_if))
    return nullptr;
  const RegisterValue* value = step.first_register;
  for (size_t i = 0; i < op.word_count; ++i)
    if (value++->reg != op.words[i]) return nullptr;
  for (uint64_t rest = is_wide ? op.wide_registers : 0; rest; rest &= rest - 1, ++value)
    if (value->reg != Register::st0 + std::countr_zero(rest) ||
        value->size != register_size(value->reg, vector_size_))
      return nullptr;
  const Access* const read = step.first_access;
  const Access* const write = read + reads;
  if (reads && (read->size != op.read.size || !read->has_value)) return nullptr;
  if (writes && (write->size != op.write.size || !write->has_value || !write->has_old))
    return nullptr;
  // This side only reads it.
  return const_cast<Step*>(&step);
}

[[gnu::always_inline]] inline uint64_t StepEncoder::pass(const uint64_t& field, uint64_t guess) {
  const uint64_t truth = field;
  if (truth == guess) [[likely]]
    ++right_guesses_;
  else
    fix_word(truth, guess);
  return truth;
}

[[gnu::always_inline]] inline Label StepEncoder::pass(const Access& access, Label guess) {
  if (access.var != catalog_.name(guess / 2) || access.on_stack != guess % 2) [[unlikely]]
    return fix_label(access);
  ++right_guesses_;
  return guess;
}

inline void StepEncoder::pass(std::span<uint8_t> field, uint8_t* guess) {
  if (std::memcmp(field.data(), guess, field.size()) == 0) {
    ++right_guesses_;
    return;
  }
  note_wrong_guess();
  out_[Section::byte_fixes].raw(field);
  std::ranges::copy(field, guess);
}

inline void StepEncoder::pass_unknown(std::span<uint8_t> field, uint8_t* shadow) {
  out_[Section::first_values].raw(field);
  std::ranges::copy(field, shadow);
}

void StepEncoder::note_wrong_guess() {
  out_[Section::gaps].number(std::exchange(right_guesses_, 0));
}

[[gnu::noinline]] void StepEncoder::fix_word(uint64_t truth, uint64_t guess) {
  note_wrong_guess();
  out_[Section::word_fixes].signed_number(static_cast<int64_t>(truth - guess));
}

[[gnu::noinline]] Label StepEncoder::fix_label(const Access& access) {
  const Label label = 2 * catalog_.number_of(access.var) + access.on_stack;
  note_wrong_guess();
  out_[Section::word_fixes].number(label);
  return label;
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
  Predictor::start_chunk(vector_size);
  if (running_) threads_[*running_].cpu = cpu_;
  running_.reset();
  for (auto& [number, thread] : threads_) thread.is_met = false;
  right_guesses_ = previous_site_ = 0;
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
  image_ = thread.image;
  memory_.switch_to(thread.process);
  forget_link();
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
  Operation operation = recognise_(site);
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
}

[[gnu::noinline]] StepEncoder::Node& StepEncoder::introduce(const Site& site,
                                                            const Node* expected) {
  if (expected) command(Command::other_site);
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

void StepEncoder::encode(ThreadNumber thread, std::span<const Step> steps) {
  switch_to(thread);
  for (const Step& step : steps) {
    if (static_cast<uint32_t>(step.depth) != cpu_.depth) [[unlikely]] {
      command(Command::depth, zigzag(static_cast<int32_t>(step.depth - cpu_.depth)));
      cpu_.depth = step.depth;
    }
    Node* node = expected_node();
    if (!node || node->site != step.site) [[unlikely]]
      node = &introduce(*step.site, node);
    step_ = &step;
    if (node->run(*this, *node)) [[likely]] {
      ++regular_steps_;
    } else {
      write_shape(step);
      pass_irregular(*node, const_cast<Step&>(step));
    }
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
