#include "analysis/diff/pairing/written_streams.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "analysis/machine/known_calls.h"

namespace ripwalk::analysis::diff {
namespace {

using abi::CallTraits;

// What these libraries do is in the table of traits. Any other may do anything.
bool is_language_runtime(std::string_view module) {
  return std::ranges::any_of(std::array{"libc.", "libm.", "libstdc++.", "libgcc_s.", "ld-"},
                             [&](const char* start) { return module.starts_with(start); });
}

bool has_cut_string(const Call& call) {
  return std::ranges::any_of(call.args, &Argument::text_cut);
}

bool maps_file_for_writing(const Call& call) {
  return (argument(call, 2) & PROT_WRITE) &&
         (argument(call, 3) & (MAP_SHARED | MAP_ANONYMOUS)) == MAP_SHARED;
}

}  // namespace

void WrittenStreams::follow(ProcessNumber process, const Step& system_call) {
  std::vector<std::span<const uint8_t>> reads;
  for (const Access& read : system_call.reads())
    if (read.has_value) reads.push_back(read.bytes());
  follow(process, *system_call.syscall(), reads);
  written_in_call_ = 0;
}

void WrittenStreams::follow(ProcessNumber process, const Syscall& syscall) {
  std::vector<std::span<const uint8_t>> reads;
  reads.reserve(syscall.reads.size());
  for (const MemoryBlock& block : syscall.reads) reads.emplace_back(block.bytes);
  follow(process, syscall.call, reads);
}

void WrittenStreams::follow(ProcessNumber process, const Call& call,
                            const std::vector<std::span<const uint8_t>>& reads) {
  const CallTraits& traits = abi::traits_of(call.name);
  is_flushed_ |= call.name == "exit_group" && process == first_process;
  spawns_ |= traits.has(CallTraits::spawns);
  if (!call.result || !call.error.empty()) return;
  if (traits.has(CallTraits::maps) && maps_file_for_writing(call))
    streams_[{process, argument(call, 4)}].is_partial = true;
  if (!traits.has(CallTraits::writes | CallTraits::relays)) return;

  Stream& stream = streams_[{process, argument(call, traits.destination)}];
  uint64_t left = call.result->value;
  written_in_call_ += left;
  if (traits.has(CallTraits::writes))
    for (const std::span<const uint8_t> bytes : reads) {
      const uint64_t taken = std::min<uint64_t>(left, bytes.size());
      stream.bytes.add(bytes.first(taken));
      left -= taken;
    }
  stream.is_partial |= left != 0;
}

void WrittenStreams::follow(const Folded& folded) {
  const Call& call = folded.call;
  const CallTraits& traits = abi::traits_of(call.name);
  const uint64_t written = std::exchange(written_in_call_, 0);
  const uint64_t stream =
      traits.has(CallTraits::to_stdout) ? 0 : argument(call, traits.destination);
  spawns_ |= traits.has(CallTraits::spawns);
  has_exit_handlers_ |= traits.has(CallTraits::runs_at_exit);
  if (!is_language_runtime(folded.module)) {
    unflushed_.insert(0);
  } else if (traits.has(CallTraits::flushes)) {
    if (stream == 0) unflushed_.clear();
    unflushed_.erase(stream);
  } else if (traits.has(CallTraits::prints) &&
             (traits.has(CallTraits::hides_text) || has_cut_string(call))) {
    const bool went_straight_out =
        call.name == "fwrite" && written == argument(call, 1) * argument(call, 2);
    if (!went_straight_out) unflushed_.insert(stream);
  }
}

void WrittenStreams::follow(const Function& traced) {
  traces_printing_ |= abi::traits_of(traced.name).has(CallTraits::prints);
}

bool may_read_unseen_data(const Folded& folded) {
  const Call& call = folded.call;
  const CallTraits& traits = abi::traits_of(call.name);
  if (!is_language_runtime(folded.module) || folded.resumed || has_cut_string(call) ||
      traits.has(CallTraits::hides_text))
    return true;
  if (traits.has(CallTraits::prints | CallTraits::flushes | CallTraits::frees)) return false;
  const bool lacks_prototype = call.result && call.result->type == ArgumentType::unknown;
  return lacks_prototype || std::ranges::any_of(call.args, [](const Argument& argument) {
           return argument.value != 0 && (argument.type == ArgumentType::pointer ||
                                          argument.type == ArgumentType::unknown);
         });
}

}  // namespace ripwalk::analysis::diff
