// The writer's side of the predictor: turns steps into the sections of a chunk.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "model/block_shape.h"
#include "model/event.h"
#include "model/step_batch.h"
#include "trace/rip/catalog_writer.h"
#include "trace/rip/chunk.h"
#include "trace/rip/prediction/predictor.h"

namespace ripwalk::trace {

class StepEncoder : public Predictor<StepEncoder> {
 public:
  using Recogniser = Operation (*)(const Site&, uint32_t vector_size);

  StepEncoder(BySection<ByteWriter>& out, CatalogWriter& catalog, Recogniser recognise)
      : out_(out), catalog_(catalog), recognise_(recognise) {}

  void start_chunk(uint32_t vector_size);
  void encode(ThreadNumber thread, std::span<const Step> steps);
  void encode(const PackedSteps& steps);
  // Any event but steps. Its own record is the caller's to write.
  void follow(const Event& event);
  void end_chunk();
  // These two are about the steps of this chunk.
  uint64_t irregular_bytes() const { return irregular_bytes_; }
  const std::unordered_set<const Name*>& accessed_names() const { return accessed_names_; }

  // That of a site which the thread has run.
  uint32_t number_of(const Site& site, ThreadNumber thread);
  // The others may be freed. Any that comes again is added to the catalog anew.
  void keep_only(const std::unordered_set<const Site*>& sites);

 private:
  friend Predictor;
  friend QuickSteps<StepEncoder>;

  struct Thread {
    ProcessNumber process{1};
    uint32_t image = 0;
    bool is_met = false;  // by this chunk
    Cpu cpu;
  };

  // The nodes of a block's shape, linked and ready to run as one.
  struct Chain {
    uint64_t epoch = 0;
    uint64_t rip = 0;
    uint64_t next_rip = 0;
    Node* first = nullptr;
  };

  template <typename T>
  static bool settle(const T& field, T guess) {
    return field == guess;
  }
  uint64_t pass(const uint64_t& field, uint64_t guess);
  AccessLabel pass(const AccessLabel& field, AccessLabel guess);
  void pass(std::span<uint8_t> field, uint8_t* guess);
  void pass_unknown(std::span<uint8_t> field, uint8_t* shadow);
  static void clear(uint64_t& /*field*/) {}
  static void place(Access& /*access*/, const PackedAccess& /*place*/) {}
  bool note(bool is_right);

  void command(Command command, uint64_t operand = 0);
  void end_run();
  void switch_to(ThreadNumber number);
  Node& node_for(const Site& site, uint32_t image);
  Node& arrive_at(const Site& site, int32_t depth);
  bool link(const BlockShape& shape, Chain& chain);
  void encode_singly(const PackedBlock& block);
  void encode_regular(Node& node, const uint64_t* words, const PackedAccess* accesses, bool taken);
  void encode_irregular(Node& node, const Step& step);
  void write_shape(const Step& step);

  BySection<ByteWriter>& out_;
  CatalogWriter& catalog_;
  Recogniser recognise_;

  uint32_t vector_size_ = 16;
  Position last_wrong_guess_ = 0;
  uint64_t regular_steps_ = 0;  // that the script doesn't have yet

  uint64_t irregular_bytes_ = 0;
  StepBatch unpacked_;
  std::unordered_set<const Name*> accessed_names_;
  ShapeTable<Chain> chains_;
  std::deque<Node> nodes_;
  std::vector<Node*> by_site_id_;                     // for the first image
  std::unordered_map<uint64_t, Node*> later_images_;  // by image and site id
  std::optional<ThreadNumber> running_;
  std::map<ThreadNumber, Thread> threads_;
  std::map<ProcessNumber, uint32_t> images_;
  uint32_t execs_ = 0;
  uint32_t previous_site_ = 0;
};

}  // namespace ripwalk::trace
