#include "output/text/instruction_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/machine/file_offset.h"
#include "output/teaching/encoding_text.h"
#include "output/teaching/explanation.h"
#include "output/text/names.h"
#include "output/text/numbers.h"
#include "x86/format.h"

namespace ripwalk::output {
namespace {

std::string offset_text(const Site& site) {
  if (site.function) return fmt::format("+{}", site.rip - site.function->range.start);
  const std::string_view offset = std::string_view(site.loc).substr(function_of(site.loc).size());
  return offset.empty() ? fmt::format("{:#x}", site.rip.value) : safe_text(offset);
}

}  // namespace

std::string branch_target_text(const x86::DecodedSite& decoded, size_t width) {
  const auto& [site, instruction, semantics] = decoded;
  if (!instruction.target || instruction.flow == Flow::next ||
      std::ranges::any_of(instruction.memory, &x86::MemoryOperand::read))
    return {};
  const Address target = *instruction.target;
  const Function* const own = site.function;
  if (own && own->range.contains(target) && site.flow != Flow::call)
    return brief_offset(*own, target);
  if (own && target == own->range.start) return brief_name(own->name, width);
  if (!site.target.empty()) return brief_loc(site.target, width);
  const std::string loc = analysis::file_offset_loc(site, target);
  return loc.empty() ? fmt::format("{:#x}", target.value) : safe_text(loc);
}

std::string assembly_text(const x86::DecodedSite& decoded, Syntax syntax,
                          const Terminal& terminal) {
  constexpr size_t mnemonic_width = 4;
  const Site& site = decoded.site;
  if (!decoded.is_valid()) return safe_text(site.assembly);
  auto [mnemonic, operands] = x86::format_pieces(decoded.instruction, syntax);
  if (const std::string target = branch_target_text(decoded, terminal.width / 2); !target.empty())
    operands = {terminal.paint(site.flow == Flow::call ? Style::function : Style::bold, target)};
  std::string text = terminal.paint(Style::mnemonic, mnemonic);
  if (!operands.empty()) text = padded(text, mnemonic_width);
  for (const std::string& operand : operands)
    text.append(&operand == operands.data() ? " " : ",").append(operand);
  return text;
}

std::string head_text(const x86::DecodedSite& decoded, Syntax syntax, const Terminal& terminal) {
  constexpr size_t offset_width = 7;
  constexpr size_t most_bytes = 5;
  const Site& site = decoded.site;
  std::string lead =
      padded("  " + offset_text(site) + ' ', site.function ? offset_width : offset_width + 4);
  if (has_room_for_bytes(terminal))
    lead += padded(bytes_text(site.bytes.span(), most_bytes), 3 * most_bytes + 1);
  return terminal.paint(Style::faint, lead) + assembly_text(decoded, syntax, terminal);
}

std::string source_text(const Site& site, const Terminal& terminal) {
  constexpr std::string_view blanks = " \t\r";
  if (site.src.empty()) return {};
  std::string text = terminal.paint(Style::faint, brief_src(site.src));
  const std::string inlined =
      site.inlined.empty()
          ? ""
          : "  inlined " + brief_name(without_parameters(site.inlined), terminal.width / 4);
  std::string_view line = site.source ? std::string_view(site.source->text) : "";
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  if (!line.empty()) {
    text += "  " +
            terminal.paint(Style::source, safe_text(line.substr(line.find_first_not_of(blanks))));
    text = shortened(text, terminal.width - display_width(inlined));
  }
  return text + terminal.paint(Style::faint, inlined);
}

std::string explanation_text(const x86::DecodedSite& decoded, const Terminal& terminal,
                             std::string_view margin) {
  constexpr size_t number_width = 17;
  constexpr size_t name_width = 13;
  constexpr size_t least_meaning_width = 48;
  std::string lines;
  if (!decoded.is_valid()) return lines;
  const auto add_wrapped = [&](std::string_view lead, std::string_view text) {
    const size_t indent = display_width(lead);
    append_wrapped(lines.append(margin).append(lead), text, terminal.width - indent,
                   std::string(margin).append(indent, ' '));
    lines += '\n';
  };
  add_wrapped("", explain(decoded));

  const auto add_row = [&](const std::string& number, std::string_view name,
                           const std::string& meaning) {
    const std::string lead =
        "  " + terminal.paint(Style::faint, padded(number, number_width)) + ' ';
    const std::string label = terminal.paint(Style::mnemonic, name);
    if (terminal.width >= number_width + name_width + least_meaning_width)
      add_wrapped(lead + padded(label, name_width), meaning);
    else
      add_wrapped(lead, label + ": " + meaning);
  };
  add_row(fmt::format("{:#x}", decoded.site.rip.value), "rip", "the instruction address");
  for (const auto& [name, meaning, bits, bytes] : explain_encoding(decoded.instruction))
    add_row(bits.empty() ? bytes : fmt::format("{}  {}", bytes, bits), name, meaning);
  return lines;
}

}  // namespace ripwalk::output
