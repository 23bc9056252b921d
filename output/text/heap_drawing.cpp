#include "output/text/heap_drawing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/counts.h"
#include "output/text/heap_text.h"
#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/value_text.h"

namespace ripwalk::output {
namespace {

constexpr size_t address_width = 16;
constexpr size_t value_width = 20;
constexpr std::string_view rule = "──────────────────────";

// "#2", "#2+8" or "the end of #2".
std::string arrow_text(analysis::Arrow arrow, const analysis::HeapPicture& picture) {
  const analysis::HeapBlock& block = picture.blocks[arrow.block].block;
  std::string text = fmt::format("#{}", arrow.block + 1);
  if (arrow.offset != 0)
    text = arrow.offset == block.range.size() ? "the end of " + text
                                              : fmt::format("{}+{}", text, arrow.offset);
  return block.freed ? text + " (freed)" : text;
}

class Drawing {
 public:
  Drawing(const analysis::HeapPicture& picture, const MemoryReader& memory,
          const analysis::ThreadState& thread, const Terminal& terminal)
      : picture_(picture), memory_(memory), thread_(thread), terminal_(terminal) {}

  std::string draw() && {
    for (size_t index = 0; index < picture_.blocks.size(); ++index) add_block(index);
    if (picture_.is_cut)
      text_ +=
          "  " + faint("there is more; --blocks N draws N blocks, however long that takes") + '\n';
    return std::move(text_);
  }

 private:
  std::string faint(std::string_view text) const { return terminal_.paint(Style::faint, text); }

  void add_line(const std::string& line) { text_ += shortened(line, terminal_.width) + '\n'; }

  void add_border(std::string_view left, std::string_view right, const std::string& note) {
    add_line(std::string(address_width + 1, ' ') + faint(fmt::format("{}{}{}", left, rule, right)) +
             ' ' + note);
  }

  void add_row(Address address, const std::string& value, std::string label) {
    if (display_width(value) > value_width) label += " = " + value;
    add_line(fmt::format("{} {} {} {}{}{}",
                         faint(right_aligned(fmt::format("{:#x}", address.value), address_width)),
                         faint("│"), right_aligned(shortened(value, value_width), value_width),
                         faint("│"), label.empty() ? "" : "  ", label));
  }

  void add_cell(const analysis::HeapCell& cell) {
    const analysis::Value& value = cell.value;
    std::string label = terminal_.paint(Style::variable, brief_variable(value.name, name_width));
    if (!value.type->name.empty())
      label += faint((value.name.empty() ? "(" : " (") +
                     brief_name(value.type->name, name_width / 2) + ')');
    if (value.name.empty() && value.type->name.empty()) label.clear();
    if (cell.arrow) label += (label.empty() ? "→ " : " → ") + arrow_text(*cell.arrow, picture_);
    add_row(*value.address(), value_text(value, memory_, {&thread_}), label);
  }

  void add_block(size_t index) {
    const analysis::DrawnBlock& drawn = picture_.blocks[index];
    const analysis::HeapBlock& block = drawn.block;
    std::string title = terminal_.paint(
        Style::bold, fmt::format("#{} {}", index + 1, block_name(block, drawn.type)));
    if (!drawn.reached_by.empty())
      title +=
          " ← " + terminal_.paint(Style::variable,
                                  safe_text(fmt::format("{}", fmt::join(drawn.reached_by, ", "))));
    add_border("┌", "┐", title);
    if (block.freed)
      add_row(block.range.start, "freed",
              terminal_.paint(Style::bad, "freed " + heap_call_text(*block.freed)));
    for (const analysis::HeapCell& cell : drawn.cells) add_cell(cell);
    if (drawn.bytes_left_out > 0)
      add_row(block.range.end - drawn.bytes_left_out, "…",
              faint(counted(drawn.bytes_left_out, "byte")));
    add_border("└", "┘", faint("allocated " + heap_call_text(block.allocated)));
  }

  const analysis::HeapPicture& picture_;
  const MemoryReader& memory_;
  const analysis::ThreadState& thread_;
  const Terminal& terminal_;
  std::string text_;
};

}  // namespace

std::string heap_drawing(const analysis::HeapPicture& picture, const MemoryReader& memory,
                         const analysis::ThreadState& thread, const Terminal& terminal) {
  return Drawing(picture, memory, thread, terminal).draw();
}

}  // namespace ripwalk::output
