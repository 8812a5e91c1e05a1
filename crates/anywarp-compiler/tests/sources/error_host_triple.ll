;! error: IR for the target `x86_64-unknown-linux-gnu` is not supported
target triple = "x86_64-unknown-linux-gnu"
