#include "analysis/chunks/checkpoint.h"

#include <set>

#include "analysis/chunks/stored_ranges.h"
#include "trace/jsonl/record_writing.h"

namespace ripwalk::analysis {

namespace {

// The fields of each type, in the order of the file. `io` is a Writer or a Reader.
void transfer(auto& io, Address& address) { io(address.value); }
void transfer(auto& io, AddressRange& range) { io(range.start, range.end); }
void transfer(auto& io, MemoryBlock& block) { io(block.address, block.bytes); }
void transfer(auto& io, InlinedCall& call) { io(call.function, call.called_at); }
void transfer(auto& io, Frame& frame) {
  io(frame.rip, frame.loc, frame.src, frame.inlined, frame.via, frame.cfa);
}
void transfer(auto& io, Activation& call) { io(call.cfa, call.call, call.caller_rbp); }
void transfer(auto& io, MachineStack& stack) {
  io(stack.number, stack.activations, stack.base_depth, stack.left_at);
}
void transfer(auto& io, SuspendedStacks& stacks) { stacks.for_each_field(std::ref(io)); }
void transfer(auto& io, CallStack& calls) { calls.for_each_field(std::ref(io)); }
void transfer(auto& io, Interruption& one) { io(one.event, one.resumes_with, one.registers); }
void transfer(auto& io, FileSpot& file) { io(file.path, file.offset); }
void transfer(auto& io, OpenFiles& files) { files.for_each_field(std::ref(io)); }
void transfer(auto& io, CallStep& call) { io(call.site, call.step); }
void transfer(auto& io, Wait& wait) {
  io(wait.kind, wait.address, wait.bytes, wait.holder, wait.holder_tid, wait.has_time_limit,
     wait.syscall, wait.descriptor, wait.file);
}
void transfer(auto& io, OpenAllocation& open) {
  AllocatorCall& call = open.call;
  io(call.kind, call.cfa, call.old_block, call.size, call.result_slot, call.stored_result,
     open.open_calls, open.step);
  for (CallStep& one : open.path) io(one);
}
void transfer(auto& io, Machine::Progress& all) {
  io(all.events, all.last_thread, all.crash, all.crashed_later);
}

void transfer(auto& io, RegisterSubset& registers) {
  io(registers.values.rip);
  for (size_t i = 0; i < register_count; ++i) {
    bool is_present = registers.present[i];
    io(is_present);
    registers.present[i] = is_present;
    if (is_present) io.raw(registers.values.bytes(Register::rax + i));
  }
}

// Those of the innermost calls, which are the ones that a question shows.
void transfer_entries(auto& io, ThreadState& thread) {
  constexpr size_t most_entries = 64;
  const size_t count = thread.calls.size();
  for (size_t i = count - std::min(count, most_entries); i < count; ++i) {
    bool is_there = thread.entries.of(thread.calls, i);
    io(is_there);
    if (!is_there) continue;
    CallEntry* entry = thread.entries.of(thread.calls, i);
    if (!entry) entry = &thread.entries.begin(thread.calls, i, 0);
    io(entry->call.step, entry->is_passed_on, entry->tail_call, entry->known);
    for (size_t reg = 0; reg < entry->registers.size(); ++reg)
      if (entry->known >> reg & 1) io(entry->registers[reg]);
  }
}

void transfer(auto& io, ThreadState& thread) {
  io(thread.registers, thread.calls, thread.last_site, thread.last_flow, thread.last_taken,
     thread.last_loaded, thread.returned_to, thread.position, thread.unfinished_call,
     thread.has_jumped_out, thread.started, thread.ended, thread.interruptions, thread.allocation,
     thread.wait);
  transfer_entries(io, thread);
}

// `memory` stands for its own, which a reader may not want.
void transfer(auto& io, ProcessState& process, std::vector<MemoryBlock>& memory) {
  io(process.architecture, process.mappings, process.shared, process.stacks, process.stepped,
     process.files, memory);
}

template <typename T>
concept Number = std::integral<T> || std::is_enum_v<T>;

// A site is one of these, or its number in the catalog plus 2.
constexpr uint64_t no_site = 0;
constexpr uint64_t stand_in = 1;

struct Writer {
  void operator()(auto&... fields) { (put(fields), ...); }
  void raw(std::span<uint8_t> bytes) const { out.raw(bytes); }

  void put(auto& compound) { transfer(*this, compound); }
  void put(Number auto& number) { out.number(static_cast<uint64_t>(number)); }
  void put(std::string& text) { out.text(text); }
  void put(std::vector<uint8_t>& bytes) {
    out.number(bytes.size());
    out.raw(bytes);
  }
  template <typename T>
  void put(std::vector<T>& items) {
    out.number(items.size());
    for (T& item : items) put(item);
  }
  template <typename T>
  void put(std::optional<T>& item) {
    out.number(item.has_value());
    if (item) put(*item);
  }
  void put(std::map<Address, MachineStack>& stacks) {
    out.number(stacks.size());
    for (auto& [address, stack] : stacks) put(stack);
  }
  void put(std::map<uint32_t, FileSpot>& files) {
    out.number(files.size());
    for (auto& [descriptor, file] : files) {
      out.number(descriptor);
      put(file);
    }
  }
  void put(RangeSet& set) { write_ranges(out, set); }
  void put(Signal& signal) {
    trace::JsonText json;
    trace::write_record(json, signal);
    out.text(json.text());
  }
  void put(const Site*& site) {
    const Image& image = *thread->process->image;
    const bool is_stand_in = site && image.is_stand_in(*site);
    out.number(!site         ? no_site
               : is_stand_in ? stand_in
                             : number_of(*site, thread->number) + uint64_t{2});
    if (!is_stand_in) return;
    Frame frame = image.caller_frame(*site);
    put(frame);
  }

