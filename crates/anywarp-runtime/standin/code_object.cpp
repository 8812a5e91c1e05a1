// Loading AMD's code objects, alone or in clang's offload bundles.
#include "elf_file.h"

namespace standin {
namespace {

constexpr char BundleMagic[] = "__CLANG_OFFLOAD_BUNDLE__";
constexpr uint32_t MetadataNote = 32, Absolute64 = 3, Relative64 = 13;

// The part of MessagePack that the metadata uses.
struct Value {
  uint64_t number = 0;
  std::string text;
  std::vector<Value> items;

  explicit Value(const uint8_t *&at) {
    auto big_endian = [&](int size) {
      uint64_t value = 0;
      while (size--) value = value << 8 | *at++;
      return value;
    };
    uint8_t tag = *at++;
    size_t count = 0, length = 0;
    if (tag < 0x80) number = tag;
    else if (tag < 0x90) count = 2 * (tag & 15);
    else if (tag < 0xa0) count = tag & 15;
    else if (tag < 0xc0) length = tag & 31;
    else if (tag == 0xc2 || tag == 0xc3) number = tag & 1;
    else if (tag >= 0xcc && tag <= 0xcf) number = big_endian(1 << (tag - 0xcc));
    else if (tag >= 0xd9 && tag <= 0xdb) length = big_endian(1 << (tag - 0xd9));
    else if (tag == 0xdc || tag == 0xde) count = big_endian(2) * (tag == 0xde ? 2 : 1);
    else throw Refusal{InvalidImage};
    text.assign(at, at + length), at += length;
    while (count--) items.emplace_back(at);
  }

  Value() = default;

  const Value &operator[](const char *key) const {
    static const Value &absent = *new Value;
    for (size_t at = 0; at < items.size(); at += 2)
      if (items[at].text == key) return items[at + 1];
    return absent;
  }
};

// A feature that the code leaves out matches either setting.
bool runs(const std::string &triple_and_id) {
  std::string id = triple_and_id.substr(triple_and_id.rfind("--") + 2) + ":";
  std::string device = machine().gpu(machine().device).target + ":";
  size_t end = id.find(':');
  if (device.compare(0, end + 1, id, 0, end + 1)) return false;
  for (size_t start = end + 1; start < id.size(); start = end + 1) {
    end = id.find(':', start);
    if (device.find(id.substr(start, end - start)) == device.npos) return false;
  }
  return true;
}

Value metadata(const ElfFile &file) {
  for (const Elf64_Phdr &segment : file.segments) {
    if (segment.p_type != PT_NOTE) continue;
    for (const uint8_t *at = file.bytes + segment.p_offset, *end = at + segment.p_filesz; at < end;) {
      auto note = read<Elf64_Nhdr>(at);
      at += sizeof note + (note.n_namesz + 3) / 4 * 4;
      if (note.n_type == MetadataNote) return Value(at);
      at += (note.n_descsz + 3) / 4 * 4;
    }
  }
  throw Refusal{InvalidImage};
}

void place(const ElfFile &file, Module &module) {
  Machine &all = machine();
  uint64_t size = 0;
  for (const Elf64_Phdr &it : file.segments) size = std::max(size, it.p_vaddr + it.p_memsz);
  uint64_t base = module.load_address = all.allocate(size, true, 4096);
  module.allocations.push_back(base);
  uint8_t *loaded = all.bytes(base, size);
  for (const Elf64_Phdr &it : file.segments)
    if (it.p_type == PT_LOAD) std::memcpy(loaded + it.p_vaddr, file.bytes + it.p_offset, it.p_filesz);
  const Elf64_Shdr &table = *file.section(".dynsym");
  auto symbols = file.rows<Elf64_Sym>(table);
  for (const Elf64_Sym &it : symbols)
    if (ELF64_ST_TYPE(it.st_info) == STT_OBJECT)
      module.globals[file.text(table.sh_link, it.st_name)] = {base + it.st_value, it.st_size};
  const Elf64_Shdr *relocations = file.section(".rela.dyn");
  if (!relocations) return;
  for (const Elf64_Rela &it : file.rows<Elf64_Rela>(*relocations)) {
    uint32_t type = ELF64_R_TYPE(it.r_info);
    require(type == Absolute64 || type == Relative64, InvalidImage, "an unknown relocation");
    uint64_t address = base + symbols[ELF64_R_SYM(it.r_info)].st_value + it.r_addend;
    std::memcpy(loaded + it.r_offset, &address, sizeof address);
  }
}

Module load_code_object(const uint8_t *bytes) {
  ElfFile file(bytes, EM_AMDGPU);
  if (file.header.e_type != ET_DYN) throw Refusal{InvalidImage};
  Value root = metadata(file);
  if (!runs(root["amdhsa.target"].text)) throw Refusal{NoBinary};
  Module module = file.copy_to_device();
  place(file, module);
  uint32_t shared_bytes = machine().gpu(machine().device).shared_bytes;
  for (const Value &it : root["amdhsa.kernels"].items) {
    Kernel kernel{it[".name"].text, {}};
    for (const Value &argument : it[".args"].items)
      if (argument[".value_kind"].text.rfind("hidden_", 0) != 0)
        kernel.parameters.push_back({argument[".offset"].number, argument[".size"].number});
    kernel.static_shared = it[".group_segment_fixed_size"].number;
    kernel.local_bytes = it[".private_segment_fixed_size"].number;
    kernel.max_threads = it[".max_flat_workgroup_size"].number;
    kernel.max_dynamic_shared = shared_bytes - std::min(shared_bytes, kernel.static_shared);
    if (it[".kind"].text == "init") module.init.push_back(kernel.name);
    if (it[".kind"].text == "fini") module.fini.push_back(kernel.name);
    module.kernels[kernel.name] = kernel;
  }
  return module;
}

} // namespace

Module load_for_hip(const void *image) {
  auto *bytes = static_cast<const uint8_t *>(image);
  if (std::memcmp(bytes, BundleMagic, sizeof BundleMagic - 1)) return load_code_object(bytes);
  const uint8_t *at = bytes + sizeof BundleMagic - 1 + 8;
  for (uint64_t count = read<uint64_t>(at - 8); count--;) {
    std::string id(at + 24, at + 24 + read<uint64_t>(at + 16));
    if (id.find("amdgcn") != id.npos && runs(id)) return load_code_object(bytes + read<uint64_t>(at));
    at += 24 + id.size();
  }
  throw Refusal{NoBinary};
}

} // namespace standin
