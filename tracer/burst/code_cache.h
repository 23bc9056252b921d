// The blocks that have been copied, and the links between them.
#pragma once

#include <map>

#include "model/error.h"
#include "tracer/burst/translator.h"

namespace ripwalk::tracer::burst {

class CodeCache {
 public:
  CodeCache(AreaView area, uint32_t vector_size, SiteFinder site_at);

  // Copies the block at `rip` if need be, and some that are likely to follow. Null if the
  // instruction there has to be stepped. A full cache starts afresh, so the log must be empty.
  const Block* block_at(Address rip);
  // An indirect branch has led here, and may do so again.
  void expect_indirect(Address target);
  // A burst has trapped here. If that was for a system call, later ones get a gate to it.
  void expect_system_call(Address rip);
  // Blocks that are forgotten can't be entered any more, but keep their ids.
  void forget(AddressRange range);
  // Drops all blocks. The log must be empty.
  void restart();

  const Block& by_id(uint64_t id) const {
    require(id < blocks_.size(), log_is_intact);
    return *blocks_[id];
  }
  // That of a block's record, with its id, once the block is known to have only one. Otherwise 0.
  uint16_t& packed_size(uint64_t id) const {
    return packed_sizes_[id < packed_sizes_.size() ? id : 0];
  }
  // The last block that starts at or before the offset.
  const Block* at_offset(CodeOffset offset) const;
  size_t code_size() const { return translator_.used(); }
  bool has_x87_code() const { return has_x87_code_; }

 private:
  struct Destination {
    const Block* block = nullptr;
    CodeOffset entry = 0;           // of the block, or else of a gate; 0 if there is neither
    std::vector<CodeOffset> links;  // all that want to go there
    bool is_in_table = false;
  };

  const Block* copy(Address rip, int lookahead);
  void copy_successors(const Block& block, int lookahead);
  void add_link(const Link& link);
  void open(Destination& destination, CodeOffset entry);
  void remove(Destination& destination);

  Translator translator_;
  uint32_t vector_size_;
  SiteFinder site_at_;
  Plan plan_;
  std::vector<std::unique_ptr<Block>> blocks_;  // by id, which is also their order in the code
  mutable std::vector<uint16_t> packed_sizes_;  // by id
  std::map<Address, Destination> destinations_;
  bool has_x87_code_ = false;
};

}  // namespace ripwalk::tracer::burst
