#include "trace/rip/chunk_writer.h"

#include "model/event_kinds.h"
#include "trace/jsonl/record_writing.h"
#include "trace/rip/image_record.h"
#include "trace/rip/step_encoder.h"
#include "trace/rip/touches.h"

namespace ripwalk::trace {

ChunkWriter::ChunkWriter(Write write, std::unique_ptr<Checkpointer> checkpointer,
                         ChunkSettings settings)
    : write_(std::move(write)),
      checkpointer_(std::move(checkpointer)),
      settings_(settings),
      encoder_(std::make_unique<StepEncoder>(sections_, catalog_, settings.recognise)) {}

ChunkWriter::~ChunkWriter() = default;

Checkpointer::SiteNumbers ChunkWriter::site_numbers() {
  return
      [this](const Site& site, ThreadNumber thread) { return encoder_->number_of(site, thread); };
}

void ChunkWriter::open_chunk() {
  if (open_) return;
  open_ = {.first_step = steps_,
           .first_event = events_,
           .first_site = catalog_.site_count(),
           .first_name = catalog_.name_count(),
           .vector_size = vector_size_};
  opened_at_ = Clock::now();
  encoder_->start_chunk(vector_size_);
  checkpointer_->write_checkpoint(sections_[Section::checkpoint], site_numbers());
  ByteWriter& checkpoint = sections_[Section::checkpoint];
  if (checkpoint.size() > settings_.checkpoint_bytes && events_ + steps_ > 0) checkpoint.clear();
}

bool ChunkWriter::is_chunk_full() const {
  uint64_t bytes = 0;
  for (const ByteWriter& section : sections_) bytes += section.size();
  return open_->steps >= settings_.steps ||
         bytes - sections_[Section::checkpoint].size() >= settings_.bytes ||
         encoder_->irregular_bytes() >= max_irregular_bytes / 4 ||
         encoder_->memory().footprint() >= ShadowMemory::usual_footprint;
}

void ChunkWriter::close_chunk() {
  if (!open_) return;
  checkpointer_->write_heap(sections_[Section::heap], site_numbers());
  encoder_->end_chunk();
  checkpointer_->write_changes(sections_[Section::changes], encoder_->accessed_names());
  BySection<std::string> packed;
  std::ranges::transform(sections_, packed.begin(),
                         [](const ByteWriter& section) { return pack(section.bytes()); });
  pack_touches(encoder_->memory(), packed);
  for (ByteWriter& section : sections_) section.clear();
  write_(container_.add(*std::exchange(open_, std::nullopt), packed));
}

void ChunkWriter::accept(const Steps& steps) {
  for (std::span<const Step> rest = steps.steps; !rest.empty();) {
    open_chunk();
    catalog_.note_acting(steps.thread);
    const auto part = rest.first(std::min(rest.size(), settings_.steps - open_->steps));
    encoder_->encode(steps.thread, part);
    checkpointer_->follow(Steps{steps.thread, steps_, part});
    rest = rest.subspan(part.size());
    count_steps(part.size());
  }
}

// A chunk may take a few steps more than its usual number, so that these needn't be split.
void ChunkWriter::accept_packed(const Event& steps) {
  const auto& packed = std::get<PackedSteps>(steps);
  open_chunk();
  catalog_.note_acting(packed.thread);
  encoder_->encode(packed);
  checkpointer_->follow(steps);
  count_steps(packed.count);
}

void ChunkWriter::count_steps(uint64_t count) {
  open_->steps += count;
  steps_ += count;
  if (is_chunk_full()) close_chunk();
}

void ChunkWriter::accept(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) return accept(*steps);
  if (std::holds_alternative<PackedSteps>(event)) return accept_packed(event);
  if (const auto* header = std::get_if<Header>(&event)) vector_size_ = header->vector_size;
  open_chunk();
  const auto record = [&]() -> std::string_view {
    json_.clear();
    write_record(json_, event);
    return json_.text();
  };
  if (const auto* image = std::get_if<MemoryImage>(&event)) {
    write_image(sections_[Section::image], *image);
  } else if (const std::optional<ThreadNumber> thread = acting_thread(event)) {
    catalog_.note_acting(*thread);
    sections_[Section::activity].text(record());
  } else {
    catalog_.add(event, record());
  }
  encoder_->follow(event);
  checkpointer_->follow(event);
  ++events_;
  if (is_chunk_full()) close_chunk();
}

void ChunkWriter::flush() {
  if (Clock::now() - opened_at_ >= std::chrono::seconds(1)) close_chunk();
}

void ChunkWriter::finish() {
  close_chunk();
  write_(container_.close());
}

std::unordered_set<const Site*> ChunkWriter::release_sites() {
  close_chunk();
  std::unordered_set<const Site*> held = checkpointer_->held_sites();
  encoder_->keep_only(held);
  return held;
}

}  // namespace ripwalk::trace
