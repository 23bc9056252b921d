#include "tracer/transparency/cut_transfer.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "attach/proc.h"
#include "attach/restart.h"

namespace ripwalk::tracer {
namespace {

// The kernel cuts any one transfer to this (MAX_RW_COUNT), natively too.
constexpr uint64_t longest_transfer = 0x7ffff000;

// A signal handler's first registers can look like a call's last.
bool follows_system_call_instruction(const attach::Tracee& tracee, const MemoryReader& memory) {
  constexpr uint16_t syscall = 0x050f;
  constexpr uint16_t int_0x80 = 0x80cd;
  const auto opcode =
      memory.read_value<uint16_t>({tracee.raw().rip - attach::system_call_instruction_size});
  return opcode == syscall || opcode == int_0x80;
}

// A datagram may be short even with MSG_WAITALL.
bool waits_for_all(const SyscallRequest& receive, pid_t tid) {
  return (receive.args[3] & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL &&
         attach::is_stream_socket(tid, static_cast<int>(receive.args[0]));
}

}  // namespace

uint64_t CutTransfer::number_of(Kind kind, Architecture abi) {
  constexpr std::array<uint64_t, 6> numbers_64 = {SYS_write,   SYS_writev,   SYS_sendto,
                                                  SYS_sendmsg, SYS_recvfrom, SYS_getrandom};
  constexpr std::array<uint64_t, 6> numbers_32 = {4, 146, 369, 370, 371, 355};
  return (abi == Architecture::x86_64 ? numbers_64 : numbers_32)[static_cast<size_t>(kind)];
}

std::optional<CutTransfer::Kind> CutTransfer::kind_of(const SyscallRequest& request) {
  using enum Kind;
  for (const Kind kind : {write, writev, sendto, sendmsg, recvfrom, getrandom})
    if (number_of(kind, request.abi) == request.number) return kind;
  return std::nullopt;
}

std::optional<CutTransfer> CutTransfer::find(const attach::Tracee& tracee,
                                             const SyscallRequest& request,
                                             const MemoryReader& memory) {
  const std::optional<Kind> kind = kind_of(request);
  if (!kind || attach::result_of(tracee.raw(), request.abi) <= 0) return std::nullopt;
  CutTransfer transfer;
  transfer.kind_ = *kind;
  transfer.request_ = request;
  transfer.memory_ = &memory;
  transfer.program_ = tracee.raw();
  if (transfer.next_piece().empty() ||
      (kind == Kind::recvfrom && !waits_for_all(request, tracee.tid())) ||
      !follows_system_call_instruction(tracee, memory))
    return std::nullopt;
  return transfer;
}

AddressRange CutTransfer::next_piece() const {
  const auto& args = request_.args;
  const auto word = [&](uint64_t table, uint64_t index) {
    const Address at{table + index * word_size(request_.abi)};
    return memory_->read_word(at, request_.abi).value_or(0);
  };
  const uint64_t moved = attach::result_of(program_, request_.abi);
  uint64_t to_skip = moved;
  const auto rest_of = [&](uint64_t start, uint64_t size) {
    const uint64_t skipped = std::min(size, to_skip);
    to_skip -= skipped;
    const Address first{start + skipped};
    return AddressRange{first, first + std::min(size - skipped, longest_transfer - moved)};
  };
  if (kind_ == Kind::getrandom) return rest_of(args[0], args[1]);
  if (kind_ != Kind::writev && kind_ != Kind::sendmsg) return rest_of(args[1], args[2]);

  // A struct msghdr has its table of buffers and their number as its third and fourth words.
  const uint64_t table = kind_ == Kind::writev ? args[1] : word(args[1], 2);
  const uint64_t count = kind_ == Kind::writev ? args[2] : word(args[1], 3);
  for (uint64_t i = 0; i < std::min<uint64_t>(count, IOV_MAX); ++i)
    if (const AddressRange piece = rest_of(word(table, 2 * i), word(table, 2 * i + 1));
        !piece.empty())
      return piece;
  return {};
}

SyscallRequest CutTransfer::request_for(AddressRange piece) const {
  const auto& args = request_.args;
  const uint64_t start = piece.start.value;
  const auto call = [&](Kind kind, const std::array<uint64_t, 6>& arguments) {
    return SyscallRequest{request_.abi, number_of(kind, request_.abi), arguments};
  };
  switch (kind_) {
    case Kind::getrandom: return call(kind_, {start, piece.size(), args[2]});
    case Kind::writev: return call(Kind::write, {args[0], start, piece.size()});
    // Its control messages have gone with the first bytes.
    case Kind::sendmsg: return call(Kind::sendto, {args[0], start, piece.size(), args[2]});
    default: return call(kind_, {args[0], start, piece.size(), args[3], args[4], args[5]});
  }
}

void CutTransfer::start_piece(attach::Tracee& tracee) {
  if (std::exchange(is_in_piece_, true)) return;
  const SyscallRequest request = request_for(next_piece());
  user_regs_struct registers = program_;
  registers.rip -= attach::system_call_instruction_size;
  registers.rax = request.number;
  registers.orig_rax = attach::no_system_call;
  for (size_t i = 0; const attach::RawRegister reg : attach::argument_registers(request.abi))
    registers.*reg = request.args[i++];
  tracee.write_raw(registers);
}

bool CutTransfer::end_piece(attach::Tracee& tracee) {
  if (!is_in_piece_) return true;
  const AddressRange piece = next_piece();
  const user_regs_struct& registers = tracee.raw();
  // After a crash of ripwalk the thread may still, or again, have the program's own registers.
  const auto buffer = attach::argument_registers(request_.abi)[kind_ == Kind::getrandom ? 0 : 1];
  const bool has_run =
      attach::is_in_system_call(registers) && registers.*buffer == piece.start.value;
  const int64_t result = has_run ? attach::result_of(registers, request_.abi) : -EINTR;
  program_.rax += std::max<int64_t>(0, result);
  tracee.write_raw(program_);
  is_in_piece_ = false;
  // Another wake-up may cut a piece short too, so only an error or the end of the data ends it.
  return !next_piece().empty() && (result > 0 || result == -EINTR || is_restart_code(result));
}

}  // namespace ripwalk::tracer
