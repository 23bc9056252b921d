#include "trace/jsonl/record_writing.h"

#include "model/error.h"
#include "trace/jsonl/part_writing.h"
#include "trace/jsonl/program_records.h"
#include "trace/jsonl/vocabulary.h"

namespace ripwalk::trace {
namespace {

void write_strings(JsonText& json, const std::vector<std::string>& strings) {
  json.array(strings, [&](const std::string& text) { json.string(text); });
}

void write_scope(JsonText& json, const Scope& scope) {
  json.object([&] {
    json.key("reach").string(word_for(scope.reach));
    if (!scope.functions.empty()) write_strings(json.key("functions"), scope.functions);
    json.string_if_any("from", scope.from);
    json.string_if_any("to", scope.to);
    if (!scope.skip.empty()) write_strings(json.key("skip"), scope.skip);
    if (scope.max_steps != 0) json.key("max_steps").number(scope.max_steps);
    if (scope.duration != 0) json.key("duration").number(scope.duration);
    if (scope.last != 0) json.key("last").number(scope.last);
    json.flag_if_set("follow_forks", scope.follow_forks);
    json.flag_if_set("one_thread", scope.one_thread);
  });
}

// The members of each record, its `type` first.
class Members {
 public:
  explicit Members(JsonText& json) : json_(json) {}

  void operator()(const Header& header) {
    type("header");
    json_.key("format").string(format_name);
    json_.key("version").number(format_version);
    json_.key("architecture").string(word_for(header.architecture));
    json_.key("program").string(header.program);
    json_.string_if_any("build_id", header.build_id);
    write_strings(json_.key("argv"), header.argv);
    write_scope(json_.key("scope"), header.scope);
    json_.key("cpu").string(header.cpu);
    json_.key("vector_size").number(header.vector_size);
    json_.key("syntax").string(word_for(header.syntax));
    json_.flag_if_set("attached", header.attached);
    json_.flag_if_set("aslr", header.aslr);
    json_.flag_if_set("deterministic", header.deterministic);
  }

  void operator()(const Module& module) {
    type("module");
    ordinal("process", module.process);
    json_.key("path").string(module.path);
    json_.string_if_any("build_id", module.build_id);
    range(module.range);
    json_.key("bias").hex(module.bias);
    if (!module.code.empty()) json_.key("code").object([&] { range(module.code); });
    json_.flag_if_set("unmapped", module.unmapped);
  }

  void operator()(const Region& region) {
    type("region");
    ordinal("process", region.process);
    json_.key("kind").string(word_for(region.kind));
    range(region.range);
    if (region.thread) ordinal("thread", *region.thread);
  }

  void operator()(const Function* function) {
    type("function");
    write_members(json_, *function);
  }

  void operator()(const Global* global) {
    type("global");
    write_members(json_, *global);
  }

  void operator()(const SourceLine* line) {
    type("source");
    json_.key("src").string(line->src);
    json_.key("text").string(line->text);
  }

  void operator()(const MemoryImage& /*image*/) {
    throw_broken_invariant("only a .rip file holds the memory image");
  }
  void operator()(const Steps& /*steps*/) { throw_broken_invariant("steps go to StepWriter"); }
  void operator()(const PackedSteps& /*steps*/) {
    throw_broken_invariant("JSONL takes no packed steps");
  }

  void operator()(const State& state) {
    type("state");
    ordinal("thread", state.thread);
    json_.key("depth").number(state.depth);
    json_.key("reason").string(word_for(state.reason));
    if (state.dropped) json_.key("dropped").number(*state.dropped);
    if (state.delta) json_.key("delta").object([&] { delta(*state.delta); });
    json_.key("regs").object([&] {
      json_.key("rip").hex(state.registers.values.rip);
      write_register_members(json_, state.registers);
    });
    blocks("stack", state.stack);
    write_backtrace(json_.key("backtrace"), state.backtrace);
    if (state.wait) json_.key("wait").object([&] { wait(*state.wait); });
  }

  void operator()(const Folded& folded) {
    type("folded");
    ordinal("thread", folded.thread);
    json_.key("depth").number(folded.depth);
    write_call_members(json_, folded.call, "function");
    json_.string_if_any("module", folded.module);
    json_.flag_if_set("resumed", folded.resumed);
    json_.key("ending").string(word_for(folded.ending));
    json_.key("count").number(folded.count);
    json_.key("regs").object([&] { write_register_members(json_, folded.registers); });
    json_.key("cfa").hex(folded.cfa);
    if (!folded.writes.empty()) {
      json_.key("writes");
      writes(folded);
    }
    json_.array_if_any("freed", folded.freed, [&](Address block) { json_.hex(block); });
    json_.array_if_any("allocated", folded.allocated, [&](AddressRange block) {
      json_.object([&] { extent(block.start, block.size()); });
    });
    if (folded.unfinished_allocator)
      json_.key("unfinished_allocator").hex(*folded.unfinished_allocator);
  }

