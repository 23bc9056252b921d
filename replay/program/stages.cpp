#include "replay/program/stages.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/machine/machine.h"
#include "model/error.h"

namespace ripwalk::replay {
namespace {

class StageFinder {
 public:
  explicit StageFinder(ProcessNumber process) : process_(process) {}

  void follow(const Event& event, size_t number) {
    machine_.apply(event);
    if (const auto* header = std::get_if<Header>(&event)) {
      start(first_process, header->program, number);
    } else if (const auto* fork = std::get_if<Fork>(&event)) {
      start(fork->process, programs_[fork->parent], number);
    } else if (const auto* exec = std::get_if<Exec>(&event)) {
      execs_ += exec->process == process_;
      start(exec->process, exec->program, number);
    } else if (const auto* module = std::get_if<Module>(&event)) {
      if (module->process == process_ && !stages_.empty()) follow(*module, number);
    }
  }

  std::vector<Stage> finish() {
    if (!stages_.empty()) return std::move(stages_);
    throw Error(fmt::format(
        "there is no process {}; {}", static_cast<uint32_t>(process_),
        programs_.size() == 1 ? "the trace has only one, and 'record -f' follows children"
                              : fmt::format("the trace has processes 1 to {}", programs_.size())));
  }

 private:
  void start(ProcessNumber process, const std::string& program, size_t number) {
    programs_[process] = program;
    if (process != process_) return;
    const analysis::ProcessState& state = machine_.process(process);
    Stage& stage = stages_.emplace_back(Stage{number, execs_, state.architecture, program});
    for (const Module& module : state.modules) stage.modules.push_back({module, number});
  }

  void follow(const Module& module, size_t number) {
    bool takes_a_place = false;
    for (MappedModule& old : stages_.back().modules) {
      const bool overlaps = old.module.range.overlaps(module.range);
      if (overlaps) old.until = std::min(old.until, number);
      const bool has_left_its_name = old.module.path == module.path && old.until != SIZE_MAX;
      takes_a_place |= !is_same(old.module, module) && (overlaps || has_left_its_name);
    }
    if (module.unmapped) return;
    if (takes_a_place)
      start(process_, programs_[process_], number);
    else
      stages_.back().modules.push_back({module, number});
  }

  ProcessNumber process_;
  analysis::Machine machine_{analysis::Follow::no_memory};
  std::map<ProcessNumber, std::string> programs_;
  size_t execs_ = 0;
  std::vector<Stage> stages_;
};

}  // namespace

const MappedModule* Stage::executable() const {
  const auto found =
      std::ranges::find(modules, program, [](const MappedModule& one) { return one.module.path; });
  return found == modules.end() ? nullptr : &*found;
}

std::vector<Stage> stages_of(const Outline& outline, ProcessNumber process) {
  StageFinder finder(process);
  for (size_t number = 0; const Event& event : outline.events()) finder.follow(event, number++);
  return finder.finish();
}

}  // namespace ripwalk::replay
