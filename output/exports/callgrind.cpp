#include "output/exports/callgrind.h"

#include <fmt/format.h>

#include <cstdlib>

#include "output/text/terminal.h"

namespace ripwalk::output {
namespace {

constexpr uint32_t unseen_site = ~uint32_t{0};

std::string_view file_of(const Site* site) {
  if (!site || site->src.empty()) return "???";
  return std::string_view(site->src).substr(0, site->src.rfind(':'));
}

std::string position_of(const Site* site, uint64_t bias) {
  if (!site) return "0 0";
  const uint64_t line = std::strtoull(site->src.c_str() + (site->src.rfind(':') + 1), nullptr, 10);
  return fmt::format("{:#x} {}", site->rip.value - bias, line);
}

}  // namespace

std::string CallgrindWriter::Names::refer_to(std::string_view name, uint32_t identity) {
  const auto [entry, added] =
      numbers_.try_emplace({std::string(name), identity}, numbers_.size() + 1);
  return added ? fmt::format("({}) {}", entry->second, name.empty() ? "???" : safe_text(name))
               : fmt::format("({})", entry->second);
}

void CallgrindWriter::accept(const Event& event) {
  CallFollower::accept(event);
  if (const auto* header = std::get_if<Header>(&event))
    for (const std::string& word : header->argv) command_ += " " + safe_text(word);
}

void CallgrindWriter::on_enter(Stack& stack) {
  const analysis::OpenCall& call = stack.calls.back();
  if (call.callee->id >= profiles_.size()) profiles_.resize(call.callee->id + 1);
  Profile& profile = profiles_[call.callee->id];
  if (!profile.entry) profile.entry = call.entry;
  if (!profile.object.empty()) return;
  profile.object = call.callee->module;
  for (const Module& module : process_of(stack).modules) {
    if (analysis::file_name_of(module) != call.callee->module) continue;
    profile.object = module.path;
    profile.bias = module.bias;
  }
}

void CallgrindWriter::on_leave(Stack& stack) {
  if (stack.calls.size() < 2) return;
  const analysis::OpenCall& call = stack.calls.back();
  Profile& caller = profiles_[stack.calls.rbegin()[1].callee->id];
  Arc& arc = caller.arcs[{call.from ? call.from->id : unseen_site, call.callee->id}];
  ++arc.calls;
  arc.steps += stack.steps - call.steps_before;
}

void CallgrindWriter::on_steps(Stack& stack, std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (step.site->id >= costs_.size()) costs_.resize(step.site->id + 1);
    Cost& cost = costs_[step.site->id];
    if (cost.steps++ == 0) cost = {step.site, stack.calls.back().callee, 1};
  }
}

void CallgrindWriter::on_block(Stack& /*stack*/, const PackedBlock& block) {
  for (const BlockShape::Member& member : block.shape->members) ++costs_[member.site->id].steps;
}

// Inlined code has its lines in other files, so this first switches `file` if need be.
std::string CallgrindWriter::switch_file(const Site* site, std::string_view& file) {
  if (!site || file_of(site) == file) return "";
  file = file_of(site);
  return fmt::format("fi={}\n", files_.refer_to(file));
}

void CallgrindWriter::write_function(const analysis::ProfiledFunction& function) {
  const Profile& profile = profiles_[function.id];
  if (profile.costs.empty() && profile.arcs.empty()) return;
  std::string_view file = file_of(profile.entry);
  file_.require_headroom(1);
  file_.write(fmt::format("\nob={}\nfl={}\nfn={}\n", objects_.refer_to(profile.object),
                          files_.refer_to(file), functions_.refer_to(function.name, function.id)));
  for (const Cost* cost : profile.costs) {
    file_.write(switch_file(cost->site, file));
    file_.write(fmt::format("{} {}\n", position_of(cost->site, profile.bias), cost->steps));
  }
  for (const auto& [ends, arc] : profile.arcs) {
    const Site* const from = ends.first == unseen_site ? nullptr : costs_[ends.first].site;
    const Profile& callee = profiles_[ends.second];
    file_.write(switch_file(from, file));
    file_.write(fmt::format(
        "cob={}\ncfi={}\ncfn={}\ncalls={} {}\n{} {}\n", objects_.refer_to(callee.object),
        files_.refer_to(file_of(callee.entry)),
        functions_.refer_to(callees()[ends.second].name, ends.second), arc.calls,
        position_of(callee.entry, callee.bias), position_of(from, profile.bias), arc.steps));
  }
}

void CallgrindWriter::finish() {
  CallFollower::finish();
  profiles_.resize(callees().size());
  uint64_t total = 0;
  for (const Cost& cost : costs_) {
    if (!cost.site) continue;
    Profile& profile = profiles_[cost.function->id];
    profile.costs.push_back(&cost);
    if (!profile.entry) profile.entry = cost.site;
    total += cost.steps;
  }
  file_.write(
      fmt::format("# callgrind format\nversion: 1\ncreator: ripwalk\ncmd:{}\n"
                  "positions: instr line\nevents: Ir\nsummary: {}\n",
                  command_, total));
  for (const analysis::ProfiledFunction& function : callees()) write_function(function);
  file_.write(fmt::format("\ntotals: {}\n", total));
  file_.flush();
}

}  // namespace ripwalk::output
