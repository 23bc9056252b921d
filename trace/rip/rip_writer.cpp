#include "trace/rip/rip_writer.h"

namespace ripwalk::trace {

namespace {

// The open chunk isn't counted against the file's limit, so it must be a small part of that.
ChunkSettings settings_for(const OutputFile& file) {
  ChunkSettings settings;
  settings.bytes = std::clamp<uint64_t>(file.max_size() / 16, 1, settings.bytes);
  return settings;
}

}  // namespace

RipWriter::RipWriter(OutputFile& file, std::unique_ptr<Checkpointer> checkpointer)
    : file_(file),
      chunks_(
          [this](std::string bytes) {
            const std::lock_guard lock(mutex_);
            finished_.push_back(std::move(bytes));
          },
          std::move(checkpointer), settings_for(file)) {}

void RipWriter::write_finished() {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> ready = std::exchange(finished_, {});
  lock.unlock();
  for (const std::string& bytes : ready) file_.write_whole(bytes);
}

void RipWriter::accept(const Event& event) {
  background_.accept(event);
  write_finished();
}

void RipWriter::flush() {
  background_.flush();
  write_finished();
}

void RipWriter::finish() {
  background_.finish();
  write_finished();
}

std::unordered_set<const Site*> RipWriter::release_sites() {
  background_.wait();
  return chunks_.release_sites();
}

}  // namespace ripwalk::trace
