// An ELF file in memory, which like a real driver trusts its offsets.
#pragma once

#include "machine.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

namespace standin {

template <class T> T read(const uint8_t *at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

struct ElfFile {
  const uint8_t *bytes;
  Elf64_Ehdr header;
  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Phdr> segments;

  ElfFile(const uint8_t *bytes, int machine) : bytes(bytes), header(read<Elf64_Ehdr>(bytes)) {
    if (std::memcmp(bytes, ELFMAG, SELFMAG) || header.e_machine != machine)
      throw Refusal{InvalidImage};
    sections = table<Elf64_Shdr>(header.e_shoff, header.e_shnum);
    segments = table<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  }

  template <class T> std::vector<T> table(uint64_t offset, size_t count) const {
    std::vector<T> rows;
    for (size_t at = 0; at < count; at++) rows.push_back(read<T>(bytes + offset + at * sizeof(T)));
    return rows;
  }

  template <class T> std::vector<T> rows(const Elf64_Shdr &section) const {
    return table<T>(section.sh_offset, section.sh_size / sizeof(T));
  }

  std::string text(size_t strings, uint32_t at) const {
    return reinterpret_cast<const char *>(bytes + sections[strings].sh_offset + at);
  }

  std::string name(const Elf64_Shdr &section) const {
    return text(header.e_shstrndx, section.sh_name);
  }

  const Elf64_Shdr *section(const std::string &wanted) const {
    for (const Elf64_Shdr &it : sections)
      if (name(it) == wanted) return &it;
    return nullptr;
  }

  // Starts a module with a copy of the file, for an executor to read.
  Module copy_to_device() const {
    uint64_t size = std::max(header.e_shoff + sections.size() * sizeof(Elf64_Shdr),
                             header.e_phoff + segments.size() * sizeof(Elf64_Phdr));
    Module module;
    module.image = {machine().allocate(size, true), size};
    module.allocations.push_back(module.image.start);
    std::memcpy(machine().bytes(module.image.start, size), bytes, size);
    return module;
  }
};

// Each takes whatever its driver's function for loading does.
Module load_for_cuda(const void *image, int driver_version);
Module load_for_hip(const void *image);

} // namespace standin
