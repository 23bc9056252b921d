#include "trace/rip/container.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <numeric>

namespace ripwalk::trace {

namespace {

// A record is a tag, the size of its body, the CRC-32 of both, the body and its CRC-32.
constexpr std::string_view chunk_tag = "CHNK";
constexpr std::string_view index_tag = "INDX";
constexpr size_t head_size = 12;
constexpr size_t record_overhead = head_size + sizeof(uint32_t);
constexpr size_t opening_size = rip_signature.size() + 1;

// The file ends inside a record.
struct Cut : Damage {
  Cut() : Damage("the file ends too soon") {}
};

template <typename T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T value_in(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string with_checksum(std::string_view bytes) {
  const uint32_t sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return std::string(bytes) + bytes_of(sum);
}

std::string without_checksum(const std::string& stored) {
  std::string bytes = stored.substr(0, stored.size() - sizeof(uint32_t));
  if (with_checksum(bytes) != stored) throw Damage("a checksum is wrong");
  return bytes;
}

}  // namespace

std::string ContainerWriter::start_record(std::string_view tag, std::string_view body) {
  const std::string opening = size_ == 0 ? std::string(rip_signature) + bytes_of(rip_version) : "";
  return opening + with_checksum(std::string(tag) + bytes_of<uint32_t>(body.size())) +
         with_checksum(body);
}

std::string ContainerWriter::add(ChunkHeader header, const BySection<std::string>& sections) {
  std::ranges::transform(sections, header.sizes.begin(), &std::string::size);
  ByteWriter body;
  write_header(body, header);
  index_.raw(body.bytes());
  std::string bytes = start_record(chunk_tag, body.bytes());
  for (const std::string& section : sections) bytes += section;
  size_ += bytes.size();
  return bytes;
}

std::string ContainerWriter::close() {
  return start_record(index_tag, index_.bytes()) +
         bytes_of<uint64_t>(std::max(size_, opening_size));
}

std::optional<PackedChunk> take_apart(std::string_view bytes) {
  ByteReader in(bytes.substr(bytes.starts_with(rip_signature) ? opening_size : 0));
  if (!in.raw(head_size).starts_with(chunk_tag)) return std::nullopt;
  PackedChunk chunk{read_header(in)};
  in.raw(record_overhead - head_size);
  std::ranges::transform(chunk.header.sizes, chunk.sections.begin(),
                         [&](uint64_t size) { return in.raw(size); });
  return chunk;
}

ContainerReader::ContainerReader(std::unique_ptr<InputFile> input)
    : input_(std::move(input)), size_(input_->stored().size()) {
  if (size_ < opening_size) throw Error(name() + " is cut off before its first step");
  const std::string opening = read_at(0, opening_size);
  if (!opening.starts_with(rip_signature))
    throw Error(
        name() +
        " is damaged from its start, as by a transfer that changes line ends; all steps are lost");
  if (const auto version = static_cast<uint8_t>(opening.back()); version != rip_version)
    throw Error(
        fmt::format("{} has version {} of the .rip format, and this ripwalk reads version {}; use "
                    "a newer ripwalk",
                    name(), version, rip_version));
  try {
    read_index();
  } catch (const Damage&) {
    walk();
  }
}

std::string ContainerReader::read_at(uint64_t position, uint64_t size) const {
  if (position > size_ || size > size_ - position) throw Cut();
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    const size_t more = input_->stored().read(position + done, std::span(bytes).subspan(done));
    if (more == 0) throw Cut();
    done += more;
  }
  return bytes;
}

std::string ContainerReader::read_record(uint64_t position, std::string_view tag) const {
  const std::string head = without_checksum(read_at(position, head_size));
  const auto size = value_in<uint32_t>(head.substr(tag.size()));
  // Only the index follows the chunks, and it isn't whole if they are being walked.
  if (tag == chunk_tag && head.starts_with(index_tag)) throw Cut();
  if (!head.starts_with(tag) || size > max_section_size) throw Damage("a record is unknown");
  return without_checksum(read_at(position + head_size, size + sizeof(uint32_t)));
}

void ContainerReader::add(ByteReader& in) {
  const ChunkHeader header = read_header(in);
  const ChunkHeader previous = headers_.empty() ? ChunkHeader{} : headers_.back();
  if (header.first_step != previous.end_step() || header.first_site < previous.first_site ||
      header.first_name < previous.first_name)
    throw Damage("the chunks are out of order");
  // Readers keep tables by the numbers of sites, and no site packs into less than half a bit.
  if (header.first_site - previous.first_site > 16 * previous.sizes[Section::new_sites])
    throw Damage("a chunk has too many sites");
  ByteWriter body;
  write_header(body, header);
  const uint64_t start = next_chunk_ + record_overhead + body.size();
  const uint64_t end = std::accumulate(header.sizes.begin(), header.sizes.end(), start);
  if (end > size_) throw Cut();
  headers_.push_back(header);
  starts_.push_back(start);
  next_chunk_ = end;
}

void ContainerReader::read_index() {
  const auto position = value_in<uint64_t>(read_at(size_ - sizeof(uint64_t), sizeof(uint64_t)));
  const std::string index = read_record(position, index_tag);
  next_chunk_ = opening_size;
  for (ByteReader in(index); !in.empty();) add(in);
  if (next_chunk_ != position) throw Damage("the index is of other chunks");
}

void ContainerReader::walk() try {
  headers_.clear();
  starts_.clear();
  for (next_chunk_ = opening_size;;) {
    const std::string body = read_record(next_chunk_, chunk_tag);
    ByteReader in(body);
    add(in);
  }
} catch (const Cut&) {
  ending_ = Ending::cut;
} catch (const Damage&) {
  ending_ = Ending::damage;
}

std::string ContainerReader::read(size_t chunk, Section section, uint64_t offset,
                                  uint64_t size) const {
  const BySection<uint64_t>& sizes = headers_[chunk].sizes;
  if (offset > sizes[section]) throw Damage("a section is too short");
  const uint64_t start = std::accumulate(sizes.data(), &sizes[section], starts_[chunk]);
  return read_at(start + offset, std::min(size, sizes[section] - offset));
}

}  // namespace ripwalk::trace
