#include "analysis/chunks/checkpointer.h"

#include "analysis/chunks/checkpoint.h"
#include "analysis/chunks/chunk_changes.h"
#include "analysis/machine/held_sites.h"
#include "analysis/machine/shown_memory.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis {

namespace {

class MachineCheckpointer : public trace::Checkpointer {
 public:
  void follow(const Event& event) override {
    const std::optional<ThreadNumber> thread = acting_thread(event);
    if (!thread) return follow_description(event);
    changes_.threads.insert(*thread);
    ProcessState& process = *machine_.thread(*thread).process;
    ChunkChanges::Memory& changed = changes_.memory[process.number];
    process.memory.note_forgotten_in(&changed.forgotten);
    machine_.apply(event);
    process.memory.note_forgotten_in(nullptr);
    for_each_shown_range(event, [&](AddressRange range) { changed.shown.add(range); });
    if (const auto* signal = std::get_if<Signal>(&event)) changes_.has_crash |= signal->fatal;
  }

  void write_checkpoint(trace::ByteWriter& out, const SiteNumbers& number_of) override {
    analysis::write_checkpoint(out, machine_, number_of);
  }
  void write_changes(trace::ByteWriter& out) override { std::exchange(changes_, {}).write(out); }
  std::unordered_set<const Site*> held_sites() const override { return sites_held_by(machine_); }

 private:
  void follow_description(const Event& event) {
    machine_.apply(event);
    if (const auto* fork = std::get_if<Fork>(&event))
      changes_.children[fork->process] = fork->parent;
    if (const auto* image = std::get_if<MemoryImage>(&event))
      changes_.memory[image->process].shown.add(image->range);
    if (const auto* exec = std::get_if<Exec>(&event)) {
      changes_.threads.insert(exec->thread);
      changes_.memory[exec->process].forgotten.add(whole_address_space);
    }
  }

  Machine machine_{Follow::stacks};
  ChunkChanges changes_;
};

}  // namespace

std::unique_ptr<trace::Checkpointer> make_checkpointer() {
  return std::make_unique<MachineCheckpointer>();
}

}  // namespace ripwalk::analysis
