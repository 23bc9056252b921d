#include "analysis/origins/origins.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/chunks/shortcut.h"
#include "analysis/chunks/temporary_store.h"
#include "analysis/origins/annotator.h"
#include "analysis/origins/earlier_chunks.h"
#include "analysis/origins/suspect.h"
#include "model/error.h"

namespace ripwalk::analysis {
namespace {

bool is_rip(std::string_view text) {
  if (text.starts_with('$') || text.starts_with('%')) text.remove_prefix(1);
  return text == "rip" || text == "eip" || text == "RIP";
}

// Nothing for rip. A variable that has the name of a flag, such as `of`, comes before it.
std::optional<Place> resolve(const Question& question, const Position& position) {
  const std::string& text = question.place;
  if (text == faulting_operand && position.crash) {
    auto suspect = suspect_of(*position.crash, position.thread->process->architecture,
                              &position.thread->registers.values);
    if (!suspect)
      throw Error("no one operand is to blame for this signal; name a register or a variable");
    return is_rip(suspect->name) ? std::nullopt : suspect;
  }
  if (is_rip(text)) return std::nullopt;
  if (const auto range = parse_range(text, 1)) return Place{.memory = *range};
  std::optional<Place> reg = parse_register(text);
  if (reg && reg->name.starts_with("mm"))
    reg->reg = x86::holder_of_mmx(*reg->reg, position.thread->registers.values);
  if (reg && !reg->is_flags()) return reg;
  if (auto variable = find_variable(position, text)) return variable;
  if (reg) return reg;
  if (text == faulting_operand)
    throw Error(
        "'fault' takes the step 'end' of a trace that reaches a crash; make one with "
        "'ripwalk record PROGRAM'");
  throw Error(
      fmt::format("'{}' is no register or variable at step {}; give {}, rip, an address such as "
                  "0x404028, or {}",
                  text, position.step, register_examples, variable_examples(position)));
}

Chain search(trace::RipReader& store, const Question& question, std::optional<Place>& place) {
  Machine machine(Follow::no_memory);
  History history(machine);
  // The history must have no gap, so it sees only the chunk of the moment.
  Shortcut way(store, machine, question.moment);
  way.skip_to_goal();
  const Position position = replay(way, machine, question.moment, &history);
  place = resolve(question, position);
  EarlierChunks earlier(store, position.step, machine, history);
  Chain chain = backtrack(
      history, {position.thread->number, position.thread->process->number, position.step, place},
      question.most_links, [&](const Needs& needs) { return earlier.next(needs); });
  for (Link& link : chain.links)
    if (link.site) link.site = &store.site(link.site->id);
  return chain;
}

// Those that an Annotator must see.
std::set<size_t> chunks_with(const std::vector<Link>& links, const trace::RipReader& store) {
  std::set<size_t> chunks;
  for (const Link& link : links) {
    if (link.site || link.event) chunks.insert(store.chunk_of(link.step));
    // An event is told with the step that called it, which came before its first stretch.
    for (const uint64_t event : {link.event.value_or(0), link.call_event}) {
      if (event == 0) continue;
      const size_t chunk = store.chunk_of_event(event);
      chunks.insert(
          {chunk, store.chunk_of(std::max<uint64_t>(store.chunks()[chunk].first_step, 1) - 1)});
    }
  }
  return chunks;
}

}  // namespace

Explanation find_origins(EventSource& source, const Question& question) {
  parse_range(question.place, 1);  // fails early
  std::unique_ptr<trace::RipReader> copy =
      store_of(source) ? nullptr : store_up_to(source, question.moment.step);
  trace::RipReader& store = copy ? *copy : *store_of(source);
  std::optional<Place> place;
  Chain chain = search(store, question, place);

  // An address alone is shown with the whole word that holds it.
  const AddressRange asked = place ? place->memory : AddressRange{};
  const AddressRange around =
      range_at(asked.start - std::min<uint64_t>(asked.start.value, 8), asked.size() + 16);
  Explanation explanation{.copy = std::move(copy),
                          .machine = Machine(Follow::stacks, {around}),
                          .subject = {place.value_or(Place{.name = "rip"})},
                          .chain = std::move(chain)};
  Annotator annotator(explanation.machine, explanation.chain.links, explanation.subject);
  Shortcut way(store, explanation.machine, question.moment,
               chunks_with(explanation.chain.links, store));
  explanation.position = replay(way, explanation.machine, question.moment, &annotator);
  annotator.finish(explanation.position);
  return explanation;
}

}  // namespace ripwalk::analysis
