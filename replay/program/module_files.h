// Finds the files that a trace's modules were loaded from, and makes sure that they are the same.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/memory_reader.h"
#include "symbols/module_file.h"
#include "trace/file/scratch_file.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::replay {

class ModuleFiles {
 public:
  enum class Problem : uint8_t { none, missing, changed };

  struct Found {
    Problem problem = Problem::missing;
    std::string path;
    std::unique_ptr<symbols::ModuleFile> file;  // null if there is a problem
  };

  // After a module's own path it tries each folder, as a root and as the file's own folder.
  ModuleFiles(trace::RipReader& store, std::vector<std::string> folders)
      : store_(store), folders_(std::move(folders)) {}

  const Found& find(const Module& module);
  // The vDSO has no file, so it gets a temporary one with what the memory holds.
  void copy_vdso(const Module& module, const MemoryReader& memory);

 private:
  using Key = std::pair<std::string, std::string>;  // the path and the build id

  void try_path(const Module& module, const std::string& path, Found& found);
  bool has_traced_code(const Module& module, const symbols::ModuleFile& file);

  trace::RipReader& store_;
  std::vector<std::string> folders_;
  std::map<Key, Found> found_;
  std::vector<trace::ScratchFile> copies_;
};

// The path by which another process opens one of ripwalk's descriptors.
std::string outside_path(int descriptor);

inline bool is_vdso(const Module& module) { return module.path == "[vdso]"; }

}  // namespace ripwalk::replay
