// What a trace shows of its build: the text of source lines, and the code that ran for them.
#pragma once

#include <map>
#include <set>

#include "analysis/diff/lines/operation.h"
#include "analysis/diff/lines/source_words.h"
#include "analysis/diff/report.h"
#include "model/event_stream.h"

namespace ripwalk::analysis::diff {

struct ListedLine {
  size_t side = 0;
  std::string src;
  const SourceLine* source = nullptr;
  SourceWords words;
  std::string_view defines;  // the function that starts here
  std::set<Digest> shapes;   // of its work
  std::optional<StepLocation> first_run;

  // match_lines() fills in the rest.
  const ListedLine* counterpart = nullptr;  // in the other build, or where it would be there
  bool is_lone = false;                     // the other build lacks it
  bool is_edited = false;
  bool has_stale_text = false;  // its file was edited in place, and another line has moved here
  // This line if it is edited, or else an edited neighbour that has no code of its own.
  const ListedLine* edit = nullptr;

  const ListedLine* in_a() const { return side == 0 || !counterpart ? this : counterpart; }
};

using ListedFile = std::map<int64_t, ListedLine>;

struct ListedFunction {
  std::string file;
  uint64_t size = 0;
  std::map<uint64_t, Digest> forms;  // by offset
  std::set<const ListedLine*> lines;
  bool is_recompiled = false;  // the other build has other instructions for it
};

struct Listing {
  Listing(EventSource& source, size_t its_side);

  ListedLine& line(const std::string& file, int64_t number);
  // Null if it has none.
  const ListedLine* line_of(const Site& site) const;
  const ListedFunction* function_of(const Site& site) const;

  size_t side;
  std::map<std::string, ListedFile> files;
  std::map<std::string, ListedFunction> functions;
  std::vector<AddressRange> modules;

 private:
  void add(const Site& site, uint64_t step);
  void split_words();
};

}  // namespace ripwalk::analysis::diff
