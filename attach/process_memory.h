// A traced process's memory, through /proc/PID/mem: that reaches execute-only pages too, and stays
// usable after the program has made itself non-dumpable. An exec needs a new one.
#pragma once

#include <sys/types.h>

#include <vector>

#include "attach/mappings.h"
#include "attach/remote_pages.h"
#include "model/descriptor.h"
#include "model/memory_reader.h"

namespace ripwalk::attach {

class ProcessMemory final : public MemoryReader {
 public:
  explicit ProcessMemory(pid_t tid);

  bool is_open() const { return static_cast<bool>(file_); }
  // `tid` is one of its live threads.
  std::vector<Mapping> mappings(pid_t tid) const;
  // Must be told of each mapping, so that it knows where a read could block.
  void note_mapping(pid_t tid, const Mapping& mapping) { remote_.note_mapping(tid, mapping); }

  size_t read(Address address, std::span<uint8_t> into) const override;
  // Writes to read-only private pages too.
  bool write(Address address, std::span<const uint8_t> bytes) const;

  template <typename T>
  bool write_value(Address address, const T& value) const {
    return write(address, {reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }

 private:
  Descriptor file_;
  Descriptor maps_;
  RemotePages remote_;
};

}  // namespace ripwalk::attach
