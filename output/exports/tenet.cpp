#include "output/exports/tenet.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "model/event_kinds.h"
#include "trace/json/hex.h"

namespace ripwalk::output {
namespace {

// "r15=0x" or "rip=0x", 16 digits and a comma.
constexpr size_t longest_register = 23;

char* put_register(char* out, std::string_view name, uint64_t value, Architecture architecture) {
  char* const name_end = std::ranges::copy(name, out).out;
  if (architecture == Architecture::x86_32) *out = 'e';
  return trace::PortableHex::number(std::copy_n("=0x", 3, name_end), value);
}

}  // namespace

void TenetWriter::accept(const Event& event) {
  const std::optional<ThreadNumber> thread = acting_thread(event);
  if (!thread) return;
  if (!thread_) thread_ = thread;
  if (thread != thread_) {
    if (std::holds_alternative<Steps>(event) && !std::exchange(warned_, true))
      spdlog::warn(
          "a Tenet file holds one thread, here thread {}; save the trace as .jsonl and use "
          "'ripwalk show --thread N' for another",
          static_cast<uint32_t>(*thread_));
  } else if (const auto* steps = std::get_if<Steps>(&event)) {
    for (const Step& step : steps->steps) write(step);
  } else if (const auto* state = std::get_if<State>(&event)) {
    note(state->registers);
  } else if (const auto* folded = std::get_if<Folded>(&event)) {
    note(folded->registers);
  }
}

void TenetWriter::note(const RegisterSubset& registers) {
  for (size_t i = 0; i <= index_of(Register::r15); ++i)
    if (registers.present[i]) note(registers.values.get(Register::rax + i));
}

void TenetWriter::note(const RegisterValue& value) {
  if (!is_general(value.reg)) return;
  registers_.set(value);
  changed_ |= 1U << index_of(value.reg);
}

void TenetWriter::note(std::string_view kind, const Access& access) {
  if (!access.has_value) return;
  const size_t used = memory_.size();
  memory_.resize(used + kind.size() + 17 + 2 * size_t{access.size});
  char* out =
      trace::PortableHex::number(std::ranges::copy(kind, &memory_[used]).out, access.address.value);
  *out++ = ':';
  memory_.resize(trace::PortableHex::bytes(out, access.bytes()) - memory_.data());
}

void TenetWriter::write(const Step& step) {
  const Architecture architecture = step.site->architecture;
  if (architecture == Architecture::x86_32) changed_ &= 0xff;
  char* out = file_.reserve(17 * longest_register + memory_.size() + 1);
  for (; changed_ != 0; changed_ &= changed_ - 1) {
    const Register reg = Register::rax + std::countr_zero(changed_);
    out = put_register(out, register_name(reg, 0), registers_[reg], architecture);
    *out++ = ',';
  }
  out = put_register(out, "rip", step.site->rip.value, architecture);
  out = std::ranges::copy(memory_, out).out;
  *out++ = '\n';
  file_.commit(out);

  memory_.clear();
  for (const RegisterValue& value : step.registers()) note(value);
  for (const Access& read : step.reads()) note(",mr=0x", read);
  for (const Access& written : step.writes()) note(",mw=0x", written);
}

}  // namespace ripwalk::output
