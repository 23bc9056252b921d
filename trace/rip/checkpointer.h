// What a .rip writer asks of the analysis, so that a question can start at any chunk.
#pragma once

#include <functional>
#include <unordered_set>

#include "model/event.h"
#include "trace/rip/bytes.h"

namespace ripwalk::trace {

class Checkpointer {
 public:
  // The number in the catalog of a site that the thread has run.
  using SiteNumbers = std::function<uint32_t(const Site&, ThreadNumber)>;

  virtual ~Checkpointer() = default;

  virtual void follow(const Event& event) = 0;
  // What the events so far imply, beyond what their descriptions do.
  virtual void write_checkpoint(ByteWriter& out, const SiteNumbers& number_of) = 0;
  // The memory that has changed since the last call by other means than a step's accesses, and
  // the variables that steps have `accessed`.
  virtual void write_changes(ByteWriter& out, const std::unordered_set<const Name*>& accessed) = 0;
  // The heap blocks that have been allocated and freed since the last call.
  virtual void write_heap(ByteWriter& out, const SiteNumbers& number_of) = 0;
  virtual std::unordered_set<const Site*> held_sites() const = 0;
};

}  // namespace ripwalk::trace
