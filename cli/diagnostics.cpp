#include "cli/diagnostics.h"

#include <fcntl.h>
#include <spdlog/cfg/helpers.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "cli/patience.h"
#include "model/error.h"
#include "output/text/terminal.h"
#include "trace/file/destination.h"

namespace ripwalk::cli {
namespace {

// Empty if stderr was closed at the start; its number may since have gone to an output.
std::optional<trace::Destination> stream;

// Messages quote paths and names, which may hold anything.
class SafeLines : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    constexpr std::string_view margin = "  ";
    std::string text =
        "ripwalk: " + output::safe_text({message.payload.data(), message.payload.size()});
    // Errors and warnings stay one line each, since they hold commands and paths to copy.
    if (message.level == spdlog::level::info && isatty(STDERR_FILENO))
      output::append_wrapped(text, std::exchange(text, {}),
                             output::Terminal::at(STDERR_FILENO).width - margin.size(), margin);
    say(text + '\n');
  }
  void flush_() override {}
};

struct OutOfMemory : std::bad_alloc {
  const char* what() const noexcept override {
    return "out of memory; give ripwalk more, or ask for less of the trace";
  }
};

}  // namespace

void start_diagnostics() {
  if (::fcntl(STDERR_FILENO, F_GETFD) >= 0) {
    stream.emplace(trace::OutputSettings{.default_stream = STDERR_FILENO, .patience = patience});
    // Signals may be blocked, and no timer ticks outside a trace.
    stream->never_sleep_in_write();
  }
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("ripwalk", std::make_shared<SafeLines>()));
  if (const char* level = std::getenv("RIPWALK_LOG")) spdlog::cfg::helpers::load_levels(level);
  std::set_new_handler([] { throw OutOfMemory(); });
}

void say(std::string_view text) try {
  // The crash handler may say something on a thread that was in here already.
  static std::recursive_mutex mutex;
  const std::lock_guard lock(mutex);
  if (stream) stream->write(text, trace::Destination::Boundary::end_of_unit);
} catch (const Error&) {
  return;
}

}  // namespace ripwalk::cli
