// The frame of a .rip file: its opening, its chunks one after another, and an index that closes it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trace/file/input_file.h"
#include "trace/rip/chunk.h"

namespace ripwalk::trace {

// As in PNG, the bytes after the name show up a transfer that has changed line ends.
constexpr std::string_view rip_signature = "\x89RIP\r\n\x1a\n";
constexpr uint8_t rip_version = 1;

class ContainerWriter {
 public:
  // Each gives the next bytes of the file. The sections are packed already.
  std::string add(ChunkHeader header, const BySection<std::string>& sections);
  std::string close();

 private:
  std::string start_record(std::string_view tag, std::string_view body);

  ByteWriter index_;
  uint64_t size_ = 0;
};

struct PackedChunk {
  ChunkHeader header;
  BySection<std::string> sections;
};

// Undoes ContainerWriter::add(). Nothing for what close() gives.
std::optional<PackedChunk> take_apart(std::string_view bytes);

class ContainerReader {
 public:
  // Without a sound index it walks the chunks. Throws an Error for a newer version.
  explicit ContainerReader(std::unique_ptr<InputFile> input);

  std::span<const ChunkHeader> chunks() const { return headers_; }
  std::string section(size_t chunk, Section section) const { return unpack(read(chunk, section)); }
  // As they are stored. `size` bytes from `offset` on, or all.
  std::string read(size_t chunk, Section section, uint64_t offset = 0,
                   uint64_t size = ~uint64_t{0}) const;

  // What follows the last of chunks().
  enum class Ending : uint8_t { index, cut, damage };
  Ending ending() const { return ending_; }
  const std::string& name() const { return input_->name(); }
  // For another reader, which may run on another thread.
  std::unique_ptr<InputFile> reopen() const {
    return std::make_unique<InputFile>(input_->stored().again());
  }

 private:
  std::string read_at(uint64_t position, uint64_t size) const;
  std::string read_record(uint64_t position, std::string_view tag) const;
  void add(ByteReader& in);
  void read_index();
  void walk();

  std::unique_ptr<InputFile> input_;
  uint64_t size_;
  std::vector<ChunkHeader> headers_;
  std::vector<uint64_t> starts_;  // of each chunk's first section
  uint64_t next_chunk_ = 0;
  Ending ending_ = Ending::index;
};

}  // namespace ripwalk::trace
