#include "symbols/loaded_file.h"

#include <fmt/format.h>

#include "abi/allocators.h"
#include "abi/names/clones.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/frame_variables.h"
#include "symbols/dwarf/lexical_blocks.h"
#include "symbols/dwarf/signature.h"
#include "symbols/dwarf/types.h"
#include "symbols/system_code.h"

namespace ripwalk::symbols {
namespace {

std::string with_offset(std::string_view name, uint64_t offset) {
  return fmt::format("{}+{:#x}", name, offset);
}

// Without DWARF a static local is known by gcc's symbol for it, such as "count.0".
std::string variable_name(std::string_view symbol) {
  const size_t dot = symbol.find_last_not_of("0123456789");
  if (dot != 0 && dot < symbol.size() - 1 && symbol[dot] == '.') symbol = symbol.substr(0, dot);
  return demangle(abi::without_clone_suffix(symbol));
}

Convention convention_of(Unit& unit, const Die& function, std::string_view symbol) {
  if (abi::without_clone_suffix(symbol) != symbol) return Convention::custom;
  if (function.language() == DW_LANG_Rust) return Convention::rust;
  return unit.is_c_family() ? Convention::standard : Convention::custom;
}

}  // namespace

// Map nodes never move, so all of this can be handed out.
struct LoadedFile::Cache {
  std::map<std::pair<ElfAddress, ElfAddress>, Routine> routines;
  std::map<std::pair<const Routine*, Detail>, Function> functions;
  std::map<std::pair<const Symbol*, Detail>, Global> globals;
  std::unordered_map<const void*, Signature> declarations;
  std::optional<std::map<ElfAddress, Allocator>> allocators;
  std::unordered_map<const Routine*, bool> from_system_header;
  TypeReader types;
};

LoadedFile::LoadedFile(Binary& binary, const std::string& path, uint64_t bias)
    : binary_(binary),
      module_{.path = path, .build_id = binary.file().build_id(), .bias = bias},
      name_(path.substr(path.rfind('/') + 1)),
      cache_(std::make_unique<Cache>()) {
  const ElfRange extent = binary.file().extent();
  module_.range = {to_runtime(extent.start - extent.start.value % page_size),
                   to_runtime({round_up_to_pages(extent.end.value)})};
  const ElfRange code = binary.file().extent(PF_X);
  module_.code = {to_runtime(code.start), to_runtime(code.end)};
}

LoadedFile::~LoadedFile() = default;

Architecture LoadedFile::architecture() const { return *binary_.file().architecture(); }

bool LoadedFile::has_code_at(Address address) const {
  return binary_.file().has_code_at(to_elf(address));
}

bool LoadedFile::has_dynamic_name(std::string_view part) const {
  const Section* const names = binary_.file().section(".dynstr");
  const std::span<const uint8_t> bytes = names ? names->bytes() : std::span<const uint8_t>();
  return !std::ranges::search(bytes, part).empty();
}

const Routine* LoadedFile::routine_at(Address address) const {
  const auto code = binary_.code_at(to_elf(address));
  if (!code) return nullptr;
  const auto [entry, is_new] = cache_->routines.try_emplace({code->range.start, code->range.end});
  if (is_new)
    entry->second = {code->name(),
                     code->symbol,
                     {to_runtime(code->range.start), to_runtime(code->range.end)},
                     code->is_plt,
                     abi::is_cold_piece(code->symbol)};
  return &entry->second;
}

std::string LoadedFile::loc(Address address) const { return loc(address, routine_at(address)); }

std::string LoadedFile::loc(Address address, const Routine* routine) const {
  if (!routine || routine->name.empty()) return with_offset(name_, to_elf(address).value);
  return with_offset(routine->name, address - routine->range.start);
}

std::optional<Address> LoadedFile::slot_of(const Routine& stub) const {
  const std::optional<ElfAddress> slot = binary_.linkage().slot_of(stub.symbol);
  return slot ? std::optional(to_runtime(*slot)) : std::nullopt;
}

std::string LoadedFile::name_at(Address address) const {
  const auto from = [&](const std::string& name, Address start) {
    return start == address ? name : with_offset(name, address - start);
  };
  if (const Routine* const routine = routine_at(address))
    return routine->name.empty() ? "" : from(routine->name, routine->range.start);
  const ElfAddress place = to_elf(address);
  if (const Symbol* const* const symbol = binary_.symbols().data().find(place))
    return from(variable_name((*symbol)->name), to_runtime((*symbol)->range.start));
  if (binary_.is_in_got(place)) {
    const std::string_view symbol = binary_.linkage().slot_symbol(place);
    return symbol.empty() ? "" : demangle(symbol) + "@got";
  }
  const std::span<const Symbol> labels = binary_.symbols().starting_at(place);
  return labels.empty() ? "" : demangle(labels.front().name);
}

CodeLocation LoadedFile::describe(Address address, Address inside, Detail detail) const {
  const Routine* const routine = routine_at(inside);
  CodeLocation place{.loc = loc(address, routine)};
  if (routine && !routine->name.empty()) place.function = function_of(*routine, detail);
  if (detail == Detail::names) return place;
  if (Unit* const unit = binary_.debug_info().unit_at(to_elf(inside))) {
    const SourcePosition position = unit->position_at(to_elf(inside));
    place.src = position.text();
    place.source = binary_.sources().line(position);
    place.inlined = unit->inlined_at(to_elf(inside));
  }
  return place;
}

std::vector<const SourceLine*> LoadedFile::lines_leading_to(Address address) const {
  constexpr uint64_t most_lines = 200;
  std::vector<const SourceLine*> lines;
  Unit* const unit = binary_.debug_info().unit_at(to_elf(address));
  const Die function = unit ? unit->instance_at(to_elf(address)) : Die();
  if (!function) return lines;
  const SourcePosition first = unit->definition_of(function);
  const SourcePosition last = unit->position_at(to_elf(address));
  if (!first.is_known() || !last.is_known() || first.file->full != last.file->full) return lines;
  for (uint64_t number = std::max(first.line, last.line - std::min(last.line, most_lines));
       number < last.line; ++number)
    if (const SourceLine* line = binary_.sources().line({last.file, number})) lines.push_back(line);
  return lines;
}

const Function* LoadedFile::function_of(const Routine& routine, Detail detail) const {
  const auto [entry, is_new] = cache_->functions.try_emplace({&routine, detail});
  Function& function = entry->second;
  if (!is_new) return &function;
  function = {routine.name, name_, routine.range};
  function.allocator = allocator_at(routine.range.start);

  const ElfRange code{to_elf(routine.range.start), to_elf(routine.range.end)};
  Unit* const unit = detail == Detail::full ? binary_.debug_info().unit_at(code.start) : nullptr;
  const Die die = unit ? unit->function_at(code.start) : Die();
  if (!die) return &function;
  const SourcePosition definition = unit->definition_of(die);
  function.src = (definition.is_known() ? definition : unit->position_at(code.start)).text();
  function.is_system =
      is_system_library(module_.path) || symbols::is_from_system_header(die, *unit);
  FrameLayout frame = read_frame_layout(die, code, binary_.frames(), cache_->types);
  const LocationContext context{architecture(), module_.bias, frame.base};
  function.variables = std::move(frame.variables);
  function.blocks = read_lexical_blocks(die, code, *unit, context, cache_->types);
  if (is_system_library(module_.path))
    for (LexicalBlock& block : function.blocks) block.is_system = true;
  // Entries from an assembler or -g1 have neither types nor parameters.
  if (!unit->has_types()) return &function;

  Signature signature = read_signature(die, code.start, convention_of(*unit, die, routine.symbol),
                                       context, cache_->types);
  function.result = std::move(signature.result);
  function.result_pieces = std::move(signature.result_pieces);
  if (!routine.is_fragment) function.parameters = std::move(signature.parameters);
  return &function;
}

GlobalSpan LoadedFile::global_at(Address address, Address user, Detail detail) const {
  const RangeIndex<const Symbol*>& data = binary_.symbols().data();
  const ElfRange same = data.span_at(to_elf(address))
                            .within({to_elf(module_.range.start), to_elf(module_.range.end)});
  const AddressRange range{to_runtime(same.start), to_runtime(same.end)};
  const Symbol* const* const found = data.find(to_elf(address));
  if (!found) return {nullptr, range};

  const Symbol& symbol = **found;
  const auto [entry, is_new] = cache_->globals.try_emplace({&symbol, detail});
  Global& global = entry->second;
  if (!is_new) return {&global, range};
  global = {variable_name(symbol.name), to_runtime(symbol.range.start)};
  if (detail == Detail::full) {
    if (const auto variable =
            binary_.debug_info().find_variable(symbol.range.start, symbol.name, to_elf(user))) {
      if (variable->die.type()) global.type = cache_->types.read(variable->die.type());
      if (variable->is_local && !variable->die.name().empty()) global.name = variable->die.name();
    }
  }
  global.type.size = symbol.range.size();
  return {&global, range};
}

std::vector<Address> LoadedFile::globals() const {
  std::vector<Address> starts;
  for (const auto& piece : binary_.symbols().data().pieces())
    starts.push_back(to_runtime(piece.range.start));
  return starts;
}

// The cache owns both, and hands them out as const.
void LoadedFile::add_pointees(const Function& function) const {
  const auto add = [&](const Type& type) {
    cache_->types.add_new_pointees(type, const_cast<Function&>(function).pointees);
  };
  add(function.result);
  for (const Parameter& parameter : function.parameters) add(parameter.type);
  for (const Variable& variable : function.variables) add(variable.type);
  for (const LexicalBlock& block : function.blocks)
    for (const Local& local : block.locals) add(local.type);
}

void LoadedFile::add_pointees(const Global& global) const {
  cache_->types.add_new_pointees(global.type, const_cast<Global&>(global).pointees);
}

Allocator LoadedFile::allocator_at(Address address) const {
  if (!cache_->allocators) {
    cache_->allocators.emplace();
    for (const Symbol& symbol : binary_.symbols().all())
      if (const Allocator kind = abi::allocator_of(symbol.name);
          kind != Allocator::none && symbol.is_code && !symbol.is_ifunc)
        cache_->allocators->emplace(symbol.range.start, kind);
  }
  const auto found = cache_->allocators->find(to_elf(address));
  return found == cache_->allocators->end() ? Allocator::none : found->second;
}

bool LoadedFile::is_from_system_header(const Routine& routine) const {
  const auto [answer, is_new] = cache_->from_system_header.try_emplace(&routine);
  if (!is_new) return answer->second;
  const ElfAddress start = to_elf(routine.range.start);
  Unit* const unit = binary_.debug_info().unit_at(start);
  const Die die = unit ? unit->function_at(start) : Die();
  return answer->second = die ? symbols::is_from_system_header(die, *unit) &&
                                    inlines_only_system_code(die, *unit)
                              : is_standard_template(routine.symbol);
}

std::optional<ThreadLocal> LoadedFile::thread_local_at(Address address,
                                                       Address thread_pointer) const {
  const auto* const variable = binary_.thread_locals().find(thread_pointer - address);
  if (!variable) return std::nullopt;
  const Address start = thread_pointer - variable->distance;
  return ThreadLocal{variable_name(variable->symbol), {start, start + variable->size}};
}

const Signature* LoadedFile::declaration(std::string_view symbol, Address caller) const {
  Unit* const unit = binary_.debug_info().unit_at(to_elf(caller));
  const Die die = unit && unit->has_types() ? unit->declaration(symbol) : Die();
  if (die.tag() != DW_TAG_subprogram) return nullptr;
  const auto [entry, is_new] = cache_->declarations.try_emplace(die.identity());
  if (is_new)
    entry->second = read_signature(die, std::nullopt, convention_of(*unit, die, symbol),
                                   {architecture()}, cache_->types);
  return &entry->second;
}

}  // namespace ripwalk::symbols
