#include "trace/rip/rip_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/counts.h"
#include "trace/rip/step_decoder.h"

namespace ripwalk::trace {

RipReader::RipReader(std::unique_ptr<InputFile> input)
    : file_(std::move(input)), decoder_(std::make_unique<StepDecoder>(file_, catalog_, parser_)) {
  if (!chunks().empty()) return;
  require_no_damaged_tail();
  throw Error(name() + " is cut off inside its first chunk, so it holds no step");
}

RipReader::~RipReader() = default;

size_t RipReader::chunk_of(uint64_t step) const {
  const uint64_t count = chunks().back().end_step();
  if (count == 0) return 0;
  return std::ranges::upper_bound(chunks(), std::min(step, count - 1), {}, &ChunkHeader::end_step) -
         chunks().begin();
}

size_t RipReader::chunk_of_event(uint64_t event) const {
  return std::ranges::upper_bound(chunks().subspan(1), event, {}, &ChunkHeader::first_event) -
         chunks().begin() - 1;
}

void RipReader::seek(size_t first, size_t end) {
  chunk_ = first;
  end_chunk_ = end;
  is_in_chunk_ = false;
}

void RipReader::allow_packed(bool is_allowed) { decoder_->allow_packed(is_allowed); }

const Event* RipReader::next() {
  for (; chunk_ < std::min(chunks().size(), end_chunk_); ++chunk_, is_in_chunk_ = false) {
    if (!is_in_chunk_ && note_chunk_) note_chunk_(chunks()[chunk_].steps);
    const Event* const event = guarded(chunk_, [&] {
      if (!std::exchange(is_in_chunk_, true)) decoder_->start_chunk(chunk_);
      return decoder_->next();
    });
    if (event) return event;
  }
  if (end_chunk_ > chunks().size()) require_no_damaged_tail();
  return nullptr;
}

void RipReader::describe(size_t chunk, const std::function<void(const Event&)>& take) {
  for (const auto& described : guarded(chunk, [&] { return catalog_.descriptions_in(chunk); }))
    take(guarded(chunk, [&] { return catalog_.event_of(described); }));
}

std::vector<const Site*> RipReader::sites_of(size_t chunk) {
  return guarded(chunk, [&] {
    const std::string bytes = file_.section(chunk, Section::sites_run);
    std::vector<const Site*> sites;
    uint64_t number = 0;
    for (ByteReader in(bytes); !in.empty();) sites.push_back(&site(number += in.signed_number()));
    return sites;
  });
}

void RipReader::warn_unless_whole() {
  const size_t last = chunks().size() - 1;
  const auto descriptions = guarded(last, [&] { return catalog_.descriptions_in(last); });
  std::optional<End> end;
  if (!descriptions.empty()) {
    const Event event = guarded(last, [&] { return catalog_.event_of(descriptions.back()); });
    if (const auto* found = std::get_if<End>(&event)) end = *found;
  }
  if (file_.ending() == ContainerReader::Ending::index || end)
    warn_unless_complete(chunks().back().end_step(), end);
  else
    warn(fmt::format("it is {} after {}; using those",
                     file_.ending() == ContainerReader::Ending::cut ? "cut off" : "damaged",
                     counted(chunks().back().end_step(), "step")));
}

void RipReader::require_no_damaged_tail() const {
  if (file_.ending() != ContainerReader::Ending::damage) return;
  throw Error(fmt::format("{} is damaged, and its steps from {} on are lost", name(),
                          chunks().empty() ? 0 : chunks().back().end_step()));
}

void RipReader::report_loss(size_t chunk, const Error& cause) const {
  const ChunkHeader& lost = chunks()[chunk];
  throw Error(fmt::format(
      "{} is damaged, and {} are lost: {}", name(),
      lost.steps == 0 ? fmt::format("the records before step {}", lost.first_step)
                      : fmt::format("its steps {} to {}", lost.first_step, lost.end_step() - 1),
      cause.what()));
}

}  // namespace ripwalk::trace
