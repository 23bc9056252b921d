// Cuts a flow of events into chunks, and gives the bytes of the .rip file that holds them.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "model/event_stream.h"
#include "trace/json/json_text.h"
#include "trace/rip/catalog_writer.h"
#include "trace/rip/checkpointer.h"
#include "trace/rip/container.h"

namespace ripwalk::trace {

class StepEncoder;

struct ChunkSettings {
  // A question replays half a chunk on average, and each chunk stores its first values anew.
  uint64_t steps = 1 << 21;
  uint64_t bytes = 8 << 20;  // before packing
  uint64_t checkpoint_bytes = max_section_size / 4;
  // A test can make the predictor guess wrong on purpose.
  Operation (*recognise)(const Site&, uint32_t vector_size) = operation_of;
};

class ChunkWriter : public EventSink {
 public:
  using Write = std::function<void(std::string bytes)>;

  ChunkWriter(Write write, std::unique_ptr<Checkpointer> checkpointer, ChunkSettings settings = {});
  ~ChunkWriter() override;

  void accept(const Event& event) override;
  bool takes_packed() const override { return true; }
  // Ends a chunk that has been open for a while, so that a killed recording lacks only the last
  // moment.
  void flush() override;
  void finish() override;

  // Gives the sites that it still points to. It forgets the others.
  std::unordered_set<const Site*> release_sites();

 private:
  using Clock = std::chrono::steady_clock;

  void accept(const Steps& steps);
  void accept_packed(const Event& steps);
  void count_steps(uint64_t count);
  Checkpointer::SiteNumbers site_numbers();
  void open_chunk();
  bool is_chunk_full() const;
  void close_chunk();

  Write write_;
  std::unique_ptr<Checkpointer> checkpointer_;
  ChunkSettings settings_;
  BySection<ByteWriter> sections_;
  CatalogWriter catalog_{sections_};
  std::unique_ptr<StepEncoder> encoder_;
  ContainerWriter container_;
  JsonText json_;
  std::optional<ChunkHeader> open_;
  Clock::time_point opened_at_;
  uint64_t steps_ = 0;
  uint64_t events_ = 0;
  uint32_t vector_size_ = 16;
};

}  // namespace ripwalk::trace
