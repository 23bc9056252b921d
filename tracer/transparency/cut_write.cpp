#include "tracer/transparency/cut_write.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "attach/restart.h"
#include "tracer/syscalls/names.h"

namespace ripwalk::tracer {

std::optional<CutWrite> CutWrite::find(const attach::Tracee& tracee, const SyscallRequest& request,
                                       const MemoryReader& memory) {
  const int64_t written = attach::result_of(tracee.raw(), request.abi);
  if (written <= 0) return std::nullopt;
  const std::string name = syscall_name(request.abi, request.number);
  const Address data{request.args[1]};
  CutWrite write;
  write.abi_ = request.abi;
  write.number_ = name == "writev" ? *syscall_number(request.abi, "write") : request.number;
  write.program_ = tracee.raw();
  if (name == "write" || name == "sendto") write.left_ = {{data, data + request.args[2]}};
  const auto word = [&](uint64_t index) {
    return memory.read_word(data + index * word_size(request.abi), request.abi).value_or(0);
  };
  for (uint64_t i = 0; name == "writev" && i < std::min<uint64_t>(request.args[2], IOV_MAX); ++i)
    write.left_.push_back({{word(2 * i)}, {word(2 * i) + word(2 * i + 1)}});
  write.advance(written);
  return write.left_.empty() ? std::nullopt : std::optional(write);
}

void CutWrite::advance(uint64_t bytes) {
  for (AddressRange& piece : left_) {
    const uint64_t taken = std::min(bytes, piece.size());
    piece.start = piece.start + taken;
    bytes -= taken;
  }
  std::erase_if(left_, [](AddressRange piece) { return piece.empty(); });
}

void CutWrite::start_piece(attach::Tracee& tracee) {
  if (std::exchange(is_writing_, true)) return;
  user_regs_struct registers = program_;
  registers.rip -= attach::system_call_instruction_size;
  registers.rax = number_;
  registers.orig_rax = attach::no_system_call;
  registers.*attach::argument_registers(abi_)[1] = left_.front().start.value;
  registers.*attach::argument_registers(abi_)[2] = left_.front().size();
  tracee.write_raw(registers);
}

bool CutWrite::end_piece(attach::Tracee& tracee) {
  if (!std::exchange(is_writing_, false)) return true;
  const bool has_run = attach::is_in_system_call(tracee.raw());
  const bool will_restart = attach::will_restart(tracee.raw(), abi_);
  const uint64_t written =
      has_run ? std::max<int64_t>(0, attach::result_of(tracee.raw(), abi_)) : 0;
  const bool was_whole = written == left_.front().size();
  advance(written);
  program_.rax += written;
  tracee.write_raw(program_);
  return !left_.empty() && (was_whole || !has_run || will_restart);
}

}  // namespace ripwalk::tracer
