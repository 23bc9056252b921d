// The reader's side of the predictor: turns the sections of a chunk back into its events.
#pragma once

#include <deque>
#include <map>

#include "model/packed_batch.h"
#include "model/step_batch.h"
#include "trace/rip/catalog_reader.h"
#include "trace/rip/prediction/predictor.h"

namespace ripwalk::trace {

class StepDecoder : public Predictor<StepDecoder> {
 public:
  StepDecoder(const ContainerReader& file, CatalogReader& catalog)
      : file_(file), catalog_(catalog) {}

  void start_chunk(size_t chunk);
  void allow_packed(bool is_allowed) { gives_packed_ = is_allowed; }
  // Null at the end of the chunk. Throws an Error if the chunk is damaged.
  const Event* next();

 private:
  friend Predictor;
  friend QuickSteps<StepDecoder>;

  struct Thread {
    ProcessNumber process{};
    uint32_t image = 0;
    Cpu cpu;
  };

  // The nodes of a block, linked and ready to run as one.
  struct Chain {
    uint64_t epoch = 0;
    uint64_t rip = 0;
    uint64_t next_rip = 0;
    Node* first = nullptr;
    const BlockShape* shape = nullptr;
    std::array<Chain*, 2> next{};  // what came after it last, if it wasn't taken and if it was
    uint16_t step_count = 0;
    bool is_whole = false;  // it wasn't cut short by the end of a run of regular steps
  };
  struct KnownSite {
    Node* node = nullptr;
    Chain* chain = nullptr;  // the one that starts there
  };
  static constexpr size_t most_nodes = 200'000;  // that it keeps from one chunk for the next
  static constexpr Position never = ~Position{0};

  template <typename T>
  static bool settle(T& field, T guess) {
    field = guess;
    return true;
  }
  uint64_t pass(uint64_t& field, uint64_t guess);
  AccessLabel pass(AccessLabel& field, AccessLabel guess);
  void pass(std::span<uint8_t> field, uint8_t* guess);
  void pass_unknown(std::span<uint8_t> field, uint8_t* shadow);
  static void clear(uint64_t& field) { field = 0; }
  static void place(Access& access, const PackedAccess& place);
  bool is_wrong();
  void read_gap();

  void make_room(Datum& value, size_t size);
  void forget_sites();
  Node& introduce();
  Node& node_at(uint64_t rip);
  Node& next_node();
  Chain& find_chain();
  void link(Node& first, Chain& chain);
  void run_singly(const Chain& chain, uint64_t* words, PackedAccess* accesses);
  PackedSteps decode_regular();
  void decode_irregular(bool taken);
  void switch_to(ThreadNumber number, bool is_new);
  bool obey(Command command, uint64_t operand);
  void count_steps(uint64_t count);

  const ContainerReader& file_;
  CatalogReader& catalog_;
  RecordParser parser_;

  Position wrong_guess_ = never;  // the next one
  uint32_t vector_size_ = 16;
  BySection<ByteReader> in_;
  BySection<std::string> bytes_;
  std::span<const CatalogReader::Described> descriptions_;
  uint64_t next_step_ = 0;
  uint64_t steps_left_ = 0;       // of the chunk
  uint64_t regular_steps_ = 0;    // that the script has asked for
  uint64_t irregular_bytes_ = 0;  // of the chunk so far
  bool is_other_site_ = false;
  bool gives_packed_ = false;
  StepBatch batch_;
  PackedBatch packed_;
  // Decoding stops once half of them are used, which leaves room for any block.
  std::vector<uint64_t> words_ =
      std::vector<uint64_t>(2 * PackedBatch::max_block_steps * StepShape::max_words);
  Event event_;

  std::deque<Node> nodes_;
  std::deque<Chain> chains_;
  std::vector<BlockShape::Member> members_;  // of the chain that is being linked
  std::vector<KnownSite> by_number_;
  Chain no_chain_{.next = {&no_chain_, &no_chain_}};
  Chain** link_ = no_chain_.next.data();
  uint64_t previous_site_ = 0;
  std::optional<ThreadNumber> running_;
  std::map<ThreadNumber, Thread> threads_;
};

}  // namespace ripwalk::trace
