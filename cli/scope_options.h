// The options that say what is traced and by which engine.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "tracer/options.h"

namespace ripwalk::cli {

struct ScopeOptions {
  Scope scope;  // but for its reach
  bool libs = false;
  bool all = false;
  std::string engine = "auto";
  std::optional<uint64_t> max_size;

  void declare(Command& command);
  tracer::TraceOptions trace_options() const;
};

}  // namespace ripwalk::cli
