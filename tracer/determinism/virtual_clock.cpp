#include "tracer/determinism/virtual_clock.h"

#include <linux/futex.h>

#include <cerrno>
#include <ctime>

namespace ripwalk::tracer {
namespace {

using namespace std::chrono;

constexpr seconds calendar_start{1'700'000'000};
constexpr seconds uptime_start{1000};
constexpr nanoseconds time_between_readings = 1ms;

// In the 32-bit ABI too.
bool has_64_bit_times(std::string_view call) {
  return call.ends_with("64") || call == "epoll_pwait2" || call.starts_with("futex_wait");
}

// A struct timespec or timeval in the program's memory.
class TimeField {
 public:
  TimeField(const PendingCall& call, uint64_t address, nanoseconds unit = 1ns)
      : address_{address},
        width_(has_64_bit_times(call.name()) ? Architecture::x86_64 : call.request.abi),
        unit_(unit) {}

  // Nothing if the kernel will refuse it, or if it is so long as to mean for ever.
  std::optional<nanoseconds> read(const MemoryReader& memory) const {
    const auto whole = memory.read_word(address_, width_);
    const auto part = memory.read_word(address_ + word_size(width_), width_);
    const uint64_t longest = width_ == Architecture::x86_64 ? UINT32_MAX : INT32_MAX;
    if (!whole || !part || *whole > longest) return std::nullopt;
    const nanoseconds fraction = unit_ * static_cast<uint32_t>(*part);
    return fraction < 1s ? std::optional(seconds(*whole) + fraction) : std::nullopt;
  }
  void write(const attach::ProcessMemory& memory, nanoseconds time) const {
    write_word(memory, address_, time / 1s);
    write_word(memory, address_ + word_size(width_), time % 1s / unit_);
  }
  void write_word(const attach::ProcessMemory& memory, Address at, int64_t word) const {
    memory.write(at, {reinterpret_cast<const uint8_t*>(&word), word_size(width_)});
  }

 private:
  Address address_;
  Architecture width_;
  nanoseconds unit_;
};

bool is_call(const PendingCall& call, std::string_view name) {
  if (!call.name().starts_with(name)) return false;
  const std::string_view variant = std::string_view(call.name()).substr(name.size());
  return variant.empty() || variant == "64" || variant == "_time64";
}

struct Wait {
  std::optional<TimeField> field;
  milliseconds plain{};            // for the calls that take a number
  std::optional<clockid_t> clock;  // the field is a deadline on this clock
  int64_t result_on_timeout = 0;
};

std::optional<Wait> wait_of(const PendingCall& call) {
  const auto& args = call.request.args;
  const auto field = [&](uint64_t address, nanoseconds unit = 1ns) {
    return TimeField(call, address, unit);
  };
  const auto plain = [](uint64_t value) {
    return Wait{.plain = milliseconds(static_cast<int32_t>(value))};
  };
  const auto clock_if = [](bool is_deadline, uint64_t clock) {
    return is_deadline ? std::optional(static_cast<clockid_t>(clock)) : std::nullopt;
  };
  if (is_call(call, "nanosleep")) return Wait{field(args[0])};
  if (is_call(call, "clock_nanosleep"))
    return Wait{field(args[2]), {}, clock_if(args[1] & TIMER_ABSTIME, args[0])};
  if (is_call(call, "poll")) return plain(args[2]);
  if (is_call(call, "epoll_wait") || is_call(call, "epoll_pwait")) return plain(args[3]);
  if (is_call(call, "ppoll")) return Wait{field(args[2])};
  if (is_call(call, "pselect6")) return Wait{field(args[4])};
  if (is_call(call, call.request.abi == Architecture::x86_64 ? "select" : "_newselect"))
    return Wait{field(args[4], 1us)};
  if (is_call(call, "epoll_pwait2")) return Wait{field(args[3])};
  if (is_call(call, "rt_sigtimedwait")) return Wait{field(args[2]), {}, {}, -EAGAIN};
  if (is_call(call, "semtimedop")) return Wait{field(args[3]), {}, {}, -EAGAIN};

  const auto until = [&](uint64_t address, uint64_t clock) {
    return Wait{field(address), {}, static_cast<clockid_t>(clock), -ETIMEDOUT};
  };
  if (is_call(call, "mq_timedsend") || is_call(call, "mq_timedreceive"))
    return until(args[4], CLOCK_REALTIME);
  if (is_call(call, "futex_waitv")) return until(args[3], args[4]);
  if (is_call(call, "futex_wait")) return until(args[4], args[5]);
  if (!is_call(call, "futex")) return std::nullopt;
  switch (args[1] & FUTEX_CMD_MASK & UINT32_MAX) {
    case FUTEX_WAIT: return Wait{field(args[3]), {}, {}, -ETIMEDOUT};
    case FUTEX_LOCK_PI: return until(args[3], CLOCK_REALTIME);
    case FUTEX_LOCK_PI2:
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
      return until(args[3], args[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    default: return std::nullopt;
  }
}

}  // namespace

nanoseconds VirtualClock::now(clockid_t clock) const {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI: return calendar_start + elapsed_;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID: return elapsed_;
    default: return uptime_start + elapsed_;
  }
}

nanoseconds VirtualClock::read(clockid_t clock) {
  elapsed_ += time_between_readings;
  return now(clock);
}

void VirtualClock::before(PendingCall& call, const attach::ProcessMemory& memory) {
  const std::optional<Wait> wait = wait_of(call);
  if (!wait) return;
  const std::optional<nanoseconds> given = wait->field ? wait->field->read(memory) : wait->plain;
  if (!given) return;
  const nanoseconds length = std::max(0ns, *given - (wait->clock ? now(*wait->clock) : 0ns));
  call.timeout = {*given, elapsed_ + length};
  if (!wait->clock) return;
  timespec real{};
  clock_gettime(*wait->clock, &real);
  wait->field->write(memory, seconds(real.tv_sec) + nanoseconds(real.tv_nsec) + length);
}

int64_t VirtualClock::after(PendingCall& call, int64_t result,
                            const attach::ProcessMemory& memory) {
  const auto& args = call.request.args;
  if (const auto timeout = std::exchange(call.timeout, std::nullopt)) {
    const Wait wait = *wait_of(call);
    const bool has_expired = result == wait.result_on_timeout;
    if (has_expired) elapsed_ = std::max(elapsed_, timeout->ends_at);
    // ppoll and the selects write back the real time that was left.
    const bool was_changed =
        wait.field && (wait.clock || wait.field->read(memory) != timeout->given);
    if (was_changed) wait.field->write(memory, has_expired && !wait.clock ? 0ns : timeout->given);
  }
  if (result < 0) return result;
  if (is_call(call, "clock_gettime")) {
    TimeField(call, args[1]).write(memory, read(static_cast<clockid_t>(args[0])));
  } else if (is_call(call, "gettimeofday") && args[0]) {
    TimeField(call, args[0], 1us).write(memory, read(CLOCK_REALTIME));
  } else if (is_call(call, "time")) {
    result = read(CLOCK_REALTIME) / 1s;
    TimeField(call, args[0]).write_word(memory, {args[0]}, result);
  } else if (is_call(call, "times") || is_call(call, "getrusage")) {
    // Nothing but times and counts of page faults and context switches.
    const bool is_times = is_call(call, "times");
    for (const AddressRange range : call.decoded.may_fill())
      memory.write(range.start, std::vector<uint8_t>(range.size()));
    if (is_times) return read(CLOCK_MONOTONIC) / 10ms;
    TimeField(call, args[1], 1us).write(memory, read(CLOCK_PROCESS_CPUTIME_ID));
  }
  return result;
}

}  // namespace ripwalk::tracer
