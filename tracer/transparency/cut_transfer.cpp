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
  const auto opcode = memory.read_value<attach::SystemCallOpcode>(
      {tracee.raw().rip - attach::system_call_instruction_size});
  return opcode == attach::syscall_opcode || opcode == attach::int_0x80_opcode;
}

// The words of a struct msghdr.
constexpr uint64_t message_buffers = 2;
constexpr uint64_t message_buffer_count = 3;
constexpr uint64_t message_control = 4;

}  // namespace

uint64_t CutTransfer::number_of(Kind kind, Architecture abi) {
  using Numbers = std::array<uint64_t, static_cast<size_t>(Kind::end)>;
  constexpr Numbers numbers_64 = {SYS_write,   SYS_writev,   SYS_pwritev2, SYS_sendto,
                                  SYS_sendmsg, SYS_sendfile, SYS_read,     SYS_recvfrom,
                                  SYS_recvmsg, SYS_getrandom};
  constexpr Numbers numbers_32 = {4, 146, 379, 369, 370, 239, 3, 371, 372, 355};
  return (abi == Architecture::x86_64 ? numbers_64 : numbers_32)[static_cast<size_t>(kind)];
}

std::optional<CutTransfer::Kind> CutTransfer::kind_of(const SyscallRequest& request) {
  for (Kind kind{}; kind != Kind::end; kind = static_cast<Kind>(static_cast<int>(kind) + 1))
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
  if (transfer.next_piece().empty() || !transfer.waits_for_all(tracee.tid()) ||
      !follows_system_call_instruction(tracee, memory))
    return std::nullopt;
  return transfer;
}

// Whether the call would have gone on but for a wake-up.
bool CutTransfer::waits_for_all(pid_t tid) const {
  const auto& args = request_.args;
  const int descriptor = static_cast<int>(args[0]);
  // A datagram may be short even with MSG_WAITALL.
  const auto is_full_receive = [&](uint64_t flags) {
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL &&
           attach::is_stream_socket(tid, descriptor);
  };
  switch (kind_) {
    // It acts as writev only if it has no offset and no flags.
    case Kind::pwritev2: return static_cast<int32_t>(args[3]) == -1 && args[5] == 0;
    // Endless devices, such as /dev/zero, look for signals only between pages.
    case Kind::read:
      return program_.rax % page_size == 0 && attach::is_endless_device(tid, descriptor);
    case Kind::recvfrom: return is_full_receive(args[3]);
    // A control message ends a receive early.
    case Kind::recvmsg: return !word(args[1], message_control) && is_full_receive(args[2]);
    default: return true;
  }
}

uint64_t CutTransfer::word(uint64_t table, uint64_t index) const {
  return memory_->read_word({table + index * word_size(request_.abi)}, request_.abi).value_or(0);
}

AddressRange CutTransfer::next_piece() const {
  const auto& args = request_.args;
  const uint64_t moved = attach::result_of(program_, request_.abi);
  uint64_t to_skip = moved;
  const auto rest_of = [&](uint64_t start, uint64_t size) {
    const uint64_t skipped = std::min(size, to_skip);
    to_skip -= skipped;
    const Address first{start + skipped};
    return AddressRange{first, first + std::min(size - skipped, longest_transfer - moved)};
  };
  if (kind_ == Kind::getrandom) return rest_of(args[0], args[1]);
  // It has no buffer, and moves its own offset on.
  if (kind_ == Kind::sendfile) return rest_of(0, args[3]);
  const bool has_message = kind_ == Kind::sendmsg || kind_ == Kind::recvmsg;
  if (!has_message && kind_ != Kind::writev && kind_ != Kind::pwritev2)
    return rest_of(args[1], args[2]);

  const uint64_t table = has_message ? word(args[1], message_buffers) : args[1];
  const uint64_t count = has_message ? word(args[1], message_buffer_count) : args[2];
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
    case Kind::sendfile: return call(kind_, {args[0], args[1], args[2], piece.size()});
    case Kind::recvmsg: return call(Kind::recvfrom, {args[0], start, piece.size(), args[2]});
    case Kind::pwritev2:
    case Kind::writev: return call(Kind::write, {args[0], start, piece.size()});
    // Its control messages have gone with the first bytes.
    case Kind::sendmsg: return call(Kind::sendto, {args[0], start, piece.size(), args[2]});
    default: return call(kind_, {args[0], start, piece.size(), args[3], args[4], args[5]});
  }
}

void CutTransfer::start_piece(attach::Tracee& tracee) {
  if (std::exchange(is_in_piece_, true)) return;
  const Address instruction{program_.rip - attach::system_call_instruction_size};
  tracee.write_raw(attach::about_to_call(program_, instruction, request_for(next_piece())));
}

bool CutTransfer::end_piece(attach::Tracee& tracee) {
  if (!is_in_piece_) return true;
  const SyscallRequest piece = request_for(next_piece());
  const user_regs_struct& registers = tracee.raw();
  // After a crash of ripwalk the thread may still, or again, have the program's own registers.
  const bool has_run = attach::is_in_system_call(registers) &&
                       std::ranges::equal(attach::argument_registers(request_.abi), piece.args, {},
                                          [&](attach::RawRegister reg) { return registers.*reg; });
  const int64_t result = has_run ? attach::result_of(registers, request_.abi) : -EINTR;
  program_.rax += std::max<int64_t>(0, result);
  tracee.write_raw(program_);
  is_in_piece_ = false;
  // Another wake-up may cut a piece short too, so only an error or the end of the data ends it.
  return !next_piece().empty() && (result > 0 || result == -EINTR || is_restart_code(result));
}

}  // namespace ripwalk::tracer
