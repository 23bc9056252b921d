#include "cli/live_output.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "analysis/origins/suspect.h"
#include "cli/diagnostics.h"
#include "cli/memory_room.h"
#include "cli/patience.h"
#include "output/text/backtrace_text.h"
#include "output/text/text_view.h"
#include "trace/rip/rip_writer.h"

namespace ripwalk::cli {
namespace {

constexpr uint64_t large_jsonl = 200'000'000;
// The program waits while its memory is read, and one that was found running may be a server.
constexpr uint64_t launched_image_limit = 256 << 20;
constexpr uint64_t attached_image_limit = 32 << 20;

trace::OutputSettings for_tracing(trace::OutputSettings settings, const ScopeOptions& scope) {
  // Opening the output may be the first wait.
  lose_patience_after(scope.scope.duration);
  settings.patience = patience;
  settings.replace_on_request = true;
  settings.max_size = scope.max_size.value_or(trace::OutputSettings::half_of_the_room);
  return settings;
}

std::string_view limit_of(End::Reason reason) {
  switch (reason) {
    case End::Reason::max_steps: return " (the limit of --max-steps)";
    case End::Reason::duration: return " (until --duration was up)";
    case End::Reason::max_size: return " (the limit of --max-size)";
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
  say(fmt::format("  {}\n", output::safe_text(command)));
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

LiveOutput::LiveOutput(const OutputOptions& options, const ScopeOptions& scope,
                       trace::OutputSettings settings, tracer::TraceOptions& trace,
                       std::string command)
    : output_(options, for_tracing(std::move(settings), scope), EventOutput::Source::live),
      command_(std::move(command)),
      scope_(trace.scope),
      has_own_size_limit_(scope.max_size.has_value()),
      is_on_screen_(options.chosen_format() == "text" &&
                    (output_.is_default_stream() || output_.is_terminal())),
      writes_jsonl_(options.chosen_format() == "jsonl") {
  if ((writes_jsonl_ || options.chosen_format() == "rip") && !output_.is_standard_stream())
    saved_trace_ = options.path;
  // The program and the tracer need memory too.
  if (trace.scope.last) last_.emplace(trace.scope.last, output_, memory_room() / 2);
  trace.syntax = options.syntax.chosen();
  if (last_)
    trace.sites_held_by_sink = [this] { return last_->release_sites(); };
  else if (auto* text = dynamic_cast<output::TextView*>(&output_.writer()))
    trace.sites_held_by_sink = [text] { return text->release_sites(); };
  else if (auto* store = dynamic_cast<trace::RipWriter*>(&output_.writer()))
    trace.sites_held_by_sink = [store] { return store->release_sites(); };
  else if (writes_jsonl_)
    trace.sites_held_by_sink = [] { return std::unordered_set<const Site*>(); };
  if (options.chosen_format() == "rip")
    trace.memory_image = std::min(command_.empty() ? attached_image_limit : launched_image_limit,
                                  output_.file().max_size() / 4);
  if (last_) trace.memory_image = std::min(trace.memory_image, memory_room() / 8);
  trace.backtrace = options.backtrace;
  if (isatty(STDERR_FILENO) && (last_ || !(output_.is_terminal() || output_.is_default_stream()))) {
    using enum ProgressLine::Terminal;
    progress_.emplace(command_.empty() ? own : shared_with_program, scope_.follow_forks);
    trace.on_progress = [this](uint64_t steps) { progress_->update(steps); };
  }
}

void LiveOutput::accept(const Event& event) {
  if (const auto* header = std::get_if<Header>(&event)) architecture_ = header->architecture;
  if (const auto* exec = std::get_if<Exec>(&event)) architecture_ = exec->architecture;
  if (const auto* start = std::get_if<ThreadStart>(&event);
      start && start->process != first_process)
    children_[start->thread] = start->process;
  if (const auto* signal = std::get_if<Signal>(&event); signal && is_crash(*signal)) {
    crash_ = *signal;
    clear_progress();
    if (!is_on_screen_) say(output::crash_text(*signal, output::Terminal::at(STDERR_FILENO)));
  }
  if (std::holds_alternative<End>(event)) {
    if (command_.empty()) set_hold(Hold::released);
    clear_progress();
  }
  sink().accept(event);
}

void LiveOutput::finish() {
  clear_progress();
  sink().finish();
  bytes_written_ = output_.file().max_size() - output_.file().headroom();
}

void LiveOutput::expect(const ComingCall& call) {
  if (progress_) progress_->expect(call);
}

void LiveOutput::expect_unseen_calls() {
  if (progress_) progress_->give_up();
}

void LiveOutput::clear_progress() {
  if (progress_) progress_->clear();
}

bool LiveOutput::has_failed(const tracer::TraceResult& result) const {
  return result.end.reason == End::Reason::failure || (is_full() && !has_own_size_limit_);
}

void LiveOutput::warn_of_losses() const {
  const trace::OutputFile& file = output_.file();
  if (file.keeps_old_contents())
    spdlog::warn("{} stays as it was, since there was no step to write", file.name());
  if (is_full() && !has_own_size_limit_)
    spdlog::error(
        "tracing stopped when {} had taken half of the room that was free on the disk, {}; trace "
        "less, {}or set --max-size",
        file.name(), counted(file.max_size(), "byte"), writes_jsonl_ ? "write a .rip file, " : "");
  if (last_ && last_->lacked_memory())
    spdlog::warn("--last could keep only {}, which took half of the memory that was free",
                 counted(last_->kept(), "step"));
  if (last_ && is_full())
    spdlog::warn("the steps that --last kept don't fit in {}, and the latest of them are missing",
                 file.name());
}

bool LiveOutput::holds_the_crash(const tracer::TraceResult& result) const {
  return crash_ && result.crashed_in_scope && !saved_trace_.empty() && !is_full() &&
         !output_.file().keeps_old_contents();
}

void LiveOutput::suggest_replay(const tracer::TraceResult& result) const {
  if (!holds_the_crash(result) || writes_jsonl_) return;
  const auto child = children_.find(crash_->thread);
  spdlog::info("to go back from the crash in GDB:");
  print_command(fmt::format(
      "ripwalk replay {}{}",
      child == children_.end() ? ""
                               : fmt::format("--process {} ", static_cast<uint32_t>(child->second)),
      output::shell_word(saved_trace_)));
}

void LiveOutput::suggest_why(const tracer::TraceResult& result) const {
  const auto suspect = crash_ ? analysis::suspect_of(*crash_, architecture_) : std::nullopt;
  const bool can_ask = holds_the_crash(result);
  if (!suspect || (!can_ask && command_.empty())) return;
  spdlog::info("{}to see where {} came from:",
               result.crashed_in_scope ? "" : "the crash is outside the traced scope; ",
               suspect->name == analysis::faulting_operand ? "the bad value" : suspect->name);
  if (!can_ask)
    print_command(
        fmt::format("ripwalk record {}-o t.rip -- {}", scope_.follow_forks ? "-f " : "", command_));
  print_command(fmt::format("ripwalk why {} end {}",
                            can_ask ? output::shell_word(saved_trace_) : "t.rip", suspect->name));
}

void LiveOutput::summarize(const tracer::TraceResult& result) const {
  if (result.end.reason == End::Reason::failure) return;
  warn_of_losses();
  if (writes_jsonl_ && bytes_written_ > large_jsonl)
    spdlog::info("that is {} MB of JSONL; -o FILE.rip is far smaller, and quicker to ask",
                 grouped(bytes_written_ / 1'000'000));
  suggest_why(result);
  suggest_replay(result);
  if (result.end.steps == 0 && !result.crashed_in_scope &&
      (!scope_.from.empty() || !scope_.functions.empty()))
    return spdlog::info("0 steps traced{}: {}", limit_of(result.end.reason),
                        why_never_started(scope_));
  const uint64_t written = output_.steps_written();
  const uint64_t traced = last_ ? result.end.steps : written;
  const std::string kept =
      written < traced ? fmt::format(", {}{} kept", is_full() ? "" : "the last ", grouped(written))
                       : "";
  std::string summary =
      fmt::format("{} traced{}{}; {} run, {} of them single-stepped", counted(traced, "step"),
                  limit_of(is_full() ? End::Reason::max_size : result.end.reason), kept,
                  counted(result.executed, "instruction"),
                  result.stepped == result.executed ? "all" : grouped(result.stepped));
  if (!result.why_no_bursts.empty()) summary += "; no bursts: " + result.why_no_bursts;
  spdlog::info("{}", summary);
}

}  // namespace ripwalk::cli
