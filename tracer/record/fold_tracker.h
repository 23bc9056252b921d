// Begins and ends folded stretches: works out which call one belongs to, and how it ended.
#pragma once

#include <unordered_map>

#include "symbols/loaded_file.h"
#include "tracer/record/call_reader.h"
#include "tracer/record/emitter.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

class FoldTracker {
 public:
  explicit FoldTracker(Emitter& emitter) : emitter_(emitter) {}

  // `site` is the first hidden instruction.
  void begin(Thread& thread, const KnownSite& site);
  // The thread has come back to code that is shown, or has left the scope.
  void end(Thread& thread);
  void end(Thread& thread, Folded::Ending ending);

 private:
  // Null if that can't be told.
  const symbols::LoadedFile* file_called_at(Address entry, const Process& process,
                                            Folded::Ending ending);

  Emitter& emitter_;
  CallReader reader_;
  std::unordered_map<const symbols::Routine*, const symbols::LoadedFile*> bound_stubs_;
};

}  // namespace ripwalk::tracer
