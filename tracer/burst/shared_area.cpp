#include "tracer/burst/shared_area.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>

#include "attach/trial.h"
#include "model/descriptor.h"
#include "model/error.h"

namespace ripwalk::tracer::burst {
namespace {

// Far from the executable, the heap, and the mappings that the kernel places, so that none of them
// moves. Sanitizers reserve whole stretches of the address space, hence the choice.
constexpr std::array<uint64_t, 6> places = {0x6a00'0000'0000, 0x4a00'0000'0000, 0x3a00'0000'0000,
                                            0x1a00'0000'0000, 0x5400'0000'0000, 0x7e90'0000'0000};
constexpr std::array<uint8_t, 8> name = {"ripwalk"};
constexpr uint64_t no_descriptor = ~uint64_t{0};

uint64_t checked(int64_t result, const char* call) {
  if (result >= 0) return result;
  errno = static_cast<int>(-result);
  throw_errno(fmt::format("the program's {} failed", call));
}

Address reserve(attach::Injection& injection) {
  int64_t result = 0;
  for (const uint64_t place : places) {
    result = injection.call(SYS_mmap,
                            {place, layout::size, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, no_descriptor, 0});
    if (result != -EEXIST) break;
  }
  return {checked(result, "mmap")};
}

}  // namespace

SharedArea::SharedArea() {
  void* const start =
      mmap(nullptr, layout::size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw_errno("there is no memory for copied code");
  view_.start = static_cast<uint8_t*>(start);
}

SharedArea::~SharedArea() { munmap(view_.start, layout::size); }

void SharedArea::install(attach::Injection& injection, pid_t tid, size_t code_size) {
  start_ = reserve(injection);
  const int64_t descriptor =
      injection.call(SYS_memfd_create, {injection.place(name).value, MFD_CLOEXEC});
  const auto close_descriptor = [&] {
    if (descriptor >= 0) injection.call(SYS_close, {static_cast<uint64_t>(descriptor)});
  };
  try {
    share(injection, tid, checked(descriptor, "memfd_create"), code_size);
  } catch (const Error&) {
    close_descriptor();
    withdraw(injection);
    throw;
  }
  close_descriptor();
}

void SharedArea::share(attach::Injection& injection, pid_t tid, uint64_t descriptor,
                       size_t code_size) {
  const std::string path = fmt::format("/proc/{}/fd/{}", tid, descriptor);
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  const auto kept = static_cast<ssize_t>(sizeof(BranchTable) + code_size);
  if (!file || ftruncate(file.get(), layout::size) != 0 ||
      pwrite(file.get(), &view_.table(), kept, layout::table) != kept ||
      mmap(view_.start, layout::size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(),
           0) == MAP_FAILED)
    throw_errno("memory can't be shared with the program");

  const auto map = [&](uint64_t from, uint64_t to, uint64_t protection) {
    checked(injection.call(SYS_mmap, {address_of(from).value, to - from, protection,
                                      MAP_SHARED | MAP_FIXED, descriptor, from}),
            "mmap");
  };
  map(0, layout::table, PROT_READ | PROT_WRITE);
  map(layout::table, layout::size, PROT_READ | PROT_EXEC);
  for (const uint64_t advice : {MADV_DONTFORK, MADV_DONTDUMP})
    checked(injection.call(SYS_madvise, {start_->value, layout::size, advice}), "madvise");
}

void SharedArea::withdraw(attach::Injection& injection) {
  injection.call(SYS_munmap, {start_->value, layout::size});
  start_.reset();
}

bool own_filters_allow_area() {
  static const bool survived = attach::succeeds_in_child([] {
    const int file = memfd_create("ripwalk", MFD_CLOEXEC);
    void* const start = mmap(nullptr, page_size, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    madvise(start, page_size, MADV_DONTFORK);
    madvise(start, page_size, MADV_DONTDUMP);
    return munmap(start, page_size) == 0 && close(file) == 0;
  });
  return survived;
}

}  // namespace ripwalk::tracer::burst
