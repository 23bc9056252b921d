#include "analysis/chunks/checkpointer.h"

#include "analysis/chunks/checkpoint.h"
#include "analysis/chunks/chunk_changes.h"
#include "analysis/chunks/heap_log.h"
#include "analysis/machine/held_sites.h"

namespace ripwalk::analysis {

namespace {

class MachineCheckpointer : public trace::Checkpointer {
 public:
  MachineCheckpointer() {
    machine_.tell_heap_changes_to([this](const HeapChange& change) { heap_.push_back(change); });
  }

  void follow(const Event& event) override { changes_.follow(event, machine_); }

  void write_checkpoint(trace::ByteWriter& out, const SiteNumbers& number_of) override {
    first_step_ = machine_.progress().steps;
    analysis::write_checkpoint(out, machine_, number_of);
  }
  void write_changes(trace::ByteWriter& out,
                     const std::unordered_set<const Name*>& accessed) override {
    for (const Name* name : accessed) changes_.variables.add(*name);
    std::exchange(changes_, {}).write(out);
  }
  void write_heap(trace::ByteWriter& out, const SiteNumbers& number_of) override {
    write_heap_log(out, heap_, first_step_, number_of);
    heap_.clear();
  }

  std::unordered_set<const Site*> held_sites() const override { return sites_held_by(machine_); }

 private:
  Machine machine_{Follow::stacks};
  ChunkChanges changes_;
  std::vector<HeapChange> heap_;
  uint64_t first_step_ = 0;
};

}  // namespace

std::unique_ptr<trace::Checkpointer> make_checkpointer() {
  return std::make_unique<MachineCheckpointer>();
}

}  // namespace ripwalk::analysis
