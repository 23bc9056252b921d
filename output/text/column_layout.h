// The text view's columns: step numbers, then a bar for each call, then the text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "output/text/terminal.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

class ColumnLayout {
 public:
  ColumnLayout(trace::OutputFile& file, Terminal terminal);

  // Only a few levels are drawn. The window of depths slides to keep `depth` in it.
  void move_to(int32_t depth) {
    if (depth != depth_) slide(depth);
  }
  int32_t depth() const { return depth_; }
  // The bars say how deep a line is only while the window starts at 0.
  bool has_slid() const { return shallowest_ != 0; }
  void make_room_for(uint64_t step) {
    if (step >= next_wider_) [[unlikely]]
      widen_gutter(step);
  }

  // The columns beside the bars, as they are now and at the deepest level.
  size_t room() const { return terminal_.width - gutter_ - 2 * level_; }
  size_t least_room() const { return terminal_.width - gutter_ - 2 * most_levels_; }

  // What starts a line that has no number. It differs whenever room() does.
  const std::string& margin() const { return margins_[level_]; }

  // `head` is `head_width` wide. The remark starts at `column` or after the head, and wraps there.
  void step(uint64_t number, std::string_view head, size_t head_width, size_t column,
            std::string_view remark);
  void line(std::string_view text, size_t indent = 0);  // cut if too long
  void wrapped(std::string_view text, size_t indent = 0);
  // Across the page, whatever the depth.
  void notice(std::string_view text, Style style);
  void raw(std::string_view lines) { file_.write(lines); }

 private:
  void slide(int32_t depth);
  void widen_gutter(uint64_t step);
  void draw_margins();
  void long_step(std::string_view head, size_t head_width, size_t column, std::string_view remark);

  trace::OutputFile& file_;
  Terminal terminal_;
  size_t most_levels_;
  size_t gutter_ = 6;  // with the space after the number
  uint64_t next_wider_ = 100'000;
  int32_t depth_ = 0;
  int64_t shallowest_ = 0;
  size_t level_ = 0;
  std::vector<std::string> margins_;  // for each level: a blank gutter and the bars
  std::string remark_margin_;
  std::string text_;
};

}  // namespace ripwalk::output
