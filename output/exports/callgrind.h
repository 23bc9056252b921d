// The callgrind profile format, for KCachegrind and callgrind_annotate: steps by instruction and
// source line, and the calls between functions with their inclusive counts.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analysis/profile/call_follower.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

class CallgrindWriter : public analysis::CallFollower {
 public:
  explicit CallgrindWriter(trace::OutputFile& file) : file_(file) {}

  void accept(const Event& event) override;
  void finish() override;

 private:
  using Stack = analysis::CallingStack;

  struct Cost {
    const Site* site = nullptr;
    const analysis::ProfiledFunction* function = nullptr;
    uint64_t steps = 0;
  };
  // The calls from one place to one function.
  struct Arc {
    uint64_t calls = 0;
    uint64_t steps = 0;
  };
  struct Profile {
    std::string object;  // the path of its module
    uint64_t bias = 0;
    const Site* entry = nullptr;
    std::vector<const Cost*> costs;
    std::map<std::pair<uint32_t, uint32_t>, Arc> arcs;  // by calling site and callee id
  };
  // Gives each name a number, and spells it out only the first time.
  class Names {
   public:
    // KCachegrind takes one number for one function, so namesakes differ in their `identity`.
    std::string refer_to(std::string_view name, uint32_t identity = 0);

   private:
    std::map<std::pair<std::string, uint32_t>, size_t> numbers_;
  };

  void on_enter(Stack& stack) override;
  void on_leave(Stack& stack) override;
  void on_steps(Stack& stack, std::span<const Step> steps) override;
  void on_block(Stack& stack, const PackedBlock& block) override;

  void write_function(const analysis::ProfiledFunction& function);
  std::string switch_file(const Site* site, std::string_view& file);

  trace::OutputFile& file_;
  std::string command_;
  std::vector<Cost> costs_;       // by site id
  std::deque<Profile> profiles_;  // by callee id
  Names objects_;
  Names files_;
  Names functions_;
};

}  // namespace ripwalk::output
