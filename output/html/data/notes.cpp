#include "output/html/data/notes.h"

#include <array>

namespace ripwalk::output::html {

void write_notes(trace::JsonText& json, const std::vector<Note>& notes) {
  constexpr std::array<std::string_view, 5> kinds = {"call", "notice", "signal", "crash", "end"};
  json.key("notes").array(notes, [&](const Note& note) {
    json.object([&] {
      json.key("kind").string(kinds.at(static_cast<size_t>(note.kind)));
      json.key("at").number(note.at);
      json.key("text").string(note.text);
      json.key("thread").number(static_cast<uint32_t>(note.thread));
      json.key("after").number(note.after);
      if (note.leads_to != never) json.key("leadsTo").number(note.leads_to);
    });
  });
}

}  // namespace ripwalk::output::html
