#include "analysis/diff/evidence.h"

#include <algorithm>

#include "analysis/machine/number_in.h"
#include "analysis/machine/variable_part.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_frames = 16;
constexpr size_t most_characters = 40;
constexpr size_t most_bytes = 16;

Both<Value> around_difference(Both<std::string_view> both, bool is_text) {
  const size_t window = is_text ? most_characters : most_bytes;
  const size_t equal = std::ranges::mismatch(both[0], both[1]).in1 - both[0].begin();
  const size_t from = equal < window ? 0 : equal - window / 4;
  const auto excerpt = [&](std::string_view all) {
    return Excerpt{std::string(all.substr(from, window)), is_text, from != 0,
                   all.size() > from + window};
  };
  return {excerpt(both[0]), excerpt(both[1])};
}

}  // namespace

StepLocation last_location(const ThreadCursor& lane) {
  return lane.last_site() ? location_of(*lane.last_site(), lane.last_number())
                          : StepLocation{lane.number()};
}

StepLocation head_location(const ThreadCursor& lane) {
  return lane.step() ? location_of(*lane.step()->site, lane.number()) : last_location(lane);
}

void place_at(Difference& difference, const Lanes& lanes, const Site* site,
              Both<StepLocation> locations) {
  const ThreadState& thread = lanes[0]->thread();
  difference.thread = thread.number;
  difference.at = std::move(locations);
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
           {head_location(a), head_location(*lanes[1])});
}

Action next_action(const ThreadCursor& lane) {
  using enum Action::Kind;
  if (lane.ended()) return {lane.last_site() ? ends : lacks_thread};
  if (const Step* step = lane.step()) return {goes_on, step->site->loc, step->site->rip.value};
  if (const auto* signal = lane.event<Signal>()) return {gets_signal, signal->name};
  if (const auto* exec = lane.event<Exec>()) return {executes, exec->program};
  if (const auto* state = lane.event<State>()) {
    if (state->backtrace.empty()) return {is_traced_again};
    return {is_traced_from, state->backtrace[0].loc, state->backtrace[0].rip.value};
  }
  const auto* const folded = lane.event<Folded>();
  if (!folded) return {forks};
  if (folded->ending == Folded::Ending::callback) return {is_called_back, folded->call.name};
  if (folded->ending == Folded::Ending::jumped) return {jumps_out, folded->call.name};
  return {folded->resumed ? returns : calls, folded->call.name};
}

TypeKind type_of(const Access& access, const Site& site, const ThreadCursor& lane) {
  const Type* const type = variable_of(access, lane.thread(), site).type;
  return type && type->kind < TypeKind::array ? type->kind : TypeKind::unknown;
}

Value address_value(Address address, const ProcessState& process) {
  const Module* const module = process.module_at(address);
  if (!module) return Pointer{address, process.kind_of(address)};
  if (const Global* global = process.global_at(address))
    return SymbolOffset{global->name, address - global->address, /*is_variable=*/true};
  if (const Function* function = process.function_at(address))
    return SymbolOffset{function->name, address - function->range.start};
  return SymbolOffset{std::string(file_name_of(*module)), address.value - module->bias};
}

Value number_value(const Number& number, const ProcessState& process) {
  const bool may_point = number.type == TypeKind::unknown || number.type == TypeKind::pointer;
  if (may_point && number.size == word_size(process.architecture) &&
      process.kind_of({number.bits}) != AddressKind::unknown)
    return address_value({number.bits}, process);
  return number;
}

Value argument_value(const Argument& argument, const ProcessState& process) {
  if (argument.text) return string_values({*argument.text, ""})[0];
  if (argument.type == ArgumentType::unknown)
    return number_value({argument.value, word_size(process.architecture)}, process);
  if (argument.type >= ArgumentType::pointer) return address_value({argument.value}, process);
  return TypedWord{argument.value, argument.type};
}

Both<Value> argument_values(const Both<const Argument*>& arguments, const Lanes& lanes) {
  const auto& [a, b] = arguments;
  if (a->text && b->text && a->text != b->text) return string_values({*a->text, *b->text});
  return {argument_value({a->value, a->type}, lanes[0]->process()),
          argument_value({b->value, b->type}, lanes[1]->process())};
}

Both<Value> byte_values(Both<std::span<const uint8_t>> bytes, const Lanes& lanes, Number form) {
  const auto number = [&](size_t side) {
    form.bits = number_in(bytes[side]);
    form.size = bytes[side].size();
    return number_value(form, lanes[side]->process());
  };
  if (std::ranges::all_of(bytes, [](auto one) { return !one.empty() && one.size() <= 8; }))
    return {number(0), number(1)};
  const auto is_text = [](std::span<const uint8_t> all) {
    return std::ranges::all_of(all, [](uint8_t c) { return (c >= ' ' && c <= '~') || c == '\n'; });
  };
  return around_difference({as_text(bytes[0]), as_text(bytes[1])},
                           std::ranges::all_of(bytes, is_text));
}

Both<Value> string_values(Both<std::string_view> strings) {
  return around_difference(strings, /*is_text=*/true);
}

Both<Value> stream_values(const Both<const ByteStream*>& streams) {
  const auto& [a, b] = streams;
  if (a->start != b->start) return string_values({a->start, b->start});
  return {StreamSize{a->size}, StreamSize{b->size, /*is_second=*/true}};
}

}  // namespace ripwalk::analysis::diff
