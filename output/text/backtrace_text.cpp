#include "output/text/backtrace_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstring>

#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/numbers.h"

namespace ripwalk::output {
namespace {

std::string place_of(const Frame& frame, size_t width) {
  return frame.loc.empty() && !frame.rip.value ? "?" : brief_place(frame.loc, frame.rip, width);
}

class FrameLines {
 public:
  FrameLines(const Backtrace& frames, const Terminal& terminal, std::string_view margin)
      : terminal_(terminal), margin_(margin), room_(terminal.width - display_width(margin)) {
    number_width_ = std::to_string(frames.size() - 1).size() + 2;
    for (const Frame& frame : frames)
      address_width_ = std::max(address_width_, fmt::formatted_size("{:#x}", frame.rip.value));
  }

  void add(size_t number, const Frame& frame) {
    const std::string address = frame.rip.value ? fmt::format("{:#x}", frame.rip.value) : "";
    std::string lead =
        padded(fmt::format("#{}", number), number_width_) + right_aligned(address, address_width_);
    std::string_view src = frame.src;
    for (const InlinedCall& call : frame.inlined) {
      const std::string note = brief_src(src) + (src.empty() ? "inlined" : ", inlined");
      add_line(lead, brief_name(call.function, room_for_name(lead, note)), note);
      lead.assign(lead.size(), ' ');
      src = call.called_at;
    }
    const std::string note = brief_src(src);
    add_line(lead, frame.loc.empty() ? "?" : brief_loc(frame.loc, room_for_name(lead, note)), note);
  }
  void remark(const std::string& words) { add_line("… " + words, "", ""); }

  std::string text;

 private:
  size_t room_for_name(std::string_view lead, std::string_view note) const {
    return std::max<size_t>(room_ - std::min(room_, lead.size() + note.size() + 4), 20);
  }
  void add_line(std::string_view lead, std::string_view name, std::string_view note) {
    std::string line = terminal_.paint(Style::faint, lead);
    if (!name.empty()) line += "  " + terminal_.paint(Style::function, name);
    if (!note.empty()) line.append("  ").append(note);
    text.append(margin_).append(shortened(line, room_)).push_back('\n');
  }

