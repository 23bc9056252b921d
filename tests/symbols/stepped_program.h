// A real program under a bare single-step loop, with its files loaded for naming.
#pragma once

#include <string>

#include "model/memory_reader.h"
#include "symbols/address_space.h"
#include "symbols/binary_cache.h"

namespace ripwalk::testing {

class SteppedProgram : public MemoryReader {
 public:
  enum class Stop { stepped, signalled, entered_handler, ended };

  // Runs it up to main.
  explicit SteppedProgram(const std::string& path);
  ~SteppedProgram() override;

  Stop step();
  const Registers& registers() const { return registers_; }
  const symbols::AddressSpace& space() const { return space_; }
  const symbols::LoadedFile& executable() const { return *executable_; }
  size_t read(Address address, std::span<uint8_t> into) const override;

 private:
  int wait();
  void load_files();

  int pid_ = 0;
  int signal_ = 0;
  std::string path_;
  Registers registers_;
  symbols::BinaryCache library_;
  symbols::AddressSpace space_{symbols::DebugInfoUse::executable};
  const symbols::LoadedFile* executable_ = nullptr;
};

}  // namespace ripwalk::testing
