#include "trace/rip/touches.h"

#include <emmintrin.h>

#include <algorithm>

namespace ripwalk::trace {

namespace {

// Larger groups pack better, and smaller ones are read sooner.
constexpr size_t pages_per_group = 64;
constexpr size_t most_kept_pages = 16;
using PageBits = std::array<uint8_t, page_size / 8>;
// A page has the bits of what was written, and then of what was only read.
constexpr size_t bytes_per_page = 2 * sizeof(PageBits);

void write_bits(ByteWriter& out, const ShadowPage& page) {
  static_assert(ShadowPage::known == 0x80 && ShadowPage::written == 0x40);
  std::array<uint16_t, bytes_per_page / 2> bits;
  for (size_t i = 0; i < page_size / 16; ++i) {
    const __m128i states = _mm_load_si128(reinterpret_cast<const __m128i*>(&page.states[16 * i]));
    bits[i] = _mm_movemask_epi8(_mm_slli_epi16(states, 1));
    bits[page_size / 16 + i] = _mm_movemask_epi8(states) ^ bits[i];
  }
  out.raw(std::span(reinterpret_cast<const uint8_t*>(bits.data()), sizeof bits));
}

}  // namespace

void pack_touches(const ShadowMemory& memory, BySection<std::string>& sections) {
  ByteWriter list;
  ByteWriter group;
  ByteWriter group_sizes;
  ShadowMemory::Key previous{};
  size_t left = memory.pages().size();
  list.number(left);
  for (const auto& [key, page] : memory.pages()) {
    list.number(static_cast<uint64_t>(key.process));
    list.signed_number(static_cast<int64_t>(key.page - std::exchange(previous, key).page));
    write_bits(group, *page);
    if (--left > 0 && group.size() < pages_per_group * bytes_per_page) continue;
    const std::string packed = pack(group.bytes());
    group_sizes.number(packed.size());
    sections[Section::page_bits] += packed;
    group.clear();
  }
  list.raw(group_sizes.bytes());
  for (const ShadowMemory::Unvalued& touch : memory.unvalued()) {
    list.number(static_cast<uint64_t>(touch.process));
    list.number(touch.range.start.value);
    list.number(touch.range.size() << 1 | touch.is_written);
  }
  sections[Section::pages] = pack(list.bytes());
}

Touches::Touches(const ContainerReader& file, size_t chunk)
    : read_bits_([&file, chunk](uint64_t offset, uint64_t size) {
        return file.read(chunk, Section::page_bits, offset, size);
      }) {
  read_list(file.section(chunk, Section::pages));
}

Touches::Touches(const PackedChunk& chunk)
    : read_bits_([&chunk](uint64_t offset, uint64_t size) {
        return chunk.sections[Section::page_bits].substr(offset, size);
      }) {
  read_list(unpack(chunk.sections[Section::pages]));
}

void Touches::read_list(std::string_view bytes) {
  ByteReader in(bytes);
  pages_.resize(in.count());
  for (uint64_t page = 0; ShadowMemory::Key & key : pages_)
    key = {static_cast<ProcessNumber>(in.number()), page += in.signed_number()};
  for (size_t first = 0; first < pages_.size(); first += pages_per_group)
    group_starts_.push_back(group_starts_.back() + in.number());
  if (!std::ranges::is_sorted(pages_)) throw Damage("a chunk's pages are out of order");
  while (!in.empty()) {
    const auto process = static_cast<ProcessNumber>(in.number());
    const Address start{in.number()};
    const uint64_t rest = in.number();
    unvalued_.push_back({process, {start, start + (rest >> 1)}, (rest & 1) != 0});
  }
}

std::string_view Touches::bits_of(size_t page) {
  if (const auto known = bits_.find(page); known != bits_.end()) return known->second;
  if (bits_.size() >= most_kept_pages) bits_.clear();
  const size_t group = page / pages_per_group;
  if (group != unpacked_)
    group_ =
        unpack(read_bits_(group_starts_[group], group_starts_[group + 1] - group_starts_[group]));
  unpacked_ = group;
  ByteReader in(group_);
  in.raw(page % pages_per_group * bytes_per_page);
  return bits_[page] = in.raw(bytes_per_page);
}

void Touches::add_parts(size_t page, AddressRange range, Touch touch,
                        std::vector<AddressRange>& parts) {
  const std::string_view bits = bits_of(page);
  for (Address at = range.start; at < range.end; at = at + 1) {
    const uint64_t offset = at.value % page_size;
    const int marks =
        bits[offset / 8] | (touch == Touch::any ? bits[sizeof(PageBits) + offset / 8] : 0);
    if (!(marks >> offset % 8 & 1)) continue;
    if (parts.empty() || parts.back().end != at) parts.push_back({at, at});
    parts.back().end = at + 1;
  }
}

std::vector<AddressRange> Touches::parts_of(const RangeSet& wanted, Touch touch,
                                            ProcessNumber process) {
  std::vector<AddressRange> parts;
  for (const AddressRange range : wanted.all()) {
    const ShadowMemory::Key last{process, (range.end.value - 1) / page_size};
    for (auto key = std::ranges::lower_bound(
             pages_, ShadowMemory::Key{process, range.start.value / page_size});
         key != pages_.end() && *key <= last; ++key)
      add_parts(key - pages_.begin(),
                intersection(range, range_at({key->page * page_size}, page_size)), touch, parts);
  }
  std::string().swap(group_);
  unpacked_ = SIZE_MAX;
  for (const ShadowMemory::Unvalued& other : unvalued_)
    if (other.process == process && (other.is_written || touch == Touch::any))
      std::ranges::copy(wanted.parts_of(other.range), std::back_inserter(parts));
  return parts;
}

}  // namespace ripwalk::trace