  const Terminal& terminal_;
  std::string_view margin_;
  size_t room_;
  size_t number_width_ = 0;
  size_t address_width_ = 0;
};

// One frame, or the many equal ones of a deep recursion.
struct Run {
  size_t first;
  size_t end;
};

std::vector<Run> runs_in(const Backtrace& frames) {
  constexpr size_t shortest_run = 10;
  std::vector<Run> runs;
  for (size_t first = 0; first < frames.size(); first = runs.back().end) {
    size_t end = first + 1;
    while (end < frames.size() && frames[end].rip == frames[first].rip) ++end;
    runs.push_back({first, end - first >= shortest_run ? end : first + 1});
  }
  return runs;
}

// Memory so close under the running frame is stack, unless the stack has run out. A frame
// that has no caller was worked out from a damaged rbp, and says nothing of where the stack is.
bool is_under_the_stack(const Signal& signal, uint64_t address) {
  constexpr uint64_t largest_frame = 256 << 10;
  const uint64_t cfa = signal.backtrace.size() < 2 ? 0 : signal.backtrace[0].cfa.value;
  return address < cfa && cfa - address < largest_frame && address != signal.rip.value;
}

std::string segmentation_cause(const Signal& signal, uint64_t address) {
  if (signal.code == SI_KERNEL)
    return "the CPU refused it: a wild or misaligned address, or a privileged instruction";
  if (is_under_the_stack(signal, address))
    return fmt::format("{:#x} is past the end of the stack, which has probably overflowed",
                       address);
  if (signal.code == SEGV_MAPERR) {
    const char* const hint = address == 0          ? ", a null pointer"
                             : address < page_size ? ", just past a null pointer"
                                                   : "";
    return fmt::format("nothing is mapped at {:#x}{}", address, hint);
  }
  if (signal.rip.value == address) return fmt::format("{:#x} is not executable", address);
  return fmt::format("the memory at {:#x} doesn't allow this access", address);
}

std::string cause_of(const Signal& signal) {
  if (signal.code <= 0) return signal.code == SI_TKILL ? "sent by raise or tgkill" : "";
  const uint64_t address = signal.fault_address.value_or(Address{}).value;
  switch (signal.number) {
    case SIGSEGV: return segmentation_cause(signal, address);
    case SIGBUS:
      return fmt::format("{:#x} is {}", address,
                         signal.code == BUS_ADRALN ? "misaligned" : "past the end of its file");
    case SIGFPE:
      return signal.code == FPE_INTDIV ? "division by zero, or a quotient that doesn't fit" : "";
    default: return {};
  }
}

}  // namespace

std::string backtrace_text(const Backtrace& frames, const Terminal& terminal,
                           std::string_view margin, size_t most_frames) {
  FrameLines lines(frames, terminal, margin);
  const std::vector<Run> runs = runs_in(frames);
  const size_t skipped = runs.size() - std::min(runs.size(), most_frames);
  for (size_t i = 0; i < runs.size(); ++i) {
    if (skipped > 1 && i == most_frames * 3 / 4) {
      lines.remark(counted(runs[i + skipped - 1].end - runs[i].first, "frame") + " more");
      i += skipped;
    }
    if (i == runs.size()) break;
    const auto [first, end] = runs[i];
    lines.add(first, frames[first]);
    // A backtrace that ends inside a recursion was cut off.
    if (end - first > 1)
      lines.remark(fmt::format("the same {}{} more", end == frames.size() ? "at least " : "",
                               counted(end - first - 1, "time")));
  }
  return std::move(lines.text);
}

std::string backtrace_summary(const Backtrace& frames, size_t most_frames) {
  std::string text;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (i > 0) text += " ← ";
    if (i == most_frames) return text + "…";
    for (const InlinedCall& call : frames[i].inlined)
      text += brief_name(call.function, name_width) + " in ";
    text += place_of(frames[i], name_width);
  }
  return text;
}

std::string signal_summary(const Signal& signal) {
  std::string text = safe_text(signal.name);
  if (const char* const meaning = sigdescr_np(signal.number)) {
    const bool is_acronym = std::isupper(meaning[1]) || meaning[1] == '/';
    text +=
        fmt::format(" ({:c}{})", is_acronym ? meaning[0] : std::tolower(meaning[0]), meaning + 1);
  }
  const std::string cause = cause_of(signal);
  return cause.empty() ? text : text + ": " + cause;
}

std::string crash_text(const Signal& signal, const Terminal& terminal,
                       const CrashContext& context) {
  std::string text;
  const auto add_line = [&](std::string_view margin, const std::string& line) {
    text += margin;
    append_wrapped(text, line, terminal.width - 4, "    ");
    text += '\n';
  };
  add_line("",
           terminal.paint(Style::bad, named(signal.thread) + " died of " + signal_summary(signal)));
  const Frame frame{.rip = signal.rip, .loc = signal.loc};
  std::string place = "in " + terminal.paint(Style::function, place_of(frame, terminal.width / 2));
  if (signal.fault_address == signal.rip && signal.assembly.empty() && signal.loc.empty())
    place = fmt::format("after a call, jump or return to {:#x}", signal.rip.value);
  if (!signal.src.empty()) place += ", " + brief_src(signal.src);
  if (const size_t start = context.source.find_first_not_of(" \t"); start != std::string::npos)
    place += "  " + terminal.paint(Style::source, shortened(safe_text(context.source.substr(start)),
                                                            terminal.width));
  add_line("  ", place);
  if (!signal.assembly.empty()) {
    const std::string code =
        fmt::format("{:#x}  {}", signal.rip.value, bytes_text(signal.bytes.span()));
    const std::string instruction =
        terminal.paint(Style::faint, code) + "  " + safe_text(signal.assembly);
    add_line("  ", context.operands.empty() ? instruction : instruction + "  " + context.operands);
  }
  if (!signal.backtrace.empty())
    text += "backtrace:\n" + backtrace_text(signal.backtrace, terminal);
  return text;
}

}  // namespace ripwalk::output
