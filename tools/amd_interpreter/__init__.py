"""Executes AMDGPU code objects on the CPU, for the tests. docs/amd.md says what it models.

tinygrad's wheel holds an instruction decoder and the pseudocode of AMD's ISA manuals, neither
derived from LLVM. Arithmetic and branches run that pseudocode. Memory access, moves between lanes,
the launch and `semantics.OVERRIDES` are written here.
"""
