// Turns a thread's steps into acts, whose lines and values compare between two builds.
#pragma once

#include <deque>

#include "analysis/diff/lines/listing.h"
#include "analysis/diff/pairing/thread_cursor.h"

namespace ripwalk::analysis::diff {

// Stands for any address in a module, a stack or a mapping, since those move with each build.
constexpr Digest some_address = 0x5a17'ed0a'dd7e'55e5;

// What is worked out once for each site of a trace.
struct Code {
  Code(const Site& its_site, const Listing& listing);

  const Site* site;
  Operation operation;
  const ListedLine* line;      // null without debug information
  Digest place = 0;            // its line, the same in both builds
  bool is_recompiled = false;  // its function is
  bool is_new = false;         // the other build runs the line, but with no such instruction

  bool is_edited() const { return line && line->is_edited; }
};

// A step, or a folded call.
struct Act {
  struct Input {
    Register reg = Register::end;  // `end` for memory
    AddressRange range;
    Digest value = 0;
    bool is_address = false;  // it only says where memory is accessed
  };

  const Code* code = nullptr;   // for a folded call, that of the step before it
  const Code* named = nullptr;  // that, or the last with a line: clang gives none to merged code
  uint64_t step = 0;
  int32_t depth = 0;
  Digest key = 0;    // what it does, and on which line
  Digest value = 0;  // what it makes, stores, compares or passes
  Number shown{.size = 0};
  std::array<Input, 8> all_inputs;
  size_t input_count = 0;
  AddressRange written;
  std::shared_ptr<const Folded> folded;

  bool is_vague = false;  // `value` has some_address in it, so equal values may yet differ
  bool reads_static_data = false;
  bool writes_stack = false;
  bool is_matched = false;  // the other run has done the same, in another order

  std::span<const Input> inputs() const { return {all_inputs.data(), input_count}; }
  bool is(Operation::Kind kind) const { return !folded && code->operation.kind == kind; }
  bool awaits_match() const { return !is_matched && (folded || code->operation.is_work()); }
};

class ActQueue {
 public:
  ActQueue(ThreadCursor& lane, const Listing& listing, SiteTable<Code>& codes)
      : lane_(lane), listing_(listing), codes_(codes) {}

  // True if there are that many acts, or the lane has ended.
  bool fill(size_t count);
  bool has_ended() const { return has_ended_; }

  std::deque<Act> acts;

 private:
  void add(const Step& step);
  void add(const Folded& folded);
  void blur_jump_table();
  void add_inputs(Act& act, const Step& step) const;
  void add_result(Act& act, const Step& step) const;
  void add_value(Act& act, std::span<const uint8_t> bytes) const;
  Digest digest(uint64_t word) const;
  Digest digest(std::span<const uint8_t> bytes) const;
  Digest digest_of_place(Address address) const;

  ThreadCursor& lane_;
  const Listing& listing_;
  SiteTable<Code>& codes_;
  const Code* last_code_ = nullptr;
  const Code* last_named_ = nullptr;
  bool has_ended_ = false;
};

}  // namespace ripwalk::analysis::diff
