#include "output/answers/fault_text.h"

#include <fmt/format.h>

#include "model/counts.h"
#include "output/text/heap_text.h"
#include "output/text/name_width.h"
#include "output/text/names.h"

namespace ripwalk::output {
namespace {

using Kind = analysis::Fault::Kind;

constexpr size_t label_width = 13;

std::string culprit_text(const analysis::Fault& fault, const Terminal& terminal) {
  const Site* const own = fault.caller.site ? fault.caller.site : fault.culprit.site;
  if (!own) return "before the trace began";
  std::string text = fmt::format("{} (step {})", call_place_text(*own), fault.culprit.step);
  if (fault.caller.site)
    text +=
        ", by " + brief_name(without_parameters(function_of(fault.culprit.site->loc)), name_width);
  const std::optional<analysis::SourcePlace> place = analysis::own_place_of(*own);
  if (own->source && place && place->src == own->src) {
    const std::string& line = own->source->text;
    const std::string code =
        safe_text(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
    text += "  " + terminal.paint(Style::source, shortened(code, terminal.width / 2));
  }
  return text;
}

// "in the frame of greet, 8 bytes past the end of the 16-byte array name".
std::string frame_text(const analysis::Fault& fault, const Terminal& terminal) {
  std::string text = "in the frame of " + brief_name(without_parameters(fault.frame), name_width);
  for (const auto& array : fault.arrays) {
    const uint64_t gap = fault.reach.range.start - array.range.end;
    text += fmt::format(", {} past the end of the {}-byte array {}",
                        gap == 0 ? "just" : counted(gap, "byte"), grouped(array.range.size()),
                        terminal.paint(Style::variable, brief_variable(array.name, name_width)));
  }
  return text;
}

std::string target_text(const analysis::Fault& fault, const Terminal& terminal) {
  if (fault.is_on_stack()) return frame_text(fault, terminal);
  const AddressRange range = fault.reach.range;
  const std::string name =
      fault.reach.name.empty()
          ? fmt::format("{:#x}", range.start.value)
          : terminal.paint(Style::variable, brief_variable(fault.reach.name, name_width));
  if (!fault.block) return name + " is in no heap block";
  std::string text = name + " is " + spot_text(range.start, *fault.block, fault.type);
  if (fault.kind == Kind::past_end && range.start < fault.block->range.end)
    text += fmt::format(", and {} from there go {} too far", counted(range.size(), "byte"),
                        grouped(range.end - fault.block->range.end));
  return text;
}

// "a write to a freed block".
std::string fault_title(const analysis::Fault& fault) {
  const bool writes = fault.reach.is_write;
  switch (fault.kind) {
    case Kind::freed: return writes ? "a write to a freed block" : "a read of a freed block";
    case Kind::past_end:
      return writes ? "a write past the end of a block" : "a read past the end of a block";
    case Kind::before_start:
      return writes ? "a write before the start of a block" : "a read before the start of a block";
    case Kind::uninitialised: return "a read of memory that was not set after its allocation";
    case Kind::double_free: return "a block is freed twice";
    case Kind::canary: return "a write over the stack protector's canary";
    case Kind::return_address: return "a write over a return address";
    default: return "a pointer is freed that no allocator gave";
  }
}

}  // namespace

std::string fault_text(const analysis::Fault& fault, const Terminal& terminal) {
  std::string text = terminal.paint(Style::bad, "The cause: " + fault_title(fault)) + '\n';
  const auto add_line = [&](std::string_view label, const std::string& line) {
    const std::string margin(2 + label_width, ' ');
    append_wrapped(text += "  " + padded(label, label_width), line, terminal.width - margin.size(),
                   margin);
    text += '\n';
  };
  add_line(fault.is_a_free()      ? "freed"
           : fault.reach.is_write ? "written"
                                  : "read",
           culprit_text(fault, terminal));
  add_line("where", target_text(fault, terminal));
  if (fault.block) add_line("allocated", heap_call_text(fault.block->allocated, Callers::shown));
  if (fault.block && fault.block->freed)
    add_line(fault.is_a_free() ? "first freed" : "freed",
             heap_call_text(*fault.block->freed, Callers::shown));
  if (fault.victim)
    add_line("by then", "that was " +
                            spot_text(fault.reach.range.start, *fault.victim, fault.victim_type) +
                            ", allocated " + heap_call_text(fault.victim->allocated));
  return text;
}

}  // namespace ripwalk::output
