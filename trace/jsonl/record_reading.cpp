#include "trace/jsonl/record_reading.h"

#include <fmt/format.h>

#include "model/error.h"
#include "trace/jsonl/record_splitter.h"

namespace ripwalk::trace {
namespace {

int read_int(const JsonValue& value) { return static_cast<int>(value.integer(INT_MIN, INT_MAX)); }

template <typename Number>
Number read_ordinal(const JsonValue& value) {
  return static_cast<Number>(value ? value.integer(1, max_ordinal) : 1);
}

ProcessNumber read_process(const JsonValue& record) {
  return read_ordinal<ProcessNumber>(record["process"]);
}

uint64_t hex_or_zero(const JsonValue& value) { return value ? value.hex() : 0; }

Scope read_scope(const JsonValue& scope) {
  return {.reach = scope["reach"].word<Scope::Reach>(),
          .functions = scope["functions"].list(&JsonValue::text),
          .from = scope["from"].text(),
          .to = scope["to"].text(),
          .skip = scope["skip"].list(&JsonValue::text),
          .max_steps = scope["max_steps"].count(),
          .duration = scope["duration"].real(),
          .last = scope["last"].count(),
          .follow_forks = scope["follow_forks"].flag(),
          .one_thread = scope["one_thread"].flag()};
}

Header read_header(const JsonValue& record) {
  if (record["format"].raw_text() != format_name)
    throw Error("this is not a ripwalk trace: its header names no such format");
  if (const int64_t version = record["version"].integer(1, INT64_MAX); version > format_version)
    throw Error(
        fmt::format("the trace has format version {}, and this ripwalk reads up to {}; "
                    "use a newer ripwalk",
                    version, format_version));
  const JsonValue vector_size = record["vector_size"];
  const uint64_t size = vector_size ? vector_size.count() : 16;
  if (size != 16 && size != 32 && size != 64) vector_size.reject("16, 32 or 64");
  return {.architecture = record["architecture"].word<Architecture>(),
          .program = record["program"].text(),
          .build_id = record["build_id"].text(),
          .argv = record["argv"].list(&JsonValue::text),
          .scope = read_scope(record["scope"]),
          .cpu = record["cpu"].text(),
          .vector_size = static_cast<uint32_t>(size),
          .syntax = record["syntax"].word<Syntax>(),
          .attached = record["attached"].flag(),
          .aslr = record["aslr"].flag(),
          .deterministic = record["deterministic"].flag()};
}

RegisterSubset read_registers(const JsonValue& registers, uint32_t vector_size) {
  RegisterSubset subset;
  subset.values.vector_size = vector_size;
  subset.values.rip = {hex_or_zero(registers["rip"])};
  registers.for_each_member([&](std::string_view name, const JsonValue& value) {
    const auto named = find_named_register(name);
    if (!named || !value) return;
    if (is_vector(named->reg)) subset.values.vector_size = named->size;
    value.value(subset.values.bytes(named->reg));
    subset.present.set(index_of(named->reg));
  });
  return subset;
}

MemoryBlock read_block(const JsonValue& entry) {
  const AddressRange range = read_extent(entry, max_record_size / 2);
  MemoryBlock block{range.start, std::vector<uint8_t>(range.size())};
  entry["value"].value(block.bytes);
  return block;
}

Wait read_wait(const JsonValue& wait) {
  const auto kind = wait["kind"].word<Wait::Kind>();
  if (kind == Wait::Kind::descriptor)
    return {.kind = kind,
            .syscall = wait["syscall"].text(),
            .descriptor = read_int(wait["fd"]),
            .file = wait["file"].text()};
  MemoryBlock lock = read_block(wait);
  return {kind,
          lock.address,
          std::move(lock.bytes),
          wait["holder"].optional(read_ordinal<ThreadNumber>),
          read_int(wait["holder_tid"]),
          wait["time_limit"].flag()};
}

State read_state(const JsonValue& record, uint32_t vector_size) {
  return {.thread = read_thread(record),
          .reason = record["reason"].word<State::Reason>(),
          .depth = read_depth(record),
          .registers = read_registers(record["regs"], vector_size),
          .stack = record["stack"].list(read_block),
          .backtrace = read_backtrace(record["backtrace"]),
          .dropped = record["dropped"].optional(&JsonValue::count),
          .delta = record["delta"].optional([](const JsonValue& delta) {
            return State::Delta{delta["calls_ended"].count(), {hex_or_zero(delta["stale_below"])}};
          }),
          .wait = record["wait"].optional(read_wait)};
}

void read_write(const JsonValue& entry, Folded& folded) {
  const uint64_t size = folded.writes.emplace_back(read_extent(entry, INT64_MAX)).size();
  const JsonValue whole = entry["value"];
  const JsonValue start = whole ? JsonValue() : entry["first_bytes"];
  const uint64_t known = whole ? size : start.raw_text().size() / 2;
  if (known > std::min<uint64_t>(size, max_record_size / 2))
    entry["size"].reject("that of its value");
  folded.value_sizes.push_back(known);
  folded.values.resize(folded.values.size() + known);
  if (whole) whole.value(std::span(folded.values).last(known));
  if (start) start.hex_bytes(std::span(folded.values).last(known));
}

Folded read_folded(const JsonValue& record, uint32_t vector_size) {
  Folded folded{
      .thread = read_thread(record),
      .depth = read_depth(record),
      .call = read_call(record, "function"),
      .module = record["module"].text(),
      .resumed = record["resumed"].flag(),
      .ending = record["ending"].word<Folded::Ending>(),
      .count = record["count"].count(),
      .registers = read_registers(record["regs"], vector_size),
      .cfa = {hex_or_zero(record["cfa"])},
      .freed = record["freed"].list(&JsonValue::address),
      .allocated = record["allocated"].list(
          [](const JsonValue& entry) { return read_extent(entry, INT64_MAX); }),
      .unfinished_allocator = record["unfinished_allocator"].optional(&JsonValue::address)};
  record["writes"].for_each_item([&](const JsonValue& entry) { read_write(entry, folded); });
  if (folded.values.empty()) folded.value_sizes.clear();
  return folded;
}

Signal read_signal(const JsonValue& record) {
  return {.thread = read_thread(record),
          .number = read_int(record["number"]),
          .name = record["name"].text(),
          .code = read_int(record["code"]),
          .fault_address = record["addr"].optional(&JsonValue::address),
          .rip = {hex_or_zero(record["rip"])},
          .bytes = record["bytes"].optional(read_instruction_bytes).value_or(InstructionBytes{}),
          .assembly = record["asm"].text(),
          .loc = record["loc"].text(),
          .src = record["src"].text(),
          .fatal = record["fatal"].flag(),
          .backtrace = read_backtrace(record["backtrace"])};
}

ExitStatus read_status(const JsonValue& record) {
  return {record["exit_code"].optional(read_int), record["signal"].text()};
}

// Fills in one member of each argument from a list that runs parallel to `args`.
void read_parallel(const JsonValue& list, std::vector<Argument>& args, const auto& read_one) {
  size_t index = 0;
  list.for_each_item([&](const JsonValue& item) {
    if (index == args.size()) list.reject("no longer than \"args\"");
    read_one(args[index++], item);
  });
}

}  // namespace

std::optional<Event> read_record(std::string_view type, const JsonValue& record,
                                 uint32_t vector_size) {
  const auto thread_if_any = [&] { return record["thread"].optional(read_ordinal<ThreadNumber>); };
  if (type == "folded") return read_folded(record, vector_size);
  if (type == "state") return read_state(record, vector_size);
  if (type == "signal") return read_signal(record);
  if (type == "header") return read_header(record);
  if (type == "syscall")
    return Syscall{read_thread(record), read_call(record), record["reads"].list(read_block),
                   record["writes"].list(read_block)};
  if (type == "module")
    return Module{read_process(record),
                  record["path"].text(),
                  record["build_id"].text(),
                  read_range(record),
                  hex_or_zero(record["bias"]),
                  record["unmapped"].flag(),
                  record["code"].optional(read_range).value_or(AddressRange{})};
  if (type == "region")
    return Region{read_process(record), record["kind"].word<Region::Kind>(), read_range(record),
                  thread_if_any()};
  if (type == "thread")
    return ThreadStart{read_thread(record), read_process(record), read_int(record["tid"]),
                       record["name"].text()};
  if (type == "fork")
    return Fork{read_thread(record), read_ordinal<ProcessNumber>(record["parent"]),
                read_process(record), read_int(record["pid"])};
  if (type == "exec")
    return Exec{read_thread(record), read_process(record),
                record["architecture"].word<Architecture>(), record["program"].text(),
                record["argv"].list(&JsonValue::text)};
  if (type == "exit") return Exit{read_process(record), thread_if_any(), read_status(record)};
  if (type == "end")
    return End{record["steps"].count(), record["reason"].word<End::Reason>(), read_status(record)};
  return std::nullopt;
}

AddressRange read_range(const JsonValue& record) {
  const AddressRange range{record["start"].address(), record["end"].address()};
  if (range.end < range.start) record["end"].reject("no lower than \"start\"");
  return range;
}

SourceLine read_source(const JsonValue& record) {
  return {record["src"].text(), record["text"].text()};
}

ThreadNumber read_thread(const JsonValue& record) {
  return read_ordinal<ThreadNumber>(record["thread"]);
}

int32_t read_depth(const JsonValue& record) {
  return static_cast<int32_t>(record["depth"].integer(-max_depth, max_depth));
}

InstructionBytes read_instruction_bytes(const JsonValue& bytes) {
  const size_t size = bytes.raw_text().size() / 2;
  if (size == 0 || size > max_instruction_size) bytes.reject("1 to 15 bytes in hexadecimal");
  InstructionBytes instruction{.size = static_cast<uint8_t>(size)};
  bytes.hex_bytes(std::span(instruction.data).first(size));
  return instruction;
}

AddressRange read_extent(const JsonValue& entry, int64_t max_size) {
  const Address start = entry["addr"].address();
  const Address end = start + entry["size"].integer(0, max_size);
  if (end < start) entry["size"].reject("within the address space");
  return {start, end};
}

Call read_call(const JsonValue& record, std::string_view name_key) {
  Call call{.name = record[name_key].text(),
            .args = record["args"].list([](const JsonValue& arg) { return Argument{arg.hex()}; }),
            .error = record["error"].text(),
            .unlisted_writes = record["unlisted_writes"].flag()};
  read_parallel(record["types"], call.args,
                [](Argument& arg, const JsonValue& item) { arg.type = item.word<ArgumentType>(); });
  read_parallel(record["strings"], call.args, [](Argument& arg, const JsonValue& item) {
    arg.text = item.optional(&JsonValue::text);
  });
  read_parallel(record["cut"], call.args,
                [](Argument& arg, const JsonValue& item) { arg.text_cut = item.flag(); });
  if (const JsonValue result = record["result"])
    call.result =
        Argument{result.hex(), record["result_type"].word<ArgumentType>(),
                 record["result_string"].optional(&JsonValue::text), record["result_cut"].flag()};
  return call;
}

StepDetail read_detail(const JsonValue& record) {
  return {
      .rep = record["rep"].optional(&JsonValue::count),
      .partial = record["partial"].flag(),
      .syscall = record["syscall"].optional([](const JsonValue& call) { return read_call(call); }),
      .backtrace = read_backtrace(record["backtrace"])};
}

std::optional<Call> find_call(const JsonValue& record) {
  const std::string type = record["type"].text();
  if (type == "folded") return read_call(record, "function");
  if (type == "syscall") return read_call(record);
  return read_detail(record).syscall;
}

Backtrace read_backtrace(const JsonValue& frames) {
  return frames.list([](const JsonValue& frame) {
    return Frame{.rip = frame["rip"].address(),
                 .loc = frame["loc"].text(),
                 .src = frame["src"].text(),
                 .inlined = frame["inlined"].list([](const JsonValue& call) {
                   return InlinedCall{call["function"].text(), call["called_at"].text()};
                 }),
                 .via = frame["rebuilt"].flag() ? Via::call : frame["via"].word<Via>(),
                 .cfa = {hex_or_zero(frame["cfa"])}};
  });
}

std::optional<NamedRegister> find_named_register(std::string_view name) {
  const std::optional<Register> reg = find_register(name);
  if (!reg) return std::nullopt;
  return NamedRegister{*reg, register_size(*reg, name[0] == 'z' ? 64 : name[0] == 'y' ? 32 : 16)};
}

}  // namespace ripwalk::trace
