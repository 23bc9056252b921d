#include "tracer/code/site_cache.h"

#include <algorithm>
#include <utility>

#include "tracer/process.h"
#include "x86/cpu.h"

namespace ripwalk::tracer {
namespace {

// Code that keeps rewriting an immediate would otherwise take quadratic time.
constexpr int most_versions_to_compare = 256;

// The kernel emulates a call into this unreadable page as a whole: it sets rax and returns.
std::optional<x86::Instruction> vsyscall_at(Address rip) {
  constexpr std::array<uint8_t, 1> ret = {0xc3};
  auto instruction = x86::decode(ret, rip, Architecture::x86_64);
  instruction->quirk = x86::Quirk::emulated;
  instruction->written.insert(instruction->written.begin(), Register::rax);
  return instruction;
}

KnownSite site_of(x86::Instruction instruction) {
  static const std::array reachable = {x86::registers_of(Architecture::x86_64),
                                       x86::registers_of(Architecture::x86_32)};
  const RegisterSet& registers = reachable[static_cast<size_t>(instruction.architecture)];
  std::erase_if(instruction.written, [&](Register reg) { return !registers[index_of(reg)]; });

  KnownSite site;
  site.rip = instruction.rip;
  site.bytes = instruction.bytes;
  site.flow = instruction.flow;
  site.loads_rsp = instruction.loads_rsp;
  site.architecture = instruction.architecture;
  for (const Register reg : instruction.written)
    if (is_general(reg)) site.general_writes |= 1 << index_of(reg);
  site.is_stack_operation = instruction.memory.size() == 1 && instruction.memory[0].implicit_stack;
  site.instruction = std::move(instruction);
  return site;
}

}  // namespace

KnownSite& SiteStore::intern(KnownSite&& site) {
  KnownSite* old = newest_[site.rip];
  for (int i = 0; old && i < most_versions_to_compare; ++i, old = old->older)
    if (old->bytes == site.bytes && old->architecture == site.architecture &&
        old->file == site.file && old->changeable == site.changeable &&
        old->is_readable == site.is_readable && (old->traits | trait::unnamed) == site.traits)
      return *old;
  site.id = next_id_++;
  add_to_index(*sites_.emplace_back(std::make_unique<KnownSite>(std::move(site))));
  return *sites_.back();
}

void SiteStore::add_to_index(KnownSite& site) {
  constexpr size_t generated_weight = 7;
  weight_ += site.file && !site.changeable ? 1 : generated_weight;
  site.older = std::exchange(newest_[site.rip], &site);
}

void SiteStore::keep_only(const std::unordered_set<const Site*>& kept) {
  std::erase_if(sites_, [&](const auto& site) { return !kept.contains(site.get()); });
  newest_ = {};
  weight_ = 0;
  for (const auto& site : sites_) add_to_index(*site);
}

KnownSite* SiteCache::at(Address rip, Architecture architecture) {
  Page& page = pages_[rip.value / page_size];
  const bool has_old_code = !page.code.empty();
  KnownSite* site = find_or_decode(rip, architecture, page);
  // Only bytes that were read earlier deserve a second try.
  if (!site && !has_old_code) return nullptr;
  InstructionBytes now;
  if (site) now.size = process_.memory.read(rip, std::span(now.data).first(site->bytes.size));
  if (site && now == site->bytes) return site;
  page.code.clear();
  return page.sites[rip] = decode(rip, architecture, page);
}

KnownSite* SiteCache::find_or_decode(Address rip, Architecture architecture, Page& page) {
  KnownSite*& site = page.sites[rip];
  if (!site || site->architecture != architecture) site = decode(rip, architecture, page);
  return site;
}

void SiteCache::forget(AddressRange range) {
  // An instruction may start on the page before.
  const uint64_t start = range.start.value - std::min(range.start.value, max_instruction_size);
  if (range.start >= range.end) return;
  pages_.erase(pages_.lower_bound(start / page_size),
               pages_.upper_bound((range.end.value - 1) / page_size));
}

KnownSite* SiteCache::decode(Address rip, Architecture architecture, Page& page) {
  const attach::Mapping* mapping = process_.code.mappings().at(rip);
  if (!mapping || !mapping->executable) return nullptr;
  const Address page_start = rip - rip.value % page_size;
  const Address page_end = page_start + page_size;
  const attach::Mapping* next =
      page_end < mapping->range.end ? mapping : process_.code.mappings().at(page_end);
  if (next && !next->executable) next = nullptr;
  if (page.code.empty()) {
    page.code.resize(page_size + (next ? max_instruction_size : 0));
    page.code.resize(process_.memory.read(page_start, page.code));
  }

  const size_t offset = std::min<size_t>(rip - page_start, page.code.size());
  auto instruction = mapping->path == "[vsyscall]"
                         ? vsyscall_at(rip)
                         : x86::decode(std::span(page.code).subspan(offset), rip, architecture);
  if (!instruction) return nullptr;
  KnownSite site = site_of(std::move(*instruction));
  site.opens_retpoline =
      x86::opens_retpoline(site.instruction, std::span(page.code).subspan(offset));
  for (const attach::Mapping* holder : {mapping, site.next_rip() > page_end ? next : mapping}) {
    site.changeable |= process_.code.is_changeable(*holder);
    site.is_readable &= holder->readable || holder->writable;
  }
  site.in_vdso = mapping->path == "[vdso]";
  site.file = process_.code.names().file_at(rip);
  site.traits = process_.places.traits_at(rip, site.file) | trait::unnamed;
  return &store_.intern(std::move(site));
}

}  // namespace ripwalk::tracer
