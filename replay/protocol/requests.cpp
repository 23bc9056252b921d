#include "replay/protocol/requests.h"

#include <algorithm>
#include <variant>

#include "replay/protocol/agent_expression.h"
#include "replay/protocol/signal_numbers.h"

namespace ripwalk::replay {
namespace {

std::variant<std::monostate, Breakpoint, Watchpoint> read_trap(Fields& fields) {
  const uint64_t type = fields.number();
  const Address address{fields.skip(",").number()};
  const AddressRange range = range_at(address, fields.skip(",").number());
  switch (type) {
    case 0:
    case 1: return Breakpoint{address, type == 1};
    case 2: return Watchpoint{range, Watchpoint::write};
    case 3: return Watchpoint{range, Watchpoint::read};
    case 4: return Watchpoint{range, Watchpoint::access};
    default: return {};
  }
}

}  // namespace

std::optional<ThreadNumber> read_thread(Fields& fields) {
  const uint64_t number = fields.take("-1") ? 0 : fields.number();
  if (number > UINT32_MAX) Fields::fail();
  return number == 0 ? std::nullopt : std::optional(static_cast<ThreadNumber>(number));
}

Motion read_actions(Fields& fields, ThreadNumber current) {
  Motion motion;
  size_t count = 0;
  do {
    fields.skip(";");
    // The trace says which signals are delivered.
    const bool steps_with_signal = fields.take("S");
    const bool has_signal = steps_with_signal || fields.take("C");
    const bool has_range = !has_signal && fields.take("r");
    const bool steps = steps_with_signal || has_range || (!has_signal && fields.take("s"));
    if (has_signal) fields.number();
    if (!has_signal && !steps) fields.skip("c");
    const AddressRange range =
        has_range ? AddressRange{{fields.number()}, {fields.skip(",").number()}} : AddressRange{};
    const std::optional<ThreadNumber> thread =
        fields.take(":") ? read_thread(fields) : std::nullopt;
    if (steps && !motion.stepping) {
      motion.stepping = thread.value_or(current);
      motion.range = range;
    }
    motion.alone = count++ == 0 ? thread : std::nullopt;
  } while (!fields.empty());
  return motion;
}

bool set_trap(Fields& fields, const std::shared_ptr<const RegisterFile>& file, Traps& traps) {
  const auto trap = read_trap(fields);
  std::vector<Condition> conditions;
  while (fields.take(";X") || fields.take("X")) {
    const uint64_t size = fields.number();
    conditions.emplace_back([file, code = fields.skip(",").bytes(size)](
                                const KnownRegisters& registers, const MemoryReader& memory) {
      return evaluate(code, *file, registers, memory) != 0;
    });
  }
  fields.end();
  if (const auto* breakpoint = std::get_if<Breakpoint>(&trap))
    traps.breakpoints[*breakpoint] = std::move(conditions);
  if (const auto* watchpoint = std::get_if<Watchpoint>(&trap);
      watchpoint && std::ranges::count(traps.watchpoints, *watchpoint) == 0)
    traps.watchpoints.push_back(*watchpoint);
  return !std::holds_alternative<std::monostate>(trap);
}

bool clear_trap(Fields& fields, Traps& traps) {
  const auto trap = read_trap(fields);
  fields.end();
  if (const auto* breakpoint = std::get_if<Breakpoint>(&trap)) traps.breakpoints.erase(*breakpoint);
  if (const auto* watchpoint = std::get_if<Watchpoint>(&trap))
    std::erase(traps.watchpoints, *watchpoint);
  return !std::holds_alternative<std::monostate>(trap);
}

// GDB clears the list while it steps over a breakpoint, and can't handle a signal that it then
// hears of on the way backwards. A list that it really wants is never empty.
void read_passed_signals(Fields& fields, Traps& traps) {
  if (fields.empty()) return;
  uint64_t passed = 0;
  for (; !fields.empty(); fields.take(";")) {
    const uint64_t number = fields.number();
    for (int signal = 1; signal <= 64; ++signal)
      if (static_cast<uint64_t>(gdb_signal_of(signal)) == number)
        passed |= analysis::signal_bit(signal);
  }
  traps.passed_signals = passed;
}

}  // namespace ripwalk::replay
