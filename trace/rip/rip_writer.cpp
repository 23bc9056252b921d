#include "trace/rip/rip_writer.h"

#include <algorithm>

namespace ripwalk::trace {

namespace {

// The open chunk isn't counted against the file's limit, so it must be a small part of that.
ChunkSettings settings_for(const OutputFile& file) {
  ChunkSettings settings;
  settings.bytes = std::clamp<uint64_t>(file.max_size() / 16, 1, settings.bytes);
  return settings;
}

}  // namespace

RipWriter::RipWriter(OutputFile& file, std::unique_ptr<Checkpointer> checkpointer,
                     Encoding encoding)
    : file_(file),
      chunks_(
          [this](std::string bytes) {
            const std::lock_guard lock(mutex_);
            finished_.push_back(std::move(bytes));
          },
          std::move(checkpointer), settings_for(file)) {
  if (encoding == Encoding::in_background) background_.emplace(chunks_);
}

void RipWriter::write_finished() {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> ready = std::exchange(finished_, {});
  lock.unlock();
  for (const std::string& bytes : ready) file_.write_whole(bytes);
}

void RipWriter::accept(const Event& event) {
  encoder().accept(event);
  write_finished();
}

void RipWriter::flush() {
  encoder().flush();
  write_finished();
}

void RipWriter::finish() {
  encoder().finish();
  write_finished();
}

std::unordered_set<const Site*> RipWriter::release_sites() {
  if (background_) background_->wait();
  return chunks_.release_sites();
}

}  // namespace ripwalk::trace
