#include "tests/symbols/sample.h"

#include <fcntl.h>

#include <stdexcept>

#include "symbols/elf/elf_file.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ripwalk::testing {
namespace {

Descriptor open_file(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Address leading_address(const std::string& line) {
  return {Sample::bias + std::stoull(line, nullptr, 16)};
}

Words disassembly(const std::string& path) {
  return lines_of(run({"objdump", "-dC", "--no-show-raw-insn", path}).out);
}

}  // namespace

const symbols::LoadedFile* load(symbols::BinaryCache& library, const std::string& path,
                                uint64_t bias, const std::string& root) {
  const auto file = symbols::ElfFile::open(open_file(path));
  if (!file) return nullptr;
  for (const GElf_Phdr& segment : file->segments()) {
    const uint64_t slack = segment.p_offset % page_size;
    if (segment.p_flags & PF_X)
      return library.load({open_file(path), path, Address{bias + segment.p_vaddr - slack},
                           segment.p_offset - slack, root});
  }
  return nullptr;
}

Sample::Sample(const std::string& name, const std::string& root)
    : path_(name.starts_with('/') ? name : fixture("symbols/" + name)),
      file_(load(library_, path_, bias, root)) {
  if (!file_) throw std::runtime_error("cannot load " + path_);
}

Address Sample::address_of(const std::string& name) const {
  for (const std::string& line : lines_of(run({"nm", "-C", "--defined-only", path_}).out)) {
    const std::string symbol = line.substr(line.find(' ') + 3);
    if (symbol.substr(0, symbol.find('@')) == name) return leading_address(line);
  }
  throw std::runtime_error(path_ + " has no " + name);
}

std::vector<Address> Sample::instructions() const {
  std::vector<Address> found;
  for (const std::string& line : disassembly(path_))
    if (line.find(":\t") != std::string::npos) found.push_back(leading_address(line));
  return found;
}

std::map<Address, std::string> Sample::labels() const {
  std::map<Address, std::string> found;
  for (const std::string& line : disassembly(path_)) {
    const size_t start = line.find('<') + 1;
    if (line.ends_with(">:"))
      found[leading_address(line)] = line.substr(start, line.size() - start - 2);
  }
  return found;
}

symbols::CodeLocation Sample::describe(Address address) const {
  return file_->describe(address, symbols::Detail::full);
}

const Function& Sample::function(const std::string& name) const {
  const Function* const found = describe(address_of(name)).function;
  if (!found) throw std::runtime_error("no function at " + name);
  return *found;
}

}  // namespace ripwalk::testing
