// Reads a folded call's name, arguments and result from the thread's registers.
#pragma once

#include <unordered_map>

#include "tracer/thread.h"

namespace ripwalk::tracer {

class CallReader {
 public:
  // `site` is the callee's first instruction, or its PLT stub.
  // Strings that may change are left for thread.fold to watch.
  void read_call(OpenCall& open, const KnownSite& site, Thread& thread);
  static std::string function_at(const KnownSite& site);
  static Argument read_result(const OpenCall& open, const Thread& thread);

 private:
  struct Constant {
    const symbols::LoadedFile* file = nullptr;
    Argument string;
  };

  const Argument* constant_at(Address address, const Process& process);

  std::unordered_map<uint64_t, Constant> constants_;
};

}  // namespace ripwalk::tracer
