#include "abi/syscalls/ioctls.h"

#include <linux/fs.h>
#include <linux/kvm.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>
#include <optional>

namespace ripwalk::abi::syscalls {
namespace {

// The kernel's structures, which differ from libc's.
constexpr Size termios_size = 36;
constexpr Size termio_size = 18;
constexpr Size ifreq_size{40, 32};

constexpr Parameter no_argument{.mask = 0};

// Mostly commands from before numbers had a direction and a size.
std::optional<Parameter> known_argument(uint32_t command) {
  // clang-format off
  switch (command) {
    case TCGETS: return out(termios_size);
    case TCSETS: case TCSETSW: case TCSETSF: return in(termios_size);
    case TCGETA: return out(termio_size);
    case TCSETA: case TCSETAW: case TCSETAF: return in(termio_size);
    case TIOCGWINSZ: return out(sizeof(winsize));
    case TIOCSWINSZ: return in(sizeof(winsize));
    case TIOCSTI: return in(1);
    case FIOQSIZE: return out(8);
    case BLKGETSIZE: return out(long_size);
    case TIOCGPGRP: case TIOCGSID: case TIOCOUTQ: case TIOCMGET: case TIOCGETD: case TIOCGSOFTCAR:
    case FIONREAD: case FIGETBSZ: case SIOCATMARK: case SIOCGPGRP: case SIOCOUTQNSD: case BLKROGET:
    case BLKSSZGET: case BLKPBSZGET: case BLKIOMIN: case BLKIOOPT:
    case FS_IOC_GETFLAGS: case FS_IOC_GETVERSION:  // their numbers say long
      return out(4);
    case TIOCSPGRP: case TIOCMSET: case TIOCMBIS: case TIOCMBIC: case TIOCSETD: case TIOCSSOFTCAR:
    case TIOCPKT: case FIONBIO: case FIOASYNC: case SIOCSPGRP: case FS_IOC_SETFLAGS:
      return in(4);
    case SIOCGIFNAME: case SIOCGIFINDEX: case SIOCGIFFLAGS: case SIOCGIFADDR: case SIOCGIFDSTADDR:
    case SIOCGIFBRDADDR: case SIOCGIFNETMASK: case SIOCGIFMETRIC: case SIOCGIFMTU:
    case SIOCGIFHWADDR: case SIOCGIFTXQLEN:
      return out(ifreq_size);
    case TCSBRK: case TCSBRKP: case TCXONC: case TCFLSH: case TIOCSCTTY: return integer;
    case FIOCLEX: case FIONCLEX: case TIOCNOTTY: case TIOCEXCL: case TIOCNXCL: case TIOCCONS:
    case TIOCSBRK: case TIOCCBRK: case TIOCVHANGUP:
      return no_argument;
    default: return std::nullopt;
  }
  // clang-format on
}

// A tun device has the same type as a terminal, and numbers from 200 on.
bool is_for_terminals(uint32_t command) {
  return _IOC_TYPE(command) == 'T' && _IOC_NR(command) < 200;
}

bool is_mapped(uint64_t address, const MemoryReader& memory) {
  return address >= page_size && memory.read_value<uint8_t>({address}).has_value();
}

std::vector<uint8_t> read_up_to(uint64_t size, Address address, const MemoryReader& memory) {
  std::vector<uint8_t> bytes(size);
  bytes.resize(memory.read(address, bytes));
  return bytes;
}

}  // namespace

Signature ioctl_signature(uint32_t command, Address argument, const MemoryReader& memory) {
  const auto taking = [](const Parameter& parameter, Writes writes) {
    return Signature{{fd, flags, parameter}, writes};
  };
  if (const std::optional<Parameter> known = known_argument(command))
    return known->mask == 0 ? Signature{{fd, flags}} : taking(*known, Writes::listed);
  // A plain number leads the kernel to no memory. KVM was shown its guest's memory beforehand.
  if (!is_mapped(argument.value, memory))
    return taking(word, command == KVM_RUN ? Writes::unlisted : Writes::listed);
  const uint32_t size = _IOC_SIZE(command);
  if (_IOC_DIR(command) == _IOC_NONE || size == 0) return taking(word, Writes::unlisted);
  return taking(_IOC_DIR(command) & _IOC_READ ? out(size) : in(size),
                is_for_terminals(command) ? Writes::listed : Writes::as_encoded);
}

ArgumentWatch::ArgumentWatch(const SyscallRequest& ioctl, const MemoryReader& memory)
    : argument_{ioctl.args[2]},
      before_(read_up_to(_IOC_SIZE(ioctl.args[1]) + page_size, argument_, memory)) {
  if (!(_IOC_DIR(ioctl.args[1]) & _IOC_WRITE)) return;
  const size_t size = std::min<size_t>(_IOC_SIZE(ioctl.args[1]), before_.size());
  const size_t width = word_size(ioctl.abi);
  for (size_t at = 0; at + width <= size && !holds_pointer_; at += sizeof(uint32_t)) {
    uint64_t value = 0;
    std::memcpy(&value, &before_[at], width);
    holds_pointer_ = is_mapped(value, memory);
  }
}

bool ArgumentWatch::finds_more_writes(uint64_t listed, const MemoryReader& memory) const {
  const auto rest = std::span(before_).subspan(std::min(listed, before_.size()));
  return holds_pointer_ ||
         !std::ranges::equal(rest, read_up_to(rest.size(), argument_ + listed, memory));
}

}  // namespace ripwalk::abi::syscalls
