// Makes real system calls, and checks the listed writes against the bytes that the kernel changed.
#include <asm/prctl.h>
#include <asm/termbits.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/random.h>
#include <net/if.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstring>

#include "abi/syscalls/decoded_syscall.h"
#include "abi/syscalls/names.h"
#include "model/descriptor.h"
#include "tests/support/files.h"

namespace ripwalk::abi {
namespace {

class OwnMemory : public MemoryReader {
  size_t read(Address address, std::span<uint8_t> into) const override {
    const ssize_t got = pread(file_.get(), into.data(), into.size(), off_t(address.value));
    return std::max<ssize_t>(got, 0);
  }

  Descriptor file_{open("/proc/self/mem", O_RDONLY)};
};

struct KernelAgreement : ::testing::Test {
  static constexpr uint8_t unwritten = 0xa5;

  KernelAgreement() {
    arena.fill(unwritten);
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends);
    near = Descriptor(ends[0]);
    far = Descriptor(ends[1]);
  }

  template <typename T = char>
  T* fresh(size_t size = 512) {
    return reinterpret_cast<T*>(&arena.at((used += size) - size));
  }
  template <typename T>
  T* holding(const T& value) {
    return new (fresh()) T(value);
  }
  void post() const { ASSERT_EQ(write(far.get(), "0123456789", 10), 10); }

  // Every changed byte is listed, and no listed range ends in a long stretch that stayed unwritten.
  template <typename... Args>
  void check(long number, Args... args) {
    const SyscallRequest request{Architecture::x86_64, uint64_t(number), {(uint64_t)args...}};
    const DecodedSyscall call(request, memory);
    SCOPED_TRACE(call.call().name);
    const auto before = arena;
    const auto& raw = request.args;
    const long result = syscall(number, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5]);
    ASSERT_GE(result, 0) << strerror(errno);
    const FinishedSyscall finished = call.finish(result, memory);
    EXPECT_FALSE(finished.call.unlisted_writes);
    ASSERT_NE(arena, before);
    for (size_t i = 0; i < arena.size(); ++i) {
      const auto holds = [&](auto range) { return range.contains({uint64_t(&arena[i])}); };
      ASSERT_TRUE(arena[i] == before[i] || std::ranges::any_of(finished.filled, holds)) << i;
    }
    for (const AddressRange range : finished.filled) {
      const auto* end = reinterpret_cast<const uint8_t*>(range.end.value);
      const auto tail = std::min<ptrdiff_t>(range.size(), 8);
      EXPECT_LT(std::count(end - tail, end, unwritten), tail);
    }
  }

  // For a call that older kernels lack, and that the headers may have no number for.
  template <typename... Args>
  void check_late(const char* name, Args... args) {
    const auto number = static_cast<long>(syscall_number(Architecture::x86_64, name).value());
    if (syscall(number, -1L, 0L, 0L, -1L, -1L, 0L) == -1 && (errno == ENOSYS || errno == EPERM))
      return;
    check(number, args...);
  }

  OwnMemory memory;
  alignas(16) std::array<uint8_t, 24 << 10> arena{};
  size_t used = 0;
  Descriptor near;
  Descriptor far;
};

TEST_F(KernelAgreement, Files) {
  const Descriptor root(open("/", O_RDONLY));
  check(SYS_fstat, root.get(), fresh());
  check(SYS_newfstatat, AT_FDCWD, "/", fresh(), 0);
  check(SYS_statx, AT_FDCWD, "/", 0, 0x7ff, fresh());
  check(SYS_statfs, "/", fresh());
  check(SYS_getdents64, root.get(), fresh(), 512);
  check(SYS_getcwd, fresh(4096), 4096);
  check(SYS_readlink, "/proc/self", fresh(), 512);
  check(SYS_fcntl, root.get(), F_GETLK, holding(flock{.l_type = F_RDLCK}));
  int* ends = fresh<int>();
  check(SYS_pipe2, ends, 0);
  close(ends[0]);
  close(ends[1]);
}

TEST_F(KernelAgreement, Terminals) {
  const Descriptor terminal(open("/dev/ptmx", O_RDWR | O_NOCTTY));
  if (!terminal) GTEST_SKIP() << "no pseudo-terminals";
  for (const unsigned long command : {TCGETS + 0UL, TCGETA + 0UL, TCGETS2, TIOCGWINSZ + 0UL,
                                      FIONREAD + 0UL, TIOCGPTN, TIOCGPTLCK})
    check(SYS_ioctl, terminal.get(), command, fresh());
}

TEST_F(KernelAgreement, OtherIoctls) {
  const Descriptor random(open("/dev/urandom", O_RDONLY));
  check(SYS_ioctl, random.get(), RNDGETENTCNT, fresh());
  for (const int command : {SIOCGIFINDEX, SIOCGIFMTU})
    check(SYS_ioctl, near.get(), command, holding(ifreq{.ifr_ifrn = {"lo"}}));
}

TEST_F(KernelAgreement, LateCallsAboutFiles) {
  const testing::TempFolder folder;
  const std::string path = folder / "file";
  testing::write_file(path, "text");
  const Descriptor file(open(path.c_str(), O_RDONLY));
  check_late("cachestat", file.get(), holding(std::array<uint64_t, 2>{}), fresh(), 0);
  if (setxattr(path.c_str(), "user.a", "value", 5, 0) != 0) GTEST_SKIP() << "no user attributes";
  const std::array<uint64_t, 2> room = {uint64_t(fresh()), 99};
  check_late("getxattrat", AT_FDCWD, path.c_str(), 0, "user.a", &room, sizeof room);
  check_late("listxattrat", AT_FDCWD, path.c_str(), 0, fresh(), 99);
}

