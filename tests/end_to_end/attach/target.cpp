#include "tests/end_to_end/attach/target.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

namespace ripwalk::testing {

Words Target::threads() const {
  Words ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + id() + "/task"))
    ids.push_back(task.path().filename());
  return ids;
}

Words Target::status(const std::string& field) const {
  Words values;
  for (const std::string& thread : threads()) {
    std::ifstream file("/proc/" + id() + "/task/" + thread + "/status");
    for (std::string line; std::getline(file, line);)
      if (line.starts_with(field + ":\t")) values.push_back(line.substr(field.size() + 2));
  }
  return values;
}

int Target::tracer() const {
  for (const std::string& tracer : status("TracerPid"))
    if (tracer != "0") return std::stoi(tracer);
  return 0;
}

void Target::wait_for_state(char state) const {
  wait_until(std::string("it was in state ") + state, [&] {
    return std::ranges::all_of(status("State"),
                               [&](auto& now) { return now[0] == state || now[0] == 'Z'; });
  });
}

void Target::wait_until_untraced() const {
  wait_until("it was left", [&] { return tracer() == 0; });
}

char Target::ask(char question) const {
  const size_t answers = out().size();
  if (running()) send({&question, 1});
  wait_until("it answered", [&] { return out().size() > answers; });
  return out().back();
}

Outcome Target::finish() {
  close_input();
  return wait();
}

Attached::Attached(const Target& target, const Words& options)
    : Process(Words{ripwalk_path(), "attach", "-o", path() + "/t.jsonl"} + options +
              Words{target.id()}) {
  wait_until("the trace began", [&] {
    std::error_code missing;
    return std::filesystem::file_size(*this / "t.jsonl", missing) > 0 && !missing;
  });
}

TracedRun Attached::result() const { return {wait(), Trace::read(*this / "t.jsonl")}; }

TracedRun Attached::interrupt() const {
  signal_group(SIGINT);
  return result();
}

}  // namespace ripwalk::testing
