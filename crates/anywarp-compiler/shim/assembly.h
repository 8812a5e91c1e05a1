#pragma once

namespace clang {
class Preprocessor;
}

// Lets inline PTX write `%laneid` for `%%laneid`, as nvcc does. The importer undoes the doubling in
// a statement without operands, where clang keeps the text as it is.
void acceptSinglePercents(clang::Preprocessor &preprocessor);
