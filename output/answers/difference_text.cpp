#include "output/answers/difference_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "output/answers/diff_words.h"
#include "output/text/backtrace_text.h"
#include "output/text/instruction_text.h"
#include "output/text/names.h"

namespace ripwalk::output {
namespace {

using namespace analysis::diff;

constexpr size_t name_width = 48;
constexpr size_t source_width = 60;

std::string place_of(const StepLocation& location) {
  if (!location.src.empty()) return brief_src(location.src);
  return loc_of(location).empty() ? "the start" : brief_loc(loc_of(location), name_width);
}

// A branch's address means nothing in the other run, so it goes by its name.
std::string instruction_of(const StepLocation& location) {
  if (!location.site) return {};
  const std::string assembly = safe_text(location.site->assembly);
  const std::string target = branch_target_text(x86::DecodedSite(*location.site), name_width);
  return target.empty() ? assembly : assembly.substr(0, assembly.rfind(' ') + 1) + target;
}

std::string call_of(const Difference& difference) {
  return brief_name(
      spelled_call(difference.call, difference.arguments.value_or(std::vector<NamedValue>())),
      2 * name_width);
}

// "value: A=12  B=8".
std::string values_text(const std::vector<ValuePair>& pairs, const Terminal& terminal) {
  std::string text;
  for (const ValuePair& pair : pairs) {
    const SpelledPair named = spelled(pair);
    const auto value = [&](size_t side) {
      return terminal.paint(Style::value, safe_text(named.values[side]));
    };
    if (!text.empty()) text += "   ";
    text += terminal.paint(Style::variable, safe_text(named.name)) + ": ";
    text += named.values[0] == named.values[1] ? value(0)
                                               : fmt::format("A={}  B={}", value(0), value(1));
  }
  return text;
}

std::string steps_of(const Both<uint64_t>& steps) {
  if (steps[0] == steps[1]) return fmt::format("step {}", steps[0]);
  return fmt::format("step {} of A and {} of B", steps[0], steps[1]);
}

class Wording {
 public:
  Wording(const Difference& difference, const Terminal& terminal)
      : difference_(difference), terminal_(terminal) {}

  std::string in_full() {
    if (difference_.line) return parting_line(*difference_.line);
    line(0, terminal_.paint(Style::bold, headline()) + " at " + line_of(difference_.at[0]));
    add_evidence();
    for (size_t side = 0; side < 2 && difference_.detours; ++side) add_detour(side);
    if (const auto& meeting = difference_.meeting)
      line(2, "they meet again at " + meeting_place((*meeting)[0]));
    else if (is_parting())
      line(2, "they never meet again");
    line(2, terminal_.paint(Style::faint, circumstances()));
    if (std::string cause = cause_text(); !cause.empty()) line(0, cause);
    return text_;
  }

  std::string title() const {
    const std::string what =
        difference_.call.empty() ? instruction_of(difference_.at[0]) : call_of(difference_);
    return fmt::format("{}  {}  {}", terminal_.paint(Style::function, place_of(difference_.at[0])),
                       terminal_.paint(Style::mnemonic, what),
                       is_parting() ? outcomes() : values_text(difference_.values, terminal_));
  }

  std::string in_brief() {
    const std::string text = padded(name_of(difference_.kind), 7) + "  " + title();
    std::string note = steps_of({difference_.at[0].step, difference_.at[1].step});
    if (difference_.count > 1) note = counted(difference_.count, "time") + " from " + note;
    if (difference_.noise) note += fmt::format("; {}", description_of(*difference_.noise));
    line(2, text + "  " + terminal_.paint(Style::faint, '(' + note + ')'));
    return text_;
  }

 private:
  bool is_parting() const { return difference_.outcomes.has_value(); }

  void line(size_t indent, const std::string& text) {
    const std::string margin(indent + 4, ' ');
    text_.append(indent, ' ');
    append_wrapped(text_, text, std::max(terminal_.width, 2 * margin.size()) - margin.size(),
                   margin);
    text_ += '\n';
  }

  std::string headline() const {
    switch (difference_.kind) {
      case Level::control: return "control flow diverges";
      case Level::address: return "addresses differ";
      default: break;
    }
    if (is_parting()) return "calls diverge";
    return difference_.call.empty() ? "values differ" : call_of(difference_) + " differs";
  }

  std::string parting_line(const PartingLine& parting) {
    const auto& [a, b] = difference_.at;
    const auto label = [&](size_t side) {
      return terminal_.paint(Style::bold, side == 0 ? "A" : "B") + "  ";
    };
    const auto line_in = [&](size_t side) {
      const std::optional<std::string>& text = parting.texts[side];
      return text ? line_of(difference_.at[side], *text) : "has no such line";
    };
    // A is taken for the older build, so the user has B's lines at hand.
    const size_t shown = parting.texts[1].has_value();
    line(0, terminal_.paint(Style::bold, "the builds part") + " at " +
                (parting.is_edited ? line_of(difference_.at[shown], "") + ", which was edited"
                                   : line_in(shown)));
    for (size_t side = 0; side < 2 && parting.is_edited; ++side)
      line(2, label(side) + line_in(side));
    if (instruction_of(a) != instruction_of(b))
      for (size_t side = 0; side < 2; ++side)
        if (const StepLocation& at = difference_.at[side]; at.site)
          line(4, label(side) + terminal_.paint(Style::mnemonic, instruction_of(at)));
    if (!difference_.values.empty()) line(4, values_text(difference_.values, terminal_));
    line(2, terminal_.paint(Style::faint, circumstances()));
    return text_;
  }

