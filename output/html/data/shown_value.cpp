#include "output/html/data/shown_value.h"

#include "analysis/values/containers.h"
#include "output/text/value_text.h"

namespace ripwalk::output::html {
namespace {

using analysis::Value;

constexpr size_t most_links = 16;
constexpr size_t most_leaves = 64;

class NotingReader final : public MemoryReader {
 public:
  NotingReader(const MemoryReader& memory, std::vector<AddressRange>& reads)
      : memory_(memory), reads_(reads) {}

  size_t read(Address address, std::span<uint8_t> into) const override {
    reads_.push_back(range_at(address, into.size()));
    return memory_.read(address, into);
  }

 private:
  const MemoryReader& memory_;
  std::vector<AddressRange>& reads_;
};

bool has_pointers(const Type& type) {
  return type.kind == TypeKind::pointer ||
         std::ranges::any_of(type.fields, has_pointers, &Field::type);
}

AddressRange range_of(const Value& value) { return range_at(*value.address(), value.type->size); }

}  // namespace

void ShownValue::write(trace::JsonText& json) const {
  json.key("value").string(text);
  if (writer != never) json.key("writer").number(writer);
  json.flag_if_set("leftover", is_leftover);
  if (!links.empty()) write_numbers(json.key("links"), links);
  json.array_if_any("arrows", arrows, [&](const BlockArrow& arrow) { arrow.write(json); });
  json.array_if_any("members", members, [&](const Member& member) {
    json.object([&] {
      json.key("name").string(member.name);
      json.key("value").string(member.text);
    });
  });
}

ShownValue MemoryView::show(AddressRange range, StepIndex owned_since) const {
  ShownValue shown{.writer = last_writer(writers_, range)};
  shown.is_leftover = shown.writer < owned_since;
  if (shown.writer != never) shown.links = links_.graph.links_of(thread, range);
  if (shown.links.size() > most_links)
    shown.links.erase(shown.links.begin(), shown.links.end() - most_links);
  return shown;
}

ShownValue MemoryView::show(const Value& value, StepIndex owned_since) const {
  ShownValue shown = show(range_of(value), owned_since);
  const NotingReader memory(thread.process->memory, shown.reads);
  const bool is_container = analysis::is_container(*value.type);
  shown.text = is_container && shown.is_leftover ? "?" : value_text(value, memory, {&thread});
  if (shown.is_leftover) return shown;
  const auto elements = elements_of(value, thread.process->memory, *thread.process->types);
  // A string's block would only repeat its text.
  if (has_pointers(*value.type) && !(elements && elements->is_text))
    add_arrows(value, owned_since, shown);
  if (is_container)
    for (const Value& member :
         leaves_of(Value::in_memory("", *value.type, *value.address()), most_leaves))
      shown.members.push_back({safe_text(member.name), value_text(member, memory, {&thread})});
  return shown;
}

void MemoryView::add_arrows(const Value& value, StepIndex owned_since, ShownValue& shown) const {
  const analysis::ProcessState& process = *thread.process;
  for (const Value& leaf : leaves_of(value, most_leaves)) {
    if (leaf.type->kind != TypeKind::pointer) continue;
    const StepIndex writer = last_writer(writers_, range_of(leaf));
    const std::optional<uint64_t> target = leaf.number(process.memory);
    if (writer < owned_since || !target) continue;
    const std::optional<BlockArrow> arrow = blocks_.follow(leaf, writer, {*target}, process);
    // A vector has three pointers into its one block.
    if (arrow && std::ranges::count(shown.arrows, arrow->block, &BlockArrow::block) == 0)
      shown.arrows.push_back(*arrow);
  }
}

}  // namespace ripwalk::output::html