TEST_F(KernelAgreement, LateCallsAboutMounts) {
  std::array<uint64_t, 3> request = {24, UINT64_MAX, 0};  // its size, the root, and what is wanted
  auto* const mounts = fresh<uint64_t>();
  check_late("listmount", &request, mounts, 64, 0);
  request = {24, mounts[0], 0x33};
  check_late("statmount", &request, fresh(8192), 8192, 0);
}

TEST_F(KernelAgreement, TheProcessAndTheSystem) {
  check(SYS_uname, fresh());
  check(SYS_sysinfo, fresh());
  check(SYS_times, fresh());
  check(SYS_time, fresh());
  check(SYS_gettimeofday, fresh(), fresh());
  check(SYS_clock_gettime, CLOCK_MONOTONIC, fresh());
  check(SYS_getitimer, 0, fresh());
  check(SYS_getrusage, 0, fresh());
  check(SYS_getrandom, fresh(), 33, 0);
  check(SYS_prlimit64, 0, 0, 0, fresh());
  check(SYS_getresuid, fresh(), fresh(), fresh());
  check(SYS_sched_getaffinity, 0, 512, fresh());
  check(SYS_getcpu, fresh(), fresh());
  check(SYS_prctl, PR_GET_NAME, fresh());
  check(SYS_arch_prctl, ARCH_GET_FS, fresh());
  check(SYS_capget, holding(std::array{0x20080522, 0}), fresh());
  check(SYS_capget, holding(0), 0);
  check(SYS_rt_sigaction, SIGUSR1, 0, fresh(), 8);
  check(SYS_rt_sigprocmask, SIG_BLOCK, 0, fresh(), 8);
  check(SYS_sigaltstack, 0, fresh());
}

TEST_F(KernelAgreement, MemoryPolicy) {
  if (syscall(SYS_get_mempolicy, 0, 0, 0, 0, 0) != 0) GTEST_SKIP() << "no NUMA calls";
  for (const int nodes : {1024, 1025, 1026})
    check(SYS_get_mempolicy, fresh(), fresh(), nodes, 0, 0);
}

TEST_F(KernelAgreement, WritesThatDependOnTheRequest) {
  const auto decode = [&](long number, uint64_t first, uint64_t second = 0) {
    return DecodedSyscall({Architecture::x86_64, uint64_t(number), {first, second}}, memory);
  };
  const auto filled = [&](long number, int first_field) {
    return decode(number, uint64_t(holding(first_field))).may_fill();
  };
  EXPECT_TRUE(filled(SYS_capget, 0x20080522).empty());
  EXPECT_TRUE(filled(SYS_set_thread_area, 12).empty());
  EXPECT_EQ(filled(SYS_set_thread_area, -1).at(0).size(), 4U);
  constexpr int get_owner_uids = 17;
  EXPECT_TRUE(decode(SYS_fcntl, 0, get_owner_uids).call().unlisted_writes);
  EXPECT_FALSE(decode(SYS_fcntl, 0, F_SETLKW).call().unlisted_writes);
}

TEST_F(KernelAgreement, Children) {
  const pid_t child = fork();
  if (child == 0) _exit(3);
  check(SYS_waitid, P_PID, child, fresh(), WEXITED | WNOWAIT, fresh());
  check(SYS_wait4, child, fresh(), 0, fresh());
}

TEST_F(KernelAgreement, Waiting) {
  post();
  check(SYS_poll, holding(std::array{near.get(), 1}), 1, 0);
  check(SYS_select, 64, holding((1L << near.get()) | (1L << far.get())), 0, 0, holding(timeval{1}));
  const Descriptor epoll(epoll_create1(0));
  epoll_ctl(epoll.get(), EPOLL_CTL_ADD, near.get(), holding(epoll_event{EPOLLIN}));
  check(SYS_epoll_wait, epoll.get(), fresh(), 10, 0);
}

TEST_F(KernelAgreement, Sockets) {
  const sa_family_t any_name = AF_UNIX;
  ASSERT_EQ(bind(far.get(), reinterpret_cast<const sockaddr*>(&any_name), sizeof any_name), 0);
  const auto vector = [&] { return holding(std::array{iovec{fresh(), 4}, iovec{fresh(), 99}}); };
  const auto message = [&] { return msghdr{fresh(), 99, vector()->data(), 2, fresh(), 99, -1}; };
  check(SYS_getsockname, far.get(), fresh(), holding(99));
  check(SYS_getsockopt, far.get(), SOL_SOCKET, SO_TYPE, fresh(), holding(99));
  post();
  check(SYS_readv, near.get(), vector(), 2);
  post();
  check(SYS_recvfrom, near.get(), fresh(), 99, 0, fresh(), holding(99));
  const int on = 1;
  setsockopt(near.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  post();
  check(SYS_recvmsg, near.get(), holding(message()), 0);
  post();
  post();
  const std::array messages{mmsghdr{message()}, mmsghdr{message()}, mmsghdr{message()}};
  check(SYS_recvmmsg, near.get(), holding(messages), 3, 0, 0);
}

}  // namespace
}  // namespace ripwalk::abi