  std::string line_of(const StepLocation& location) const {
    const SourceLine* const source = location.site ? location.site->source : nullptr;
    return line_of(location, source ? source->text : "");
  }

  std::string line_of(const StepLocation& location, const std::string& text) const {
    const std::string source = safe_text(text);
    const size_t start = source.find_first_not_of(' ');
    std::string place = terminal_.paint(Style::function, place_of(location));
    if (start == std::string::npos) return place;
    return place + "   " +
           terminal_.paint(Style::source, shortened(source.substr(start), source_width));
  }

  std::string outcomes() const {
    const auto outcome = [&](size_t side) {
      return terminal_.paint(Style::notice, safe_text(spelled((*difference_.outcomes)[side])));
    };
    return fmt::format("A: {}   B: {}", outcome(0), outcome(1));
  }

  void add_evidence() {
    const std::string values = values_text(difference_.values, terminal_);
    if (!difference_.call.empty() || difference_.kind == Level::calls) {
      for (const ValuePair& named : difference_.values) line(4, values_text({named}, terminal_));
      if (is_parting()) line(4, outcomes());
      return;
    }
    const std::string instruction = instruction_of(difference_.at[0]);
    const std::string comparison =
        difference_.comparison ? instruction_of(*difference_.comparison) : "";
    const size_t width = std::max(display_width(instruction), display_width(comparison)) + 4;
    const auto row = [&](const std::string& left, const std::string& right) {
      line(4, padded(terminal_.paint(Style::mnemonic, left), width) + right);
    };
    if (!comparison.empty()) row(comparison, values);
    row(instruction, is_parting() ? outcomes() : values);
  }

  void add_detour(size_t side) {
    const Detour& detour = (*difference_.detours)[side];
    if ((*difference_.detours)[0].steps + (*difference_.detours)[1].steps == 0) return;
    std::string text = terminal_.paint(Style::bold, side == 0 ? "A" : "B") + "  ";
    if (detour.steps == 0 && detour.calls.empty()) return line(2, text + "nothing of its own");
    // Its first steps may only finish the line of the branch.
    const auto other_line = std::ranges::find_if(detour.lines, [&](const StepLocation& location) {
      return location.src != difference_.at[side].src;
    });
    if (!detour.lines.empty())
      text +=
          line_of(other_line == detour.lines.end() ? detour.lines.front() : *other_line) + "   ";
    text += counted(detour.steps, "instruction");
    for (const std::string& call : detour.calls)
      text += (&call == detour.calls.data() ? ", calling " : ", ") + brief_name(call, name_width);
    if (detour.effect)
      text += ", " + terminal_.paint(Style::value, safe_text(spelled(*detour.effect)));
    line(2, text);
  }

  static std::string meeting_place(const StepLocation& location) {
    return brief_loc(loc_of(location), name_width) +
           (location.src.empty() ? "" : ", " + brief_src(location.src));
  }

  std::string circumstances() const {
    std::string text = steps_of({difference_.at[0].step, difference_.at[1].step});
    if (difference_.thread != first_thread) text += ", " + named(difference_.thread);
    if (!difference_.backtrace.empty())
      text += ", in " + backtrace_summary(difference_.backtrace, 6);
    if (difference_.count > 1) text += "; " + counted(difference_.count, "time") + " in all";
    return text;
  }

  std::string cause_text() const {
    if (difference_.noise)
      return "value came from " +
             terminal_.paint(Style::notice, description_of(*difference_.noise));
    const std::optional<Origin>& origin = difference_.origin;
    if (!origin) return {};
    std::string text = fmt::format(
        "value came from {} at {}",
        terminal_.paint(Style::notice, brief_name(spelled(origin->source), 2 * name_width)),
        terminal_.paint(Style::function, place_of(origin->at)));
    return origin->values.empty() ? text : text + "   " + values_text(origin->values, terminal_);
  }

  const Difference& difference_;
  const Terminal& terminal_;
  std::string text_;
};

}  // namespace

std::string difference_in_full(const Difference& difference, const Terminal& terminal) {
  return Wording(difference, terminal).in_full();
}

std::string difference_title(const Difference& difference, const Terminal& terminal) {
  return Wording(difference, terminal).title();
}

std::string difference_in_brief(const Difference& difference, const Terminal& terminal) {
  return Wording(difference, terminal).in_brief();
}

}  // namespace ripwalk::output
