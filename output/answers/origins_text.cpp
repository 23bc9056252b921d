#include <fmt/format.h>

#include <algorithm>

#include "analysis/origins/inputs.h"
#include "output/answers/fault_text.h"
#include "output/answers/moment_text.h"
#include "output/answers/origins_report.h"
#include "output/text/calls.h"
#include "output/text/heap_text.h"
#include "output/text/instruction_text.h"
#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/value_text.h"

namespace ripwalk::output {
namespace {

using namespace analysis;
using Kind = Link::Kind;

std::string name_text(const Place& place, const Terminal& terminal) {
  return terminal.paint(Style::variable, place.name.empty()
                                             ? fmt::format("[{:#x}]", place.memory.start.value)
                                             : brief_name(place.name, name_width));
}

// Any text or structure may have that size too.
bool is_long_double(const PlaceValue& holding) {
  if (holding.value.size() != x87_size) return false;
  return (holding.place.reg && !is_vector(*holding.place.reg)) || looks_like_float(holding.value);
}

std::string held_text(const PlaceValue& holding) {
  if (holding.place.is_flags()) return flags_text(number_in(holding.value), holding.place.mask);
  std::string text;
  const bool is_integer_register = holding.place.reg && !is_vector(*holding.place.reg);
  const bool looks_like_double =
      holding.value.size() == 8 && number_in(holding.value) != 0 && looks_like_float(holding.value);
  if (is_integer_register && holding.value.size() <= 8 && (holding.floating || looks_like_double))
    append_floating_bits(text, holding.value);
  else if (holding.type)
    append_typed(text, *holding.type, holding.value, {});
  else if (holding.floating || is_long_double(holding))
    append_floating(text, holding.value);
  else
    append_bytes(text, holding.value, {}, {});
  return text;
}

std::string function_text(const Site& site) {
  return brief_name(without_parameters(site.inlined.empty() ? function_of(site.loc) : site.inlined),
                    name_width);
}

std::string where_text(const Link& link) {
  if (!link.site) return "";
  const std::string function = function_text(*link.site);
  return (function.empty() ? "" : " in " + function) +
         (link.site->src.empty() ? "" : ", " + brief_src(link.site->src)) +
         (link.caller.site ? ", called " + call_place_text(*link.caller.site) : "");
}

std::string input_text(const Input& input) {
  constexpr size_t longest_text = 60;
  const std::string text = quoted(first_characters(input.text, longest_text));
  const std::string at = input.offset ? fmt::format("offset {} of ", *input.offset) : "";
  switch (input.kind) {
    case Input::Kind::argument: return fmt::format("{}argv[{}], {}", at, input.index, text);
    case Input::Kind::environment: return "the environment";
    default: return at + (input.text.empty() ? "standard input" : "the file " + text);
  }
}

std::string maker_text(const Link& link, const Terminal& terminal) {
  const std::string call = link.call ? call_text(*link.call, terminal) : "";
  const bool is_result =
      link.made.place.reg == Register::rax || link.made.place.reg == Register::vector0;
  switch (link.kind) {
    case Kind::constant: return "a constant";
    case Kind::stack_address: return "an address on the stack";
    case Kind::processor: return "given by the CPU";
    case Kind::kernel: return "set by the kernel";
    case Kind::allocation:
      return link.block ? "a new " + block_name(*link.block, nullptr) : "a new block";
    case Kind::system_call:
      return (is_result ? "the result of the system call " : "written by the system call ") + call;
    case Kind::folded_call:
      if (!link.parameter.empty())
        return fmt::format("passed as argument {} by {}", safe_text(link.parameter), call);
      return (is_result ? "the result of " : "left by ") + call;
    case Kind::argument: return "argument " + safe_text(link.parameter);
    case Kind::earlier: {
      const std::string_view kind = name_of(link.made.lies_in);
      return (kind.empty() ? "" : std::string(kind) + ", ") +
             (link.step == 0 ? "there before the trace began"
                             : fmt::format("there when tracing began at step {}", link.step));
    }
    case Kind::doubt: return "perhaps changed by the system call " + call;
    default: break;
  }
  std::string text = link.call                 ? "through " + call + " from "
                     : link.kind == Kind::copy ? "from "
                                               : "computed from ";
  for (const Place& source : link.from)
    text += (&source == link.from.data() ? "" : ", ") + name_text(source, terminal);
  return text;
}

// "the result of atoi("12") = 12, in main, a.c:10".
std::string origin_summary(const Link& link, const Terminal& terminal) {
  const std::string maker = link_source_text(link, terminal);
  if (link.kind == Kind::argument && link.site) return maker + " of " + function_text(*link.site);
  return link.is_in_trace() ? maker + (link.site ? "," : "") + where_text(link) : maker;
}

// A library's own source line would say less than the program's does.
std::string called_by(const Link& link, const std::string& heading, const Terminal& terminal) {
  const std::string function = heading.substr(0, heading.find("  "));
  return function + terminal.paint(Style::faint, ", called " + call_place_text(*link.caller.site));
}

std::string links_text(const Chain& chain, const Snapshot& at, const Terminal& terminal) {
  const size_t number_width = std::to_string(at.position.step).size() + 2;
  const size_t instruction_width = terminal.width < 100 ? 32 : 40;
  const std::string margin(number_width + 4, ' ');
  std::string text;
  std::string heading;
  for (const Link& link : chain.links) {
    if (!link.is_in_trace()) continue;
    std::string line =
        terminal.paint(Style::faint, right_aligned(std::to_string(link.step), number_width)) + "  ";
    if (link.site) {
      std::string place = terminal.paint(Style::function, function_text(*link.site));
      if (link.thread != at.thread().number) place += " (" + named(link.thread) + ')';
      if (!link.site->src.empty()) place += "  " + source_text(*link.site, terminal);
      if (link.caller.site) place = called_by(link, place, terminal);
      if (place != std::exchange(heading, place)) text += shortened(place, terminal.width) + '\n';
      line += assembly_text(x86::DecodedSite(*link.site), at.machine.header().syntax, terminal);
    }
    line = padded(line, number_width + 2 + instruction_width) + "  " +
           place_value_text(link.made, terminal) + "  " + maker_text(link, terminal);
    append_wrapped(text, line, terminal.width - margin.size(), margin);
    text += '\n';
    if (link.repeats > 0)
      text += margin +
              terminal.paint(Style::faint, "and " + counted(link.repeats, "time") + " before") +
              '\n';
  }
  return text;
}

std::string notes_text(const Explanation& explanation) {
  const Chain& chain = explanation.chain;
  std::string text;
  if (chain.left_out > 0)
    text += (chain.stopped_early ? "at least " : "") + counted(chain.left_out, "more link") +
            " left out; --limit shows more\n";
  if (chain.gave_up) text += "it was made from too many scattered places to follow them all\n";
  const bool begins_late = std::ranges::count(chain.links, Kind::earlier, &Link::kind) > 0;
  const uint64_t last = explanation.at->machine.header().scope.last;
  const bool has_room_left =
      explanation.at->position.at_end && explanation.at->position.step < last;
  if (begins_late && last != 0 && !has_room_left)
    text += "a larger --last may reach further back\n";
  return text;
}

std::string origins_list(const Chain& chain, const Terminal& terminal) {
  std::string text;
  for (const Link* link : ranked_origins(chain.links)) {
    append_wrapped(text += "  ",
                   place_value_text(link->made, terminal) + ": " + origin_summary(*link, terminal) +
                       (link->is_in_trace() ? fmt::format(" (step {})", link->step) : ""),
                   terminal.width - 4, "    ");
    text += '\n';
  }
  return text;
}

std::string chain_text(const Chain& chain, std::string_view title, const Snapshot& at,
                       const Terminal& terminal) {
  const std::string links = links_text(chain, at, terminal);
  return (links.empty() ? "" : '\n' + links) + '\n' + terminal.paint(Style::bold, title) + '\n' +
         origins_list(chain, terminal);
}

std::string subject_text(const Explanation& explanation, const Terminal& terminal) {
  const Snapshot& at = *explanation.at;
  const PlaceValue& subject = explanation.subject;
  std::string text =
      place_value_text(subject, terminal) + (subject.value.empty() ? " is unknown" : "");
  if (const std::optional<Value>& variable = explanation.variable) {
    const std::string name = name_text(subject.place, terminal);
    const std::string value = value_text(*variable, at.memory, {&at.thread()});
    text = variable->is_optimised_out() ? name + " is optimised out"
           : value == "?"               ? name + " is unknown"
                                        : name + " = " + terminal.paint(Style::value, value);
    if (!variable->address() && !variable->is_optimised_out() && value != "?")
      text += ", " + home_text(*variable) + ',';
  }
  text += ' ' + moment_text(at.machine, at.position) + '\n';
  if (!explanation.block) return text;

  const bool lies_there = explanation.in_block == subject.place.memory.start;
  append_wrapped(text += "  ",
                 (lies_there ? "it is " : "it points ") +
                     spot_text(explanation.in_block, *explanation.block, explanation.block_type) +
                     ", " + lifetime_text(*explanation.block),
                 terminal.width - 4, "    ");
  return text + '\n';
}

}  // namespace

std::string place_value_text(const PlaceValue& holding, const Terminal& terminal) {
  std::string name = name_text(holding.place, terminal);
  if (!holding.variable.empty())
    name +=
        " (" + terminal.paint(Style::variable, brief_variable(holding.variable, name_width)) + ')';
  if (holding.value.empty()) return name;
  const std::string value = terminal.paint(Style::value, held_text(holding));
  return holding.place.is_flags() ? value : name + " = " + value;
}

std::string link_source_text(const Link& link, const Terminal& terminal) {
  std::string maker = maker_text(link, terminal);
  if (!link.input) return maker;
  return input_text(*link.input) + (link.is_in_trace() ? ", " + maker : "");
}

std::string origins_text(const Explanation& explanation, const Terminal& terminal) {
  const Snapshot& at = *explanation.at;
  std::string text = subject_text(explanation, terminal);
  if (explanation.variable && explanation.chain.links.empty()) {
    const auto is_computed = [](const Value::Part& part) {
      return part.kind == Storage::Kind::value;
    };
    if (std::ranges::any_of(explanation.variable->parts, is_computed))
      text += "  the compiler has worked it out, and no step made it\n";
    return text;
  }

  text += chain_text(explanation.chain, "It came from", at, terminal) + notes_text(explanation);
  const auto add_address_chain = [&](const Chain& chain, std::string_view heading,
                                     std::string_view title) {
    if (!chain.links.empty())
      text += '\n' + terminal.paint(Style::bold, heading) + chain_text(chain, title, at, terminal);
  };
  if (explanation.index_chain)
    add_address_chain(*explanation.index_chain, "It was read at this address",
                      "The address came from");
  if (const std::optional<Fault>& fault = explanation.fault) {
    add_address_chain(fault->pointer,
                      fmt::format("The pointer of step {} is to blame", fault->culprit.step),
                      "The pointer came from");
    text += '\n' + fault_text(*fault, terminal);
  }
  return text;
}

}  // namespace ripwalk::output
