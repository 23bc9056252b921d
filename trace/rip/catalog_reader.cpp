#include "trace/rip/catalog_reader.h"

#include <algorithm>

#include "model/event_kinds.h"
#include "trace/jsonl/record_reading.h"
#include "trace/rip/site_record.h"

namespace ripwalk::trace {

void CatalogReader::read_next_descriptions() {
  ByteReader in(
      description_bytes_.emplace_back(file_.section(descriptions_.size(), Section::descriptions)));
  std::vector<Described> all;
  while (!in.empty()) {
    const auto kind =
        static_cast<Description>(in.number_below(static_cast<uint64_t>(Description::end)));
    if (kind == Description::acting_thread) {
      all.push_back({kind, {}, in.number_below(UINT32_MAX)});
      continue;
    }
    Described& described = all.emplace_back(Described{kind, in.text(), 0});
    if (kind == Description::event) continue;
    auto& records = kind == Description::function ? functions_.records
                    : kind == Description::global ? globals_.records
                                                  : lines_.records;
    records.push_back(described.record);
    described.number = records.size();
  }
  descriptions_.push_back(std::move(all));
}

std::span<const CatalogReader::Described> CatalogReader::descriptions_in(size_t chunk) {
  const std::lock_guard lock(mutex_);
  while (descriptions_.size() <= chunk) read_next_descriptions();
  return descriptions_[chunk];
}

template <typename T>
const T* CatalogReader::find(Table<T>& table, uint64_t number, T (*read)(const JsonValue&)) {
  if (number == 0) return nullptr;
  if (number > table.records.size()) throw Damage("a site refers to nothing");
  table.read.resize(table.records.size());
  std::unique_ptr<T>& known = table.read[number - 1];
  if (!known) known = std::make_unique<T>(read(parser_.parse(table.records[number - 1])));
  return known.get();
}

Event CatalogReader::event_of(const Described& described) {
  const std::lock_guard lock(mutex_);
  switch (described.kind) {
    case Description::function: return find(functions_, described.number, read_function);
    case Description::global: return find(globals_, described.number, read_global);
    case Description::source: return find(lines_, described.number, read_source);
    case Description::acting_thread: return Steps{static_cast<ThreadNumber>(described.number)};
    default: break;
  }
  Event event = parser_.read_event(described.record, max_vector_size);
  if (acting_thread(event)) throw Damage("a description is none");
  return event;
}

const CatalogReader::Entry& CatalogReader::site(uint64_t number) {
  const std::lock_guard lock(mutex_);
  const auto chunks = file_.chunks();
  const size_t after =
      std::ranges::upper_bound(chunks, number, {}, &ChunkHeader::first_site) - chunks.begin();
  if (after == 0) throw Damage("a step's site is missing");
  const auto [entry, is_new] = site_sections_.try_emplace(after - 1);
  SiteSection& section = entry->second;
  if (is_new) {
    section.bytes = file_.section(after - 1, Section::new_sites);
    for (ByteReader in(section.bytes); !in.empty();) section.records.push_back(in.text());
    section.entries.resize(section.records.size());
    descriptions_in(after - 1);
  }
  const uint64_t index = number - chunks[after - 1].first_site;
  if (index >= section.entries.size()) throw Damage("a step's site is missing");
  if (section.entries[index]) return *section.entries[index];

  ByteReader in(section.records[index]);
  Entry read{.operation = read_operation(in)};
  const SiteLinks links = read_site(in, read.site);
  read.site.id = number;
  read.site.function = find(functions_, links.function, read_function);
  read.site.source = find(lines_, links.source, read_source);
  return *(section.entries[index] = &entries_.emplace_back(std::move(read)));
}

const BlockShape& CatalogReader::shape_of(std::span<const BlockShape::Member> members) {
  const std::lock_guard lock(mutex_);
  return shapes_.shape_of(members);
}

const Name* CatalogReader::name(uint64_t number) {
  const std::lock_guard lock(mutex_);
  while (number >= names_.size()) {
    if (name_chunks_ == file_.chunks().size()) throw Damage("a variable's name is missing");
    const std::string bytes = file_.section(name_chunks_++, Section::new_names);
    for (ByteReader in(bytes); !in.empty();)
      names_.push_back(&owned_names_.emplace_back(
          Name{static_cast<uint32_t>(owned_names_.size()), std::string(in.text())}));
  }
  return names_[number];
}

}  // namespace ripwalk::trace
