#include "output/html/data/heap_tracks.h"

#include "analysis/heap/typed_block.h"
#include "analysis/values/frame_view.h"
#include "output/html/data/shown_text.h"
#include "output/text/heap_text.h"
#include "output/text/names.h"

namespace ripwalk::output::html {
namespace {

using analysis::Containers;
using analysis::Value;

constexpr size_t most_cells = 64;
constexpr uint64_t word = 8;

void write_call(trace::JsonText& json, const analysis::HeapCall& call) {
  json.object([&] {
    json.key("since").number(call.done_at);
    if (!call.path[0].site) return;
    json.key("place").string(call_place_text(*call.path[0].site));
    json.key("moment").number(call.step());
  });
}

}  // namespace

size_t HeapTracks::add_form(Form form) {
  const size_t index = forms_.size();
  form.tracks.resize(form.cells.size());
  for (size_t cell = 0; cell < form.cells.size(); ++cell)
    processes_[form.process].stale.emplace(index, cell);
  forms_.push_back(std::move(form));
  return index;
}

void HeapTracks::touch(const analysis::ProcessState& process, AddressRange range) {
  Watched& watched = processes_[process.number];
  for (auto entry = watched.by_word.lower_bound({range.start.value / word, {}});
       entry != watched.by_word.end() && entry->first * word < range.end.value;
       entry = watched.by_word.erase(entry))
    watched.stale.insert(entry->second);

  const Global* const global = process.global_at(range.start);
  if (!global || !watched.globals.insert(global).second || !analysis::is_own(*global, process))
    return;
  Form form{.process = process.number,
            .cells = leaves_of(Value::in_memory(global->name, global->type, global->address),
                               most_cells, Containers::whole)};
  std::erase_if(form.cells, [](const Value& cell) {
    return cell.type->kind != TypeKind::pointer && cell.type->kind != TypeKind::structure;
  });
  if (!form.cells.empty()) forms_of_globals_.push_back(add_form(std::move(form)));
}

void HeapTracks::renew(BlockNumber number, StepIndex now, const MemoryView& memory) {
  const auto& [block, process, type, owned_since] = blocks_[number];
  forms_of_block_.resize(std::max<size_t>(forms_of_block_.size(), number + 1));
  std::vector<size_t>& forms = forms_of_block_[number];
  Form form{now, process, owned_since, block_name(block, type)};
  const bool is_same = !forms.empty() && forms_[forms.back()].name == form.name;
  if (!forms.empty() && (block.freed || !is_same)) forms_[forms.back()].is_over = true;
  if (is_same) return;

  if (!block.freed) {
    const analysis::CellLimits limits{memory.thread.process->architecture, most_cells,
                                      Containers::whole};
    form.cells = cells_of(block, type, limits, form.made_types);
  }
  if (form.cells.size() == most_cells)
    form.bytes_left_out =
        block.range.end - (*form.cells.back().address() + form.cells.back().type->size);
  forms.push_back(add_form(std::move(form)));
}

void HeapTracks::paint(Cell cell, StepIndex now, const MemoryView& memory) {
  Form& form = forms_[cell.first];
  if (form.is_over) return;
  const ShownValue shown = memory.show(form.cells[cell.second], form.owned_since);
  form.tracks[cell.second].add_if_new(
      now, pool_.add([&](trace::JsonText& json) { json.object([&] { shown.write(json); }); }));

  auto& by_word = processes_[form.process].by_word;
  by_word.emplace(form.cells[cell.second].address()->value / word, cell);
  for (const AddressRange read : shown.reads)
    for (uint64_t at = read.start.value / word; at * word < read.end.value; ++at)
      by_word.emplace(at, cell);
}

// Painting a pointer may reach a new block, whose cells are then painted in turn.
void HeapTracks::paint(StepIndex now, const MemoryView& memory) {
  std::set<Cell>& stale = processes_[memory.thread.process->number].stale;
  do {
    for (const Cell& cell : std::exchange(stale, {})) paint(cell, now, memory);
    for (const BlockNumber number : blocks_.take_changed()) renew(number, now, memory);
  } while (!stale.empty());
}

void HeapTracks::write_form(trace::JsonText& json, const Form& form) const {
  json.object([&] {
    json.key("from").number(form.from);
    json.key("name").string(form.name);
    json.key("process").number(static_cast<uint32_t>(form.process));
    if (form.bytes_left_out > 0) json.key("bytesLeftOut").number(form.bytes_left_out);
    json.key("cells").array(form.cells, [&](const Value& cell) {
      json.object([&] {
        json.key("name").string(variable_title(cell.name));
        json.key("address").hex(*cell.address());
        json.key("size").number(cell.type->size);
        json.flag_if_set("pointer", cell.type->kind == TypeKind::pointer);
        form.tracks[&cell - form.cells.data()].write(json.key("track"));
      });
    });
  });
}

void HeapTracks::write_block(trace::JsonText& json, BlockNumber number) const {
  const analysis::HeapBlock& block = blocks_[number].block;
  json.object([&] {
    json.key("address").hex(block.range.start);
    json.key("size").number(block.range.size());
    json.key("name").string(block_name(block, nullptr));
    write_call(json.key("allocated"), block.allocated);
    if (block.freed) write_call(json.key("freed"), *block.freed);
    json.key("forms").array(forms_of_block_[number],
                            [&](size_t form) { write_form(json, forms_[form]); });
  });
}

void HeapTracks::write(trace::JsonText& json) {
  json.key("blocks").open('[');
  for (BlockNumber number = 0; number < forms_of_block_.size(); ++number)
    json.number(pool_.add([&](trace::JsonText& block) { write_block(block, number); }));
  json.close(']');
  json.key("globals").array(forms_of_globals_, [&](size_t form) {
    json.number(pool_.add([&](trace::JsonText& global) { write_form(global, forms_[form]); }));
  });
}

}  // namespace ripwalk::output::html
