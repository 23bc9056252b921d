#include "output/exports/perfetto.h"

#include <fmt/compile.h>

#include "trace/jsonl/part_writing.h"

namespace ripwalk::output {
namespace {

// The members of an instant event, which marks a moment on its thread's track.
std::string instant(std::string_view name, std::string_view category, const auto& write_arguments) {
  trace::JsonText json;
  json.key("name").string(name);
  json.key("cat").string(category);
  json.key("s").string("t");
  json.key("args").object([&] { write_arguments(json); });
  return json.text();
}

std::string system_call_members(const Call& call) {
  return instant(call.name, "syscall",
                 [&](trace::JsonText& json) { trace::write_call_members(json, call); });
}

}  // namespace

void PerfettoWriter::accept(const Event& event) {
  CallFollower::accept(event);
  if (const auto* header = std::get_if<Header>(&event)) program_ = header->program;
  if (const auto* exec = std::get_if<Exec>(&event))
    write_name(stack_of(exec->thread), "process_name", exec->program);
  if (const auto* start = std::get_if<ThreadStart>(&event)) {
    const Stack& started = stack_of(start->thread);
    if (!program_.empty()) write_name(started, "process_name", std::exchange(program_, {}));
    write_name(started, "thread_name", "thread");
  }
  if (const auto* syscall = std::get_if<Syscall>(&event)) {
    const Stack& calling = stack_of(syscall->thread);
    write_event('i', calling, calling.clock, system_call_members(syscall->call));
  }
  if (const auto* signal = std::get_if<Signal>(&event)) {
    const Stack& signalled = stack_of(signal->thread);
    write_event('i', signalled, signalled.clock,
                instant(signal->name, "signal", [&](trace::JsonText& json) {
                  json.string_if_any("loc", signal->loc);
                  json.string_if_any("src", signal->src);
                  if (signal->fault_address) json.key("addr").hex(*signal->fault_address);
                }));
  }
}

void PerfettoWriter::finish() {
  CallFollower::finish();
  file_.write(opened_ ? "]}\n" : "{\"traceEvents\":[]}\n");
  file_.flush();
}

void PerfettoWriter::on_enter(Stack& stack) {
  write_event('B', stack, stack.clock, members_of(*stack.calls.back().callee));
}

void PerfettoWriter::on_leave(Stack& stack) {
  write_event('E', stack, stack.clock, members_of(*stack.calls.back().callee));
}

void PerfettoWriter::on_steps(Stack& stack, std::span<const Step> steps) {
  for (size_t i = 0; i < steps.size(); ++i)
    if (const Call* call = steps[i].syscall())
      write_event('i', stack, stack.clock + i, system_call_members(*call));
}

// A folded call has no steps, so its slice has no width to click on.
void PerfettoWriter::on_folded(Stack& stack, const Folded& folded) {
  write_event('i', stack, stack.clock,
              instant(folded.call.name, "folded", [&](trace::JsonText& json) {
                trace::write_call_members(json, folded.call, "function");
                json.key("instructions").number(folded.count);
              }));
}

const std::string& PerfettoWriter::members_of(const analysis::ProfiledFunction& callee) {
  if (callee.id >= members_.size()) members_.resize(callee.id + 1);
  if (members_[callee.id].empty()) {
    trace::JsonText json;
    json.key("name").string(callee.name);
    json.string_if_any("cat", callee.module);
    members_[callee.id] = json.text();
  }
  return members_[callee.id];
}

void PerfettoWriter::write_name(const Stack& stack, std::string_view what, std::string_view name) {
  trace::JsonText json;
  json.key("name").string(what);
  json.key("args").object([&] { json.key("name").string(name); });
  write_event('M', stack, stack.clock, json.text());
}

// The slices of a track must nest, so a coroutine has a track of its own. So has each further 500
// levels: Perfetto drops the slices that lie deeper than 512, and their ends then close outer ones.
uint32_t PerfettoWriter::track_of(const Stack& stack) {
  constexpr size_t levels_per_track = 500;
  constexpr uint32_t first_extra_track = 1'000'000'000;
  const auto number = static_cast<uint32_t>(stack.thread);
  const size_t first_level =
      (std::max<size_t>(stack.calls.size(), 1) - 1) / levels_per_track * levels_per_track;
  if (first_level == 0 && !stack.is_coroutine) return number;
  const auto [entry, is_new] =
      extra_tracks_.try_emplace({stack.id, first_level}, first_extra_track + extra_tracks_.size());
  if (is_new)
    write_name(stack, "thread_name",
               fmt::format("{}thread {}{}", stack.is_coroutine ? "coroutine of " : "", number,
                           first_level > 0 ? fmt::format(", from depth {}", first_level) : ""));
  return entry->second;
}

void PerfettoWriter::write_event(char phase, const Stack& stack, uint64_t time,
                                 std::string_view members) {
  constexpr size_t room_for_the_rest = 128;
  const uint32_t track = track_of(stack);
  // Each line is written whole, so that a full disk leaves a document that can still be closed.
  char* const line = file_.reserve(members.size() + room_for_the_rest);
  const std::string_view lead = std::exchange(opened_, true) ? "," : "{\"traceEvents\":[\n";
  file_.commit(
      fmt::format_to(line, FMT_COMPILE("{}{{\"ph\":\"{}\",\"ts\":{},\"pid\":{},\"tid\":{},{}}}\n"),
                     lead, phase, time, static_cast<uint32_t>(stack.process), track, members));
}

}  // namespace ripwalk::output
