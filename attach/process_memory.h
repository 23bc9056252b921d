// A traced process's memory, through /proc/PID/mem: that reaches execute-only pages too, and stays
// usable after the program has made itself non-dumpable. An exec needs a new one.
#pragma once

#include <sys/types.h>

#include <vector>

#include "attach/absent_pages.h"
#include "attach/mappings.h"
#include "model/descriptor.h"
#include "model/memory_reader.h"

namespace ripwalk::attach {

class ProcessMemory final : public MemoryReader {
 public:
  explicit ProcessMemory(pid_t tid);

  bool is_open() const { return is_open_; }
  // `tid` is one of its live threads.
  std::vector<Mapping> mappings(pid_t tid) const;
  // It must be told of each mapping, and of the use of userfaultfd.
  AbsentPages& absent_pages() { return absent_; }
  const AbsentPages& absent_pages() const { return absent_; }

  size_t read(Address address, std::span<uint8_t> into) const override;
  // For bytes that the program is about to touch itself, so that fetching their pages does no harm.
  size_t read_ahead_of_program(Address address, std::span<uint8_t> into) const;
  // Writes to read-only private pages too.
  bool write(Address address, std::span<const uint8_t> bytes) const;

  template <typename T>
  bool write_value(Address address, const T& value) const {
    return write(address, {reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }

 private:
  template <typename Use>
  auto with_file(const Use& use) const;

  pid_t tid_;
  // These two are closed when descriptors are short. Each access then opens its own.
  Descriptor file_;
  Descriptor maps_;
  bool is_open_;
  AbsentPages absent_;
};

}  // namespace ripwalk::attach
