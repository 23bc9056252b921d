#include "output/exports/perfetto.h"

#include <fmt/compile.h>

#include "trace/jsonl/record_writing.h"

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
    write_name(thread(exec->thread), "process_name", exec->program);
  if (const auto* start = std::get_if<ThreadStart>(&event)) {
    const Thread& started = thread(start->thread);
    if (!program_.empty()) write_name(started, "process_name", std::exchange(program_, {}));
    write_name(started, "thread_name", "thread");
  }
  if (const auto* syscall = std::get_if<Syscall>(&event)) {
    const Thread& calling = thread(syscall->thread);
    write_event('i', calling, calling.clock, system_call_members(syscall->call));
  }
  if (const auto* signal = std::get_if<Signal>(&event)) {
    const Thread& signalled = thread(signal->thread);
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

void PerfettoWriter::on_enter(Thread& thread) {
  write_event('B', thread, thread.clock, members_of(*thread.calls.back().callee));
}

void PerfettoWriter::on_leave(Thread& thread) {
  write_event('E', thread, thread.clock, members_of(*thread.calls.back().callee));
}

void PerfettoWriter::on_steps(Thread& thread, std::span<const Step> steps) {
  for (size_t i = 0; i < steps.size(); ++i)
    if (const Call* call = steps[i].syscall())
      write_event('i', thread, thread.clock + i, system_call_members(*call));
}

// A folded call has no steps, so its slice has no width to click on.
void PerfettoWriter::on_folded(Thread& thread, const Folded& folded) {
  write_event('i', thread, thread.clock,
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

void PerfettoWriter::write_name(const Thread& thread, std::string_view what,
                                std::string_view name) {
  trace::JsonText json;
  json.key("name").string(what);
  json.key("args").object([&] { json.key("name").string(name); });
  write_event('M', thread, thread.clock, json.text());
}

// Perfetto drops the slices of a track that lie deeper than 512, and their ends then close outer
// ones. So each 500 levels have a track of their own, which is named at its first use.
uint32_t PerfettoWriter::track_of(const Thread& thread) {
  constexpr size_t levels_per_track = 500;
  constexpr uint32_t first_deep_track = 1'000'000'000;
  const auto number = static_cast<uint32_t>(thread.number);
  if (thread.calls.size() <= levels_per_track) return number;
  const size_t first_level = (thread.calls.size() - 1) / levels_per_track * levels_per_track;
  const auto [entry, is_new] = deep_tracks_.try_emplace({thread.number, first_level},
                                                        first_deep_track + deep_tracks_.size());
  if (is_new)
    write_name(thread, "thread_name", fmt::format("thread {}, from depth {}", number, first_level));
  return entry->second;
}

void PerfettoWriter::write_event(char phase, const Thread& thread, uint64_t time,
                                 std::string_view members) {
  constexpr size_t room_for_the_rest = 128;
  const uint32_t track = track_of(thread);
  // Each line is written whole, so that a full disk leaves a document that can still be closed.
  char* const line = file_.reserve(members.size() + room_for_the_rest);
  const std::string_view lead = std::exchange(opened_, true) ? "," : "{\"traceEvents\":[\n";
  file_.commit(
      fmt::format_to(line, FMT_COMPILE("{}{{\"ph\":\"{}\",\"ts\":{},\"pid\":{},\"tid\":{},{}}}\n"),
                     lead, phase, time, static_cast<uint32_t>(thread.process), track, members));
}

}  // namespace ripwalk::output
