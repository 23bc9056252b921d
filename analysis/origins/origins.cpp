#include "analysis/origins/origins.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/heap/heap_picture.h"
#include "analysis/machine/number_in.h"
#include "analysis/moment/source_line.h"
#include "analysis/moment/touch_watch.h"
#include "analysis/origins/aborts.h"
#include "analysis/origins/annotator.h"
#include "analysis/origins/heap_fault.h"
#include "analysis/origins/printed_text.h"
#include "analysis/origins/stack_fault.h"
#include "analysis/origins/suspect.h"
#include "analysis/values/expression.h"
#include "model/error.h"

namespace ripwalk::analysis {
namespace {

constexpr uint64_t longest_value = 4096;

// How many earlier chunks may be read to check pointers. A crash is worth a longer wait.
constexpr size_t usual_chunks = 4;
constexpr size_t chunks_after_crash = 256;

bool is_rip(std::string_view text) {
  if (text.starts_with('$') || text.starts_with('%')) text.remove_prefix(1);
  return text == "rip" || text == "eip" || text == "RIP";
}

class Inquiry {
 public:
  Inquiry(EventSource& source, const Question& question) : question_(question) {
    answer_.trace = std::make_unique<AskedTrace>(source, question.moment);
  }

  Explanation answer() && {
    choose_subject();
    follow();
    fill_in_subject();

    const PointeeTable& types = *at().thread().process->types;
    const size_t chunks = is_after_crash_ ? chunks_after_crash : usual_chunks;
    if (is_about_canary_)
      answer_.fault = find_stack_fault(answer_, Fault::Kind::canary);
    else if (at().position.crash && is_about_bad_return(answer_))
      answer_.fault = find_stack_fault(answer_, Fault::Kind::return_address);
    if (!answer_.fault) answer_.fault = find_heap_fault(trace(), answer_.chain, types, chunks);
    // Freeing a pointer that was never set is only the symptom.
    if (!answer_.fault || answer_.fault->is_a_free())
      if (auto unset = find_uninitialised_read(trace(), answer_.chain, chunks))
        answer_.fault = std::move(unset);
    if (answer_.fault && answer_.fault->block && !answer_.fault->type)
      answer_.fault->type = type_of(*answer_.fault->block, answer_.chain, types);
    if (!answer_.fault) follow_index(chunks);
    find_block(types);
    return std::move(answer_);
  }

 private:
  AskedTrace& trace() const { return *answer_.trace; }
  const Snapshot& at() const { return *answer_.at; }
  Place& place() { return answer_.subject.place; }

  void go_to(const Moment& moment, ReplayObserver* observer = nullptr) {
    answer_.at = std::make_unique<Snapshot>(trace(), moment, observer);
  }

  void choose_subject() {
    if (!question_.printed.empty()) {
      const PrintedValue printed = find_printed(trace(), question_.printed);
      place() = printed.place;
      return go_to(printed.moment);
    }
    if (const std::optional<AddressRange> range = parse_range(question_.place, 1)) {
      TouchWatch watch({*range});
      go_to(question_.moment, &watch);
      watch.require_touched(at().position, trace().store());
      place() = {.memory = *range};
      return;
    }
    if (question_.moment.line.empty())
      go_to(question_.moment);
    else
      go_to_line();
    is_after_crash_ = at().position.crash.has_value();
    if (question_.place == faulting_operand && is_after_crash_)
      choose_suspect();
    else
      choose_named(question_.place);
  }

  // To the latest piece of it in which the place has a value.
  void go_to_line() {
    constexpr size_t most_pieces = 6;
    const std::vector<uint64_t> steps = arrivals_at(question_.moment, trace().store());
    const bool may_choose = steps.size() > 1 && !parse_register(question_.place);
    for (const uint64_t step :
         std::span(steps).first(may_choose ? std::min(steps.size(), most_pieces) : 0)) {
      go_to({step, question_.moment.thread});
      if (has_value(question_.place, at().position, at().memory)) return;
    }
    go_to({steps[0], question_.moment.thread});
  }

  void choose_suspect() {
    if (std::optional<AbortCause> cause = cause_of_abort(trace(), at())) {
      place() = cause->place;
      is_about_canary_ = cause->is_canary;
      answer_.fault = std::move(cause->fault);
      // Its sites may be stand-ins of the machine that is about to go.
      if (answer_.fault && answer_.fault->culprit.site &&
          answer_.fault->culprit.site->assembly.empty())
        answer_.fault->culprit.site = nullptr;
      return go_to(cause->moment);
    }
    const std::optional<Place> suspect = suspect_of(
        *at().position.crash, at().thread().process->architecture, &at().thread().registers.values);
    if (!suspect)
      throw Error("no one operand is to blame for this signal; name a register or a variable");
    place() = *suspect;
  }

