#include "symbols/elf/symbol_table.h"

#include <cctype>
#include <tuple>

#include "symbols/elf/linkage.h"

namespace ripwalk::symbols {
namespace {

constexpr GElf_Versym hidden_version = 0x8000;

bool names_an_address(const GElf_Sym& symbol) {
  const int type = GELF_ST_TYPE(symbol.st_info);
  return symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE &&
         (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT || type == STT_NOTYPE);
}

// Linkers, start-up files and Go mark the bounds of whole sections with symbols that have no size.
bool is_boundary(std::string_view name, int type) {
  const bool is_reserved = name.starts_with("__") || (name.size() > 1 && name[0] == '_' &&
                                                      std::isupper(static_cast<uint8_t>(name[1])));
  return is_reserved || name == "_edata" || name == "edata" || name == "data_start" ||
         (type == STT_OBJECT && name.find_first_of(".:") != std::string_view::npos);
}

// Lower is better: puts before _IO_puts, strchr before index, free before cfree.
auto obscurity(const Symbol& symbol) {
  return std::tuple(!symbol.has_size, symbol.is_local, symbol.is_outdated,
                    symbol.name.find_first_not_of('_'), symbol.is_weak, symbol.name.size(),
                    symbol.name);
}

}  // namespace

void read_symbols(const ElfFile& file, uint32_t table_type, std::vector<Symbol>& into) {
  const Section* const table = file.section_of_type(table_type);
  if (!table) return;
  const Section* const versions =
      table_type == SHT_DYNSYM ? file.section_of_type(SHT_GNU_versym) : nullptr;
  Elf_Data* const entries = table->data();
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(entries, index, &entry); ++index) {
    if (!names_an_address(entry)) continue;
    const ElfAddress start{entry.st_value};
    const Section* const home =
        file.has_section_headers() ? file.section(entry.st_shndx) : file.last_section_at(start);
    // Some linkers label their stubs and slots, each in its own way; Linkage names them alike.
    if (!home || !home->is_loaded() || is_plt(*home) || is_got(*home)) continue;
    const std::string_view versioned = file.string(table->header.sh_link, entry.st_name);
    const std::string_view name = versioned.substr(0, versioned.find('@'));
    if (name.empty() || name.starts_with(".L") || !home->range().contains(start)) continue;

    GElf_Versym version = 0;
    if (versions) gelf_getversym(versions->data(), index, &version);
    const std::string_view suffix = versioned.substr(name.size());
    const int type = GELF_ST_TYPE(entry.st_info);
    const uint64_t room = home->range().end - start;
    into.push_back({
        .name = name,
        .range = {start, start + (entry.st_size ? std::min(entry.st_size, room) : room)},
        .has_size = entry.st_size != 0,
        .is_code = home->is_code() && type != STT_OBJECT,
        // Among dynamic symbols the next one may be missing, and a label would reach too far.
        .is_label = table_type == SHT_SYMTAB && entry.st_size == 0 &&
                    (type == STT_NOTYPE || type == STT_OBJECT) && !is_boundary(name, type),
        .is_ifunc = type == STT_GNU_IFUNC,
        .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
        .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
        .is_outdated = (version & hidden_version) || !(suffix.empty() || suffix.starts_with("@@")),
    });
  }
}

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
  std::ranges::sort(symbols_, [](const Symbol& a, const Symbol& b) {
    return a.range.start != b.range.start ? a.range.start < b.range.start
                                          : obscurity(a) < obscurity(b);
  });

  std::vector<RangeIndex<const Symbol*>::Entry> code;
  std::vector<RangeIndex<const Symbol*>::Entry> data;
  ElfAddress sized_to;  // a label below this lies inside a function or variable, and starts none
  for (auto symbol = symbols_.begin(); symbol != symbols_.end();) {
    const ElfAddress start = symbol->range.start;
    const auto next = std::find_if(symbol, symbols_.end(),
                                   [&](const Symbol& each) { return each.range.start != start; });
    if (symbol->has_size) {
      (symbol->is_code ? code : data).push_back({symbol->range, &*symbol});
      sized_to = std::max(sized_to, symbol->range.end);
    } else if (start >= sized_to) {
      const auto up_to_next = [&](Symbol& sizeless) -> RangeIndex<const Symbol*>::Entry {
        if (next != symbols_.end())
          sizeless.range.end = std::min(sizeless.range.end, next->range.start);
        return {sizeless.range, &sizeless};
      };
      if (symbol->is_code) code.push_back(up_to_next(*symbol));
      // Assembly may keep its data among its code.
      if (const auto label = std::ranges::find_if(symbol, next, &Symbol::is_label); label != next)
        data.push_back(up_to_next(*label));
    }
    symbol = next;
  }
  code_ = RangeIndex<const Symbol*>(code);
  data_ = RangeIndex<const Symbol*>(data);
}

std::span<const Symbol> SymbolTable::starting_at(ElfAddress address) const {
  return std::ranges::equal_range(symbols_, address, {},
                                  [](const Symbol& symbol) { return symbol.range.start; });
}

}  // namespace ripwalk::symbols
