#include "output/text/column_layout.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace ripwalk::output {

ColumnLayout::ColumnLayout(trace::OutputFile& file, Terminal terminal)
    : file_(file), terminal_(terminal), most_levels_(std::min<size_t>(terminal.width / 20, 12)) {
  draw_margins();
}

void ColumnLayout::draw_margins() {
  margins_.clear();
  std::string bars;
  for (size_t level = 0; level <= most_levels_; ++level, bars += "│ ")
    margins_.push_back(std::string(gutter_, ' ') + terminal_.paint(Style::faint, bars));
}

void ColumnLayout::slide(int32_t depth) {
  depth_ = depth;
  shallowest_ = std::clamp<int64_t>(shallowest_, depth - static_cast<int64_t>(most_levels_), depth);
  level_ = depth - shallowest_;
}

void ColumnLayout::widen_gutter(uint64_t step) {
  for (; step >= next_wider_ && next_wider_ <= UINT64_MAX / 10; next_wider_ *= 10) ++gutter_;
  draw_margins();
}

void ColumnLayout::step(uint64_t number, std::string_view head, size_t head_width, size_t column,
                        std::string_view remark) {
  const std::string& margin = margins_[level_];
  const size_t start = std::max(column, head_width + 2);
  // The gutter fits the number, so most have as many digits as it has room for.
  const size_t count = number >= next_wider_ / 10 ? gutter_ - 1 : std::to_string(number).size();
  const auto put_number = [&](char* line) {
    std::to_chars(line + gutter_ - 1 - count, line + gutter_ - 1, number);
  };
  // A remark has at least as many bytes as columns, so most need no measuring.
  if (start + remark.size() > room() && start + display_width(remark) > room()) {
    text_ = margin;
    put_number(text_.data());
    return long_step(head, head_width, column, remark);
  }
  // A fill of a fixed size takes no call.
  constexpr size_t usual_gap = 64;
  char* const line = file_.reserve(margin.size() + head.size() + start + remark.size() + usual_gap);
  char* end = line + margin.copy(line, margin.size());
  put_number(line);
  end += head.copy(end, head.size());
  if (!remark.empty()) {
    std::memset(end, ' ', usual_gap);
    if (start - head_width > usual_gap) std::memset(end, ' ', start - head_width);
    end += start - head_width;
    end += remark.copy(end, remark.size());
  }
  *end++ = '\n';
  file_.commit(end);
}

void ColumnLayout::long_step(std::string_view head, size_t head_width, size_t column,
                             std::string_view remark) {
  constexpr size_t least_remark_width = 32;
  // Starting a little early is better than wrapping.
  const size_t width = display_width(remark);
  const bool fits_beside = head_width + 2 + width <= room();
  const size_t wanted = std::min(std::max(width, least_remark_width), room() * 3 / 4);
  const size_t start = fits_beside ? room() - width : std::min(column, room() - wanted);
  remark_margin_.assign(margins_[level_]).append(start, ' ');
  if (head_width <= room())
    text_ += head;
  else
    text_ += shortened(head, room());
  if (!remark.empty()) {
    if (head_width + 2 > start)
      text_.append("\n").append(remark_margin_);
    else
      text_.append(start - head_width, ' ');
    append_wrapped(text_, remark, room() - start, remark_margin_);
  }
  file_.write(text_ += '\n');
}

void ColumnLayout::line(std::string_view text, size_t indent) {
  if (const std::string& margin = margins_[level_]; indent == 0 && text.size() <= room()) {
    char* end = file_.reserve(margin.size() + text.size() + 1);
    end += margin.copy(end, margin.size());
    end += text.copy(end, text.size());
    *end++ = '\n';
    return file_.commit(end);
  }
  text_ = margins_[level_];
  text_.append(indent, ' ').append(text);
  shorten(text_, text_.size() - text.size(), room() - indent);
  file_.write(text_ += '\n');
}

void ColumnLayout::wrapped(std::string_view text, size_t indent) {
  if (indent + text.size() <= room() || indent + display_width(text) <= room())
    return line(text, indent);
  const size_t hanging = indent + 4;
  text_ = margins_[level_] + std::string(indent, ' ');
  append_wrapped(text_, text, room() - hanging, margins_[level_] + std::string(hanging, ' '));
  file_.write(text_ += '\n');
}

void ColumnLayout::notice(std::string_view text, Style style) {
  text_.clear();
  for (size_t i = 1; i < gutter_; ++i) text_ += "─";
  text_ = terminal_.paint(Style::faint, text_) + ' ';
  append_wrapped(text_, terminal_.paint(style, text), terminal_.width - gutter_, margins_[0]);
  file_.write(text_ += '\n');
}

}  // namespace ripwalk::output
