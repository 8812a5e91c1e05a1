// What names.cpp shares with the compile proper.
#pragma once

#include "shim.h"

#include <llvm/Support/VirtualFileSystem.h>

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> createFileSystem(Files files);