  void operator()(const Syscall& syscall) {
    type("syscall");
    ordinal("thread", syscall.thread);
    write_call_members(json_, syscall.call);
    blocks("reads", syscall.reads);
    blocks("writes", syscall.writes);
  }

  void operator()(const Signal& signal) {
    type("signal");
    ordinal("thread", signal.thread);
    json_.key("name").string(signal.name);
    json_.key("number").number(signal.number);
    json_.key("code").number(signal.code);
    if (signal.fault_address) json_.key("addr").hex(*signal.fault_address);
    json_.key("rip").hex(signal.rip);
    json_.string_if_any("loc", signal.loc);
    json_.string_if_any("src", signal.src);
    if (signal.bytes.size != 0) json_.key("bytes").hex_bytes(signal.bytes.span());
    json_.string_if_any("asm", signal.assembly);
    json_.flag_if_set("fatal", signal.fatal);
    if (!signal.backtrace.empty()) write_backtrace(json_.key("backtrace"), signal.backtrace);
  }

  void operator()(const ThreadStart& start) {
    type("thread");
    ordinal("thread", start.thread);
    ordinal("process", start.process);
    json_.key("tid").number(start.tid);
    json_.string_if_any("name", start.name);
  }

  void operator()(const Fork& fork) {
    type("fork");
    ordinal("thread", fork.thread);
    ordinal("parent", fork.parent);
    ordinal("process", fork.process);
    json_.key("pid").number(fork.pid);
  }

  void operator()(const Exec& exec) {
    type("exec");
    ordinal("thread", exec.thread);
    ordinal("process", exec.process);
    json_.key("architecture").string(word_for(exec.architecture));
    json_.key("program").string(exec.program);
    write_strings(json_.key("argv"), exec.argv);
  }

  void operator()(const Exit& exit) {
    type("exit");
    ordinal("process", exit.process);
    if (exit.thread) ordinal("thread", *exit.thread);
    status(exit.status);
  }

  void operator()(const End& end) {
    type("end");
    json_.key("steps").number(end.steps);
    json_.key("reason").string(word_for(end.reason));
    status(end.status);
  }

 private:
  void type(std::string_view name) { json_.key("type").string(name); }

  void ordinal(std::string_view key, auto number) {
    json_.key(key).number(static_cast<uint32_t>(number));
  }

  void range(AddressRange addresses) {
    json_.key("start").hex(addresses.start);
    json_.key("end").hex(addresses.end);
  }

  void extent(Address address, uint64_t size) {
    json_.key("addr").hex(address);
    json_.key("size").number(size);
  }

  void blocks(std::string_view key, const std::vector<MemoryBlock>& all) {
    json_.array_if_any(key, all, [&](const MemoryBlock& block) {
      json_.object([&] {
        extent(block.address, block.bytes.size());
        json_.key("value").value(block.bytes);
      });
    });
  }

  void delta(const State::Delta& changes) {
    if (changes.calls_ended != 0) json_.key("calls_ended").number(changes.calls_ended);
    if (changes.stale_below.value != 0) json_.key("stale_below").hex(changes.stale_below);
  }

  void status(const ExitStatus& ending) {
    if (ending.code) json_.key("exit_code").number(*ending.code);
    json_.string_if_any("signal", ending.signal);
  }

  void wait(const Wait& awaited) {
    json_.key("kind").string(word_for(awaited.kind));
    if (awaited.kind == Wait::Kind::descriptor) {
      json_.key("syscall").string(awaited.syscall);
      json_.key("fd").number(awaited.descriptor);
      return json_.key("file").string(awaited.file);
    }
    extent(awaited.address, awaited.bytes.size());
    json_.key("value").value(awaited.bytes);
    if (awaited.holder) ordinal("holder", *awaited.holder);
    if (awaited.holder_tid != 0) json_.key("holder_tid").number(awaited.holder_tid);
    json_.flag_if_set("time_limit", awaited.has_time_limit);
  }

  void writes(const Folded& folded) {
    json_.open('[');
    folded.for_each_write([&](AddressRange written, std::span<const uint8_t> known) {
      json_.object([&] {
        extent(written.start, written.size());
        if (known.empty()) return;
        if (known.size() == written.size())
          json_.key("value").value(known);
        else
          json_.key("first_bytes").hex_bytes(known);
      });
    });
    json_.close(']');
  }

  JsonText& json_;
};

}  // namespace

void write_record(JsonText& json, const Event& event) {
  json.object([&] { std::visit(Members(json), event); });
  json.end_line();
}

}  // namespace ripwalk::trace
