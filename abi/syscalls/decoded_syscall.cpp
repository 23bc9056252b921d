#include "abi/syscalls/decoded_syscall.h"

#include <algorithm>
#include <cerrno>
#include <climits>

#include "abi/functions/argument.h"
#include "abi/syscalls/names.h"
#include "abi/syscalls/variants.h"

namespace ripwalk::abi {
namespace {

ArgumentType narrowed(ArgumentType type, Architecture abi) {
  return abi == Architecture::x86_32 && type == ArgumentType::int64 ? ArgumentType::int32 : type;
}

// After these errors, the kernel hasn't got as far as any buffer.
bool was_refused(int64_t result) {
  return result == -ENOSYS || result == -ENOTTY || result == -EBADF;
}

}  // namespace

DecodedSyscall::DecodedSyscall(SyscallRequest request, const MemoryReader& memory)
    : abi_(request.abi), call_{.name = syscall_name(request.abi, request.number)} {
  if (abi_ == Architecture::x86_32)
    for (uint64_t& arg : request.args) arg &= UINT32_MAX;
  const syscalls::Signature signature = syscalls::resolve(call_.name, request, memory);
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const syscalls::Parameter& parameter = signature.parameters[i];
    request.args[i] &= parameter.mask;
    call_.args.push_back(
        read_argument(narrowed(parameter.type, abi_), request.args[i], memory, PATH_MAX));
  }
  call_.unlisted_writes = signature.writes == syscalls::Writes::unlisted;
  if (signature.writes == syscalls::Writes::as_encoded) watch_.emplace(request, memory);
  result_type_ = signature.result;
  transfers_ = find_transfers(signature, request, memory);
}

std::vector<AddressRange> DecodedSyscall::may_fill() const {
  std::vector<AddressRange> ranges;
  for (const Transfer& transfer : transfers_)
    if (transfer.direction == syscalls::Direction::out) ranges.push_back(transfer.room);
  return ranges;
}

FinishedSyscall DecodedSyscall::finish(uint64_t rax, const MemoryReader& memory) const {
  if (abi_ == Architecture::x86_32) rax &= UINT32_MAX;
  const int64_t negated = abi_ == Architecture::x86_32 ? int32_t(rax) : int64_t(rax);
  const bool failed = negated < 0 && negated >= -max_errno;
  const int64_t result = failed ? negated : int64_t(rax & INT64_MAX);

  FinishedSyscall finished{.call = call_};
  finished.call.result = {rax, narrowed(failed ? ArgumentType::int64 : result_type_, abi_)};
  if (failed) finished.call.error = errno_name(static_cast<int>(-result));

  for (const Transfer& transfer : transfers_) {
    const AddressRange range = transfer.moved(result, memory);
    const bool out = transfer.direction == syscalls::Direction::out;
    if (!range.empty()) (out ? finished.filled : finished.consumed).push_back(range);
  }
  if (watch_) {
    const uint64_t listed = finished.filled.empty() ? 0 : finished.filled.front().size();
    finished.call.unlisted_writes = watch_->finds_more_writes(listed, memory);
  }
  if (was_refused(result)) finished.call.unlisted_writes = false;
  std::erase_if(finished.consumed, [&](AddressRange range) {
    return std::ranges::any_of(finished.filled, [&](auto other) { return range.overlaps(other); });
  });
  return finished;
}

}  // namespace ripwalk::abi
