#include "trace/trace_reader.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "model/counts.h"
#include "trace/jsonl/jsonl_reader.h"
#include "trace/rip/rip_reader.h"
#include "trace/stop_reason.h"

namespace ripwalk::trace {

void TraceReader::warn(std::string_view problem) const {
  spdlog::warn("{}: warning: {}", name(), problem);
}

void TraceReader::warn_unless_complete(uint64_t steps, const std::optional<End>& end) const {
  const std::string held = counted(steps, "step");
  if (!end)
    warn(fmt::format("it has no end record, so it was cut short or filtered; it holds {}", held));
  else if (end->steps != steps)
    warn(fmt::format("it holds {}, but its end record counts {}", held, grouped(end->steps)));
  else if (!end->covers_scope())
    warn(fmt::format("it ends early, after {}; {}", held, stop_reason(end->reason)));
}

std::unique_ptr<TraceReader> open_trace(const std::string& path, Passes passes) {
  auto input = std::make_unique<InputFile>(path, passes);
  if (!input->opens_like(rip_signature)) return std::make_unique<JsonlReader>(std::move(input));
  input->keep_all();
  return std::make_unique<RipReader>(std::move(input));
}

}  // namespace ripwalk::trace
