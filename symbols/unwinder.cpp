#include "symbols/unwinder.h"

#include <cstring>
#include <map>
#include <tuple>

#include "symbols/unwind/code_patterns.h"
#include "symbols/unwind/frame_plan.h"
#include "symbols/unwind/remote_unwinder.h"

namespace ripwalk::symbols {
namespace {

// Reading another process costs a system call, and a backtrace reads many neighbouring words.
class BlockReader : public MemoryReader {
 public:
  explicit BlockReader(const MemoryReader& memory) : memory_(memory) {}

  size_t read(Address address, std::span<uint8_t> into) const override {
    const uint64_t offset = address.value % block_size;
    if (offset + into.size() > block_size) return memory_.read(address, into);
    Block& block = blocks_[address.value / block_size % blocks_.size()];
    if (block.start != address - offset) {
      block.start = address - offset;
      block.size = memory_.read(*block.start, block.bytes);
    }
    if (offset + into.size() > block.size) return memory_.read(address, into);
    std::memcpy(into.data(), &block.bytes[offset], into.size());
    return into.size();
  }

 private:
  static constexpr size_t block_size = 2048;

  struct Block {
    std::optional<Address> start;
    size_t size = 0;
    std::array<uint8_t, block_size> bytes;
  };

  const MemoryReader& memory_;
  mutable std::array<Block, 4> blocks_;
};

// All that is fixed about a frame that stands at one address.
struct KnownFrame {
  FramePlan plan;
  CodeLocation place;
  const RemoteUnwinder* libunwind = nullptr;
};

class Walk {
 public:
  Walk(const AddressSpace& space, const MemoryReader& memory, Architecture architecture)
      : space_(space), memory_(memory), architecture_(architecture) {}

  const MemoryReader& memory() const { return memory_; }

  Unwound step(const KnownFrame& known, const FrameRegisters& frame, PcKind pc_kind) const {
    const FramePlan& plan = known.plan;
    if (plan.method == FramePlan::Method::guess) return first_that_returns(plan.rules, frame);
    const Unwound unwound = follow_cfi(known, frame);
    if (!unwound.caller) return unwound;
    // Hand-written code may push without saying so in its CFI, as 32-bit glibc's memcpy does.
    if (pc_kind == PcKind::running && plan.via == Via::cfi && !plan.is_signal_frame &&
        !is_return_address(unwound.caller->rip)) {
      const Routine* const routine = space_.routine_at(frame.rip);
      const Unwound guessed = first_that_returns(
          guess_rules(routine, frame.rip, pc_kind, memory_, architecture_), frame);
      if (guessed.caller) return guessed;
    }
    if (is_plausible(plan, frame, pc_kind, *unwound.caller))
      return {unwound.caller->rsp(), unwound.caller};
    return {unwound.cfa};
  }

 private:
  Unwound follow_cfi(const KnownFrame& known, const FrameRegisters& frame) const {
    if (known.libunwind)
      if (const auto caller = known.libunwind->step(frame, known.plan.inside, memory_))
        return {caller->rsp(), caller};
    // libunwind doesn't give the CFA of the outermost frame.
    const std::vector<FrameRule>& rules = known.plan.rules;
    return rules.empty() ? Unwound{} : rules[0].apply(frame, memory_, architecture_);
  }

  Unwound first_that_returns(const std::vector<FrameRule>& rules,
                             const FrameRegisters& frame) const {
    for (const FrameRule& rule : rules) {
      const Unwound result = rule.apply(frame, memory_, architecture_);
      if (result.caller && result.cfa > frame.rsp() && is_return_address(result.caller->rip))
        return result;
    }
    return {};
  }

  // Stacks grow down, and only the kernel moves a thread to another one or to a wild address.
  bool is_plausible(const FramePlan& plan, const FrameRegisters& frame, PcKind pc_kind,
                    const FrameRegisters& caller) const {
    if (plan.is_signal_frame) return caller.rsp() != frame.rsp();
    if (pc_kind == PcKind::calling && caller.rsp() <= frame.rsp()) return false;
    const LoadedFile* const file = space_.file_at(caller.rip);
    return (file && file->has_code_at(caller.rip - 1)) || is_return_address(caller.rip);
  }

  bool is_return_address(Address address) const {
    return follows_call(address, memory_, architecture_) ||
           signal_return_rule(address, memory_, architecture_);
  }

  const AddressSpace& space_;
  BlockReader memory_;
  Architecture architecture_;
};

}  // namespace

struct Unwinder::Cache {
  const KnownFrame& know(const AddressSpace& space, Address rip, PcKind pc_kind,
                         const MemoryReader& memory, Architecture architecture) {
    const LoadedFile* const file = space.file_at(pc_kind == PcKind::calling ? rip - 1 : rip);
    // Code outside files may be rewritten at any time.
    if (!file) return passing = {plan_frame(nullptr, rip, pc_kind, memory, architecture)};

    const Detail detail = space.detail(*file);
    const auto [entry, is_new] = frames.try_emplace({rip, file, pc_kind, detail});
    KnownFrame& known = entry->second;
    if (!is_new) return known;
    known.plan = plan_frame(file, rip, pc_kind, memory, architecture);
    known.place = file->describe(rip, known.plan.inside, detail);
    if (known.plan.method == FramePlan::Method::libunwind)
      known.libunwind = &unwinders.try_emplace(file, *file).first->second;
    return known;
  }

  std::map<std::tuple<Address, const LoadedFile*, PcKind, Detail>, KnownFrame> frames;
  std::map<const LoadedFile*, RemoteUnwinder> unwinders;
  KnownFrame passing;
};

Unwinder::Unwinder() : cache_(std::make_unique<Cache>()) {}
Unwinder::~Unwinder() = default;

Backtrace Unwinder::backtrace(const AddressSpace& space, const Registers& registers,
                              const MemoryReader& memory, Architecture architecture) {
  const Walk walk(space, memory, architecture);
  FrameRegisters frame{registers.rip};
  for (size_t index = 0; index < frame.general.size(); ++index)
    frame.general[index] = registers[Register::rax + index];

  Backtrace frames;
  PcKind pc_kind = PcKind::running;
  std::optional<Via> found_via;
  while (true) {
    const KnownFrame& known = cache_->know(space, frame.rip, pc_kind, walk.memory(), architecture);
    const Unwound unwound = walk.step(known, frame, pc_kind);
    frames.push_back({frame.rip, known.place.loc, known.place.src, known.place.inlined,
                      found_via.value_or(known.plan.via), unwound.cfa});
    if (frames.size() >= max_frames || !unwound.caller) return frames;
    frame = *unwound.caller;
    pc_kind = known.plan.is_signal_frame ? PcKind::running : PcKind::calling;
    found_via = known.plan.via;
  }
}

}  // namespace ripwalk::symbols
