#include "tracer/transparency/restartable_sequence.h"

#include <linux/rseq.h>

#include <cstddef>
#include <utility>

namespace ripwalk::tracer {

void RestartableSequence::learn(const attach::Tracee& tracee) {
  const Address area = tracee.rseq_area();
  *this = {};
  if (area.value) pointer_ = area + offsetof(rseq, rseq_cs);
}

void RestartableSequence::hide(const attach::ProcessMemory& memory) {
  if (!announced_.value) return;
  descriptor_ = std::exchange(announced_, {});
  const auto section = memory.read_value<rseq_cs>(descriptor_);
  if (!section) return;
  section_ = {{section->start_ip}, {section->start_ip + section->post_commit_offset}};
  memory.write_value(pointer_, uint64_t{0});
}

void RestartableSequence::reveal(const attach::ProcessMemory& memory, Address rip) {
  if (is_inside(memory, rip)) memory.write_value(pointer_, descriptor_.value);
  section_ = {};
}

bool RestartableSequence::is_inside(const attach::ProcessMemory& memory, Address rip) {
  hide(memory);
  return section_.contains(rip);
}

}  // namespace ripwalk::tracer
