; run: --kernel k --grid 1 --block 4 -- zeros:int32:3
declare i32 @anywarp.thread.id.x()

define void @k(ptr %out) "anywarp-kernel" !dbg !3 {
  %i = call i32 @anywarp.thread.id.x()
  %at = getelementptr i32, ptr %out, i32 %i
  store i32 1, ptr %at, !dbg !DILocation(line: 7, scope: !3) ; error: offset 12 of parameter `out`
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "bounds.ll", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
