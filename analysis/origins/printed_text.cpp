#include "analysis/origins/printed_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "abi/call_traits.h"
#include "abi/functions/prototype.h"
#include "analysis/machine/number_in.h"
#include "analysis/origins/search.h"
#include "model/error.h"
#include "x86/bits.h"

namespace ripwalk::analysis {
namespace {

using abi::CallTraits;

// The last word of the text that starts with a digit, with its sign. Empty if there is none.
std::string_view last_number_in(std::string_view text) {
  std::string_view last = text.substr(0, 0);
  const auto is_inner = [&](size_t at) {
    const bool is_point =
        text[at] == '.' && at + 1 < text.size() && std::isdigit(static_cast<uint8_t>(text[at + 1]));
    return std::isalnum(static_cast<uint8_t>(text[at])) || is_point;
  };
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    for (end = start; end < text.size() && is_inner(end);) ++end;
    const size_t sign = start > 0 && text[start - 1] == '-';
    if (std::isdigit(static_cast<uint8_t>(text[start])))
      last = text.substr(start - sign, end - start + sign);
  }
  return last;
}

bool is_output(const Call& call) { return abi::traits_of(call.name).has(CallTraits::writes); }
bool fills_stream(const Call& call) { return abi::traits_of(call.name).has(CallTraits::prints); }

class TextFinder {
 public:
  TextFinder(std::string_view text, uint64_t first_step) : text_(text), next_step_(first_step) {}

  void see(const Event& event) {
    if (const auto* steps = std::get_if<Steps>(&event)) {
      next_step_ = steps->first;
      for (const Step& step : steps->steps) {
        if (step.syscall() && is_output(*step.syscall())) see(steps->thread, step.reads());
        ++next_step_;
      }
    } else if (const auto* packed = std::get_if<PackedSteps>(&event)) {
      next_step_ = packed->first + packed->count;
    } else if (const auto* syscall = std::get_if<Syscall>(&event);
               syscall && is_output(syscall->call)) {
      for (const MemoryBlock& block : syscall->reads)
        see(syscall->thread, block.address, block.bytes);
    } else if (const auto* folded = std::get_if<Folded>(&event);
               folded && fills_stream(folded->call)) {
      // What a stream holds back may be written only after the trace has ended.
      folded->for_each_write([&](AddressRange range, std::span<const uint8_t> known) {
        see(folded->thread, range.start, known);
      });
    }
  }

  std::optional<PrintedValue> last;

 private:
  void see(ThreadNumber thread, std::span<const Access> reads) {
    for (size_t i = 0; i < reads.size();) {
      const Address start = reads[i].address;
      std::vector<uint8_t> bytes;
      for (; i < reads.size() && reads[i].address == start + bytes.size(); ++i) {
        if (!reads[i].has_value) return;
        bytes.insert(bytes.end(), reads[i].bytes().begin(), reads[i].bytes().end());
      }
      see(thread, start, bytes);
    }
  }

  void see(ThreadNumber thread, Address start, std::span<const uint8_t> bytes) {
    if (const size_t at = as_text(bytes).rfind(text_); at != std::string_view::npos)
      last = {{next_step_, thread}, {.memory = range_at(start + at, text_.size())}};
  }

  std::string_view text_;
  uint64_t next_step_;
};

PrintedValue find_bytes(trace::RipReader& store, std::string_view text) {
  for (size_t chunk = store.chunks().size(); chunk-- > 0 && !text.empty();) {
    const auto prints = [](const Call& call) { return is_output(call) || fills_stream(call); };
    if (std::ranges::none_of(store.calls_of(chunk), prints)) continue;
    TextFinder finder(text, store.chunks()[chunk].first_step);
    store.allow_packed(true);
    store.seek(chunk, chunk + 1);
    while (const Event* event = store.next()) finder.see(*event);
    if (finder.last) return *finder.last;
  }
  throw Error(
      fmt::format("nothing in the trace prints '{}'; give a shorter part of it, or make a trace of "
                  "the whole run with 'ripwalk record PROGRAM'",
                  text));
}

bool spells(std::string_view number, uint64_t value, uint32_t size) {
  const uint64_t bits = x86::truncate(value, size);
  const std::string_view digits = number.substr(number.starts_with("0x") ? 2 : 0);
  const std::string_view bare =
      digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return number == std::to_string(x86::sign_extend(value, size)) || bare == std::to_string(bits) ||
         bare == fmt::format("{:x}", bits) || bare == fmt::format("{:X}", bits);
}

bool rounds_to(std::string_view number, double value) {
  const size_t point = number.find('.');
  const size_t decimals = point == std::string_view::npos ? 0 : number.size() - point - 1;
  return value != 0 && std::isfinite(value) && number == fmt::format("{:.{}f}", value, decimals);
}

// rdi mostly holds a stream or a format, so it comes last.
std::optional<Place> argument_that_is(std::string_view number, const ThreadState& caller) {
  using enum Register;
  if (caller.process->architecture != Architecture::x86_64) return std::nullopt;
  for (const Register reg : {rsi, rdx, rcx, r8, r9, rdi})
    for (const uint32_t size : {4, 8})
      if (caller.value_of(reg) && spells(number, *caller.value_of(reg), size))
        return register_place(reg, x86::low_bits(size));
  for (Register reg = vector0; reg != vector0 + abi::vector_argument_count; reg = reg + 1)
    if (rounds_to(number, std::bit_cast<double>(number_in(caller.registers.values.bytes(reg)))))
      return register_place(reg, 0xff);
  return std::nullopt;
}

}  // namespace

// Digits come out of a table, so their own chain would end there.
PrintedValue find_printed(AskedTrace& trace, std::string_view text) {
  constexpr size_t most_calls = 4;
  PrintedValue printed = find_bytes(trace.store(), text);
  const std::string_view number = last_number_in(text);
  if (number.empty()) return printed;

  PrintedValue digits{
      printed.moment,
      {.memory =
           range_at(printed.place.memory.start + (number.data() - text.data()), number.size())}};
  size_t chunks_left = 16;
  Chain chain = search(trace, digits.moment, std::vector{digits.place}, {.links = 20}, chunks_left);
  annotate(trace, digits.moment, chain);

  std::set<uint64_t> tried;
  for (const Link& link : chain.links) {
    const bool is_call = link.call && link.kind == Link::Kind::folded_call;
    if (!is_call && !link.caller.site) continue;
    const Moment call{link.caller.site ? link.caller.step : link.step, link.thread};
    if (tried.size() == most_calls || !tried.insert(*call.step).second) continue;
    if (const auto argument = argument_that_is(number, Snapshot(trace, call).thread()))
      return {call, *argument};
  }
  return digits;
}

}  // namespace ripwalk::analysis
