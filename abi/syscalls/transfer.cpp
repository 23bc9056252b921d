#include "abi/syscalls/transfer.h"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

#include "model/syscall_request.h"

namespace ripwalk::abi {
namespace {

using syscalls::Direction;
using syscalls::Shape;
using syscalls::When;

// No call moves more (read(2), NOTES).
constexpr uint64_t max_transfer = 0x7ffff000;
constexpr uint64_t socklen_size = 4;

bool was_interrupted(int64_t result) { return result == -EINTR || is_restart_code(result); }

bool applies(When when, int64_t result) {
  switch (when) {
    case When::success: return result >= 0;
    case When::positive: return result > 0;
    case When::zero: return result == 0;
    case When::interrupted: return was_interrupted(result);
    case When::success_or_interrupted: return result >= 0 || was_interrupted(result);
    case When::too_big: return result == -E2BIG;
    case When::always: return true;
  }
  return false;
}

class TransferFinder {
 public:
  TransferFinder(const SyscallRequest& request, const MemoryReader& memory)
      : request_(request), memory_(memory), word_(word_size(request.abi)) {}

  void add_parameter(Address address, const syscalls::Parameter& parameter) {
    if (address == Address{}) return;
    const uint32_t size = parameter.size.in(request_.abi);
    const uint64_t count = std::min(request_.args[parameter.count], max_transfer);
    const Transfer whole{.direction = parameter.direction, .when = parameter.when};
    Transfer by_result = whole;
    by_result.unit = size;
    switch (parameter.shape) {
      case Shape::none: return;
      case Shape::fixed: return add(whole, address, size);
      case Shape::array: return add(whole, address, count * size);
      case Shape::stream: return add(by_result, address, count * size);
      case Shape::prefix: by_result.unit = 1; return add(by_result, address, size);
      case Shape::headed: by_result.length_at = address; return add(by_result, address, count);
      case Shape::bits: return add(whole, address, (count + 8 * word_ - 1) / (8 * word_) * word_);
      case Shape::measured: return add_measured(whole, address, {request_.args[parameter.count]});
      case Shape::vector: return add_vector(by_result, address, count);
      case Shape::message: return add_message(whole, by_result, address);
      case Shape::messages: return add_messages(whole, address, count);
    }
  }

  std::vector<Transfer> take() { return std::move(transfers_); }

 private:
  // The fields of struct mmsghdr, each in a word of its own. All but the last are a struct msghdr.
  enum Field { name, name_length, iov, iov_count, control, control_length, flags, length, end };

  uint64_t word_at(Address address) const {
    return memory_.read_word(address, request_.abi).value_or(0);
  }
  Address field(Address message, Field which) const { return message + which * word_; }

  void add(Transfer transfer, Address address, uint64_t size) {
    transfer.room = {address, address + std::min({size, max_transfer, ~address.value})};
    if (address != Address{} && !transfer.room.empty()) transfers_.push_back(transfer);
  }

  void add_measured(const Transfer& whole, Address address, Address length_at) {
    if (address == Address{}) return;
    Transfer measured = whole;
    measured.length_at = length_at;
    add(measured, address, memory_.read_value<uint32_t>(length_at).value_or(0));
    if (whole.direction == Direction::out) add(whole, length_at, socklen_size);
  }

  void add_vector(Transfer part, Address vector, uint64_t count) {
    if (count > UIO_MAXIOV) return;
    for (; count > 0; --count, vector = vector + 2 * word_) {
      const uint64_t size = std::min(word_at(vector + word_), max_transfer);
      add(part, {word_at(vector)}, size);
      part.skipped += size;
    }
  }

  void add_message(const Transfer& whole, const Transfer& data, Address message) {
    add_vector(data, {word_at(field(message, iov))}, word_at(field(message, iov_count)));
    add_measured(whole, {word_at(field(message, name))}, field(message, name_length));
    Transfer ancillary = whole;
    ancillary.length_at = field(message, control_length);
    add(ancillary, {word_at(field(message, control))}, word_at(*ancillary.length_at));
    if (whole.direction == Direction::out)
      add(whole, field(message, control_length), word_ + sizeof(int));  // and the flags
  }

  void add_messages(Transfer whole, Address message, uint64_t count) {
    for (count = std::min<uint64_t>(count, UIO_MAXIOV); count > 0; --count) {
      ++whole.least_result;
      Transfer data = whole;
      data.length_at = field(message, length);
      add_message(whole, data, message);
      add({.direction = Direction::out, .least_result = whole.least_result}, *data.length_at,
          sizeof(unsigned));
      message = field(message, end);
    }
  }

  const SyscallRequest& request_;
  const MemoryReader& memory_;
  uint64_t word_;
  std::vector<Transfer> transfers_;
};

}  // namespace

AddressRange Transfer::moved(int64_t result, const MemoryReader& memory) const {
  if (!applies(when, result) || (result >= 0 && result < least_result)) return {};
  if (unit == 0 && !length_at) return room;
  const uint64_t total =
      length_at ? memory.read_value<uint32_t>(*length_at).value_or(0) : uint64_t(result) * unit;
  return {room.start, room.start + std::min(total - std::min(total, skipped), room.size())};
}

std::vector<Transfer> find_transfers(const syscalls::Signature& signature,
                                     const SyscallRequest& request, const MemoryReader& memory) {
  TransferFinder finder(request, memory);
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    finder.add_parameter({request.args[i]}, signature.parameters[i]);
  for (const auto& [address, parameter] : signature.indirect)
    finder.add_parameter(address, parameter);
  return finder.take();
}

}  // namespace ripwalk::abi
