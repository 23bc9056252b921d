#include "trace/rip/catalog_writer.h"

#include <utility>

#include "trace/rip/site_record.h"

namespace ripwalk::trace {

void CatalogWriter::add(const Event& description, std::string_view record) {
  Description kind = Description::event;
  if (const auto* function = std::get_if<const Function*>(&description)) {
    kind = Description::function;
    numbers_[*function] = ++function_count_;
  } else if (const auto* line = std::get_if<const SourceLine*>(&description)) {
    kind = Description::source;
    numbers_[*line] = ++line_count_;
  } else if (std::holds_alternative<const Global*>(description)) {
    kind = Description::global;
  }
  awaits_thread_ |= kind == Description::function || kind == Description::global;
  out_[Section::descriptions].number(static_cast<uint64_t>(kind));
  out_[Section::descriptions].text(record);
}

void CatalogWriter::note_acting(ThreadNumber thread) {
  if (!std::exchange(awaits_thread_, false)) return;
  out_[Section::descriptions].number(static_cast<uint64_t>(Description::acting_thread));
  out_[Section::descriptions].number(static_cast<uint64_t>(thread));
}

uint32_t CatalogWriter::add(const Site& site, uint32_t image, Operation& operation) {
  const auto number_of = [&](const void* description) {
    const auto found = numbers_.find(description);
    return found == numbers_.end() ? 0 : found->second;
  };
  ByteWriter record;
  write_operation(record, operation);
  try {
    ByteReader in(record.bytes());
    operation = read_operation(in);
  } catch (const Damage&) {
    record.clear();
    write_operation(record, operation = {});
  }
  write_site(record, site, {number_of(site.function), number_of(site.source)});
  // A compiler at run time can make sites without end.
  constexpr size_t most_remembered = 1 << 20;
  if (site_numbers_.size() == most_remembered) site_numbers_.clear();
  const auto [entry, is_new] = site_numbers_.try_emplace(
      {image, site.rip, std::hash<std::string_view>()(record.bytes())}, site_count_);
  if (is_new) out_[Section::new_sites].text(record.bytes());
  site_count_ += is_new;
  return entry->second;
}

uint32_t CatalogWriter::number_of(const Name* name) {
  if (!name) return 0;
  if (name->id >= name_numbers_.size()) name_numbers_.resize(name->id + 1);
  uint32_t& number = name_numbers_[name->id];
  if (number == 0) {
    number = ++name_count_;
    out_[Section::new_names].text(name->text);
  }
  return number;
}

}  // namespace ripwalk::trace
