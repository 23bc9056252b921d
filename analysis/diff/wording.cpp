#include "analysis/diff/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analysis/machine/file_offset.h"
#include "analysis/machine/number_in.h"
#include "x86/bits.h"
#include "x86/conditions.h"
#include "x86/instruction.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_frames = 16;
constexpr size_t most_characters = 40;
constexpr size_t most_bytes = 16;

std::string literal(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    if (c == '"' || c == '\\' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

// What `show` makes of a window of each, with … where more is left out.
Both<std::string> around_difference(Both<std::string_view> both, size_t window, const auto& show) {
  const size_t equal = std::ranges::mismatch(both[0], both[1]).in1 - both[0].begin();
  const size_t from = equal < window ? 0 : equal - window / 4;
  Both<std::string> texts;
  for (size_t side = 0; side < 2; ++side)
    texts[side] = fmt::format("{}{}{}", from != 0 ? "…" : "", show(both[side].substr(from, window)),
                              both[side].size() > from + window ? "…" : "");
  return texts;
}

std::string branch_target(const Site& site) {
  if (site.flow == Flow::next || !site.target.empty())
    return site.flow == Flow::next ? "" : site.target;
  const auto instruction = x86::decode(site.bytes.span(), site.rip, site.architecture);
  if (!instruction || !instruction->target) return {};
  if (!site.function || !site.function->range.contains(*instruction->target))
    return file_offset_loc(site, *instruction->target);
  return fmt::format("{}+{:#x}", site.function->name,
                     *instruction->target - site.function->range.start);
}

}  // namespace

StepLocation spot_of(const Site& site, uint64_t step) {
  return {step,          site.loc.empty() ? fmt::format("{:#x}", site.rip.value) : site.loc,
          site.src,      site.source ? site.source->text : "",
          site.assembly, branch_target(site)};
}

StepLocation last_spot(const ThreadCursor& lane) {
  return lane.last_site() ? spot_of(*lane.last_site(), lane.last_number())
                          : StepLocation{lane.number()};
}

StepLocation head_spot(const ThreadCursor& lane) {
  return lane.step() ? spot_of(*lane.step()->site, lane.number()) : last_spot(lane);
}

void place_at(Difference& difference, const Lanes& lanes, const Site* site,
              Both<StepLocation> spots) {
  const ThreadState& thread = lanes[0]->thread();
  difference.thread = thread.number;
  difference.at = std::move(spots);
  if (!site) return;
  difference.backtrace = thread.backtrace(frame_at(*site), most_frames);
  // A call that has been made is a frame already.
  Backtrace& frames = difference.backtrace;
  if (site == thread.last_site && site->flow == Flow::call && frames.size() > 1)
    frames.erase(frames.begin());
  const auto main =
      std::ranges::find(frames, "main", [](const Frame& frame) { return function_of(frame.loc); });
  if (main != frames.end()) frames.erase(main + 1, frames.end());
}

void place_at_heads(Difference& difference, const Lanes& lanes) {
  const ThreadCursor& a = *lanes[0];
  place_at(difference, lanes, a.step() ? a.step()->site : a.last_site(),
           {head_spot(a), head_spot(*lanes[1])});
}

std::string address_text(Address address, const ProcessState& process) {
  const auto offset_in = [&](std::string_view name, Address start) {
    return address == start ? std::string(name) : fmt::format("{}+{:#x}", name, address - start);
  };
  if (const Module* module = process.module_at(address)) {
    if (const Global* global = process.global_at(address))
      return '&' + offset_in(global->name, global->address);
    if (const Function* function = process.function_at(address))
      return offset_in(function->name, function->range.start);
    return offset_in(file_name(module->path), {module->bias});
  }
  const std::string_view kind = name_of(process.kind_of(address));
  return kind.empty() ? "" : fmt::format("{:#x} ({})", address.value, kind);
}

std::string number_text(uint64_t value, uint32_t size, const ProcessState& process) {
  if (size == word_size(process.architecture))
    if (std::string text = address_text({value}, process); !text.empty()) return text;
  if (size == 1 && value >= ' ' && value <= '~')
    return fmt::format("{} '{}'", value, static_cast<char>(value));
  const int64_t number = size == 1 ? static_cast<int64_t>(value) : x86::sign_extend(value, size);
  const bool is_small = number >= INT32_MIN && number <= INT32_MAX;
  return is_small ? std::to_string(number) : fmt::format("{:#x}", value);
}

std::string floating_text(uint64_t bits, uint32_t size) {
  return size == 4 ? fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)))
                   : fmt::format("{}", std::bit_cast<double>(bits));
}

std::string argument_text(const Argument& argument, const ProcessState& process) {
  if (argument.text) return string_text({*argument.text, ""})[0];
  switch (argument.type) {
    case ArgumentType::int32: return number_text(x86::truncate(argument.value, 4), 4, process);
    case ArgumentType::int64: return std::to_string(static_cast<int64_t>(argument.value));
    case ArgumentType::size: return std::to_string(argument.value);
    case ArgumentType::flags: return fmt::format("{:#x}", argument.value);
    case ArgumentType::character: return number_text(argument.value, 1, process);
    case ArgumentType::float32: return floating_text(argument.value, 4);
    case ArgumentType::float64: return floating_text(argument.value, 8);
    default: return number_text(argument.value, word_size(process.architecture), process);
  }
}

Both<std::string> argument_texts(const Both<const Argument*>& arguments, const Lanes& lanes) {
  const auto& [a, b] = arguments;
  if (a->text && b->text && a->text != b->text) return string_text({*a->text, *b->text});
  return {argument_text({a->value, a->type}, lanes[0]->process()),
          argument_text({b->value, b->type}, lanes[1]->process())};
}

Both<std::string> bytes_text(Both<std::span<const uint8_t>> bytes, const Lanes& lanes) {
  Both<std::string> texts;
  Both<std::string_view> raw;
  for (size_t side = 0; side < 2; ++side) {
    raw[side] = {reinterpret_cast<const char*>(bytes[side].data()), bytes[side].size()};
    if (!raw[side].empty() && raw[side].size() <= 8)
      texts[side] = number_text(number_in(bytes[side]), raw[side].size(), lanes[side]->process());
  }
  if (!texts[0].empty() && !texts[1].empty()) return texts;
  const auto is_text = [](std::string_view all) {
    return std::ranges::all_of(all, [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; });
  };
  if (is_text(raw[0]) && is_text(raw[1])) return string_text(raw);
  return around_difference(raw, most_bytes, [](std::string_view window) {
    std::string digits;
    for (const char c : window) digits += fmt::format("{:02x}", static_cast<uint8_t>(c));
    return digits;
  });
}

Both<std::string> string_text(Both<std::string_view> strings) {
  return around_difference(strings, most_characters, literal);
}

Both<std::string> stream_text(const Both<const ByteStream*>& streams) {
  if (streams[0]->start != streams[1]->start)
    return string_text({streams[0]->start, streams[1]->start});
  return {fmt::format("{} bytes", streams[0]->size),
          fmt::format("{} other bytes", streams[1]->size)};
}

std::string flags_text(uint64_t rflags, uint64_t which) {
  std::string text;
  x86::append_flags(text, rflags, which);
  return text;
}

std::string status_text(const ExitStatus& status) {
  return status.code ? fmt::format("exit status {}", *status.code) : "killed by " + status.signal;
}

std::string function_text(std::string_view name) {
  return std::string(name) + (name.find('(') == std::string_view::npos ? "()" : "");
}

}  // namespace ripwalk::analysis::diff
