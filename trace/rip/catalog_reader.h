// The descriptions, sites and names of a .rip file, each read when it is first needed. They have
// the same numbers wherever reading starts, and live as long as this does. Threads may share it.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "model/block_shape.h"
#include "model/event.h"
#include "trace/jsonl/record_parser.h"
#include "trace/rip/container.h"
#include "trace/rip/prediction/operation.h"

namespace ripwalk::trace {

class CatalogReader {
 public:
  explicit CatalogReader(const ContainerReader& file) : file_(file) {}

  struct Described {
    Description kind;
    std::string_view record;
    uint64_t number;  // among those of its kind, from 1; or that of the acting thread
  };
  std::span<const Described> descriptions_in(size_t chunk);
  // An acting thread comes as Steps without any.
  Event event_of(const Described& described);

  struct Entry {
    Site site;  // its id is its number
    Operation operation;
  };
  const Entry& site(uint64_t number);
  // Number 0 is no name.
  const Name* name(uint64_t number);
  const BlockShape& shape_of(std::span<const BlockShape::Member> members);

 private:
  // What a record of one kind describes, by its number.
  template <typename T>
  struct Table {
    std::vector<std::string_view> records;
    std::vector<std::unique_ptr<T>> read;
  };
  struct SiteSection {
    std::string bytes;
    std::vector<std::string_view> records;
    std::vector<const Entry*> entries;
  };

  template <typename T>
  const T* find(Table<T>& table, uint64_t number, T (*read)(const JsonValue&));
  void read_next_descriptions();

  const ContainerReader& file_;
  std::recursive_mutex mutex_;
  RecordParser parser_;
  BlockShapes shapes_;
  std::deque<std::string> description_bytes_;
  std::vector<std::vector<Described>> descriptions_;  // by chunk
  Table<Function> functions_;
  Table<Global> globals_;
  Table<SourceLine> lines_;
  std::map<size_t, SiteSection> site_sections_;  // by chunk
  std::deque<Entry> entries_;
  std::deque<Name> owned_names_;
  std::vector<const Name*> names_{nullptr};
  size_t name_chunks_ = 0;  // that have been read
};

}  // namespace ripwalk::trace
