#include "trace/rip/rip_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <thread>

#include "model/counts.h"
#include "trace/held_events.h"
#include "trace/jsonl/record_parser.h"
#include "trace/rip/step_decoder.h"

namespace ripwalk::trace {

RipReader::RipReader(std::unique_ptr<InputFile> input)
    : file_(std::move(input)), decoder_(std::make_unique<StepDecoder>(file_, catalog_)) {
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

void RipReader::copy_control_flow(EventSink& sink) {
  // The sink keeps up with about this many decoders.
  const size_t count = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  std::deque<StepDecoder> decoders;
  while (decoders.size() < count) decoders.emplace_back(file_, catalog_).allow_packed(true);
  std::vector<HeldEvents> buffers(count + 1);
  std::vector<std::shared_future<void>> jobs(buffers.size());
  const auto start = [&](size_t chunk) {
    if (chunk >= chunks().size()) return;
    const auto decode = [&, chunk](const std::shared_future<void>& previous_use) {
      if (previous_use.valid()) previous_use.wait();
      StepDecoder& decoder = decoders[chunk % count];
      HeldEvents& buffer = buffers[chunk % buffers.size()];
      buffer.clear();
      decoder.start_chunk(chunk);
      while (const Event* event = decoder.next()) buffer.keep_control_flow(*event);
    };
    jobs[chunk % jobs.size()] = std::async(
        std::launch::async, [decode, previous = jobs[(chunk + 1) % jobs.size()]]() mutable {
          decode(std::exchange(previous, {}));
        });
  };
  for (size_t chunk = 0; chunk < jobs.size(); ++chunk) start(chunk);
  for (size_t chunk = 0; chunk < chunks().size(); ++chunk) {
    note_progress(chunks()[chunk].steps);
    guarded(chunk, [&] { jobs[chunk % jobs.size()].get(); });
    buffers[chunk % buffers.size()].give_to(sink);
    start(chunk + jobs.size());
  }
  require_no_damaged_tail();
  sink.finish();
}

void RipReader::describe(size_t chunk, const std::function<void(const Event&)>& take) {
  for (const auto& described : guarded(chunk, [&] { return catalog_.descriptions_in(chunk); }))
    take(guarded(chunk, [&] { return catalog_.event_of(described); }));
}

std::vector<Event> RipReader::outline_of(size_t chunk) {
  return guarded(chunk, [&] {
    std::vector<Event> events;
    for (const auto& described : catalog_.descriptions_in(chunk))
      if (described.kind == Description::event) events.push_back(catalog_.event_of(described));
    return events;
  });
}

std::vector<uint32_t> RipReader::site_numbers_of(size_t chunk) {
  return guarded(chunk, [&] {
    const std::string bytes = file_.section(chunk, Section::sites_run);
    std::vector<uint32_t> numbers;
    uint32_t number = 0;
    for (ByteReader in(bytes); !in.empty();) numbers.push_back(number += in.signed_number());
    return numbers;
  });
}

std::vector<const Site*> RipReader::sites_of(size_t chunk) {
  std::vector<const Site*> sites;
  for (const uint32_t number : site_numbers_of(chunk))
    sites.push_back(guarded(chunk, [&] { return &site(number); }));
  return sites;
}

std::vector<Call> RipReader::calls_of(size_t chunk) {
  return guarded(chunk, [&] {
    const std::string bytes = file_.section(chunk, Section::activity);
    RecordParser parser;
    std::vector<Call> calls;
    for (ByteReader in(bytes); !in.empty();)
      if (std::optional<Call> call = parser.find_call(in.text())) calls.push_back(std::move(*call));
    return calls;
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
