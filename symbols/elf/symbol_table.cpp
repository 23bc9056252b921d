#include "symbols/elf/symbol_table.h"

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
    const Section* const home = names_an_address(entry) ? file.section(entry.st_shndx) : nullptr;
    // Some linkers label their stubs and slots, each in its own way; Linkage names them alike.
    if (!home || !home->is_loaded() || is_plt(*home) || is_got(*home)) continue;
    const ElfAddress start{entry.st_value};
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
  ElfAddress sized_to;  // a label below this lies inside a function, and doesn't start one
  for (auto symbol = symbols_.begin(); symbol != symbols_.end();) {
    const ElfAddress start = symbol->range.start;
    const auto next = std::find_if(symbol, symbols_.end(),
                                   [&](const Symbol& each) { return each.range.start != start; });
    if (symbol->has_size) {
      (symbol->is_code ? code : data).push_back({symbol->range, &*symbol});
      sized_to = std::max(sized_to, symbol->range.end);
    } else if (symbol->is_code && start >= sized_to) {
      if (next != symbols_.end())
        symbol->range.end = std::min(symbol->range.end, next->range.start);
      code.push_back({symbol->range, &*symbol});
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