  // A variable that has the name of a flag, such as `of`, comes before it.
  void choose_named(const std::string& text) {
    std::optional<Place> reg = is_rip(text) ? Place{.name = "rip"} : parse_register(text);
    if (reg && reg->name.starts_with("mm"))
      reg->reg = x86::holder_of_mmx(*reg->reg, at().thread().registers.values);
    if (!reg || reg->is_flags()) answer_.variable = find_value(text, at().position, at().memory);

    if (const std::optional<Value>& variable = answer_.variable) {
      const std::vector<Source> sources = variable->sources();
      if (variable->parts.size() == 1 && variable->parts[0].kind != Storage::Kind::value &&
          sources.size() == 1)
        place() = sources[0].place;
      place().name = text;
    } else if (reg) {
      place() = *reg;
    } else if (text == faulting_operand) {
      throw Error(
          "'fault' takes the step 'end' of a trace that reaches a crash; make one with "
          "'ripwalk record PROGRAM'");
    } else {
      throw Error(fmt::format(
          "'{}' is no register or variable at step {}; give {}, rip, an address such as 0x404028, "
          "or {}",
          text, at().position.step, register_examples, variable_examples(at().position)));
    }
  }

  bool is_about_rip() { return !answer_.variable && is_rip(place().name); }

  // A caller's registers are asked about where it made its call.
  void follow() {
    std::map<uint64_t, std::vector<Place>, std::greater<>> by_step;
    for (const Source& source :
         answer_.variable ? answer_.variable->sources() : std::vector<Source>{{place()}})
      by_step[source.step.value_or(at().position.step)].push_back(source.place);

    Chain& chain = answer_.chain;
    for (const auto& [step, places] : by_step) {
      size_t chunks_left = SIZE_MAX;
      Chain part = search(trace(), {step, at().thread().number},
                          is_about_rip() ? std::nullopt : std::optional(places),
                          {.links = question_.most_links}, chunks_left);
      std::ranges::move(part.links, std::back_inserter(chain.links));
      chain.left_out += part.left_out;
      chain.stopped_early |= part.stopped_early;
      chain.gave_up |= part.gave_up;
    }

    // An address alone is shown with the whole word that holds it.
    const bool is_bare =
        question_.printed.empty() && place().name.empty() && place().memory.size() == 1;
    const std::optional<AddressRange> access =
        annotate(trace(), at().moment(), chain, is_bare ? place().memory : AddressRange{});
    if (access && access->size() <= 8) place().memory = *access;
  }

  void fill_in_subject() {
    PlaceValue& subject = answer_.subject;
    const AddressRange range = place().memory;
    if (answer_.variable) {
      subject.type = answer_.variable->type;
      subject.value = answer_.variable->read(at().memory, longest_value);
      if (subject.value.size() < subject.type->size) subject.value.clear();
    } else if (place().reg) {
      take_register(subject, at().thread().registers);
    } else if (is_about_rip()) {
      const Datum rip{.word = at().position.frame.rip.value};
      subject.value.assign(rip.bytes(8).begin(), rip.bytes(8).end());
    } else {
      const VariablePart part =
          variable_at(range.start, range.size(), at().thread(), &at().position.site());
      place().name = part.name;
      subject.type = part.type;
      subject.value.resize(range.size() <= longest_value ? range.size() : 0);
      if (at().memory.read(range.start, subject.value) < subject.value.size())
        subject.value.clear();
    }
    if (!range.empty()) subject.lies_in = at().thread().process->kind_of(range.start);
  }

  // A value that was never written says little, and which entry was read says more.
  void follow_index(size_t chunks) {
    const std::vector<Link>& links = answer_.chain.links;
    if (std::ranges::count_if(links, &Link::is_origin) != 1) return;
    const Link& origin = *std::ranges::find_if(links, &Link::is_origin);
    if (origin.kind != Link::Kind::earlier || origin.made.lies_in != AddressKind::static_data)
      return;
    for (const Link& link : std::views::reverse(links))
      for (const Reach& reach : link.reaches)
        if (!reach.is_write && !reach.pointers.empty() &&
            reach.range.overlaps(origin.made.place.memory)) {
          answer_.index_chain = pointer_chain(trace(), link, reach, chunks);
          return;
        }
  }

  void find_block(const PointeeTable& types) {
    const PlaceValue& subject = answer_.subject;
    if (trace().heap().is_empty()) return;
    answer_.in_block = place().memory.start;
    answer_.block = at().block_near(answer_.in_block);
    const bool may_point = subject.value.size() == word_size(at().thread().process->architecture) &&
                           (!subject.type || subject.type->kind == TypeKind::pointer);
    if (!answer_.block && may_point) {
      answer_.in_block = {number_in(subject.value)};
      answer_.block = at().block_near(answer_.in_block);
    }
    if (!answer_.block) return;
    answer_.block_type = at().type_of(*answer_.block);
    if (!answer_.block_type) answer_.block_type = type_of(*answer_.block, answer_.chain, types);
    for (const Link& link : answer_.chain.links)
      for (const Reach& reach : link.reaches)
        if (!answer_.block_type && reach.pointee && link.step >= answer_.block->allocated.done_at &&
            answer_.block->range.contains(reach.range.start) &&
            count_in(*answer_.block, *reach.pointee) > 0)
          answer_.block_type = reach.pointee;
  }

  const Question& question_;
  Explanation answer_;
  bool is_after_crash_ = false;
  bool is_about_canary_ = false;
};

}  // namespace

Explanation find_origins(EventSource& source, const Question& question) {
  parse_range(question.place, 1);  // fails early
  return Inquiry(source, question).answer();
}

}  // namespace ripwalk::analysis
