#include "trace/jsonl/step_reading.h"

#include "trace/jsonl/record_reading.h"

namespace ripwalk::trace {

// Gathered in one pass over the record, whatever their order.
struct StepReader::Members {
  JsonValue rip, bytes, loc, src, inlined, bits, assembly, target;
  JsonValue regs, reads, writes, taken, rep, partial, syscall, backtrace;

  explicit Members(const JsonValue& record) : rip(record["rip"]), bytes(record["bytes"]) {
    record.for_each_member([&](std::string_view key, const JsonValue& value) {
      if (JsonValue* member = find(key)) *member = value;
    });
  }

  JsonValue* find(std::string_view key) {
    if (key == "loc") return &loc;
    if (key == "src") return &src;
    if (key == "asm") return &assembly;
    if (key == "regs") return &regs;
    if (key == "reads") return &reads;
    if (key == "writes") return &writes;
    if (key == "taken") return &taken;
    if (key == "target") return &target;
    if (key == "inlined") return &inlined;
    if (key == "bits") return &bits;
    if (key == "rep") return &rep;
    if (key == "partial") return &partial;
    if (key == "syscall") return &syscall;
    if (key == "backtrace") return &backtrace;
    return nullptr;
  }
};

void StepReader::read(const JsonValue& record, Catalog::ImageNumber image) {
  const Members members(record);
  Catalog::Entry& entry = site_of(members, image);
  draft_.clear();
  draft_.site = &entry.site;
  draft_.depth = read_depth(record);
  draft_.taken = members.taken.flag();
  read_registers(members.regs);
  members.reads.for_each_item([&](const JsonValue& read) { read_access(read, entry); });
  draft_.read_count = draft_.accesses.size();
  members.writes.for_each_item([&](const JsonValue& write) {
    Access& access = read_access(write, entry);
    const JsonValue old = write["old"];
    access.has_old = static_cast<bool>(old);
    if (old) old.value(room_for(access.old, access.size, batch_));
  });
  if (!members.rep && !members.partial && !members.syscall && !members.backtrace) {
    draft_.add_to(batch_);
    return;
  }
  StepDetail detail = read_detail(record);
  batch_.detail_of(draft_.add_to(batch_)) = std::move(detail);
}

Catalog::Entry& StepReader::site_of(const Members& members, Catalog::ImageNumber image) {
  const Address rip = members.rip.address();
  const InstructionBytes bytes = read_instruction_bytes(members.bytes);
  const auto architecture =
      members.bits.count() == 32 ? Architecture::x86_32 : Architecture::x86_64;
  if (Catalog::Entry* const recent = catalog_.recent(image, rip)) {
    const Site& site = recent->site;
    if (site.bytes == bytes && site.architecture == architecture &&
        site.loc == members.loc.raw_text() && site.src == members.src.raw_text() &&
        site.assembly == members.assembly.raw_text() && site.target == members.target.raw_text() &&
        site.inlined == members.inlined.raw_text())
      return *recent;
  }
  return catalog_.intern(image, {.architecture = architecture,
                                 .rip = rip,
                                 .bytes = bytes,
                                 .assembly = members.assembly.text(),
                                 .loc = members.loc.text(),
                                 .src = members.src.text(),
                                 .inlined = members.inlined.text(),
                                 .target = members.target.text()});
}

void StepReader::read_registers(const JsonValue& registers) {
  RegisterSet seen;
  registers.for_each_member([&](std::string_view name, const JsonValue& value) {
    const auto named = find_named_register(name);
    if (!named || !value) return;
    if (seen.test(index_of(named->reg))) value.reject("given once");
    seen.set(index_of(named->reg));
    RegisterValue& read = draft_.registers[draft_.used_registers++];
    read.reg = named->reg;
    read.size = named->size;
    value.value(room_for(read.value, read.size, batch_));
  });
  std::ranges::sort(std::span(draft_.registers).first(draft_.used_registers), {},
                    &RegisterValue::reg);
}

Access& StepReader::read_access(const JsonValue& entry, Catalog::Entry& site) {
  const JsonValue value = entry["value"];
  const AddressRange range =
      read_extent(entry, value || entry["old"] ? max_access_size : max_valueless_size);
  if (range.empty()) entry["size"].reject("1 or more");
  Access& access = draft_.accesses.emplace_back();
  access.address = range.start;
  access.size = range.size();
  access.has_value = static_cast<bool>(value);
  if (value) value.value(room_for(access.value, access.size, batch_));
  access.on_stack = entry["stack"].flag();
  if (const JsonValue var = entry["var"]) access.var = catalog_.name(site, var.text());
  return access;
}

}  // namespace ripwalk::trace
