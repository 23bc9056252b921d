#include "tracer/burst/shared_area.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "attach/proc.h"
#include "attach/proc_file.h"
#include "model/descriptor.h"
#include "model/error.h"

namespace ripwalk::tracer::burst {
namespace {

// Far from the executable, the heap, and the mappings that the kernel places, so that none of them
// moves. Sanitizers reserve whole stretches of the address space, hence the choice.
constexpr std::array<uint64_t, 6> places = {0x6a00'0000'0000, 0x4a00'0000'0000, 0x3a00'0000'0000,
                                            0x1a00'0000'0000, 0x5400'0000'0000, 0x7e90'0000'0000};
constexpr attach::Injection::Argument name = {"ripwalk"};
constexpr uint64_t no_descriptor = ~uint64_t{0};
constexpr uint64_t reserving = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
constexpr uint64_t sharing = MAP_SHARED | MAP_FIXED;
constexpr std::array<uint64_t, 2> advices = {MADV_DONTFORK, MADV_DONTDUMP};

struct Part {
  uint64_t from;
  uint64_t to;
  uint64_t protection;
};
constexpr std::array parts = {Part{0, layout::table, PROT_READ | PROT_WRITE},
                              Part{layout::table, layout::size, PROT_READ | PROT_EXEC}};

uint64_t checked(int64_t result, const char* call) {
  if (result >= 0) return result;
  errno = static_cast<int>(-result);
  throw_errno(fmt::format("the program's {} failed", call));
}

}  // namespace

SharedArea::SharedArea() {
  // Private memory would count against `ulimit -d` in full.
  void* const start = mmap(nullptr, layout::size, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw_errno("there is no memory for copied code");
  view_.start = static_cast<uint8_t*>(start);
  view_.usable_size =
      std::clamp(attach::limit_of(0, RLIMIT_FSIZE), layout::least_size, layout::size);
}

SharedArea::~SharedArea() { munmap(view_.start, layout::size); }

void SharedArea::install(attach::Injection& injection, pid_t tid, size_t code_size) {
  mapping_ = descriptor_ = {};
  try {
    reserve(injection);
    share(injection, tid, code_size);
  } catch (const Error&) {
    withdraw(injection);
    throw;
  }
  close_descriptor(injection);
}

void SharedArea::reserve(attach::Injection& injection) {
  for (const uint64_t place : places) {
    injection.call(SYS_mmap, {place, layout::size, PROT_NONE, reserving, no_descriptor, 0},
                   mapping_.acquired);
    if (mapping_.acquired != -EEXIST) break;
  }
  checked(mapping_.acquired, "mmap");
}

void SharedArea::share(attach::Injection& injection, pid_t tid, size_t code_size) {
  const std::optional<Address> placed_name = injection.place(name);
  if (!placed_name) throw Error("the program's stack has no room to set them up");
  injection.call(SYS_memfd_create, {placed_name->value, MFD_CLOEXEC}, descriptor_.acquired);
  const uint64_t descriptor = checked(descriptor_.acquired, "memfd_create");
  const std::string path = attach::descriptor_path(tid, static_cast<int>(descriptor));
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  const auto kept = static_cast<ssize_t>(sizeof(BranchTable) + code_size);
  if (!file || ftruncate(file.get(), static_cast<off_t>(view_.usable_size)) != 0 ||
      pwrite(file.get(), &view_.table(), kept, layout::table) != kept ||
      mmap(view_.start, layout::size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(),
           0) == MAP_FAILED)
    throw_errno("memory can't be shared with the program");

  for (const auto& [from, to, protection] : parts)
    checked(injection.call(SYS_mmap, {address_of(from).value, to - from, protection, sharing,
                                      descriptor, from}),
            "mmap");
  for (const uint64_t advice : advices)
    checked(injection.call(SYS_madvise, {address_of(0).value, layout::size, advice}), "madvise");
}

void SharedArea::close_descriptor(attach::Injection& injection) {
  if (descriptor_.is_held())
    injection.call(SYS_close, {static_cast<uint64_t>(descriptor_.acquired)}, descriptor_.released);
}

void SharedArea::withdraw(attach::Injection& injection) {
  close_descriptor(injection);
  if (mapping_.is_held())
    injection.call(SYS_munmap, {address_of(0).value, layout::size}, mapping_.released);
}

void SharedArea::shrink(size_t code_size) {
  const size_t kept_end = layout::code + round_up_to_pages(code_size);
  madvise(view_.start, layout::code, MADV_REMOVE);
  madvise(view_.start + kept_end, layout::size - kept_end, MADV_REMOVE);
}

bool rehearse_injected_calls() {
  const auto call = [](uint64_t number, auto... arguments) {
    return syscall(number, static_cast<uint64_t>(arguments)...);
  };
  int64_t start = -1;
  for (const uint64_t place : places)
    if (start < 0)
      start = call(SYS_mmap, place, layout::size, PROT_NONE, reserving, no_descriptor, 0);
  const int64_t file =
      call(SYS_memfd_create, reinterpret_cast<uintptr_t>(name.data()), MFD_CLOEXEC);
  const auto map = [&](const Part& part) {
    return call(SYS_mmap, start + part.from, part.to - part.from, part.protection, sharing, file,
                part.from) >= 0;
  };
  const auto advise = [&](uint64_t advice) {
    return call(SYS_madvise, start, layout::size, advice) == 0;
  };
  return start >= 0 && file >= 0 && std::ranges::all_of(parts, map) &&
         std::ranges::all_of(advices, advise) && call(SYS_close, file) == 0 &&
         call(SYS_getpid) > 0 && call(SYS_munmap, start, layout::size) == 0;
}

}  // namespace ripwalk::tracer::burst
