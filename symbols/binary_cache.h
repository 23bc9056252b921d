// The files that all traced processes share, each parsed once. It owns everything that this layer
// hands out: pointers, references and views stay valid for its life, also after an unmapping.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/descriptor.h"
#include "model/memory_reader.h"
#include "model/program.h"

namespace ripwalk::symbols {

class LoadedFile;

// One mapping of a file.
struct Mapping {
  Descriptor file;
  std::string path;  // as the process sees it
  Address start;
  uint64_t offset = 0;
  std::string root;  // the process's "/", for debug files and sources; empty if it is also ours
};

class BinaryCache {
 public:
  BinaryCache();
  ~BinaryCache();

  // Takes an executable mapping. Null if it isn't an x86 ELF file, or no segment has that offset.
  // The same file at the same place gives the same object. Only the ELF headers are read here.
  const LoadedFile* load(Mapping mapping);
  // For a program that has put a copy in place of a file's code, as to have it on huge pages. Null
  // unless `copy` starts with the code that the file has there, going by another of its mappings,
  const LoadedFile* load_copied(Mapping other, AddressRange copy, const MemoryReader& memory);
  // or by its entry point, which is given as the mapping's start.
  const LoadedFile* load_copied_by_entry(Mapping entry, AddressRange copy,
                                         const MemoryReader& memory);
  // An image that has no file: the vDSO.
  const LoadedFile* load(const std::string& name, std::vector<uint8_t> image, Address start);

  // Equal text gives one Name; ids count from 0.
  const Name& name(std::string_view text);

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace ripwalk::symbols
