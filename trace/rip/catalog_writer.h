// Adds each description, site and name to the chunk in which it first comes up, and numbers them.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "model/event.h"
#include "trace/rip/chunk.h"
#include "trace/rip/prediction/operation.h"

namespace ripwalk::trace {

class CatalogWriter {
 public:
  explicit CatalogWriter(BySection<ByteWriter>& out) : out_(out) {}

  // An event that no thread did, and its JSONL record.
  void add(const Event& description, std::string_view record);
  // Before a step or another event of this thread.
  void note_acting(ThreadNumber thread);
  // It leaves in `operation` what a reader will make of it. A site that has been freed and made
  // again keeps its number.
  uint32_t add(const Site& site, uint32_t image, Operation& operation);

  // Number 0 is no name.
  uint32_t number_of(const Name* name);

  uint64_t site_count() const { return site_count_; }
  uint64_t name_count() const { return name_count_; }

 private:
  BySection<ByteWriter>& out_;
  std::unordered_map<const void*, uint32_t> numbers_;  // of functions and lines, each from 1
  uint32_t function_count_ = 0;
  uint32_t line_count_ = 0;
  bool awaits_thread_ = false;
  uint32_t site_count_ = 0;
  std::map<std::tuple<uint32_t, Address, size_t>, uint32_t>
      site_numbers_;  // by image, rip and hash
  uint32_t name_count_ = 0;
  std::vector<uint32_t> name_numbers_;  // by id
};

}  // namespace ripwalk::trace
