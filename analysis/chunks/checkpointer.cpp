#include "analysis/chunks/checkpointer.h"

#include "analysis/chunks/checkpoint.h"
#include "analysis/chunks/chunk_changes.h"
#include "analysis/machine/held_sites.h"

namespace ripwalk::analysis {

namespace {

class MachineCheckpointer : public trace::Checkpointer {
 public:
  void follow(const Event& event) override { changes_.follow(event, machine_); }

  void write_checkpoint(trace::ByteWriter& out, const SiteNumbers& number_of) override {
    analysis::write_checkpoint(out, machine_, number_of);
  }
  void write_changes(trace::ByteWriter& out,
                     const std::unordered_set<const Name*>& accessed) override {
    for (const Name* name : accessed) changes_.variables.add(*name);
    std::exchange(changes_, {}).write(out);
  }
  std::unordered_set<const Site*> held_sites() const override { return sites_held_by(machine_); }

 private:
  Machine machine_{Follow::stacks};
  ChunkChanges changes_;
};

}  // namespace

std::unique_ptr<trace::Checkpointer> make_checkpointer() {
  return std::make_unique<MachineCheckpointer>();
}

}  // namespace ripwalk::analysis
