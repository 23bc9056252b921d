// The framing of GDB's remote protocol, on stdin and stdout: "$", a packet, "#" and a checksum.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ripwalk::replay {

class Connection {
 public:
  static constexpr size_t max_packet_size = 1 << 16;

  // Nothing once GDB has gone. It answers a packet with a bad checksum, or one that is too long.
  std::optional<std::string> receive();
  void send(std::string_view packet);
  void stop_acknowledging() { acknowledges_ = false; }

  // To be called often during long work. It keeps GDB from giving up, and notices Ctrl-C.
  void attend();
  // Whether Ctrl-C was pressed since the last call, or GDB has gone.
  bool take_interrupt() { return std::exchange(is_interrupted_, false) || has_ended_; }

 private:
  using Clock = std::chrono::steady_clock;

  bool fill();
  std::optional<char> next_byte();
  std::optional<std::string> read_body();
  void write(std::string_view bytes);

  std::string input_;
  size_t taken_ = 0;  // of that
  std::string last_sent_;
  Clock::time_point attended_at_;
  Clock::time_point spoke_at_;
  bool acknowledges_ = true;
  bool is_interrupted_ = false;
  bool has_ended_ = false;  // a write has failed
};

}  // namespace ripwalk::replay
