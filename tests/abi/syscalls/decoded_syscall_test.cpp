#include "abi/syscalls/decoded_syscall.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <csignal>

#include "abi/syscalls/names.h"
#include "tests/support/fake_memory.h"

namespace ripwalk::abi {
namespace {

using Ranges = std::vector<AddressRange>;
using enum Architecture;

AddressRange bytes(uint64_t start, uint64_t size) { return {{start}, {start + size}}; }
uint64_t failure(int number) { return -static_cast<int64_t>(number); }

struct Syscalls : ::testing::Test {
  DecodedSyscall enter(const char* name, std::array<uint64_t, 6> args, Architecture abi = x86_64) {
    return {{abi, syscall_number(abi, name).value(), args}, memory};
  }

  testing::FakeMemory memory;
};

TEST_F(Syscalls, NamesDependOnTheAbi) {
  EXPECT_EQ(syscall_name(x86_64, 20), "writev");
  EXPECT_EQ(syscall_name(x86_32, 20), "getpid");
  EXPECT_EQ(syscall_name(x86_64, 9999), "syscall_9999");
  EXPECT_EQ(errno_name(ENOENT), "ENOENT");
  EXPECT_EQ(errno_name(516), "ERESTART_RESTARTBLOCK");
  EXPECT_EQ(signal_name(SIGSEGV), "SIGSEGV");
  EXPECT_EQ(signal_name(SIGRTMIN + 2), "SIGRTMIN+2");
  EXPECT_EQ(signal_name(32), "SIG32");
}

TEST_F(Syscalls, CallsNewerThanTheHeadersHaveNames) {
  for (const Architecture abi : {x86_64, x86_32}) {
    EXPECT_EQ(syscall_name(abi, 452), "fchmodat2");
    EXPECT_EQ(syscall_name(abi, 462), "mseal");
    EXPECT_EQ(syscall_number(abi, "fchroot"), 472U);
  }
  EXPECT_EQ(syscall_name(x86_64, 335), "uretprobe");
  EXPECT_EQ(syscall_name(x86_32, 335), "rt_tgsigqueueinfo");
}

TEST_F(Syscalls, EveryNamedCallIsDescribed) {
  const auto is_raw = [](const syscalls::Parameter& each) {
    return each.type == ArgumentType::flags;
  };
  for (const Architecture abi : {x86_64, x86_32}) {
    for (uint64_t number = 0; number <= syscall_number(abi, "fchroot"); ++number) {
      const std::string name = syscall_name(abi, number);
      const auto parameters = syscalls::find_signature(name, abi).parameters;
      EXPECT_EQ(std::ranges::count_if(parameters, is_raw) == 6, name.starts_with("syscall_"))
          << name;
    }
  }
}

TEST_F(Syscalls, OpenShowsItsPathAndOnlyAModeThatCounts) {
  memory.put(0x1000, "/etc/hosts");
  const DecodedSyscall open = enter("openat", {uint64_t(AT_FDCWD), 0x1000, O_RDONLY, 0xbad});
  ASSERT_EQ(open.call().args.size(), 3U);
  EXPECT_EQ(open.call().args[0].value, 0xffffff9cU);
  EXPECT_EQ(open.call().args[1].text, "/etc/hosts");
  EXPECT_FALSE(open.call().result);
  EXPECT_EQ(open.finish(failure(ENOENT), memory).call.error, "ENOENT");
  EXPECT_EQ(enter("openat", {0, 0x1000, O_CREAT, 0600}).call().args.size(), 4U);
}

TEST_F(Syscalls, PathsAreBounded) {
  memory.put_bytes(0x1000, std::string(5000, 'a'));
  const Argument endless = enter("chdir", {0x1000}).call().args[0];
  EXPECT_EQ(endless.text->size(), 4096U);
  EXPECT_TRUE(endless.text_cut);
  EXPECT_FALSE(enter("chdir", {0x9000}).call().args[0].text);
}

TEST_F(Syscalls, ExecveKeepsItsEnvironmentOut) {
  memory.put(0x1000, "/bin/true");
  memory.put(0x2000, std::array<uint64_t, 2>{0x3000, 0});
  memory.put(0x3000, "SECRET=1");
  const FinishedSyscall exec = enter("execve", {0x1000, 0, 0x2000}).finish(0, memory);
  EXPECT_FALSE(exec.call.args[2].text);
  EXPECT_EQ(exec.consumed, Ranges{});
}

TEST_F(Syscalls, ReadFillsWhatItReturns) {
  const DecodedSyscall read = enter("read", {0, 0x1000, 100});
  EXPECT_EQ(read.may_fill(), Ranges{bytes(0x1000, 100)});
  EXPECT_EQ(read.finish(7, memory).filled, Ranges{bytes(0x1000, 7)});
  EXPECT_EQ(read.finish(failure(EAGAIN), memory).filled, Ranges{});
}

TEST_F(Syscalls, AShortWritevConsumesItsFirstBuffers) {
  memory.put(0x1000, std::array<uint32_t, 6>{0x2000, 4, 0x3000, 8, 0x4000, 8});
  EXPECT_EQ(enter("writev", {1, 0x1000, 3}, x86_32).finish(6, memory).consumed,
            (Ranges{bytes(0x2000, 4), bytes(0x3000, 2)}));
}

TEST_F(Syscalls, TheTimeLeftIsWrittenOnlyAfterAnInterruption) {
  const DecodedSyscall sleep = enter("nanosleep", {0x1000, 0x2000});
  EXPECT_EQ(sleep.finish(0, memory).filled, Ranges{});
  EXPECT_EQ(sleep.finish(failure(EINTR), memory).filled, Ranges{bytes(0x2000, 16)});
}

TEST_F(Syscalls, ABufferThatIsOverwrittenIsNotConsumed) {
  const FinishedSyscall swap = enter("rt_sigprocmask", {0, 0x1000, 0x1000, 8}).finish(0, memory);
  EXPECT_EQ(swap.filled, Ranges{bytes(0x1000, 8)});
  EXPECT_EQ(swap.consumed, Ranges{});
}

TEST_F(Syscalls, The32BitAbiHasItsOwnSizes) {
  EXPECT_EQ(enter("clock_gettime", {0, 0x1000}, x86_32).may_fill(), Ranges{bytes(0x1000, 8)});
  EXPECT_EQ(enter("clock_gettime64", {0, 0x1000}, x86_32).may_fill(), Ranges{bytes(0x1000, 16)});
  EXPECT_EQ(enter("getgroups32", {2, 0x1000}, x86_32).may_fill(), Ranges{bytes(0x1000, 8)});
  EXPECT_EQ(enter("close", {3}, x86_32).finish(0xfffffff7, memory).call.error, "EBADF");
  EXPECT_EQ(enter("mmap2", {}, x86_32).finish(0xf7f00000, memory).call.error, "");
}

TEST_F(Syscalls, CloneWritesOneIdInTheParentAndOneInTheChild) {
  memory.put(0x1000, clone_args{CLONE_PARENT_SETTID | CLONE_CHILD_SETTID, 0, 0x2000, 0x3000});
  const DecodedSyscall clone = enter("clone3", {0x1000, sizeof(clone_args)});
  EXPECT_EQ(clone.finish(77, memory).filled, Ranges{bytes(0x3000, 4)});
  EXPECT_EQ(clone.finish(0, memory).filled, Ranges{bytes(0x2000, 4)});
}

TEST_F(Syscalls, FutexArgumentsFollowTheOperation) {
  EXPECT_EQ(enter("futex", {0x1000, FUTEX_WAKE_PRIVATE, 1}).call().args.size(), 3U);
  EXPECT_EQ(enter("futex", {0x1000, FUTEX_WAKE_OP, 1, 1, 0x2000}).may_fill(),
            Ranges{bytes(0x2000, 4)});
}

TEST_F(Syscalls, OnlyUnknownWritesAreUnlisted) {
  EXPECT_FALSE(enter("getpid", {}).finish(1, memory).call.unlisted_writes);
  memory.put(0x1000, 0);
  const DecodedSyscall ioctl = enter("ioctl", {3, 0x1234, 0x1000});
  EXPECT_TRUE(ioctl.finish(0, memory).call.unlisted_writes);
  EXPECT_FALSE(ioctl.finish(failure(ENOTTY), memory).call.unlisted_writes);
}

TEST_F(Syscalls, AnIoctlsNumberIsBelievedOnlyAsFarAsItHoldsTrue) {
  using Words = std::array<uint64_t, 3>;
  const auto is_unlisted = [&](uint32_t command, const Words& before, const Words& after) {
    memory.put(0x1000, before);
    const DecodedSyscall ioctl = enter("ioctl", {3, command, 0x1000});
    memory.put(0x1000, after);
    return ioctl.finish(0, memory).call.unlisted_writes;
  };
  const uint32_t get = _IOR('x', 1, uint64_t[2]);
  const uint32_t set = _IOW('x', 2, uint64_t[2]);
  EXPECT_FALSE(is_unlisted(get, {0x1000, 0, 0}, {1, 2, 0}));
  EXPECT_TRUE(is_unlisted(get, {0, 0, 0}, {1, 2, 3})) << "it is longer than it says";
  EXPECT_FALSE(is_unlisted(set, {1, 2, 0x1000}, {1, 2, 0x1000}));
  EXPECT_TRUE(is_unlisted(set, {1, 2, 3}, {1, 5, 3})) << "it goes the other way too";
  EXPECT_TRUE(is_unlisted(set, {1, 0x1010, 3}, {1, 0x1010, 3})) << "it points to a buffer";

  const FinishedSyscall by_value = enter("ioctl", {3, set, 4}).finish(0, memory);
  EXPECT_FALSE(by_value.call.unlisted_writes);
  EXPECT_EQ(by_value.consumed, Ranges{});
}

TEST_F(Syscalls, AbsurdArgumentsGiveSoundRanges) {
  for (const Architecture abi : {x86_64, x86_32}) {
    for (uint64_t number = 0; number < 500; ++number) {
      SyscallRequest request{abi, number};
      request.args.fill(UINT64_MAX - 1);
      for (const AddressRange range : DecodedSyscall(request, memory).may_fill())
        EXPECT_LT(range.start, range.end) << syscall_name(abi, number);
    }
  }
}

}  // namespace
}  // namespace ripwalk::abi
