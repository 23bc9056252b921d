#include "analysis/origins/earlier_chunks.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "analysis/chunks/checkpoint.h"
#include "analysis/chunks/chunk_index.h"
#include "x86/instruction.h"

namespace ripwalk::analysis {
namespace {

// A replayer takes as long to set up as a few chunks do, and some 80 MB.
constexpr size_t chunks_before_threads = 4;
constexpr size_t most_threads = 3;

// The machine has had the descriptions before the chunk.
void replay_chunk(trace::RipReader& store, size_t chunk, Machine& machine, History& history) {
  store.allow_packed(false);
  restore_state_before(store, chunk, machine);
  store.seek(chunk, chunk + 1);
  history.record(store);
}

RegisterSet registers_written_by(const Site& site) {
  RegisterSet written;
  if (const auto instruction = x86::decode(site.bytes.span(), site.rip, site.architecture))
    for (const Register reg : instruction->written) written.set(index_of(reg));
  return written;
}

}  // namespace

struct EarlierChunks::Replayer {
  explicit Replayer(const trace::RipReader& other) : store(other.file().reopen()) {}

  void replay(size_t chunk) {
    for (; described < chunk; ++described)
      store.describe(described, [&](const Event& event) { machine.apply(event); });
    replay_chunk(store, chunk, machine, history);
  }

  trace::RipReader store;
  Machine machine{Follow::no_memory};
  History history{machine};
  size_t described = 0;
};

EarlierChunks::EarlierChunks(trace::RipReader& store, uint64_t step, Machine& machine,
                             History& history)
    : store_(store), machine_(machine), history_(history), chunk_(store.chunk_of(step)) {}

EarlierChunks::~EarlierChunks() = default;

bool EarlierChunks::has_site_that_writes(size_t chunk, const RegisterSet& registers) {
  return std::ranges::any_of(store_.sites_of(chunk), [&](const Site* site) {
    return (written_.get(*site, registers_written_by) & registers).any();
  });
}

bool EarlierChunks::can_matter(size_t chunk, const Needs& needs) {
  if (needs.event && store_.chunk_of_event(*needs.event) == chunk) return true;
  const ChunkIndex index(store_);
  const ChunkChanges changes = index.changes_of(chunk);
  if (needs.branching && changes.threads.contains(*needs.branching)) return true;
  if (std::ranges::any_of(needs.memory, [&](const auto& wanted) {
        return changes.children.contains(wanted.first) ||
               !index.affected(chunk, changes, wanted, Effect::change).empty();
      }))
    return true;
  RegisterSet registers;
  for (const auto& [thread, wanted] : needs.registers)
    if (changes.threads.contains(thread)) registers |= wanted;
  return registers.any() && (changes.has_state_or_fold || has_site_that_writes(chunk, registers));
}

void EarlierChunks::replay_ahead() {
  // One more than there are cores, since the search reads one's history meanwhile.
  const size_t count = std::min<size_t>(std::thread::hardware_concurrency(), most_threads) + 1;
  while (replayers_.size() < count)
    idle_.push_back(replayers_.emplace_back(std::make_unique<Replayer>(store_)).get());
  for (size_t chunk = ahead_.empty() ? chunk_ + 1 : ahead_.back().chunk;
       !idle_.empty() && chunk-- > 0; idle_.pop_back())
    ahead_.push_back({chunk, idle_.back(), std::async(&Replayer::replay, idle_.back(), chunk)});
}

std::optional<Stretch> EarlierChunks::next(const Needs& needs) {
  for (++in_a_row_;; in_a_row_ = 0) {
    if (chunk_ == 0) return std::nullopt;
    if (can_matter(--chunk_, needs)) break;
  }
  if (lent_) idle_.push_back(std::exchange(lent_, nullptr));
  for (; !ahead_.empty() && ahead_.front().chunk > chunk_; ahead_.pop_front()) {
    ahead_.front().done.wait();
    idle_.push_back(ahead_.front().replayer);
  }
  if (in_a_row_ >= chunks_before_threads) replay_ahead();

  const trace::ChunkHeader& header = store_.chunks()[chunk_];
  if (ahead_.empty()) {
    replay_chunk(store_, chunk_, machine_, history_);
    return Stretch{history_, header.end_step()};
  }
  store_.note_progress(header.steps);
  ahead_.front().done.get();
  lent_ = ahead_.front().replayer;
  ahead_.pop_front();
  return Stretch{lent_->history, header.end_step()};
}

}  // namespace ripwalk::analysis
