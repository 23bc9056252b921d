// Writes `insn` records: the hottest code in ripwalk. A record is put together from pieces of text
// that were made once, with only the digits of values worked out each time.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "model/arena.h"
#include "model/event.h"
#include "trace/file/output_file.h"

namespace ripwalk::trace {

class StepWriter {
 public:
  enum class Code : uint8_t { fastest, portable };

  StepWriter(OutputFile& file, Code code);

  void write(const Steps& steps) { (this->*write_)(steps); }
  // How many records the file has been given whole.
  uint64_t count() const { return count_; }

 private:
  // Short text that is copied with one move, whatever its size.
  template <size_t Capacity>
  struct Piece {
    std::array<char, Capacity - 1> text{};
    uint8_t size = 0;

    Piece() = default;
    explicit Piece(std::string_view from);
    char* put(char* out) const;
  };

  // A record's text up to its depth.
  struct Opening {
    uint64_t key = UINT64_MAX;
    Piece<64> piece;
  };

  // The members that a site or a name stands for. Its place in a table follows from the id.
  struct Text {
    const char* data = nullptr;
    uint32_t size = 0;
    uint32_t id = 0;
  };

  void write_portable(const Steps& steps);
  void write_avx2(const Steps& steps);
  template <typename Hex>
  void write_with(const Steps& steps);
  template <typename Hex>
  char* put_registers(char* out, const Step& step) const;
  template <typename Hex, bool with_old>
  char* put_accesses(char* out, std::span<const Access> accesses);
  char* put_detail(char* out, const StepDetail& detail);
  char* with_room(char* out, size_t size);

  const Piece<64>& opening(ThreadNumber thread, int32_t depth);
  static void make_opening(Opening& opening, uint64_t key);
  template <typename Named>
  std::string_view text_of(const Named& named, std::vector<Text>& texts);
  template <typename Named>
  std::string_view make_text(const Named& named, std::vector<Text>& texts);

  OutputFile& file_;
  void (StepWriter::*write_)(const Steps&);
  uint64_t count_ = 0;
  std::array<Opening, 64> openings_;
  std::array<std::array<Piece<16>, register_count>, 3> register_keys_;  // by vector size
  std::vector<Text> site_texts_;
  std::vector<Text> name_texts_;
  Arena<char> texts_;
  size_t text_bytes_ = 0;
};

}  // namespace ripwalk::trace
