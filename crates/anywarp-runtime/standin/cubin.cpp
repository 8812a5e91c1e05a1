// Loading PTX, cubins and fatbins. PTX becomes a cubin through the real ptxas.
#include "elf_file.h"

#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <fstream>
#include <iterator>
#include <unistd.h>

namespace standin {
namespace {

constexpr uint32_t FatbinMagic = 0xba55ed50;
constexpr uint8_t SymbolIsEntry = 0x10;
constexpr uint8_t HasPayload = 4, MaxThreads = 0x05, Parameter = 0x17, LargeParameter = 0x45;

int device_sm() { return std::stoi(machine().gpu(machine().device).target); }

// From the release notes of the PTX ISA, times ten.
int newest_ptx(int driver) {
  int major = driver / 1000, minor = driver % 1000 / 10;
  return (major - 4) * 10 + minor - (major == 12 && minor >= 6);
}

std::string contents(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

const std::string &assemble(const std::string &ptx, int driver) {
  int major = 0, minor = 0;
  size_t version = ptx.find(".version"), target = ptx.find(".target sm_");
  if (version != ptx.npos) std::sscanf(&ptx[version], ".version %d.%d", &major, &minor);
  if (major * 10 + minor > newest_ptx(driver))
    throw Refusal{CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "fatal : Unsupported .version"};
  std::string arch = "sm_" + std::to_string(device_sm());
  if (target != ptx.npos && !ptx.compare(target + 8, arch.size() + 1, arch + "a")) arch += "a";

  static auto &known = *new std::map<std::string, std::string>;
  std::string &cubin = known[arch + ptx];
  if (!cubin.empty()) return cubin;
  char pattern[] = "/tmp/standin-XXXXXX";
  std::string directory = mkdtemp(pattern);
  std::ofstream(directory + "/input", std::ios::binary) << ptx;
  std::string command = "cd " + directory + " && '" PTXAS "' -arch=" + arch + " input -o cubin 2>log";
  bool is_valid = std::system(command.c_str()) == 0;
  std::string log = contents(directory + "/log");
  if (is_valid) cubin = contents(directory + "/cubin");
  for (const char *name : {"/input", "/cubin", "/log", ""}) std::remove((directory + name).c_str());
  if (!is_valid) throw Refusal{CUDA_ERROR_INVALID_PTX, log};
  return cubin;
}

bool runs_cubin(int sm) { return sm / 10 == device_sm() / 10 && sm <= device_sm(); }

Kernel describe(const ElfFile &file, const std::string &name) {
  Kernel kernel{name, {}};
  const Elf64_Shdr *info = file.section(".nv.info." + name);
  for (const uint8_t *at = file.bytes + info->sh_offset, *end = at + info->sh_size; at < end;) {
    auto word = [&](int index) { return read<uint32_t>(at + 4 + 4 * index); };
    if (at[1] == MaxThreads) kernel.max_threads = word(0) * word(1) * word(2);
    if (at[1] == Parameter || at[1] == LargeParameter) {
      size_t ordinal = word(1) & 0xffff;
      kernel.parameters.resize(std::max(kernel.parameters.size(), ordinal + 1));
      kernel.parameters[ordinal] = {word(1) >> 16,
                                    at[1] == Parameter ? word(2) >> 18 : word(2) & 0xffff};
    }
    at += 4 + (at[0] == HasPayload ? read<uint16_t>(at + 2) : 0);
  }
  if (const Elf64_Shdr *shared = file.section(".nv.shared." + name)) {
    // From sm_90 on, the section includes what the system reserves.
    uint32_t reserved = device_sm() >= 90 ? 1024 : 0;
    kernel.static_shared = std::max<uint32_t>(shared->sh_size, reserved) - reserved;
  }
  kernel.max_dynamic_shared = (48 << 10) - kernel.static_shared;
  return kernel;
}

Module load_cubin(const uint8_t *bytes) {
  ElfFile file(bytes, EM_CUDA);
  uint32_t flags = file.header.e_flags;
  if (!runs_cubin((file.header.e_ident[EI_ABIVERSION] >= 8 ? flags >> 8 : flags) & 0xff))
    throw Refusal{NoBinary};
  Machine &all = machine();
  Module module = file.copy_to_device();
  std::map<size_t, uint64_t> placed;
  for (const char *name : {".nv.global", ".nv.global.init", ".nv.constant3"}) {
    const Elf64_Shdr *section = file.section(name);
    if (!section) continue;
    uint64_t size = section->sh_size, address = all.allocate(size, true);
    module.allocations.push_back(placed[section - file.sections.data()] = address);
    if (section->sh_type != SHT_NOBITS)
      std::memcpy(all.bytes(address, size), bytes + section->sh_offset, size);
  }
  const Elf64_Shdr &table = *file.section(".symtab");
  auto symbols = file.rows<Elf64_Sym>(table);
  for (const Elf64_Sym &symbol : symbols) {
    std::string name = file.text(table.sh_link, symbol.st_name);
    if (symbol.st_other & SymbolIsEntry) module.kernels[name] = describe(file, name);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && placed.count(symbol.st_shndx))
      module.globals[name] = {placed[symbol.st_shndx] + symbol.st_value, symbol.st_size};
  }
  return module;
}

// Takes only entries that are not compressed.
Module load_fatbin(const uint8_t *bytes, int driver) {
  const uint8_t *at = bytes + read<uint16_t>(bytes + 6), *end = at + read<uint64_t>(bytes + 8);
  const uint8_t *ptx = nullptr;
  while (at < end) {
    const uint8_t *payload = at + read<uint32_t>(at + 4);
    int kind = read<uint16_t>(at), sm = read<uint32_t>(at + 28);
    bool is_plain = read<uint32_t>(at + 16) == 0;
    if (is_plain && kind == 2 && runs_cubin(sm)) return load_cubin(payload);
    if (is_plain && kind == 1 && sm <= device_sm()) ptx = payload;
    at = payload + read<uint64_t>(at + 8);
  }
  if (!ptx) throw Refusal{NoBinary};
  return load_for_cuda(ptx, driver);
}

} // namespace

Module load_for_cuda(const void *image, int driver) {
  auto *bytes = static_cast<const uint8_t *>(image);
  if (!std::memcmp(bytes, ELFMAG, SELFMAG)) return load_cubin(bytes);
  if (read<uint32_t>(bytes) == FatbinMagic) return load_fatbin(bytes, driver);
  const std::string &cubin = assemble(static_cast<const char *>(image), driver);
  return load_cubin(reinterpret_cast<const uint8_t *>(cubin.data()));
}

} // namespace standin
