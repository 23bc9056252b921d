#include "replay/protocol/connection.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <numeric>

namespace ripwalk::replay {
namespace {

using namespace std::chrono_literals;

constexpr char interrupt = '\x03';

std::string checksum_of(std::string_view body) {
  return fmt::format("{:02x}", static_cast<uint8_t>(std::accumulate(body.begin(), body.end(), 0U)));
}

std::string framed(char start, std::string_view packet) {
  std::string body;
  for (const char byte : packet) {
    const bool is_special = std::string_view("$#}*").find(byte) != std::string_view::npos;
    if (is_special) body += '}';
    body += static_cast<char>(is_special ? byte ^ 0x20 : byte);
  }
  return start + body + '#' + checksum_of(body);
}

}  // namespace

bool Connection::fill() {
  input_.erase(0, std::exchange(taken_, 0));
  std::array<char, 4096> buffer;  // NOLINT(*-member-init)
  const ssize_t count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, buffer.data(), buffer.size()));
  if (count > 0) input_.append(buffer.data(), count);
  return count > 0;
}

std::optional<char> Connection::next_byte() {
  if (taken_ == input_.size() && !fill()) return std::nullopt;
  return input_[taken_++];
}

void Connection::write(std::string_view bytes) {
  spoke_at_ = Clock::now();
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(STDOUT_FILENO, bytes.data(), bytes.size()));
    has_ended_ |= count <= 0;
    if (count <= 0) return;
    bytes.remove_prefix(count);
  }
}

void Connection::send(std::string_view packet) { write(last_sent_ = framed('$', packet)); }

// What follows a "$". Nothing if it is unsound, and then GDB has been told.
std::optional<std::string> Connection::read_body() {
  std::string body;
  for (std::optional<char> byte = next_byte(); byte && byte != '#'; byte = next_byte()) {
    if (byte == '$')
      body.clear();
    else if (body.size() <= max_packet_size)
      body += *byte;
  }
  std::string checksum;
  while (checksum.size() < 2)
    checksum += static_cast<char>(std::tolower(static_cast<uint8_t>(next_byte().value_or(0))));
  const bool fits = body.size() <= max_packet_size;
  const bool is_sound = fits && checksum == checksum_of(body);
  // GDB answers a "-" by sending the same again.
  if (acknowledges_) write(is_sound || !fits ? "+" : "-");
  if (!is_sound && (!acknowledges_ || !fits)) send("E01");
  return is_sound ? std::optional(body) : std::nullopt;
}

std::optional<std::string> Connection::receive() {
  while (const std::optional<char> byte = next_byte()) {
    is_interrupted_ |= byte == interrupt;
    if (byte == '-' && acknowledges_) write(last_sent_);
    if (byte != '$') continue;
    if (std::optional<std::string> body = read_body()) {
      spoke_at_ = attended_at_ = Clock::now();
      return body;
    }
  }
  return std::nullopt;
}

void Connection::attend() {
  const Clock::time_point now = Clock::now();
  if (now - attended_at_ < 10ms) return;
  attended_at_ = now;
  // GDB waits two seconds for most answers. It ignores a notification that it doesn't know.
  if (now - spoke_at_ > 500ms) write(framed('%', "ripwalk:busy"));
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (input_.size() < max_packet_size && ::poll(&input, 1, 0) > 0) fill();
  const size_t found = input_.find_first_not_of('+', taken_);
  if (found == std::string::npos || input_[found] != interrupt) return;
  is_interrupted_ = true;
  taken_ = found + 1;
}

}  // namespace ripwalk::replay
