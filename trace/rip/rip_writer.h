// Writes events as a .rip file. They are encoded on another thread, while the program runs on.
#pragma once

#include <mutex>

#include "trace/background_sink.h"
#include "trace/file/output_file.h"
#include "trace/rip/chunk_writer.h"

namespace ripwalk::trace {

class RipWriter : public EventSink {
 public:
  RipWriter(OutputFile& file, std::unique_ptr<Checkpointer> checkpointer);

  void accept(const Event& event) override;
  void flush() override;
  void finish() override;

  // Gives the sites that it still points to. It forgets the others.
  std::unordered_set<const Site*> release_sites();

 private:
  void write_finished();

  OutputFile& file_;
  // Only the caller's thread touches the file.
  std::mutex mutex_;
  std::vector<std::string> finished_;
  ChunkWriter chunks_;
  BackgroundSink background_{chunks_};
};

}  // namespace ripwalk::trace
