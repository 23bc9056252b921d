// Looks up the names in the scope options, and remembers which were never found.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/scope.h"
#include "symbols/lookup.h"

namespace ripwalk::tracer {

class NameSearch {
 public:
  enum class Kind : uint8_t { function, location };
  using Files = std::span<const symbols::LoadedFile* const>;

  struct Match {
    const symbols::LoadedFile* file;  // null for a bare address
    symbols::FunctionMatch function;
  };

  // The executable's own definitions hide the libraries', and full names hide shortened ones.
  std::vector<Match> find(const std::string& text, Kind kind, const symbols::LoadedFile* executable,
                          Files libraries);

  bool was_found(const std::string& text) const { return found_.contains(text); }
  // Why `option` can't be met with `text`, and what may have been meant.
  std::string explain_missing(const char* option, const std::string& text) const;
  // Throws for a --function or --from that was never found, and warns of a --to.
  void check_all_found(const Scope& scope) const;

 private:
  const std::vector<Match>& find_in(const symbols::LoadedFile& file, const std::string& text,
                                    Kind kind);

  std::map<std::tuple<const symbols::LoadedFile*, std::string, Kind>, std::vector<Match>> answers_;
  std::vector<const symbols::LoadedFile*> searched_;
  std::set<const symbols::LoadedFile*> executables_;
  std::set<std::string> found_;
};

}  // namespace ripwalk::tracer
