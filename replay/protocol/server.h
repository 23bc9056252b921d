// Answers GDB's packets from a Debuggee ("Remote Serial Protocol" in GDB's manual).
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "replay/debuggee.h"
#include "replay/protocol/connection.h"
#include "replay/protocol/fields.h"
#include "replay/protocol/register_file.h"

namespace ripwalk::replay {

class Server {
 public:
  // It is given what to call during long work.
  using Open = std::function<std::unique_ptr<Debuggee>(const std::function<void()>& on_progress)>;
  // Answers a `monitor` command, or throws an Error.
  using Monitor = std::function<std::string(Debuggee&, const std::string& command)>;

  explicit Server(Monitor monitor) : monitor_(std::move(monitor)) {}

  // Serves until GDB leaves. It opens the trace once GDB has spoken, and so will wait for that.
  void serve(const Open& open);

 private:
  std::string answer(std::string_view packet);
  std::string answer_query(Fields& fields);
  std::string transfer(Fields& fields);
  std::optional<std::string> document(std::string_view object);
  std::string run_monitor(Fields& fields);
  std::string find_thread_local(Fields& fields);
  std::string select_thread(Fields& fields);
  std::string read_registers();
  std::string read_memory(Fields& fields);
  std::string resume(Motion motion);
  std::string stop_reply();
  void follow_stop();
  void forget_breakpoints_of_lost_libraries();
  bool is_live(ThreadNumber thread) { return std::ranges::count(debuggee_->threads(), thread) > 0; }

  Monitor monitor_;
  Connection connection_;
  std::unique_ptr<Debuggee> debuggee_;
  std::shared_ptr<const RegisterFile> register_file_;
  const Stage* stage_ = nullptr;  // that it was made for
  Traps traps_;
  ThreadNumber inspected_{};             // whose registers are read
  std::optional<ThreadNumber> resumed_;  // alone, by the packets that name no thread
  // The user's choice. GDB doesn't say which thread it steps backwards, but it asks whether a
  // thread is alive before it switches to it.
  ThreadNumber selected_{};
  bool is_running_ = false;
  bool is_over_ = false;
};

}  // namespace ripwalk::replay
