#include "analysis/profile/statistics.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "analysis/chunks/shortcut.h"
#include "analysis/profile/call_follower.h"
#include "x86/operands.h"

namespace ripwalk::analysis {
namespace {

template <typename T>
void sort_by(std::vector<T>& tallies, uint64_t T::* count) {
  std::ranges::sort(tallies, [&](const T& a, const T& b) {
    return std::tie(b.*count, a.name) < std::tie(a.*count, b.name);
  });
}

std::vector<Tally> ranked(const auto& counts) {
  std::vector<Tally> tallies;
  tallies.reserve(counts.size());
  for (const auto& [name, count] : counts) tallies.push_back({std::string(name), count});
  sort_by(tallies, &Tally::count);
  return tallies;
}

// Functions of one name in several files are one row.
std::vector<FunctionTally> ranked(std::vector<FunctionTally> functions) {
  std::ranges::sort(functions, {}, &FunctionTally::name);
  std::vector<FunctionTally> merged;
  for (const FunctionTally& function : functions) {
    if (function.total == 0) continue;
    if (merged.empty() || merged.back().name != function.name) merged.push_back({function.name});
    merged.back().self += function.self;
    merged.back().total += function.total;
    merged.back().calls += function.calls;
  }
  sort_by(merged, &FunctionTally::self);
  return merged;
}

class InstructionCounter {
 public:
  // Counts the instruction at the start of `bytes` and returns its size.
  size_t add(std::span<const uint8_t> bytes, Architecture architecture, uint64_t times) {
    const std::optional<x86::Outline> outline = x86::outline(bytes, architecture, &named_);
    total_ += times;
    mnemonics_[outline ? outline->mnemonic : "(bad)"] += times;
    if (!outline) return 1;
    for (const std::string_view name : named_) registers_[name] += times;
    return outline->size;
  }

  Statistics result() const {
    return {
        .instructions = total_, .mnemonics = ranked(mnemonics_), .registers = ranked(registers_)};
  }

 private:
  uint64_t total_ = 0;
  std::unordered_map<std::string_view, uint64_t> mnemonics_;
  std::unordered_map<std::string_view, uint64_t> registers_;
  std::vector<std::string_view> named_;
};

class TraceCounter : public CallFollower {
 public:
  void accept(const Event& event) override {
    CallFollower::accept(event);
    if (const auto* syscall = std::get_if<Syscall>(&event)) ++system_calls_[syscall->call.name];
  }

  Statistics result() {
    for (const BlockTally& block : blocks_.all()) {
      if (!block.shape) continue;
      for (const BlockShape::Member& member : block.shape->members)
        sites_[member.site->id].count += block.count;
      sites_[block.shape->last->id].taken += block.taken;
    }
    InstructionCounter counter;
    for (const BranchTally& site : sites_)
      if (site.site) counter.add(site.site->bytes.span(), site.site->architecture, site.count);
    Statistics statistics = counter.result();
    statistics.of_trace = true;
    statistics.functions = ranked(functions_);
    statistics.system_calls = ranked(system_calls_);
    std::ranges::copy_if(
        sites_, std::back_inserter(statistics.branches),
        [](const BranchTally& site) { return site.site && site.site->flow == Flow::conditional; });
    std::ranges::sort(statistics.branches, {}, [](const BranchTally& branch) {
      return std::pair(~branch.count, branch.site->id);
    });
    for (const auto& [name, folded] : folded_)
      statistics.folded.push_back({name, folded.instructions, folded.calls});
    sort_by(statistics.folded, &FoldedTally::instructions);
    return statistics;
  }

 private:
  struct BlockTally {
    const BlockShape* shape = nullptr;
    uint64_t count = 0;
    uint64_t taken = 0;
  };

  // How many calls of the innermost function are open on the stack.
  uint32_t& nesting(const CallingStack& stack) {
    std::vector<uint32_t>& counts = nestings_[stack.id];
    const uint32_t id = stack.calls.back().callee->id;
    if (id >= counts.size()) counts.resize(id + 1);
    return counts[id];
  }

  void on_enter(CallingStack& stack) override {
    const ProfiledFunction& callee = *stack.calls.back().callee;
    if (callee.id >= functions_.size()) functions_.resize(callee.id + 1);
    if (functions_[callee.id].calls++ == 0) functions_[callee.id].name = callee.name;
    ++nesting(stack);
  }

  void on_leave(CallingStack& stack) override {
    const OpenCall& call = stack.calls.back();
    if (--nesting(stack) == 0) functions_[call.callee->id].total += stack.steps - call.steps_before;
    if (stack.calls.size() == 1) nestings_.erase(stack.id);
  }

  void on_steps(CallingStack& stack, std::span<const Step> steps) override {
    functions_[stack.calls.back().callee->id].self += steps.size();
    for (const Step& step : steps) {
      if (step.site->id >= sites_.size()) sites_.resize(step.site->id + 1);
      BranchTally& site = sites_[step.site->id];
      site = {step.site, site.count + 1, site.taken + step.taken};
      if (const Call* call = step.syscall()) ++system_calls_[call->name];
    }
  }

  void on_block(CallingStack& stack, const PackedBlock& block) override {
    functions_[stack.calls.back().callee->id].self += block.shape->step_count;
    BlockTally& tally = blocks_[*block.shape];
    tally = {block.shape, tally.count + 1, tally.taken + block.taken};
  }

  void on_folded(CallingStack& stack, const Folded& folded) override {
    FoldedTally& tally = folded_[stack.calls.back().callee->name];
    tally.instructions += folded.count;
    tally.calls += !folded.resumed;
  }

  std::vector<BranchTally> sites_;                      // by id, branches or not
  ShapeTable<BlockTally> blocks_;                       // result() adds these to their sites
  std::vector<FunctionTally> functions_;                // by callee id
  std::map<uint32_t, std::vector<uint32_t>> nestings_;  // by stack id
  std::map<std::string, uint64_t> system_calls_;
  std::map<std::string, FoldedTally> folded_;
};

}  // namespace

Statistics count_trace(EventSource& source) {
  TraceCounter counter;
  if (trace::RipReader* const store = store_of(source))
    store->copy_control_flow(counter);
  else
    copy_events(source, counter);
  return counter.result();
}

Statistics count_code(Architecture architecture, std::span<const Code> sections,
                      std::span<const FunctionExtent> functions) {
  InstructionCounter counter;
  std::vector<FunctionTally> tallies;
  for (const Code& section : sections) {
    size_t offset = 0;
    const auto count_until = [&](uint64_t end) {
      uint64_t count = 0;
      for (end = std::min(end, section.bytes.size()); offset < end; ++count)
        offset += counter.add(section.bytes.subspan(offset), architecture, 1);
      return count;
    };
    for (auto function =
             std::ranges::lower_bound(functions, section.address, {}, &FunctionExtent::start);
         function != functions.end() && function->start - section.address < section.bytes.size();
         ++function) {
      count_until(function->start - section.address);
      offset = function->start - section.address;
      const uint64_t count = count_until(offset + function->size);
      tallies.push_back({std::string(function->name), count, count});
    }
    count_until(section.bytes.size());
  }
  Statistics statistics = counter.result();
  statistics.functions = ranked(std::move(tallies));
  return statistics;
}

}  // namespace ripwalk::analysis
