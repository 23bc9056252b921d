// An ELF file loaded as if by a process, without running it.
#pragma once

#include <map>
#include <string>

#include "symbols/binary_cache.h"
#include "symbols/loaded_file.h"

namespace ripwalk::testing {

const symbols::LoadedFile* load(symbols::BinaryCache& library, const std::string& path,
                                uint64_t bias, const std::string& root = "");

class Sample {
 public:
  static constexpr uint64_t bias = 0x555500000000;

  // A path, or the name of one of this layer's fixtures.
  explicit Sample(const std::string& name, const std::string& root = "");

  const symbols::LoadedFile* operator->() const { return file_; }
  const symbols::LoadedFile& operator*() const { return *file_; }
  const std::string& path() const { return path_; }

  // According to nm, by demangled name. Throws if there is no such symbol.
  Address address_of(const std::string& name) const;
  // According to objdump: the instructions, and the names that it gives to stubs and functions.
  std::vector<Address> instructions() const;
  std::map<Address, std::string> labels() const;

  symbols::CodeLocation describe(Address address) const;
  const Function& function(const std::string& name) const;

 private:
  std::string path_;
  symbols::BinaryCache library_;
  const symbols::LoadedFile* file_;
};

}  // namespace ripwalk::testing
