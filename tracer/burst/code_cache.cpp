#include "tracer/burst/code_cache.h"

#include <algorithm>
#include <utility>

#include "attach/restart.h"

namespace ripwalk::tracer::burst {
namespace {

// A stop costs about as much as copying three blocks.
constexpr int usual_lookahead = 2;
// More than any one block needs.
constexpr size_t block_room = 64 << 10;
constexpr size_t max_block_bytes = max_block_length * max_instruction_size;

// A gate doesn't stop for the scope, as a block does.
bool can_have_gate(const KnownSite* site) {
  return site && std::ranges::equal(site->bytes.span(), attach::syscall_opcode) &&
         !(site->traits & stopping_traits);
}

}  // namespace

CodeCache::CodeCache(AreaView area, uint32_t vector_size, SiteFinder site_at)
    : translator_(area, vector_size), vector_size_(vector_size), site_at_(std::move(site_at)) {}

const Block* CodeCache::block_at(Address rip) {
  if (translator_.room_left() < 2 * block_room) restart();
  return copy(rip, usual_lookahead);
}

const Block* CodeCache::copy(Address rip, int lookahead) {
  Destination& destination = destinations_[rip];
  if (destination.block) return destination.block;
  if (translator_.room_left() < 2 * block_room) return nullptr;
  plan_block(rip, site_at_, vector_size_, plan_);
  if (plan_.copies.empty()) return nullptr;

  has_x87_code_ |= std::ranges::any_of(plan_.relocations, &x86::Relocation::is_x87);
  const Block& block =
      *blocks_.emplace_back(std::make_unique<Block>(translator_.translate(plan_, blocks_.size())));
  packed_sizes_.push_back(0);
  destination.block = &block;
  open(destination, block.entry);
  for (const Link& link : block.links) add_link(link);
  if (lookahead > 0) copy_successors(block, lookahead - 1);
  return &block;
}

void CodeCache::copy_successors(const Block& block, int lookahead) {
  for (const Link& link : block.links) copy(link.target, lookahead);
  const Site& last = *block.copies.back().site;
  if (last.flow == Flow::call && copy(last.next_rip(), lookahead)) expect_indirect(last.next_rip());
}

void CodeCache::expect_indirect(Address target) {
  if (!std::exchange(destinations_[target].is_in_table, true))
    add_link(translator_.add_to_table(target));
}

void CodeCache::expect_system_call(Address rip) {
  const KnownSite* const site = site_at_(rip);
  if (can_have_gate(site) && !destinations_[rip].entry)
    open(destinations_[rip], translator_.write_gate(*site));
}

void CodeCache::open(Destination& destination, CodeOffset entry) {
  destination.entry = entry;
  for (const CodeOffset place : destination.links) translator_.connect({place}, entry);
}

void CodeCache::add_link(const Link& link) {
  Destination& destination = destinations_[link.target];
  destination.links.push_back(link.place);
  if (destination.entry) translator_.connect(link, destination.entry);
}

void CodeCache::forget(AddressRange range) {
  const Address first = range.start - std::min(range.start.value, max_block_bytes);
  for (auto entry = destinations_.lower_bound(first);
       entry != destinations_.end() && entry->first < range.end; ++entry) {
    auto& [rip, destination] = *entry;
    const AddressRange original =
        destination.block ? destination.block->range()
                          : AddressRange{rip, rip + attach::system_call_instruction_size};
    if (destination.entry && original.overlaps(range)) remove(destination);
  }
}

void CodeCache::remove(Destination& destination) {
  destination.entry = 0;
  for (const CodeOffset place : destination.links) translator_.disconnect({place});
  if (const Block* block = std::exchange(destination.block, nullptr))
    for (const Link& link : block->links)
      std::erase(destinations_.at(link.target).links, link.place);
}

void CodeCache::restart() {
  translator_.restart();
  blocks_.clear();
  packed_sizes_.clear();
  destinations_.clear();
  has_x87_code_ = false;
}

const Block* CodeCache::at_offset(CodeOffset offset) const {
  const auto after = std::ranges::upper_bound(blocks_, offset, {}, &Block::start);
  return after == blocks_.begin() ? nullptr : std::prev(after)->get();
}

}  // namespace ripwalk::tracer::burst
