#include "tracer/record/memory_imager.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "attach/proc_file.h"

namespace ripwalk::tracer {
namespace {

constexpr size_t piece_pages = MemoryImage::max_bytes / page_size;

enum class Page : uint8_t { unknown, zeros, readable };

bool is_anonymous(const attach::Mapping& mapping) {
  const std::string& name = mapping.path;
  return mapping.inode == 0 &&
         (name.empty() || name == "[heap]" || name == "[stack]" || name.starts_with("[anon:"));
}

// Reading the others can work a device or use up huge pages, or they change through other mappings.
bool is_plain_file(const attach::Mapping& mapping) {
  constexpr std::array special = {"/dev/", "/sys/", "/proc/", "/memfd:", "/anon_hugepage"};
  return mapping.inode != 0 && mapping.path.starts_with('/') &&
         std::ranges::none_of(special, [&](auto start) { return mapping.path.starts_with(start); });
}

// The page map has a word for each page. Bit 63 says that it is present, and 62 that it is swapped.
std::vector<Page> anonymous_pages(const Process& process, AddressRange range,
                                  const Descriptor& page_map) {
  std::vector<Page> pages(range.size() / page_size);
  std::array<uint64_t, piece_pages> entries{};
  const ssize_t size = pread(page_map.get(), entries.data(), pages.size() * sizeof(uint64_t),
                             static_cast<off_t>(range.start.value / page_size * sizeof(uint64_t)));
  const bool may_be_served = process.memory.absent_pages().has_userfaultfd();
  for (size_t i = 0; i < std::max<ssize_t>(0, size) / sizeof(uint64_t); ++i) {
    if (entries[i] >> 63)
      pages[i] = Page::readable;
    else if (!(entries[i] >> 62) && !may_be_served)
      pages[i] = Page::zeros;
  }
  return pages;
}

std::vector<Page> file_pages(const Process& process, AddressRange range) {
  std::vector<Page> pages;
  for (Address at = range.start; at < range.end; at = at + page_size)
    pages.push_back(process.memory.absent_pages().needs_server({at, at + page_size})
                        ? Page::unknown
                        : Page::readable);
  return pages;
}

// Such as a library's tables, which would take up most of the file of a program that spawns often.
bool is_large_constant(const attach::Mapping& mapping) {
  return !mapping.writable && mapping.range.size() > 128 << 10;
}

bool is_seen(const Thread* thread) {
  return thread->scope.showing != Showing::nothing || thread->activity == Thread::Activity::dying;
}

}  // namespace

MemoryImager::MemoryImager(const TraceOptions& options, Emitter& emitter)
    : emitter_(emitter),
      limit_(options.scope.one_thread ? 0 : options.memory_image),
      sees_all_writes_(options.scope.functions.empty()) {}

void MemoryImager::begin(const Process& process) {
  if (left_ == 0) return;
  Due& due = due_[process.number] = {.is_first = true};
  due.ranges.add(whole_address_space);
}

void MemoryImager::inherit(const Process& child, const Process& parent) {
  if (const auto due = due_.find(parent.number); due != due_.end())
    due_[child.number] = due->second;
}

bool MemoryImager::follows_changes(const Thread& thread) const {
  if (limit_ == 0 || !sees_all_writes_ || thread.scope.showing == Showing::nothing) return false;
  const auto due = due_.find(thread.process->number);
  return !emitter_.ending() && (due == due_.end() || !due->second.is_first);
}

void MemoryImager::follow_zeros(const Thread& thread, AddressRange range) {
  if (follows_changes(thread) && range.start < range.end &&
      !thread.process->memory.absent_pages().has_userfaultfd())
    emitter_.emit(MemoryImage{thread.process->number, range});
}

void MemoryImager::follow_call(const Thread& thread, const PendingCall& call,
                               std::optional<uint64_t> result,
                               std::span<const AddressRange> unlisted) {
  if (!follows_changes(thread)) return;
  const ProcessNumber process = thread.process->number;
  if (const auto due = due_.find(process); due != due_.end() && call.role != Role::mapping)
    due->second.is_loading = false;
  const bool is_mmap = call.name() == (call.request.abi == Architecture::x86_64 ? "mmap" : "mmap2");
  const uint64_t flags = call.request.args[3];
  // What is read again leaves half of the limit to the mappings that are still to come.
  if (!is_mmap && call.name() != "munmap" && left_ > limit_ / 2)
    for (const AddressRange range : unlisted) {
      due_[process].ranges.add(range);
      due_[process].is_again = true;
      due_[process].is_all_again |= range == whole_address_space;
    }
  if (!is_mmap || !result || (flags & MAP_TYPE) != MAP_PRIVATE) return;
  const AddressRange range{{*result}, {*result + round_up_to_pages(call.request.args[1])}};
  if (!(flags & MAP_ANONYMOUS)) {
    due_[process].ranges.add(range);
    due_[process].is_loading |= (flags & MAP_DENYWRITE) != 0;
  } else {
    follow_zeros(thread, range);
  }
}

// One huge mapping, such as a database's file or a sanitizer's shadow, must not use up the limit.
bool MemoryImager::is_wanted(const Process& process, const attach::Mapping& mapping) const {
  // Code is left to its file. This has none.
  if (mapping.path == "[vdso]") return true;
  if (!mapping.readable || mapping.shared || (mapping.executable && !is_anonymous(mapping)))
    return false;
  if (!sees_all_writes_ && (mapping.writable || !process.code.overlaps_file(mapping.range)))
    return false;
  return is_anonymous(mapping) ? mapping.range.size() <= limit_ * 64
                               : is_plain_file(mapping) && mapping.range.size() <= limit_ / 4;
}

// The smallest first.
std::vector<attach::Mapping> MemoryImager::wanted_parts(const Thread& thread, const Due& due) {
  const Process& process = *thread.process;
  std::vector<attach::Mapping> parts;
  const auto add = [&](const attach::Mapping& mapping) {
    if (!is_wanted(process, mapping) || (due.is_all_again && is_large_constant(mapping))) return;
    for (const AddressRange range : due.ranges.parts_of(mapping.range))
      parts.push_back(mapping.part(range));
  };
  if (due.is_again) {
    // The tracer's own list lacks new anonymous mappings. Asking the kernel counts toward the
    // limit.
    left_ -= std::min<uint64_t>(left_, 64 << 10);
    std::ranges::for_each(process.memory.mappings(thread.tracee.tid()), add);
  } else {
    std::ranges::for_each(process.code.mappings().overlapping(
                              {due.ranges.lowest().start, due.ranges.all().back().end}),
                          add);
  }
  std::ranges::sort(
      parts, {}, [](const auto& part) { return std::pair(part.range.size(), part.range.start); });
  return parts;
}

void MemoryImager::read_due(const Thread& thread) {
  const Process& process = *thread.process;
  const auto due = due_.find(process.number);
  if (due == due_.end() || due->second.is_loading || !is_seen(&thread)) return;
  // A thread that has yet to come into the scope may still write, as by the call that it waits in.
  if (due->second.is_first && sees_all_writes_ && !std::ranges::all_of(process.threads, is_seen))
    return;

  const std::vector<attach::Mapping> parts = wanted_parts(thread, due->second);
  due_.erase(due);
  if (parts.empty()) return;
  const Descriptor page_map = attach::open_thread_file(thread.tracee.tid(), "pagemap", O_RDONLY);
  for (const attach::Mapping& part : parts) read_mapping(process, part, page_map);
}

void MemoryImager::read_mapping(const Process& process, const attach::Mapping& mapping,
                                const Descriptor& page_map) {
  for (Address at = mapping.range.start; at < mapping.range.end && left_ > 0;) {
    const AddressRange piece{at, std::min(mapping.range.end, at + MemoryImage::max_bytes)};
    const std::vector<Page> pages = is_anonymous(mapping)
                                        ? anonymous_pages(process, piece, page_map)
                                        : file_pages(process, piece);
    // Looking at a page counts too, so that the limit bounds the time.
    left_ -= std::min(left_, pages.size() * sizeof(uint64_t));
    for (auto run = pages.begin(); run != pages.end() && !emitter_.ending();) {
      const auto end = std::find_if(run, pages.end(), [&](Page page) { return page != *run; });
      const AddressRange range{at, at + (end - run) * page_size};
      if (*run == Page::zeros) emitter_.emit(MemoryImage{process.number, range});
      if (*run == Page::readable) read_bytes(process, range);
      at = range.end;
      run = end;
    }
    at = piece.end;
  }
}

void MemoryImager::read_bytes(const Process& process, AddressRange range) {
  std::vector<uint8_t> bytes(std::min(range.size(), left_));
  bytes.resize(process.memory.read(range.start, bytes));
  left_ -= bytes.size();
  if (!bytes.empty())
    emitter_.emit(
        MemoryImage{process.number, {range.start, range.start + bytes.size()}, std::move(bytes)});
}

}  // namespace ripwalk::tracer
