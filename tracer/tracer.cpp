#include "tracer/tracer.h"

#include <fmt/format.h>

#include "model/error.h"
#include "symbols/program_file.h"
#include "tracer/control/session.h"

namespace ripwalk::tracer {
namespace {

// The kernel may well run it, through an emulator; that would be what is traced.
void refuse_other_architecture(const std::string& path) {
  const auto identity = symbols::identify(path);
  if (identity && !identity->architecture)
    throw Error(
        fmt::format("can't run {}: it is built for another architecture ({}); build it for x86-64",
                    path, identity->machine),
        Error::Kind::program_not_runnable);
}

}  // namespace

TraceResult trace_program(const attach::LaunchOptions& launch, const TraceOptions& options,
                          EventSink& sink) {
  const std::string path = launch.program();
  refuse_other_architecture(path);
  Session session(options, sink, Session::Origin::launched);
  session.launch(path, launch);
  return session.run();
}

int trace_process(pid_t pid, std::optional<pid_t> only, const TraceOptions& options,
                  EventSink& sink, const std::function<int(const TraceResult&)>& conclude) {
  Session session(options, sink, Session::Origin::attached);
  session.attach(pid, only);
  const int status = conclude(session.run());
  session.stay_for_sleepers(status);
  return status;
}

}  // namespace ripwalk::tracer
