#include "output/html/data/notes.h"

#include <unistd.h>

#include "output/html/data/shown_text.h"

namespace ripwalk::output::html {

void Notes::add_output(Moment at, const Call& system_call, std::span<const uint8_t> bytes) {
  constexpr size_t most_output = 4 << 20;
  if ((system_call.name != "write" && system_call.name != "writev") || system_call.args.empty())
    return;
  const uint64_t descriptor = system_call.args.front().value;
  if ((descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) || output_size_ > most_output)
    return;
  const bool is_error = descriptor == STDERR_FILENO;
  if (output_.empty() || output_.back().at != at || output_.back().is_error != is_error)
    output_.push_back({at, is_error});
  output_.back().bytes.append(bytes.begin(), bytes.end());
  output_size_ += bytes.size();
  if (output_size_ > most_output)
    output_.push_back({at, true, "\n[The page holds only the first 4 MiB of output.]\n"});
}

void Notes::write(JsonText& json) const {
  constexpr std::array<std::string_view, 5> kinds = {"call", "notice", "signal", "crash", "end"};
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
      json.flag_if_set("error", output.is_error);
      json.key("text").string(safe_text_keeping(output.bytes, "\t\n"));
    });
  });
}

}  // namespace ripwalk::output::html
