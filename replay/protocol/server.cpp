#include "replay/protocol/server.h"

#include <spdlog/spdlog.h>

#include <csignal>

#include "replay/protocol/documents.h"
#include "replay/protocol/requests.h"
#include "replay/protocol/signal_numbers.h"

namespace ripwalk::replay {
namespace {

constexpr const char* done = "OK";
constexpr const char* failed = "E01";
constexpr const char* unsupported = "";

std::string features() {
  std::string list = fmt::format("PacketSize={:x}", Connection::max_packet_size);
  for (const char* object :
       {"features", "exec-file", "auxv", "libraries-svr4", "threads", "siginfo"})
    list += fmt::format(";qXfer:{}:read+", object);
  // With `swbreak`, GDB doesn't take rip to be past a breakpoint.
  return list +
         ";QStartNoAckMode+;QPassSignals+;ReverseStep+;ReverseContinue+;ConditionalBreakpoints+"
         ";swbreak+;hwbreak+;exec-events+;vContSupported+";
}

}  // namespace

void Server::serve(const Open& open) {
  std::optional<std::string> packet = connection_.receive();
  debuggee_ = open([this, has_listener = packet.has_value()] {
    if (has_listener) connection_.attend();
    if (is_running_ && connection_.take_interrupt()) throw Interrupt();
  });
  follow_stop();
  for (; packet; packet = connection_.receive()) {
    if (packet == "k") return;
    try {
      connection_.send(answer(*packet));
    } catch (const Error& error) {
      // GDB shows what comes on stderr, but not the text of an error reply.
      spdlog::error("{}", error.what());
      connection_.send(failed);
    }
    is_running_ = false;
    if (is_over_) return;
  }
}

std::string Server::answer(std::string_view packet) {
  if (packet.empty()) return unsupported;
  Fields fields(packet.substr(1));
  switch (packet[0]) {
    case '?': return stop_reply();
    case 'g': return read_registers();
    case 'p': return register_file_->hex(fields.number(), debuggee_->registers(inspected_));
    case 'm': return read_memory(fields);
    case 'G':
    case 'P':
    case 'M':
      throw Error("a recording can't be changed, so assignments and calls of functions don't work");
    case 'H': return select_thread(fields);
    case 'T': {
      const ThreadNumber thread = read_thread(fields).value_or(selected_);
      if (!is_live(thread)) return failed;
      selected_ = thread;
      return done;
    }
    case 'Z': return set_trap(fields, register_file_, traps_) ? done : unsupported;
    case 'z': return clear_trap(fields, traps_) ? done : unsupported;
    case 'c':
    case 'C': return resume({.alone = resumed_});
    case 's':
    case 'S': return resume({.stepping = resumed_.value_or(selected_), .alone = resumed_});
    case 'b':
      if (packet == "bc") return resume({.direction = Direction::backward, .alone = resumed_});
      if (packet != "bs") return unsupported;
      return resume({Direction::backward, resumed_.value_or(selected_), {}, resumed_});
    case 'D': is_over_ = true; return done;
    default: return answer_query(fields = Fields(packet));
  }
}

std::string Server::answer_query(Fields& fields) {
  if (fields.take("vCont?")) return "vCont;c;C;s;S;r";
  if (fields.take("vCont")) return resume(read_actions(fields, selected_));
  if (fields.take("qSupported")) return features();
  if (fields.take("qXfer:")) return transfer(fields);
  if (fields.take("qRcmd,")) return run_monitor(fields);
  if (fields.take("qGetTLSAddr:")) return find_thread_local(fields);
  if (fields.take("QPassSignals:")) {
    read_passed_signals(fields, traps_);
    return done;
  }
  const std::string_view name = fields.until(':');
  if (name == "QStartNoAckMode") connection_.stop_acknowledging();
  is_over_ = name.starts_with("vKill");
  if (is_over_ || name == "QStartNoAckMode" || name == "qSymbol") return done;
  if (name == "qC") return fmt::format("QC{:x}", static_cast<uint32_t>(inspected_));
  return unsupported;
}

std::optional<std::string> Server::document(std::string_view object) {
  if (object == "features") return register_file_->description();
  if (object == "exec-file") return executable_path(*debuggee_);
  if (object == "auxv") return auxiliary_vector(*debuggee_);
  if (object == "libraries-svr4") return library_list(*debuggee_);
  if (object == "threads") return thread_list(*debuggee_);
  if (object == "siginfo") return signal_information(*debuggee_, inspected_);
  return std::nullopt;
}

std::string Server::transfer(Fields& fields) {
  const std::string_view object = fields.until(':');
  if (!fields.take("read:")) return unsupported;
  fields.until(':');
  const uint64_t offset = fields.number();
  const uint64_t size = fields.skip(",").number();
  fields.end();
  const std::optional<std::string> whole = document(object);
  if (!whole) return failed;
  const std::string_view rest = std::string_view(*whole).substr(std::min(offset, whole->size()));
  return (rest.size() > size ? "m" : "l") + std::string(rest.substr(0, size));
}

std::string Server::run_monitor(Fields& fields) {
  const std::string command = fields.text();
  std::string text;
  try {
    text = monitor_(*debuggee_, command);
  } catch (const Error& error) {
    text = fmt::format("error: {}\n", error.what());
  }
  connection_.send("O" + to_hex(text));
  return done;
}

std::string Server::find_thread_local(Fields& fields) {
  const ThreadNumber thread = read_thread(fields).value_or(inspected_);
  const uint64_t offset = fields.skip(",").number();
  const MappedModule* const mapped = module_numbered(debuggee_->stage(), fields.skip(",").number());
  const auto block = mapped ? debuggee_->thread_local_block(thread, *mapped) : std::nullopt;
  return block ? fmt::format("{:x}", block->value + offset) : failed;
}

std::string Server::select_thread(Fields& fields) {
  const bool is_for_resuming = fields.take("c");
  const std::optional<ThreadNumber> thread =
      read_thread(is_for_resuming ? fields : fields.skip("g"));
  fields.end();
  if (thread && !is_live(*thread)) return failed;
  if (is_for_resuming)
    resumed_ = thread;
  else
    inspected_ = thread.value_or(debuggee_->stop().cursor.thread);
  return done;
}

std::string Server::read_registers() {
  const KnownRegisters registers = debuggee_->registers(inspected_);
  std::string hex;
  for (size_t number = 0; number < register_file_->size(); ++number)
    hex += register_file_->hex(number, registers);
  return hex;
}

std::string Server::read_memory(Fields& fields) {
  const Address address{fields.number()};
  std::vector<uint8_t> bytes(std::min(fields.skip(",").number(), Connection::max_packet_size / 2));
  fields.end();
  bytes.resize(debuggee_->memory().read(address, bytes));
  return bytes.empty() ? failed : to_hex(bytes);
}

void Server::follow_stop() {
  inspected_ = selected_ = debuggee_->stop().cursor.thread;
  if (std::exchange(stage_, &debuggee_->stage()) == &debuggee_->stage()) return;
  register_file_ =
      std::make_shared<RegisterFile>(stage_->architecture, debuggee_->header().vector_size);
}

// GDB takes its breakpoints to have gone with the code that they were in, and doesn't remove them.
void Server::forget_breakpoints_of_lost_libraries() {
  for (const MappedModule& old : stage_->modules)
    if (std::ranges::none_of(debuggee_->stage().modules, [&](const MappedModule& now) {
          return is_same(now.module, old.module);
        }))
      std::erase_if(traps_.breakpoints, [&](const auto& entry) {
        return old.module.range.contains(entry.first.address);
      });
}

std::string Server::resume(Motion motion) {
  for (const auto& thread : {motion.stepping, motion.alone})
    if (thread && !is_live(*thread)) return failed;
  is_running_ = true;
  const Stop& stop = debuggee_->resume(motion, traps_);
  is_running_ = false;
  if (stop.reason == Stop::Reason::exec) traps_ = {.passed_signals = traps_.passed_signals};
  if (stop.reason == Stop::Reason::libraries) forget_breakpoints_of_lost_libraries();
  // GDB doesn't stop for every fatal signal, and no trace has SIGKILL as an event.
  if (stop.reason == Stop::Reason::last_step && !debuggee_->fatal_signal().empty() &&
      debuggee_->is_at_end())
    spdlog::info("the program dies of {} here", debuggee_->fatal_signal());
  follow_stop();
  return stop_reply();
}

std::string Server::stop_reply() {
  using enum Stop::Reason;
  const Stop& stop = debuggee_->stop();
  const int number = stop.reason == signal        ? debuggee_->signal()->number
                     : stop.reason == interrupted ? SIGINT
                     : stop.reason == moved       ? 0
                                                  : SIGTRAP;
  std::string reply = fmt::format("T{:02x}", gdb_signal_of(number));
  if (stop.reason == first_step) reply += "replaylog:begin;";
  if (stop.reason == last_step) reply += "replaylog:end;";
  if (stop.reason == libraries) reply += "library:;";
  if (stop.reason == exec)
    reply += fmt::format("exec:{};", to_hex(executable_path(*debuggee_).value_or("(unavailable)")));
  if (stop.reason == watchpoint) {
    const auto& [watched, address] = stop.hits.front();
    constexpr std::array names = {"", "rwatch", "watch", "awatch"};
    reply += fmt::format("{}:{:x};", names.at(watched.kind), address.value);
  }
  reply += fmt::format("thread:{:x};", static_cast<uint32_t>(stop.cursor.thread));
  if (stop.reason == exec) return reply;
  // With these, most stops need no further packet.
  const KnownRegisters registers = debuggee_->registers(stop.cursor.thread);
  for (const char* name : {"rip", "rsp", "rbp", "eip", "esp", "ebp"})
    if (const size_t slot = register_file_->number_of(name);
        !register_file_->bytes(slot, registers).empty())
      reply += fmt::format("{:x}:{};", slot, register_file_->hex(slot, registers));
  return reply;
}

}  // namespace ripwalk::replay
