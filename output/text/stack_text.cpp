#include "output/text/stack_text.h"

#include <algorithm>
#include <utility>

#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/numbers.h"

namespace ripwalk::output {
namespace {

using analysis::StackSlot;
using analysis::ThreadState;

constexpr size_t arrow_width = 9;
constexpr size_t offset_width = 9;

}  // namespace

// The making of one picture's lines. There may be millions, so they are written in place.
class StackText::Drawing {
 public:
  Drawing(StackText& owner, const analysis::StackPicture& picture, const ThreadState& thread,
          const Setting& setting)
      : owner_(owner),
        out_(owner.text_),
        terminal_(owner.terminal_),
        picture_(picture),
        thread_(thread),
        setting_(setting),
        is_wide_(thread.process->architecture == Architecture::x86_64),
        rsp_(is_wide_ ? "rsp" : "esp"),
        rbp_(is_wide_ ? "rbp" : "ebp"),
        address_width_(setting.width < 116 ? 5
                       : is_wide_          ? 14
                                           : 10),
        value_width_(setting.width < 96 ? 14 : 20) {}

  void draw();

 private:
  void start_line() { line_start_ = out_.append(setting_.margin).size(); }
  void end_line() {
    shorten(out_, line_start_, setting_.width);
    out_ += '\n';
  }
  void add_styled(Style style, std::string_view text) {
    terminal_.open(out_, style);
    out_ += text;
    terminal_.close(out_);
  }

  void start_border(std::string_view left, std::string_view right);
  void add_title(const Frame& frame);
  void add_frame(const analysis::StackFrame& frame);
  void add_slot(const StackSlot& slot, std::optional<Address> base);
  void add_arrows(const StackSlot& slot);
  void add_place(Address address, std::optional<Address> base);
  void add_box(std::string_view value, size_t width, const StackSlot& slot);

  StackText& owner_;
  std::string& out_;
  const Terminal terminal_;
  const analysis::StackPicture& picture_;
  const ThreadState& thread_;
  const Setting& setting_;
  bool is_wide_;
  std::string_view rsp_;
  std::string_view rbp_;
  size_t address_width_;
  size_t value_width_;
  size_t line_start_ = 0;
};

void StackText::Drawing::start_border(std::string_view left, std::string_view right) {
  constexpr std::string_view rule = "──────────────────────";
  start_line();
  out_.append(arrow_width + address_width_ + offset_width + 3, ' ');
  terminal_.open(out_, Style::faint);
  out_.append(left).append(rule.substr(0, (value_width_ + 2) * left.size())).append(right);
  terminal_.close(out_);
}

void StackText::Drawing::add_title(const Frame& frame) {
  std::string& title = owner_.titles_[frame.loc];
  if (title.empty())
    title = frame.loc.empty() ? "?" : brief_name(function_of(frame.loc), name_width);
  out_ += ' ';
  add_styled(Style::function, title);
}

void StackText::Drawing::add_arrows(const StackSlot& slot) {
  const bool has_rsp = picture_.rsp && slot.range.contains(*picture_.rsp);
  const bool has_rbp = picture_.rbp && slot.range.contains(*picture_.rbp);
  terminal_.open(out_, Style::bold);
  out_.append(has_rsp && has_rbp ? 0 : has_rsp || has_rbp ? 4 : arrow_width, ' ');
  if (has_rbp) out_.append(rbp_).push_back(' ');
  if (has_rsp) out_.append(rsp_).push_back(' ');
  if (has_rsp || has_rbp) out_ += "→";
  terminal_.close(out_);
}

void StackText::Drawing::add_place(Address address, std::optional<Address> base) {
  terminal_.open(out_, Style::faint);
  if (const size_t start = out_.size(); address_width_ > 5) {
    append_hex(out_, address.value);
    out_.insert(start, address_width_ - std::min(address_width_, out_.size() - start), ' ');
  } else {
    append_low_digits(out_, address);
  }
  const size_t start = (out_ += ' ').size();
  if (base) out_ += rbp_;
  if (base && address != *base) {
    out_ += address < *base ? '-' : '+';
    append_hex(out_, address < *base ? *base - address : address - *base);
  }
  if (out_.size() - start > offset_width) out_.resize(start);
  out_.resize(start + offset_width, ' ');
  terminal_.close(out_);
}

void StackText::Drawing::add_box(std::string_view value, size_t width, const StackSlot& slot) {
  const bool is_new = std::ranges::any_of(
      setting_.changed, [&](AddressRange range) { return range.overlaps(slot.range); });
  add_styled(Style::faint, "│");
  out_ += is_new ? '*' : ' ';
  if (is_new) terminal_.open(out_, Style::value);
  if (width <= value_width_)
    out_.append(value_width_ - width, ' ').append(value);
  else
    out_ += right_aligned(shortened(value, value_width_), value_width_);
  if (is_new) terminal_.close(out_);
  out_ += ' ';
  add_styled(Style::faint, "│");
}

void StackText::Drawing::add_slot(const StackSlot& slot, std::optional<Address> base) {
  std::string& value = owner_.value_;
  value.clear();
  append_slot_value(value, slot, thread_);
  const size_t width = display_width(value);

  start_line();
  add_arrows(slot);
  out_ += ' ';
  add_place(slot.range.start, base);
  out_ += ' ';
  add_box(value, width, slot);
  const size_t box_end = out_.size();
  owner_.labels_.append(out_.append(2, ' '), slot, thread_);
  if (width > value_width_) out_.append(" = ").append(value);
  if (out_.size() == box_end + 2) out_.resize(box_end);
  end_line();
}

void StackText::Drawing::add_frame(const analysis::StackFrame& frame) {
  const bool is_first = &frame == picture_.frames.data();
  start_border(is_first ? "┌" : "├", is_first ? "┐" : "┤");
  add_title(frame.frame);
  if (is_first && picture_.outer_frames > 0)
    add_styled(Style::faint, "  (" + counted(picture_.outer_frames, "older frame") + " above)");
  end_line();
  // Offsets are given in the frame that rbp points into, as the instructions have them.
  const bool has_rbp = std::ranges::any_of(frame.slots, [&](const StackSlot& slot) {
    return slot.role == StackSlot::Role::saved_rbp && slot.range.start == picture_.rbp;
  });
  bool in_red_zone = false;
  for (const StackSlot& slot : frame.slots) {
    if (slot.in_red_zone && !std::exchange(in_red_zone, true)) {
      start_border("├", "┤");
      out_ += ' ';
      add_styled(Style::notice, "red zone, below rsp");
      end_line();
    }
    add_slot(slot, has_rbp ? picture_.rbp : std::nullopt);
  }
}

void StackText::Drawing::draw() {
  for (const analysis::StackFrame& frame : picture_.frames) add_frame(frame);
  if (picture_.frames.empty()) {
    start_line();
    out_ += "the stack pointer is unknown";
  } else {
    start_border("└", "┘");
  }
  end_line();
}

const std::string& StackText::draw(const ThreadState& thread, const Site* next,
                                   const Setting& setting) {
  text_.clear();
  const analysis::StackPicture picture = painter_.paint(thread, next, setting.limits);
  Drawing(*this, picture, thread, setting).draw();
  return text_;
}

}  // namespace ripwalk::output
