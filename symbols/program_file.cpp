#include "symbols/program_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>

#include "model/error.h"
#include "symbols/binary.h"
#include "symbols/loaded_file.h"
#include "symbols/regular_file.h"

namespace ripwalk::symbols {
namespace {

std::string machine_of(const ElfFile& file) {
  const int machine = file.header().e_machine;
  if (machine == EM_X86_64) return file.is_64_bit() ? "x86-64" : "x32";
  const char* const name = dwelf_elf_e_machine_string(machine);
  return name ? name : fmt::format("machine {}", machine);
}

std::unique_ptr<ElfFile> open_x86_file(const std::string& path) {
  if (::access(path.c_str(), R_OK) != 0) throw_errno(fmt::format("cannot read {}", path));
  std::unique_ptr<ElfFile> file = ElfFile::open(open_regular_file(path));
  if (!file) throw Error(fmt::format("{} is not an ELF file; name a program or library", path));
  if (!file->architecture())
    throw Error(fmt::format("{} is built for {}; ripwalk reads only x86-64 and 32-bit x86 code",
                            path, machine_of(*file)));
  return file;
}

std::vector<CodeSection> code_sections(const ElfFile& file) {
  std::vector<CodeSection> found;
  for (const Section& section : file.sections()) {
    const auto bytes = section.is_code() ? section.bytes() : std::span<const uint8_t>();
    if (!bytes.empty())
      found.push_back(
          {std::string(section.name), section.range().start, {bytes.begin(), bytes.end()}});
  }
  if (!found.empty()) return found;
  // A program needs no section headers to run.
  for (const GElf_Phdr& segment : file.segments())
    if (segment.p_flags & PF_X)
      found.push_back({"LOAD", {segment.p_vaddr}, file.read({segment.p_vaddr}, segment.p_filesz)});
  return found;
}

std::vector<CodeFunction> code_functions(Binary& binary, const std::string& path) {
  std::vector<RangeIndex<bool>::Entry> ranges;
  const auto add = [&](const auto& index) {
    for (const auto& piece : index.pieces()) ranges.push_back({piece.range, true});
  };
  add(binary.frames().entries());
  add(binary.symbols().code());
  add(binary.linkage().stubs());
  const RangeIndex<bool> bounds(ranges);

  const LoadedFile file(binary, path, 0);
  std::vector<CodeFunction> found;
  for (const auto& piece : bounds.pieces()) {
    const Address start = file.to_runtime(piece.range.start);
    const Routine* const routine = file.routine_at(start);
    found.push_back({routine && !routine->name.empty() ? routine->name : file.loc(start),
                     piece.range.start, piece.range.size()});
  }
  return found;
}

}  // namespace

std::optional<ElfIdentity> identify(const std::string& path) {
  const std::unique_ptr<ElfFile> file = ElfFile::open(open_regular_file(path));
  if (!file) return std::nullopt;
  return ElfIdentity{file->architecture(), machine_of(*file)};
}

ProgramCode read_code(const std::string& path) {
  Binary binary(open_x86_file(path), path, "");
  ProgramCode code{*binary.file().architecture(), code_sections(binary.file())};
  // In an object file every section starts at 0, so an address doesn't tell the function.
  if (binary.file().header().e_type != ET_REL) code.functions = code_functions(binary, path);
  return code;
}

}  // namespace ripwalk::symbols
