// The functions that two builds call, under names that don't depend on the compiler.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

using CalleeId = uint32_t;

class ComparedFunctions {
 public:
  struct ComparedFunction {
    std::string name;
    Both<uint64_t> calls{};
    Both<bool> is_inlined{};   // somewhere, as debug information tells
    Both<bool> has_frame{};    // it sets rbp to rsp
    Both<uint64_t> size{};     // of its code
    Both<uint64_t> results{};  // a Bloom filter of those that callers used
    bool is_traced = false;
    bool has_effects = false;  // it was seen to call a library, or to write outside its frame
    bool is_in_libm = false;
    bool is_in_cxx_header = false;  // of the standard library
    bool calls_itself = false;
    bool only_outermost = false;  // of those calls count
    bool is_ignored = false;
  };

  // f.isra.0 is f, atoi is strtol, and puts is printf.
  CalleeId id_of(const std::string& name);
  ComparedFunction& operator[](CalleeId id) { return callees_[id]; }

  // Once the calls are counted: an optimiser may turn recursion into a loop, so that only the
  // outermost calls compare. True if it may have, and the calls must be counted again.
  bool flatten_recursion();
  // Then: ignores the functions whose calls a compiler may have removed from
  // one build, and gives the names of those that are the program's own concern.
  std::vector<std::string> ignore_inlined();
  bool is_optimised(size_t side) const { return is_optimised_[side]; }
  bool any_gives_noise() const;

 private:
  void find_optimised_builds();
  bool may_lack_calls(const ComparedFunction& callee, size_t side) const;
  bool may_stand_for_twin(const ComparedFunction& callee, size_t side) const;

  std::vector<ComparedFunction> callees_;
  std::unordered_map<std::string, CalleeId> by_spelling_;
  std::unordered_map<std::string, CalleeId> by_name_;
  Both<bool> is_optimised_{};
};

// What a call of printf's family prints, if that is plain text: compilers turn one into another.
std::optional<Argument> printed_text(const Call& call);

}  // namespace ripwalk::analysis::diff
