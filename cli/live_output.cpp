#include "cli/live_output.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "analysis/origins/suspect.h"
#include "output/text/backtrace_text.h"
#include "output/text/text_view.h"

namespace ripwalk::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* clear_line = "\r\x1b[K";

std::string_view limit_of(End::Reason reason) {
  switch (reason) {
    case End::Reason::max_steps: return " (the limit of --max-steps)";
    case End::Reason::duration: return " (until --duration was up)";
    default: return "";
  }
}

// Signals that a program raises or runs into, rather than those by which others end it.
bool is_crash(const Signal& signal) {
  switch (signal.number) {
    case SIGSEGV:
    case SIGBUS:
    case SIGILL:
    case SIGFPE:
    case SIGABRT:
    case SIGTRAP:
    case SIGSYS: return signal.fatal;
    default: return false;
  }
}

// On a line of its own and never wrapped, so that it can be copied.
void print_command(const std::string& command) {
  fmt::print(stderr, "  {}\n", output::safe_text(command));
}

std::string why_never_started(const Scope& scope) {
  std::string text = scope.functions.empty()
                         ? fmt::format("{} was not reached", scope.from)
                         : fmt::format("{} was not called{}", fmt::join(scope.functions, " or "),
                                       scope.from.empty() ? "" : " after " + scope.from);
  if (!scope.to.empty()) text += " before " + scope.to;
  return text;
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::strchr("%+,-./:=@_", c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

LiveOutput::LiveOutput(const OutputOptions& options, output::OutputSettings settings,
                       tracer::TraceOptions& trace, std::string command)
    : output_(options, std::move(settings)),
      command_(std::move(command)),
      scope_(trace.scope),
      is_on_screen_(options.chosen_format() == "text" &&
                    (output_.is_default_stream() || output_.is_terminal())) {
  if (options.chosen_format() == "jsonl" && !output_.is_standard_stream())
    saved_trace_ = options.path;
  if (trace.scope.last) last_.emplace(trace.scope.last, output_);
  trace.syntax = options.syntax.chosen();
  if (last_)
    trace.sites_held_by_sink = [this] { return last_->sites_held(); };
  else if (auto* text = dynamic_cast<output::TextView*>(&output_.writer()))
    trace.sites_held_by_sink = [text] { return text->release_sites(); };
  else if (options.chosen_format() == "jsonl")
    trace.sites_held_by_sink = [] { return std::unordered_set<const Site*>(); };
  trace.backtrace = options.backtrace;
  if (isatty(STDERR_FILENO) && (last_ || !(output_.is_terminal() || output_.is_default_stream())))
    trace.on_progress = [this](uint64_t steps) { show_progress(steps); };
}

void LiveOutput::accept(const Event& event) {
  if (const auto* header = std::get_if<Header>(&event)) architecture_ = header->architecture;
  if (const auto* exec = std::get_if<Exec>(&event)) architecture_ = exec->architecture;
  if (const auto* signal = std::get_if<Signal>(&event); signal && is_crash(*signal)) {
    crash_ = *signal;
    clear_progress();
    if (!is_on_screen_)
      fmt::print(stderr, "{}", output::crash_text(*signal, output::Terminal::at(STDERR_FILENO)));
  }
  if (std::holds_alternative<End>(event)) clear_progress();
  sink().accept(event);
}

void LiveOutput::finish() {
  clear_progress();
  sink().finish();
}

void LiveOutput::show_progress(uint64_t steps) {
  const Clock::time_point now = Clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + 250ms;
  const double seconds = std::chrono::duration<double>(now - started_).count();
  // The cursor goes back, so that what the program prints replaces this line.
  fmt::print(stderr, "{}ripwalk: {} in {:.0f} s\r", clear_line, output::counted(steps, "step"),
             seconds);
  shows_progress_ = true;
}

void LiveOutput::clear_progress() {
  if (std::exchange(shows_progress_, false)) std::fputs(clear_line, stderr);
}

void LiveOutput::suggest_why(const tracer::TraceResult& result) const {
  const auto suspect = crash_ ? analysis::suspect_of(*crash_, architecture_) : std::nullopt;
  const bool can_ask = result.crashed_in_scope && !saved_trace_.empty();
  if (!suspect || (!can_ask && command_.empty())) return;
  spdlog::info("{}to see where {} came from:",
               result.crashed_in_scope ? "" : "the crash is outside the traced scope; ",
               suspect == analysis::faulting_operand ? "the bad value" : *suspect);
  if (!can_ask) {
    // Any other scope may have reached a crash that the default one doesn't.
    const bool is_in_main = result.crashed_in_scope && scope_.reach != Scope::Reach::all &&
                            scope_.functions.empty() && scope_.from.empty();
    print_command(fmt::format("ripwalk run {}{}--last 100000 -o t.jsonl -- {}",
                              is_in_main ? "" : "--all ", scope_.follow_forks ? "-f " : "",
                              command_));
  }
  print_command(fmt::format("ripwalk why {} end {}", can_ask ? shell_word(saved_trace_) : "t.jsonl",
                            *suspect));
}

void LiveOutput::summarize(const tracer::TraceResult& result) const {
  if (result.end.reason == End::Reason::failure) return;
  suggest_why(result);
  if (result.end.steps == 0 && !result.crashed_in_scope &&
      (!scope_.from.empty() || !scope_.functions.empty()))
    return spdlog::info("0 steps traced{}: {}", limit_of(result.end.reason),
                        why_never_started(scope_));
  const std::string kept = scope_.last && scope_.last < result.end.steps
                               ? fmt::format(", the last {} kept", output::grouped(scope_.last))
                               : "";
  std::string summary = fmt::format(
      "{} traced{}{}; {} run, {} of them single-stepped", output::counted(result.end.steps, "step"),
      limit_of(result.end.reason), kept, output::counted(result.executed, "instruction"),
      result.stepped == result.executed ? "all" : output::grouped(result.stepped));
  if (!result.why_no_bursts.empty()) summary += "; no bursts: " + result.why_no_bursts;
  spdlog::info("{}", summary);
}

}  // namespace ripwalk::cli