  trace::ByteWriter& out;
  const trace::Checkpointer::SiteNumbers& number_of;
  const ThreadState* thread = nullptr;  // whose sites these are
};

struct Reader {
  void operator()(auto&... fields) { (get(fields), ...); }
  void raw(std::span<uint8_t> bytes) { in.raw(bytes); }

  void get(auto& compound) { transfer(*this, compound); }
  template <Number T>
  void get(T& number) {
    number = static_cast<T>(in.number());
  }
  void get(Via& via) {
    via = static_cast<Via>(in.number_below(static_cast<uint64_t>(Via::call) + 1));
  }
  void get(Wait::Kind& kind) {
    kind =
        static_cast<Wait::Kind>(in.number_below(static_cast<uint64_t>(Wait::Kind::descriptor) + 1));
  }
  void get(Interruption& one) {
    one.registers.values.vector_size = thread->registers.values.vector_size;
    transfer(*this, one);
  }
  void get(std::string& text) { text = in.text(); }
  void get(std::vector<uint8_t>& bytes) {
    const std::string_view stored = in.text();
    bytes.assign(stored.begin(), stored.end());
  }
  template <typename T>
  void get(std::vector<T>& items) {
    items.clear();
    for (size_t left = in.count(); left > 0; --left) get(items.emplace_back());
  }
  template <typename T>
  void get(std::optional<T>& item) {
    item.reset();
    if (in.number()) get(item.emplace());
  }
  void get(std::map<Address, MachineStack>& stacks) {
    std::vector<MachineStack> all;
    get(all);
    stacks.clear();
    for (const MachineStack& stack : all) stacks[stack.used().start] = stack;
  }
  void get(std::map<uint32_t, FileSpot>& files) {
    files.clear();
    for (size_t left = in.count(); left > 0; --left) get(files[in.number()]);
  }
  void get(RangeSet& set) { set = read_ranges(in); }
  void get(Signal& signal) {
    const Event event = trace::RecordParser().read_event(in.text(), max_vector_size);
    if (!std::holds_alternative<Signal>(event)) throw trace::Damage("a crash is no signal");
    signal = std::get<Signal>(event);
  }
  void get(const Site*& site) {
    const uint64_t number = in.number();
    Frame frame;
    if (number == stand_in) get(frame);
    site = number == no_site    ? nullptr
           : number == stand_in ? &thread->process->image->stand_in(frame)
                                : &store.site(number - 2);
  }

  trace::ByteReader in;
  trace::RipReader& store;
  ThreadState* thread = nullptr;
};

void restore(trace::RipReader& store, size_t chunk, Machine& machine) {
  const std::string bytes = store.file().section(chunk, trace::Section::checkpoint);
  Reader io{trace::ByteReader(bytes), store};
  io(machine.progress());
  machine.progress().steps = store.chunks()[chunk].first_step;
  std::set<ProcessState*> restored;
  while (!io.in.empty()) {
    ThreadState& thread = machine.find_thread(static_cast<ThreadNumber>(io.in.number()));
    io.thread = &thread;
    thread.entries.clear();
    io(thread);
    ProcessState& process = *thread.process;
    if (!restored.insert(&process).second) continue;
    std::vector<MemoryBlock> stacks;
    transfer(io, process, stacks);
    if (machine.follow() == Follow::no_memory) continue;
    process.memory.forget_all();
    for (const MemoryBlock& block : stacks) process.memory.learn(block.address, block.bytes);
  }
}

}  // namespace

// Each process follows the first of its threads.
void write_checkpoint(trace::ByteWriter& out, Machine& machine,
                      const trace::Checkpointer::SiteNumbers& number_of) {
  Writer io{out, number_of};
  Machine::Progress& progress = machine.progress();
  io(progress);
  std::set<ProcessState*> written;
  for (const auto& [number, known] : machine.threads()) {
    if (known.ended && number != progress.last_thread &&
        !(progress.crash && number == progress.crash->thread))
      continue;
    ThreadState& thread = machine.find_thread(number);
    io.thread = &thread;
    io(thread.number, thread);
    ProcessState& process = *thread.process;
    if (!written.insert(&process).second) continue;
    std::vector<MemoryBlock> stacks = process.memory.blocks_in(whole_address_space);
    transfer(io, process, stacks);
  }
}

void restore_checkpoint(trace::RipReader& store, size_t chunk, Machine& machine) {
  store.guarded(chunk, [&] { restore(store, chunk, machine); });
}

void restore_state_before(trace::RipReader& store, size_t chunk, Machine& machine) {
  const size_t start = store.start_for(chunk);
  restore_checkpoint(store, start, machine);
  store.seek(start, chunk);
  while (const Event* event = store.next()) machine.apply(*event);
}

}  // namespace ripwalk::analysis
