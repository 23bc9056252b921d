// The files that all traced processes share, each parsed once. It owns everything that this layer
// hands out: pointers, references and views stay valid for its life, also after an unmapping.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/descriptor.h"
#include "model/program.h"

namespace ripwalk::symbols {

class LoadedFile;

// One executable mapping of a file.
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

  // Null if it isn't an x86 ELF file, or no segment has that offset. The same file at the same
  // place gives the same object. Only the ELF headers are read here.
  const LoadedFile* load(Mapping mapping);
  // An image that has no file: the vDSO.
  const LoadedFile* load(const std::string& name, std::vector<uint8_t> image, Address start);

  // Equal text gives one Name; ids count from 0.
  const Name& name(std::string_view text);

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace ripwalk::symbols
