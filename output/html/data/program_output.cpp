#include "output/html/data/program_output.h"

#include <unistd.h>

#include "abi/call_traits.h"
#include "analysis/machine/number_in.h"
#include "output/html/data/shown_text.h"
#include "output/text/calls.h"

namespace ripwalk::output::html {
namespace {

using abi::argument;
using abi::CallTraits;

bool is_insertion(const Call& call) { return call.name.find("operator<<") != std::string::npos; }

// Inside a character, or beside a joiner, which only shows as text between its neighbours.
bool splits_letters(std::string_view before, std::string_view after) {
  const auto is_beside = [&](std::string_view joiner) {
    return before.ends_with(joiner) || after.starts_with(joiner);
  };
  return !after.empty() && ((static_cast<uint8_t>(after.front()) & 0xc0) == 0x80 ||
                            is_beside("\u200c") || is_beside("\u200d"));
}

// Compilers turn fputs into fwrite, whose text no argument records. Its copy in the buffer does.
std::optional<std::string> copied_text(const Folded& fwrite,
                                       const analysis::ProcessState& process) {
  const uint64_t size = argument(fwrite.call, 1) * argument(fwrite.call, 2);
  std::optional<std::string> text;
  fwrite.for_each_write([&](AddressRange range, std::span<const uint8_t> known) {
    const bool is_in_buffer = fwrite.allocated.empty()
                                  ? process.kind_of(range.start) == analysis::AddressKind::heap
                                  : range.start == fwrite.allocated.front().start;
    if (is_in_buffer && range.size() == size && known.size() == size)
      text.emplace(known.begin(), known.end());
  });
  return text;
}

std::string held_text(const Folded& folded, const analysis::ThreadState& thread) {
  Call call{folded.call.name, folded.call.args};
  if (is_insertion(call) && call.args.size() == 2)
    return "cout << " + argument_text(call.args[1], {&thread});
  if (call.name.starts_with("fwrite")) call.args[0].text = copied_text(folded, *thread.process);
  return call_text(call, {}, {&thread});
}

}  // namespace

void ProgramOutput::add(const Global& global) {
  if (global.name == "stdout") stdout_variable_ = global.address;
  if (global.name == "std::cout") cout_ = global.address;
}

void ProgramOutput::add(StepIndex at, const Step& step) {
  for (const Access& read : step.reads()) {
    if (!read.has_value) continue;
    if (const Call* const call = step.syscall())
      add_write(at, *call, read.address, read.bytes());
    else if (read.address == stdout_variable_)
      stdout_ = Address{analysis::number_in(read.bytes())};
  }
}

void ProgramOutput::add(StepIndex at, const Syscall& syscall) {
  for (const MemoryBlock& block : syscall.reads)
    add_write(at, syscall.call, block.address, block.bytes);
}

void ProgramOutput::add_write(StepIndex at, const Call& system_call, Address source,
                              std::span<const uint8_t> bytes) {
  constexpr size_t most_output = 4 << 20;
  if (!abi::traits_of(system_call.name).has(CallTraits::writes)) return;
  const uint64_t descriptor = argument(system_call, 0);
  if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) return;
  if (descriptor == STDOUT_FILENO) last_write_ = at;
  // A write from anywhere but the buffer overtakes the text that waits there.
  if (held_memory_.overlaps(range_at(source, bytes.size()))) release_held(at);
  if (size_ > most_output) return;
  append(at, descriptor == STDERR_FILENO, as_text(bytes));
  size_ += bytes.size();
  if (size_ > most_output)
    pieces_.push_back({at, true, "\n[The page holds only the first 4 MiB of output.]\n"});
}

void ProgramOutput::append(StepIndex at, bool is_error, std::string_view bytes) {
  const bool has_same_stream = !pieces_.empty() && pieces_.back().is_error == is_error;
  // A full buffer can end anywhere. What belongs together then shows from its first write on.
  constexpr size_t longest_rest = 12;
  for (size_t i = 0; i < longest_rest && has_same_stream; ++i) {
    if (!splits_letters(pieces_.back().bytes, bytes)) break;
    pieces_.back().bytes += bytes.front();
    bytes.remove_prefix(1);
  }
  if (!has_same_stream || pieces_.back().at != at) pieces_.push_back({at, is_error});
  pieces_.back().bytes += bytes;
}

void ProgramOutput::release_held(StepIndex at) {
  for (auto call = held_.rbegin(); call != held_.rend() && call->until == never; ++call)
    call->until = at;
  held_memory_ = {};
}

bool ProgramOutput::prints_to_stdout(const Call& call) const {
  const CallTraits& traits = abi::traits_of(call.name);
  if (traits.has(CallTraits::to_stdout)) return true;
  if (!traits.has(CallTraits::prints) && !is_insertion(call)) return false;
  const Address stream{argument(call, traits.destination)};
  return stream == stdout_ || stream == cout_;
}

void ProgramOutput::add(StepIndex at, const Folded& folded, const analysis::ThreadState& thread) {
  if (folded.resumed || last_write_ == at || !prints_to_stdout(folded.call)) return;
  held_.push_back({at, held_text(folded, thread)});
  for (const AddressRange range : folded.writes) held_memory_.add(range);
}

void ProgramOutput::write(trace::JsonText& json) const {
  json.key("output").array(pieces_, [&](const Piece& piece) {
    json.object([&] {
      json.key("at").number(piece.at);
      json.key("stream").string(piece.is_error ? "error" : "out");
      json.key("text").string(safe_text_keeping(piece.bytes, "\t\n"));
    });
  });
  json.key("held").array(held_, [&](const HeldCall& call) {
    json.object([&] {
      json.key("at").number(call.at);
      if (call.until != never) json.key("until").number(call.until);
      json.key("text").string(call.text);
    });
  });
}

}  // namespace ripwalk::output::html
