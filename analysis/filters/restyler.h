// Gives a saved trace the options of a live one: another syntax, and a backtrace with each step.
#pragma once

#include <optional>

#include "analysis/machine/machine.h"
#include "model/event_stream.h"

namespace ripwalk::analysis {

struct Styling {
  std::optional<Syntax> syntax;
  bool backtraces = false;  // from the calls seen, for the steps that have none
};

class Restyler : public EventSink {
 public:
  Restyler(Styling styling, EventSink& out) : styling_(styling), out_(out) {}

  void accept(const Event& event) override;
  bool takes_packed() const override { return changes_nothing() && out_.takes_packed(); }
  void flush() override { out_.flush(); }
  void finish() override { out_.finish(); }

 private:
  bool changes_nothing() const { return !styling_.syntax && !styling_.backtraces; }
  void pass(const Steps& steps);
  void reword(std::string& assembly, const InstructionBytes& bytes, Address rip,
              Architecture architecture) const;

  Styling styling_;
  EventSink& out_;
  Machine machine_{Follow::no_memory};
  SiteTable<Site> sites_;
};

}  // namespace ripwalk::analysis
