// Writes copies of blocks, and the code that leads from one to the next. It never sees a process.
#pragma once

#include <memory>

#include "attach/restart.h"
#include "tracer/burst/plan.h"

namespace ripwalk::tracer::burst {

class Assembler;

// Every way out of the copied code is an int3 or a gate, and none restores a register: the log says
// what they should be.
class Translator {
 public:
  Translator(AreaView area, uint32_t vector_size);
  ~Translator();

  // Forgets all code, and empties the branch table.
  void restart();
  size_t used() const;
  size_t room_left() const { return area_.code_room() - used(); }

  // Its links start as traps.
  Block translate(const Plan& plan, uint32_t id);
  // Lets indirect branches find `target`, through the link that this gives.
  Link add_to_table(Address target);
  // A gate is a jump out of the copied code to the program's own `syscall`. Gives its entry.
  CodeOffset write_gate(const Site& call);

  void connect(const Link& link, CodeOffset entry) const;
  void disconnect(const Link& link) const { area_.code()[link.place] = attach::int3_opcode; }

 private:
  void write_dispatcher();

  AreaView area_;
  uint32_t vector_size_;
  std::unique_ptr<Assembler> code_;
  CodeOffset dispatcher_ = 0;
};

}  // namespace ripwalk::tracer::burst
