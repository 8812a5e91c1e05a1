// Lets a program define a device function that our headers define too.
#pragma once

#include <memory>

#include <clang/AST/ASTConsumer.h>

// It must see each declaration before the code generator does.
std::unique_ptr<clang::ASTConsumer> createOverrider();
