// Writes events as a .rip file.
#pragma once

#include <mutex>
#include <optional>

#include "trace/background_sink.h"
#include "trace/file/output_file.h"
#include "trace/rip/chunk_writer.h"

namespace ripwalk::trace {

class RipWriter : public EventSink {
 public:
  // In the background, a program runs on while its steps are encoded. Their sites must then live
  // until finish() or release_sites() has been called.
  enum class Encoding : uint8_t { at_once, in_background };
  RipWriter(OutputFile& file, std::unique_ptr<Checkpointer> checkpointer, Encoding encoding);

  void accept(const Event& event) override;
  bool takes_packed() const override { return true; }
  void flush() override;
  void finish() override;

  // Gives the sites that it still points to. It forgets the others.
  std::unordered_set<const Site*> release_sites();

 private:
  EventSink& encoder() { return background_ ? static_cast<EventSink&>(*background_) : chunks_; }
  void write_finished();

  OutputFile& file_;
  // Only the caller's thread touches the file.
  std::mutex mutex_;
  std::vector<std::string> finished_;
  // Each thread has cache lines of its own.
  alignas(64) ChunkWriter chunks_;
  alignas(64) std::optional<BackgroundSink> background_;
};

}  // namespace ripwalk::trace
