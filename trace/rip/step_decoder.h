// The reader's side of the predictor: turns the sections of a chunk back into its events.
#pragma once

#include <deque>
#include <map>

#include "model/step_batch.h"
#include "trace/rip/catalog_reader.h"
#include "trace/rip/prediction/predictor.h"

namespace ripwalk::trace {

class StepDecoder : public Predictor<StepDecoder> {
 public:
  StepDecoder(const ContainerReader& file, CatalogReader& catalog, RecordParser& parser)
      : file_(file), catalog_(catalog), parser_(parser) {}

  void start_chunk(size_t chunk);
  // Null at the end of the chunk. Throws an Error if the chunk is damaged.
  const Event* next();

 private:
  friend Predictor;

  struct Thread {
    ProcessNumber process{};
    uint32_t image = 0;
    Cpu cpu;
  };

  template <bool reads, bool writes, bool is_wide>
  Step* open(const Node& node);
  uint64_t pass(uint64_t& field, uint64_t guess);
  void pass(std::span<uint8_t> field, uint8_t* guess);
  void pass_unknown(std::span<uint8_t> field, uint8_t* shadow);
  Label pass(Access& access, Label guess);
  static void set_taken(Step& step, bool taken) { step.taken = taken; }
  static void clear(uint64_t& field) { field = 0; }

  void read_gap();
  uint64_t read_fix();
  void make_room(Datum& value, size_t size);
  Node& introduce();
  Node& next_node();
  void decode_regular(uint64_t count);
  void decode_irregular(bool taken);
  void switch_to(ThreadNumber number, bool is_new);
  bool obey(Command command, uint64_t operand);
  void count_steps(uint64_t count);

  const ContainerReader& file_;
  CatalogReader& catalog_;
  RecordParser& parser_;

  uint64_t right_guesses_ = 0;  // before the next wrong one
  StepBatch::Room room_{};
  BySection<ByteReader> in_;
  BySection<std::string> bytes_;
  std::span<const CatalogReader::Described> descriptions_;
  uint64_t next_step_ = 0;
  uint64_t steps_left_ = 0;     // of the chunk
  uint64_t regular_steps_ = 0;  // that the script has asked for
  bool is_other_site_ = false;
  StepBatch batch_;
  Event event_;

  std::deque<Node> nodes_;
  std::vector<Node*> by_number_;
  uint64_t previous_site_ = 0;
  std::optional<ThreadNumber> running_;
  std::map<ThreadNumber, Thread> threads_;
};

}  // namespace ripwalk::trace
