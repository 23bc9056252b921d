#include "output/html/data/notes.h"

#include <unistd.h>

#include <array>

#include "abi/call_traits.h"
#include "output/html/data/shown_text.h"
#include "output/text/calls.h"

namespace ripwalk::output::html {

void Notes::add_output(StepIndex at, const Call& system_call, std::span<const uint8_t> bytes) {
  constexpr size_t most_output = 4 << 20;
  if (!abi::traits_of(system_call.name).has(abi::CallTraits::writes) || system_call.args.empty())
    return;
  const uint64_t descriptor = system_call.args.front().value;
  if ((descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) || output_size_ > most_output)
    return;
  const Stream stream = descriptor == STDERR_FILENO ? Stream::error : Stream::out;
  if (output_.empty() || output_.back().at != at || output_.back().stream != stream)
    output_.push_back({at, stream});
  output_.back().bytes.append(bytes.begin(), bytes.end());
  output_size_ += bytes.size();
  if (output_size_ > most_output)
    output_.push_back({at, Stream::error, "\n[The page holds only the first 4 MiB of output.]\n"});
}

void Notes::add_held_output(StepIndex at, const Call& library_call) {
  const bool has_written = !output_.empty() && output_.back().at == at;
  if (has_written || !abi::traits_of(library_call.name).has(abi::CallTraits::to_stdout)) return;
  output_.push_back({at, Stream::held, call_text({library_call.name, library_call.args})});
}

void Notes::write(trace::JsonText& json) const {
  constexpr std::array<std::string_view, 5> kinds = {"call", "notice", "signal", "crash", "end"};
  constexpr std::array<std::string_view, 3> streams = {"out", "error", "held"};
  json.key("notes").array(notes_, [&](const Note& note) {
    json.object([&] {
      json.key("kind").string(kinds.at(static_cast<size_t>(note.kind)));
      json.key("at").number(note.at);
      json.key("after").number(note.after);
      json.key("text").string(note.text);
    });
  });
  json.key("output").array(output_, [&](const Output& output) {
    json.object([&] {
      json.key("at").number(output.at);
      json.key("stream").string(streams.at(static_cast<size_t>(output.stream)));
      json.key("text").string(safe_text_keeping(output.bytes, "\t\n"));
    });
  });
}

}  // namespace ripwalk::output::html
